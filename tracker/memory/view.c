#include "tracker/memory/view.h"

struct view *view_create(struct command *command, struct buffer *buffer, struct range range,
                         GLbitfield access, const void *pointer)
{
    struct memory *memory = buffer->group->memory;
    struct view *view = memory->spare_view ?: host_alloc(sizeof *view);
    uint8_t *base = (uint8_t *)pointer - range.begin;
    memory->spare_view = NULL;
    *view = (struct view){base, base, range, range, .access = access, .stack = command_stack(command)};
    buffer_hold(&view->buffer, buffer);
    monitor_obtain(buffer);
    DL_APPEND(memory->views, view);
    return buffer->view = view;
}

void view_free(struct view *view)
{
    struct memory *memory = view->buffer->group->memory;
    buffer_hold(&view->buffer, NULL);
    if (memory->spare_view)
        host_free(view, sizeof *view);
    else
        memory->spare_view = view;
}

bool view_touch(struct view *view, int64_t offset, uint64_t size, const struct witness *witness)
{
    view->accused = false;
    view->buffer->group->memory->observer.touched(
        &(struct cpu_access){view, offset, size, witness ? witness->kind : ACCESS_STORE, witness});
    return view->accused;
}
