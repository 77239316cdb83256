#include "tracker/state/group.h"

struct interned {
    UT_hash_handle hh;
    size_t size;
    _Alignas(8) char bytes[];
};

static struct lock spare_lock;
static struct group *spare_groups;

struct group *group_obtain(void)
{
    struct group *group = NULL;
    if (lock_take(&spare_lock)) {
        if ((group = spare_groups))
            spare_groups = group->next_spare;
        lock_drop(&spare_lock);
    }
    return group ? group : host_alloc(sizeof *group);
}

void group_recycle(struct group *group)
{
    sites_clear(&group->sites);
    sites_clear(&group->watches);
    struct interned *item, *next;
    HASH_ITER (hh, group->interned, item, next) {
        HASH_DEL(group->interned, item);
        host_free(item, sizeof *item + item->size);
    }
    memset(&group->references, 0, sizeof *group - offsetof(struct group, references));
    if (lock_take(&spare_lock)) {
        group->next_spare = spare_groups;
        spare_groups = group;
        lock_drop(&spare_lock);
    }
}

void *group_find_interned(const struct group *group, const void *bytes, size_t size)
{
    struct interned *item;
    HASH_FIND(hh, group->interned, bytes, size, item);
    return item ? item->bytes : NULL;
}

void *group_record(struct group *group, const void *key, size_t key_size, size_t size)
{
    void *known = group_find_interned(group, key, key_size);
    if (known)
        return known;
    struct interned *item = host_alloc(sizeof *item + size);
    item->size = size;
    memcpy(item->bytes, key, key_size);
    HASH_ADD_KEYPTR(hh, group->interned, item->bytes, key_size, item);
    return item->bytes;
}

const void *group_intern(struct group *group, const void *bytes, size_t size)
{
    return group_record(group, bytes, size, size);
}

const char *group_intern_text(struct group *group, const char *text)
{
    return group_intern(group, text, strlen(text) + 1);
}
