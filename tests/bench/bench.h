/* The benchmark's workloads. Each thread has a context and a `struct scene` of its own; the settings
 * are read-only once threads run. Any failure ends the process with a message. */
#ifndef TESTS_BENCH_BENCH_H
#define TESTS_BENCH_BENCH_H

#define GL_GLEXT_PROTOTYPES
#define EGL_NO_X11
#include <EGL/egl.h>
#include <GL/glcorearb.h>
#include <stddef.h>

/* SETTING(name, default, meaning); a workload replaces a default of 0 where it has its own. */
#define SETTINGS(SETTING)                                                                   \
    SETTING(frames, 0, "timed frames; 0 runs for `ms`")                                     \
    SETTING(ms, 300, "time to run for")                                                     \
    SETTING(warmup, 2, "untimed laps of the ring")                                          \
    SETTING(draws, 0, "draws, polls or look-ups in a frame")                                \
    SETTING(vertices, 0, "vertices of 16 bytes in a draw")                                  \
    SETTING(ring_kib, 0, "least size of the ring")                                          \
    SETTING(alignment, 64, "least distance between the uniforms of two appends")            \
    SETTING(fences, 3, "frames in flight")                                                  \
    SETTING(buffers, 0, "further live buffers of 256 bytes")                                \
    SETTING(mapped, 0, "how many of those are mapped")                                      \
    SETTING(threads, 1, "contexts, each on a thread")                                       \
    SETTING(shared, 0, "1 puts the contexts in one share group")                            \
    SETTING(explicit_flush, 0, "1 maps with FLUSH_EXPLICIT instead of COHERENT")            \
    SETTING(copy, 0, "1 also copies each persistent write, and compares it after the wait") \
    SETTING(race, 0, "1 deletes fences without waiting")

#define SETTING_FIELD(name, value, meaning) size_t name;
struct settings {
    SETTINGS(SETTING_FIELD)
};
extern struct settings settings;

enum { VERTEX_SIZE = 16, KIB = 1024, MIB = 1024 * 1024 };

/* Frame N writes slot N % slots. */
struct ring {
    GLuint buffer;
    GLenum target;
    char *mapping;             /* null unless persistent */
    char *copy;                /* for copy=1 */
    size_t slot_size, written; /* a frame writes the front of its slot */
};

struct scene {
    size_t frame, slots;
    size_t used_bytes; /* of mapped memory over a lap, with index data counted twice */
    struct ring vertices, extra, *rings;
    size_t cursor; /* in this frame's slot */
    GLuint *vertex_arrays, *names;
    GLuint program, other_program;
    GLsync *fences;
    char *payload;
    double own_seconds; /* set by a workload that times only a part of each frame */
};

struct workload {
    const char *name, *meaning;
    size_t draws, vertices, ring_kib; /* defaults */
    void (*create)(struct scene *scene);
    /* One of these: all of a frame, or one of its `draws` between a wait and a fence. */
    void (*frame)(struct scene *scene);
    void (*draw)(struct scene *scene, size_t number);
};
/* Each ends with a null name. */
extern const struct workload draw_workloads[], append_workloads[], mix_workloads[], call_workloads[];

/* context.c */
void display_open(void);
EGLContext context_create(EGLContext share);
void context_enter(EGLContext context);
void context_swap(void);
/* Links and uses a program whose vertex shader sets gl_Position to `position`. */
GLuint program_use(const char *declarations, const char *position, const char *fragment_body);
double seconds_now(void);
void *checked(void *pointer, const char *what);

/* ring.c */
/* Chooses the number of slots from what a frame writes to all rings together. Call it first. */
void scene_plan(struct scene *scene, size_t frame_bytes, size_t largest_write);
struct ring ring_create(const struct scene *scene, GLenum target, size_t slot_size, GLboolean persistent);
size_t ring_offset(const struct scene *scene, const struct ring *ring);
/* Bytes that differ from draw to draw and from lap to lap. */
const char *scene_payload(const struct scene *scene, size_t draw);
void ring_write(const struct ring *ring, size_t offset, const void *bytes, size_t size);
void frame_begin(struct scene *scene);
void frame_end(struct scene *scene);
/* Leaves it bound to `target`. */
GLuint static_buffer(GLenum target, size_t size, const void *data);
/* Feeds attribute 0 from the buffer that is bound to GL_ARRAY_BUFFER. */
GLuint vertex_array_create(void);

/* draws.c */
void append_create(struct scene *scene);
void append_draw(struct scene *scene, size_t draws);

#endif
