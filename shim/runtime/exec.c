/* exec ends the program as exit does, so the last comparison runs first; and the next program inherits the
 * signal mask that this one asked for. A child of vfork may call these. */
#include "shim/loader/hook.h"
#include "shim/runtime/journal.h"
#include "shim/traps/masks.h"
#include <alloca.h>
#include <stdarg.h>
#include <unistd.h>

/* Only a call that fails comes back. */
#define EXEC(names, arguments, ...)      \
    SYSTEM_HOOK(int, names, __VA_ARGS__) \
    {                                    \
        process_conclude();              \
        uint64_t mask = masks_reveal();  \
        int result = forward arguments;  \
        masks_restore(mask);             \
        if (process_is_own())            \
            journal_finish(false);       \
        return result;                   \
    }

#define LIST char *const *
// clang-format off
EXEC((execve, execvpe), (path, arguments, variables), (const char *, path), (LIST, arguments), (LIST, variables))
EXEC((execv, execvp), (path, arguments), (const char *, path), (LIST, arguments))
EXEC((fexecve), (fd, arguments, variables), (int, fd), (LIST, arguments), (LIST, variables))
EXEC((execveat), (folder, path, arguments, variables, flags), (int, folder), (const char *, path), (LIST, arguments),
     (LIST, variables), (int, flags))
// clang-format on

/* The parent leaves by libc's own _exit, which is not hooked. The child has no contexts to finish. */
SYSTEM_HOOK(int, (daemon), (int, keep_folder), (int, keep_streams))
{
    process_conclude();
    journal_summarize();
    int result = forward(keep_folder, keep_streams);
    journal_finish(false);
    return result;
}

enum form { PLAIN, SEARCHING, WITH_VARIABLES };

static int exec_list(enum form form, const char *path, const char *first, va_list rest)
{
    va_list counting;
    size_t count = 1;
    va_copy(counting, rest);
    for (const char *item = first; item; item = va_arg(counting, const char *))
        count++;
    va_end(counting);
    char **arguments = (char **)alloca(count * sizeof *arguments);
    arguments[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        arguments[i] = va_arg(rest, char *);
    if (form == WITH_VARIABLES)
        return local_execve(path, arguments, va_arg(rest, LIST));
    return form == SEARCHING ? local_execvp(path, arguments) : local_execv(path, arguments);
}

#define EXEC_LIST(name, form)                                                               \
    __attribute__((visibility("default"))) int name(const char *path, const char *arg, ...) \
    {                                                                                       \
        va_list rest;                                                                       \
        va_start(rest, arg);                                                                \
        int result = exec_list(form, path, arg, rest);                                      \
        va_end(rest);                                                                       \
        return result;                                                                      \
    }

EXEC_LIST(execl, PLAIN)
EXEC_LIST(execlp, SEARCHING)
EXEC_LIST(execle, WITH_VARIABLES)
