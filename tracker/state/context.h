/* A GL context's own state. Only the thread where it is current touches it, so a function that is
 * marked "needs no lock" may be called without the group's. */
#ifndef TRACKER_STATE_CONTEXT_H
#define TRACKER_STATE_CONTEXT_H

#include "tracker/state/group.h"
#include "tracker/timeline.h"

enum target {
    TARGET_ARRAY,
    TARGET_COPY_READ,
    TARGET_COPY_WRITE,
    TARGET_PACK,
    TARGET_UNPACK,
    TARGET_DRAW_INDIRECT,
    TARGET_DISPATCH_INDIRECT,
    TARGET_PARAMETER,
    TARGET_QUERY,
    TARGET_TEXTURE,
    TARGET_UNIFORM,
    TARGET_STORAGE,
    TARGET_ATOMIC,
    TARGET_FEEDBACK,
    TARGET_PINNED,
    TARGET_VIDEO,
    TARGET_COUNT
};

enum { MAX_BINDINGS = 192, MAX_FEEDBACK_BUFFERS = 4, MAX_DEBUG_DEPTH = 64, MAX_CLIENT_DEPTH = 16 };

struct binding {
    struct buffer *buffer;
    uint64_t offset, size;
};

struct feedback {
    struct binding bindings[MAX_FEEDBACK_BUFFERS];
    bool active, paused;
};

struct image_unit {
    struct texture *texture;
    bool writable;
};

struct pixel_store {
    uint32_t alignment, row_length, image_height, skip_pixels, skip_rows, skip_images;
    uint32_t block_width, block_height, block_depth, block_size;
};

/* What the driver says of the context, asked when it is first made current. */
struct traits {
    unsigned version; /* 45 for 4.5 */
    bool es, core, robust, no_error, software;
    bool pinned_memory;
    bool uncached_writes; /* write-only storage may be very slow to read */
    GLbitfield extra_storage_flags;
    uint32_t uniform_alignment, storage_alignment; /* powers of two */
};

/* See indices_are_dense. */
struct last_indices {
    uint64_t buffer_id, offset;
    struct index_format format;
    uint32_t version, count, draws;
    bool dense;
};

struct context {
    struct group *group;
    struct timeline *timeline;
    struct totals *totals;
    const struct driver *driver; /* the shim's */
    struct vertex_array *vertex_array;
    struct program *program;
    struct pipeline *pipeline;
    struct feedback *feedback;
    const char *debug_group;
    bool compiling_list;    /* commands go into a display list */
    bool list_executes;     /* and are carried out as well */
    bool lists_set_program; /* a list may change the current program */
    bool in_primitive;      /* between glBegin and glEnd */
    bool assembly_vertex_program;
    bool restart, fixed_restart;
    bool afterwork; /* context_after_command has something to do */
    GLuint restart_index;
    struct range faulty_range; /* the bytes to name in the next finding about a call */
    struct traits traits;
    struct last_indices last_indices;

    struct buffer *bound[TARGET_COUNT];
    struct binding uniforms[MAX_BINDINGS], storage[MAX_BINDINGS], atomics[MAX_BINDINGS];
    struct texture *buffer_textures[MAX_BINDINGS];
    struct image_unit images[MAX_BINDINGS];
    uint32_t active_texture, client_texture;
    struct pixel_store pack, unpack;
    struct names vertex_arrays, pipelines, feedbacks, queries, active_queries, nv_fences;
    struct client_state *client_stack[MAX_CLIENT_DEPTH];
    uint32_t client_depth;
    const char *debug_stack[MAX_DEBUG_DEPTH];
    uint32_t debug_depth;

    struct pending_write *pending_writes; /* gpu_write.h */
    uint32_t pending_count, pending_capacity;
    struct buffer **inferring; /* bound in this step, and to be looked at when it ends (infer.h) */
    uint32_t inferring_count, inferring_capacity;
};

/* Takes the lock itself. `group` is NULL for a context that shares with none. */
struct context *context_create(struct group *group);
/* Takes the lock itself. The last context of a group takes the group with it. */
void context_destroy(struct context *context);

/* Returns the step that has ended. */
uint64_t context_end_step(struct context *context);
void context_flush(struct context *context);
/* The program has seen all its commands so far complete. */
void context_finish(struct context *context, uint64_t blocked_ns);
void context_swap(struct context *context);
/* A barrier with the client-mapped bit. */
void context_barrier(struct context *context);

/* Call once the driver has the command, if `afterwork` is set. */
void context_after_command(struct context *context, struct call call);

void context_push_debug_group(struct context *context, const char *name, size_t length);
void context_pop_debug_group(struct context *context);

static inline bool context_executes(const struct context *context)
{
    return !context->compiling_list || context->list_executes;
}

/* A slot is shared only once there are more contexts than slots; a count may then come out low. */
static ALWAYS_INLINE void totals_add(uint64_t *total)
{
    __atomic_store_n(total, __atomic_load_n(total, __ATOMIC_RELAXED) + 1, __ATOMIC_RELAXED);
}

static inline void context_count_command(struct context *context)
{
    totals_add(&context->totals->gpu_commands);
    context->timeline->busy = true;
}

static inline struct origin context_origin(const struct context *context, struct call call, enum role role,
                                           unsigned flags)
{
    return (struct origin){.call = call, .debug_group = context->debug_group, .role = role, .flags = flags};
}

/* A read of one run. Every member is named, or the compiler first clears the whole in memory. */
static ALWAYS_INLINE struct access context_read(const struct context *context, struct call call,
                                                enum role role, unsigned slot, const struct shape *shape,
                                                uint64_t begin, uint64_t length)
{
    return (struct access){{call, shape, context->debug_group, slot, role, 0},
                           {begin, length, 0, 1, 0, 0, 0, NULL, false, false},
                           NULL,
                           {0, 0}};
}

#endif
