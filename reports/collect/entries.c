#include "reports/collect/groups.h"
#include "reports/collect/report.h"
#include <inttypes.h>

struct located occurrence_located(const struct occurrence *occurrence)
{
    return (struct located){&occurrence->finding, occurrence->stacks, occurrence->why, occurrence->fix};
}

enum severity entry_severity(const struct entry *entry)
{
    return rules[entry->shown.finding.rule].severity;
}

static void occurrence_free(struct occurrence *occurrence)
{
    for (size_t i = 0; i < STACK_COUNT; i++)
        free((void *)occurrence->stacks[i].items);
}

static int occurrence_worth(const struct occurrence *occurrence)
{
    return occurrence->stacks[STACK_ACCESS].count ? 1 + (occurrence->finding.access_exact != 0) : 0;
}

static struct entry *entries_get(struct report *report, const struct occurrence *occurrence, bool suppressed)
{
    struct located located = occurrence_located(occurrence);
    struct identity identity = identity_make(&located, occurrence->variant);
    char *key = string_format("%d%s", suppressed, identity.key);
    size_t length = strlen(key);
    struct entry *entry;
    HASH_FIND(hh, report->entries, key, length, entry);
    if (entry) {
        identity_free(&identity);
    } else {
        entry = memory_zeroed(sizeof *entry + length + 1);
        entry->identity = identity;
        entry->suppressed = suppressed;
        entry->first_seen_ms = clock_ms();
        memcpy(entry->key, key, length);
        HASH_ADD_KEYPTR(hh, report->entries, entry->key, length, entry);
    }
    free(key);
    return entry;
}

static void printed_pass(struct entry *from, struct entry *to)
{
    if (!to->printed.finding)
        to->printed = from->printed;
    from->printed = (struct printed){0};
}

/* A later record knows more, and may belong elsewhere. A new diagnosis is printed anew. */
static void sighting_move(struct sighting *sighting, struct entry *entry)
{
    struct entry *former = sighting->entry;
    if (former == entry)
        return;
    if (former) {
        former->sightings--;
        if (former->source == sighting)
            former->source = NULL;
        if (!former->sightings && former->identity.base == entry->identity.base)
            printed_pass(former, entry);
        if (former->first_seen_ms < entry->first_seen_ms)
            entry->first_seen_ms = former->first_seen_ms;
    }
    sighting->entry = entry;
    if (!entry->sightings++)
        entry->host = NULL;
}

static struct sighting *sighting_get(const struct report *report, struct process *process, uint32_t id)
{
    struct sighting *sighting;
    HASH_FIND(hh, process->sightings, &id, sizeof id, sighting);
    if (sighting)
        return sighting;
    sighting = memory_zeroed(sizeof *sighting);
    sighting->id = id;
    sighting->processes = 1;
    if (report->options->mark)
        strings_add(&sighting->marks, report->options->mark);
    HASH_ADD(hh, process->sightings, id, sizeof id, sighting);
    return sighting;
}

struct sighting *entries_add(struct report *report, struct process *process, struct occurrence *occurrence)
{
    struct finding *finding = &occurrence->finding;
    struct located located = occurrence_located(occurrence);
    struct sighting *sighting = sighting_get(report, process, finding->id);
    if (*finding->mark)
        strings_add(&sighting->marks, finding->mark);
    else if (report->options->mark)
        snprintf(finding->mark, sizeof finding->mark, "%s", report->options->mark);
    if (report->options->gen_suppressions) {
        traits_free(&sighting->traits);
        traits_fill(&sighting->traits, &located);
    }
    bool suppressed = suppressions_match(&report->suppressions, &located) || occurrence->suppressed;
    struct entry *entry = entries_get(report, occurrence, suppressed);
    sighting_move(sighting, entry);
    if (!entry->source || entry->source == sighting ||
        occurrence_worth(occurrence) > occurrence_worth(&entry->shown)) {
        occurrence_free(&entry->shown);
        entry->shown = *occurrence;
        entry->source = sighting;
    } else {
        occurrence_free(occurrence);
    }
    return sighting;
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int entry_compare_base(const struct entry *a, const struct entry *b)
{
    return a->suppressed != b->suppressed ? ORDER(a->suppressed, b->suppressed)
                                          : ORDER(a->identity.base, b->identity.base);
}

static int entry_compare_depth(const void *left, const void *right)
{
    const struct entry *a = *(struct entry *const *)left, *b = *(struct entry *const *)right;
    int order = entry_compare_base(a, b);
    if (!order)
        order = ORDER(identity_depth(&b->identity), identity_depth(&a->identity));
    if (!order)
        order = ORDER(occurrence_worth(&b->shown), occurrence_worth(&a->shown));
    return order ? order : strcmp(a->key, b->key);
}

/* Each entry joins the first host that it does not contradict. The best informed come first, and a host
 * learns from those that join it, so two that contradict each other never meet through a third. */
static void entries_find_hosts(struct entry **entries, size_t count)
{
    struct host {
        struct entry *entry;
        struct chain known[CHAIN_COUNT];
    } *hosts = memory_zeroed((count + 1) * sizeof *hosts), *end = hosts;
    qsort(entries, count, sizeof(struct entry *), entry_compare_depth);
    for (size_t i = 0; i < count; i++) {
        struct entry *entry = entries[i];
        if (i && entry_compare_base(entries[i - 1], entry) != 0)
            end = hosts;
        struct host *host = hosts;
        while (host < end && !chains_join(host->known, entry->identity.chains))
            host++;
        if (host == end) {
            end++->entry = entry;
            memcpy(host->known, entry->identity.chains, sizeof host->known);
        }
        entry->host = host->entry;
        if (entry->host != entry)
            printed_pass(entry, entry->host);
    }
    free(hosts);
}

static void entry_add_sighting(struct entry *entry, const struct sighting *sighting,
                               const struct process *process)
{
    entry->count += sighting->count ? sighting->count : 1;
    if (entry->last_process != process)
        entry->processes += sighting->processes;
    entry->last_process = process;
    for (size_t i = 0; i < sighting->commands.count && entry->commands.count < MAX_COMMANDS; i++)
        strings_add(&entry->commands, sighting->commands.items[i]);
    for (size_t i = 0; i < sighting->marks.count; i++)
        strings_add(&entry->marks, sighting->marks.items[i]);
}

static int entry_compare_kind(const void *left, const void *right)
{
    const struct identity *a = &(*(struct entry *const *)left)->identity;
    const struct identity *b = &(*(struct entry *const *)right)->identity;
    int order = strcmp(a->kind, b->kind);
    if (!order)
        order = strcmp(a->lines, b->lines);
    return order ? order : strcmp(a->key, b->key);
}

/* A fingerprint hashes the kind, the rank of its lines within the kind and, for all but the first finding on
 * those lines, its rank among them. Being suppressed changes none of these. */
static void entries_set_fingerprints(struct entry **entries, size_t count)
{
    qsort(entries, count, sizeof(struct entry *), entry_compare_kind);
    unsigned rank = 0, sibling = 0;
    for (size_t i = 0; i < count; i++) {
        const struct identity *own = &entries[i]->identity, *last = i ? &entries[i - 1]->identity : NULL;
        if (!last || strcmp(last->kind, own->kind) != 0) {
            rank = sibling = 0;
        } else if (strcmp(last->lines, own->lines) != 0) {
            rank++;
            sibling = 0;
        } else {
            sibling += strcmp(last->key, own->key) != 0;
        }
        char *ranked = sibling ? string_format("%u.%u\n%s", rank, sibling, own->kind)
                               : string_format("%u\n%s", rank, own->kind);
        snprintf(entries[i]->fingerprint, sizeof entries[i]->fingerprint, "%016" PRIx64, string_hash(ranked));
        free(ranked);
    }
}

static size_t entries_list(struct report *report, size_t count, bool suppressed)
{
    for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--)
        for (struct entry *entry = report->entries; entry; entry = entry->hh.next)
            if (entry->host == entry && entry->suppressed == suppressed &&
                (int)entry_severity(entry) == severity)
                report->listed[count++] = entry;
    return count;
}

void entries_total(struct report *report)
{
    size_t count = 0;
    free(report->listed);
    report->listed = memory_zeroed((HASH_COUNT(report->entries) + 1) * sizeof(struct entry *));
    for (struct entry *entry = report->entries; entry; entry = entry->hh.next) {
        entry->count = entry->processes = 0;
        entry->host = entry->follower = NULL;
        entry->leader = entry;
        entry->last_process = NULL;
        strings_free(&entry->commands);
        strings_free(&entry->marks);
        if (entry->sightings)
            report->listed[count++] = entry;
    }
    entries_find_hosts(report->listed, count);
    for (size_t i = 0; i < report->process_count; i++)
        for (struct sighting *seen = report->processes[i]->sightings; seen; seen = seen->hh.next)
            entry_add_sighting(seen->entry->host, seen, report->processes[i]);
    entries_set_fingerprints(report->listed, entries_list(report, entries_list(report, 0, false), true));
    report->active_count = entries_list(report, 0, false);
    report->summary.suppressed = entries_list(report, report->active_count, true) - report->active_count;
    report->summary.groups = groups_form(report->listed, report->active_count);
    for (size_t i = 0; i < report->active_count; i++)
        report->summary.findings[entry_severity(report->listed[i])]++;
}

const struct location *entry_location(const struct entry *entry)
{
    const struct location *fallback = NULL;
    for (const struct locations *stack = entry->shown.stacks; stack < entry->shown.stacks + STACK_COUNT;
         stack++) {
        for (const struct location *at = locations_blame(stack); at; at = locations_caller(stack, at))
            if (at->file && at->line && !at->system)
                return at;
        if (!fallback)
            fallback = locations_blame(stack);
    }
    return fallback;
}

void entry_message(struct text *text, const struct entry *entry)
{
    const struct finding *finding = &entry->shown.finding;
    struct located located = occurrence_located(&entry->shown);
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
    text_why(text, &located);
    const char *const parts[][2] = {{"Earlier", finding->related},
                                    {"Shader", finding->shader},
                                    {"Damage", finding->damage},
                                    {"Fix", located_fix(&located)},
                                    {"Mark", finding->mark}};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (*parts[i][1])
            text_format(text, ". %s: %s", parts[i][0], parts[i][1]);
    text_format(text, ".");
}

static void text_marks(struct text *text, const char *indent, const struct entry *entry, const char *told)
{
    enum { SHOWN_MARKS = 5 };
    for (size_t i = 0; i < entry->marks.count && i < SHOWN_MARKS; i++)
        if (strcmp(entry->marks.items[i], told) != 0)
            text_format(text, "%smark: %.*s\n", indent, 400, entry->marks.items[i]);
    if (entry->marks.count > SHOWN_MARKS)
        text_format(text, "%sunder %u marks in all\n", indent, (unsigned)entry->marks.count);
}

void entry_text_marks(struct text *text, const char *indent, const struct entry *entry)
{
    text_marks(text, indent, entry, "");
}

void entry_text(struct text *text, const struct entry *entry)
{
    struct located located = occurrence_located(&entry->shown);
    text_finding(text, &located, entry->count);
    text_marks(text, "  ", entry, entry->shown.finding.mark);
}

static void entry_free(struct entry *entry)
{
    occurrence_free(&entry->shown);
    identity_free(&entry->identity);
    strings_free(&entry->commands);
    strings_free(&entry->marks);
    free(entry);
}

static void sighting_free(struct sighting *sighting)
{
    traits_free(&sighting->traits);
    strings_free(&sighting->commands);
    strings_free(&sighting->marks);
    free(sighting);
}

void entries_free(struct report *report)
{
    TABLE_FREE(report->entries, entry_free);
    for (size_t i = 0; i < report->process_count; i++)
        TABLE_FREE(report->processes[i]->sightings, sighting_free);
    free(report->listed);
}
