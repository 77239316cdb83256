/* JUnit XML: a case for each finding, and one for the run when it has no finding or went wrong. */
#include "reports/render/render.h"

/* text_format has already escaped every byte that XML forbids. */
static void xml_write(FILE *file, const char *text)
{
    static const char special[] = "&<>\"";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;"};
    while (*text) {
        size_t plain = strcspn(text, special);
        fwrite(text, 1, plain, file);
        text += plain;
        if (*text)
            fputs(entities[strchr(special, *text++) - special], file);
    }
}

static void xml_attribute(FILE *file, const char *name, const char *value)
{
    struct text text = render_scratch();
    text_format(&text, "%s", value);
    fprintf(file, " %s=\"", name);
    xml_write(file, text.bytes);
    fputc('"', file);
}

/* An error is a failed case even under --fail-on never, which is how a pipeline shows without blocking. */
static bool entry_fails(const struct entry *entry, const struct report *report)
{
    enum severity severity = entry_severity(entry);
    return !entry->suppressed && (severity == SEVERITY_ERROR || report_fails_on(report, severity));
}

/* The name holds no line, so that CI can follow a case from build to build. */
static void junit_finding(FILE *file, const struct entry *entry, const struct report *report)
{
    const char *rule = rules[entry->shown.finding.rule].id;
    const struct location *location = entry_location(entry);
    const char *place = !location            ? "the program"
                        : location->function ? location->function
                                             : location->module;
    char *name = string_format("%s in %s [%s]%s", rule, place, entry->fingerprint,
                               entry->suppressed ? " (suppressed)" : "");
    fprintf(file, "<testcase classname=\"glsan.%s\"", rule);
    xml_attribute(file, "name", name);
    free(name);
    if (location && location->file) {
        xml_attribute(file, "file", location->file);
        fprintf(file, " line=\"%u\"", location->line);
    }
    fputs(entry->suppressed ? "><skipped message=\"suppressed\"/>" : ">", file);
    const char *element = entry_fails(entry, report) ? "failure" : "system-out";
    fprintf(file, "<%s", element);
    if (entry_fails(entry, report)) {
        struct text message = render_scratch();
        entry_message(&message, entry);
        fprintf(file, " type=\"%s\" message=\"", rule);
        xml_write(file, message.bytes);
        fputc('"', file);
    }
    struct text text = render_scratch();
    entry_text(&text, entry);
    for (size_t i = 0; i < entry->commands.count; i++)
        text_format(&text, "  process: %.*s\n", 1000, entry->commands.items[i]);
    fputc('>', file);
    xml_write(file, text.bytes);
    fprintf(file, "</%s></testcase>\n", element);
}

/* What is wrong with the run apart from its findings; NULL if nothing is. */
static char *run_problem(const struct report *report)
{
    if (!report->complete)
        return string_copy(incomplete_message);
    if (report->failure_count)
        return string_copy(report->failures[0]);
    if (report->program_status && !report->halted)
        return string_format("the program ended with status %d", report->program_status);
    if (report_fails_on_unchecked(report))
        return string_copy("something was left unchecked (--fail-on-unchecked)");
    return report_lacks_gl(report) ? string_copy(no_gl_message) : NULL;
}

void render_junit(FILE *file, const struct report *report)
{
    size_t count = report->active_count + report->summary.suppressed, failures = 0;
    for (size_t i = 0; i < count; i++)
        failures += entry_fails(report->listed[i], report);
    char *problem = run_problem(report);
    bool has_run_case = problem || !report->active_count;
    char *totals = string_format("name=\"glsan\" tests=\"%zu\" failures=\"%zu\" errors=\"%d\"",
                                 count + has_run_case, failures, problem != NULL);
    fprintf(file,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n<testsuite %s skipped=\"%zu\">\n",
            totals, totals, count - report->active_count);
    if (has_run_case) {
        fputs("<testcase classname=\"glsan\" name=\"run\">", file);
        if (problem) {
            fputs("<error type=\"run\"", file);
            xml_attribute(file, "message", problem);
            fputs("/>", file);
        }
        fputs("</testcase>\n", file);
    }
    for (size_t i = 0; i < count; i++)
        junit_finding(file, report->listed[i], report);
    struct text summary = render_scratch();
    report_text_summary(&summary, report);
    fputs("<system-out>", file);
    xml_write(file, summary.bytes);
    fputs("</system-out>\n</testsuite>\n</testsuites>\n", file);
    free(totals);
    free(problem);
}
