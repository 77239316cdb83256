/* Each buffer's uses, in the order in which they came.
 *
 * A command that is issued again finds its old use, and only renews it. In a watched buffer, the next draw of
 * a stream is appended to the last one's use. That needs no search, because the log remembers where nothing
 * is in flight:
 *
 *     | use A | use B | skipped | use A |  free ...                  | an older use |
 *
 * The index by offset, and the table that finds repeats, take in new uses only when they are next asked.
 * Uses of a watched buffer also queue in their timeline, to be retired; the others are dropped in bulk. */
#ifndef TRACKER_ACCESS_LOG_H
#define TRACKER_ACCESS_LOG_H

#include "tracker/access/use_tree.h"

struct log {
    struct use *uses, *recent;
    struct appends *appends;
    uint64_t bytes, peak; /* in flight */
    uint64_t cursor;      /* where the last use ended */
    uint32_t count, count_limit;
    uint32_t hiding; /* uses that are unsettled or cleared */
    uint32_t bucket_count;
    struct use **buckets, *unhashed, *unindexed;
    struct use_tree index;
    struct use *indexed_uses; /* of watched buffers, which still need this one's indices */
    /* The latest use that was dropped before its proof. */
    struct timeline *lost_timeline;
    uint64_t lost_command;
};

/* A range whose command has completed, kept to draw a buffer's past in a report. */
struct retired_use {
    uint64_t buffer_id;
    struct event event;
};

/* What the logs of a group share. */
struct logs {
    struct use *spare_uses;
    uint32_t unwatched_count, retired_count;
    struct retired_use retired[256];
};

/* For a buffer that is not watched: adds or renews the use, or notes that one could not be kept. */
void log_note(struct timeline *timeline, const struct access *access);
void log_lose(struct buffer *buffer, struct timeline *timeline);
/* Makes the buffer watched, with the uses that `keep` accepts. False if one that is in flight was lost. */
bool log_watch(struct buffer *buffer, bool (*keep)(const struct use *use));

struct use *log_add(struct timeline *timeline, struct moment moment, const struct access *access,
                    const struct stack *stack);
/* The use that an earlier issue of the access left, or NULL. A guess looks only where that is likely. */
struct use *log_find_repeat(const struct timeline *timeline, const struct access *access, bool guess);
void log_renew(struct use *use, const struct stack *stack);
void log_set_flags(struct use *use, unsigned flags);
/* Cuts a use of one run, which a search has found, off at `end`. */
void log_trim(struct use *use, uint64_t end);
void log_detach_indices(struct use *use);
void log_remember_retired(const struct use *use);
void log_remove(struct use *use);
/* Call once the log is empty, if the buffer may get another size. */
void log_reset(struct buffer *buffer);
void log_free(struct buffer *buffer);
void logs_free(struct group *group);

/* The rest of appending is for watched buffers. Whether no use holds a byte of `range`: */
bool log_is_free(struct buffer *buffer, struct range range);
/* Adds the access, whose piece has that range, to an open use, if it is known to be free and continues one.
 * Otherwise NULL. */
struct use *log_append(const struct timeline *timeline, const struct access *access, struct range range,
                       const struct stack *stack);
/* Widens an open use over the access, if only a few free bytes lie between; or NULL. */
struct use *log_widen(const struct timeline *timeline, const struct access *access,
                      const struct stack *stack);
void log_open(struct use *use);
/* Nothing more is appended to this use, or for NULL to any of the buffer's. */
void log_close(struct buffer *buffer, const struct use *use);

struct use *log_first(const struct buffer *buffer, struct range range);

static inline bool log_has_hiding(const struct buffer *buffer)
{
    return buffer->log && UNLIKELY(buffer->log->hiding);
}

/* Visits the uses whose enclosing range overlaps `range`. The body may remove the one that it is given. */
#define FOR_EACH_USE(item, buffer, range)                           \
    for (struct use *item = log_first(buffer, range), *item##_next; \
         item && (item##_next = use_tree_next(item, range), true); item = item##_next)

/* The timeline's uses from the latest back. */
static inline struct use *log_latest(const struct timeline *timeline)
{
    return timeline->uses ? timeline->uses->earlier : NULL;
}
static inline struct use *log_earlier(const struct use *use)
{
    return use == use->timeline->uses ? NULL : use->earlier;
}

#endif
