/* --gen-suppressions: the run's own suppression file, unchanged, and a line for each finding that it does not
 * accept. So both options may name the same file. */
#include "reports/collect/identity.h"
#include "reports/render/render.h"

struct line {
    const struct entry *entry;
    char *text;
};

static int line_compare(const void *left, const void *right)
{
    return strcmp(((const struct line *)left)->text, ((const struct line *)right)->text);
}

static void line_write(FILE *file, const struct line *line)
{
    struct text comment = render_scratch();
    text_subject(&comment, &line->entry->finding);
    text_format(&comment, ", at ");
    text_place(&comment, entry_location(line->entry));
    fprintf(file, "\n# %s\n%s\n", comment.bytes, line->text);
}

void render_suppressions(FILE *file, const struct report *report)
{
    struct line *lines = NULL;
    size_t count = 0;
    for (size_t i = 0; i < report->process_count; i++) {
        for (const struct sighting *seen = report->processes[i]->sightings; seen; seen = seen->hh.next) {
            if (seen->entry->suppressed)
                continue;
            lines = array_grow(lines, count, sizeof *lines);
            lines[count++] = (struct line){seen->entry, string_format("%s:" SITE_PREFIX "%s",
                                                                      rules[seen->entry->finding.rule].id,
                                                                      seen->site_pattern)};
        }
    }
    if (count)
        qsort(lines, count, sizeof *lines, line_compare);
    const char *source = report->suppressions.source;
    fputs(source ? source
                 : "# Findings that glsan accepts with --suppressions. A site line matches while all of its\n"
                   "# conditions hold; delete a condition to widen it.\n",
          file);
    for (size_t i = 0; i < count; i++)
        if (!i || line_compare(&lines[i - 1], &lines[i]) != 0)
            line_write(file, &lines[i]);
    for (size_t i = 0; i < count; i++)
        free(lines[i].text);
    free(lines);
}
