#include "reports/launch/family.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Once the first process has ended, the run lasts while a descendant holds a journal. Other descendants may
 * be daemons that never end, or a game that its script put in the background and that has no context yet.
 * They get a grace period, a longer one if there is reason to expect a context. */
enum { GRACE_MS = 1000, LONG_GRACE_MS = 10000, INTERRUPTED_GRACE_MS = 2000 };

static const int ending_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
static const int other_signals[] = {SIGUSR1, SIGUSR2, SIGALRM, SIGCHLD};

static bool pids_contain(const struct pids *pids, pid_t pid)
{
    for (size_t i = 0; i < pids->count; i++)
        if (pids->items[i] == pid)
            return true;
    return false;
}

/* Calls `visit` on each piece of /proc/PID/NAME that ends in `separator`. */
static void proc_read(pid_t pid, const char *name, int separator, void (*visit)(const char *, void *),
                      void *data)
{
    char *path = string_format("/proc/%d/%s", pid, name), *piece = NULL;
    size_t size = 0;
    FILE *file = fopen(path, "re");
    while (file && getdelim(&piece, &size, separator, file) > 0)
        visit(piece, data);
    if (file)
        fclose(file);
    free(piece);
    free(path);
}

static void pids_add(const char *number, void *data)
{
    struct pids *pids = data;
    pid_t pid = (pid_t)strtol(number, NULL, 10);
    if (pid <= 0)
        return;
    pids->items = array_grow(pids->items, pids->count, sizeof pid);
    pids->items[pids->count++] = pid;
}

static void pids_add_children(struct pids *pids, pid_t parent)
{
    char *path = string_format("/proc/%d/task", parent);
    DIR *tasks = opendir(path);
    for (const struct dirent *task; tasks && (task = readdir(tasks));) {
        if (*task->d_name == '.')
            continue;
        char *name = string_format("task/%s/children", task->d_name);
        proc_read(parent, name, ' ', pids_add, pids);
        free(name);
    }
    if (tasks)
        closedir(tasks);
    free(path);
}

static struct pids family_descendants(const struct family *family)
{
    struct pids pids = {0};
    pids_add_children(&pids, getpid());
    for (size_t i = pids.count; i--;)
        if (pids_contain(&family->strangers, pids.items[i]))
            pids.items[i] = pids.items[--pids.count];
    for (size_t i = 0; i < pids.count; i++)
        pids_add_children(&pids, pids.items[i]);
    return pids;
}

struct survey {
    long own_pid; /* as the process knows it, in its own namespace */
    char *journal_prefix;
    bool has_journal, has_gl_library;
};

static void survey_status(const char *line, void *data)
{
    struct survey *survey = data;
    if (strncmp(line, "NSpid:\t", strlen("NSpid:\t")) == 0)
        survey->own_pid = strtol(strrchr(line, '\t'), NULL, 10);
}

static void survey_mapping(const char *line, void *data)
{
    static const char *const libraries[] = {"/libGL.so", "/libEGL.so", "/libGLX.so", "/libOpenGL.so",
                                            "/libGLES"};
    struct survey *survey = data;
    survey->has_journal |= strstr(line, survey->journal_prefix) != NULL;
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        survey->has_gl_library |= strstr(line, libraries[i]) != NULL;
}

/* A forked child has its parent's journal mapped but checks nothing, so the name must hold the pid. */
static struct survey process_survey(pid_t pid, const struct run_folder *folder)
{
    struct survey survey = {.own_pid = pid};
    proc_read(pid, "status", '\n', survey_status, &survey);
    survey.journal_prefix = string_format("/%s/%ld-", basename(folder->path), survey.own_pid);
    proc_read(pid, "maps", '\n', survey_mapping, &survey);
    free(survey.journal_prefix);
    survey.journal_prefix = NULL;
    return survey;
}

static bool child_is_running(void)
{
    siginfo_t info;
    return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

void family_init(struct family *family)
{
    *family = (struct family){0};
    sigemptyset(&family->awaited);
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        sigaddset(&family->awaited, ending_signals[i]);
    for (size_t i = 0; i < COUNT_OF(other_signals); i++)
        sigaddset(&family->awaited, other_signals[i]);
    sigset_t blocked = family->awaited;
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &blocked, &family->original_mask);
    /* An ignored SIGCHLD would discard the program's exit status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &family->original_child_action);
}

static _Noreturn void child_exec(const struct family *family, char **command, int error_pipe)
{
    sigaction(SIGCHLD, &family->original_child_action, NULL);
    sigprocmask(SIG_SETMASK, &family->original_mask, NULL);
    execvp(command[0], command);
    int error = errno;
    _exit(write(error_pipe, &error, sizeof error) == sizeof error ? EXIT_CANNOT_RUN : EXIT_INTERNAL);
}

int family_start(struct family *family, char **command, const struct preload *preload,
                 const struct run_folder *folder)
{
    int ends[2], error = 0;
    if (child_is_running())
        pids_add_children(&family->strangers, getpid());
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (pipe2(ends, O_CLOEXEC) != 0 || (family->first = fork()) < 0) {
        complain("cannot start a process: %s", strerror(errno));
        return EXIT_CANNOT_RUN;
    }
    if (!family->first) {
        preload_export(preload);
        run_folder_export(folder);
        child_exec(family, command, ends[1]);
    }
    close(ends[1]);
    bool failed = read(ends[0], &error, sizeof error) == sizeof error;
    close(ends[0]);
    if (!failed)
        return 0;
    waitpid(family->first, NULL, 0);
    complain("cannot run %s: %s", command[0], strerror(error));
    return error == ENOENT || error == ENOTDIR ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static bool signal_ends_run(int number)
{
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
        return false;
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        if (ending_signals[i] == number)
            return true;
    return false;
}

/* The terminal sends Ctrl-C to the whole foreground group, so the program has it already. A hang-up goes to
 * the session leader alone. */
static bool signal_reached(const siginfo_t *info, pid_t pid)
{
    bool to_group = info->si_signo == SIGINT || info->si_signo == SIGQUIT ||
                    (info->si_signo == SIGHUP && getsid(0) != getpid());
    return info->si_code == SI_KERNEL && to_group && getpgid(pid) == getpgrp();
}

static void family_take_signal(struct family *family, const siginfo_t *info)
{
    if (info->si_signo == SIGCHLD)
        return;
    if (family->first && info->si_pid != family->first && !signal_reached(info, family->first))
        kill(family->first, info->si_signo);
    if (!signal_ends_run(info->si_signo))
        return;
    family->interruption = info->si_signo;
    family->interruption_spread = false;
    family->quiet_since_ms = clock_ms();
    if (!family->first && !family->status)
        family->status = EXIT_SIGNAL_BASE + info->si_signo;
}

static void family_reap(struct family *family)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (pid != family->first)
            continue;
        family->first = 0;
        family->status = WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL_BASE + WTERMSIG(status);
        family->quiet_since_ms = clock_ms();
    }
}

/* A script that is told to end does not tell its game, so GL processes get the signal from here. */
static bool family_follow(struct family *family, const struct run_folder *folder, bool expect_gl)
{
    struct pids descendants = family_descendants(family);
    bool has_journal = false;
    for (size_t i = 0; i < descendants.count; i++) {
        struct survey survey = process_survey(descendants.items[i], folder);
        has_journal |= survey.has_journal;
        expect_gl |= survey.has_gl_library;
        if (survey.has_journal && family->interruption && !family->interruption_spread)
            kill(descendants.items[i], family->interruption);
    }
    free(descendants.items);
    family->interruption_spread = true;
    if (!descendants.count && family->strangers.count)
        return false;
    int64_t grace = expect_gl ? LONG_GRACE_MS : GRACE_MS;
    if (family->interruption)
        grace = has_journal ? INTERRUPTED_GRACE_MS : 0;
    else if (has_journal)
        family->quiet_since_ms = clock_ms();
    family->abandoned = clock_ms() - family->quiet_since_ms >= grace;
    return !family->abandoned;
}

bool family_wait(struct family *family, int timeout_ms, const struct run_folder *folder, bool expect_gl)
{
    siginfo_t info;
    struct timespec timeout = {.tv_nsec = timeout_ms * 1000000L};
    while (sigtimedwait(&family->awaited, &info, &timeout) > 0) {
        family_take_signal(family, &info);
        timeout.tv_nsec = 0;
    }
    family_reap(family);
    return family->first || (child_is_running() && family_follow(family, folder, expect_gl));
}

void family_release(struct family *family)
{
    /* A signal that came while the reports were written has been served. */
    while (sigtimedwait(&family->awaited, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_UNBLOCK, &family->awaited, NULL);
    free(family->strangers.items);
    family->strangers = (struct pids){0};
}
