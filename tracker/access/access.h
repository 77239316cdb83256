/* A command, as the list of what it does to buffers. The checks and the log know commands only in this form.
 */
#ifndef TRACKER_ACCESS_ACCESS_H
#define TRACKER_ACCESS_ACCESS_H

#include "tracker/access/index_scan.h"
#include "tracker/access/piece.h"
#include "tracker/order/timeline.h"
#include "tracker/state/buffer.h"
#include "tracker/state/context.h"
#include "tracker/state/texture.h"

enum access_flag {
    ACCESS_WRITES = 1 << 0,
    ACCESS_LIKELY = 1 << 1, /* the bytes are likely to be used, but the calls do not prove it */
    /* The rest arise only in the log. */
    USE_WHOLE = 1 << 2,     /* some of the bytes are used: only rewriting them all collides */
    USE_UNSETTLED = 1 << 3, /* the GPU may be changing the bytes, so a change says nothing about the CPU */
    USE_DOUBTED = 1 << 4,   /* unsettled, though this shader was never seen to write */
    USE_CLEARED = 1 << 5,   /* no use, but a mark that the range was invalidated after the older ones */
};

/* Whether running the shaders could tell more than a bound, and whether that is being done (command/watch.h).
 */
enum knowledge { AS_CALLED, WATCHABLE, WATCHED };

/* The command, and how it uses the bytes. */
struct origin {
    struct call call;
    const struct shape *shape; /* NULL where an element is a byte */
    const char *debug_group;
    const char *expression; /* in a watched shader */
    uint16_t slot;          /* binding point or texture unit */
    uint8_t role, flags, knowledge;
};

struct access {
    struct buffer *buffer;
    struct origin origin;
    struct piece piece;
    bool bound;    /* the piece only encloses the bytes that are used */
    bool copied;   /* a shader may have had no use for them: it read a whole struct, or exchanged them */
    bool rereads;  /* it may come after a store of the same command */
    bool reported; /* it has its finding */
    uint8_t stages, uses;   /* of a shader's access: GL_VERTEX_SHADER_BIT, RESOURCE_READS and their kin */
    uint32_t draw;          /* counted from 1, in a call that makes several */
    uint64_t source_offset; /* of vertex 0 */
    struct buffer *index_buffer; /* of an indexed piece; NULL where index_offset is the program's pointer */
    struct index_format index_format;
    const void *data; /* what a write puts there, if that is known */
};

struct image_access {
    struct texture *texture; /* that owns the images */
    GLuint name;             /* of the texture or view that the command used */
    struct images images;
    uint8_t role, stages, uses, knowledge;
    uint16_t slot;
    bool writes, likely;
    bool optional; /* a sampler that the shader may pass by, which watching does not show */
    const char *expression;
};

struct command {
    struct context *context;
    struct timeline *timeline; /* whose latest command it is */
    struct call call;
    const struct stack *stack; /* NULL until it is asked for */
    struct access *accesses;
    uint32_t count, capacity;
    struct image_access *images; /* listed only where `group->follows_textures` */
    uint32_t image_count, image_capacity;
    uint64_t output;   /* stands for the images that it writes */
    uint64_t doubtful; /* a bit for each fixed-function array that the pipeline may not fetch */
    bool stores;       /* its shaders can */
    bool needs_watch, unwatchable, watched;
    struct access spare; /* takes what there is no memory for */
};

/* Only while the call lasts. */
static inline const struct stack *command_stack(struct command *command)
{
    return command->stack ?: (command->stack = host_callers(command->call.pc));
}

/* Whether a field, which may be NULL, is certain to be fetched. */
static inline bool command_fetches(const struct command *command, const struct field *field)
{
    return !field || !(command->doubtful >> field->location % 64 & 1);
}

static inline struct footprint access_footprint(const struct access *access)
{
    return (struct footprint){access->origin.shape, &access->piece, 1};
}

/* False for vertices or indices of which some component may lie at no multiple of its size. */
static inline bool access_is_aligned(const struct access *access)
{
    const struct shape *shape = access->origin.shape;
    return access->origin.role > ROLE_INDEX || !shape ||
           LIKELY(!((access->piece.begin & (shape->alignment - 1U)) | shape->uneven));
}

static inline bool origin_equal(const struct origin *a, const struct origin *b)
{
    return a->shape == b->shape && a->call.pc == b->call.pc && a->debug_group == b->debug_group &&
           a->slot == b->slot && a->role == b->role && a->flags == b->flags && a->knowledge == b->knowledge &&
           a->expression == b->expression;
}

#endif
