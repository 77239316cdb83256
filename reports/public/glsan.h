/* Talks to glsan, the sanitizer for OpenGL buffers, from the program that it checks. C99 or C++.
 *
 * There is nothing to link. Outside glsan, and on other systems, these functions do nothing. Any thread may
 * call them. Each first catches up on pending checks, so call them once in a test or frame, not in each draw.
 */
#ifndef GLSAN_H
#define GLSAN_H

#include <stddef.h>

#if defined(__linux__) && !defined(__ANDROID__)
#include <dlfcn.h>

static inline void glsan_look_up_(const char *name, void *function)
{
#ifdef __cplusplus
    void *address = dlsym(RTLD_DEFAULT, name);
#else
    void *address = dlsym(NULL, name); /* RTLD_DEFAULT, which would need _GNU_SOURCE */
#endif
    if (!address)
        dlerror();
    __builtin_memcpy(function, &address, sizeof address);
}

#define GLSAN_LOOK_UP_(name, function) (glsan_look_up_(name, &(function)), (function))
#else
#define GLSAN_LOOK_UP_(name, function) ((function) = NULL)
#endif

/* How often this process has made an error that is not suppressed. It rises again when a mistake is repeated,
 * so a test can compare it before and after. */
static inline unsigned long long glsan_error_count(void)
{
    unsigned long long (*function)(void);
    return GLSAN_LOOK_UP_("glsan_error_count", function) ? function() : 0;
}

/* Later findings of this process carry `name`, of which 127 bytes are kept. NULL ends that. */
static inline void glsan_mark(const char *name)
{
    void (*function)(const char *);
    if (GLSAN_LOOK_UP_("glsan_mark", function))
        function(name);
}

/* The CPU's accesses to these bytes of a mapping are not reported. That holds for the addresses, until
 * glsan_unignore, so call that before unmapping. */
static inline void glsan_ignore(const void *pointer, size_t size)
{
    void (*function)(const void *, size_t);
    if (GLSAN_LOOK_UP_("glsan_ignore", function))
        function(pointer, size);
}

/* Reports them again. The range need not be one that glsan_ignore was given. */
static inline void glsan_unignore(const void *pointer, size_t size)
{
    void (*function)(const void *, size_t);
    if (GLSAN_LOOK_UP_("glsan_unignore", function))
        function(pointer, size);
}

#undef GLSAN_LOOK_UP_

#endif
