#include "reports/collect/report.h"

struct process *report_add_process(struct report *report)
{
    struct process *process = memory_zeroed(sizeof *process);
    process->command = "";
    report->processes = array_grow(report->processes, report->process_count, sizeof(struct process *));
    report->processes[report->process_count++] = process;
    return process;
}

struct stream *process_add_stream(struct process *process, const struct stream_record *record)
{
    struct stream *stream;
    HASH_FIND(hh, process->streams, &record->id, sizeof record->id, stream);
    if (!stream) {
        stream = memory_zeroed(sizeof *stream);
        stream->record.id = record->id;
        HASH_ADD(hh, process->streams, record.id, sizeof record->id, stream);
    }
    stream->record = *record;
    stream->command = process->command;
    return stream;
}

void report_fail(struct report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = message_vformat(format, arguments);
    va_end(arguments);
    if (report->failure_count < MAX_FAILURES)
        report->failures[report->failure_count++] = string_copy(message);
}

static int stream_compare(const void *left, const void *right)
{
    const struct stream_record *a = &(*(struct stream *const *)left)->record;
    const struct stream_record *b = &(*(struct stream *const *)right)->record;
    if (a->bytes != b->bytes)
        return a->bytes < b->bytes ? 1 : -1;
    return (a->id > b->id) - (a->id < b->id);
}

static void report_total_streams(struct report *report)
{
    size_t count = 0, omitted = 0;
    for (size_t i = 0; i < report->process_count; i++) {
        omitted += report->processes[i]->streams_omitted;
        for (struct stream *stream = report->processes[i]->streams; stream; stream = stream->hh.next) {
            report->streams = array_grow(report->streams, count, sizeof(struct stream *));
            report->streams[count++] = stream;
        }
    }
    if (count)
        qsort(report->streams, count, sizeof(struct stream *), stream_compare);
    report->stream_count = count < MAX_STREAMS ? count : MAX_STREAMS;
    report->streams_omitted = omitted + count - report->stream_count;
}

static void report_total_limits(struct report *report)
{
    const char *limits[MAX_LIMITS];
    strings_free(&report->limits);
    for (size_t i = 0, count = summary_limits(&report->summary, limits); i < count; i++)
        strings_add(&report->limits, limits[i]);
    if (report->nested_gl)
        strings_add(&report->limits,
                    "processes under a nested glsan are in that run's reports, not in these");
    if (report->abandoned)
        strings_add(&report->limits,
                    "some processes were still running when the run ended; what they do next is not checked");
    for (size_t i = 0; i < report->saved_limits.count; i++)
        strings_add(&report->limits, report->saved_limits.items[i]);
}

void report_total(struct report *report)
{
    struct summary *summary = &report->summary;
    summary->processes = 0;
    summary->totals = (struct totals){0};
    summary->no_traps = report->options->checks.no_traps;
    summary->families_unknown = report->families_unknown;
    memset(summary->findings, 0, sizeof summary->findings);
    for (size_t i = 0; i < report->process_count; i++) {
        const struct process *process = report->processes[i];
        summary->processes += process->count;
        summary->ignored |= process->ignored;
        totals_merge(&summary->totals, &process->totals, 1);
    }
    entries_total(report);
    gaps_total(report);
    report_total_streams(report);
    report_total_limits(report);
}

bool report_fails_on(const struct report *report, enum severity severity)
{
    return severity_fails(severity, report->options->fail_on);
}

bool report_fails_on_unchecked(const struct report *report)
{
    for (size_t i = 0; i < UNCHECKED_COUNT; i++)
        if (report->summary.gaps[i].count)
            return report->options->fail_on_unchecked;
    return false;
}

bool report_lacks_gl(const struct report *report)
{
    return !report->summary.processes && !report->nested_gl && !report->options->allow_no_gl;
}

int report_exit_status(const struct report *report)
{
    if (report->halted)
        return EXIT_FINDINGS;
    if (report->program_status)
        return report->program_status;
    if (report->failure_count)
        return EXIT_INTERNAL;
    for (enum severity severity = SEVERITY_NOTE; severity <= SEVERITY_ERROR; severity++)
        if (report->summary.findings[severity] && report_fails_on(report, severity))
            return EXIT_FINDINGS;
    if (report_fails_on_unchecked(report))
        return EXIT_FINDINGS;
    return report_lacks_gl(report) ? EXIT_NO_GL : 0;
}

void report_text_summary(struct text *text, const struct report *report)
{
    text_summary(text, &report->summary, report->limits.items, report->limits.count);
}

char *command_quote(const char *arguments, size_t size)
{
    static const char safe[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./:,@%";
    char *command, *copy = memcpy(memory_zeroed(size + 1), arguments, size);
    size_t length;
    FILE *stream = memory_check(open_memstream(&command, &length));
    for (const char *word = copy; word < copy + size; word += strlen(word) + 1) {
        const char *quote = !*word || word[strspn(word, safe)] ? "'" : "";
        fprintf(stream, "%s%s", word == copy ? "" : " ", quote);
        for (const char *cursor = word; *cursor; cursor++) {
            if (*cursor == '\'')
                fputs("'\\'", stream);
            fputc(*cursor, stream);
        }
        fputs(quote, stream);
    }
    fclose(stream);
    free(copy);
    return memory_check(command);
}

void report_free(struct report *report)
{
    entries_free(report);
    gaps_free(report);
    for (size_t i = 0; i < report->process_count; i++) {
        TABLE_FREE(report->processes[i]->streams, free);
        free(report->processes[i]);
    }
    for (size_t i = 0; i < report->failure_count; i++)
        free(report->failures[i]);
    suppressions_free(&report->suppressions);
    free(report->processes);
    strings_free(&report->limits);
    strings_free(&report->saved_limits);
    free(report->streams);
    free(report->command);
}
