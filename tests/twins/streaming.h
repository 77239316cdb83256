/* The pieces that cases are made of: buffers, shaders, fences and CPU accesses. They act on the calling
 * thread's context; the GL objects that they make live until the process ends. */
#ifndef TWINS_STREAMING_H
#define TWINS_STREAMING_H

#include "tests/twins/harness.h"

/* A REGION always holds whole pages, which can be trapped; a PAGE at the driver's address seldom does. */
enum { VERTEX = 16, PAGE = 4096, COUNT = 1024, REGION = COUNT * VERTEX, SLOTS = 3, FRAMES = 12 };
enum {
    PERSISTENT = GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT,
    COHERENT = PERSISTENT | GL_MAP_COHERENT_BIT,
    READBACK = GL_MAP_READ_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT,
    UNSYNCHRONIZED = GL_MAP_WRITE_BIT | GL_MAP_UNSYNCHRONIZED_BIT,
};
#define AT(offset) ((void *)(uintptr_t)(offset))

struct mapped {
    GLuint id;
    char *bytes;
    size_t size;
};

/* Each of these leaves its buffer bound to `target`. */
GLuint buffer_new(GLenum target);                                 /* with no storage */
GLuint buffer_with(GLenum target, size_t size, const void *data); /* mutable; filled where data is NULL */
struct mapped map_new(GLenum target, size_t size, GLbitfield storage, GLbitfield access);
struct mapped map_filled(GLenum target, size_t size); /* coherent */

/* These also become attribute 0 of a program that reads it. */
void vertices_from(GLuint buffer);
GLuint plain_vertices(size_t size);
struct mapped map_vertices(size_t size);

/* Builds and binds a program that adds `value`, a uvec4 expression, to the checksum. */
GLuint use_shader(GLenum stage, const char *declarations, const char *value);
GLuint program_new(GLenum stage, const char *declarations, const char *value); /* not yet linked */
void program_link(GLuint program);

/* Renders to a new RGBA8 target of SIDE by SIDE pixels, which `draw_screen` covers. */
enum { SIDE = 64 };
void render_target_new(void);
void draw_screen(void);

/* Every byte that `scribble` stores differs from every byte that `fill` stores, and from zero. */
void fill(void *bytes, size_t size);
void scribble(void *bytes, size_t size);
uint32_t peek(const void *bytes);

GLsync fence(void);
void wait_and_delete(GLsync *sync); /* does nothing for NULL */
void run_shader_once(void);         /* so that glsan knows it before a sandbox shuts its compiler out */
void draw_slot(int slot);           /* reads that REGION of the vertices */
void gpu_clear(GLuint buffer, size_t offset, size_t size, uint32_t value);

/* Draws the first REGION and overwrites it; only the correct twin waits in between. */
void draw_then_overwrite(struct mapped vertices, bool bug);
void race_once(bool bug); /* the same in a buffer of its own */

/* Draws a new buffer, `vertices`, runs `action` and overwrites it; only the correct twin finishes first. */
#define OVERWRITE_AFTER(...)                       \
    struct mapped vertices = map_vertices(REGION); \
    draw_slot(0);                                  \
    __VA_ARGS__;                                   \
    if (!bug)                                      \
        glFinish();                                \
    scribble(vertices.bytes, REGION)

/* A ring of SLOTS regions, which `draw` uses in turn; the buggy twin never waits. */
void stream_ring(struct mapped ring, void (*draw)(int slot), bool bug);

/* `rows` runs of `length` bytes, `stride` apart. */
struct span {
    size_t offset, length, stride, rows;
};
#define ROWS(offset, length, stride, rows) \
    {                                      \
        offset, length, stride, rows       \
    }
#define BYTES(offset, length) ROWS(offset, length, 0, 1)
#define VERTICES(first, count) BYTES((first)*VERTEX, (count)*VERTEX)

/* Given the spans that are in flight, overwrites every other byte of the buffer. The buggy twin also
 * overwrites the last byte in flight, or as `bug-low` the first. */
#define PROVOKE(buffer, ...) provoke(buffer, bug, (const struct span[]){__VA_ARGS__, BYTES(0, 0)})
void provoke(struct mapped buffer, bool bug, const struct span *spans);

/* A case for one command, which may call the result of `setup` `buffer`, and the spans that it uses. */
#define FOOTPRINT_IN(kind, id, setup, command, ...) \
    TWIN(id, RACE, .context = kind)                 \
    {                                               \
        struct mapped buffer = setup;               \
        command;                                    \
        PROVOKE(buffer, __VA_ARGS__);               \
    }                                               \
    struct twin
#define FOOTPRINT(...) FOOTPRINT_IN(CORE, __VA_ARGS__)

#endif
