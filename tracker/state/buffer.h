/* Buffer objects, their names and their binding points. */
#ifndef TRACKER_STATE_BUFFER_H
#define TRACKER_STATE_BUFFER_H

#include "tracker/state/context.h"
#include "tracker/use_tree.h"

/* How much is recorded about the commands that use a buffer. */
enum watch {
    WATCH_NONE,    /* it can never be mapped */
    WATCH_HISTORY, /* every map so far has synchronized: uses are only remembered (history.h) */
    WATCH_FLIGHT,  /* it was mapped persistently or unsynchronized: uses are tracked (flight.h) */
};

enum { MAX_WINDOWS = 2 };

/* The present mapping, and what earlier ones have left. */
struct mapping {
    /* The program's pointer, moved back to offset 0 of the buffer; meaningful only inside `range`. */
    uint8_t *base;
    struct range windows[MAX_WINDOWS]; /* the parts that are compared, in order */
    uint8_t window_count;
    bool baseline;    /* the mirror also holds the bytes that are not in flight */
    bool was_guarded; /* so the mirror may lack bytes that were in flight */
    bool pinned, was_persistent;
    bool spare_traps; /* only a hunt may protect its pages */
    uint8_t trap_chances, seam_count;
    struct range unflushed; /* changed through an explicit map that has ended, and never flushed */

    struct range range;
    GLbitfield access; /* 0 when there is no mapping */
    /* The map call's own arguments. They differ from the above for pinned memory, which needs no call. */
    GLbitfield gl_access;
    struct range gl_range;
    const struct stack *stack;
    struct guard *guard;
    struct bounce *bounce;
    struct stale *stale;
    struct range flushed;       /* hull of the explicit flushes */
    struct range written;       /* mapped for writing since a shader last indexed the buffer */
    const void *own_pages;      /* storage that is known to start a page and to have its last one to itself */
    uint32_t padding;           /* zero bytes of own_pages past the end */
    struct buffer *prev, *next; /* in group->mapped */
};

struct flight {
    struct use_tree tree;
    uint8_t *mirror; /* what the mapping held when it was last compared, by buffer offset */
    struct lanes *lanes;
    uint64_t cursor; /* where the last use ended */
    uint64_t bytes;
    struct hunt *hunt;
    struct inference *inference;
    struct use *recent;
    uint32_t shadows; /* uses that are unsettled or cleared */
    bool racy;
    struct range shader_written; /* hull of what shaders were seen to write */
    uint64_t discard_serial;     /* uses up to here came before an unsynchronized INVALIDATE_BUFFER */
    uint64_t peak, blocked_ns, last_wait;
};

/* All that an idle buffer keeps of its mapping, but for the access flags. */
struct idle {
    uint8_t *base;
    const struct stack *stack;
    uint8_t *mirror;
};

struct buffer {
    uint64_t size;
    struct mapping *mapping; /* may be shared, like the next one: see map_state.h */
    struct flight *flight;
    uint8_t watch;
    bool deleted;
    bool locked;      /* mapped without PERSISTENT */
    bool created : 1; /* false for a name that is only reserved */
    bool immutable : 1;
    bool unknown : 1;   /* its state was changed out of sight, so no call on it is judged */
    bool stray_map : 1; /* the driver accepted an invalid map */
    bool read_bit_added : 1;
    bool pages_refused : 1; /* too many small buffers have pages of their own */
    bool feeds : 1;         /* its contents decide which mapped bytes a draw uses (indices.h) */
    GLuint name;
    uint32_t references;
    uint32_t version; /* changes with the contents */
    union {
        struct {
            struct history *history;
            struct contents *contents;
            struct use *indexed_uses; /* uses of other buffers that still need these indices */
        };
        struct idle idle;
    };
    struct group *group;

    uint64_t id;
    char *label;
    const struct stack *creation;
    const void *creation_pc;
    uint64_t streamed; /* bytes, for the report's figures like the next three */
    uint32_t orphanings, first_fence, first_frame;
    uint16_t flags;
    uint8_t idle_access; /* 0 unless it is idle */
};

static inline struct range buffer_range(const struct buffer *buffer)
{
    return (struct range){0, buffer->size};
}

/* Where `range` ends for the purpose of protection: nothing else lies in the last of the buffer's own pages.
 */
static inline uint64_t buffer_page_end(const struct buffer *buffer, struct range range)
{
    bool padded = range.end == buffer->size && buffer->mapping->own_pages &&
                  buffer->mapping->base == buffer->mapping->own_pages;
    return padded ? whole_pages(range.end) : range.end;
}

/* Points `*slot` at a buffer, or at none, and keeps the reference counts. */
void buffer_refer(struct buffer **slot, struct buffer *buffer);
/* Ends the mapping and drops the reference of the name; a callback for names_clear. */
void buffer_unname(void *buffer, void *unused);
void buffer_report_stream(struct buffer *buffer);

/* NULL where the name has none. */
struct buffer *buffer_named(struct group *group, GLuint name);

/* How a call names its buffer. */
struct buffer_key {
    enum { BY_TARGET, BY_NAME, BY_NAME_OR_NEW } by; /* EXT_direct_state_access makes the object */
    GLuint value;
};

/* The buffer that a call works on. NULL, after reporting no-buffer, when the call is not to be followed. */
struct buffer *buffer_find(struct context *context, struct buffer_key key, struct call call);
/* The same, but it also returns a buffer whose state is unknown. */
struct buffer *buffer_resolve(struct context *context, struct buffer_key key, struct call call);
/* The same with no report and no side effect. */
struct buffer *buffer_peek(struct context *context, struct buffer_key key);
/* The buffer to attach for `name`, which may be 0. False, after a report, when the call fails. */
bool buffer_to_attach(struct context *context, GLuint name, bool must_exist, struct call call,
                      struct buffer **buffer);
/* A target that the buffer is bound to, or 0. */
GLenum buffer_bound_target(const struct context *context, const struct buffer *buffer);

void buffers_generate(struct context *context, GLsizei count, const GLuint *names, bool create);
void buffers_delete(struct context *context, GLsizei count, const GLuint *names);
void buffer_set_label(struct context *context, GLuint name, const char *label, size_t length);
void buffer_bind(struct context *context, GLenum target, GLuint name, struct call call);

/* A size that stands for all of the buffer, and the program's own size, which must not be taken for it. */
#define WHOLE_BUFFER INT64_MAX
static inline int64_t given_size(int64_t size)
{
    return size - (size == WHOLE_BUFFER);
}

void buffer_bind_range(struct context *context, GLenum target, GLuint index, GLuint name, int64_t offset,
                       int64_t size, struct call call);
/* Needs no lock: moves a uniform binding inside the buffer that it has. False if there is more to do. */
static inline bool buffer_slide_uniforms(struct context *context, GLuint index, GLuint name, int64_t offset,
                                         int64_t size)
{
    if (UNLIKELY(index >= MAX_BINDINGS || size <= 0 ||
                 offset & (INT64_MIN | (context->traits.uniform_alignment - 1))))
        return false;
    struct binding *binding = &context->uniforms[index];
    const struct buffer *buffer = binding->buffer;
    if (UNLIKELY(!buffer || buffer != context->bound[TARGET_UNIFORM] || buffer->name != name ||
                 __atomic_load_n(&buffer->deleted, __ATOMIC_RELAXED)))
        return false;
    binding->offset = offset;
    binding->size = size;
    return true;
}
void buffers_bind_ranges(struct context *context, GLenum target, GLuint first, GLsizei count,
                         const GLuint *names, const GLintptr *offsets, const GLsizeiptr *sizes,
                         struct call call);
void binding_set(struct binding *binding, struct buffer *buffer, uint64_t offset, uint64_t size);

#endif
