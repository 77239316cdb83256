#include "tracker/base/names.h"

enum { DENSE_NAMES = 1 << 19 };

struct sparse_name {
    uintptr_t name;
    void *object;
    UT_hash_handle hh;
};

bool array_grow(void *items, uint32_t *capacity, uint32_t needed, size_t item_size)
{
    uint32_t larger = *capacity ? *capacity : 1;
    while (larger < needed)
        larger *= 2;
    uint64_t size = (uint64_t)larger * item_size;
    void *old, *grown = size <= HOST_SMALL ? host_alloc(size) : host_try_alloc(size);
    if (!grown)
        return false;
    memcpy(&old, items, sizeof old);
    if (old)
        memcpy(grown, old, *capacity * item_size);
    host_free(old, *capacity * item_size);
    memcpy(items, &grown, sizeof grown);
    *capacity = larger;
    return true;
}

static struct sparse_name *sparse_entry(const struct names *names, uintptr_t name)
{
    struct sparse_name *entry;
    HASH_FIND(hh, names->sparse, &name, sizeof name, entry);
    return entry;
}

void *names_find_sparse(const struct names *names, uintptr_t name)
{
    struct sparse_name *entry = sparse_entry(names, name);
    return entry ? entry->object : NULL;
}

void names_set(struct names *names, uintptr_t name, void *object)
{
    if (name < DENSE_NAMES) {
        if (ARRAY_RESERVE(names->dense, names->capacity, (uint32_t)name + 1))
            names->dense[name] = object;
        return;
    }
    struct sparse_name *entry = sparse_entry(names, name);
    if (!entry) {
        entry = host_alloc(sizeof *entry);
        entry->name = name;
        HASH_ADD(hh, names->sparse, name, sizeof name, entry);
    }
    entry->object = object;
}

void *names_obtain(struct names *names, uintptr_t name, size_t size)
{
    void *object = names_find(names, name);
    if (!object) {
        object = host_alloc(size);
        names_set(names, name, object);
    }
    return object;
}

void *names_take(struct names *names, uintptr_t name)
{
    void *object = NULL;
    if (name < names->capacity) {
        object = names->dense[name];
        names->dense[name] = NULL;
        return object;
    }
    struct sparse_name *entry = sparse_entry(names, name);
    if (entry) {
        object = entry->object;
        HASH_DEL(names->sparse, entry);
        host_free(entry, sizeof *entry);
    }
    return object;
}

void names_visit(const struct names *names, void (*visit)(void *object, void *data), void *data)
{
    for (uint32_t name = 0; name < names->capacity; name++)
        if (names->dense[name])
            visit(names->dense[name], data);
    for (struct sparse_name *entry = names->sparse; entry; entry = entry->hh.next)
        visit(entry->object, data);
}

void names_clear(struct names *names, void (*release)(void *object, void *data), void *data)
{
    if (release)
        names_visit(names, release, data);
    while (names->sparse)
        names_take(names, names->sparse->name);
    ARRAY_FREE(names->dense, names->capacity);
    *names = (struct names){0};
}
