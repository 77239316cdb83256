/* Without the branches on `mistake`, this is the whole of a correct streaming ring. */
#include "examples/ring.h"

static const GLuint64 MILLISECOND = 1000000;

static size_t slot_offset(const struct ring *ring)
{
    return ring->frame % RING_SLOTS * ring->slot_size;
}

static GLsync *slot_fence(struct ring *ring)
{
    return &ring->fences[ring->frame % (ring->mistake == MISTAKE_WRONG_FENCE ? RING_SLOTS + 1 : RING_SLOTS)];
}

bool ring_create(struct ring *ring, const char *label, size_t slot_size, enum mistake mistake)
{
    GLbitfield flags = GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
    if (mistake == MISTAKE_NO_FLUSH || mistake == MISTAKE_BARRIER_AS_FLUSH)
        flags &= ~GL_MAP_COHERENT_BIT;
    if (mistake == MISTAKE_COHERENT_ALONE)
        flags &= ~GL_MAP_PERSISTENT_BIT;
    if (mistake == MISTAKE_MAP_BIT_IN_STORAGE || mistake == MISTAKE_UNCHECKED_MAP)
        flags |= GL_MAP_UNSYNCHRONIZED_BIT;
    if (mistake == MISTAKE_WRITE_AFTER_UNMAP)
        flags = GL_MAP_WRITE_BIT;

    *ring = (struct ring){.slot_size = slot_size, .mistake = mistake};
    glGenBuffers(1, &ring->buffer);
    glBindBuffer(GL_ARRAY_BUFFER, ring->buffer);
    glObjectLabel(GL_BUFFER, ring->buffer, -1, label);
    glBufferStorage(GL_ARRAY_BUFFER, RING_SLOTS * slot_size, NULL, flags);
    ring->mapping = glMapBufferRange(GL_ARRAY_BUFFER, 0, RING_SLOTS * slot_size, flags);
    if (mistake == MISTAKE_WRITE_AFTER_UNMAP)
        glUnmapBuffer(GL_ARRAY_BUFFER);
    return ring->mapping || mistake == MISTAKE_UNCHECKED_MAP;
}

void ring_destroy(struct ring *ring)
{
    for (int i = 0; i <= RING_SLOTS; i++)
        glDeleteSync(ring->fences[i]);
    glDeleteBuffers(1, &ring->buffer);
}

static void fence_wait(GLsync fence, enum mistake mistake)
{
    if (mistake == MISTAKE_NEVER_WAIT)
        return;
    if (mistake == MISTAKE_SERVER_WAIT) {
        glWaitSync(fence, 0, GL_TIMEOUT_IGNORED);
        return;
    }
    GLenum result;
    do
        result = glClientWaitSync(fence, GL_SYNC_FLUSH_COMMANDS_BIT, 10 * MILLISECOND);
    while (result == GL_TIMEOUT_EXPIRED && mistake != MISTAKE_IGNORE_TIMEOUT);
}

static void fence_place(struct ring *ring)
{
    *slot_fence(ring) = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
}

void *ring_acquire(struct ring *ring)
{
    GLsync *fence = slot_fence(ring);
    if (*fence) {
        fence_wait(*fence, ring->mistake);
        glDeleteSync(*fence);
        *fence = NULL;
    }
    return ring->mapping + slot_offset(ring);
}

size_t ring_publish(struct ring *ring)
{
    /* A coherent map needs nothing here; any other needs glFlushMappedBufferRange. */
    if (ring->mistake == MISTAKE_BARRIER_AS_FLUSH)
        glMemoryBarrier(GL_CLIENT_MAPPED_BUFFER_BARRIER_BIT);
    if (ring->mistake == MISTAKE_FENCE_BEFORE_DRAW)
        fence_place(ring);
    if (ring->mistake == MISTAKE_POINTER_AS_OFFSET)
        return (size_t)(ring->mapping + slot_offset(ring));
    return slot_offset(ring);
}

void ring_release(struct ring *ring)
{
    if (ring->mistake != MISTAKE_NO_FENCE && ring->mistake != MISTAKE_FENCE_BEFORE_DRAW)
        fence_place(ring);
    ring->frame++;
}
