#include "reports/render/render.h"
#include "reports/symbols/sources.h"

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
    if (location->column)
        object_set_number(frame, "column", location->column);
    if (location->system)
        object_set(frame, "system", json_true());
    if (location->inlined)
        object_set(frame, "inlined", json_true());
    return frame;
}

static json_t *jsonify_stack(const struct locations *stack)
{
    json_t *frames = json_array();
    for (size_t i = 0; i < stack->count; i++)
        json_array_append_new(frames, jsonify_location(&stack->items[i]));
    return frames;
}

static json_t *jsonify_stacks(const struct locations *stacks)
{
    json_t *object = json_object();
    for (size_t kind = 0; kind < STACK_COUNT; kind++)
        object_set(object, stack_names[kind], jsonify_stack(&stacks[kind]));
    return object;
}

static json_t *jsonify_modules(const struct locations *stacks)
{
    struct strings paths = {0};
    for (size_t kind = 0; kind < STACK_COUNT; kind++)
        for (size_t i = 0; i < stacks[kind].count; i++)
            if (stacks[kind].items[i].module_path && *stacks[kind].items[i].module_path)
                strings_add(&paths, stacks[kind].items[i].module_path);
    json_t *array = jsonify_strings(&paths);
    strings_free(&paths);
    return array;
}

static json_t *jsonify_events(const struct finding *finding)
{
    json_t *events = json_array();
    for (const struct event *event = finding->events; event < finding->events + finding->event_count; event++)
        json_array_append_new(events, json_pack("[s, I, I, I, I, I]", event_names[event->kind],
                                                (json_int_t)event->frame, (json_int_t)event->step,
                                                (json_int_t)event->other_step, (json_int_t)event->offset,
                                                (json_int_t)event->length));
    return events;
}

static json_t *jsonify_fence(struct fence_name name)
{
    return json_pack("{s:I, s:I}", "number", (json_int_t)name.number, "frame", (json_int_t)name.frame);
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
    const struct finding *finding = &entry->shown.finding;
    struct located located = occurrence_located(&entry->shown);
    json_t *object = json_object();
    object_set_text(object, "rule", rules[finding->rule].id);
    object_set_text(object, "severity", severity_names[rules[finding->rule].severity]);
    object_set_number(object, "count", entry->count);
    object_set(object, "message", jsonify_message(entry));
    object_set_text(object, "fingerprint", entry->fingerprint);
    object_set_text(object, "group", entry->leader->fingerprint);
    object_set(object, "buffer", jsonify_buffer(finding->buffer_name, finding->label, finding->buffer_size));
    object_set_number(object, "offset", finding->offset);
    object_set_number(object, "length", finding->length);
    object_set_text(object, "access", access_names[finding->access_kind]);
    object_set(object, "access_exact", json_boolean(finding->access_exact));
    for (const struct text_member *member = finding_texts; member->name; member++)
        object_set_text(object, member->name, (const char *)finding + member->offset);
    object_set_text(object, "cause", causes[finding->cause].id);
    struct text why = render_scratch();
    text_why(&why, &located);
    object_set_text(object, "why", why.bytes);
    object_set_text(object, "fix", located_fix(&located));
    object_set(object, "fence", jsonify_fence(finding->fence));
    object_set(object, "waited_fence", jsonify_fence(finding->waited_fence));
    object_set_number(object, "frame", finding->frame);
    object_set_number(object, "use_frame", finding->use_frame);
    object_set_number(object, "thread_id", finding->thread_id);
    object_set_text(object, "command", entry->shown.command);
    object_set_number(object, "processes", entry->processes);
    object_set(object, "commands", jsonify_strings(&entry->commands));
    object_set(object, "marks", jsonify_strings(&entry->marks));
    object_set(object, "stacks", jsonify_stacks(located.stacks));
    object_set(object, "modules", jsonify_modules(located.stacks));
    object_set(object, "events", jsonify_events(finding));
    return object;
}

static json_t *jsonify_gap_place(const struct gap_place *place)
{
    json_t *object = json_object();
    object_set(object, "buffer", jsonify_buffer(place->buffer_name, place->label, 0));
    object_set_text(object, "call", place->call);
    object_set(object, "site", jsonify_stack(&place->site));
    object_set(object, "creation", jsonify_stack(&place->creation));
    return object;
}

static json_t *jsonify_gaps(const struct gap *gaps)
{
    json_t *array = json_array();
    for (size_t reason = 0; reason < UNCHECKED_COUNT; reason++) {
        const struct unchecked_info *info = &unchecked_reasons[reason];
        if (!gaps[reason].count && !gaps[reason].place_count)
            continue;
        json_t *places = json_array();
        for (size_t i = 0; i < gaps[reason].place_count; i++)
            json_array_append_new(places, jsonify_gap_place(&gaps[reason].places[i]));
        json_array_append_new(array, json_pack("{s:s, s:o, s:s, s:s, s:o}", "reason", info->reason, "count",
                                               jsonify_number(gaps[reason].count), "message", info->message,
                                               "advice", info->advice, "places", places));
    }
    return array;
}

static json_t *jsonify_checks(const struct summary *summary)
{
    json_t *checks = json_array();
    for (size_t i = 0; i < FAMILY_COUNT && !summary->families_unknown; i++)
        json_array_append_new(checks,
                              json_pack("{s:s, s:o, s:s}", "family", family_infos[i].name, "count",
                                        jsonify_number(totals_get(&summary->totals, family_infos[i].offset)),
                                        "of", family_infos[i].meaning));
    return checks;
}

static json_t *jsonify_coverage(const struct report *report)
{
    const struct summary *summary = &report->summary;
    json_t *coverage = json_object();
    object_set_number(coverage, "processes", summary->processes);
    for (size_t i = 0; i < TOTAL_COUNT; i++)
        object_set_number(coverage, total_infos[i].name, totals_get(&summary->totals, total_infos[i].offset));
    object_set(coverage, "checks", jsonify_checks(summary));
    object_set(coverage, "unchecked", jsonify_gaps(summary->gaps));
    object_set(coverage, "suppressed_unchecked", jsonify_gaps(report->suppressed_gaps));
    object_set(coverage, "limits", jsonify_strings(&report->limits));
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
    object_set(object, "lifetime_ms", json_real((double)record->lifetime_ns / 1e6));
    object_set(object, "orphanings_per_frame", json_real((double)record->orphanings / frames));
    object_set_text(object, "command", stream->command);
    struct locations creation = stream->creation.module
                                    ? (struct locations){&stream->creation, 1}
                                    : module_locate(stream->module, record->creation.address);
    object_set(object, "creation", jsonify_location(locations_blame(&creation)));
    return object;
}

static json_t *jsonify_unused_suppressions(const struct report *report)
{
    json_t *unused = json_array();
    for (size_t i = 0; i < report->suppressions.count; i++) {
        const struct suppression *line = &report->suppressions.items[i];
        if (!line->used)
            json_array_append_new(unused, json_pack("{s:o, s:i, s:o, s:o}", "file", jsonify_text(line->file),
                                                    "line", line->line, "rule", jsonify_text(line->rule),
                                                    "pattern", jsonify_text(line->pattern)));
    }
    return unused;
}

json_t *jsonify_run(const struct report *report)
{
    json_t *run = json_object(), *failures = json_array(), *streams = json_array();
    object_set_number(run, "format", JSON_FORMAT);
    object_set_text(run, "version", GLSAN_VERSION);
    object_set_text(run, "command", report->command);
    object_set_text(run, "folder", sources_folder());
    object_set(run, "complete", json_boolean(report->complete));
    object_set(run, "exit_status", report->complete ? json_integer(report_exit_status(report)) : json_null());
    object_set_number(run, "program_status", report->halted ? 0 : report->program_status);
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
