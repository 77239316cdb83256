#include "tracker/command/storage.h"
#include "tracker/base/clock.h"
#include "tracker/command/checks.h"
#include "tracker/command/command.h"
#include "tracker/command/validate.h"
#include "tracker/memory/contents.h"
#include "tracker/memory/mapping.h"
#include "tracker/memory/memory.h"
#include "tracker/memory/store.h"
#include "tracker/order/writers.h"
#include "tracker/state/vertex_array.h"

static void drop_store(struct buffer *buffer, uint64_t size)
{
    memory_drop_store(buffer, size);
    writers_forget(buffer);
    buffer->map_access = 0;
    buffer->stray_map = false;
}

static void specify(struct context *context, struct buffer *buffer, struct buffer_key key, uint64_t size,
                    const void *data, GLbitfield flags, struct call call)
{
    struct command *command = command_number(context, call);
    mapping_note_end(buffer, call);
    drop_store(buffer, size);
    if (buffer->creation) {
        buffer->orphanings += buffer->size != 0;
    } else {
        buffer->creation = command_stack(command);
        buffer->created_ns = clock_ns();
        buffer->first_frame = context->group->frame;
        buffer->first_fence = context->group->fences;
    }
    buffer->streamed += data ? size : 0;
    buffer->size = size;
    buffer->flags = flags;
    if (buffer == context->vertex_array->elements || buffer == bound_buffer(context, TARGET_DRAW_INDIRECT))
        contents_expect(buffer);
    contents_respecify(buffer, data);
    CHECKS_OF(buffer, discard, command, buffer, (struct range){0, UINT64_MAX});
    if (data)
        CHECKS_OF(buffer, publish, command, buffer, buffer_range(buffer));
    if (key.by == BY_TARGET && key.value == GL_EXTERNAL_VIRTUAL_MEMORY_BUFFER_AMD && data && size &&
        context->traits.pinned_memory) {
        memory_synchronize(command, buffer, buffer_range(buffer), GL_MAP_PERSISTENT_BIT);
        totals_add(&context->totals->mappings);
        mapping_pin(command, buffer, data);
    }
}

/* With errors off, the driver may have carried out an invalid call in any way. */
static void note_rejected(const struct context *context, struct buffer *buffer)
{
    if (context->traits.no_error)
        storage_share(buffer);
}

GLbitfield storage_immutable(struct context *context, struct buffer_key key, int64_t size, const void *data,
                             GLbitfield flags, struct call call)
{
    struct buffer *buffer = buffer_find(context, key, call);
    if (!buffer || !validate_immutable_storage(context, buffer, size, flags, call)) {
        note_rejected(context, buffer);
        return flags;
    }
    specify(context, buffer, key, size, data, flags, call);
    buffer->immutable = true;
    buffer->read_bit_added = context->traits.uncached_writes &&
                             (flags & (GL_MAP_READ_BIT | GL_MAP_PERSISTENT_BIT)) == GL_MAP_PERSISTENT_BIT;
    return flags | (buffer->read_bit_added ? GL_MAP_READ_BIT : 0);
}

void storage_mutable(struct context *context, struct buffer_key key, int64_t size, const void *data,
                     GLenum usage, struct call call)
{
    struct buffer *buffer = buffer_find(context, key, call);
    if (buffer && validate_mutable_storage(context, buffer, size, usage, call))
        specify(context, buffer, key, size, data, MUTABLE_FLAGS, call);
    else
        note_rejected(context, buffer);
}

void storage_share(struct buffer *buffer)
{
    if (!buffer || (buffer->view && buffer->view->stand_in)) /* the program is still writing to that */
        return;
    drop_store(buffer, buffer->size);
    store_share(buffer);
    buffer->unknown = buffer->created = true;
}
