/* The report formats. Each reads a report whose totals are up to date; the caller checks the file for
 * errors. */
#ifndef REPORTS_RENDER_RENDER_H
#define REPORTS_RENDER_RENDER_H

#include "reports/collect/report.h"
#include "reports/collect/schema.h"
#include <jansson.h>

void render_json(FILE *file, const struct report *report);
void render_sarif(FILE *file, const struct report *report);
void render_junit(FILE *file, const struct report *report);
void render_html(FILE *file, const struct report *report);
void render_suppressions(FILE *file, const struct report *report);

/* Shared by the formats. */

extern const char no_gl_message[], incomplete_message[];

/* An empty text with room for any finding. The next call reuses its bytes. */
struct text render_scratch(void);

/* A new JSON string of the user's bytes, with U+FFFD for invalid UTF-8; JSON null for NULL. */
json_t *jsonify_text(const char *bytes);
/* JSON integers are signed, and a hostile offset is a negative GLintptr. */
json_t *jsonify_number(uint64_t number);
json_t *jsonify_message(const struct entry *entry);
json_t *jsonify_strings(const struct strings *strings);
json_t *jsonify_finding(const struct entry *entry);
/* The JSON report without its findings. */
json_t *jsonify_run(const struct report *report);

/* Writes `value` on one line and releases it. No "<" is left in it, so it can stand in a script element. */
void render_value(FILE *file, json_t *value);
/* Writes the array of `convert` of each entry, one to a line, holding only one in memory. */
void render_entries(FILE *file, struct entry *const *entries, size_t count,
                    json_t *(*convert)(const struct entry *));
/* Writes the members of `object`, each followed by a comma and a line end, and releases it. */
void render_members(FILE *file, json_t *object);

#endif
