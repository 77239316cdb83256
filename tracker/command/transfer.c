#include "tracker/command/transfer.h"
#include "tracker/access/formats.h"
#include "tracker/command/checks.h"
#include "tracker/command/command.h"
#include "tracker/command/proof.h"
#include "tracker/command/validate.h"
#include "tracker/memory/contents.h"
#include "tracker/memory/memory.h"
#include "tracker/memory/pages.h"
#include "tracker/memory/stand_in.h"

static struct access *add_write(struct command *command, struct buffer *buffer, enum role role,
                                int64_t offset, int64_t size)
{
    struct access *access = command_add(command, buffer, role, NULL, offset, size);
    access->origin.flags = ACCESS_WRITES;
    return access;
}

void transfer_upload(struct context *context, struct buffer_key key, int64_t offset, int64_t size,
                     const void *data, struct call call)
{
    struct buffer *buffer = buffer_find(context, key, call);
    if (!buffer || !validate_upload(context, buffer, offset, size, call) || !data)
        return;
    struct command *command = command_begin(context, call);
    buffer->streamed += size;
    add_write(command, buffer, ROLE_UPLOAD, offset, size)->data = data;
    command_submit(command);
}

bool transfer_download(struct context *context, struct buffer_key key, int64_t offset, int64_t size,
                       struct call call)
{
    struct buffer *buffer = buffer_resolve(context, key, call);
    if (!buffer || !validate_range(context, buffer, offset, size, call) ||
        !validate_unmapped(context, buffer, call))
        return false;
    if (size > 0 && !buffer->unknown)
        command_show(context, buffer, ROLE_DOWNLOAD, (struct range){offset, offset + size}, false, call);
    pages_unseal(buffer->view, (struct range){offset, offset + size});
    stand_in_copy_back(buffer->view, (struct range){offset, offset + size});
    return size;
}

void transfer_downloaded(struct context *context, struct buffer_key key, int64_t offset, int64_t size,
                         uint64_t blocked_ns)
{
    struct buffer *buffer = buffer_peek(context, key);
    struct range range = {offset, offset + size};
    if (!buffer || buffer->unknown) {
        context_presume(context);
        return;
    }
    context_read_back(context, buffer, range, blocked_ns);
    if (buffer->watched)
        FOR_EACH_USE (use, buffer, range)
            if (use->origin.role == ROLE_UPLOAD && use->timeline == context->timeline &&
                !(use->origin.flags & USE_CLEARED))
                memory_retire(use, 0);
}

void transfer_copy(struct context *context, struct buffer_key from, struct buffer_key to, int64_t from_offset,
                   int64_t to_offset, int64_t size, struct call call)
{
    struct buffer *source = buffer_resolve(context, from, call),
                  *target = source ? buffer_resolve(context, to, call) : NULL;
    if (!target || !validate_copy(context, source, target, from_offset, to_offset, size, call))
        return;
    struct command *command = command_begin(context, call);
    command_add(command, source, ROLE_COPY_SOURCE, NULL, from_offset, size);
    struct access *access = add_write(command, target, ROLE_COPY_TARGET, to_offset, size);
    struct range range = {from_offset, from_offset + size};
    if (target->contents && !source->unknown)
        access->data = contents_peek(source, range);
    command_submit(command);
    if (range_overlaps(range, source->computed) && !target->unknown)
        contents_lose(target, (struct range){to_offset, to_offset + size});
}

void transfer_clear(struct context *context, struct buffer_key key, GLenum format, int64_t offset,
                    int64_t size, struct call call)
{
    struct buffer *buffer = buffer_find(context, key, call);
    if (!buffer)
        return;
    size = size == WHOLE_BUFFER && !offset ? (int64_t)buffer->size : size;
    if (!validate_clear(context, buffer, format_texel_size(format), offset, size, call))
        return;
    struct command *command = command_begin(context, call);
    add_write(command, buffer, ROLE_CLEAR, offset, size);
    command_submit(command);
}

void transfer_invalidate(struct context *context, GLuint name, int64_t offset, int64_t size, struct call call)
{
    struct buffer *buffer = buffer_find(context, (struct buffer_key){BY_NAME, name}, call);
    if (!buffer)
        return;
    size = size == WHOLE_BUFFER && !offset ? (int64_t)buffer->size : size;
    struct command *command = command_number(context, call);
    if (validate_part(context, buffer, offset, size, call))
        CHECKS_OF(buffer, discard, command, buffer, (struct range){offset, offset + size});
}

void transfer_query(struct context *context, struct buffer *buffer, GLenum what, int64_t offset,
                    unsigned size, struct call call)
{
    if (!buffer || !validate_range(context, buffer, offset, size, call))
        return;
    struct command *command = command_begin(context, call);
    add_write(command, buffer, ROLE_QUERY, offset, size)->origin.flags |=
        what == GL_QUERY_RESULT_NO_WAIT ? ACCESS_LIKELY : 0;
    command_submit(command);
}
