#include "shim/runtime/sandbox.h"
#include "shim/loader/hook.h"
#include <fcntl.h>
#include <linux/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool none_inherited, announced, untraced;

void sandbox_inspect(void)
{
    char status[4096] = "";
    if (sandbox_is_announced())
        return;
    int fd = syscall(SYS_openat, AT_FDCWD, "/proc/self/status", O_RDONLY | O_CLOEXEC);
    syscall(SYS_read, fd, status, sizeof status - 1);
    syscall(SYS_close, fd);
    __atomic_store_n(&none_inherited, strstr(status, "\nSeccomp:\t0") != NULL, __ATOMIC_RELAXED);
    __atomic_store_n(&untraced, strstr(status, "\nTracerPid:\t0") != NULL, __ATOMIC_RELAXED);
}

bool sandbox_may_be_traced(void)
{
    return !__atomic_load_n(&untraced, __ATOMIC_RELAXED);
}

bool sandbox_is_possible(void)
{
    return !__atomic_load_n(&none_inherited, __ATOMIC_RELAXED) || sandbox_is_announced();
}

bool sandbox_is_announced(void)
{
    return __atomic_load_n(&announced, __ATOMIC_RELAXED);
}

/* Without privileges, a process must renounce new ones before it installs a filter, by whatever call. */
SYSTEM_HOOK(int, (prctl), (int, option), (unsigned long, a), (unsigned long, b), (unsigned long, c),
            (unsigned long, d))
{
    if (option == PR_SET_NO_NEW_PRIVS || option == PR_SET_SECCOMP)
        __atomic_store_n(&announced, true, __ATOMIC_RELAXED);
    return ((int (*)(int, ...))(void *)forward)(option, a, b, c, d);
}
