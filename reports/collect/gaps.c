#include "reports/collect/report.h"

bool gap_place_is_empty(const struct gap_place *place)
{
    return !place->buffer_name && !*place->label && !*place->call && !place->site.count &&
           !place->creation.count;
}

static void place_free(struct gap_place *place)
{
    free((void *)place->site.items);
    free((void *)place->creation.items);
}

/* Suppressions see a place as they see an invalid call. */
static void gap_judge(struct report *report, struct gap_entry *gap)
{
    const struct gap_place *place = &gap->place;
    struct finding finding = {.access_kind = ACCESS_CALL};
    const struct locations stacks[STACK_COUNT] = {
        [STACK_ACCESS] = place->site, [STACK_CREATION] = place->creation};
    const struct located located = {.finding = &finding, .stacks = stacks};
    snprintf(finding.label, sizeof finding.label, "%s", place->label);
    snprintf(finding.call, sizeof finding.call, "%s", place->call);
    gap->suppressed |= suppressions_match_gap(&report->suppressions, gap->reason, &located);
    if (report->options->gen_suppressions) {
        struct traits traits;
        traits_fill(&traits, &located);
        traits.has_buffer = place->buffer_name;
        gap->pattern = traits_pattern(&traits);
        traits_free(&traits);
    }
}

void gaps_add(struct report *report, struct process *process, enum unchecked reason, struct gap_place place,
              bool suppressed)
{
    char key[4096];
    struct text text = text_over(key, sizeof key);
    text_format(&text, "%u %u ", reason, suppressed);
    text_gap_place(&text, &place);
    text_place(&text, locations_blame(&place.creation));
    struct gap_entry *gap;
    HASH_FIND(hh, report->gaps, key, text.length, gap);
    if (gap) {
        place_free(&place);
    } else {
        gap = memory_zeroed(sizeof *gap + text.length + 1);
        place.label = string_share(place.label);
        place.call = string_share(place.call);
        *gap = (struct gap_entry){.reason = reason, .place = place, .suppressed = suppressed};
        memcpy(gap->key, key, text.length);
        HASH_ADD_KEYPTR(hh, report->gaps, gap->key, text.length, gap);
        gap_judge(report, gap);
    }
    process->gaps[reason].placed = true;
    process->gaps[reason].active |= !gap->suppressed;
}

void gaps_close(struct report *report, struct process *process)
{
    for (enum unchecked reason = 0; reason < UNCHECKED_COUNT; reason++)
        if (process->gaps[reason].count && !process->gaps[reason].placed)
            gaps_add(report, process, reason, (struct gap_place){.label = "", .call = ""}, false);
}

static void gaps_forget_totals(struct report *report)
{
    for (size_t i = 0; i < UNCHECKED_COUNT; i++) {
        free(report->summary.gaps[i].places);
        free(report->suppressed_gaps[i].places);
        report->summary.gaps[i] = report->suppressed_gaps[i] = (struct gap){0};
    }
    report->summary.suppressed_gaps = 0;
}

void gaps_total(struct report *report)
{
    gaps_forget_totals(report);
    for (size_t i = 0; i < report->process_count; i++) {
        for (size_t reason = 0; reason < UNCHECKED_COUNT; reason++) {
            const struct process_gap *part = &report->processes[i]->gaps[reason];
            struct gap *sums = part->placed && !part->active ? report->suppressed_gaps : report->summary.gaps;
            sums[reason].count += part->count ? part->count : part->placed;
        }
    }
    for (const struct gap_entry *entry = report->gaps; entry; entry = entry->hh.next) {
        struct gap *gap =
            &(entry->suppressed ? report->suppressed_gaps : report->summary.gaps)[entry->reason];
        report->summary.suppressed_gaps += entry->suppressed;
        if (gap_place_is_empty(&entry->place))
            continue;
        gap->places = array_grow(gap->places, gap->place_count, sizeof *gap->places);
        gap->places[gap->place_count++] = entry->place;
    }
}

static void gap_free(struct gap_entry *gap)
{
    place_free(&gap->place);
    free(gap->pattern);
    free(gap);
}

void gaps_free(struct report *report)
{
    gaps_forget_totals(report);
    TABLE_FREE(report->gaps, gap_free);
}
