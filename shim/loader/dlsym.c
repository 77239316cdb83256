/* dlopen, dlsym and dlclose. The build always optimizes this file: the first two must pass calls on by a tail
 * call, or search paths, RTLD_NEXT and RTLD_DEFAULT would be glsan's and not the caller's. */
#include "shim/loader/bindings.h"
#include "shim/loader/hook.h"
#include "shim/loader/modules.h"
#include "shim/loader/unknown.h"
#include "shim/loader/unseen.h"
#include <dlfcn.h>
#include <errno.h>

typedef void *lookup(void *handle, const char *name);
static lookup *libc_dlsym, *next_dlsym;

static OUT_OF_LINE void find_dlsym(void)
{
    static const char *const versions[] = {"GLIBC_2.34", "GLIBC_2.17", "GLIBC_2.2.5", "GLIBC_2.0"};
    lookup *found = NULL;
    for (size_t i = 0; !found && i < COUNT_OF(versions); i++)
        found = (lookup *)dlvsym(RTLD_NEXT, "dlsym", versions[i]);
    if (!found)
        __builtin_trap();
    next_dlsym = (lookup *)found(RTLD_NEXT, "dlsym"); /* another interposer's, if there is one */
    __atomic_store_n(&libc_dlsym, found, __ATOMIC_RELEASE);
}

void *real_dlsym(void *handle, const char *name)
{
    if (!__atomic_load_n(&libc_dlsym, __ATOMIC_ACQUIRE))
        find_dlsym();
    void *volatile found = libc_dlsym(handle, name); /* no tail call: this search starts from glsan */
    return found;
}

__attribute__((visibility("default"))) void *dlopen(const char *file, int mode)
{
    static void *(*next)(const char *file, int mode);
    if (!__atomic_load_n(&next, __ATOMIC_RELAXED))
        __atomic_store_n(&next, real_dlsym(RTLD_NEXT, "dlopen"), __ATOMIC_RELAXED);
    if (!(mode & RTLD_NOLOAD))
        bindings_expect(mode & RTLD_DEEPBIND);
    TAIL_CALL return next(file, mode);
}

SYSTEM_HOOK(int, (dlclose), (void *, handle))
{
    unseen_list_namespaces();
    bindings_catch_up(); /* which also notes its code, for a later finding to name */
    int result = forward(handle);
    if (modules_refresh())
        entries_forget_unloaded();
    return result;
}

void *loaded_dlsym(const char *library, const char *name)
{
    void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD),
         *found = handle ? real_dlsym(handle, name) : NULL;
    if (handle)
        NEXT(dlclose)(handle);
    return found;
}

/* What the caller would have found, had glsan's export not stood in the way. */
static void *find_hidden(struct entry *entry, const void *caller)
{
    modules_refresh();
    const struct module *module = module_at(caller);
    void *found = real_dlsym(RTLD_NEXT, entry->name);
    if (!found && module && module->kind != MODULE_AHEAD)
        found = loaded_dlsym(module->path, entry->name);
    if (!found || found == entry->hook)
        return real_dlsym(RTLD_NEXT, entry->name); /* fails, with the message for dlerror */
    if (modules_hold_data(found))
        return found;
    entry_substitute(entry, found, caller);
    return entry->hook;
}

static OUT_OF_LINE void *lookup_hooked(struct entry *entry, void *handle, const void *caller)
{
    void *found = handle == RTLD_NEXT ? entry->hook : next_dlsym(handle, entry->name);
    if (found == entry->hook)
        return find_hidden(entry, caller);
    return handle == RTLD_DEFAULT ? found : entry_substitute(entry, found, caller);
}

/* NULL where the look-up needs no stub. */
static OUT_OF_LINE void *lookup_unknown(void *handle, const char *name, const void *caller)
{
    void *found = next_dlsym(handle, name);
    modules_refresh();
    void *stub = module_at(found) ? unknown_substitute(name, found, caller) : found;
    return stub == found ? NULL : stub;
}

static OUT_OF_LINE bool is_program(const void *caller)
{
    modules_refresh();
    const struct module *module = module_at(caller);
    return module && module->id == 1 && modules_first_preloaded();
}

__attribute__((visibility("default"))) void *dlsym(void *restrict handle, const char *restrict name)
{
    if (!__atomic_load_n(&libc_dlsym, __ATOMIC_ACQUIRE))
        find_dlsym();
    if (handle != RTLD_NEXT && handle != RTLD_DEFAULT)
        bindings_catch_up();
    struct entry *entry = entry_find(name);
    void *stub = !entry && handle != RTLD_NEXT && unknown_is_gl(name)
                     ? lookup_unknown(handle, name, __builtin_return_address(0))
                     : NULL;
    if (stub)
        return stub;
    if (entry && (handle != RTLD_NEXT || is_program(__builtin_return_address(0))))
        return lookup_hooked(entry, handle, __builtin_return_address(0));
    TAIL_CALL return next_dlsym(handle, name);
}
