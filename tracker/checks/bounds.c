/* fetch-out-of-bounds and binding-too-small: a command needs more bytes than it was given. */
#include "tracker/checks/check.h"
#include "tracker/memory/contents.h"
#include "tracker/state/bindings.h"

typedef unsigned long long number;

/* How many elements have all of this field inside the buffer, counting from number 0. */
static uint64_t count_inside(const struct access *access, const struct field *field, uint64_t origin)
{
    uint64_t end = origin + field->offset + field->size, size = access->buffer->size;
    return end > size ? 0 : (size - end) / access->origin.shape->stride + 1;
}

/* The first attribute whose last element lies outside, and that is certain to be fetched. */
static const struct field *field_outside(const struct command *command, const struct access *access)
{
    const struct shape *shape = access->origin.shape;
    uint64_t last = piece_range(&access->piece).end - shape->width;
    for (const struct field *field = shape->fields; field < shape->fields + shape->field_count; field++)
        if (last + field->offset + field->size > access->buffer->size && command_fetches(command, field))
            return field;
    return NULL;
}

static void say_culprit(struct finding *finding, const struct access *access, uint64_t count)
{
    const struct piece *piece = &access->piece;
    const uint8_t *indices = piece->index_count ? contents_of_indices(access) : NULL;
    const char *element = access->origin.role == ROLE_INSTANCE ? "instance element" : "vertex";
    if (!indices) {
        SAY(finding->detail, "the draw reads up to %s %llu", element,
            (number)piece->first + piece_elements(piece, access->origin.shape) - 1);
        return;
    }
    int64_t base =
        (int32_t)(piece->first - index_scan(indices, piece->index_count, access->index_format).min);
    for (uint32_t i = 0; i < piece->index_count; i++) {
        uint32_t index = index_at(indices, i, access->index_format.size);
        if (index == access->index_format.restart || (uint64_t)(index + base) < count)
            continue;
        SAY(finding->detail, "index %u of the draw is %u", i, index);
        if (base)
            SAY(finding->detail, ", which with the base vertex makes %lld", (long long)(index + base));
        if (index == UINT32_MAX >> (32 - 8 * access->index_format.size))
            SAY(finding->fix,
                "if that index is meant to restart the primitive, enable GL_PRIMITIVE_RESTART_FIXED_INDEX");
        return;
    }
}

static bool on_outside(struct command *command, struct access *access)
{
    const struct buffer *buffer = access->buffer;
    const struct shape *shape = access->origin.shape;
    const struct field *field = field_outside(command, access);
    if (!field || access->origin.flags & ACCESS_LIKELY || command->context->traits.robust)
        return false;
    struct range range = piece_range(&access->piece),
                 outside = {greater(range.begin, buffer->size), range.end};
    struct finding *finding = finding_begin_access(command, RULE_FETCH_OUT_OF_BOUNDS, access, outside);
    if (!finding)
        return true;
    if (buffer->view && range.begin - (uintptr_t)buffer->view->base < buffer->size) {
        SAY(finding->detail, "the mapped pointer was passed where an offset into the buffer belongs");
        SAY(finding->fix, "pass the distance from the start of the buffer, in bytes, cast to a pointer");
    } else if (access->origin.role == ROLE_INDEX) {
        SAY(finding->detail,
            "the draw reads %llu indices of %u bytes from offset %llu, but the buffer has %llu bytes",
            (number)range_size(range) / shape->stride, shape->stride, (number)range.begin,
            (number)buffer->size);
        SAY(finding->fix,
            "pass the number of indices as the count, their real type, and the offset in bytes");
    } else {
        uint64_t count = count_inside(access, field, access->source_offset);
        say_culprit(finding, access, count);
        SAY(finding->detail, "; ");
        describe_attribute(finding->detail, sizeof finding->detail, field);
        SAY(finding->detail, " has %llu %s: stride %u from offset %llu, in a buffer of %llu bytes",
            (number)count, access->origin.role == ROLE_INSTANCE ? "elements" : "vertices", shape->stride,
            (number)access->source_offset + field->offset, (number)buffer->size);
    }
    finding_end(finding);
    return true;
}

static void on_short_binding(struct command *command, const struct resource *resource,
                             const struct buffer *buffer, struct range bound)
{
    /* GL rounds a block's size up to 16 bytes, and programs bind the size of their own struct. */
    enum { PADDING = 16 };
    if ((buffer && range_size(bound) && range_size(bound) + PADDING > resource->least_size &&
         (!resource->shape || resource->shape->width <= range_size(bound))) ||
        command->context->group->partial || command->context->traits.robust)
        return;
    struct finding_key key = finding_key(RULE_BINDING_TOO_SMALL, command_stack(command), buffer);
    key.more = resource->name;
    struct finding *finding = finding_begin(command->context, command->call, key);
    if (!finding)
        return;
    const char *kind = resource->role == ROLE_UNIFORM   ? "uniform block"
                       : resource->role == ROLE_STORAGE ? "storage block"
                                                        : "atomic counter buffer";
    SAY(finding->detail, "%s", kind);
    if (resource->name)
        SAY(finding->detail, " \"%s\"", resource->name);
    SAY(finding->detail, " needs %u bytes at binding %u, which has ", resource->least_size,
        resource->binding);
    if (buffer) {
        finding_set_buffer(finding, buffer, bound);
        SAY(finding->detail, "only %llu", (number)range_size(bound));
    } else {
        SAY(finding->detail, "no buffer");
        SAY(finding->fix,
            "bind a buffer there with glBindBufferBase, or give the block the binding point that was meant");
        enum target target = TARGET_UNIFORM + resource->role - ROLE_UNIFORM;
        finding_set_deletion(finding, indexed_binding(command->context, target, resource->binding)->deletion);
    }
    finding_end(finding);
}

const struct check bounds_check = {.outside = on_outside, .short_binding = on_short_binding};
