/* A use: an access, or a run of like accesses, that a buffer's log keeps until it is proven complete. */
#ifndef TRACKER_ACCESS_USE_H
#define TRACKER_ACCESS_USE_H

#include "tracker/access/access.h"

/* In order of cache lines: a search by offset reads only the first, and a repeat only the next three. */
struct use {
    struct range range; /* encloses the pieces */
    /* use_tree.c */
    struct use *left, *right, *parent;
    uint64_t reach; /* the greatest range.end in this subtree */
    uint32_t priority;

    uint32_t piece_capacity;
    uint64_t bytes;
    struct buffer *buffer;
    struct timeline *timeline;
    struct moment moment;      /* of its latest command */
    const struct stack *stack; /* NULL in a buffer that is not watched */
    struct origin origin;
    struct piece *pieces, only_piece;
    uint32_t piece_count;

    uint32_t index_version;
    struct buffer *index_buffer; /* where unresolved pieces find their indices */
    struct index_format index_format;

    /* Later folders keep these two, and the last three. */
    bool protected; /* its pages were */
    bool rewritten; /* by the CPU, since it was last issued */

    /* log.c */
    bool hashed, indexed;
    uint32_t repeats, hash;
    struct use *next_hashed, *prev, *next;
    struct use *earlier, *later;             /* in the timeline */
    struct use *prev_indexed, *next_indexed; /* in the log of index_buffer */

    struct known_finding
        *trapped;           /* under which a trap has counted the race that the next comparison will see */
    struct moment compared; /* the issue that the last comparison saw: a change came after it */
    uint64_t barrier;       /* the first client-mapped barrier after it */
};

/* Such a use hides what happens to its bytes, and collides with nothing by comparing. */
enum { USE_HIDES = USE_UNSETTLED | USE_CLEARED };

static inline bool use_hides(const struct use *use)
{
    return use->origin.flags & USE_HIDES;
}

static inline struct footprint use_footprint(const struct use *use)
{
    return (struct footprint){use->origin.shape, use->pieces, use->piece_count};
}

static inline bool use_is_one_run(const struct use *use)
{
    return use->piece_count == 1 && use->pieces->repeat == 1;
}

/* These two take over the piece's mask. */
void use_init(struct use *use, const struct access *access);
bool use_append(struct use *use, const struct piece *piece, struct range range);
/* Makes a use of one run, with no shape, reach over `range`. Its mask leaves the new bytes out. */
bool use_widen(struct use *use, struct range range);
void use_release(struct use *use);

#endif
