#include "tracker/command/validate.h"
#include "tracker/findings/finding.h"
#include "tracker/memory/stand_in.h"

enum {
    READ_WRITE = GL_MAP_READ_BIT | GL_MAP_WRITE_BIT,
    INVALIDATES = GL_MAP_INVALIDATE_RANGE_BIT | GL_MAP_INVALIDATE_BUFFER_BIT,
    NEEDS_STORAGE_FLAG = READ_WRITE | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT,
    STORAGE_FLAGS = NEEDS_STORAGE_FLAG | GL_DYNAMIC_STORAGE_BIT | GL_CLIENT_STORAGE_BIT,
    MAP_ONLY_FLAGS = INVALIDATES | GL_MAP_FLUSH_EXPLICIT_BIT | GL_MAP_UNSYNCHRONIZED_BIT,
    KNOWN_ACCESS = NEEDS_STORAGE_FLAG | MAP_ONLY_FLAGS,
};

/* Reports a broken rule, and is false. */
#define INVALID(rule, ...) (finding_invalid(context, RULE_##rule, call, buffer, __VA_ARGS__), false)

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

static bool check_usage(struct context *context, struct buffer *buffer, GLenum usage, struct call call)
{
    bool valid = usage >= GL_STREAM_DRAW && usage <= GL_DYNAMIC_COPY && (usage & 3) != 3;
    if (!valid)
        finding_invalid(context, RULE_INVALID_STORAGE_FLAGS, call, buffer,
                        "0x%04X is not a usage such as GL_STREAM_DRAW\npass a usage here; flags such as "
                        "GL_MAP_WRITE_BIT are for glBufferStorage",
                        usage);
    return valid;
}

bool validate_immutable_storage(struct context *context, struct buffer *buffer, int64_t size,
                                GLbitfield flags, struct call call)
{
    return check_flags(context, buffer, flags, call) && check_size(context, buffer, size, 1, call) &&
           check_mutable(context, buffer, call);
}

bool validate_mutable_storage(struct context *context, struct buffer *buffer, int64_t size, GLenum usage,
                              struct call call)
{
    return check_size(context, buffer, size, 0, call) && check_usage(context, buffer, usage, call) &&
           check_mutable(context, buffer, call);
}

bool validate_range(struct context *context, struct buffer *buffer, int64_t offset, int64_t size,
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

bool validate_unmapped(struct context *context, struct buffer *buffer, struct call call)
{
    if (LIKELY(!buffer_is_mapped_without_persistent(buffer)))
        return true;
    /* Drivers often let this pass, and then the command must find what the program wrote. */
    stand_in_copy_back(buffer->view, buffer->mapped);
    return INVALID(USE_WHILE_MAPPED, "the buffer is mapped without PERSISTENT; unmap it before GL uses it");
}

bool validate_part(struct context *context, struct buffer *buffer, int64_t offset, int64_t size,
                   struct call call)
{
    return validate_range(context, buffer, offset, size, call) &&
           (!range_overlaps((struct range){offset, offset + size}, buffer->mapped) ||
            validate_unmapped(context, buffer, call));
}

bool validate_upload(struct context *context, struct buffer *buffer, int64_t offset, int64_t size,
                     struct call call)
{
    return validate_part(context, buffer, offset, size, call) &&
           (buffer->flags & GL_DYNAMIC_STORAGE_BIT ||
            INVALID(SUBDATA_WITHOUT_DYNAMIC_STORAGE,
                    "updating immutable storage needs the DYNAMIC_STORAGE flag"));
}

bool validate_copy(struct context *context, struct buffer *source, struct buffer *target, int64_t from,
                   int64_t to, int64_t size, struct call call)
{
    const struct buffer *buffer = source;
    if (!validate_range(context, source, from, size, call) ||
        !validate_range(context, target, to, size, call) || !validate_unmapped(context, source, call) ||
        !validate_unmapped(context, target, call))
        return false;
    if (source == target && !source->unknown && from < to + size && to < from + size)
        return INVALID(RANGE_OUT_OF_BOUNDS,
                       "the %lld bytes at %lld and at %lld overlap, in a copy within one buffer\ncopy "
                       "through a second buffer, or in pieces that do not overlap",
                       (long long)size, (long long)from, (long long)to);
    return size >= 0;
}

bool validate_clear(struct context *context, struct buffer *buffer, unsigned texel, int64_t offset,
                    int64_t size, struct call call)
{
    if (!validate_part(context, buffer, offset, size, call) || !texel)
        return false;
    return !(offset % texel || size % texel) ||
           INVALID(RANGE_OUT_OF_BOUNDS,
                   "offset %lld and size %lld must be multiples of the format's %u bytes\nclear whole "
                   "elements, or pass a smaller format such as GL_R8UI",
                   (long long)offset, (long long)size, texel);
}

const char *validate_access_flags(GLbitfield access)
{
    if (access & ~KNOWN_ACCESS)
        return "the access flags have bits that no map takes";
    if (!(access & READ_WRITE))
        return "a map needs READ or WRITE access";
    if (access & GL_MAP_READ_BIT && access & (INVALIDATES | GL_MAP_UNSYNCHRONIZED_BIT))
        return "READ cannot be combined with INVALIDATE_RANGE, INVALIDATE_BUFFER or UNSYNCHRONIZED";
    if (access & GL_MAP_FLUSH_EXPLICIT_BIT && !(access & GL_MAP_WRITE_BIT))
        return "FLUSH_EXPLICIT needs WRITE";
    return NULL;
}

static const char *bit_name(GLbitfield bits)
{
    return bits & GL_MAP_READ_BIT         ? "READ"
           : bits & GL_MAP_WRITE_BIT      ? "WRITE"
           : bits & GL_MAP_PERSISTENT_BIT ? "PERSISTENT"
                                          : "COHERENT";
}

bool validate_map(struct context *context, struct buffer *buffer, int64_t offset, int64_t length,
                  GLbitfield access, struct call call)
{
    const char *fault = validate_access_flags(access);
    GLbitfield missing = access & NEEDS_STORAGE_FLAG & ~buffer->flags;
    if (fault)
        return INVALID(INVALID_MAP_FLAGS, "%s (access 0x%X)", fault, access);
    if (!validate_range(context, buffer, offset, length, call))
        return false;
    if (!length)
        return INVALID(RANGE_OUT_OF_BOUNDS, "a range of 0 bytes cannot be mapped");
    if (missing)
        return INVALID(
            MAP_ACCESS_MISMATCH,
            buffer->immutable
                ? "the map asks for %s, which the storage flags lack"
                : "the map asks for %s, which needs storage from glBufferStorage, not glBufferData",
            bit_name(missing));
    return !buffer->map_access || INVALID(ALREADY_MAPPED, "the buffer is mapped already; unmap it first");
}

bool validate_flush(struct context *context, struct buffer *buffer, int64_t offset, int64_t length,
                    struct call call)
{
    uint64_t mapped = range_size(buffer->mapped);
    if (!buffer->map_access)
        return INVALID(NOT_MAPPED, "the buffer is not mapped, so there is nothing to flush");
    if (!(buffer->map_access & GL_MAP_FLUSH_EXPLICIT_BIT))
        return INVALID(FLUSH_WITHOUT_EXPLICIT, "a flush needs a map with FLUSH_EXPLICIT");
    return (offset >= 0 && length >= 0 && (uint64_t)offset + length <= mapped) ||
           INVALID(RANGE_OUT_OF_BOUNDS, "offset %lld and length %lld do not fit the %llu mapped bytes%s",
                   (long long)offset, (long long)length, (unsigned long long)mapped,
                   offset && buffer->mapped.begin
                       ? "; a flush counts from the start of the mapping, not of the buffer"
                       : "");
}

bool validate_unmap(struct context *context, struct buffer *buffer, struct call call)
{
    return buffer->map_access ||
           INVALID(NOT_MAPPED, "the buffer is not mapped, so there is nothing to unmap");
}
