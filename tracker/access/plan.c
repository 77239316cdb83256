#include "tracker/access/plan.h"

enum { MAX_PLANS = 8 };

#define BIT(slot) (UINT64_C(1) << (slot))

/* One attribute that a draw fetches. */
struct fetch {
    struct slot *source;
    uint64_t offset;
    struct field field;
};

static bool same_source(const struct slot *a, const struct slot *b)
{
    return a->buffer == b->buffer && a->stride == b->stride && a->divisor == b->divisor;
}

static uint64_t active_slots(const struct context *context, const struct program *program)
{
    const uint64_t fixed = ~(BIT(GENERIC_ATTRIBUTES) - 1) & ~BIT(SLOT_COLOR_INDEX);
    const uint64_t position = BIT(0) | BIT(SLOT_POSITION), enabled = context->vertex_array->enabled;
    uint64_t inputs = program                            ? program->inputs
                      : context->assembly_vertex_program ? ~BIT(SLOT_COLOR_INDEX)
                                                         : fixed;
    /* Attribute 0 and the position array are one input, and the generic one wins. */
    if (inputs & position)
        inputs = (inputs & ~position) | (enabled & BIT(0) ? BIT(0) : BIT(SLOT_POSITION));
    return inputs & enabled;
}

const char *plan_slot_name(const struct program *program, unsigned slot)
{
    static const char *const names[] = {"position",       "normal",       "colour",    "secondary colour",
                                        "fog coordinate", "colour index", "edge flag", "texture coordinate"};
    if (slot >= GENERIC_ATTRIBUTES)
        return names[lesser(slot, SLOT_TEXTURE) - SLOT_POSITION];
    return program ? program->input_names[slot] : NULL;
}

/* In order of offset. */
static size_t list_fetches(const struct context *context, const struct program *program,
                           struct fetch *fetches, uint64_t *orphans)
{
    const struct vertex_array *array = context->vertex_array;
    size_t count = *orphans = 0;
    FOR_EACH_BIT (index, active_slots(context, program)) {
        struct slot *slot = &array->slots[index], *source = &array->slots[slot->binding];
        *orphans |= source->deletion ? BIT(index) : 0;
        if (!source->buffer)
            continue;
        struct fetch fetch = {source, offset_add(source->offset, slot->format.offset, 1), slot->format};
        fetch.field.location = index;
        fetch.field.name = plan_slot_name(program, index);
        size_t at = count++;
        for (; at && fetches[at - 1].offset > fetch.offset; at--)
            fetches[at] = fetches[at - 1];
        fetches[at] = fetch;
    }
    return count;
}

/* Puts the attributes that lie beside `fetches[0]` into a shape, and takes them off the list. */
static void gather(struct shape *shape, struct fetch *fetches, size_t count)
{
    struct slot *source = fetches->source;
    shape->stride = source->stride ? source->stride : fetches->field.size;
    shape->field_count = 0;
    for (struct fetch *fetch = fetches; fetch < fetches + count; fetch++) {
        uint64_t offset = fetch->offset - fetches->offset;
        if (fetch != fetches && !(fetch->source && same_source(fetch->source, source) &&
                                  offset + fetch->field.size <= shape->stride))
            continue;
        if (fetch->source != source)
            source->interleaved = fetch->source->interleaved = true;
        shape->fields[shape->field_count] = fetch->field;
        shape->fields[shape->field_count++].offset = offset;
        fetch->source = NULL;
    }
    shape_finish(shape);
}

static void work_out(struct plan *plan, struct context *context, const struct program *program)
{
    struct fetch fetches[SLOTS];
    size_t count = list_fetches(context, program, fetches, &plan->orphans);
    _Alignas(struct shape) uint8_t room[sizeof(struct shape) + SLOTS * sizeof(struct field)];
    struct shape *shape = (struct shape *)room;
    plan->stream_count = plan->slots = 0;
    for (size_t i = 0; i < count; i++)
        plan->slots |= BIT(fetches[i].field.location);
    for (size_t i = 0; i < count; i++) {
        const struct slot *source = fetches[i].source;
        if (!source || !ARRAY_RESERVE(plan->streams, plan->stream_capacity, plan->stream_count + 1))
            continue;
        gather(shape, fetches + i, count - i);
        struct stream *stream = &plan->streams[plan->stream_count++];
        size_t size = shape_size(shape->field_count);
        if (!stream->shape || stream->shape->field_count != shape->field_count ||
            memcmp(stream->shape, shape, size) != 0)
            stream->shape = group_intern(context->group, shape, size);
        *stream =
            (struct stream){source->buffer,          stream->shape,  source - context->vertex_array->slots,
                            fetches[i].field.offset, source->stride, source->divisor};
    }
}

/* Many programs point the same attributes at other buffers or offsets for each draw. Returns whether they
 * still lie as the stream's shape says. */
static bool refit(struct stream *stream, struct vertex_array *array)
{
    const struct field *fields = stream->shape->fields;
    const struct slot *first = &array->slots[fields->location];
    struct slot *source = &array->slots[first->binding];
    if (!source->buffer || source->stride != stream->stride || source->divisor != stream->divisor)
        return false;
    for (const struct field *field = fields; field < fields + stream->shape->field_count; field++) {
        const struct slot *slot = &array->slots[field->location];
        struct slot *its_source = &array->slots[slot->binding];
        if (slot->format.type != field->type || slot->format.size != field->size ||
            slot->format.components != field->components || !same_source(its_source, source) ||
            its_source->offset + slot->format.offset != source->offset + first->format.offset + field->offset)
            return false;
        if (its_source != source)
            source->interleaved = its_source->interleaved = true;
    }
    stream->buffer = source->buffer;
    stream->binding = first->binding;
    stream->offset = first->format.offset;
    return true;
}

static bool refit_all(struct plan *plan, struct vertex_array *array, uint64_t slots)
{
    bool fits = plan->slots == slots;
    for (uint32_t i = 0; fits && i < plan->stream_count; i++)
        fits = refit(&plan->streams[i], array);
    return fits;
}

/* Takes a plan that fits, or else one to overwrite, to the front. */
static OUT_OF_LINE const struct plan *replan(struct context *context, const struct program *program,
                                             uint64_t key)
{
    struct vertex_array *array = context->vertex_array;
    struct plan **link = &array->plans;
    uint64_t slots = active_slots(context, program);
    bool fits = false;
    for (unsigned count = 1; *link; link = &(*link)->next, count++) {
        fits = (*link)->key == key &&
               ((*link)->generation == array->generation || refit_all(*link, array, slots));
        if (fits || count == MAX_PLANS)
            break;
    }
    struct plan *plan = *link ?: host_alloc(sizeof *plan);
    *link = plan->next;
    LL_PREPEND(array->plans, plan);
    if (!fits)
        work_out(plan, context, program);
    plan->key = key;
    plan->generation = array->generation;
    return plan;
}

ALWAYS_INLINE const struct plan *plan_obtain(struct context *context, const struct program *program)
{
    const struct vertex_array *array = context->vertex_array;
    const struct plan *plan = array->plans;
    uint64_t key = program ? program->key : 1U + context->assembly_vertex_program;
    return LIKELY(plan && plan->key == key && plan->generation == array->generation)
               ? plan
               : replan(context, program, key);
}

void plans_free(struct vertex_array *array)
{
    struct plan *plan, *next;
    LL_FOREACH_SAFE (array->plans, plan, next) {
        ARRAY_FREE(plan->streams, plan->stream_capacity);
        host_free(plan, sizeof *plan);
    }
}
