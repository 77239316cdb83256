#include "reports/collect/saved.h"
#include "reports/collect/saved_parts.h"
#include "reports/collect/schema.h"
#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

/* By which a test tells CTest, Meson or Automake that it was skipped. */
enum { STATUS_SKIPPED = 77 };

static bool files_add(struct strings *files, struct strings *seen, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        complain("cannot read %s: %s", path, strerror(errno));
        return false;
    }
    char *inode =
        string_format("%llu:%llu", (unsigned long long)status.st_dev, (unsigned long long)status.st_ino);
    if (strings_add(seen, inode))
        strings_add(files, path);
    free(inode);
    return true;
}

static int name_is_json(const struct dirent *item)
{
    const char *suffix = strrchr(item->d_name, '.');
    return *item->d_name != '.' && suffix && strcmp(suffix, ".json") == 0;
}

static bool files_add_all(struct strings *files, struct strings *seen, const char *path)
{
    struct dirent **items;
    int count = scandir(path, &items, name_is_json, versionsort);
    if (count < 0)
        return files_add(files, seen, path);
    bool added = count > 0;
    if (!added)
        complain("the folder %s holds no .json file", path);
    for (int i = 0; i < count; i++) {
        char *file = string_format("%s/%s", path, items[i]->d_name);
        added = added && files_add(files, seen, file);
        free(file);
        free(items[i]);
    }
    free((void *)items);
    return added;
}

bool saved_list(struct strings *files, const char *const *paths, size_t count)
{
    struct strings seen = {0};
    bool listed = true;
    for (size_t i = 0; listed && i < count; i++)
        listed = files_add_all(files, &seen, paths[i]);
    strings_free(&seen);
    return listed;
}

static json_t *file_parse(const char *path)
{
    json_error_t error;
    FILE *file = fopen(path, "re");
    if (!file) {
        complain("cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    int byte = getc(file);
    for (const char *mark = "\xef\xbb\xbf"; *mark && byte == (unsigned char)*mark; mark++)
        byte = getc(file);
    ungetc(byte, file);
    json_t *root = json_loadf(file, 0, &error);
    if (ferror(file))
        complain("cannot read %s: %s", path, strerror(errno));
    else if (!root)
        complain("%s:%u: not a JSON report in UTF-8: %s", path, (unsigned)error.line, error.text);
    fclose(file);
    return root;
}

static void coverage_load(struct reader *reader, json_t *coverage)
{
    struct process *process = reader->process;
    size_t i;
    json_t *item;
    process->count = member_number(reader, coverage, "processes");
    for (i = 0; i < TOTAL_COUNT; i++)
        totals_set(&process->totals, total_infos[i].offset,
                   member_number(reader, coverage, total_infos[i].name));
    reader->report->families_unknown |= !json_array_size(member_array(reader, coverage, "checks"));
    member_strings(reader, coverage, "limits", &reader->report->saved_limits);
    json_t *active = member_array(reader, coverage, "unchecked");
    json_t *suppressed = member_array(reader, coverage, "suppressed_unchecked");
    json_array_foreach (active, i, item)
        saved_gap_load(reader, item, false);
    json_array_foreach (suppressed, i, item)
        saved_gap_load(reader, item, true);
}

/* glsan's own statuses follow from the findings, which are judged anew. */
static void ending_load(struct reader *reader, json_t *root, const char *path)
{
    struct report *report = reader->report;
    struct strings failures = {0};
    bool stated = json_object_get(root, "program_status") != NULL;
    uint8_t status = (uint8_t)member_number(reader, root, stated ? "program_status" : "exit_status");
    member_strings(reader, root, "failures", &failures);
    bool own = !stated && (status == EXIT_FINDINGS || status == EXIT_NO_GL ||
                           (status == EXIT_INTERNAL && failures.count));
    if (!report->program_status && !own && status != STATUS_SKIPPED && status) {
        report->program_status = status;
        report_fail(report, "%s: the program ended with status %u", path, status);
    }
    for (size_t i = 0; i < failures.count; i++)
        report_fail(report, "%s: %s", path, failures.items[i]);
    strings_free(&failures);
    if (!json_is_true(json_object_get(root, "complete")))
        report_fail(report, "%s: findings may be missing: its run had not ended", path);
}

/* One test uses few of a suite's suppressions, so a line is unused only if every report says so. */
static void unused_intersect(json_t **unused, json_t *lines)
{
    json_t *common = json_object(), *line;
    size_t i;
    json_array_foreach (lines, i, line) {
        char *key = memory_check(json_dumps(line, JSON_ENCODE_ANY | JSON_SORT_KEYS));
        if (!*unused || json_object_get(*unused, key))
            json_object_set(common, key, line);
        free(key);
    }
    json_decref(*unused);
    *unused = common;
}

static void unused_keep(struct report *report, json_t *unused)
{
    struct reader reader = {0};
    const char *key;
    json_t *line;
    json_object_foreach (unused, key, line)
        suppressions_add(&report->suppressions,
                         (struct suppression){.file = member_text(&reader, line, "file"),
                                              .rule = member_text(&reader, line, "rule"),
                                              .pattern = member_text(&reader, line, "pattern"),
                                              .line = (unsigned)member_number(&reader, line, "line")});
}

static void report_load(struct reader *reader, json_t *root, const char *path)
{
    uint64_t format = member_number(reader, root, "format");
    json_t *findings = member_array(reader, root, "findings"),
           *coverage = member_object(reader, root, "coverage");
    if (format > JSON_FORMAT) {
        reader_fail(reader, "it has format %llu, and this glsan reads format %u", (unsigned long long)format,
                    JSON_FORMAT);
        return;
    }
    if (!format || !findings || !coverage) {
        reader_fail(reader, "it is not a report that glsan --json wrote");
        return;
    }
    reader->folder = member_text(reader, root, "folder");
    reader->process = report_add_process(reader->report);
    reader->process->command = member_text(reader, root, "command");
    reader->process->streams_omitted = member_number(reader, root, "streams_omitted");
    coverage_load(reader, coverage);
    ending_load(reader, root, path);
    size_t i;
    json_t *item, *suppressed = member_array(reader, root, "suppressed_findings");
    json_t *streams = member_array(reader, root, "streams");
    json_array_foreach (findings, i, item)
        saved_finding_load(reader, item, false);
    json_array_foreach (suppressed, i, item)
        saved_finding_load(reader, item, true);
    json_array_foreach (streams, i, item)
        saved_stream_load(reader, item);
}

bool saved_load(struct report *report, const struct strings *files)
{
    json_t *unused = NULL;
    bool loaded = true;
    for (size_t i = 0; loaded && i < files->count; i++) {
        struct reader reader = {.report = report, .variants = json_object()};
        json_t *root = file_parse(files->items[i]);
        if (root) {
            report_load(&reader, root, files->items[i]);
            unused_intersect(&unused, member_array(&reader, root, "unused_suppressions"));
        }
        if (*reader.problem)
            complain("cannot use %s: %s", files->items[i], reader.problem);
        loaded = root && !*reader.problem;
        json_decref(root);
        json_decref(reader.variants);
    }
    if (loaded && !report->options->suppressions)
        unused_keep(report, unused);
    json_decref(unused);
    report->command = loaded && files->count == 1 ? string_copy(report->processes[0]->command)
                                                  : string_format("%zu reports", files->count);
    return loaded;
}
