/* SARIF 2.1.0, as GitHub code scanning and editors read it. Suppressed findings are only counted, because
 * code scanning shows results whatever their `suppressions` say. */
#include "reports/render/explain.h"
#include "reports/render/render.h"
#include "reports/symbols/sources.h"
#include <ctype.h>

#define ROOT_ID "%SRCROOT%"

static const char *const stack_meanings[STACK_COUNT] = {
    [STACK_ACCESS] = "the access or call at fault",
    [STACK_GPU_USE] = "the command that uses these bytes",
    [STACK_FENCE] = "the fence after the command",
    [STACK_MAP] = "the map call",
    [STACK_WAIT] = "the wait that did not prove enough",
    [STACK_WAITED_FENCE] = "the fence that was waited on",
    [STACK_CREATION] = "the call that created the buffer",
    [STACK_RELATED] = "the earlier call",
    [STACK_DELETION] = "the call that deleted the buffer",
};

static json_t *sarif_uri(const char *path, const char *suffix)
{
    char *uri = memory_zeroed(strlen("file://") + 3 * strlen(path) + strlen(suffix) + 1);
    char *end = stpcpy(uri, *path == '/' ? "file://" : "");
    for (; *path; path++) {
        unsigned char byte = (unsigned char)*path;
        end += snprintf(end, 4, isalnum(byte) || strchr("/-._~", byte) ? "%c" : "%%%02X", byte);
    }
    stpcpy(end, suffix);
    json_t *string = json_string(uri);
    free(uri);
    return string;
}

/* Braces in a message make a placeholder. In a result's, square brackets can also make a link. */
static json_t *sarif_string(const char *text, bool escape_links)
{
    char *escaped = memory_zeroed(2 * strlen(text) + 1), *end = escaped;
    for (; *text; text++) {
        if (*text == '{' || *text == '}')
            *end++ = *text;
        else if (escape_links && strchr("[]\\", *text))
            *end++ = '\\';
        *end++ = *text;
    }
    json_t *string = jsonify_text(escaped);
    free(escaped);
    return string;
}

static json_t *sarif_text(const char *text)
{
    return json_pack("{s:o}", "text", sarif_string(text, strstr(text, "](") != NULL));
}

/* Code scanning refuses a result without a file, so code without lines is filed under its module. */
static json_t *sarif_location(const struct location *location)
{
    bool has_line = location->file && location->line;
    const char *path = has_line ? location->file : *location->module ? location->module : "unknown";
    json_t *region = has_line ? json_pack("{s:I}", "startLine", (json_int_t)location->line) : NULL;
    json_t *address =
        has_line ? NULL : json_pack("{s:o}", "relativeAddress", jsonify_number(location->offset));
    json_t *logical = location->function ? json_pack("[{s:o, s:s}]", "fullyQualifiedName",
                                                     jsonify_text(location->function), "kind", "function")
                                         : NULL;
    return json_pack("{s:{s:{s:o, s:s*}, s:o*, s:o*}, s:o*}", "physicalLocation", "artifactLocation", "uri",
                     sarif_uri(path, ""), "uriBaseId", *path == '/' ? NULL : ROOT_ID, "region", region,
                     "address", address, "logicalLocations", logical);
}

static json_t *sarif_stack(const struct locations *stack, const char *meaning)
{
    json_t *frames = json_array();
    for (size_t i = 0; i < stack->count; i++)
        json_array_append_new(frames, json_pack("{s:o, s:o}", "location", sarif_location(&stack->items[i]),
                                                "module", jsonify_text(stack->items[i].module)));
    return json_pack("{s:o, s:o}", "message", sarif_text(meaning), "frames", frames);
}

static json_t *sarif_message(const struct entry *entry)
{
    struct text text = render_scratch();
    entry_message(&text, entry);
    return sarif_text(text.bytes);
}

static json_t *sarif_result(const struct entry *entry)
{
    static const struct location nowhere = {.module = ""};
    const struct rule_info *rule = &rules[entry->shown.finding.rule];
    const struct location *primary = entry_location(entry);
    json_t *related = json_array(), *stacks = json_array();
    for (size_t kind = 0; kind < STACK_COUNT; kind++) {
        const struct location *blamed = locations_blame(&entry->shown.stacks[kind]);
        if (!blamed)
            continue;
        if (kind == STACK_ACCESS || kind == STACK_GPU_USE)
            json_array_append_new(stacks, sarif_stack(&entry->shown.stacks[kind], stack_meanings[kind]));
        if (kind == STACK_ACCESS && blamed == primary)
            continue;
        json_t *location = sarif_location(blamed);
        json_object_set_new(location, "id", jsonify_number(kind));
        const char *words = entry->shown.finding.related;
        json_object_set_new(location, "message",
                            sarif_text(kind == STACK_RELATED && *words ? words : stack_meanings[kind]));
        json_array_append_new(related, location);
    }
    return json_pack("{s:s, s:i, s:s, s:o, s:[o], s:o, s:o, s:{s:s}, s:{s:s}, s:o, s:{s:o, s:o, s:s}}",
                     "ruleId", rule->id, "ruleIndex", (int)entry->shown.finding.rule, "level",
                     severity_names[rule->severity], "message", sarif_message(entry), "locations",
                     sarif_location(primary ? primary : &nowhere), "relatedLocations", related, "stacks",
                     stacks, "fingerprints", "glsan/v1", entry->fingerprint, "partialFingerprints",
                     "glsan/v1", entry->fingerprint, "occurrenceCount", jsonify_number(entry->count),
                     "properties", "commands", jsonify_strings(&entry->commands), "marks",
                     jsonify_strings(&entry->marks), "group", entry->leader->fingerprint);
}

static json_t *sarif_rule(enum rule rule)
{
    char *help;
    size_t size;
    FILE *stream = memory_check(open_memstream(&help, &size));
    explain_rule(stream, rule);
    fclose(stream);
    json_t *object =
        json_pack("{s:s, s:o, s:o, s:{s:o, s:o}, s:{s:s}}", "id", rules[rule].id, "shortDescription",
                  sarif_text(rules[rule].summary), "fullDescription", sarif_text(rule_manuals[rule].meaning),
                  "help", "text", sarif_string(help, false), "markdown", sarif_string(help, false),
                  "defaultConfiguration", "level", severity_names[rules[rule].severity]);
    free(help);
    return memory_check(object);
}

static void notifications_add(json_t *notifications, const char *level, const char *message)
{
    json_array_append_new(notifications,
                          json_pack("{s:s, s:o}", "level", level, "message", sarif_text(message)));
}

static void notifications_add_gap(json_t *notifications, const struct unchecked_info *info,
                                  const struct gap *gap)
{
    struct text text = render_scratch();
    text_format(&text, "%s", info->message);
    for (size_t i = 0; i < gap->place_count && i < SHOWN_PLACES; i++) {
        text_format(&text, i ? "; " : ": ");
        text_gap_place(&text, &gap->places[i]);
    }
    if (gap->place_count > SHOWN_PLACES)
        text_format(&text, "; and %u more", (unsigned)gap->place_count - SHOWN_PLACES);
    notifications_add(notifications, "warning", text.bytes);
}

static json_t *sarif_invocation(const struct report *report)
{
    json_t *notifications = json_array();
    if (!report->complete)
        notifications_add(notifications, "error", incomplete_message);
    else if (report_lacks_gl(report))
        notifications_add(notifications, "error", no_gl_message);
    for (size_t i = 0; i < report->failure_count; i++)
        notifications_add(notifications, "error", report->failures[i]);
    bool successful = !json_array_size(notifications);
    for (size_t i = 0; i < UNCHECKED_COUNT; i++)
        if (report->summary.gaps[i].count)
            notifications_add_gap(notifications, &unchecked_reasons[i], &report->summary.gaps[i]);
    for (size_t i = 0; i < report->limits.count; i++)
        notifications_add(notifications, "note", report->limits.items[i]);
    return json_pack("{s:b, s:o, s:o*, s:o}", "executionSuccessful", successful, "commandLine",
                     jsonify_text(report->command), "exitCode",
                     report->complete ? json_integer(report_exit_status(report)) : NULL,
                     "toolExecutionNotifications", notifications);
}

void render_sarif(FILE *file, const struct report *report)
{
    json_t *descriptions = json_array();
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        json_array_append_new(descriptions, sarif_rule(rule));
    const char *root = sources_folder();
    fputs("{\"$schema\": \"https://json.schemastore.org/sarif-2.1.0.json\", \"version\": \"2.1.0\", "
          "\"runs\": [{\n",
          file);
    render_members(file, json_pack("{s:{s:{s:s, s:s, s:o}}, s:[o], s:{s:{s:o}}, s:{s:o}}", "tool", "driver",
                                   "name", "glsan", "version", GLSAN_VERSION, "rules", descriptions,
                                   "invocations", sarif_invocation(report), "originalUriBaseIds", ROOT_ID,
                                   "uri", sarif_uri(root, root[1] ? "/" : ""), "properties", "suppressed",
                                   jsonify_number(report->summary.suppressed)));
    fputs("\"results\": ", file);
    render_entries(file, report->listed, report->active_count, sarif_result);
    fputs("}]}\n", file);
}
