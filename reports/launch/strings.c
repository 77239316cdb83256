#include "reports/launch/strings.h"
#include "reports/launch/support.h"

struct shared {
    UT_hash_handle hh;
    char text[];
};

static struct shared *table;

const char *string_share(const char *string)
{
    struct shared *shared;
    size_t length = strlen(string);
    HASH_FIND(hh, table, string, length, shared);
    if (!shared) {
        shared = memory_zeroed(sizeof *shared + length + 1);
        memcpy(shared->text, string, length);
        HASH_ADD_KEYPTR(hh, table, shared->text, length, shared);
    }
    return shared->text;
}

void strings_clear(void)
{
    TABLE_FREE(table, free);
}

bool strings_add(struct strings *strings, const char *string)
{
    string = string_share(string);
    for (size_t i = strings->count; i--;)
        if (strings->items[i] == string)
            return false;
    strings->items = array_grow(strings->items, strings->count, sizeof string);
    strings->items[strings->count++] = string;
    return true;
}

bool strings_equal(const struct strings *a, const struct strings *b)
{
    return a->count == b->count && (!a->count || !memcmp(a->items, b->items, a->count * sizeof *a->items));
}

void strings_free(struct strings *strings)
{
    free(strings->items);
    *strings = (struct strings){0};
}
