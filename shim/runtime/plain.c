#include "shim/runtime/plain.h"
#include "reports/record/options.h"
#include "reports/record/text.h"
#include "shim/loader/modules.h"
#include "tracker/base/host.h"
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static char log_path[PATH_MAX], complaint[512], bytes[16384];
static enum { UNPRINTED, PRINTED, PRINTED_WITH_WRITER } __attribute__((packed)) printed[MAX_FINDINGS];
static uint64_t finding_counts[SEVERITY_ERROR + 1];

struct checks plain_read_options(void)
{
    struct options options = {0};
    const char *value = getenv("GLSAN_OPTIONS");
    size_t size = value ? strnlen(value, MAX_OPTIONS_VARIABLE + 1) + 1 : 0;
    char *copy = size ? host_try_alloc(size) : NULL;
    if (copy && !options_parse_variable(&options, memcpy(copy, value, size - 1), complaint, sizeof complaint))
        options = (struct options){0};
    if (options.log) { /* made absolute, since the program may change folder */
        size_t length = options.log[0] != '/' && getcwd(log_path, sizeof log_path - 1) ? strlen(log_path) : 0;
        if (length)
            log_path[length++] = '/';
        memcpy(log_path + length, options.log, strnlen(options.log, sizeof log_path - 1 - length));
    }
    host_free(copy, size);
    return options.checks;
}

static struct text begin_text(void)
{
    struct text text = text_over(bytes, sizeof bytes);
    const char *no_colour = getenv("NO_COLOR");
    text.colour = !log_path[0] && !(no_colour && *no_colour) && isatty(STDERR_FILENO);
    if (complaint[0])
        text_format(&text, "glsan: %s; the defaults apply\n", complaint);
    complaint[0] = '\0';
    return text;
}

static void emit(const struct text *text)
{
    int fd = log_path[0] ? syscall(SYS_openat, AT_FDCWD, log_path,
                                   O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_LARGEFILE, 0666)
                         : -1;
    if (fd < 0 || syscall(SYS_write, fd, text->bytes, text->length) != (long)text->length)
        syscall(SYS_write, STDERR_FILENO, text->bytes, text->length);
    if (fd >= 0)
        syscall(SYS_close, fd);
}

void plain_report(const struct finding *finding)
{
    static struct location locations[STACK_COUNT][MAX_FRAMES];
    struct locations stacks[STACK_COUNT];
    for (size_t kind = 0; kind < STACK_COUNT; kind++) {
        const struct stack *stack = &finding->stacks[kind];
        stacks[kind] = (struct locations){locations[kind], stack->depth};
        for (size_t i = 0; i < stack->depth; i++) {
            const struct module *module = module_by_id(stack->frames[i].module);
            locations[kind][i] = (struct location){.module = module ? basename(module->path) : "",
                                                   .offset = stack->frames[i].address};
        }
    }
    struct text text = begin_text();
    if (printed[finding->id] == UNPRINTED) {
        finding_counts[rules[finding->rule].severity]++;
        text_finding(&text, finding, stacks, 1);
    } else if (printed[finding->id] == PRINTED && finding->access_exact) {
        text_format(&text, "glsan: the access of the earlier %s on buffer %u:\n", rules[finding->rule].id,
                    finding->buffer_name);
        text_access(&text, finding, &stacks[STACK_ACCESS]);
    }
    printed[finding->id] = finding->access_exact ? PRINTED_WITH_WRITER : PRINTED;
    emit(&text);
}

void plain_summarize(const struct tally *tally)
{
    struct summary summary = {.no_traps = host_checks.no_traps};
    summary_add_tally(&summary, tally);
    memcpy(summary.findings, finding_counts, sizeof finding_counts);
    struct text text = begin_text();
    text_summary(&text, &summary);
    emit(&text);
}

void plain_forget(void)
{
    memset(printed, 0, sizeof printed);
    memset(finding_counts, 0, sizeof finding_counts);
}
