/* --gen-suppressions: the run's own suppression file, unchanged, and a line for each finding that it does not
 * accept. So both options may name the same file. */
#include "reports/render/render.h"

struct line {
    char *text, *comment;
};

struct lines {
    struct line *items;
    size_t count;
};

static void lines_add(struct lines *lines, char *text, const struct text *comment)
{
    lines->items = array_grow(lines->items, lines->count, sizeof *lines->items);
    lines->items[lines->count++] = (struct line){text, string_copy(comment->bytes)};
}

/* A sighting that knows less than its host would give a wider line, which could hide other mistakes. */
static bool sighting_needs_line(const struct sighting *sighting)
{
    const struct sighting *best = sighting->entry->host->source;
    if (!best || best == sighting)
        return true;
    char *pattern = traits_pattern(&best->traits);
    struct site *site = site_parse(pattern);
    bool covered = site && site_matches(site, &sighting->traits);
    free(site);
    free(pattern);
    return !covered;
}

static void lines_add_sighting(struct lines *lines, const struct sighting *sighting)
{
    const struct entry *entry = sighting->entry->host;
    struct text comment = render_scratch();
    text_subject(&comment, &entry->shown.finding);
    text_format(&comment, ", at ");
    text_place(&comment, entry_location(entry));
    char *pattern = traits_pattern(&sighting->traits);
    lines_add(lines, string_format("%s:%s", rules[entry->shown.finding.rule].id, pattern), &comment);
    free(pattern);
}

static void lines_add_gap(struct lines *lines, const struct gap_entry *gap)
{
    const struct unchecked_info *info = &unchecked_reasons[gap->reason];
    struct text comment = render_scratch();
    text_gap_place(&comment, &gap->place);
    if (!comment.length)
        text_format(&comment, "%s", info->message);
    lines_add(lines, string_format(GAP_PREFIX ":%s:%s", info->reason, gap->pattern), &comment);
}

static int line_compare(const void *left, const void *right)
{
    return strcmp(((const struct line *)left)->text, ((const struct line *)right)->text);
}

void render_suppressions(FILE *file, const struct report *report)
{
    struct lines lines = {0};
    for (size_t i = 0; i < report->process_count; i++)
        for (const struct sighting *seen = report->processes[i]->sightings; seen; seen = seen->hh.next)
            if (!seen->entry->suppressed && sighting_needs_line(seen))
                lines_add_sighting(&lines, seen);
    for (const struct gap_entry *gap = report->gaps; gap; gap = gap->hh.next)
        if (!gap->suppressed && report->options->fail_on_unchecked)
            lines_add_gap(&lines, gap);
    if (lines.count)
        qsort(lines.items, lines.count, sizeof *lines.items, line_compare);
    const char *source = report->suppressions.source;
    fputs(source ? source
                 : "# Findings that glsan accepts with --suppressions. A site line matches while all of its\n"
                   "# conditions hold; delete a condition to widen it.\n",
          file);
    for (size_t i = 0; i < lines.count; i++)
        if (!i || line_compare(&lines.items[i - 1], &lines.items[i]) != 0)
            fprintf(file, "\n# %s\n%s\n", lines.items[i].comment, lines.items[i].text);
    for (size_t i = 0; i < lines.count; i++) {
        free(lines.items[i].text);
        free(lines.items[i].comment);
    }
    free(lines.items);
}
