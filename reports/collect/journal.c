#include "reports/collect/journal.h"
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

struct journal_module {
    uint32_t id;
    struct module *module;
    UT_hash_handle hh;
};

struct record {
    struct record_header header;
    union {
        char command[MAX_COMMAND_LINE];
        struct module_record module;
        struct finding finding;
        struct stream_record stream;
        struct gap_record gap;
        struct mark_record mark;
    };
};
_Static_assert(offsetof(struct record, finding) == sizeof(struct record_header), "a record has no padding");

#define TERMINATE(field) ((field)[sizeof(field) - 1] = '\0')

static void journal_fail(struct journal *journal, struct report *report, const char *problem)
{
    if (!journal->damaged)
        report_fail(report, "findings may be lost: the journal %s (%s) %s", journal->name,
                    journal->process ? journal->process->command : "command unknown", problem);
    journal->damaged = true;
}

static struct module *journal_find_module(const struct journal *journal, uint32_t id)
{
    struct journal_module *item;
    HASH_FIND(hh, journal->modules, &id, sizeof id, item);
    return item ? item->module : NULL;
}

static bool journal_add_module(struct journal *journal, struct module_record *record)
{
    if (!record->id || record->build_id_size > sizeof record->build_id)
        return false;
    TERMINATE(record->path);
    struct journal_module *item;
    HASH_FIND(hh, journal->modules, &record->id, sizeof record->id, item);
    if (!item) {
        item = memory_zeroed(sizeof *item);
        item->id = record->id;
        HASH_ADD(hh, journal->modules, id, sizeof item->id, item);
    }
    item->module = module_get(record);
    return true;
}

static struct locations journal_locate(const struct journal *journal, const struct stack *stack)
{
    struct locations frames[MAX_FRAMES];
    size_t count = 0;
    for (uint32_t i = 0; i < stack->depth; i++) {
        frames[i] =
            module_locate(journal_find_module(journal, stack->frames[i].module), stack->frames[i].address);
        count += frames[i].count;
    }
    if (!count)
        return (struct locations){0};
    struct location *items = memory_zeroed(count * sizeof *items), *end = items;
    for (uint32_t i = 0; i < stack->depth; i++)
        end = mempcpy(end, frames[i].items, frames[i].count * sizeof *items);
    return (struct locations){items, count};
}

static bool finding_make_safe(struct finding *finding)
{
    TERMINATE(finding->thread);
    TERMINATE(finding->label);
    TERMINATE(finding->call);
    TERMINATE(finding->role);
    TERMINATE(finding->detail);
    TERMINATE(finding->damage);
    TERMINATE(finding->debug_group);
    TERMINATE(finding->related);
    TERMINATE(finding->shader);
    TERMINATE(finding->fix);
    TERMINATE(finding->mark);
    if (finding->rule >= RULE_COUNT || finding->cause >= CAUSE_COUNT || finding->access_kind > ACCESS_LOAD ||
        finding->event_count > MAX_EVENTS)
        return false;
    for (size_t i = 0; i < STACK_COUNT; i++)
        if (finding->stacks[i].depth > MAX_FRAMES)
            return false;
    for (size_t i = 0; i < finding->event_count; i++)
        if (finding->events[i].kind > EVENT_BARRIER)
            return false;
    return true;
}

static bool journal_add_finding(struct journal *journal, int fd, struct report *report,
                                struct finding *finding)
{
    if (!finding_make_safe(finding))
        return false;
    struct occurrence occurrence = {.finding = *finding, .command = journal->process->command};
    for (size_t i = 0; i < STACK_COUNT; i++)
        occurrence.stacks[i] = journal_locate(journal, &finding->stacks[i]);
    /* The process must not halt for what may yet be suppressed. If it is not, it still fails the run. */
    struct located located = occurrence_located(&occurrence);
    bool spared = suppressions_may_match(&report->suppressions, &located);
    struct sighting *sighting = entries_add(report, journal->process, &occurrence);
    strings_add(&sighting->commands, occurrence.command);
    uint8_t verdict = spared || sighting->entry->suppressed ? VERDICT_SUPPRESSED : VERDICT_ACTIVE;
    if (report->options->suppressions &&
        pwrite(fd, &verdict, 1, (off_t)(offsetof(struct tally, verdicts) + finding_slot(finding->id))) != 1)
        report_fail(report, "cannot answer the journal %s: %s", journal->name, strerror(errno));
    return true;
}

static bool journal_add_mark(const struct journal *journal, struct mark_record *record)
{
    struct sighting *sighting;
    TERMINATE(record->mark);
    HASH_FIND(hh, journal->process->sightings, &record->id, sizeof record->id, sighting);
    if (sighting && *record->mark)
        strings_add(&sighting->marks, record->mark);
    return sighting != NULL;
}

static struct locations journal_locate_frame(const struct journal *journal, struct frame frame)
{
    return journal_locate(journal,
                          &(struct stack){.depth = frame.address || frame.module, .frames = {frame}});
}

static bool journal_add_gap(const struct journal *journal, struct report *report, struct gap_record *record)
{
    TERMINATE(record->label);
    TERMINATE(record->call);
    if (record->reason >= UNCHECKED_COUNT)
        return false;
    gaps_add(report, journal->process, record->reason,
             (struct gap_place){record->buffer_name, record->label, record->call,
                                journal_locate_frame(journal, record->site),
                                journal_locate_frame(journal, record->creation)},
             false);
    return true;
}

static void journal_set_command(const struct journal *journal, const char *arguments, size_t size)
{
    char *command = command_quote(arguments, size);
    journal->process->command = string_share(command);
    free(command);
}

static bool journal_add_record(struct journal *journal, int fd, struct report *report, struct record *record)
{
    uint32_t size = record->header.size;
    switch (record->header.type) {
    case RECORD_PROCESS:
        if (size > MAX_COMMAND_LINE)
            return false;
        journal_set_command(journal, record->command, size);
        return true;
    case RECORD_MODULE:
        return size == sizeof record->module && journal_add_module(journal, &record->module);
    case RECORD_FINDING:
        return size == sizeof record->finding && journal_add_finding(journal, fd, report, &record->finding);
    case RECORD_GAP:
        return size == sizeof record->gap && journal_add_gap(journal, report, &record->gap);
    case RECORD_MARK:
        return size == sizeof record->mark && journal_add_mark(journal, &record->mark);
    case RECORD_STREAM:
        if (size != sizeof record->stream)
            return false;
        TERMINATE(record->stream.label);
        process_add_stream(journal->process, &record->stream)->module =
            journal_find_module(journal, record->stream.creation.module);
        return true;
    default:
        return false;
    }
}

/* Stops at `end`, so that a busy process cannot keep the launcher from its other work. A bad record of a
 * believable size is skipped, so that the findings after it are kept. */
static void journal_read_records(struct journal *journal, int fd, off_t end, struct report *report)
{
    struct record record;
    const size_t header_size = sizeof record.header;
    while (journal->position < end) {
        ssize_t got = pread(fd, &record, sizeof record, journal->position);
        if (got < (ssize_t)header_size)
            return;
        if (!record.header.type || record.header.size > sizeof record - header_size) {
            journal_fail(journal, report, "is corrupt");
            return;
        }
        if ((size_t)got < header_size + record.header.size)
            return;
        journal->position += (off_t)(header_size + record.header.size);
        if (!journal_add_record(journal, fd, report, &record))
            journal_fail(journal, report, "holds a corrupt record");
    }
}

static bool spill_copy(int fd, uint32_t position, void *bytes, size_t size)
{
    const off_t start = offsetof(struct tally, spill);
    size_t offset = position % SPILL_SIZE, first = size < SPILL_SIZE - offset ? size : SPILL_SIZE - offset;
    return pread(fd, bytes, first, start + (off_t)offset) == (ssize_t)first &&
           pread(fd, (char *)bytes + first, size - first, start) == (ssize_t)(size - first);
}

static void journal_read_spill(struct journal *journal, int fd, uint32_t end, struct report *report)
{
    struct record record;
    const size_t header_size = sizeof record.header;
    while (journal->spill_read != end) {
        uint32_t position = journal->spill_read, left = end - position;
        if (left > SPILL_SIZE || !spill_copy(fd, position, &record.header, header_size) ||
            record.header.size > sizeof record - header_size || header_size + record.header.size > left ||
            !spill_copy(fd, position, &record, header_size + record.header.size)) {
            journal_fail(journal, report, "is corrupt");
            return;
        }
        journal->spill_read += header_size + record.header.size;
        if (!journal_add_record(journal, fd, report, &record))
            journal_fail(journal, report, "holds a corrupt record");
    }
    if (pwrite(fd, &end, sizeof end, offsetof(struct tally, spill_read)) != sizeof end)
        report_fail(report, "cannot answer the journal %s: %s", journal->name, strerror(errno));
}

static void journal_read_totals(struct journal *journal, const struct tally *tally)
{
    struct process *process = journal->process;
    journal->pid = tally->pid;
    journal->finished = tally->finished;
    journal->has_live_mappings = tally->live_mappings;
    process->count = 1;
    process->ignored = tally->ignored;
    process->totals = (struct totals){0};
    totals_merge(&process->totals, tally->totals, TALLY_SLOTS);
    for (size_t i = 0; i < UNCHECKED_COUNT; i++)
        process->gaps[i].count = tally->unchecked[i];
}

static void journal_read_counts(const struct journal *journal, int fd, struct tally *tally)
{
    size_t size = 0;
    for (const struct sighting *seen = journal->process->sightings; seen; seen = seen->hh.next)
        if (seen->id < COUNTED_FINDINGS && (seen->id + 1) * sizeof *tally->counts > size)
            size = (seen->id + 1) * sizeof *tally->counts;
    if (!size || pread(fd, tally->counts, size, offsetof(struct tally, counts)) != (ssize_t)size)
        return;
    for (struct sighting *seen = journal->process->sightings; seen; seen = seen->hh.next)
        seen->count = seen->id < COUNTED_FINDINGS ? tally->counts[seen->id] : 1;
}

bool journal_read(struct journal *journal, int fd, struct report *report)
{
    static struct tally tally;
    const ssize_t head = offsetof(struct tally, counts);
    struct stat status;
    /* The tally comes first: what was appended before it spilled then lies within the size. */
    if (pread(fd, &tally, (size_t)head, 0) != head || fstat(fd, &status) != 0 ||
        status.st_size < (off_t)sizeof tally || (!tally.version && !journal->process))
        return false;
    off_t before = journal->position + journal->spill_read;
    if (tally.version != RECORD_VERSION) {
        journal_fail(journal, report, "is corrupt, or from another version of libglsan.so");
        if (!journal->process)
            return false;
    }
    if (!journal->process) {
        journal->process = report_add_process(report);
        journal->position = sizeof tally;
    }
    journal_read_records(journal, fd, status.st_size, report);
    if (tally.version == RECORD_VERSION) {
        if (tally.spill_written != journal->spill_read)
            journal_read_spill(journal, fd, tally.spill_written, report);
        journal_read_totals(journal, &tally);
        journal_read_counts(journal, fd, &tally);
    }
    return journal->position + journal->spill_read != before;
}

void journal_close(struct journal *journal, int fd, struct report *report)
{
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0) {
        char *problem = string_format("cannot be read: %s", strerror(errno));
        journal_fail(journal, report, problem);
        free(problem);
    } else if (!journal->process ||
               (status.st_size != journal->position && !report->abandoned && !journal->spill_read)) {
        journal_fail(journal, report, "is cut short");
    }
    if (journal->process) {
        struct process_gap *gaps = journal->process->gaps;
        if (journal->has_live_mappings && !journal->finished)
            gaps[UNCHECKED_UNFINISHED].count++;
        gaps_close(report, journal->process);
        if (gaps[UNCHECKED_OUT_OF_MEMORY].count)
            report_fail(report, "ran out of memory in %s and stopped checking it", journal->process->command);
    }
    TABLE_FREE(journal->modules, free);
}
