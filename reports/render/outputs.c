#include "reports/render/outputs.h"
#include "reports/launch/paths.h"
#include "reports/render/render.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio_ext.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILE_MODE = 0666 };

/* Replacing or reopening the file behind stdout would lose what the program wrote there. */
static int standard_fd_behind(const char *path)
{
    struct stat file, open_file;
    if (stat(path, &file) != 0)
        return -1;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &open_file) == 0 && file.st_dev == open_file.st_dev &&
            file.st_ino == open_file.st_ino && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
            return fd;
    return -1;
}

static bool path_is_descriptor(const char *path)
{
    return strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0 ||
           strncmp(path, "/proc/", strlen("/proc/")) == 0;
}

int output_open_stream(const char *path, bool *inherited)
{
    int fd = standard_fd_behind(path);
    *inherited = fd >= 0 || path_is_descriptor(path);
    if (fd >= 0)
        return fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, FILE_MODE);
}

static bool path_is_stream(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode) &&
           (!S_ISREG(status.st_mode) || path_is_descriptor(path) || standard_fd_behind(path) >= 0);
}

static bool output_is_writable(struct output *output)
{
    struct stat status;
    if (path_is_stream(output->path))
        return standard_fd_behind(output->path) >= 0 || access(output->path, W_OK) == 0;
    output->target = path_resolve(output->path);
    if (!output->target)
        return false;
    bool exists = stat(output->target, &status) == 0;
    if (exists && S_ISDIR(status.st_mode)) {
        errno = EISDIR;
        return false;
    }
    if (exists ? access(output->target, W_OK) != 0 : errno != ENOENT)
        return false;
    char *probe = path_sibling(output->target, ".glsan-XXXXXX");
    int fd = mkostemp(probe, O_CLOEXEC);
    if (fd >= 0) {
        close(fd);
        unlink(probe);
    }
    free(probe);
    return fd >= 0;
}

static bool path_overwrites(const char *option, const char *path, const char *other, const char *what)
{
    if (!other || !paths_coincide(path, other))
        return false;
    complain("--%s %s would overwrite %s %s", option, path, what, other);
    return true;
}

bool outputs_clash(const struct options *options, const char *program)
{
    const char *const written[][2] = {
        {"json", options->json}, {"sarif", options->sarif}, {"junit", options->junit},
        {"html", options->html}, {"log", options->log},     {"gen-suppressions", options->gen_suppressions}};
    for (size_t i = 0; i < COUNT_OF(written); i++) {
        const char *option = written[i][0], *path = written[i][1];
        if (!path || path_is_stream(path))
            continue;
        for (size_t j = 0; j < i; j++) {
            if (written[j][1] && paths_coincide(path, written[j][1])) {
                complain("two options name the file %s: --%s and --%s", path, written[j][0], option);
                return true;
            }
        }
        bool extends = i == COUNT_OF(written) - 1; /* the generated file begins with the one in use */
        if (path_overwrites(option, path, program, "the program") ||
            (!extends && path_overwrites(option, path, options->suppressions, "the suppression file")))
            return true;
        for (size_t j = 0; j < options->from_count; j++)
            if (path_overwrites(option, path, options->from[j], "the input"))
                return true;
    }
    return false;
}

bool outputs_prepare(struct outputs *outputs, const struct options *options)
{
    const struct output wanted[MAX_OUTPUTS] = {
        {.path = options->json, .render = render_json},
        {.path = options->sarif, .render = render_sarif},
        {.path = options->junit, .render = render_junit},
        {.path = options->html, .render = render_html},
        {.path = options->gen_suppressions, .render = render_suppressions},
    };
    *outputs = (struct outputs){0};
    for (size_t i = 0; i < MAX_OUTPUTS; i++) {
        if (!wanted[i].path)
            continue;
        struct output *output = &outputs->items[outputs->count++];
        *output = wanted[i];
        if (!output_is_writable(output)) {
            complain("cannot write %s: %s", output->path, strerror(errno));
            return false;
        }
    }
    return true;
}

/* Closes `fd`. Returns 0 or an errno. */
static int output_render(const struct output *output, int fd, const struct report *report)
{
    static char buffer[1 << 16];
    FILE *file = memory_check(fdopen(fd, "w"));
    setvbuf(file, buffer, _IOFBF, sizeof buffer);
    __fsetlocking(file, FSETLOCKING_BYCALLER);
    output->render(file, report);
    int error = ferror(file) ? (errno ? errno : EIO) : 0;
    return fclose(file) != 0 ? errno : error;
}

static mode_t replacement_mode(const char *target)
{
    struct stat status;
    if (stat(target, &status) == 0)
        return status.st_mode & ACCESSPERMS;
    mode_t mask = umask(0);
    umask(mask);
    return FILE_MODE & ~mask;
}

static int output_replace(const struct output *output, const struct report *report)
{
    char *draft = path_sibling(output->target, ".glsan-XXXXXX");
    int fd = mkostemp(draft, O_CLOEXEC), error = errno;
    if (fd >= 0) {
        fchmod(fd, replacement_mode(output->target));
        error = output_render(output, fd, report);
        if (!error && rename(draft, output->target) != 0)
            error = errno;
        if (error)
            unlink(draft);
    }
    free(draft);
    return error;
}

static void output_account(struct output *output, int error, struct report *report)
{
    if (!error || !report->complete || output->failed)
        return;
    output->failed = true;
    report_fail(report, "cannot write %s: %s", output->path, strerror(error));
}

void outputs_write_files(struct outputs *outputs, struct report *report)
{
    for (struct output *output = outputs->items; output < outputs->items + outputs->count; output++) {
        bool premature = output->render == render_suppressions && !report->complete && !report->entries;
        if (output->target && !premature)
            output_account(output, output_replace(output, report), report);
    }
}

void outputs_write_streams(struct outputs *outputs, struct report *report)
{
    for (struct output *output = outputs->items; output < outputs->items + outputs->count; output++) {
        if (output->target)
            continue;
        bool inherited;
        int fd = output_open_stream(output->path, &inherited);
        output_account(output, fd < 0 ? errno : output_render(output, fd, report), report);
    }
}

void outputs_free(struct outputs *outputs)
{
    for (size_t i = 0; i < outputs->count; i++)
        free(outputs->items[i].target);
}
