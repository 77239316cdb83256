/* Rings with one fence a frame, and the data that is streamed through them. */
#include "tests/bench/bench.h"
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { PAYLOAD_SHIFTS = 251 }; /* a prime, so that a slot gets other bytes on its next lap */

void scene_plan(struct scene *scene, size_t frame_bytes, size_t largest_write)
{
    scene->slots = MAX(settings.fences, settings.ring_kib * KIB / frame_bytes);
    scene->used_bytes = scene->slots * frame_bytes;
    scene->fences = checked(calloc(settings.fences, sizeof(GLsync)), "calloc");

    size_t count = (largest_write + PAYLOAD_SHIFTS * VERTEX_SIZE) / sizeof(float);
    float *values = checked(malloc(count * sizeof *values), "malloc");
    unsigned short seed[3] = {1, 2, 3};
    for (size_t i = 0; i < count; i++)
        values[i] = (float)erand48(seed);
    scene->payload = (char *)values;
}

const char *scene_payload(const struct scene *scene, size_t draw)
{
    return scene->payload + (scene->frame + draw) % PAYLOAD_SHIFTS * VERTEX_SIZE;
}

struct ring ring_create(const struct scene *scene, GLenum target, size_t slot_size, GLboolean persistent)
{
    struct ring ring = {.target = target, .slot_size = slot_size, .written = slot_size};
    size_t size = scene->slots * slot_size;
    glGenBuffers(1, &ring.buffer);
    glBindBuffer(target, ring.buffer);
    if (!persistent) {
        glBufferData(target, size, NULL, GL_STREAM_DRAW);
        return ring;
    }
    GLbitfield flags = GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT;
    glBufferStorage(target, size, NULL, flags | (settings.explicit_flush ? 0 : GL_MAP_COHERENT_BIT));
    flags |= settings.explicit_flush ? GL_MAP_FLUSH_EXPLICIT_BIT : GL_MAP_COHERENT_BIT;
    ring.mapping = checked(glMapBufferRange(target, 0, size, flags), "glMapBufferRange");
    if (settings.copy)
        ring.copy = memcpy(checked(malloc(size), "malloc"), ring.mapping, size);
    return ring;
}

size_t ring_offset(const struct scene *scene, const struct ring *ring)
{
    return scene->frame % scene->slots * ring->slot_size;
}

void ring_write(const struct ring *ring, size_t offset, const void *bytes, size_t size)
{
    memcpy(ring->mapping + offset, bytes, size);
    if (ring->copy)
        memcpy(ring->copy + offset, ring->mapping + offset, size);
    if (settings.explicit_flush)
        glFlushMappedBufferRange(ring->target, offset, size);
}

static void ring_compare(const struct scene *scene, const struct ring *ring)
{
    size_t offset = (scene->frame - settings.fences) % scene->slots * ring->slot_size;
    if (ring->copy && memcmp(ring->copy + offset, ring->mapping + offset, ring->written) != 0)
        errx(EXIT_FAILURE, "the ring differs from its copy");
}

void frame_begin(struct scene *scene)
{
    GLsync fence = scene->fences[scene->frame % settings.fences];
    if (!fence)
        return;
    if (!settings.race)
        while (glClientWaitSync(fence, GL_SYNC_FLUSH_COMMANDS_BIT, 1000000000) == GL_TIMEOUT_EXPIRED)
            continue;
    glDeleteSync(fence);
    ring_compare(scene, &scene->vertices);
    ring_compare(scene, &scene->extra);
}

void frame_end(struct scene *scene)
{
    scene->fences[scene->frame % settings.fences] = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    context_swap();
}

GLuint static_buffer(GLenum target, size_t size, const void *data)
{
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBuffer(target, buffer);
    glBufferData(target, size, data, GL_STATIC_DRAW);
    if (!data)
        glClearBufferData(target, GL_R8, GL_RED, GL_UNSIGNED_BYTE, NULL);
    return buffer;
}

GLuint vertex_array_create(void)
{
    GLuint vertex_array;
    glGenVertexArrays(1, &vertex_array);
    glBindVertexArray(vertex_array);
    glVertexAttribPointer(0, 4, GL_FLOAT, GL_FALSE, VERTEX_SIZE, NULL);
    glEnableVertexAttribArray(0);
    return vertex_array;
}
