#include "tracker/command/map.h"
#include "tracker/command/checks.h"
#include "tracker/command/command.h"
#include "tracker/command/proof.h"
#include "tracker/command/validate.h"
#include "tracker/memory/compare.h"
#include "tracker/memory/hunt.h"
#include "tracker/memory/mapping.h"
#include "tracker/memory/memory.h"
#include "tracker/memory/probe.h"
#include "tracker/memory/stand_in.h"
#include "tracker/memory/store.h"

enum { INVALIDATES = GL_MAP_INVALIDATE_RANGE_BIT | GL_MAP_INVALIDATE_BUFFER_BIT };

GLbitfield map_access_bits(GLenum access)
{
    return access == GL_READ_ONLY    ? GL_MAP_READ_BIT
           : access == GL_WRITE_ONLY ? GL_MAP_WRITE_BIT
           : access == GL_READ_WRITE ? GL_MAP_READ_BIT | GL_MAP_WRITE_BIT
                                     : 0;
}

void map_validate(struct context *context, struct map_request *request)
{
    struct buffer *buffer = buffer_find(context, request->key, request->call);
    if (!buffer)
        return;
    store_unseal(buffer);
    if (request->length == WHOLE_BUFFER && !request->offset)
        request->length = (int64_t)buffer->size;
    request->must_fail = buffer->read_bit_added && request->access & GL_MAP_READ_BIT &&
                         !validate_access_flags(request->access) && request->offset >= 0 &&
                         request->length >= 0;
    request->valid =
        validate_map(context, buffer, request->offset, request->length, request->access, request->call);
}

void *map_begin(struct context *context, const struct map_request *request, void *pointer)
{
    struct buffer *buffer = pointer ? buffer_peek(context, request->key) : NULL;
    GLbitfield access = request->access;
    if (!buffer)
        return pointer;
    if (!request->valid || buffer->map_access) {
        buffer->stray_map = !buffer->map_access;
        return pointer;
    }
    struct range range = {request->offset, request->offset + request->length};
    if (!(access & (GL_MAP_INVALIDATE_BUFFER_BIT | GL_MAP_UNSYNCHRONIZED_BIT | GL_MAP_PERSISTENT_BIT)))
        command_show(context, buffer, ROLE_MAP, range, access & GL_MAP_WRITE_BIT, request->call);
    if (!(access & (INVALIDATES | GL_MAP_UNSYNCHRONIZED_BIT)))
        context_read_back(context, buffer, buffer_range(buffer), 0);
    struct command *command = command_number(context, request->call);
    memory_synchronize(command, buffer, range, access);
    if (access & INVALIDATES)
        CHECKS_OF(buffer, discard, command, buffer,
                  access & GL_MAP_INVALIDATE_BUFFER_BIT ? buffer_range(buffer) : range);
    buffer->orphanings += (access & GL_MAP_INVALIDATE_BUFFER_BIT) != 0;
    buffer->map_access = access;
    buffer->mapped = range;
    buffer->routine = false;
    totals_add(&context->totals->mappings);
    if (buffer->view) /* it is pinned */
        return pointer;

    bool probes_reads = mapping_begin(command, buffer, pointer);
    CHECKS(map, command, buffer);
    pointer = buffer->view->base + range.begin;
    if (UNLIKELY(probes_reads))
        probe_reads(buffer);
    probe_arm(context->group);
    if (hunt_is_on(buffer))
        hunt_rearm(context);
    return pointer;
}

void *map_own_pointer(const struct buffer *buffer)
{
    const struct view *view = buffer ? buffer->view : NULL;
    return view && view->base != view->driver_base ? view->base + view->range.begin : NULL;
}

void *map_rescue(struct group *group, GLuint name, bool ends)
{
    struct buffer *buffer = buffer_named(group, name);
    stand_in_rescue(buffer ? buffer->view : NULL, ends);
    return map_own_pointer(buffer);
}

void map_flush(struct context *context, struct buffer_key key, int64_t offset, int64_t length,
               struct call call)
{
    struct buffer *buffer = buffer_find(context, key, call);
    if (!buffer || buffer->stray_map)
        return;
    const struct view *view = buffer->view;
    struct range range = {buffer->mapped.begin + offset, buffer->mapped.begin + offset + length};
    /* A flush that GL refuses has its own finding, and stands for one of the whole map, even if that has
     * ended. */
    if (!validate_flush(context, buffer, offset, length, call)) {
        if (view && !(view->access & GL_MAP_FLUSH_EXPLICIT_BIT) && !view_needs_flush(view))
            return;
        range = range_clip(buffer->mapped, buffer_range(buffer));
    }
    if (range_empty(range) || (view && view->pinned))
        return;
    if (view) {
        CHECKS(reveal, buffer, range);
        mapping_flush(context, buffer, range);
    }
    struct command *command = command_number(context, call);
    CHECKS_OF(buffer, publish, command, buffer, range);
    probe_arm(context->group);
}

void map_end(struct context *context, struct buffer_key key, struct call call)
{
    struct buffer *buffer = buffer_find(context, key, call);
    if (!buffer)
        return;
    if (!buffer->stray_map && validate_unmap(context, buffer, call) && !buffer->view->pinned) {
        pages_unseal(buffer->view, buffer->mapped);
        CHECKS(reveal, buffer, buffer->mapped);
        if (buffer->view->window_count)
            compare_in_flight(buffer, buffer->mapped);
        CHECKS_OF(buffer, unmap, buffer);
        struct command *command = command_number(context, call);
        if ((buffer->map_access & (GL_MAP_WRITE_BIT | GL_MAP_FLUSH_EXPLICIT_BIT)) == GL_MAP_WRITE_BIT)
            CHECKS_OF(buffer, publish, command, buffer, buffer->mapped);
        mapping_note_end(buffer, call);
        mapping_unmap(buffer);
    }
    buffer->map_access = 0;
    buffer->stray_map = false;
}
