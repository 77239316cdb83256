/* GL as the hooks present it to the tracker, over a driver that only owns memory. Each thread has its own
 * current context, and each function takes the group's lock itself. */
#ifndef TESTS_TRACKER_FAKE_GL_H
#define TESTS_TRACKER_FAKE_GL_H

#include "tests/tracker/fake_host.h"
#include "tracker/command/bind.h"
#include "tracker/command/command.h"
#include "tracker/command/draw.h"
#include "tracker/command/lifetime.h"
#include "tracker/command/map.h"
#include "tracker/command/proof.h"
#include "tracker/command/storage.h"
#include "tracker/command/sync.h"
#include "tracker/command/transfer.h"
#include "tracker/memory/mapping.h"
#include "tracker/state/client_state.h"
#include "tracker/state/vertex_array.h"

#define PAGE KIB(4)
#define NAMED(name) ((struct buffer_key){BY_NAME, name})
enum {
    READ = GL_MAP_READ_BIT,
    WRITE = GL_MAP_WRITE_BIT,
    PERSISTENT = GL_MAP_PERSISTENT_BIT,
    COHERENT = GL_MAP_COHERENT_BIT,
    EXPLICIT = GL_MAP_FLUSH_EXPLICIT_BIT,
    UNSYNCHRONIZED = GL_MAP_UNSYNCHRONIZED_BIT,
    STREAMING = WRITE | PERSISTENT | COHERENT,
};
/* The buffer that most tests stream through, and two more names. */
enum { RING = 1, SECOND, THIRD, MAX_BUFFERS = 16 };
enum { VERTEX = 16 };

extern __thread struct context *context;
/* The driver's memory, by buffer name. */
extern uint8_t *gl_stores[MAX_BUFFERS];

/* Runs statements with the lock held, as a hook does. */
#define TRACK(...)                        \
    do {                                  \
        lock_take(&context->group->lock); \
        __VA_ARGS__;                      \
        lock_drop(&context->group->lock); \
    } while (0)

void gl_after_command(void);
#define COMMAND(...)        \
    do {                    \
        TRACK(__VA_ARGS__); \
        gl_after_command(); \
    } while (0)

/* A fixture: a fresh host with one current context, and the end of both. */
void gl_begin(void);
void gl_end(void);
void gl_destroy(struct context *doomed);
/* Adds a test case with that fixture. */
TCase *gl_test_case(Suite *suite, const char *name);
int gl_run_suite(Suite *suite);

/* The store starts `lead` bytes into a page. Flags of 0 give it glBufferData's. */
void gl_buffer(GLuint name, size_t size, GLbitfield flags, size_t lead);
/* NULL for an invalid map. */
uint8_t *gl_map(GLuint name, int64_t offset, int64_t length, GLbitfield access, struct call call);
void gl_unmap(GLuint name);
void gl_flush_range(GLuint name, int64_t offset, int64_t length);
void gl_upload(GLuint name, size_t offset, const void *data, size_t size);
void gl_copy(GLuint from, GLuint to, size_t from_offset, size_t to_offset, size_t size);
void gl_bind(GLenum target, GLuint name);
/* Enables an array of floats. */
void gl_array(unsigned slot, GLuint name, GLint floats, GLsizei stride, size_t offset);
/* Makes RING, the source of positions of VERTEX bytes each, and maps all of it if it is persistent. */
uint8_t *gl_ring(size_t size, GLbitfield flags);

size_t gl_count_uses(GLuint name);

void gl_draw(struct draw draw, struct call call);
/* Draws the vertices that fill these bytes, always from the same call site. */
void gl_draw_bytes(size_t offset, size_t size);
enum { DRAW_SITE = STORE_SITE - 1 };

/* A fence that is not flushed, and one that is. */
uintptr_t gl_fence_unflushed(struct call call);
uintptr_t gl_fence(struct call call);
/* A blocking wait without the flush bit, to which the driver answers `signalled`. */
bool gl_wait(uintptr_t fence, bool signalled, struct call call);
void gl_server_wait(uintptr_t fence, struct call call);
void gl_delete_fence(uintptr_t fence);
void gl_finish(void);
void gl_swap(void);

#endif
