#include "shim/runtime/plain.h"
#include "reports/record/finding_text.h"
#include "reports/record/summary.h"
#include "shim/loader/modules.h"
#include "shim/runtime/findings.h"
#include "tracker/base/host.h"
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static char log_path[PATH_MAX], complaint[512], bytes[32768];
static enum { UNPRINTED, PRINTED, PRINTED_WITH_WRITER } __attribute__((packed)) printed[COUNTED_FINDINGS];
static uint64_t finding_counts[SEVERITY_ERROR + 1];

static struct noted_gap {
    struct gap_record first[SHOWN_PLACES];
    size_t count;
} noted_gaps[UNCHECKED_COUNT];

void plain_read_options(void)
{
    struct options options = {0};
    const char *value = getenv("GLSAN_OPTIONS");
    size_t size = value ? strnlen(value, MAX_OPTIONS_VARIABLE + 1) + 1 : 0;
    char *copy = size ? host_try_alloc(size) : NULL;
    if (copy && !options_parse_variable(&options, memcpy(copy, value, size - 1), complaint, sizeof complaint))
        options = (struct options){0};
    if (options.log) {
        /* Made absolute, since the program may change folder. */
        size_t length = options.log[0] != '/' && getcwd(log_path, sizeof log_path - 1) ? strlen(log_path) : 0;
        if (length)
            log_path[length++] = '/';
        struct text path = text_over(log_path + length, sizeof log_path - length);
        text_path(&path, options.log, (unsigned)getpid());
    }
    options_imply(&options);
    findings_configure(options.checks, options.fail_on, options.mark);
    host_free(copy, size);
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

static struct locations locate(const struct frame *frames, size_t depth, struct location *locations)
{
    for (size_t i = 0; i < depth; i++) {
        const struct module *module = module_by_id(frames[i].module);
        locations[i] =
            (struct location){.module = module ? basename(module->path) : "", .offset = frames[i].address};
        locations[i].system = location_is_system(&locations[i]);
    }
    return (struct locations){locations, depth};
}

void plain_report(const struct finding *finding)
{
    static struct location locations[STACK_COUNT][MAX_FRAMES];
    struct locations stacks[STACK_COUNT];
    const struct located located = {.finding = finding, .stacks = stacks};
    for (size_t kind = 0; kind < STACK_COUNT; kind++)
        stacks[kind] = locate(finding->stacks[kind].frames, finding->stacks[kind].depth, locations[kind]);
    struct text text = begin_text();
    if (finding->id >= COUNTED_FINDINGS || printed[finding->id] == UNPRINTED) {
        finding_counts[rules[finding->rule].severity]++;
        text_finding(&text, &located, 1);
    } else if (printed[finding->id] == PRINTED && finding->access_exact) {
        text_format(&text, "glsan: the access of the earlier %s on buffer %u:\n", rules[finding->rule].id,
                    finding->buffer_name);
        text_access(&text, &located);
    }
    if (finding->id < COUNTED_FINDINGS)
        printed[finding->id] = finding->access_exact ? PRINTED_WITH_WRITER : PRINTED;
    emit(&text);
}

void plain_note_gap(const struct gap_record *record)
{
    struct noted_gap *gap = &noted_gaps[record->reason];
    if (gap->count < SHOWN_PLACES)
        gap->first[gap->count] = *record;
    gap->count++;
}

static struct gap gap_locate(enum unchecked reason, uint64_t count)
{
    static struct gap_place places[UNCHECKED_COUNT][SHOWN_PLACES];
    static struct location locations[UNCHECKED_COUNT][SHOWN_PLACES][2];
    const struct noted_gap *gap = &noted_gaps[reason];
    for (size_t i = 0; i < gap->count && i < SHOWN_PLACES; i++) {
        const struct gap_record *record = &gap->first[i];
        places[reason][i] = (struct gap_place){
            record->buffer_name, record->label, record->call,
            locate(&record->site, record->site.address != 0, &locations[reason][i][0]),
            locate(&record->creation, record->creation.address != 0, &locations[reason][i][1])};
    }
    return (struct gap){count, places[reason], gap->count};
}

void plain_summarize(const struct tally *tally)
{
    struct summary summary = {.processes = 1, .no_traps = host_checks.no_traps, .ignored = tally->ignored};
    const char *limits[MAX_LIMITS];
    totals_merge(&summary.totals, tally->totals, TALLY_SLOTS);
    for (enum unchecked reason = 0; reason < UNCHECKED_COUNT; reason++)
        summary.gaps[reason] = gap_locate(reason, tally->unchecked[reason]);
    memcpy(summary.findings, finding_counts, sizeof finding_counts);
    struct text text = begin_text();
    text_summary(&text, &summary, limits, summary_limits(&summary, limits));
    emit(&text);
}

void plain_forget(void)
{
    memset(printed, 0, sizeof printed);
    memset(finding_counts, 0, sizeof finding_counts);
    for (size_t reason = 0; reason < UNCHECKED_COUNT; reason++)
        noted_gaps[reason].count = 0;
}
