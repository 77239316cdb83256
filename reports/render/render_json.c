#include "reports/render/render.h"

enum { JSON_FORMAT = 1 };

static void object_set(json_t *object, const char *name, json_t *value)
{
    json_object_set_new_nocheck(object, name, memory_check(value));
}

static void object_set_text(json_t *object, const char *name, const char *text)
{
    object_set(object, name, jsonify_text(text));
}

static void object_set_number(json_t *object, const char *name, uint64_t number)
{
    object_set(object, name, jsonify_number(number));
}

static const char *string_or_empty(const char *string)
{
    return string ? string : "";
}

static json_t *jsonify_location(const struct location *location)
{
    json_t *frame = json_object();
    object_set_text(frame, "function", string_or_empty(location->function));
    object_set_text(frame, "file", string_or_empty(location->file));
    object_set_number(frame, "line", location->line);
    object_set_text(frame, "module", location->module);
    object_set_number(frame, "offset", location->offset);
    if (location->inlined)
        object_set(frame, "inlined", json_true());
    return frame;
}

static json_t *jsonify_stacks(const struct entry *entry)
{
    json_t *stacks = json_object();
    for (size_t kind = 0; kind < STACK_COUNT; kind++) {
        json_t *frames = json_array();
        for (size_t i = 0; i < entry->stacks[kind].count; i++)
            json_array_append_new(frames, jsonify_location(&entry->stacks[kind].items[i]));
        object_set(stacks, stack_names[kind], frames);
    }
    return stacks;
}

static json_t *jsonify_buffer(uint32_t name, const char *label, uint64_t size)
{
    json_t *buffer = json_object();
    object_set_number(buffer, "name", name);
    object_set_text(buffer, "label", label);
    object_set_number(buffer, "size", size);
    return buffer;
}

json_t *jsonify_finding(const struct entry *entry)
{
    static const char *const access_names[] = {"call", "store", "load"};
    const struct finding *finding = &entry->finding;
    json_t *object = json_object();
    object_set_text(object, "rule", rules[finding->rule].id);
    object_set_text(object, "severity", severity_names[rules[finding->rule].severity]);
    object_set_number(object, "count", entry->count);
    object_set(object, "message", jsonify_message(entry));
    object_set_text(object, "fingerprint", entry->fingerprint);
    object_set(object, "buffer", jsonify_buffer(finding->buffer_name, finding->label, finding->buffer_size));
    object_set_number(object, "offset", finding->offset);
    object_set_number(object, "length", finding->length);
    object_set_text(object, "access", access_names[finding->access_kind]);
    object_set(object, "access_exact", json_boolean(finding->access_exact));
    object_set_text(object, "call", finding->call);
    object_set_text(object, "role", finding->role);
    object_set_text(object, "cause", causes[finding->cause].id);
    struct text why = render_scratch();
    text_why(&why, finding, entry->stacks);
    object_set_text(object, "why", why.bytes);
    object_set_text(object, "fix", finding_fix(finding));
    object_set_text(object, "damage", finding->damage);
    object_set_number(object, "frame", finding->frame);
    object_set_number(object, "use_frame", finding->use_frame);
    object_set_text(object, "thread", finding->thread);
    object_set_number(object, "thread_id", finding->thread_id);
    object_set_text(object, "debug_group", finding->debug_group);
    object_set_number(object, "processes", entry->processes);
    object_set(object, "commands", jsonify_commands(entry));
    object_set(object, "stacks", jsonify_stacks(entry));
    return object;
}

static json_t *jsonify_coverage(const struct report *report)
{
    const struct summary *summary = &report->summary;
    json_t *coverage = json_object(), *unchecked = json_array(), *limits = json_array();
    object_set_number(coverage, "processes", summary->processes);
    object_set_number(coverage, "contexts", summary->totals.contexts);
    object_set_number(coverage, "mappings", summary->totals.mappings);
    object_set_number(coverage, "persistent_mappings", summary->totals.persistent_mappings);
    object_set_number(coverage, "gpu_commands", summary->totals.gpu_commands);
    object_set_number(coverage, "fences", summary->totals.fences);
    object_set_number(coverage, "waits", summary->totals.waits);
    object_set_number(coverage, "frames", summary->totals.frames);
    object_set_number(coverage, "traps", summary->totals.traps);
    for (size_t i = 0; i < UNCHECKED_COUNT; i++)
        if (summary->unchecked[i])
            json_array_append_new(unchecked,
                                  json_pack("{s:s, s:o, s:s}", "reason", unchecked_reasons[i].reason, "count",
                                            jsonify_number(summary->unchecked[i]), "message",
                                            unchecked_reasons[i].message));
    object_set(coverage, "unchecked", unchecked);
    const char *sentences[MAX_REPORT_LIMITS];
    for (size_t i = 0, count = report_limits(report, sentences); i < count; i++)
        json_array_append_new(limits, jsonify_text(sentences[i]));
    object_set(coverage, "limits", limits);
    return coverage;
}

static json_t *jsonify_stream(const struct stream *stream)
{
    const struct stream_record *record = &stream->record;
    double frames = record->frames ? (double)record->frames : 1;
    json_t *object = json_object();
    object_set(object, "buffer", jsonify_buffer(record->name, record->label, record->size));
    object_set(object, "persistent", json_boolean(record->persistent));
    object_set_number(object, "frames", record->frames);
    object_set(object, "bytes_per_frame", json_real((double)record->bytes / frames));
    object_set_number(object, "peak_bytes_in_flight", record->peak_flight);
    object_set(object, "blocked_ms", json_real((double)record->blocked_ns / 1e6));
    object_set(object, "orphanings_per_frame", json_real((double)record->orphanings / frames));
    object_set_text(object, "command", stream->process->command);
    struct locations creation = module_locate(stream->module, record->creation.address);
    object_set(object, "creation", jsonify_location(locations_blame(&creation)));
    return object;
}

static json_t *jsonify_unused_suppressions(const struct report *report)
{
    json_t *unused = json_array();
    for (size_t i = 0; i < report->suppressions.count; i++) {
        const struct suppression *line = &report->suppressions.items[i];
        if (!line->used)
            json_array_append_new(unused, json_pack("{s:o, s:i, s:o, s:o}", "file",
                                                    jsonify_text(report->options->suppressions), "line",
                                                    line->line, "rule", jsonify_text(line->rule), "pattern",
                                                    jsonify_text(line->pattern)));
    }
    return unused;
}

json_t *jsonify_run(const struct report *report)
{
    json_t *run = json_object(), *failures = json_array(), *streams = json_array();
    object_set_number(run, "format", JSON_FORMAT);
    object_set_text(run, "version", GLSAN_VERSION);
    object_set_text(run, "command", report->command);
    object_set(run, "complete", json_boolean(report->complete));
    object_set(run, "exit_status", report->complete ? json_integer(report_exit_status(report)) : json_null());
    for (size_t i = 0; i < report->failure_count; i++)
        json_array_append_new(failures, jsonify_text(report->failures[i]));
    object_set(run, "failures", failures);
    object_set(run, "coverage", jsonify_coverage(report));
    object_set_number(run, "suppressed", report->summary.suppressed);
    object_set(run, "unused_suppressions", jsonify_unused_suppressions(report));
    for (size_t i = 0; i < report->stream_count; i++)
        json_array_append_new(streams, jsonify_stream(report->streams[i]));
    object_set(run, "streams", streams);
    object_set_number(run, "streams_omitted", report->streams_omitted);
    return run;
}

void render_json(FILE *file, const struct report *report)
{
    fputc('{', file);
    render_members(file, jsonify_run(report));
    fputs("\"findings\": ", file);
    render_entries(file, report->listed, report->active_count, jsonify_finding);
    fputs(",\n\"suppressed_findings\": ", file);
    render_entries(file, report->listed + report->active_count, report->summary.suppressed, jsonify_finding);
    fputs("}\n", file);
}
