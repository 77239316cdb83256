#include "reports/collect/saved_parts.h"
#include "reports/collect/schema.h"
#include "reports/symbols/sources.h"

void reader_fail(struct reader *reader, const char *format, ...)
{
    if (*reader->problem)
        return;
    struct text text = text_over(reader->problem, sizeof reader->problem);
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);
}

static json_t *member_get(struct reader *reader, json_t *object, const char *name, json_type type,
                          const char *type_name)
{
    json_t *value = json_object_get(object, name);
    if (!value || json_is_null(value))
        return NULL;
    if (json_typeof(value) == type || (type == JSON_REAL && json_is_integer(value)))
        return value;
    reader_fail(reader, "\"%s\" is not %s", name, type_name);
    return NULL;
}

uint64_t member_number(struct reader *reader, json_t *object, const char *name)
{
    return (uint64_t)json_integer_value(member_get(reader, object, name, JSON_INTEGER, "a whole number"));
}

/* Rounded, and 0 where that does not fit. */
static uint64_t member_scaled(struct reader *reader, json_t *object, const char *name, double scale)
{
    double value = json_number_value(member_get(reader, object, name, JSON_REAL, "a number")) * scale + 0.5;
    return value >= 0 && value < (double)INT64_MAX ? (uint64_t)value : 0;
}

const char *member_text(struct reader *reader, json_t *object, const char *name)
{
    json_t *value = member_get(reader, object, name, JSON_STRING, "a string");
    return value ? string_share(json_string_value(value)) : "";
}

json_t *member_array(struct reader *reader, json_t *object, const char *name)
{
    return member_get(reader, object, name, JSON_ARRAY, "a list");
}

json_t *member_object(struct reader *reader, json_t *object, const char *name)
{
    return member_get(reader, object, name, JSON_OBJECT, "an object");
}

void member_strings(struct reader *reader, json_t *object, const char *name, struct strings *strings)
{
    json_t *array = member_array(reader, object, name), *item;
    size_t i;
    json_array_foreach (array, i, item) {
        if (json_is_string(item))
            strings_add(strings, json_string_value(item));
        else
            reader_fail(reader, "\"%s\" is not a list of strings", name);
    }
}

/* The index of `name` in a table whose rows, `stride` bytes apart, begin with their names. */
static uint32_t name_find(struct reader *reader, const char *what, const char *name, const void *table,
                          size_t stride, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(*(const char *const *)((const char *)table + i * stride), name) == 0)
            return i;
    reader_fail(reader, "this glsan knows no %s \"%.*s\"", what, 200, name);
    return 0;
}

#define NAME_FIND(reader, what, name, table) \
    name_find(reader, what, name, table, sizeof *(table), COUNT_OF(table))

/* A report from another machine or checkout is best served by its own relative names. */
static const char *file_rebase(const struct reader *reader, const char *file)
{
    const char *here = source_name(reader->folder, file);
    return source_line(here, 1) ? here : file;
}

static struct location location_load(struct reader *reader, json_t *frame, const struct strings *modules)
{
    const char *function = member_text(reader, frame, "function"), *file = member_text(reader, frame, "file");
    struct location location = {.function = *function ? function : NULL,
                                .file = *file ? file_rebase(reader, file) : NULL,
                                .module = member_text(reader, frame, "module"),
                                .offset = member_number(reader, frame, "offset"),
                                .line = (unsigned)member_number(reader, frame, "line"),
                                .column = (unsigned)member_number(reader, frame, "column"),
                                .inlined = json_is_true(json_object_get(frame, "inlined"))};
    location.system = location_is_system(&location);
    for (size_t i = 0; modules && i < modules->count; i++)
        if (strcmp(basename(modules->items[i]), location.module) == 0)
            location.module_path = modules->items[i];
    return location;
}

static struct locations stack_load(struct reader *reader, json_t *object, const char *name,
                                   const struct strings *modules)
{
    json_t *frames = member_array(reader, object, name);
    size_t count = json_array_size(frames);
    struct location *items = count ? memory_zeroed(count * sizeof *items) : NULL;
    for (size_t i = 0; i < count; i++)
        items[i] = location_load(reader, json_array_get(frames, i), modules);
    return (struct locations){items, count};
}

static void events_load(struct reader *reader, json_t *events, struct finding *finding)
{
    size_t i;
    json_t *item;
    json_array_foreach (events, i, item) {
        const char *kind;
        json_int_t frame, step, other, offset, length;
        if (i == MAX_EVENTS ||
            json_unpack(item, "[s, I, I, I, I, I]", &kind, &frame, &step, &other, &offset, &length) != 0) {
            reader_fail(reader, "\"events\" is not a timeline");
            return;
        }
        finding->events[finding->event_count++] = (struct event){
            offset, length, step, other, NAME_FIND(reader, "event", kind, event_names), (uint32_t)frame};
    }
}

static struct fence_name fence_load(struct reader *reader, json_t *object, const char *name)
{
    json_t *fence = member_object(reader, object, name);
    return (struct fence_name){member_number(reader, fence, "number"), member_number(reader, fence, "frame")};
}

static void record_load(struct reader *reader, json_t *object, struct finding *finding)
{
    json_t *buffer = member_object(reader, object, "buffer");
    finding->rule = NAME_FIND(reader, "rule", member_text(reader, object, "rule"), rules);
    finding->cause = NAME_FIND(reader, "cause", member_text(reader, object, "cause"), causes);
    finding->access_kind = NAME_FIND(reader, "access", member_text(reader, object, "access"), access_names);
    finding->access_exact = json_is_true(json_object_get(object, "access_exact"));
    finding->buffer_name = member_number(reader, buffer, "name");
    finding->buffer_size = member_number(reader, buffer, "size");
    finding->offset = member_number(reader, object, "offset");
    finding->length = member_number(reader, object, "length");
    finding->frame = member_number(reader, object, "frame");
    finding->use_frame = member_number(reader, object, "use_frame");
    finding->thread_id = member_number(reader, object, "thread_id");
    finding->fence = fence_load(reader, object, "fence");
    finding->waited_fence = fence_load(reader, object, "waited_fence");
    snprintf(finding->label, sizeof finding->label, "%s", member_text(reader, buffer, "label"));
    for (const struct text_member *member = finding_texts; member->name; member++)
        snprintf((char *)finding + member->offset, member->size, "%s",
                 member_text(reader, object, member->name));
    events_load(reader, member_array(reader, object, "events"), finding);
}

/* What one report told apart stays apart, even where it does not say how, as for two calls on one line. */
static unsigned variant_choose(struct reader *reader, const struct occurrence *occurrence)
{
    struct located located = occurrence_located(occurrence);
    struct identity identity = identity_make(&located, 0);
    char *key = string_format("%d%s", occurrence->suppressed, identity.key);
    json_int_t variant = json_integer_value(json_object_get(reader->variants, key));
    json_object_set_new_nocheck(reader->variants, key, json_integer(variant + 1));
    free(key);
    identity_free(&identity);
    return (unsigned)variant;
}

void saved_finding_load(struct reader *reader, json_t *object, bool suppressed)
{
    struct occurrence occurrence = {.finding.id = HASH_COUNT(reader->process->sightings),
                                    .command = member_text(reader, object, "command"),
                                    .why = member_text(reader, object, "why"),
                                    .fix = member_text(reader, object, "fix"),
                                    .suppressed = suppressed};
    struct strings modules = {0};
    json_t *stacks = member_object(reader, object, "stacks");
    record_load(reader, object, &occurrence.finding);
    /* Such a sentence names files from its own run's folder; it is made anew from the stacks. */
    if (occurrence.finding.cause != CAUSE_NONE &&
        (occurrence.finding.fence.number || occurrence.finding.waited_fence.number))
        occurrence.why = NULL;
    member_strings(reader, object, "modules", &modules);
    for (size_t kind = 0; kind < STACK_COUNT; kind++)
        occurrence.stacks[kind] = stack_load(reader, stacks, stack_names[kind], &modules);
    strings_free(&modules);
    json_t *commands = member_array(reader, object, "commands");
    if (json_array_size(commands) == 1 && json_is_string(json_array_get(commands, 0)))
        occurrence.command = string_share(json_string_value(json_array_get(commands, 0)));
    occurrence.variant = variant_choose(reader, &occurrence);
    struct sighting *sighting = entries_add(reader->report, reader->process, &occurrence);
    sighting->count = member_number(reader, object, "count");
    sighting->processes = member_number(reader, object, "processes");
    member_strings(reader, object, "commands", &sighting->commands);
    member_strings(reader, object, "marks", &sighting->marks);
}

void saved_gap_load(struct reader *reader, json_t *object, bool suppressed)
{
    uint32_t reason = NAME_FIND(reader, "gap", member_text(reader, object, "reason"), unchecked_reasons);
    json_t *places = member_array(reader, object, "places");
    reader->process->gaps[reason].count += member_number(reader, object, "count");
    for (size_t i = 0; !i || i < json_array_size(places); i++) {
        json_t *place = json_array_get(places, i), *buffer = member_object(reader, place, "buffer");
        gaps_add(reader->report, reader->process, reason,
                 (struct gap_place){member_number(reader, buffer, "name"),
                                    member_text(reader, buffer, "label"), member_text(reader, place, "call"),
                                    stack_load(reader, place, "site", NULL),
                                    stack_load(reader, place, "creation", NULL)},
                 suppressed);
    }
}

void saved_stream_load(struct reader *reader, json_t *object)
{
    json_t *buffer = member_object(reader, object, "buffer");
    uint64_t frames = member_number(reader, object, "frames");
    double divisor = frames ? (double)frames : 1;
    struct stream_record record = {.id = HASH_COUNT(reader->process->streams),
                                   .size = member_number(reader, buffer, "size"),
                                   .frames = frames,
                                   .bytes = member_scaled(reader, object, "bytes_per_frame", divisor),
                                   .peak_flight = member_number(reader, object, "peak_bytes_in_flight"),
                                   .blocked_ns = member_scaled(reader, object, "blocked_ms", 1e6),
                                   .lifetime_ns = member_scaled(reader, object, "lifetime_ms", 1e6),
                                   .orphanings =
                                       member_scaled(reader, object, "orphanings_per_frame", divisor),
                                   .name = member_number(reader, buffer, "name"),
                                   .persistent = json_is_true(json_object_get(object, "persistent"))};
    snprintf(record.label, sizeof record.label, "%s", member_text(reader, buffer, "label"));
    struct stream *stream = process_add_stream(reader->process, &record);
    stream->command = member_text(reader, object, "command");
    stream->creation = location_load(reader, member_object(reader, object, "creation"), NULL);
}
