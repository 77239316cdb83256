#include "tracker/findings/describe.h"
#include "reports/record/format.h"
#include "tracker/memory/mirror.h"
#include "tracker/order/fences.h"
#include "tracker/state/vertex_array.h"
#include <float.h>

struct sentence {
    char *text;
    size_t size, length;
    bool all_digits; /* of floating-point values */
};

__attribute__((format(printf, 2, 3))) static void say(struct sentence *sentence, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sentence->length +=
        format_text(sentence->text + sentence->length, sentence->size - sentence->length, format, arguments);
    va_end(arguments);
}

void describe_text(char *text, size_t size, const char *format, ...)
{
    size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    format_text(text + length, size - length, format, arguments);
    va_end(arguments);
}

static const struct {
    const char *whole, *element, *elements, *field;
} roles[] = {
    [ROLE_VERTEX] = {"vertex data", "vertex", "vertices", "attribute"},
    [ROLE_INSTANCE] = {"instance data", "instance", "instances", "attribute"},
    [ROLE_INDEX] = {"indices", "index", "indices", NULL},
    [ROLE_INDIRECT] = {"indirect commands", "indirect command", "indirect commands", "field"},
    [ROLE_PARAMETER] = {.whole = "the draw count"},
    [ROLE_UNIFORM] = {.whole = "the uniform block at binding ", .field = "uniform"},
    [ROLE_STORAGE] = {"the storage block at binding ", "element", NULL, "member"},
    [ROLE_ATOMIC] = {.whole = "the atomic counters at binding "},
    [ROLE_TEXTURE] = {"the buffer texture on unit ", "texel", NULL, NULL},
    [ROLE_IMAGE] = {"the buffer image on unit ", "texel", NULL, NULL},
    [ROLE_FEEDBACK] = {.whole = "transform feedback buffer "},
    [ROLE_UNPACK] = {.whole = "the source of its pixels"},
    [ROLE_PACK] = {.whole = "the destination of its pixels"},
    [ROLE_COPY_SOURCE] = {.whole = "the source of the copy"},
    [ROLE_COPY_TARGET] = {.whole = "the destination of the copy"},
    [ROLE_CLEAR] = {.whole = "the range to clear"},
    [ROLE_UPLOAD] = {.whole = "the destination of the upload"},
    [ROLE_QUERY] = {.whole = "the destination of the query result"},
    [ROLE_DOWNLOAD] = {.whole = "the bytes to read back"},
    [ROLE_MAP] = {.whole = "the range to map"},
};

static void say_attribute(struct sentence *sentence, const struct field *field)
{
    if (field->location < GENERIC_ATTRIBUTES)
        say(sentence, field->name ? "attribute %u \"%s\"" : "attribute %u", field->location, field->name);
    else
        say(sentence, "the %s array", field->name);
}

void describe_attribute(char *text, size_t size, const struct field *field)
{
    say_attribute(&(struct sentence){text, size, strlen(text), false}, field);
}

static void say_element(struct sentence *sentence, enum role role, const struct place *place, uint64_t offset)
{
    const struct field *field = place->field;
    /* A block is one element, unless a watched shader has picked from an array in it. */
    bool single =
        role >= ROLE_UNIFORM && role <= ROLE_ATOMIC && !(field && field->name && strstr(field->name, "[]"));
    const char *element = single ? NULL : role == ROLE_UNIFORM ? "element" : roles[role].element;
    if (!field || (!element && !roles[role].field)) {
        say(sentence, "the data at byte %llu", (unsigned long long)offset);
        return;
    }
    if (element)
        say(sentence, "%s %llu%s", element, (unsigned long long)place->element,
            roles[role].field ? ", " : "");
    if (roles[role].field && field->name)
        say(sentence, "%s %s", roles[role].field, field->name);
    else if (roles[role].field)
        say(sentence, "%s %u", roles[role].field, role <= ROLE_INSTANCE ? field->location : field->offset);
}

void describe_element(char *text, size_t size, enum role role, const struct place *place, uint64_t offset)
{
    say_element(&(struct sentence){text, size, strlen(text), false}, role, place, offset);
}

void describe_role(struct finding *finding, const struct origin *origin, struct footprint footprint,
                   uint64_t offset)
{
    struct sentence sentence = {finding->role, sizeof finding->role, 0, false};
    struct place place;
    enum role role = origin->role;
    const struct field *field =
        footprint_next_byte(footprint, offset, &place) == UINT64_MAX ? NULL : place.field;
    if (field && role <= ROLE_INSTANCE) {
        say_attribute(&sentence, field);
        say(&sentence, " of ");
    } else if (field && field->name && (role == ROLE_UNIFORM || role == ROLE_STORAGE)) {
        say(&sentence, "member \"%s\" of ", field->name);
    }
    SET_TEXT(finding->shader, origin->expression);
    if (field && roles[role].elements)
        say(&sentence, "%s %llu..%llu", roles[role].elements, (unsigned long long)place.first,
            (unsigned long long)place.last);
    else
        say(&sentence, "%s", roles[role].whole);
    if (role >= ROLE_UNIFORM && role <= ROLE_FEEDBACK)
        say(&sentence, "%u", origin->slot);
}

static double half_value(uint16_t bits)
{
    unsigned exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31
                      ? (fraction ? __builtin_nan("") : __builtin_inf())
                      : (exponent ? fraction + 1024 : fraction * 2) * (double)(1U << exponent) / (1 << 25);
    return bits >> 15 ? -size : size;
}

static void say_component(struct sentence *sentence, GLenum type, const uint8_t *bytes, size_t size)
{
    union {
        int8_t i8;
        uint8_t u8;
        int16_t i16;
        uint16_t u16;
        int32_t i32;
        uint32_t u32;
        uint64_t u64;
        float f32;
        double f64;
    } value = {.u64 = 0};
    memcpy(&value, bytes, size);
    int digits = !sentence->all_digits                   ? FLT_DIG
                 : type == GL_DOUBLE || type == GL_FIXED ? DBL_DECIMAL_DIG
                                                         : FLT_DECIMAL_DIG;
    switch (type) {
    case GL_FLOAT:
    case GL_DOUBLE:
    case GL_HALF_FLOAT:
        say(sentence, "%.*g", digits,
            type == GL_FLOAT    ? value.f32
            : type == GL_DOUBLE ? value.f64
                                : half_value(value.u16));
        break;
    case GL_FIXED:
        say(sentence, "%.*g", digits, value.i32 / 65536.0);
        break;
    case GL_BYTE:
    case GL_SHORT:
    case GL_INT:
        say(sentence, "%d", type == GL_BYTE ? value.i8 : type == GL_SHORT ? value.i16 : value.i32);
        break;
    case GL_UNSIGNED_BYTE:
    case GL_UNSIGNED_SHORT:
    case GL_UNSIGNED_INT:
        say(sentence, "%u", size == 1 ? value.u8 : size == 2 ? value.u16 : value.u32);
        break;
    default:
        say(sentence, "0x%0*llx", (int)size * 2,
            size == 1   ? value.u8
            : size == 4 ? value.u32
                        : (unsigned long long)value.u64);
    }
}

static void say_value(struct sentence *sentence, const struct field *field, const uint8_t *bytes)
{
    size_t size = field->size / field->components;
    say(sentence, "%s", field->components > 1 ? "(" : "");
    for (size_t i = 0; i < field->components; i++) {
        say(sentence, "%s", i ? ", " : "");
        say_component(sentence, field->type, bytes + i * size, size);
    }
    say(sentence, "%s", field->components > 1 ? ")" : "");
}

void describe_value(char *text, size_t size, const struct field *field, const uint8_t *bytes)
{
    say_value(&(struct sentence){text, size, strlen(text), false}, field, bytes);
}

/* Returns false if both values read the same. */
static bool say_change(struct sentence *sentence, const struct field *field, const uint8_t *old,
                       const uint8_t *new)
{
    size_t first = sentence->length;
    say_value(sentence, field, old);
    size_t length = sentence->length - first;
    say(sentence, " became ");
    size_t second = sentence->length;
    say_value(sentence, field, new);
    return sentence->length - second != length ||
           memcmp(sentence->text + first, sentence->text + second, length) != 0;
}

void describe_damage(struct finding *finding, const struct buffer *buffer, enum role role,
                     struct footprint footprint, struct range range)
{
    enum { RAW_BYTES = 8 };
    struct sentence sentence = {finding->damage, sizeof finding->damage, 0, false};
    struct place place;
    uint64_t offset = mirror_first_change(buffer, range);
    if (offset == UINT64_MAX || footprint_next_byte(footprint, offset, &place) != offset)
        return;
    struct field raw = {.size = lesser(RAW_BYTES, range.end - offset)};
    const struct field *field = place.field;
    if (field && range_contains(buffer->view->range,
                                (struct range){place.element_begin + field->offset,
                                               place.element_begin + field->offset + field->size})) {
        offset = place.element_begin + field->offset;
        say_element(&sentence, role, &place, offset);
    } else {
        raw.components = raw.size;
        field = &raw;
        say(&sentence, "bytes at %llu", (unsigned long long)offset);
    }
    say(&sentence, ": ");
    const uint8_t *old = buffer->monitor->mirror + offset, *new = buffer->view->base + offset;
    struct sentence precise = sentence;
    precise.all_digits = true;
    if (!say_change(&sentence, field, old, new))
        say_change(&precise, field, old, new);
}

static void add_event(struct finding *finding, size_t limit, struct event event)
{
    if (finding->event_count < limit)
        finding->events[finding->event_count++] = event;
}

static struct event use_event(struct range range, struct moment moment, enum event_kind kind)
{
    return (struct event){range.begin, range_size(range), moment.step, 0, kind, moment.frame};
}

void describe_extent(struct finding *finding, struct range collision)
{
    finding->offset = finding->events[0].offset = collision.begin;
    finding->length = finding->events[0].length = range_size(collision);
}

void describe_events(struct finding *finding, const struct buffer *buffer, const struct timeline *timeline,
                     struct moment moment, struct range used)
{
    enum { FENCES = 10, WITH_FLIGHT = 72 };
    const struct logs *logs = buffer->group->logs;
    add_event(finding, MAX_EVENTS,
              use_event((struct range){finding->offset, finding->offset + finding->length}, timeline->now,
                        EVENT_COLLISION));
    add_event(finding, MAX_EVENTS, use_event(used, moment, EVENT_GUILTY_USE));

    uint64_t since = timeline->now.step - lesser(timeline->now.step, (uint64_t)2 * FENCES);
    const struct fence_record *fence;
    for (uint64_t age = 0; age < FENCES && (fence = fences_at(timeline, age)); age++) {
        since = fence->moment.step;
        add_event(finding, MAX_EVENTS,
                  (struct event){.step = since, .kind = EVENT_FENCE, .frame = fence->moment.frame});
        if (fence->wait_stack)
            add_event(finding, MAX_EVENTS,
                      (struct event){.step = fence->waited.step,
                                     .other_step = since,
                                     .frame = fence->waited.frame,
                                     .kind = fence->failure == CAUSE_NONE ? EVENT_WAIT : EVENT_FAILED_WAIT});
    }

    /* Like neighbours are drawn as one. */
    FOR_EACH_USE (other, buffer, buffer_range(buffer)) {
        struct event *last = &finding->events[finding->event_count - 1];
        if ((other->range.begin == used.begin && other->moment.step == moment.step) ||
            other->timeline != timeline || other->origin.flags & USE_CLEARED)
            continue;
        if (last->kind == EVENT_USE && last->step == other->moment.step &&
            other->range.begin <= last->offset + last->length + buffer->size / 256)
            last->length = greater(last->length, other->range.end - last->offset);
        else
            add_event(finding, WITH_FLIGHT, use_event(other->range, other->moment, EVENT_USE));
    }
    for (uint32_t age = 1; age <= lesser(logs->retired_count, COUNT_OF(logs->retired)); age++) {
        const struct retired_use *retired =
            &logs->retired[(logs->retired_count - age) % COUNT_OF(logs->retired)];
        if (retired->buffer_id == buffer->id && retired->event.step >= since &&
            retired->event.step <= timeline->now.step)
            add_event(finding, MAX_EVENTS, retired->event);
    }
}
