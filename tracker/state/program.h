/* Programs and pipelines: which attributes and bindings a command really uses. The driver is asked once
 * after each link, when a command first runs the program. */
#ifndef TRACKER_STATE_PROGRAM_H
#define TRACKER_STATE_PROGRAM_H

#include "tracker/state/vertex_array.h"

enum { STAGES = 6, ALL_STAGES = (1 << STAGES) - 1, DRAW_STAGES = ALL_STAGES & ~GL_COMPUTE_SHADER_BIT };
enum { PRIMITIVE_STAGES = DRAW_STAGES & ~(GL_VERTEX_SHADER_BIT | GL_FRAGMENT_SHADER_BIT) };
/* A pipeline also has a mesh and a task stage. A program that was linked with either has MESH_STAGE. */
enum { PIPELINE_STAGES = STAGES + 2, MESH_STAGE = 1 << STAGES };
enum { MAX_FEEDBACK_BUFFERS = 4 };

/* What the shaders' code can do with a resource. ASSUMED marks a guess, made where no compiler has told. */
enum { RESOURCE_READS = 1, RESOURCE_STORES = 2, RESOURCE_ATOMICS = 4, RESOURCE_ASSUMED = 8 };

/* One block, set of atomic counters, sampler or image that the shaders use. */
struct resource {
    uint8_t role; /* ROLE_UNIFORM to ROLE_IMAGE */
    uint8_t stages;
    uint8_t uses;              /* RESOURCE_READS and its kin */
    uint16_t target;           /* of a sampler's or image's texture */
    uint32_t index;            /* of the block, or the location of the sampler or image */
    uint32_t binding;          /* the binding point or unit */
    uint32_t size;             /* how much of the binding it can reach; 0 for all */
    uint32_t least_size;       /* that GL asks of a block's binding */
    const struct shape *shape; /* NULL when the shader indexes it, or uses its members in different ways */
    const char *name;          /* interned, or NULL */
    /* Only running the shaders tells which bytes they use, or whether they store (watch.h). Where this and
     * RESOURCE_ASSUMED are clear, `uses` and `shape` are the truth. */
    bool needs_watch;
    bool exchanges;  /* an atomic may only overwrite it */
    bool optional;   /* each use is inside an if or a switch */
    bool rereads;    /* a read may come after a store of the same command */
    uint32_t number; /* by which the compiler knows it */
};

/* Bytes that only the host understands. Any thread may hold a reference, with or without a lock. */
struct blob {
    uint32_t references, size, capacity;
    uint8_t bytes[];
};

/* The host's copy of a program, whose shaders record what they touch (watch.h). */
struct replica {
    GLuint name; /* 0 until it is made */
    uint32_t record_binding;
    struct blob *slots, *settings;
};

struct program {
    uint64_t key;          /* an address, equal for programs whose inputs have the same slots and names */
    bool stale;            /* linked since the driver was asked */
    bool usable;           /* the last link succeeded */
    bool has_units;        /* some resource is chosen by glUniform1i */
    bool rebound;          /* some resource has another binding than at the link */
    bool needs_watch;      /* some resource does */
    uint8_t stages;        /* those that it is known to have */
    uint8_t linked_stages; /* from the shaders that were attached at the link */
    uint32_t references;
    GLuint name;
    struct resource *resources;
    uint32_t resource_count, resource_capacity;
    uint64_t inputs; /* a bit for each vertex array slot */
    const char *input_names[GENERIC_ATTRIBUTES];
    bool has_feedback_strides; /* it captures what its vertex shader gives, so many bytes for each binding */
    uint16_t feedback_strides[MAX_FEEDBACK_BUFFERS];
    const struct program *source; /* while it is being filled: the one that is being inspected */

    uint32_t version;  /* changes at each link, and at the deletion */
    struct blob *code; /* the shaders as they were at the link, or NULL */
    struct replica replica;
    bool replica_in_use, replica_refused, listed_unwatched;
};

struct pipeline {
    struct program *stages[PIPELINE_STAGES], *active;
};

void blob_refer(struct blob **slot, struct blob *blob);
void program_refer(struct program **slot, struct program *program);
void program_unname(void *program, void *unused);
struct program *program_linked(struct context *context, GLuint name, unsigned stages);
/* Shaders and programs share their names. A shader has an entry only to hold `code` that GL cannot return. */
struct program *program_obtain(struct context *context, GLuint name);
void program_delete(struct context *context, GLuint name);
/* These three may drop the lock. */
void program_inspect(struct context *context, struct program *program);
/* Call before a link or deletion, after which the driver may not tell of the code that stays in use. */
void program_keep_in_use(struct context *context, GLuint name);
void program_use(struct context *context, GLuint name);
/* A block has a new binding point, or samplers and images from this location on have new units. */
void program_rebind(struct program *program, enum role role, GLuint index, GLuint binding);
void program_set_units(struct program *program, GLint location, GLsizei count, const GLint *units);

/* For host_inspect_program, which fills a program of its own. */
void program_add_input(struct group *group, struct program *program, const char *name, GLint location,
                       unsigned count);
/* `fields` make its shape: they are in order, and their names are interned. */
void program_add_resource(struct group *group, struct program *program, struct resource resource,
                          const char *name, const struct field *fields, size_t count);

/* Needs no lock; NULL for 0. */
struct pipeline *pipeline_obtain(struct context *context, GLuint name);
/* May drop the lock. */
void pipeline_use_stages(struct context *context, GLuint pipeline, GLbitfield stages, GLuint program);
void pipeline_set_active(struct context *context, GLuint pipeline, GLuint program);
void pipelines_delete(struct context *context, GLsizei count, const GLuint *names);
void pipeline_free(void *pipeline, void *unused);

#endif
