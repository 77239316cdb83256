/* fetch-out-of-bounds */
#include "tracker/checks/check.h"

static bool on_outside(struct command *command, struct access *access)
{
    const struct buffer *buffer = access->buffer;
    if (!buffer->watched || command->context->traits.robust)
        return false;
    struct range range = piece_range(&access->piece);
    struct finding *finding =
        finding_begin(command->context, command->call,
                      finding_key(RULE_FETCH_OUT_OF_BOUNDS, command_stack(command), buffer));
    if (!finding)
        return true;
    bool is_pointer = buffer->view && range.begin - (uintptr_t)buffer->view->base < buffer->size;
    finding_set_buffer(finding, buffer, (struct range){greater(range.begin, buffer->size), range.end});
    SAY(finding->detail, "the %s lie at bytes %llu..%llu, but the buffer has %llu bytes%s",
        access->origin.role == ROLE_INDEX ? "indices" : "vertices", (unsigned long long)range.begin,
        (unsigned long long)range.end - 1, (unsigned long long)buffer->size,
        is_pointer ? "; the mapped pointer was passed where an offset into the buffer belongs" : "");
    finding_end(finding);
    return true;
}

const struct check bounds_check = {.outside = on_outside};
