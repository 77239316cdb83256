/* The table of hooked names, and the search for the definitions that they hide. Any thread may call these. */
#ifndef SHIM_LOADER_ENTRIES_H
#define SHIM_LOADER_ENTRIES_H

#include "tracker/base/base.h"

/* Where the compiler lacks the attribute, the flags in shim/build.mk have the same effect. */
#if __has_attribute(musttail)
#define TAIL_CALL __attribute__((musttail))
#else
#define TAIL_CALL
#endif

struct entry {
    const char *name;
    void *hook;
    void *seek; /* finds the next definition and calls it, so that a hook need not test for one */
    void *next; /* `seek` until it is found */
};

/* Never NULL: where no library defines the name, a function that does nothing. */
__attribute__((cold)) void *entry_resolve(struct entry *entry);

static inline void *entry_next(const struct entry *entry)
{
    return __atomic_load_n(&entry->next, __ATOMIC_RELAXED);
}

void entries_resolve_system(void);
/* Forgets the definitions in libraries that are gone. */
void entries_forget_unloaded(void);
/* The GL, GLX or EGL entry of that name, or NULL. It calls nothing: sanitizers use dlsym as they start. */
struct entry *entry_find(const char *name);
struct entry *entry_find_system(const char *name);
/* What to hand to `caller`, whose own look-up of the entry's name gave `found`. */
void *entry_substitute(struct entry *entry, void *found, const void *caller);
/* The same for a GetProcAddress result of any name. */
void *entries_substitute(const char *name, void *found, const void *caller);
/* A GL function straight from the window system's loader, or NULL. */
void *entries_driver_function(bool egl, const char *name);

/* libc's own dlsym. */
void *real_dlsym(void *handle, const char *name);
/* Looks in a library, and in those that it needs, only if it is loaded already. */
void *loaded_dlsym(const char *library, const char *name);

#endif
