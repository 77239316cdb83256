#include "reports/launch/run_folder.h"
#include "reports/collect/journal.h"
#include "reports/launch/absent32.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Left by a glsan that ran inside this run and saw GL. */
#define NESTED_FILE "nested"

/* The inherited descriptor stays clear of the numbers that shells and programs pick, and of the growth of
 * the descriptor table that a number near a large limit would cause. */
enum { HIGH_FD = 900, RETIRE_AFTER_MS = 2000 };

struct watched {
    struct journal journal;
    int64_t active_ms;
    UT_hash_handle hh;
    char name[];
};

static bool run_folder_make(struct run_folder *folder, const char *base)
{
    char *resolved = realpath(base, NULL);
    if (!resolved)
        return false;
    char *path = string_format("%s/glsan-XXXXXX", resolved);
    free(resolved);
    if (!mkdtemp(path)) {
        free(path);
        return false;
    }
    folder->path = path;
    folder->listing = chmod(path, S_IRWXU) == 0 ? opendir(path) : NULL;
    return folder->listing != NULL;
}

bool run_folder_create(struct run_folder *folder, const struct options *options)
{
    const char *base = getenv("TMPDIR");
    if (!base || !*base)
        base = "/tmp";
    const struct control control = {.version = RECORD_VERSION,
                                    .checks = options->checks,
                                    .fail_on = options->fail_on,
                                    .has_suppressions = options->suppressions != NULL};
    *folder = (struct run_folder){.control_fd = -1};
    if (run_folder_make(folder, base))
        folder->control_fd = openat(dirfd(folder->listing), CONTROL_FILE,
                                    O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (folder->control_fd >= 0 && write(folder->control_fd, &control, sizeof control) == sizeof control)
        return true;
    complain("cannot make a run folder in %s: %s (TMPDIR chooses the place)", base, strerror(errno));
    return false;
}

void run_folder_export(const struct run_folder *folder)
{
    struct rlimit limit = {0};
    struct stat status;
    getrlimit(RLIMIT_NOFILE, &limit);
    int lowest = limit.rlim_cur > HIGH_FD + 100 ? HIGH_FD : (int)limit.rlim_cur * 3 / 4;
    int fd = fcntl(dirfd(folder->listing), F_DUPFD, lowest);
    setenv(RUN_PATH_VARIABLE, folder->path, 1);
    unsetenv(RUN_FD_VARIABLE);
    if (fd >= 0 && fstat(fd, &status) == 0) {
        char value[64];
        snprintf(value, sizeof value, "%d:%llu", fd, (unsigned long long)status.st_ino);
        setenv(RUN_FD_VARIABLE, value, 1);
    }
}

static void run_folder_discover(struct run_folder *folder)
{
    rewinddir(folder->listing);
    for (const struct dirent *item; (item = readdir(folder->listing));) {
        const char *suffix = strrchr(item->d_name, '.');
        if (!suffix || strcmp(suffix, JOURNAL_SUFFIX) != 0)
            continue;
        struct watched *watched;
        size_t length = strlen(item->d_name);
        HASH_FIND(hh, folder->journals, item->d_name, length, watched);
        if (watched)
            continue;
        watched = memory_zeroed(sizeof *watched + length + 1);
        watched->journal.name = memcpy(watched->name, item->d_name, length);
        HASH_ADD_KEYPTR(hh, folder->journals, watched->name, length, watched);
    }
}

/* A long test suite would otherwise fill the disk and slow every scan. The pid may come from another
 * namespace, so its absence alone does not show that the process is gone. */
static bool watched_is_over(const struct watched *watched)
{
    return watched->journal.finished && clock_ms() - watched->active_ms > RETIRE_AFTER_MS &&
           kill((pid_t)watched->journal.pid, 0) != 0 && errno == ESRCH;
}

/* Processes then print what they cannot write, and wait for nothing. */
static void run_folder_close(const struct run_folder *folder, struct report *report)
{
    const uint32_t closed = true;
    if (pwrite(folder->control_fd, &closed, sizeof closed, offsetof(struct control, closed)) < 0)
        report_fail(report, "cannot write to %s: %s", folder->path, strerror(errno));
}

static bool run_folder_scan(struct run_folder *folder, struct report *report, bool last)
{
    bool news = false;
    struct watched *watched, *next;
    run_folder_discover(folder);
    HASH_ITER (hh, folder->journals, watched, next) {
        int fd = openat(dirfd(folder->listing), watched->name, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
        bool over = last || (fd >= 0 && watched_is_over(watched));
        if (fd >= 0 && journal_read(&watched->journal, fd, report)) {
            watched->active_ms = clock_ms();
            news = true;
        }
        if (over) {
            journal_close(&watched->journal, fd, report);
            unlinkat(dirfd(folder->listing), watched->name, 0);
            /* NOLINTNEXTLINE(clang-analyzer-*): it does not know that the first item has no predecessor */
            HASH_DEL(folder->journals, watched);
            free(watched);
        }
        if (fd >= 0)
            close(fd);
    }
    return news;
}

bool run_folder_read(struct run_folder *folder, struct report *report)
{
    struct stat status;
    if (fstat(folder->control_fd, &status) == 0 && !status.st_nlink)
        run_folder_close(folder, report);
    return run_folder_scan(folder, report, false);
}

uint32_t run_folder_halts(const struct run_folder *folder)
{
    struct control control;
    bool whole = pread(folder->control_fd, &control, sizeof control, 0) == sizeof control;
    return whole && control.halted != control.halts_printed ? control.halted : 0;
}

void run_folder_release_halts(const struct run_folder *folder, uint32_t halts, struct report *report)
{
    if (pwrite(folder->control_fd, &halts, sizeof halts, offsetof(struct control, halts_printed)) < 0)
        report_fail(report, "cannot write to %s: %s", folder->path, strerror(errno));
}

static void outer_run_notify(void)
{
    const char *outer = getenv(RUN_PATH_VARIABLE);
    if (!outer)
        return;
    char *path = string_format("%s/" NESTED_FILE, outer);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
    if (fd >= 0)
        close(fd);
    free(path);
}

void run_folder_finish(struct run_folder *folder, struct report *report)
{
    struct control control;
    struct stat status;
    run_folder_close(folder, report);
    run_folder_scan(folder, report, true);
    if (pread(folder->control_fd, &control, sizeof control, 0) != sizeof control ||
        control.version != RECORD_VERSION || fstat(folder->control_fd, &status) != 0 || !status.st_nlink) {
        report_fail(report, "findings may be lost: the run folder %s was removed or damaged", folder->path);
    } else {
        report->halted = control.halted;
        if (control.lost)
            report_fail(report, "findings may be lost: a process could not write to %s: %s", folder->path,
                        strerror((int)control.lost));
    }
    report->nested_gl = faccessat(dirfd(folder->listing), NESTED_FILE, F_OK, 0) == 0;
    if (report->process_count || report->nested_gl)
        outer_run_notify();
    if (fstatat(dirfd(folder->listing), FOREIGN_FILE, &status, 0) == 0) {
        struct process *foreign = report_add_process(report);
        foreign->gaps[UNCHECKED_FOREIGN_ABI].count = (uint64_t)status.st_size;
        gaps_close(report, foreign);
    }
}

void run_folder_remove(struct run_folder *folder)
{
    if (folder->control_fd >= 0)
        close(folder->control_fd);
    if (folder->listing) {
        rewinddir(folder->listing);
        for (const struct dirent *item; (item = readdir(folder->listing));)
            unlinkat(dirfd(folder->listing), item->d_name, 0);
        closedir(folder->listing);
    }
    if (folder->path)
        rmdir(folder->path);
    free(folder->path);
    *folder = (struct run_folder){.control_fd = -1};
}
