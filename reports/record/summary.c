#include "reports/record/summary.h"
#include "reports/record/finding_text.h"

#define AT(member) offsetof(struct totals, member)
// clang-format off
#define TOTAL(member) {#member, AT(member)}
// clang-format on

const struct total_info total_infos[TOTAL_COUNT] = {
    TOTAL(contexts),
    TOTAL(mappings),
    TOTAL(persistent_mappings),
    TOTAL(gpu_commands),
    TOTAL(fences),
    TOTAL(waits),
    TOTAL(frames),
    TOTAL(traps),
    TOTAL(mapped_commands),
    TOTAL(buffer_draws),
    TOTAL(indexed_commands),
    TOTAL(watched_commands),
    TOTAL(storing_commands),
    TOTAL(shared_uses),
    TOTAL(trapped_commands),
};

const struct family_info family_infos[FAMILY_COUNT] = {
    {"races", "command", "commands that used a persistently or unsynchronized mapped buffer",
     AT(mapped_commands)},
    {"pointers", "mapping", "mappings", AT(mappings)},
    {"bounds and contents", "draw", "draws that fetched from a buffer", AT(buffer_draws)},
    {"shader indices", "command", "commands whose shaders choose which bytes they use", AT(indexed_commands)},
    {"barriers", "command", "commands whose shaders can store", AT(storing_commands)},
    {"sharing between contexts", "use", "uses of what another context had changed", AT(shared_uses)},
};

uint64_t totals_get(const struct totals *totals, size_t offset)
{
    return *(const uint64_t *)((const char *)totals + offset);
}

void totals_set(struct totals *totals, size_t offset, uint64_t value)
{
    *(uint64_t *)((char *)totals + offset) = value;
}

void totals_merge(struct totals *sum, const struct totals *parts, size_t count)
{
    for (const struct total_info *total = total_infos; total < total_infos + TOTAL_COUNT; total++)
        for (size_t i = 0; i < count; i++)
            totals_set(sum, total->offset,
                       totals_get(sum, total->offset) + totals_get(&parts[i], total->offset));
}

size_t summary_limits(const struct summary *summary, const char *limits[MAX_LIMITS])
{
    size_t count = 0;
    if (summary->totals.persistent_mappings &&
        summary->totals.trapped_commands < summary->totals.mapped_commands)
        limits[count++] = "a store that changes nothing is seen only where a command's pages are trapped";
    if (summary->no_traps)
        limits[count++] =
            "with --no-traps, early reads, stores that change nothing and misuse of a mapping's "
            "pointer can go unseen, and writers are not named";
    if (summary->ignored)
        limits[count++] = "accesses to bytes that the program gave to glsan_ignore are not reported";
    return count;
}

void text_gap_place(struct text *text, const struct gap_place *place)
{
    const char *separator = "";
    if (place->buffer_name || *place->label) {
        text_buffer(text, place->buffer_name, place->label);
        separator = ", ";
    }
    if (place->creation.count && !*place->label) {
        text_format(text, "%screated at ", *separator ? " " : "");
        text_place(text, locations_blame(&place->creation));
        separator = ", ";
    }
    if (*place->call || place->site.count)
        text_format(text, "%s%s", separator, *place->call ? place->call : "a call");
    if (place->site.count) {
        text_format(text, " at ");
        text_place(text, locations_blame(&place->site));
    }
}

static void text_verdict(struct text *text, const struct summary *summary)
{
    const uint64_t *findings = summary->findings;
    uint64_t count = findings[SEVERITY_ERROR] + findings[SEVERITY_WARNING] + findings[SEVERITY_NOTE];
    text_style(text, STYLE_BOLD);
    text_format(text, "glsan: ");
    if (count) {
        text_count(text, "", findings[SEVERITY_ERROR], "error");
        text_count(text, ", ", findings[SEVERITY_WARNING], "warning");
        if (findings[SEVERITY_NOTE])
            text_count(text, ", ", findings[SEVERITY_NOTE], "note");
        if (summary->groups && summary->groups < count)
            text_count(text, ", from ", summary->groups, "cause");
    } else {
        text_format(text, "no findings");
    }
    if (summary->suppressed)
        text_format(text, ", %llu suppressed", (unsigned long long)summary->suppressed);
    text_style(text, STYLE_PLAIN);
    text_count(text, "; checked ", summary->totals.gpu_commands, "GPU command");
    text_count(text, ", ", summary->totals.mappings, "mapping");
    text_count(text, " and ", summary->totals.fences, "fence");
    text_count(text, " in ", summary->totals.contexts, "context");
    text_count(text, " of ", summary->processes, "process");
    text_format(text, "\n");
}

static void text_families(struct text *text, const struct totals *totals, const char *heading, bool busy)
{
    size_t shown = 0;
    for (const struct family_info *family = family_infos; family < family_infos + FAMILY_COUNT; family++) {
        uint64_t count = totals_get(totals, family->offset);
        if ((count != 0) != busy)
            continue;
        text_format(text, "%s%s", shown++ ? ", " : heading, family->name);
        if (!busy)
            continue;
        text_format(text, " (");
        if (family->offset == AT(mapped_commands) && totals->trapped_commands)
            text_format(text, "pages trapped in %llu of ", (unsigned long long)totals->trapped_commands);
        if (family->offset == AT(indexed_commands))
            text_format(text, "watched in %llu of ", (unsigned long long)totals->watched_commands);
        text_count(text, "", count, family->noun);
        text_format(text, ")");
    }
    if (shown)
        text_format(text, "\n");
}

static void text_gap(struct text *text, const struct unchecked_info *info, const struct gap *gap)
{
    text_format(text, "glsan: unchecked: %s", info->reason);
    text_count(text, " (", gap->count, "time");
    text_format(text, "): %s\n", info->message);
    for (size_t i = 0; i < gap->place_count && i < SHOWN_PLACES; i++) {
        text_format(text, "  ");
        text_gap_place(text, &gap->places[i]);
        text_format(text, "\n");
    }
    if (gap->place_count > SHOWN_PLACES)
        text_format(text, "  and %u more; --json has them all\n", (unsigned)gap->place_count - SHOWN_PLACES);
}

void text_summary(struct text *text, const struct summary *summary, const char *const *limits,
                  size_t limit_count)
{
    text_verdict(text, summary);
    if (summary->processes && !summary->families_unknown) {
        text_families(text, &summary->totals, "glsan: looked at: ", true);
        text_families(text, &summary->totals, "glsan: nothing to check for: ", false);
    }
    for (size_t i = 0; i < UNCHECKED_COUNT; i++)
        if (summary->gaps[i].count)
            text_gap(text, &unchecked_reasons[i], &summary->gaps[i]);
    if (summary->suppressed_gaps) {
        text_count(text, "glsan: ", summary->suppressed_gaps, "unchecked place");
        text_format(text, " suppressed\n");
    }
    for (size_t i = 0; i < limit_count; i++)
        text_format(text, "glsan: limit: %s\n", limits[i]);
}
