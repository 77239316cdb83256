#include "shim/compiler/support.h"
#include <obstack.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define obstack_chunk_alloc malloc
#define obstack_chunk_free free

static struct obstack arena;
static struct text reply;
static jmp_buf refusal;

void *allocate(size_t size)
{
    if (size > INT32_MAX / 2)
        exit(EXIT_FAILURE); /* as the arena does when memory runs out */
    return memset(obstack_alloc(&arena, size), 0, size);
}

void *list_grow(void *items, size_t count, size_t item_size)
{
    if (count & (count - 1))
        return items;
    void *grown = allocate((count ? 2 * count : 1) * item_size);
    return count ? memcpy(grown, items, count * item_size) : grown;
}

static char *text_extend(struct text *text, size_t length)
{
    if (text->length + length >= text->capacity) {
        text->capacity = 2 * text->length + length + 1;
        text->bytes = memcpy(allocate(text->capacity), text->bytes ?: "", text->length);
    }
    text->length += length;
    return text->bytes + text->length - length;
}

void text_add(struct text *text, const void *bytes, size_t length)
{
    memcpy(text_extend(text, length), bytes, length);
}

static void text_print_list(struct text *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t length = vsnprintf(NULL, 0, format, arguments);
    vsnprintf(text_extend(text, length), length + 1, format, again);
    va_end(again);
}

#define PRINT_ARGUMENTS(text, format)             \
    do {                                          \
        va_list arguments;                        \
        va_start(arguments, format);              \
        text_print_list(text, format, arguments); \
        va_end(arguments);                        \
    } while (0)

void text_print(struct text *text, const char *format, ...)
{
    PRINT_ARGUMENTS(text, format);
}

char *format(const char *format, ...)
{
    struct text text = {0};
    PRINT_ARGUMENTS(&text, format);
    return text.bytes;
}

bool is_one_of(const char *word, const char *words)
{
    size_t length = strlen(word);
    for (const char *at = words; length && (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    return false;
}

void reply_add_bytes(struct item item, const void *bytes)
{
    char *place = text_extend(&reply, item_size(&item));
    memcpy(place, &item, sizeof item);
    memcpy(place + sizeof item, bytes, item.length);
}

void reply_add(struct item item, const char *text)
{
    item.length = strlen(text);
    reply_add_bytes(item, text);
}

void refuse(const char *format, ...)
{
    struct text reason = {0};
    PRINT_ARGUMENTS(&reason, format);
    reply = (struct text){0};
    reply_add((struct item){.kind = ITEM_REFUSAL}, reason.bytes ?: "");
    longjmp(refusal, 1);
}

struct text reply_to(void (*answer)(const void *request, size_t size), const void *request, size_t size)
{
    if (arena.chunk)
        obstack_free(&arena, NULL);
    obstack_begin(&arena, 1 << 16);
    reply = (struct text){0};
    if (!setjmp(refusal))
        answer(request, size);
    return reply;
}
