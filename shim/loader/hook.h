/* How an entry point is hooked. Each stands once, with its aliases:
 *
 *     HOOK(void, (glBindBuffer, glBindBufferARB), (GLenum, target), (GLuint, buffer))
 *     {
 *         TRACK(buffer_bind(context, target, buffer, call));
 *         forward(target, buffer);
 *     }
 *
 * That exports every name and adds it to the table that dlsym and GetProcAddress consult. The body gets
 * `call`, and `forward`, which is the next definition of the very name that was called. */
#ifndef SHIM_LOADER_HOOK_H
#define SHIM_LOADER_HOOK_H

#include "shim/loader/entries.h"
#include "shim/runtime/process.h"
#include "shim/runtime/shortage.h"
#include "tracker/state/context.h"

extern __thread struct context *thread_context __attribute__((tls_model("initial-exec")));

/* NULL when this thread's calls are not to be tracked. */
static inline struct context *current_context(void)
{
    return UNLIKELY(__atomic_load_n(&process_stopped, __ATOMIC_RELAXED)) ? NULL : thread_context;
}

/* A signal handler, or a jump out of one, has made a call while this thread was in the tracker. */
void hook_missed(void);

/* Runs statements that see `context`, with its group's lock held. */
#define TRACK(...)                                                 \
    do {                                                           \
        struct context *context = current_context();               \
        if (LIKELY(context) && lock_take(&context->group->lock)) { \
            __VA_ARGS__;                                           \
            lock_drop(&context->group->lock);                      \
        } else if (context) {                                      \
            hook_missed();                                         \
        }                                                          \
    } while (0)

/* The same without the lock, for the context's own state. */
#define TRACK_LOCAL(...)                             \
    do {                                             \
        struct context *context = current_context(); \
        if (LIKELY(context)) {                       \
            __VA_ARGS__;                             \
        }                                            \
    } while (0)

/* For a call that flushes, unmaps, deletes or respecifies a buffer, or asks for its pointer; it stands after
 * the call's TRACK. Once checking has stopped (shortage.h), and only while stand-ins are live, this runs
 * statements that see `group`, locked, and `name`: the buffer at `target`, or `named` where that is GL_NONE.
 * They must neither allocate nor report, since the tracker's picture of GL is out of date. */
#define TRACK_STAND_IN(target, named, ...)                                               \
    do {                                                                                 \
        if (UNLIKELY(process_stopped) && thread_context && shortage_has_stand_ins()) {   \
            struct group *group = thread_context->group;                                 \
            GLuint name = (target) != GL_NONE ? shortage_bound_buffer(target) : (named); \
            if (lock_take(&group->lock)) {                                               \
                __VA_ARGS__;                                                             \
                lock_drop(&group->lock);                                                 \
            }                                                                            \
        }                                                                                \
    } while (0)

void hook_after_command(struct call call);

/* Tracks a command that may use buffers, forwards it with `arguments`, and does what must follow it. */
#define COMMAND(arguments, ...)                             \
    do {                                                    \
        bool afterwork = false;                             \
        TRACK(__VA_ARGS__; afterwork = context->afterwork); \
        forward arguments;                                  \
        if (UNLIKELY(afterwork))                            \
            hook_after_command(call);                       \
    } while (0)

#define HOOK(type, names, ...) HOOK_IN(gl_entries, type, names, __VA_ARGS__)
/* For libc's functions, whose next definitions are found at start-up: a signal handler may call them. */
#define SYSTEM_HOOK(type, names, ...) HOOK_IN(system_entries, type, names, __VA_ARGS__)
/* The next definition of a name that is hooked earlier in the same file. */
#define NEXT(name) ((__typeof__(&hook_##name))entry_next(&entry_of_##name))

#define HOOK_IN(table, type, names, ...)                                                        \
    HOOK_DEFINE(table, type, HOOK_FIRST names, names, (HOOK_EACH(HOOK_DECLARE, , __VA_ARGS__)), \
                (HOOK_EACH(HOOK_PASS, , __VA_ARGS__)))
#define HOOK_DEFINE(table, type, first, names, parameters, arguments)                   \
    static ALWAYS_INLINE HOOK_BODY(type, first, parameters);                            \
    HOOK_EACH(HOOK_ALIAS, (table, type, first, parameters, arguments), HOOK_OPEN names) \
    static ALWAYS_INLINE HOOK_BODY(type, first, parameters)
#define HOOK_BODY(type, first, parameters)                                    \
    type HOOK_JOIN(body_of_, first)(__attribute__((unused)) struct call call, \
                                    type(*forward)(HOOK_LIST parameters) HOOK_OPEN parameters)
#define HOOK_ALIAS(common, name) HOOK_CALL(HOOK_EXPORT, (name, HOOK_OPEN common))
#define HOOK_EXPORT(name, table, type, first, parameters, arguments)                                     \
    __attribute__((visibility("default"))) type hook_##name(HOOK_LIST parameters) __asm__(#name);        \
    static struct entry entry_of_##name __attribute__((section(#table), used, aligned(sizeof(void *)))); \
    __attribute__((visibility("hidden"), alias(#name))) type local_##name(HOOK_LIST parameters);         \
    type hook_##name(HOOK_LIST parameters)                                                               \
    {                                                                                                    \
        return HOOK_JOIN(body_of_, first)((struct call){#name, __builtin_return_address(0)},             \
                                          NEXT(name) HOOK_OPEN arguments);                               \
    }                                                                                                    \
    static __attribute__((cold)) type seek_##name(HOOK_LIST parameters)                                  \
    {                                                                                                    \
        return ((__typeof__(&hook_##name))entry_resolve(&entry_of_##name))(HOOK_REST arguments);         \
    }                                                                                                    \
    static struct entry entry_of_##name = {#name, (void *)local_##name, (void *)seek_##name,             \
                                           (void *)seek_##name};

/* Parameter and argument lists are kept with a comma before each item. */
#define HOOK_DECLARE(unused, pair) , HOOK_TYPED pair
#define HOOK_PASS(unused, pair) , HOOK_SECOND pair
#define HOOK_TYPED(type, name) type name
#define HOOK_LIST(empty, ...) HOOK_FIRST(__VA_OPT__(HOOK_OPEN, ) HOOK_VOID)(__VA_ARGS__)
#define HOOK_REST(empty, ...) __VA_ARGS__
#define HOOK_VOID() void
#define HOOK_FIRST(first, ...) first
#define HOOK_SECOND(first, second) second
#define HOOK_OPEN(...) __VA_ARGS__
#define HOOK_CALL(macro, arguments) macro arguments
#define HOOK_JOIN(a, b) HOOK_PASTE(a, b)
#define HOOK_PASTE(a, b) a##b

#define HOOK_EACH(macro, data, ...) HOOK_EACH_1(macro, data, __VA_ARGS__)
#define HOOK_EACH_1(m, d, ...) __VA_OPT__(HOOK_EACH_2(m, d, __VA_ARGS__))
#define HOOK_EACH_2(m, d, item, ...) m(d, item) __VA_OPT__(HOOK_EACH_3(m, d, __VA_ARGS__))
#define HOOK_EACH_3(m, d, item, ...) m(d, item) __VA_OPT__(HOOK_EACH_4(m, d, __VA_ARGS__))
#define HOOK_EACH_4(m, d, item, ...) m(d, item) __VA_OPT__(HOOK_EACH_5(m, d, __VA_ARGS__))
#define HOOK_EACH_5(m, d, item, ...) m(d, item) __VA_OPT__(HOOK_EACH_6(m, d, __VA_ARGS__))
#define HOOK_EACH_6(m, d, item, ...) m(d, item) __VA_OPT__(HOOK_EACH_7(m, d, __VA_ARGS__))
#define HOOK_EACH_7(m, d, item, ...) m(d, item) __VA_OPT__(HOOK_EACH_8(m, d, __VA_ARGS__))
#define HOOK_EACH_8(m, d, item, ...) m(d, item) __VA_OPT__(HOOK_EACH_9(m, d, __VA_ARGS__))
#define HOOK_EACH_9(m, d, item, ...) m(d, item) __VA_OPT__(HOOK_EACH_10(m, d, __VA_ARGS__))
#define HOOK_EACH_10(m, d, item, ...) m(d, item) __VA_OPT__(HOOK_EACH_11(m, d, __VA_ARGS__))
#define HOOK_EACH_11(m, d, item, ...) m(d, item) __VA_OPT__(HOOK_EACH_12(m, d, __VA_ARGS__))
#define HOOK_EACH_12(m, d, item, ...) m(d, item) __VA_OPT__(HOOK_EACH_13(m, d, __VA_ARGS__))
#define HOOK_EACH_13(m, d, item, ...) m(d, item) __VA_OPT__(HOOK_EACH_14(m, d, __VA_ARGS__))
#define HOOK_EACH_14(m, d, item, ...) m(d, item) __VA_OPT__(HOOK_EACH_15(m, d, __VA_ARGS__))
#define HOOK_EACH_15(m, d, item, ...) m(d, item) __VA_OPT__(HOOK_EACH_16(m, d, __VA_ARGS__))
#define HOOK_EACH_16(m, d, item) m(d, item)

#endif
