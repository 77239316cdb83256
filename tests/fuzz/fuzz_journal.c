/* The input is the records of a journal. Every format is rendered from them, and JSON and SARIF must parse.
 */
#include "reports/collect/journal.h"
#include "reports/render/render.h"
#include <sys/mman.h>
#include <unistd.h>

static void format_check(void (*render)(FILE *, const struct report *), const struct report *report,
                         bool is_json)
{
    char *bytes;
    size_t size;
    FILE *file = memory_check(open_memstream(&bytes, &size));
    render(file, report);
    fclose(file);
    json_t *parsed = is_json ? json_loadb(bytes, size, 0, NULL) : NULL;
    if (is_json && !parsed)
        abort();
    json_decref(parsed);
    free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint32_t version = RECORD_VERSION;
    int fd = memfd_create("journal", 0);
    if (write(fd, &version, sizeof version) < 0 || pwrite(fd, data, size, sizeof(struct tally)) < 0)
        abort();
    const struct options options = {.gen_suppressions = "out"};
    struct report report = {.options = &options, .command = string_copy("game"), .complete = true};
    struct journal journal = {.name = "fuzz"};
    journal_read(&journal, fd, &report);
    journal_close(&journal, fd, &report);
    close(fd);
    report_total(&report);
    format_check(render_json, &report, true);
    format_check(render_sarif, &report, true);
    format_check(render_junit, &report, false);
    format_check(render_html, &report, false);
    format_check(render_suppressions, &report, false);
    report_free(&report);
    symbols_clear();
    strings_clear();
    return 0;
}
