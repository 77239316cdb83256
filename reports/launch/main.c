/* The glsan program: runs a command with the library preloaded, and reports what it finds. */
#include "reports/collect/saved.h"
#include "reports/launch/debugger.h"
#include "reports/launch/family.h"
#include "reports/launch/paths.h"
#include "reports/render/console.h"
#include "reports/render/explain.h"
#include "reports/render/outputs.h"
#include "reports/render/render.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

/* An exit wakes the launcher at once; only journals are polled. A process that is about to halt waits for its
 * verdict, so it is polled faster. Rewriting the reports takes at most a tenth of the time. */
enum { POLL_MS = 50, VERDICT_POLL_MS = 5, REFRESH_SHARE = 10 };

struct run {
    struct report report;
    struct outputs outputs;
    struct console console;
    struct preload preload;
    struct run_folder folder;
    struct family family;
};

static void help_print(void)
{
    struct text text = render_scratch();
    options_describe(&text);
    printf("Usage: glsan [OPTIONS] [--] PROGRAM [ARGS...]\n"
           "       glsan [OPTIONS] --from REPORT...\n"
           "Run PROGRAM and its children, and report races, overruns and other misuse of\n"
           "OpenGL buffers.\n\nOptions:\n%s\n"
           "%%p in the name of a report or the log stands for glsan's process id.\n"
           "GLSAN_OPTIONS=\"slow-gpu=1:log=out.txt\" takes the same names; the command line wins.\n\n"
           "Exit status: 66 after --halt-on-error; else the program's own if that is not 0;\n"
           "else 70 if glsan itself failed; else 66 if the run fails by its findings; else 67\n"
           "if no GL context was made current; else 0. A usage error gives 64, and a program\n"
           "that cannot be started 126 or 127.\n",
           text.bytes);
}

static int action_run(const struct options *options)
{
    if (options->help) {
        help_print();
    } else if (options->version) {
        puts("glsan " GLSAN_VERSION);
    } else if (!explain(stdout, options->explain)) {
        complain("no rule or gap is named \"%s\"; glsan --explain all lists them", options->explain);
        return EXIT_USAGE;
    }
    if (fflush(stdout) == 0 && !ferror(stdout))
        return 0;
    complain("cannot write to stdout: %s", strerror(errno));
    return EXIT_INTERNAL;
}

/* Keeps the launcher's files off a closed stdin, stdout or stderr. The program still finds them closed. */
static void standard_fds_reserve(void)
{
    int fd;
    do
        fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0)
        close(fd);
}

static char *command_describe(char **command)
{
    char arguments[MAX_COMMAND_LINE];
    size_t size = 0;
    for (; *command && size < sizeof arguments; command++)
        size += (size_t)snprintf(arguments + size, sizeof arguments - size, "%s", *command) + 1;
    return command_quote(arguments, size < sizeof arguments ? size : sizeof arguments);
}

/* These would be inherited, so they wait until the program has started. libdw keeps each module open, and
 * goes to the network whenever DEBUGINFOD_URLS is set. */
static void launcher_adjust(const struct options *options)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
    if (!options->debuginfod)
        unsetenv("DEBUGINFOD_URLS");
}

/* The first pass replaces an earlier run's reports, so that a killed run cannot leave them as its own. */
static void run_watch(struct run *run)
{
    struct report *report = &run->report;
    const struct options *options = report->options;
    int period = options->checks.halt_on_error && options->suppressions ? VERDICT_POLL_MS : POLL_MS;
    int64_t next_refresh = 0;
    bool stale = true;
    do {
        uint32_t halts = options->checks.halt_on_error ? run_folder_halts(&run->folder) : 0;
        stale |= run_folder_read(&run->folder, report);
        int64_t now = clock_ms();
        bool refresh = stale && run->outputs.count && now >= next_refresh;
        if (refresh || halts || console_has_news(report)) {
            report_total(report);
            console_update(&run->console, report, halts);
        }
        if (halts)
            run_folder_release_halts(&run->folder, halts, report);
        if (refresh) {
            outputs_write_files(&run->outputs, report);
            next_refresh = now + (clock_ms() - now) * REFRESH_SHARE;
            stale = false;
        }
        console_print_failures(&run->console, report);
    } while (
        family_wait(&run->family, period, &run->folder, !report->process_count && !options->allow_no_gl));
}

static void run_write_files(struct run *run)
{
    run->report.complete = true;
    report_total(&run->report);
    outputs_write_files(&run->outputs, &run->report);
}

static int run_write_streams(struct run *run)
{
    struct report *report = &run->report;
    console_update(&run->console, report, true);
    console_summarize(&run->console, report);
    outputs_write_streams(&run->outputs, report);
    console_print_failures(&run->console, report);
    return report_exit_status(report);
}

/* Files come first: a pipe or terminal may block, and the user must then be able to end the launcher. */
static int run_conclude(struct run *run)
{
    struct report *report = &run->report;
    report->program_status = run->family.status;
    report->abandoned = run->family.abandoned;
    run_folder_finish(&run->folder, report);
    run_write_files(run);
    run_folder_remove(&run->folder);
    preload_remove(&run->preload);
    family_release(&run->family);
    return run_write_streams(run);
}

/* Returns 0 or an exit status. */
static int run_prepare(struct run *run, const char *program)
{
    const struct options *options = run->report.options;
    struct text error = render_scratch();
    if (options->suppressions &&
        !suppressions_load(&run->report.suppressions, options->suppressions, &error)) {
        complain("%s", error.bytes);
        return EXIT_USAGE;
    }
    if (outputs_clash(options, program))
        return EXIT_USAGE;
    return outputs_prepare(&run->outputs, options) && console_open(&run->console, options->log)
               ? 0
               : EXIT_INTERNAL;
}

static int run_command(struct run *run, char **command)
{
    const struct options *options = run->report.options;
    char *program = path_of_program(command[0]);
    int status = run_prepare(run, program);
    free(program);
    if (status)
        return status;
    family_init(&run->family);
    if (!preload_prepare(&run->preload) || !run_folder_create(&run->folder, options))
        return EXIT_INTERNAL;
    char **halting = options->checks.halt_on_error ? debugger_command(command) : NULL;
    status = family_start(&run->family, halting ? halting : command, &run->preload, &run->folder);
    free(halting);
    if (status)
        return status;
    run->report.command = command_describe(command);
    launcher_adjust(options);
    console_start(&run->console);
    run_watch(run);
    return run_conclude(run);
}

static int run_saved(struct run *run, struct options *options)
{
    struct strings files = {0};
    int status = saved_list(&files, options->from, options->from_count) ? 0 : EXIT_USAGE;
    options->from = files.items;
    options->from_count = files.count;
    if (!status)
        status = run_prepare(run, NULL);
    if (!status && !saved_load(&run->report, &files))
        status = EXIT_USAGE;
    if (!status) {
        console_start(&run->console);
        run_write_files(run);
        status = run_write_streams(run);
    }
    strings_free(&files);
    return status;
}

static void options_expand_paths(struct options *options)
{
    const char **paths[] = {&options->json, &options->sarif, &options->junit,
                            &options->html, &options->log,   &options->gen_suppressions};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (!*paths[i])
            continue;
        struct text path = render_scratch();
        text_path(&path, *paths[i], (unsigned)getpid());
        *paths[i] = string_share(path.bytes);
    }
}

static void *json_allocate(size_t size)
{
    return memory_check(malloc(size));
}

int main(int count, char **arguments)
{
    static struct options options;
    static struct run run = {.report.options = &options, .folder.control_fd = -1};
    static char variable[MAX_OPTIONS_VARIABLE + 2];
    static const char **inputs;
    char error[1024];
    options.from = inputs = memory_zeroed(((size_t)count + 1) * sizeof *inputs);
    const char *given = getenv("GLSAN_OPTIONS");
    snprintf(variable, sizeof variable, "%s", given ? given : "");
    if (!options_parse_variable(&options, variable, error, sizeof error)) {
        complain("GLSAN_OPTIONS: %s", error);
        return EXIT_USAGE;
    }
    char **command = options_parse_arguments(&options, arguments + (count > 0), error, sizeof error);
    if (command && (options.help || options.version || options.explain))
        return action_run(&options);
    if (!command || !*command == !options.from_count) {
        complain("%s", !command ? error : *command ? "--from runs no program" : "no program to run");
        fputs("Usage: glsan [OPTIONS] [--] PROGRAM [ARGS...]; glsan --help lists the options\n", stderr);
        return EXIT_USAGE;
    }
    standard_fds_reserve();
    json_set_alloc_funcs(json_allocate, free);
    options_imply(&options);
    options_expand_paths(&options);
    int status = *command ? run_command(&run, command) : run_saved(&run, &options);
    run_folder_remove(&run.folder);
    preload_remove(&run.preload);
    outputs_free(&run.outputs);
    report_free(&run.report);
    symbols_clear();
    strings_clear();
    free(inputs);
    return status;
}
