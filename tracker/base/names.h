/* Objects by GL name, and growable arrays. The caller does any locking. */
#ifndef TRACKER_BASE_NAMES_H
#define TRACKER_BASE_NAMES_H

#include "tracker/base/host.h"

/* Drivers hand out small names, which index an array; handles and chosen names go to a hash table. */
struct names {
    void **dense;
    uint32_t capacity;
    struct sparse_name *sparse;
};

void *names_find_sparse(const struct names *names, uintptr_t name);

static inline void *names_find(const struct names *names, uintptr_t name)
{
    return LIKELY(name < names->capacity) ? names->dense[name] : names_find_sparse(names, name);
}

void names_set(struct names *names, uintptr_t name, void *object);
/* Finds the object, or adds a zeroed one. */
void *names_obtain(struct names *names, uintptr_t name, size_t size);
/* Removes the name and returns its object, or NULL. */
void *names_take(struct names *names, uintptr_t name);
void names_visit(const struct names *names, void (*visit)(void *object, void *data), void *data);
/* `release` may be NULL. */
void names_clear(struct names *names, void (*release)(void *object, void *data), void *data);

/* Makes room for `needed` items in `*items`; new room is zeroed. False when memory ran out. */
bool array_grow(void *items, uint32_t *capacity, uint32_t needed, size_t item_size);
#define ARRAY_RESERVE(items, capacity, needed) \
    ((needed) <= (capacity) ||                 \
     array_grow((void *)&(items), &(capacity), needed, sizeof(__typeof__(*(items)))))
#define ARRAY_FREE(items, capacity) host_free((void *)(items), (capacity) * sizeof(__typeof__(*(items))))

#endif
