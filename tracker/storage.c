#include "tracker/storage.h"
#include "tracker/bounce.h"
#include "tracker/finding.h"
#include "tracker/flight.h"
#include "tracker/guard.h"
#include "tracker/history.h"
#include "tracker/hunt.h"
#include "tracker/indices.h"
#include "tracker/lanes.h"
#include "tracker/map_state.h"
#include "tracker/mapping.h"
#include "tracker/mirror.h"
#include "tracker/pixels.h"
#include "tracker/stale.h"
#include "tracker/state/vertex_array.h"

enum {
    READ_WRITE = GL_MAP_READ_BIT | GL_MAP_WRITE_BIT,
    STORAGE_FLAGS = MUTABLE_FLAGS | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT | GL_CLIENT_STORAGE_BIT,
    MAP_ONLY_FLAGS = GL_MAP_INVALIDATE_RANGE_BIT | GL_MAP_INVALIDATE_BUFFER_BIT | GL_MAP_FLUSH_EXPLICIT_BIT |
                     GL_MAP_UNSYNCHRONIZED_BIT,
};

static bool is_small(const struct buffer *buffer)
{
    return buffer->size < ALWAYS_GUARDED;
}

static void drop_store(struct buffer *buffer)
{
    stale_end(buffer);
    mapping_conclude(buffer);
    mapping_end(buffer);
    flight_clear_all(buffer);
    if (!map_state_is_own(buffer))
        return;
    buffer->flight->cursor = 0;
    buffer->mapping->unflushed = buffer->mapping->written = buffer->flight->shader_written =
        (struct range){0};
}

void storage_release(struct buffer *buffer)
{
    drop_store(buffer);
    history_free(buffer);
    indices_free(buffer);
    if (!map_state_is_own(buffer))
        return;
    mirror_free(buffer);
    lanes_free(buffer);
    hunt_free(buffer);
    buffer->group->small_paged -= buffer->mapping->own_pages && is_small(buffer);
}

static void specify(struct context *context, struct buffer *buffer, uint64_t size, const void *data,
                    GLbitfield flags, struct call call)
{
    struct group *group = context->group;
    bool first_indices = !buffer->creation && data && size && buffer == context->vertex_array->elements;
    drop_store(buffer);
    if (size != buffer->size)
        mirror_free(buffer);
    if (buffer->creation) {
        buffer->orphanings += buffer->size != 0;
    } else {
        buffer->creation = site_stack(group, call, false);
        buffer->creation_pc = call.pc;
        buffer->first_frame = group->frame;
        buffer->first_fence = group->fences;
    }
    buffer->streamed += data ? size : 0;
    buffer->size = size;
    buffer->flags = flags;
    if (!(flags & READ_WRITE))
        buffer->watch = WATCH_NONE;
    else if (buffer->watch == WATCH_NONE)
        buffer->watch = WATCH_HISTORY;
    indices_respecified(buffer, data);
    if (first_indices)
        indices_expected(buffer, data);
}

/* With errors off, the driver may have carried out an invalid call in any way. */
static void note_rejected(const struct context *context, struct buffer *buffer)
{
    if (context->traits.no_error)
        storage_share(buffer);
}

static bool check_mutable(struct context *context, struct buffer *buffer, struct call call)
{
    if (buffer->immutable)
        finding_invalid(context, RULE_RESPECIFY_IMMUTABLE, call, buffer,
                        "the buffer has immutable storage, which cannot be specified again; delete it and "
                        "make a new one");
    return !buffer->immutable;
}

static bool check_flags(struct context *context, struct buffer *buffer, GLbitfield flags, struct call call)
{
    GLbitfield known = STORAGE_FLAGS | context->traits.extra_storage_flags;
    const char *fault = NULL;
    enum rule rule = RULE_INVALID_STORAGE_FLAGS;
    if (flags & MAP_ONLY_FLAGS) {
        fault = flags & GL_MAP_UNSYNCHRONIZED_BIT ? "UNSYNCHRONIZED is a flag of the map call, not of storage"
                : flags & GL_MAP_FLUSH_EXPLICIT_BIT
                    ? "FLUSH_EXPLICIT is a flag of the map call, not of storage"
                    : "INVALIDATE_RANGE and INVALIDATE_BUFFER are flags of the map call, not of storage";
    } else if (flags & ~known) {
        fault = "the flags have bits that storage does not take";
    } else if (flags & GL_MAP_COHERENT_BIT && !(flags & GL_MAP_PERSISTENT_BIT)) {
        fault = "COHERENT needs PERSISTENT";
        rule = RULE_COHERENT_WITHOUT_PERSISTENT;
    } else if (flags & GL_MAP_PERSISTENT_BIT && !(flags & READ_WRITE)) {
        fault = "PERSISTENT needs READ or WRITE";
    } else if (flags & GL_SPARSE_STORAGE_BIT_ARB && flags & READ_WRITE) {
        fault = "SPARSE_STORAGE cannot be combined with READ or WRITE";
    }
    if (fault)
        finding_invalid(context, rule, call, buffer, "%s (flags 0x%X)", fault, flags);
    return !fault;
}

static bool check_size(struct context *context, struct buffer *buffer, int64_t size, int64_t least,
                       struct call call)
{
    if (size < least)
        finding_invalid(context, RULE_INVALID_STORAGE_SIZE, call, buffer,
                        "the size is %lld, and must be at least %lld", (long long)size, (long long)least);
    return size >= least;
}

static void pin_if_asked(struct context *context, struct buffer *buffer, struct buffer_key key,
                         const void *data, struct call call)
{
    if (key.by == BY_TARGET && key.value == GL_EXTERNAL_VIRTUAL_MEMORY_BUFFER_AMD && data && buffer->size &&
        context->traits.pinned_memory)
        mapping_pin(context, buffer, data, call);
}

GLbitfield storage_immutable(struct context *context, struct buffer_key key, int64_t size, const void *data,
                             GLbitfield flags, struct call call)
{
    struct buffer *buffer = buffer_find(context, key, call);
    if (!buffer)
        return flags;
    if (!check_flags(context, buffer, flags, call) || !check_size(context, buffer, size, 1, call) ||
        !check_mutable(context, buffer, call)) {
        note_rejected(context, buffer);
        return flags;
    }
    specify(context, buffer, size, data, flags, call);
    buffer->immutable = true;
    pin_if_asked(context, buffer, key, data, call);
    buffer->read_bit_added = context->traits.uncached_writes &&
                             (flags & (GL_MAP_READ_BIT | GL_MAP_PERSISTENT_BIT)) == GL_MAP_PERSISTENT_BIT;
    return flags | (buffer->read_bit_added ? GL_MAP_READ_BIT : 0);
}

static bool check_usage(struct context *context, struct buffer *buffer, GLenum usage, struct call call)
{
    bool valid = usage >= GL_STREAM_DRAW && usage <= GL_DYNAMIC_COPY && (usage & 3) != 3;
    if (!valid)
        finding_invalid(context, RULE_INVALID_STORAGE_FLAGS, call, buffer,
                        "0x%04X is not a usage such as GL_STREAM_DRAW", usage);
    return valid;
}

void storage_mutable(struct context *context, struct buffer_key key, int64_t size, const void *data,
                     GLenum usage, struct call call)
{
    struct buffer *buffer = buffer_find(context, key, call);
    if (!buffer)
        return;
    if (!check_size(context, buffer, size, 0, call) || !check_usage(context, buffer, usage, call) ||
        !check_mutable(context, buffer, call)) {
        note_rejected(context, buffer);
        return;
    }
    specify(context, buffer, size, data, MUTABLE_FLAGS, call);
    pin_if_asked(context, buffer, key, data, call);
}

bool storage_wants_pages(const struct context *context, struct buffer *buffer)
{
    enum { MAX_SMALL_PAGED = 1024 }; /* each wastes up to two pages */
    if (!context->traits.software || !buffer || !(buffer->flags & GL_MAP_PERSISTENT_BIT) ||
        buffer->mapping->own_pages)
        return false;
    buffer->pages_refused = is_small(buffer) && context->group->small_paged >= MAX_SMALL_PAGED;
    return !buffer->pages_refused;
}

void storage_has_pages(struct buffer *buffer, const void *pages, size_t size)
{
    if (!buffer || !buffer->immutable || buffer->mapping->own_pages || size < buffer->size)
        return;
    map_state_obtain(buffer);
    buffer->group->small_paged += is_small(buffer);
    buffer->mapping->own_pages = pages;
    buffer->mapping->padding = size - buffer->size;
}

void storage_share(struct buffer *buffer)
{
    if (!buffer || buffer->mapping->bounce) /* the program is still writing to that */
        return;
    drop_store(buffer);
    buffer->watch = WATCH_NONE;
    buffer->unknown = buffer->created = true;
}

bool storage_check_range(struct context *context, struct buffer *buffer, int64_t offset, int64_t size,
                         struct call call)
{
    if (LIKELY(offset >= 0 && size >= 0 && (uint64_t)offset + size <= buffer->size) || buffer->unknown)
        return true;
    finding_invalid(context, RULE_RANGE_OUT_OF_BOUNDS, call, buffer,
                    buffer->creation
                        ? "offset %lld and size %lld do not fit the buffer's %llu bytes"
                        : "offset %lld and size %lld do not fit: the buffer has no storage, so %llu bytes",
                    (long long)offset, (long long)size, (unsigned long long)buffer->size);
    return false;
}

bool storage_check_unlocked(struct context *context, struct buffer *buffer, struct call call)
{
    if (LIKELY(!buffer->locked))
        return true;
    /* Drivers often let this pass, and then the command must find what the program wrote. */
    bounce_copy_back(buffer, buffer->mapping->range);
    finding_invalid(context, RULE_USE_WHILE_MAPPED, call, buffer,
                    "the buffer is mapped without PERSISTENT; unmap it before GL uses it");
    return false;
}

/* Some calls are barred only from the mapped range. */
static bool check_part(struct context *context, struct buffer *buffer, int64_t offset, int64_t size,
                       struct call call)
{
    return storage_check_range(context, buffer, offset, size, call) &&
           (!range_overlaps((struct range){offset, offset + size}, buffer->mapping->gl_range) ||
            storage_check_unlocked(context, buffer, call));
}

static void record(struct context *context, struct buffer *buffer, int64_t offset, int64_t size,
                   struct origin origin)
{
    if (size)
        flight_record(
            context, buffer,
            &(struct access){.origin = origin, .piece = piece_of((struct range){offset, offset + size})});
}

bool storage_transfer(struct context *context, struct buffer *buffer, int64_t offset, int64_t size,
                      struct origin origin)
{
    if (!storage_check_range(context, buffer, offset, size, origin.call) ||
        !storage_check_unlocked(context, buffer, origin.call))
        return false;
    record(context, buffer, offset, size, origin);
    return true;
}

void storage_upload(struct context *context, struct buffer_key key, int64_t offset, int64_t size,
                    const void *data, struct call call)
{
    struct buffer *buffer = buffer_find(context, key, call);
    if (!buffer || !check_part(context, buffer, offset, size, call))
        return;
    if (!(buffer->flags & GL_DYNAMIC_STORAGE_BIT)) {
        finding_invalid(context, RULE_SUBDATA_WITHOUT_DYNAMIC_STORAGE, call, buffer,
                        "updating immutable storage needs the DYNAMIC_STORAGE flag");
        return;
    }
    if (!data)
        return;
    context_count_command(context);
    buffer->streamed += size;
    indices_overwritten(buffer, (struct range){offset, offset + size}, data);
    record(context, buffer, offset, size, context_origin(context, call, ROLE_UPLOAD, USE_WRITES));
}

bool storage_download(struct context *context, struct buffer_key key, int64_t offset, int64_t size,
                      struct call call)
{
    struct buffer *buffer = buffer_find(context, key, call);
    if (!buffer)
        return buffer_peek(context, key);
    if (!storage_check_range(context, buffer, offset, size, call) ||
        !storage_check_unlocked(context, buffer, call))
        return false;
    guard_unseal(buffer, (struct range){offset, offset + size});
    return true;
}

void storage_copy(struct context *context, struct buffer_key from, struct buffer_key to, int64_t from_offset,
                  int64_t to_offset, int64_t size, struct call call)
{
    struct buffer *source = buffer_resolve(context, from, call),
                  *target = source ? buffer_resolve(context, to, call) : NULL;
    if (!target || !storage_check_range(context, source, from_offset, size, call) ||
        !storage_check_range(context, target, to_offset, size, call) ||
        !storage_check_unlocked(context, source, call) || !storage_check_unlocked(context, target, call))
        return;
    if (source == target && !source->unknown && from_offset < to_offset + size &&
        to_offset < from_offset + size) {
        finding_invalid(context, RULE_RANGE_OUT_OF_BOUNDS, call, source,
                        "the %lld bytes at %lld and at %lld overlap, in a copy within one buffer",
                        (long long)size, (long long)from_offset, (long long)to_offset);
        return;
    }
    if (size < 0)
        return;
    context_count_command(context);
    if (!source->unknown)
        record(context, source, from_offset, size, context_origin(context, call, ROLE_COPY_SOURCE, 0));
    if (!target->unknown)
        record(context, target, to_offset, size, context_origin(context, call, ROLE_COPY_TARGET, USE_WRITES));
}

void storage_clear(struct context *context, struct buffer_key key, GLenum format, int64_t offset,
                   int64_t size, struct call call)
{
    struct buffer *buffer = buffer_find(context, key, call);
    if (!buffer)
        return;
    size = size == WHOLE_BUFFER && !offset ? (int64_t)buffer->size : size;
    unsigned element = pixels_texel_size(format);
    if (!check_part(context, buffer, offset, size, call) || !element)
        return;
    if (offset % element || size % element) {
        finding_invalid(context, RULE_RANGE_OUT_OF_BOUNDS, call, buffer,
                        "offset %lld and size %lld must be multiples of the format's %u bytes",
                        (long long)offset, (long long)size, element);
        return;
    }
    context_count_command(context);
    record(context, buffer, offset, size, context_origin(context, call, ROLE_CLEAR, USE_WRITES));
}

void storage_invalidate(struct context *context, GLuint name, int64_t offset, int64_t size, struct call call)
{
    struct buffer *buffer = buffer_find(context, (struct buffer_key){BY_NAME, name}, call);
    if (buffer)
        check_part(context, buffer, offset, size == WHOLE_BUFFER && !offset ? (int64_t)buffer->size : size,
                   call);
}
