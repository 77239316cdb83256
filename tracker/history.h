/* The uses of a buffer whose maps have all synchronized. Most buffers stay that way, so a draw only notes
 * its arguments in a small set; the first unsynchronized map turns the unproven ones into real uses.
 *
 * An indexed draw is noted without looking at its indices: the piece is that of vertex 0, and its `first`
 * is the base vertex. */
#ifndef TRACKER_HISTORY_H
#define TRACKER_HISTORY_H

#include "tracker/state/buffer.h"

struct past_use {
    struct timeline *timeline; /* NULL in an empty slot */
    struct moment moment;
    GLuint index_name;
    uint32_t index_version;
    struct access access;
    struct range cleared; /* invalidated since */
};

struct history {
    struct past_use *last;
    uint32_t capacity;
    /* The latest use that there was no room for. */
    struct timeline *lost_timeline;
    uint64_t lost_step;
    struct past_use uses[];
};

static ALWAYS_INLINE bool history_matches(const struct past_use *past, const struct timeline *timeline,
                                          const struct access *access)
{
    return past->timeline == timeline && past->access.origin.call.pc == access->origin.call.pc &&
           past->access.piece.begin == access->piece.begin &&
           past->access.piece.length == access->piece.length &&
           past->access.piece.first == access->piece.first &&
           past->access.piece.repeat == access->piece.repeat &&
           past->access.piece.index_count == access->piece.index_count &&
           past->access.origin.shape == access->origin.shape &&
           past->access.origin.flags == access->origin.flags &&
           (!access->piece.index_count || (past->access.piece.index_offset == access->piece.index_offset &&
                                           past->index_version == access->index_buffer->version));
}

static inline bool history_is_pending(const struct past_use *past)
{
    return past->timeline && past->moment.step > past->timeline->proven;
}

void history_search(struct context *context, struct buffer *buffer, const struct access *access);

static ALWAYS_INLINE void history_record(struct context *context, struct buffer *buffer,
                                         const struct access *access)
{
    struct history *history = buffer->history;
    if (LIKELY(history && history_matches(history->last, context->timeline, access))) {
        history->last->moment = timeline_now(context->timeline);
        history->last->cleared.end = 0;
    } else {
        history_search(context, buffer, ACCESS_COPY(access));
    }
}

/* Notes that a command's range in this buffer cannot be recorded. */
void history_lose(struct context *context, struct buffer *buffer);
void history_clear(struct buffer *buffer);
void history_clear_range(struct context *context, struct buffer *buffer, struct range range);
void history_free(struct buffer *buffer);
/* Makes the buffer WATCH_FLIGHT. May drop the lock. */
void history_replay(struct context *context, struct buffer *buffer, struct call call);

#endif
