#include "tracker/command/lookup.h"
#include "tracker/findings/finding.h"

bool buffer_to_attach(struct context *context, GLuint name, bool must_exist, struct call call,
                      struct buffer **buffer)
{
    struct group *group = context->group;
    *buffer = buffer_named(group, name);
    if (LIKELY(!name || (*buffer && (*buffer)->created)))
        return true;
    if (!*buffer && group->partial) {
        *buffer = buffer_reserve(group, name);
        (*buffer)->unknown = true;
    } else if (*buffer ? must_exist : must_exist || context->traits.core) {
        const struct stack *deletion = *buffer ? NULL : finding_deletion_of(group, name);
        finding_no_buffer(
            context, call, deletion,
            *buffer    ? "%u came from glGenBuffers, and is no buffer until it has been bound\nmake it with "
                         "glCreateBuffers, or bind it once first"
            : deletion ? "%u is no longer the name of a buffer"
                       : "%u is not the name of a buffer: it was never generated, or was deleted long ago",
            name);
        return false;
    }
    *buffer = buffer_reserve(group, name);
    return (*buffer)->created = true;
}

struct buffer *buffer_peek(struct context *context, struct buffer_key key)
{
    if (key.by != BY_TARGET)
        return buffer_named(context->group, key.value);
    struct buffer **slot = bindings_slot(context, key.value);
    return slot ? *slot : NULL;
}

struct buffer *buffer_resolve(struct context *context, struct buffer_key key, struct call call)
{
    struct buffer *buffer;
    if (key.by == BY_TARGET) {
        struct buffer **slot = bindings_slot(context, key.value);
        buffer = slot ? *slot : NULL;
        if (!buffer)
            finding_unbound(context, call, key.value);
    } else if (!buffer_to_attach(context, key.value, key.by == BY_NAME, call, &buffer)) {
        return NULL;
    } else if (!buffer) {
        finding_invalid(context, RULE_NO_BUFFER, call, NULL, "0 is not the name of a buffer");
    }
    return buffer;
}

struct buffer *buffer_find(struct context *context, struct buffer_key key, struct call call)
{
    struct buffer *buffer = buffer_resolve(context, key, call);
    return buffer && !buffer->unknown ? buffer : NULL;
}
