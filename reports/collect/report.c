#include "reports/collect/report.h"
#include "reports/collect/identity.h"
#include <inttypes.h>

struct process *report_add_process(struct report *report)
{
    struct process *process = memory_zeroed(sizeof *process);
    process->command = string_copy("");
    report->processes = array_grow(report->processes, report->process_count, sizeof(struct process *));
    report->processes[report->process_count++] = process;
    return process;
}

static void stacks_free(struct locations stacks[STACK_COUNT])
{
    for (size_t i = 0; i < STACK_COUNT; i++)
        free((void *)stacks[i].items);
}

static int finding_worth(const struct finding *finding)
{
    return finding->stacks[STACK_ACCESS].depth ? 1 + (finding->access_exact != 0) : 0;
}

static struct entry *report_get_entry(struct report *report, const struct finding *finding,
                                      const struct locations *stacks, bool suppressed)
{
    char *sites = identity_key(finding, stacks);
    char *key = string_format("%d%s", suppressed, sites);
    free(sites);
    struct entry *entry;
    HASH_FIND_STR(report->entries, key, entry);
    if (entry) {
        free(key);
        return entry;
    }
    entry = memory_zeroed(sizeof *entry);
    entry->key = key;
    entry->kind = identity_kind(finding, stacks);
    entry->suppressed = suppressed;
    entry->first_seen_ms = clock_ms();
    HASH_ADD_KEYPTR(hh, report->entries, key, strlen(key), entry);
    return entry;
}

bool report_add_finding(struct report *report, struct process *process, const struct finding *finding,
                        struct locations stacks[STACK_COUNT])
{
    struct sighting *sighting;
    HASH_FIND(hh, process->sightings, &finding->id, sizeof finding->id, sighting);
    if (!sighting) {
        sighting = memory_zeroed(sizeof *sighting);
        sighting->id = finding->id;
        HASH_ADD(hh, process->sightings, id, sizeof sighting->id, sighting);
    }
    if (report->options->gen_suppressions) {
        free(sighting->site_pattern);
        sighting->site_pattern = identity_site_pattern(finding, stacks);
    }
    bool suppressed = suppressions_match(&report->suppressions, finding, stacks);
    struct entry *entry = report_get_entry(report, finding, stacks, suppressed), *former = sighting->entry;
    if (former && former != entry && former->source == sighting)
        former->source = NULL;
    sighting->entry = entry;
    if (!entry->source || entry->source == sighting ||
        finding_worth(finding) > finding_worth(&entry->finding)) {
        stacks_free(entry->stacks);
        memcpy(entry->stacks, stacks, sizeof entry->stacks);
        entry->finding = *finding;
        entry->source = sighting;
    } else {
        stacks_free(stacks);
    }
    return suppressed;
}

void process_add_stream(struct process *process, const struct stream_record *record, struct module *module)
{
    struct stream *stream;
    HASH_FIND(hh, process->streams, &record->id, sizeof record->id, stream);
    if (!stream) {
        stream = memory_zeroed(sizeof *stream);
        stream->record.id = record->id;
        HASH_ADD(hh, process->streams, record.id, sizeof record->id, stream);
    }
    stream->record = *record;
    stream->module = module;
    stream->process = process;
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

static void entry_add_sighting(struct entry *entry, const struct sighting *sighting,
                               const struct process *process)
{
    entry->count += sighting->count ? sighting->count : 1;
    if (entry->last_process == process)
        return;
    entry->last_process = process;
    entry->processes++;
    if (entry->command_count == MAX_COMMANDS)
        return;
    for (size_t i = 0; i < entry->command_count; i++)
        if (strcmp(entry->commands[i], process->command) == 0)
            return;
    entry->commands = array_grow(entry->commands, entry->command_count, sizeof(char *));
    entry->commands[entry->command_count++] = process->command;
}

static enum severity entry_severity(const struct entry *entry)
{
    return rules[entry->finding.rule].severity;
}

/* Keys begin with the suppressed flag, which must not change a finding's rank. */
static int entry_compare_kind(const void *left, const void *right)
{
    const struct entry *a = *(struct entry *const *)left, *b = *(struct entry *const *)right;
    int order = strcmp(a->kind, b->kind);
    return order ? order : strcmp(a->key + 1, b->key + 1);
}

static void entries_set_fingerprints(struct entry **entries, size_t count)
{
    qsort(entries, count, sizeof(struct entry *), entry_compare_kind);
    unsigned rank = 0;
    for (size_t i = 0; i < count; i++) {
        if (i && strcmp(entries[i - 1]->kind, entries[i]->kind) == 0)
            rank += entry_compare_kind(&entries[i - 1], &entries[i]) != 0;
        else
            rank = 0;
        char *ranked = string_format("%u\n%s", rank, entries[i]->kind);
        snprintf(entries[i]->fingerprint, sizeof entries[i]->fingerprint, "%016" PRIx64, string_hash(ranked));
        free(ranked);
    }
}

static size_t report_list(struct report *report, size_t count, bool suppressed)
{
    for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--)
        for (struct entry *entry = report->entries; entry; entry = entry->hh.next)
            if (entry->processes && entry->suppressed == suppressed && (int)entry_severity(entry) == severity)
                report->listed[count++] = entry;
    return count;
}

static void report_total_entries(struct report *report)
{
    for (struct entry *entry = report->entries; entry; entry = entry->hh.next) {
        entry->count = entry->processes = entry->command_count = 0;
        entry->last_process = NULL;
    }
    for (size_t i = 0; i < report->process_count; i++)
        for (struct sighting *seen = report->processes[i]->sightings; seen; seen = seen->hh.next)
            entry_add_sighting(seen->entry, seen, report->processes[i]);
    free(report->listed);
    report->listed = memory_zeroed((HASH_COUNT(report->entries) + 1) * sizeof(struct entry *));
    entries_set_fingerprints(report->listed, report_list(report, report_list(report, 0, false), true));
    report->active_count = report_list(report, 0, false);
    report->summary.suppressed = report_list(report, report->active_count, true) - report->active_count;
    for (size_t i = 0; i < report->active_count; i++)
        report->summary.findings[entry_severity(report->listed[i])]++;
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
    size_t count = 0;
    for (size_t i = 0; i < report->process_count; i++) {
        for (struct stream *stream = report->processes[i]->streams; stream; stream = stream->hh.next) {
            report->streams = array_grow(report->streams, count, sizeof(struct stream *));
            report->streams[count++] = stream;
        }
    }
    if (count)
        qsort(report->streams, count, sizeof(struct stream *), stream_compare);
    report->stream_count = count < MAX_STREAMS ? count : MAX_STREAMS;
    report->streams_omitted = count - report->stream_count;
}

void report_total(struct report *report)
{
    struct summary *summary = &report->summary;
    *summary = (struct summary){.no_traps = report->options->checks.no_traps};
    for (size_t i = 0; i < report->process_count; i++) {
        const struct summary *part = &report->processes[i]->summary;
        summary->processes += part->processes;
        summary_add(summary, &part->totals, 1, part->unchecked);
    }
    summary->unchecked[UNCHECKED_FOREIGN_ABI] += report->foreign_processes;
    report_total_entries(report);
    report_total_streams(report);
}

bool report_fails_on(const struct report *report, enum severity severity)
{
    uint32_t level = report->options->fail_on;
    return (severity == SEVERITY_ERROR && level != FAIL_ON_NEVER) ||
           (severity == SEVERITY_WARNING && level == FAIL_ON_WARNING);
}

bool report_fails_on_unchecked(const struct report *report)
{
    for (size_t i = 0; i < UNCHECKED_COUNT; i++)
        if (report->summary.unchecked[i])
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

size_t report_limits(const struct report *report, const char *limits[MAX_REPORT_LIMITS])
{
    size_t count = summary_limits(&report->summary, limits);
    if (report->nested_gl)
        limits[count++] = "processes under a nested glsan are in that run's reports, not in these";
    if (report->abandoned)
        limits[count++] =
            "some processes were still running when the run ended; what they do next is not checked";
    return count;
}

const struct location *entry_location(const struct entry *entry)
{
    const struct location *fallback = NULL;
    for (size_t kind = 0; kind < STACK_COUNT; kind++) {
        const struct location *location = locations_blame(&entry->stacks[kind]);
        if (location && location->file && location->line)
            return location;
        if (!fallback)
            fallback = location;
    }
    return fallback;
}

void entry_message(struct text *text, const struct entry *entry)
{
    const struct finding *finding = &entry->finding;
    text_subject(text, finding);
    text_format(text, ": ");
    if (finding->cause != CAUSE_NONE) {
        text_format(text, "%s", rules[finding->rule].summary);
        if (*finding->call)
            text_format(text, " (%s%s%s)", finding->call, *finding->role ? ", as " : "", finding->role);
        text_format(text, ": ");
    } else if (*finding->call && (finding->buffer_name || finding->length)) {
        text_format(text, "%s: ", finding->call);
    }
    text_why(text, finding, entry->stacks);
    if (*finding->damage)
        text_format(text, ". Damage: %s", finding->damage);
    text_format(text, ". Fix: %s.", finding_fix(finding));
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

static void entry_free(struct entry *entry)
{
    stacks_free(entry->stacks);
    free(entry->commands);
    free(entry->key);
    free(entry->kind);
    free(entry);
}

static void sighting_free(struct sighting *sighting)
{
    free(sighting->site_pattern);
    free(sighting);
}

void report_free(struct report *report)
{
    TABLE_FREE(report->entries, entry_free);
    for (size_t i = 0; i < report->process_count; i++) {
        struct process *process = report->processes[i];
        TABLE_FREE(process->sightings, sighting_free);
        TABLE_FREE(process->streams, free);
        free(process->command);
        free(process);
    }
    for (size_t i = 0; i < report->failure_count; i++)
        free(report->failures[i]);
    suppressions_free(&report->suppressions);
    free(report->processes);
    free(report->listed);
    free(report->streams);
    free(report->command);
}
