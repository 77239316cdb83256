/* A triple-buffered ring in one persistently mapped buffer. Each frame:
 *
 *     ring_acquire    wait until the GPU has finished with the slot's last use
 *     ...write the slot...
 *     ring_publish    make the writes visible
 *     ...draw from the slot...
 *     ring_release    place the fence that a later ring_acquire waits on
 *
 * Call everything on the thread whose context made the ring. */
#ifndef EXAMPLES_RING_H
#define EXAMPLES_RING_H

#include "examples/mistakes.h"
#include <GL/glew.h>
#include <stdbool.h>
#include <stddef.h>

enum { RING_SLOTS = 3 };

struct ring {
    GLuint buffer;
    char *mapping;
    size_t slot_size;
    unsigned long long frame;
    GLsync fences[RING_SLOTS + 1]; /* the spare one serves MISTAKE_WRONG_FENCE */
    enum mistake mistake;
};

/* Leaves the buffer bound to GL_ARRAY_BUFFER. Returns false if it cannot be mapped. */
bool ring_create(struct ring *ring, const char *label, size_t slot_size, enum mistake mistake);
void ring_destroy(struct ring *ring);

/* Returns the slot's memory, which is the caller's until ring_publish. */
void *ring_acquire(struct ring *ring);
/* Returns the slot's offset in the buffer. */
size_t ring_publish(struct ring *ring);
void ring_release(struct ring *ring);

#endif
