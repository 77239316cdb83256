#include "shim/runtime/journal.h"
#include "reports/record/text.h"
#include "shim/loader/modules.h"
#include "shim/runtime/findings.h"
#include "shim/runtime/plain.h"
#include "shim/traps/masks.h"
#include "tracker/base/lock.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

/* A launcher that takes longer to answer is gone. */
enum { PATIENCE_MS = 10000 };

__thread enum halting journal_halting;

static struct lock lock;        /* held only with signals blocked */
static struct control *control; /* NULL without a launcher */
static struct tally own_tally;
struct tally *journal_tally = &own_tally;
static char folder[PATH_MAX], name[64];
static int folder_fd = -1;
static unsigned long long folder_inode;
static bool opened, writable, deserted;
static int append_error; /* why records go through the spill ring; 0 while they do not */
static uint32_t context_count;
static char current_mark[MARK_SIZE];

struct entered {
    uint64_t mask;
    int error;
};

static struct entered enter(void)
{
    struct entered entered = {.error = errno};
    entered.mask = masks_block_all();
    lock_take(&lock);
    return entered;
}

static void leave(struct entered entered)
{
    lock_drop(&lock);
    masks_restore(entered.mask);
    errno = entered.error;
}

static const char *path_of(const char *file)
{
    static char path[PATH_MAX + sizeof name];
    stpcpy(stpcpy(stpcpy(path, folder), "/"), file);
    return path;
}

/* System calls are made directly: glsan hooks some of libc's, and a thread can be cancelled in others. */
static int open_file(const char *file, int flags)
{
    struct stat status;
    flags |= O_CLOEXEC | O_LARGEFILE;
    int fd = syscall(SYS_openat, AT_FDCWD, path_of(file), flags, 0600);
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
    if (control)
        findings_configure(control->checks, control->fail_on, NULL);
    else
        plain_read_options();
}

/* Sleeps for a millisecond of the launcher's time; false when that is up, now or earlier. */
static bool await_launcher(unsigned *waited)
{
    if (++*waited > PATIENCE_MS || __atomic_load_n(&control->closed, __ATOMIC_RELAXED))
        __atomic_store_n(&deserted, true, __ATOMIC_RELAXED);
    if (__atomic_load_n(&deserted, __ATOMIC_RELAXED))
        return false;
    int saved = errno;
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 1000000}, NULL);
    errno = saved;
    return true;
}

/* Growing a file past RLIMIT_FSIZE would kill the program. */
static bool may_grow(int fd, size_t size)
{
    struct rlimit limit;
    struct stat status;
    errno = EFBIG;
    return !getrlimit(RLIMIT_FSIZE, &limit) &&
           (limit.rlim_cur == RLIM_INFINITY ||
            (!fstat(fd, &status) && (rlim_t)status.st_size + size <= limit.rlim_cur));
}

static void note_lost(int error)
{
    writable = false;
    __atomic_store_n(&control->lost, error, __ATOMIC_RELAXED);
}

/* Returns 0 or an errno. */
static int append_to_file(const struct iovec parts[2], size_t size)
{
    int fd = open_file(name, O_WRONLY | O_APPEND);
    if (fd < 0)
        return errno;
    long written = may_grow(fd, size) ? syscall(SYS_writev, fd, parts, 2) : -1;
    int error = written == (long)size ? 0 : written < 0 ? errno : ENOSPC;
    syscall(SYS_close, fd);
    return error;
}

static bool await_spill_room(size_t size)
{
    const struct tally *tally = journal_tally;
    for (unsigned waited = 0;
         tally->spill_written - __atomic_load_n(&tally->spill_read, __ATOMIC_ACQUIRE) > SPILL_SIZE - size;)
        if (!await_launcher(&waited))
            return false;
    return true;
}

/* The first record shows whether anyone reads the ring. */
static bool append_to_spill(const struct iovec parts[2], size_t size)
{
    struct tally *tally = journal_tally;
    uint32_t position = tally->spill_written;
    bool is_first = !position;
    if (__atomic_load_n(&control->closed, __ATOMIC_RELAXED) || !await_spill_room(size))
        return false;
    for (const struct iovec *part = parts; part < parts + 2; position += part++->iov_len) {
        size_t offset = position % SPILL_SIZE, first = lesser(part->iov_len, SPILL_SIZE - offset);
        memcpy(tally->spill + offset, part->iov_base, first);
        memcpy(tally->spill, (const char *)part->iov_base + first, part->iov_len - first);
    }
    __atomic_store_n(&tally->spill_written, position, __ATOMIC_RELEASE);
    return !is_first || await_spill_room(SPILL_SIZE);
}

static bool append(enum record_type type, const void *bytes, size_t size)
{
    if (!writable)
        return false;
    struct record_header header = {type, size};
    const struct iovec parts[] = {{&header, sizeof header}, {(void *)bytes, size}};
    if (!append_error)
        append_error = append_to_file(parts, sizeof header + size);
    if (append_error && !append_to_spill(parts, sizeof header + size))
        note_lost(append_error);
    return writable;
}

static void create_file(void)
{
    int fd = -1;
    for (unsigned attempt = 0; !attempt || (fd < 0 && errno == EEXIST); attempt++) {
        struct text text = text_over(name, sizeof name);
        text_format(&text, "%u-%u" JOURNAL_SUFFIX, (unsigned)getpid(), attempt);
        fd = open_file(name, O_RDWR | O_CREAT | O_EXCL);
    }
    /* The blocks are taken now: on a full disk, a store into a hole would raise SIGBUS. */
    const size_t whole = sizeof(struct tally);
    int error = fd >= 0 && may_grow(fd, whole) ? posix_fallocate(fd, 0, whole) : errno;
    struct tally *shared = map_and_close(fd, error ? 0 : whole);
    if (!shared) {
        if (fd >= 0)
            syscall(SYS_unlinkat, AT_FDCWD, path_of(name), 0);
        note_lost(error ? error : ENOMEM);
        return;
    }
    shared->pid = getpid();
    __atomic_store_n(&shared->version, RECORD_VERSION, __ATOMIC_RELEASE);
    journal_tally = shared;
    writable = true;

    static char command[MAX_COMMAND_LINE];
    fd = syscall(SYS_openat, AT_FDCWD, "/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    long size = syscall(SYS_read, fd, command, sizeof command);
    syscall(SYS_close, fd);
    append(RECORD_PROCESS, command, size > 0 ? size : 0);
}

void journal_open(void)
{
    if (__atomic_load_n(&opened, __ATOMIC_ACQUIRE))
        return;
    struct entered entered = enter();
    if (!opened && control)
        create_file();
    __atomic_store_n(&opened, true, __ATOMIC_RELEASE);
    leave(entered);
}

bool journal_is_open(void)
{
    return opened;
}

void journal_finish(bool finished)
{
    journal_tally->finished = finished;
}

void journal_count_trap(void)
{
    __atomic_fetch_add(&journal_tally->totals->traps, 1, __ATOMIC_RELAXED);
}

void journal_summarize(void)
{
    if (!opened || writable)
        return;
    struct entered entered = enter();
    if (opened)
        plain_summarize(journal_tally);
    opened = false;
    leave(entered);
}

void journal_after_fork(void)
{
    lock = (struct lock){0};
    if (!opened)
        return;
    if (journal_tally != &own_tally)
        munmap(journal_tally, sizeof *journal_tally);
    journal_tally = memset(&own_tally, 0, offsetof(struct tally, spill));
    opened = writable = false;
    append_error = 0;
    context_count = 0;
    findings_forget();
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

bool journal_suppresses(uint32_t id)
{
    for (unsigned waited = 0; writable && control->has_suppressions;) {
        uint8_t verdict = __atomic_load_n(&journal_tally->verdicts[id], __ATOMIC_RELAXED);
        if (verdict != VERDICT_PENDING || !await_launcher(&waited))
            return verdict == VERDICT_SUPPRESSED;
    }
    return false;
}

void journal_announce_halt(void)
{
    if (!control)
        return;
    uint32_t ticket = __atomic_add_fetch(&control->halted, 1, __ATOMIC_SEQ_CST);
    for (unsigned waited = 0; __atomic_load_n(&control->halts_printed, __ATOMIC_RELAXED) < ticket;)
        if (!await_launcher(&waited))
            return;
}

void journal_set_mark(const char mark[MARK_SIZE])
{
    struct entered entered = enter();
    memcpy(current_mark, mark, MARK_SIZE);
    leave(entered);
}

void journal_add_finding(const struct finding *finding)
{
    static struct finding marked;
    struct entered entered = enter();
    marked = *finding;
    memcpy(marked.mark, current_mark, MARK_SIZE);
    for (size_t kind = 0; kind < STACK_COUNT; kind++)
        append_modules(marked.stacks[kind].frames, marked.stacks[kind].depth);
    if (!append(RECORD_FINDING, &marked, sizeof marked))
        plain_report(&marked);
    leave(entered);
}

void journal_add_mark(uint32_t id)
{
    struct entered entered = enter();
    struct mark_record record = {.id = id};
    memcpy(record.mark, current_mark, MARK_SIZE);
    append(RECORD_MARK, &record, sizeof record);
    leave(entered);
}

void host_report_stream(const struct stream_record *record)
{
    struct entered entered = enter();
    append_modules(&record->creation, 1);
    append(RECORD_STREAM, record, sizeof *record);
    leave(entered);
}

void host_report_gap(const struct gap_record *record)
{
    struct entered entered = enter();
    append_modules(&record->site, 1);
    append_modules(&record->creation, 1);
    if (!append(RECORD_GAP, record, sizeof *record))
        plain_note_gap(record);
    leave(entered);
}

void host_unchecked(enum unchecked reason)
{
    __atomic_fetch_add(&journal_tally->unchecked[reason], 1, __ATOMIC_RELAXED);
}

void host_count_live_mapping(int change)
{
    __atomic_fetch_add(&journal_tally->live_mappings, change, __ATOMIC_RELAXED);
}

struct totals *host_totals(void)
{
    return &journal_tally->totals[__atomic_fetch_add(&context_count, 1, __ATOMIC_RELAXED) % TALLY_SLOTS];
}
