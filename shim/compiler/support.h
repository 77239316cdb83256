/* Memory and text that last until the request is answered, and the reply. */
#ifndef SHIM_COMPILER_SUPPORT_H
#define SHIM_COMPILER_SUPPORT_H

#include "shim/compiler/protocol.h"
#include <stdbool.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])
#define PRINTS(position) __attribute__((format(printf, position, position + 1)))

/* Zeroed. */
void *allocate(size_t size);
#define NEW(type, count) ((type *)allocate(sizeof(type) * (count)))

#define LIST(type)    \
    struct {          \
        type *items;  \
        size_t count; \
    }
void *list_grow(void *items, size_t count, size_t item_size);
/* Adds an item and gives its address, which holds until the next is added. */
#define PUSH(list, ...)                                                                   \
    ({                                                                                    \
        __typeof__(*(list).items) pushed = __VA_ARGS__;                                   \
        (list).items = list_grow((list).items, (list).count, sizeof(__typeof__(pushed))); \
        (list).items[(list).count] = pushed;                                              \
        &(list).items[(list).count++];                                                    \
    })
#define EACH(item, list)                            \
    __typeof__(*(list).items) *item = (list).items; \
    item &&item < (list).items + (list).count;      \
    item++

struct text {
    char *bytes; /* NUL-terminated, or NULL while nothing was added */
    size_t length, capacity;
};

void text_add(struct text *text, const void *bytes, size_t length);
PRINTS(2) void text_print(struct text *text, const char *format, ...);
PRINTS(1) char *format(const char *format, ...);
/* Whether `word` is one of `words`, which spaces separate. */
bool is_one_of(const char *word, const char *words);

void reply_add_bytes(struct item item, const void *bytes);
void reply_add(struct item item, const char *text);
/* Gives up the request. */
PRINTS(1) _Noreturn void refuse(const char *format, ...);
/* Runs `answer` and returns its reply, which holds until the next call. */
struct text reply_to(void (*answer)(const void *request, size_t size), const void *request, size_t size);

#endif
