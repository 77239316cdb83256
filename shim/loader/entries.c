#include "shim/loader/entries.h"
#include "shim/loader/modules.h"
#include "shim/loader/unknown.h"
#include <dlfcn.h>
#include <errno.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker chooses these names
extern struct entry __start_gl_entries[], __stop_gl_entries[], __start_system_entries[],
    __stop_system_entries[];
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

enum { INDEX_SIZE = 2048 };
static struct entry *name_index[INDEX_SIZE];
static bool indexed, any_resolved;

static unsigned hash_name(const char *name)
{
    uint32_t hash = 0;
    while (*name)
        hash = hash * 31 + (unsigned char)*name++;
    return hash * 0x9e3779b1U >> 21;
}

static bool same_name(const char *a, const char *b)
{
    for (; *a == *b; a++, b++)
        if (!*a)
            return true;
    return false;
}

/* Threads may do this at once: each entry ends up in the first slot that no other has taken. */
static void build_index(void)
{
    for (struct entry *entry = __start_gl_entries; entry < __stop_gl_entries; entry++)
        for (unsigned slot = hash_name(entry->name);; slot = (slot + 1) % INDEX_SIZE) {
            struct entry *taken = NULL;
            if (__atomic_compare_exchange_n(&name_index[slot], &taken, entry, false, __ATOMIC_RELAXED,
                                            __ATOMIC_RELAXED) ||
                taken == entry)
                break;
        }
    __atomic_store_n(&indexed, true, __ATOMIC_RELEASE);
}

struct entry *entry_find(const char *name)
{
    if (!name || (name[0] != 'g' && name[0] != 'e' && name[0] != 'c' && name[0] != 'd' && name[0] != 'X'))
        return NULL;
    if (!__atomic_load_n(&indexed, __ATOMIC_ACQUIRE))
        build_index();
    for (unsigned slot = hash_name(name); name_index[slot]; slot = (slot + 1) % INDEX_SIZE)
        if (same_name(name_index[slot]->name, name))
            return name_index[slot];
    return NULL;
}

struct entry *entry_find_system(const char *name)
{
    for (struct entry *entry = __start_system_entries; entry < __stop_system_entries; entry++)
        if (same_name(entry->name, name))
            return entry;
    return NULL;
}

/* NULL until it is found. */
static void *recall(const struct entry *entry)
{
    void *next = entry_next(entry);
    return next == entry->seek ? NULL : next;
}

static void *remember(struct entry *entry, void *next)
{
    any_resolved = true;
    __atomic_store_n(&entry->next, next, __ATOMIC_RELAXED);
    return next;
}

/* A hand-written loader may have a variable of the function's name. */
static void *if_function(void *found)
{
    modules_refresh();
    return modules_hold_data(found) ? NULL : found;
}

/* The program may have opened the library privately, where RTLD_NEXT does not look. */
static void *find_exported(struct entry *entry)
{
    static const char *const libraries[] = {
        "libGL.so.1",        "libOpenGL.so.0",  "libEGL.so.1",    "libGLX.so.0",  "libGLESv2.so.2",
        "libGLESv1_CM.so.1", "libX11.so.6",     "libOpenCL.so.1", "libcuda.so.1", "libcudart.so.11.0",
        "libcudart.so.12",   "libcudart.so.13", "libdrm.so.2"};
    void *next = recall(entry) ?: if_function(real_dlsym(RTLD_NEXT, entry->name));
    for (size_t i = 0; !next && i < COUNT_OF(libraries); i++)
        next = loaded_dlsym(libraries[i], entry->name);
    dlerror();
    return next ? remember(entry, next) : NULL;
}

void *entries_driver_function(bool egl, const char *name)
{
    void *(*get)(const char *) =
        find_exported(entry_find(egl ? "eglGetProcAddress" : "glXGetProcAddressARB"));
    return get ? get(name) : NULL;
}

static long nothing(void)
{
    return 0;
}

void *entry_resolve(struct entry *entry)
{
    int saved = errno;
    void *next = entry >= __start_system_entries && entry < __stop_system_entries
                     ? real_dlsym(RTLD_NEXT, entry->name)
                     : find_exported(entry);
    if (!next && entry->name[0] == 'e')
        next = entries_driver_function(true, entry->name);
    else if (!next && entry->name[0] == 'g' && entry->name[1] == 'l')
        next = entries_driver_function(false, entry->name) ?: entries_driver_function(true, entry->name);
    errno = saved;
    if (!next || next == entry->hook)
        return (void *)nothing;
    __atomic_store_n(&entry->next, next, __ATOMIC_RELAXED);
    return next;
}

void entries_resolve_system(void)
{
    for (struct entry *entry = __start_system_entries; entry < __stop_system_entries; entry++)
        entry_resolve(entry);
    dlerror();
}

void entries_forget_unloaded(void)
{
    for (struct entry *entry = __start_gl_entries; any_resolved && entry < __stop_gl_entries; entry++) {
        const void *next = recall(entry);
        const struct module *module = next ? module_at(next) : NULL;
        if (next && !(module && module->loaded))
            remember(entry, entry->seek);
    }
}

void *entry_substitute(struct entry *entry, void *found, const void *caller)
{
    if (!found || found == entry->hook || !if_function(found))
        return found;
    const struct module *owner = module_at(found), *asker = module_at(caller);
    /* A hook can lead to one GL only, and dlmopen has loaded a second. */
    if (!owner && modules_have_driver() && dladdr(found, &(Dl_info){0}))
        return found;
    int saved = errno;
    /* An interposer ahead of glsan and a GL-on-GL layer both call the hooks in their turn. */
    bool leads_here = owner && (owner->kind == MODULE_AHEAD || owner->kind == MODULE_LAYER);
    void *next = recall(entry);
    if (!next && !leads_here) {
        next = if_function(real_dlsym(RTLD_NEXT, entry->name));
        dlerror();
        const struct module *next_owner = next ? module_at(next) : NULL;
        next = remember(entry, next && !(next_owner && next_owner->kind == MODULE_LAYER) ? next : found);
    }
    errno = saved;
    /* The library that the hook forwards to is looking for its own next step. */
    if (leads_here || (asker && asker == module_at(next)))
        return found;
    return found == next || !owner || owner->kind == MODULE_DRIVER ? entry->hook : found;
}

void *entries_substitute(const char *name, void *found, const void *caller)
{
    struct entry *entry = entry_find(name);
    return entry ? entry_substitute(entry, found, caller) : unknown_substitute(name, found, caller);
}
