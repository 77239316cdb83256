#include "tracker/state/buffer.h"

enum { LABEL_SIZE = sizeof((struct finding *)0)->label };

struct buffer *buffer_reserve(struct group *group, GLuint name)
{
    static uint64_t last_id;
    struct buffer *buffer = names_obtain(&group->buffers, name, sizeof *buffer);
    if (!buffer->references) {
        buffer->group = group;
        buffer->name = name;
        buffer->references = buffer->holds = 1;
        buffer->id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
        buffer->flags = MUTABLE_FLAGS;
    }
    return buffer;
}

void buffers_generate(struct group *group, GLsizei count, const GLuint *names, bool create)
{
    for (GLsizei i = 0; names && i < count; i++)
        if (names[i])
            buffer_reserve(group, names[i])->created |= create;
}

void buffer_set_label(struct buffer *buffer, const char *label, size_t length)
{
    if (!buffer)
        return;
    if (buffer->label)
        host_free(buffer->label, strlen(buffer->label) + 1);
    length = label ? strnlen(label, lesser(length, LABEL_SIZE - 1)) : 0;
    buffer->label = length ? memcpy(host_alloc(length + 1), label, length) : NULL;
}

void buffer_refer(struct buffer **slot, struct buffer *buffer)
{
    struct buffer *old = *slot;
    if (buffer)
        buffer->references++;
    *slot = buffer;
    if (old && !--old->references)
        LL_PREPEND2(old->group->unreferenced, old, next_unreferenced);
}

void buffer_hold(struct buffer **slot, struct buffer *buffer)
{
    struct buffer *old = *slot;
    if (buffer)
        buffer->holds++;
    *slot = buffer;
    if (old && !--old->holds) {
        buffer_set_label(old, NULL, 0);
        host_free(old, sizeof *old);
    }
}
