#include "tracker/map_state.h"
#include "tracker/mapping.h"

struct map_state {
    struct mapping mapping;
    struct flight flight;
};

static const struct map_state zeros;

static void point_at(struct buffer *buffer, struct map_state *state)
{
    buffer->mapping = &state->mapping;
    buffer->flight = &state->flight;
}

void map_state_init(struct buffer *buffer)
{
    point_at(buffer, (struct map_state *)&zeros);
}

ALWAYS_INLINE bool map_state_is_own(const struct buffer *buffer)
{
    return buffer->mapping != &zeros.mapping;
}

void map_state_obtain(struct buffer *buffer)
{
    if (!map_state_is_own(buffer))
        point_at(buffer, host_alloc(sizeof(struct map_state)));
}

void map_state_free(struct buffer *buffer)
{
    if (map_state_is_own(buffer))
        host_free(buffer->mapping, sizeof(struct map_state));
    map_state_init(buffer);
}

/* Turns zeros into what a first, persistent map of the whole buffer leaves. */
static void unpack(struct map_state *state, const struct buffer *buffer, struct idle idle, GLbitfield access)
{
    struct mapping *mapping = &state->mapping;
    mapping->base = idle.base;
    mapping->stack = idle.stack;
    mapping->range = mapping->gl_range = mapping->windows[0] = buffer_range(buffer);
    mapping->window_count = 1;
    mapping->access = mapping->gl_access = access;
    mapping->baseline = mapping_needs_flush(mapping);
    mapping->was_persistent = true;
    state->flight.mirror = idle.mirror;
}

void map_state_pack_last(struct group *group)
{
    struct buffer *buffer = group->mapped ? group->mapped->mapping->prev : NULL;
    if (!buffer || buffer->references > 1 || buffer->locked || buffer->history || buffer->contents ||
        buffer->indexed_uses || !(buffer->mapping->access & GL_MAP_WRITE_BIT) || host_checks.check_reads)
        return;
    const struct mapping *mapping = buffer->mapping;
    struct idle idle = {mapping->base, mapping->stack, buffer->flight->mirror};
    uint8_t access = mapping->access;
    struct map_state woken;
    memset(&woken, 0, sizeof woken);
    unpack(&woken, buffer, idle, access);
    woken.mapping.prev = mapping->prev;
    if (memcmp((const char *)&woken, (const char *)mapping, sizeof woken) != 0)
        return;
    DL_DELETE2(group->mapped, buffer, mapping->prev, mapping->next);
    map_state_free(buffer);
    buffer->idle = idle;
    buffer->idle_access = access;
}

static OUT_OF_LINE void wake(struct buffer *buffer)
{
    map_state_obtain(buffer);
    unpack((struct map_state *)buffer->mapping, buffer, buffer->idle, buffer->idle_access);
    buffer->idle = (struct idle){0};
    buffer->idle_access = 0;
    DL_APPEND2(buffer->group->mapped, buffer, mapping->prev, mapping->next);
}

ALWAYS_INLINE struct buffer *map_state_wake(struct buffer *buffer)
{
    if (buffer && UNLIKELY(buffer->idle_access))
        wake(buffer);
    return buffer;
}
