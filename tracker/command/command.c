#include "tracker/command/command.h"
#include "tracker/command/checks.h"
#include "tracker/command/validate.h"
#include "tracker/command/watch.h"
#include "tracker/memory/contents.h"
#include "tracker/memory/mapping.h"
#include "tracker/memory/memory.h"
#include "tracker/order/writers.h"

void command_add_bound(struct command *command, struct buffer *buffer, enum role role, struct range range,
                       bool writes)
{
    range = range_clip(range, buffer_range(buffer));
    struct access *access =
        command_add(command, buffer, role, NULL, lesser(range.begin, buffer->size), range_size(range));
    access->bound = true;
    access->origin.flags = writes ? ACCESS_WRITES | ACCESS_LIKELY : 0;
}

/* Cuts a piece down to the elements that lie inside the buffer. */
static void fit(struct access *access)
{
    struct piece *piece = &access->piece;
    uint64_t size = access->buffer->size, stride = shape_stride(access->origin.shape),
             width = access->origin.shape ? access->origin.shape->width : 1;
    piece->length = piece->begin + width > size ? 0 : (size - piece->begin - width) / stride * stride + width;
}

/* Uploads and clears are barred only from the mapped range. Of the feedback buffers, only the first is
 * certain to be written. */
static bool needs_unmapped(const struct origin *origin)
{
    return origin->role != ROLE_UPLOAD && origin->role != ROLE_CLEAR &&
           !(origin->role == ROLE_FEEDBACK && origin->slot);
}

/* One mistake gives one finding, so a command that is at fault keeps only its writes. */
static OUT_OF_LINE void judge_unusual(struct command *command)
{
    struct access *first = command->accesses, *end = first + command->count;
    bool at_fault = false;
    for (struct access *access = first; !at_fault && access < end; access++)
        at_fault = !access->buffer->unknown && needs_unmapped(&access->origin) &&
                   !validate_unmapped(command->context, access->buffer, command->call);
    for (struct access *access = first; access < end; access++) {
        if (access->buffer->unknown || (at_fault && buffer_is_mapped_without_persistent(access->buffer))) {
            access->piece.length = 0;
        } else if (piece_range(&access->piece).end > access->buffer->size) {
            FOR_EACH_CHECK (id, outside)
                at_fault = at_fault || checks[id]->outside(command, access);
            fit(access);
        } else if (!at_fault && access->origin.role >= ROLE_INDEX && access->origin.role <= ROLE_PARAMETER) {
            checks_access(command, access); /* bad indices or arguments explain what they point at */
            at_fault = access->reported;
        }
    }
    for (struct access *access = first; at_fault && access < end; access++)
        if (!(access->origin.flags & ACCESS_WRITES))
            access->piece.length = 0;
}

/* Drivers carry an upload out at once where they can, so reading it back waits for nothing. */
static bool is_output(const struct access *access)
{
    return UNLIKELY(access->origin.flags & ACCESS_WRITES) && access->origin.role != ROLE_UPLOAD;
}

void command_submit(struct command *command)
{
    struct access *first = command->accesses, *end = first + command->count;
    bool unusual = false, mapped = false;
    uint64_t output = command->output;
    for (const struct access *access = first; access < end; access++) {
        const struct buffer *buffer = access->buffer;
        unusual |= buffer_is_mapped_without_persistent(buffer) || buffer->unknown ||
                   piece_range(&access->piece).end > buffer->size;
        mapped |= buffer->watched;
        if (is_output(access))
            output =
                hash_bytes((const uint64_t[]){output, buffer->id, access->piece.begin, access->piece.length},
                           4 * sizeof output) |
                UINT64_C(1) << 32;
    }
    timeline_note_output(command->timeline, output);
    if (UNLIKELY(command->context->group->unseen_uses | host_calls_unseen))
        mapping_publish_all(command->context->group);
    if (UNLIKELY(unusual))
        judge_unusual(command);
    CHECKS(command, command);
    if (mapped && (!command->watched || command->context->afterwork)) /* a watched command comes twice */
        totals_add(&command->context->totals->mapped_commands);
    for (struct access *access = first; access < end; access++) {
        if (UNLIKELY(!access->piece.length)) {
            contents_release_access(access);
            continue;
        }
        if (LIKELY(access->origin.knowledge != WATCHED))
            checks_access(command, access);
        if (is_output(access))
            writers_note(access->buffer, command->timeline, piece_range(&access->piece));
        memory_record(command, access);
        contents_release_access(access);
    }
}

void command_show(struct context *context, struct buffer *buffer, enum role role, struct range range,
                  bool writes, struct call call)
{
    struct command *command = command_number(context, call);
    command_add(command, buffer, role, NULL, range.begin, range_size(range))->origin.flags =
        writes ? ACCESS_WRITES : 0;
    CHECKS(command, command);
}

void command_forwarded(struct context *context, struct call call)
{
    context->afterwork = false;
    if (context->command->watched)
        watch_collect(context->command);
    context->afterwork = false;
    memory_after_command(context, call);
}
