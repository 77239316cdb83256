#include "shim/runtime/journal.h"
#include "reports/record/options.h"
#include "reports/record/text.h"
#include "shim/loader/modules.h"
#include "shim/runtime/plain.h"
#include "shim/traps/signals.h"
#include "tracker/base/lock.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

__thread enum halting journal_halting;

static struct lock lock;
static struct control *control; /* NULL without a launcher */
static struct tally own_tally, *tally = &own_tally;
static char folder[PATH_MAX], name[64];
static int folder_fd = -1;
static unsigned long long folder_inode;
static bool opened, writable;
static uint32_t finding_count, context_count;

/* System calls are made directly: glsan hooks some of libc's, and a thread can be cancelled in others. */
static int open_file(const char *file, int flags)
{
    static char path[PATH_MAX + sizeof name];
    struct stat status;
    flags |= O_CLOEXEC | O_LARGEFILE;
    stpcpy(stpcpy(stpcpy(path, folder), "/"), file);
    int fd = syscall(SYS_openat, AT_FDCWD, path, flags, 0600);
    if (fd < 0 && errno != EEXIST && !fstat(folder_fd, &status) && S_ISDIR(status.st_mode) &&
        status.st_ino == folder_inode)
        fd = syscall(SYS_openat, folder_fd, file, flags, 0600);
    return fd;
}

static void *map_and_close(int fd, size_t size)
{
    struct stat status;
    void *memory = fd >= 0 && !fstat(fd, &status) && (uint64_t)status.st_size >= size
                       ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                       : MAP_FAILED;
    if (fd >= 0)
        syscall(SYS_close, fd);
    return memory == MAP_FAILED ? NULL : memory;
}

void journal_read_options(void)
{
    const char *path = getenv(RUN_PATH_VARIABLE), *descriptor = getenv(RUN_FD_VARIABLE);
    if (path && strlen(path) < sizeof folder) {
        stpcpy(folder, path);
        char *rest = NULL;
        folder_fd = descriptor ? (int)strtol(descriptor, &rest, 10) : -1;
        folder_inode = rest && *rest ? strtoull(rest + 1, NULL, 10) : 0;
        control = map_and_close(open_file(CONTROL_FILE, O_RDWR), sizeof *control);
    }
    if (control && control->version != RECORD_VERSION)
        control = NULL;
    host_checks = control ? control->checks : plain_read_options();
}

/* Growing a file past RLIMIT_FSIZE would kill the program. */
static bool may_grow(int fd, size_t size)
{
    struct rlimit limit;
    struct stat status;
    return !getrlimit(RLIMIT_FSIZE, &limit) &&
           (limit.rlim_cur == RLIM_INFINITY ||
            (!fstat(fd, &status) && (rlim_t)status.st_size + size <= limit.rlim_cur));
}

static void note_lost(void)
{
    writable = false;
    __atomic_fetch_add(&control->lost, 1, __ATOMIC_RELAXED);
}

static bool append(enum record_type type, const void *bytes, size_t size)
{
    if (!writable)
        return false;
    struct record_header header = {type, size};
    struct iovec parts[] = {{&header, sizeof header}, {(void *)bytes, size}};
    int fd = open_file(name, O_WRONLY | O_APPEND);
    if (fd < 0 || !may_grow(fd, sizeof header + size) ||
        syscall(SYS_writev, fd, parts, 2) != (long)(sizeof header + size))
        note_lost();
    if (fd >= 0)
        syscall(SYS_close, fd);
    return writable;
}

static void create_file(void)
{
    int fd = -1;
    for (unsigned attempt = 0; !attempt || (fd < 0 && errno == EEXIST); attempt++) {
        snprintf(name, sizeof name, "%d-%u" JOURNAL_SUFFIX, (int)getpid(), attempt);
        fd = open_file(name, O_RDWR | O_CREAT | O_EXCL);
    }
    /* The blocks are taken now: on a full disk, a store into a hole would raise SIGBUS. */
    bool has_room = fd >= 0 && may_grow(fd, sizeof *tally) && !posix_fallocate(fd, 0, sizeof *tally);
    struct tally *shared = map_and_close(fd, has_room ? sizeof *tally : 0);
    if (!shared) {
        note_lost();
        return;
    }
    shared->pid = getpid();
    __atomic_store_n(&shared->version, RECORD_VERSION, __ATOMIC_RELEASE);
    tally = shared;
    writable = true;

    static char command[MAX_COMMAND_LINE];
    fd = syscall(SYS_openat, AT_FDCWD, "/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    long size = syscall(SYS_read, fd, command, sizeof command);
    syscall(SYS_close, fd);
    append(RECORD_PROCESS, command, size > 0 ? size : 0);
}

void journal_open(void)
{
    int saved = errno;
    lock_take(&lock);
    if (!opened && control)
        create_file();
    opened = true;
    lock_drop(&lock);
    errno = saved;
}

bool journal_is_open(void)
{
    return opened;
}

void journal_finish(bool finished)
{
    tally->finished = finished;
}

void journal_count_trap(void)
{
    __atomic_fetch_add(&tally->totals->traps, 1, __ATOMIC_RELAXED);
}

void journal_summarize(void)
{
    if (opened && !writable)
        plain_summarize(tally);
    opened &= writable;
}

void journal_after_fork(void)
{
    lock = (struct lock){0};
    if (!opened)
        return;
    if (tally != &own_tally)
        munmap(tally, sizeof *tally);
    tally = memset(&own_tally, 0, sizeof own_tally);
    opened = writable = false;
    finding_count = context_count = 0;
    plain_forget();
}

static void append_modules(const struct frame *frames, size_t count)
{
    static struct module_record record;
    for (size_t i = 0; i < count; i++) {
        struct module *module = module_by_id(frames[i].module);
        if (!module || module->journalled)
            continue;
        module->journalled = true;
        record = (struct module_record){.id = module->id, .build_id_size = module->build_id_size};
        memcpy(record.build_id, module->build_id, sizeof record.build_id);
        memcpy(record.path, module->path, strnlen(module->path, sizeof record.path - 1));
        append(RECORD_MODULE, &record, sizeof record);
    }
}

/* Only the launcher can match a suppression. If it does not answer, it is gone. */
static bool is_suppressed(uint32_t id)
{
    enum { PATIENCE_MS = 10000 };
    for (unsigned waited = 0; writable && control->has_suppressions && waited < PATIENCE_MS; waited++) {
        uint8_t verdict = __atomic_load_n(&tally->verdicts[id], __ATOMIC_RELAXED);
        if (verdict != VERDICT_PENDING)
            return verdict == VERDICT_SUPPRESSED;
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    return false;
}

void host_report(const struct finding *finding)
{
    int saved = errno;
    bool locked = lock_take(&lock);
    for (size_t kind = 0; kind < STACK_COUNT; kind++)
        append_modules(finding->stacks[kind].frames, finding->stacks[kind].depth);
    if (!append(RECORD_FINDING, finding, sizeof *finding))
        plain_report(finding);
    if (locked)
        lock_drop(&lock);
    if (host_checks.halt_on_error && rules[finding->rule].severity == SEVERITY_ERROR &&
        !is_suppressed(finding->id)) {
        if (control)
            __atomic_fetch_add(&control->halted, 1, __ATOMIC_RELAXED);
        if (journal_halting == HALT_AT_ONCE)
            signals_abort();
        journal_halting = HALT_WANTED;
    }
    errno = saved;
}

void host_report_stream(const struct stream_record *record)
{
    int saved = errno;
    if (lock_take(&lock)) {
        append_modules(&record->creation, 1);
        append(RECORD_STREAM, record, sizeof *record);
        lock_drop(&lock);
    }
    errno = saved;
}

void host_report_gap(const struct gap_record *record)
{
    int saved = errno;
    if (lock_take(&lock)) {
        append_modules(&record->site, 1);
        append_modules(&record->creation, 1);
        append(RECORD_GAP, record, sizeof *record);
        lock_drop(&lock);
    }
    errno = saved;
}

bool host_finding_id(uint32_t *id)
{
    if (finding_count < MAX_FINDINGS &&
        (*id = __atomic_fetch_add(&finding_count, 1, __ATOMIC_RELAXED)) < MAX_FINDINGS)
        return true;
    host_unchecked(UNCHECKED_TOO_MANY_FINDINGS);
    return false;
}

void host_count(uint32_t id)
{
    tally->counts[id]++;
}

void host_unchecked(enum unchecked reason)
{
    __atomic_fetch_add(&tally->unchecked[reason], 1, __ATOMIC_RELAXED);
}

void host_count_live_mapping(int change)
{
    __atomic_fetch_add(&tally->live_mappings, change, __ATOMIC_RELAXED);
}

struct totals *host_totals(void)
{
    return &tally->totals[__atomic_fetch_add(&context_count, 1, __ATOMIC_RELAXED) % TALLY_SLOTS];
}
