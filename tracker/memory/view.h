/* A view is the CPU's way into a buffer: the pointer that the program holds, which need not be the driver's.
 * It can outlive its mapping, and even its buffer, so that a stale pointer still leads to it. */
#ifndef TRACKER_MEMORY_VIEW_H
#define TRACKER_MEMORY_VIEW_H

#include "tracker/memory/monitor.h"

enum { MAX_WINDOWS = 2 };

struct view {
    /* Both pointers are moved back to offset 0 of the buffer, and are meaningful only inside `range`. */
    uint8_t *base, *driver_base;
    struct range range;
    struct range present; /* the part that the program can have touched: all, but in a sparse stand-in */
    struct range windows[MAX_WINDOWS]; /* the parts that are compared, in order */
    GLbitfield access;
    uint8_t window_count;
    bool baseline; /* the mirror also holds the bytes that are not in flight */
    bool pinned;   /* the program's own memory, which needs no map call */
    bool ended;
    struct buffer *buffer; /* held */
    const struct stack *stack;
    struct range flushed; /* hull of the explicit flushes */

    struct call end_call; /* the unmap or the new store; no name where the buffer was deleted */
    const struct stack *end_stack;
    uint32_t end_frame;

    struct block *block;   /* where the pointer leads; NULL where that is the driver's own memory */
    bool stand_in;         /* the driver has other memory */
    bool sparse, on_trial; /* sparse.h, like the next */
    uint32_t calls_before;
    bool seals;   /* stand_in.c */
    bool accused; /* a check sets this when it reports the access that it is told of */
    bool probed;  /* probe.c, like the next three */
    struct range unprobed;
    uint32_t sample_steps, read_steps;
    struct pages *pages;         /* pages.c */
    struct inference *inference; /* infer.c */
    bool shares_pages;           /* pages.h */
    struct view *next_sharing;
    bool spare_traps;            /* guard.c: only a hunt may protect its pages */
    struct witness interruption; /* fault.c: the last store that a signal handler made inside the tracker */
    int64_t interrupted_offset;
    struct view *prev, *next;
};

/* Makes it the buffer's. `pointer` is the driver's, to the first byte of `range`. */
struct view *view_create(struct command *command, struct buffer *buffer, struct range range,
                         GLbitfield access, const void *pointer);
/* Call once it has ended. */
void view_free(struct view *view);
/* Tells the checks of an access, or with no witness of changed bytes. Returns whether they reported it. */
bool view_touch(struct view *view, int64_t offset, uint64_t size, const struct witness *witness);

/* These bytes may need the protection of probe.h, and not have it. */
static inline void view_probe_later(struct view *view, struct range bytes)
{
    if (LIKELY(!view || !view->probed))
        return;
    view->unprobed = range_hull(view->unprobed, bytes);
    view->buffer->group->memory->unprobed = true;
}

/* Whether the buffer has a mapping of which something is compared. */
static inline bool view_is_compared(const struct buffer *buffer)
{
    return buffer->view && buffer->view->window_count;
}

/* The access flags of the buffer's view; 0 without one. */
static inline GLbitfield view_access(const struct buffer *buffer)
{
    return buffer->view ? buffer->view->access : 0;
}

static inline bool view_needs_flush(const struct view *view)
{
    const GLbitfield writes = GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT;
    return (view->access & (writes | GL_MAP_COHERENT_BIT)) == writes;
}

static inline bool view_holds(const struct view *view, int64_t offset)
{
    return (uint64_t)offset - view->range.begin < range_size(view->range);
}

/* Whether the pointer may be used like this at all, whatever is in flight. */
static inline bool view_permits(const struct cpu_access *access)
{
    const struct view *view = access->view;
    return !view->ended && view_holds(view, access->offset) &&
           view->access & (access->kind == ACCESS_LOAD ? GL_MAP_READ_BIT : GL_MAP_WRITE_BIT);
}

#endif
