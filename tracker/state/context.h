/* A GL context. Only the thread where it is current touches it, so a function that is marked "needs no lock"
 * may be called without the group's. Each part of its state belongs to the file that is named beside it. */
#ifndef TRACKER_STATE_CONTEXT_H
#define TRACKER_STATE_CONTEXT_H

#include "tracker/state/group.h"

enum { MAX_BINDINGS = 192 }; /* of each kind, and texture units */

/* What the driver says of the context, asked when it is first made current. */
struct traits {
    unsigned version; /* 45 for 4.5 */
    bool es, core, robust, no_error, software;
    bool pinned_memory;
    bool uncached_writes; /* write-only storage may be very slow to read */
    GLbitfield extra_storage_flags;
    uint32_t uniform_alignment, storage_alignment; /* powers of two */
};

struct context {
    struct group *group;
    struct totals *totals;
    const struct driver *driver; /* the shim's */
    struct traits traits;
    bool compiling_list;    /* commands go into a display list */
    bool list_executes;     /* and are carried out as well */
    bool lists_set_program; /* a list may change the current program */
    bool lists_draw;        /* a list may run the shaders */
    bool in_primitive;      /* between glBegin and glEnd */
    bool assembly_vertex_program;
    uint8_t told_alignments; /* bind.c */
    int8_t runs_commands;    /* driver/watch.c: 1 or -1, once the driver has been tried */
    bool afterwork;          /* command_forwarded has something to do */

    struct bindings *bindings;         /* bindings.c */
    struct vertex_array *vertex_array; /* vertex_array.c */
    struct names vertex_arrays;
    struct program *program; /* program.c */
    struct pipeline *pipeline;
    struct names pipelines;
    struct feedback *feedback; /* feedback.c */
    struct names feedbacks;
    struct texture_units *units;                             /* texture.c */
    struct framebuffer *draw_framebuffer, *read_framebuffer; /* framebuffer.c */
    struct names framebuffers;
    struct client_state *client;       /* client_state.c */
    struct debug_groups *debug_groups; /* debug_group.c */

    /* Each of these belongs to a later folder. */
    struct timeline *timeline;
    struct names queries, active_queries, nv_fences;
    struct command *command;
    struct deferred *deferred;
};

static inline bool context_executes(const struct context *context)
{
    return !context->compiling_list || context->list_executes;
}

/* A slot is shared only once there are more contexts than slots; a count may then come out low. */
static ALWAYS_INLINE void totals_add(uint64_t *total)
{
    __atomic_store_n(total, __atomic_load_n(total, __ATOMIC_RELAXED) + 1, __ATOMIC_RELAXED);
}

#endif
