/* A use: the bytes of one buffer that a command, or a run of like commands, reads or writes. */
#ifndef TRACKER_USE_H
#define TRACKER_USE_H

#include "tracker/base/host.h"

struct group;

/* One attribute, uniform member or command field inside an element. No padding: shapes are interned. */
struct field {
    const char *name; /* interned, or NULL */
    uint32_t offset, size;
    uint16_t type; /* GLenum of one component */
    uint16_t location;
    uint32_t components;
};

/* Which bytes of each element are used. */
struct shape {
    uint32_t stride, width; /* width reaches the end of the last field */
    uint32_t field_count;
    uint32_t dense; /* the fields leave no gap */
    struct field fields[];
};

enum role {
    ROLE_VERTEX,
    ROLE_INSTANCE,
    ROLE_INDEX,
    ROLE_INDIRECT,
    ROLE_PARAMETER,
    ROLE_UNIFORM,
    ROLE_STORAGE,
    ROLE_ATOMIC,
    ROLE_TEXTURE,
    ROLE_IMAGE,
    ROLE_FEEDBACK,
    ROLE_UNPACK,
    ROLE_PACK,
    ROLE_COPY_SOURCE,
    ROLE_COPY_TARGET,
    ROLE_CLEAR,
    ROLE_UPLOAD,
    ROLE_QUERY,
};

enum use_flag {
    USE_WRITES = 1 << 0,
    USE_INFERRED = 1 << 1,  /* the bytes are likely to be used, but the calls do not prove it */
    USE_WHOLE = 1 << 2,     /* some of the bytes are used: only rewriting them all collides */
    USE_UNSETTLED = 1 << 3, /* the GPU may be changing the bytes, so a change says nothing about the CPU */
    USE_DOUBTED = 1 << 4,   /* unsettled, though this shader was never seen to write */
    USE_CLEARED = 1 << 5,   /* no use, but a mark that the range was invalidated after the older ones */
};

/* The command, and how it uses the bytes. */
struct origin {
    struct call call;
    const struct shape *shape; /* NULL where an element is a byte */
    const char *debug_group;
    uint16_t slot; /* binding point or texture unit */
    uint8_t role, flags;
};

/* `repeat` runs of `length` bytes, `period` apart; each run is a row of elements. */
struct piece {
    uint64_t begin, length;
    uint32_t period, repeat;
    uint32_t first; /* the number of the first element, such as a vertex */
    /* An indexed draw uses only some elements. They are worked out into `mask`, one bit each, when that
     * matters or before the indices are lost. No mask means all of them. */
    uint32_t index_count;
    uint64_t index_offset;
    uint8_t *mask;
    bool resolved;
    bool same_first; /* each run numbers its elements from `first` again */
};

#define NO_RESTART UINT64_MAX

struct index_format {
    uint64_t size;    /* bytes for each index */
    uint64_t restart; /* the index that restarts the primitive */
};

/* What a command asks to record. */
struct access {
    struct origin origin;
    struct piece piece;
    struct buffer *index_buffer;
    struct index_format index_format;
};

/* For leaving an inline path. Copied member by member, the original can stay in registers; copied whole, it
 * is stored narrow and loaded wide, which stalls. */
#define PIECE_COPY(p)                                                                                \
    ((struct piece){(p)->begin, (p)->length, (p)->period, (p)->repeat, (p)->first, (p)->index_count, \
                    (p)->index_offset, (p)->mask, (p)->resolved, (p)->same_first})
#define ACCESS_COPY(a)                                               \
    (&(struct access){{{(a)->origin.call.name, (a)->origin.call.pc}, \
                       (a)->origin.shape,                            \
                       (a)->origin.debug_group,                      \
                       (a)->origin.slot,                             \
                       (a)->origin.role,                             \
                       (a)->origin.flags},                           \
                      PIECE_COPY(&(a)->piece),                       \
                      (a)->index_buffer,                             \
                      {(a)->index_format.size, (a)->index_format.restart}})

/* When a command was issued. */
struct moment {
    uint64_t step;
    uint32_t frame;
};

struct use {
    struct range range; /* encloses the pieces */
    struct use *left, *right, *parent;
    uint64_t reach; /* the greatest range.end in this subtree */
    uint32_t priority, reuses;

    struct origin origin;
    struct piece *pieces, *last_piece; /* in order, disjoint */
    uint32_t piece_count, piece_capacity;
    struct piece only_piece;
    uint64_t bytes;

    struct buffer *buffer; /* NULL once it is spare */
    struct batch *batch;
    struct use *prev, *next; /* in the batch */
    struct moment compared;  /* the issue that the last comparison saw: a change came after it */
    uint64_t serial;
    const struct stack *stack;
    uint64_t stack_end; /* later bytes were appended by commands that may have had other callers */

    struct buffer *index_buffer; /* where unresolved pieces find their indices */
    struct index_format index_format;
    struct use *prev_indexed, *next_indexed;

    uint64_t barrier_step; /* of the first client-mapped barrier after a write that needs one */
    bool needs_barrier;
    bool confirming; /* each append's stack is still held against `stack` */
    bool armed;      /* its pages were protected */
    bool trapped;    /* a trap has counted the race that the next comparison will see */
};

/* A shadow hides what happens to its bytes, and collides with nothing by comparing. */
enum { USE_SHADOW = USE_UNSETTLED | USE_CLEARED };

static inline bool use_is_shadow(const struct use *use)
{
    return use->origin.flags & USE_SHADOW;
}

static inline struct range piece_range(const struct piece *piece)
{
    return (struct range){piece->begin,
                          piece->begin + (uint64_t)piece->period * (piece->repeat - 1) + piece->length};
}

static inline bool piece_is_solid(const struct piece *piece)
{
    return piece->repeat == 1 || piece->period == piece->length;
}

static inline struct piece piece_of(struct range range)
{
    return (struct piece){.begin = range.begin, .length = range_size(range), .repeat = 1};
}

static inline uint32_t shape_stride(const struct shape *shape)
{
    return shape ? shape->stride : 1;
}

/* The last element may be shorter than the stride, or longer where elements overlap. */
static inline uint64_t piece_elements(const struct piece *piece, const struct shape *shape)
{
    return shape ? (piece->length - lesser(shape->width, piece->length)) / shape->stride + 1 : piece->length;
}

/* Turns the piece of element 0 into that of `count` elements from `first`. */
static ALWAYS_INLINE void piece_select(struct piece *piece, uint32_t stride, int64_t first, uint64_t count)
{
    if (LIKELY((uint64_t)first <= INT32_MAX && count - 1 <= INT32_MAX)) { /* too small to wrap round */
        piece->begin += (uint64_t)first * stride;
        piece->length += (count - 1) * stride;
    } else {
        piece->begin = offset_add(piece->begin, first, stride);
        piece->length = count ? offset_add(piece->length, count - 1, stride) : 0;
    }
    piece->first = first;
}

static inline bool index_format_equal(struct index_format a, struct index_format b)
{
    return a.size == b.size && a.restart == b.restart;
}

static inline bool origin_equal(const struct origin *a, const struct origin *b)
{
    /* In this form the small members are not joined into one load, which would take them out of registers. */
    return a->shape == b->shape && a->call.pc == b->call.pc && a->debug_group == b->debug_group &&
           !((a->slot ^ b->slot) | (a->role ^ b->role) | (a->flags ^ b->flags));
}

static inline bool use_has_indices_of(const struct use *use, const struct access *access)
{
    return !access->piece.index_count || (use->index_buffer == access->index_buffer &&
                                          index_format_equal(use->index_format, access->index_format));
}

static inline bool piece_equal(const struct piece *a, const struct piece *b)
{
    return a->begin == b->begin && a->length == b->length && a->repeat == b->repeat &&
           a->period == b->period && a->index_count == b->index_count && a->index_offset == b->index_offset &&
           (a->index_count || a->mask == b->mask);
}

/* Sets `width` and `dense`, once the fields are in place in order of offset. */
void shape_finish(struct shape *shape);
static inline size_t shape_size(size_t field_count)
{
    return sizeof(struct shape) + field_count * sizeof(struct field);
}
size_t piece_mask_size(const struct piece *piece, const struct shape *shape);

/* The use takes over the piece's mask. */
struct use *use_create(struct group *group, const struct access *access);
bool use_append(struct use *use, const struct piece *piece);
/* Makes a use of one run, with no shape, reach over `range`. Its mask leaves the new bytes out. */
bool use_widen(struct use *use, struct range range);
void use_free(struct group *group, struct use *use);
void use_free_spares(struct group *group);

/* Where a byte lies in a use. */
struct place {
    const struct piece *piece;
    const struct field *field; /* NULL without a shape */
    uint64_t element_begin;
    uint64_t element, first, last; /* numbers of this element and of its run's ends */
};

/* The first byte at or after `offset` that is really used, or UINT64_MAX; `place` describes it. */
uint64_t use_next_byte(struct use *use, uint64_t offset, struct place *place);
/* The first run that ends past `offset`, which must be before the use's end. */
struct range use_next_run(const struct use *use, uint64_t offset);
/* The first stretch at or after `offset` of which every byte is used; empty when there is none. */
struct range use_next_dense(struct use *use, uint64_t offset);

#endif
