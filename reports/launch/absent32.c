/* Preloaded into 32-bit x86 processes in place of a 32-bit libglsan.so that was not built: it keeps the
 * loader quiet and tells the launcher that the process ran. It needs no 32-bit C library to build. */
#include "reports/launch/absent32.h"
#include "reports/record/record.h"

#ifdef __i386__
enum { CALL_WRITE = 4, CALL_CLOSE = 6, CALL_OPENAT = 295 };
enum { CURRENT_FOLDER = -100, OPEN_FOLDER = 02200000, OPEN_TO_APPEND = 02002101, PRIVATE_MODE = 0600 };

static long system_call(long number, long a, long b, long c, long d)
{
    __asm__ volatile("int $0x80" : "+a"(number) : "b"(a), "c"(b), "d"(c), "S"(d) : "memory");
    return number;
}

static const char *variable_find(char **environment, const char *prefix)
{
    for (; environment && *environment; environment++) {
        const char *value = *environment, *wanted = prefix;
        for (; *wanted && *wanted == *value; wanted++)
            value++;
        if (!*wanted)
            return value;
    }
    return 0;
}

/* glibc passes constructors the arguments of main. */
__attribute__((constructor)) static void process_announce(int count, char **arguments, char **environment)
{
    (void)count;
    (void)arguments;
    const char *path = variable_find(environment, RUN_PATH_VARIABLE "=");
    long folder = path ? system_call(CALL_OPENAT, CURRENT_FOLDER, (long)path, OPEN_FOLDER, 0) : -1;
    if (folder < 0)
        return;
    long file = system_call(CALL_OPENAT, folder, (long)FOREIGN_FILE, OPEN_TO_APPEND, PRIVATE_MODE);
    if (file >= 0) {
        system_call(CALL_WRITE, file, (long)"\n", 1, 0);
        system_call(CALL_CLOSE, file, 0, 0, 0);
    }
    system_call(CALL_CLOSE, folder, 0, 0, 0);
}
#endif
