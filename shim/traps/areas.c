#include "shim/traps/areas.h"
#include "shim/runtime/sandbox.h"
#include "shim/traps/regions.h"
#include "shim/traps/step.h"
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { DEFAULT_LIMIT = 65530, AREAS_PER_CHANGE = 2 };
/* Work is counted in questions. So much of it, for each area, pays for a census: an early one when the
 * estimate has run low, and otherwise one that notices what the program itself has taken. */
enum { WORK_PER_CHANGE = 16, WORK_BEFORE_EARLY_CENSUS = 4, WORK_BEFORE_CENSUS = 64 };

static bool counting, blind; /* blind: the last census could not be taken */
static long limit, counted;
static long spare = DEFAULT_LIMIT / 8, spare_when_counted = DEFAULT_LIMIT / 8, work;

#define LOAD(variable) __atomic_load_n(&variable, __ATOMIC_RELAXED)
#define STORE(variable, value) __atomic_store_n(&variable, value, __ATOMIC_RELAXED)

/* Calls `take` with the start of each line. Direct system calls are no cancellation points. */
static bool read_lines(const char *path, void (*take)(const char *line, void *data), void *data)
{
    static char text[4096];
    int fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    char line[128];
    size_t length = 0;
    long size;
    while ((size = syscall(SYS_read, fd, text, sizeof text)) > 0)
        for (const char *at = text; at < text + size; at++) {
            if (*at == '\n') {
                line[length] = 0;
                length = 0;
                take(line, data);
            } else if (length < sizeof line - 1) {
                line[length++] = *at;
            }
        }
    syscall(SYS_close, fd);
    return !size;
}

static void take_limit(const char *line, void *data)
{
    *(long *)data = strtol(line, NULL, 10);
}

struct census {
    long all, own;
};

/* The kernel touches memory for such a queue with no call that could be hooked. */
static void take_queue(const char *line, void *unused)
{
    (void)unused;
    if (strstr(line, "[io_uring]") || strstr(line, "[aio]"))
        step_forbid();
}

/* An area that begins in a region, or at its end, is there on glsan's account. */
static void take_area(const char *line, void *data)
{
    uintptr_t begin = strtoul(line, NULL, 16);
    struct census *census = data;
    take_queue(line, NULL);
    census->all++;
    census->own += regions_next(&(struct region_search){.begin = begin - 1, .end = begin + 1}) != NULL;
}

static void take_census(void)
{
    int saved = errno;
    struct census census = {0};
    bool may_read = !sandbox_is_announced();
    if (!limit && !(may_read && read_lines("/proc/sys/vm/max_map_count", take_limit, &limit)))
        limit = DEFAULT_LIMIT;
    bool done = may_read && read_lines("/proc/self/maps", take_area, &census);
    if (done) {
        long share = limit / 8 - census.own, room = limit / 4 * 3 - census.all;
        STORE(spare_when_counted, share < room ? share : room);
        STORE(spare, spare_when_counted);
    }
    STORE(counted, census.all ?: counted ?: 1);
    STORE(blind, !done);
    STORE(work, 0);
    errno = saved;
}

size_t host_spare_areas(void)
{
    enum { FEWEST_AREAS = 256 };
    long areas = LOAD(counted), done = LOAD(work) + 1;
    long price = LOAD(spare) <= LOAD(spare_when_counted) / 2 ? WORK_BEFORE_EARLY_CENSUS : WORK_BEFORE_CENSUS;
    STORE(work, done);
    if ((!areas || done / price > areas + FEWEST_AREAS) &&
        !__atomic_exchange_n(&counting, true, __ATOMIC_ACQUIRE)) {
        take_census();
        __atomic_store_n(&counting, false, __ATOMIC_RELEASE);
    }
    long left = LOAD(spare);
    return left > 0 ? left : 0;
}

struct question {
    uintptr_t address;
    enum memory_kind kind;
};

/* As in "7f00-7f80 rw-s". */
static void take_sharing(const char *line, void *data)
{
    struct question *question = data;
    char *rest;
    uintptr_t begin = strtoul(line, &rest, 16), end = *rest ? strtoul(rest + 1, &rest, 16) : 0;
    if (begin <= question->address && question->address < end && strnlen(rest, 5) == 5 && rest[4] == 's')
        question->kind =
            strstr(rest, " /dev/dri/") || strstr(rest, " /dev/nvidia") ? MEMORY_OF_GPU : MEMORY_SHARED;
}

static void read_alone(const char *path, void (*take)(const char *line, void *data), void *data)
{
    int saved = errno;
    while (__atomic_exchange_n(&counting, true, __ATOMIC_ACQUIRE))
        sched_yield();
    if (!sandbox_is_announced())
        read_lines(path, take, data);
    __atomic_store_n(&counting, false, __ATOMIC_RELEASE);
    errno = saved;
}

enum memory_kind host_memory_kind(const void *address)
{
    struct question question = {(uintptr_t)address, MEMORY_PRIVATE};
    read_alone("/proc/self/maps", take_sharing, &question);
    return question.kind;
}

void host_look_for_queues(void)
{
    read_alone("/proc/self/maps", take_queue, NULL);
}

/* As in "syscr: 10". Reading a file of a few lines takes two reads. */
static void take_calls(const char *line, void *sum)
{
    static __thread uint64_t own __attribute__((tls_model("initial-exec")));
    if (!strncmp(line, "syscr:", 6))
        *(uint64_t *)sum -= own += 2;
    if (!strncmp(line, "sysc", 4))
        *(uint64_t *)sum += strtoull(line + 6, NULL, 10);
}

uint64_t host_reads_and_writes(void)
{
    uint64_t sum = 0;
    read_alone("/proc/thread-self/io", take_calls, &sum);
    return sum;
}

/* Opening can split areas too, but mostly joins them: assume that where no census will correct the sum. */
void areas_count_change(bool opens)
{
    long left = LOAD(spare);
    if (opens && LOAD(blind))
        left += left < LOAD(spare_when_counted) ? AREAS_PER_CHANGE : 0;
    else if (left > 0)
        left -= AREAS_PER_CHANGE;
    STORE(spare, left);
    STORE(work, lesser(LOAD(work) + WORK_PER_CHANGE, INT32_MAX / 2));
}

void areas_after_fork(void)
{
    counting = false;
    counted = 0;
}
