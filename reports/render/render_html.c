/* One self-contained page. It carries the report as JSON, and the scripts of page/ build what is on screen
 * from text nodes, so no name or label is ever parsed as markup. */
#include "reports/render/explain.h"
#include "reports/render/render.h"
#include "reports/symbols/sources.h"

#define PAGE_FILE(name) ".incbin \"reports/render/page/" name "\"\n"
#define EMBED(name, files)                                                      \
    __asm__(".pushsection .rodata\n" #name ":\n" files ".byte 0\n.popsection"); \
    extern const char name[] __attribute__((visibility("hidden"))) /* NOLINT(bugprone-macro-parentheses) */

EMBED(page_style, PAGE_FILE("page.css"));
EMBED(page_script, PAGE_FILE("common.js") PAGE_FILE("timeline.js") PAGE_FILE("detail.js")
                       PAGE_FILE("sheets.js") PAGE_FILE("findings.js") PAGE_FILE("page.js"));

enum { CONTEXT_LINES = 2, MAX_LINE_SHOWN = 240 };

static json_t *html_excerpt(const struct locations *stack)
{
    const struct location *location = locations_blame(stack);
    if (!location)
        return NULL;
    json_t *lines = json_array();
    unsigned first = location->line > CONTEXT_LINES ? location->line - CONTEXT_LINES : 1;
    if (location->file && source_line(location->file, location->line)) {
        const char *line;
        for (unsigned i = first;
             i <= location->line + CONTEXT_LINES && (line = source_line(location->file, i)); i++) {
            char *shown = memory_check(strndup(line, MAX_LINE_SHOWN));
            json_array_append_new(lines, jsonify_text(shown));
            free(shown);
        }
    }
    return json_pack("{s:i, s:I, s:o}", "frame", (int)(location - stack->items), "first", (json_int_t)first,
                     "lines", lines);
}

static json_t *html_finding(const struct entry *entry)
{
    json_t *finding = jsonify_finding(entry), *excerpts = json_object();
    for (size_t kind = 0; kind < STACK_COUNT; kind++)
        if (entry->shown.stacks[kind].count)
            json_object_set_new(excerpts, stack_names[kind], html_excerpt(&entry->shown.stacks[kind]));
    json_object_set_new(finding, "excerpts", excerpts);
    json_object_del(finding, "modules");
    json_object_del(finding, "message");
    return finding;
}

static json_t *html_rules(const struct report *report)
{
    json_t *manuals = json_object();
    for (size_t i = 0; i < report->active_count; i++) {
        uint32_t rule = report->listed[i]->shown.finding.rule;
        const struct rule_manual *manual = &rule_manuals[rule];
        if (!json_object_get(manuals, rules[rule].id))
            json_object_set_new(manuals, rules[rule].id,
                                json_pack("{s:s, s:s, s:s, s:s, s:s}", "summary", rules[rule].summary,
                                          "meaning", manual->meaning, "specification", manual->specification,
                                          "wrong", manual->wrong, "right", manual->right));
    }
    return manuals;
}

void render_html(FILE *file, const struct report *report)
{
    json_t *run = jsonify_run(report);
    json_object_del(run, "folder");
    json_object_set_new(run, "rules", html_rules(report));
    if (!report->complete || report_lacks_gl(report))
        json_array_append_new(json_object_get(run, "failures"),
                              jsonify_text(report->complete ? no_gl_message : incomplete_message));
    fprintf(file,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" "
            "content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<title>glsan report</title>\n<style>\n%s</style>\n</head>\n<body>\n"
            "<noscript>This report needs JavaScript. It uses no network.</noscript>\n"
            "<script id=\"data\" type=\"application/json\">{",
            page_style);
    render_members(file, run);
    fputs("\"findings\": ", file);
    render_entries(file, report->listed, report->active_count, html_finding);
    fprintf(file, "}</script>\n<script>\n%s</script>\n</body>\n</html>\n", page_script);
}
