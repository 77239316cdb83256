/* The kinds of stream: persistent rings, short maps and readbacks. */
#include "tests/streamer/streamer.h"

enum { MOST_SLOTS = 4, MOST_VERTICES = 1024, MOST_DRAWS = 4 };

struct ring {
    struct mapped buffer;
    GLbitfield access;
    size_t slots, slot_size, slot;
    size_t lead, tail; /* bytes of the buffer before and after the map */
    GLsync fences[MOST_SLOTS];
};

static void ring_allocate(struct ring *ring)
{
    ring->slot_size = VERTEX * roll_size(MOST_VERTICES);
    ring->buffer.size = ring->slots * ring->slot_size;
    ring->buffer.id = buffer_new(GL_ARRAY_BUFFER);
    glBufferStorage(GL_ARRAY_BUFFER, ring->lead + ring->buffer.size + ring->tail, NULL,
                    ring->access & COHERENT);
    ring->buffer.bytes = glMapBufferRange(GL_ARRAY_BUFFER, ring->lead, ring->buffer.size, ring->access);
    require(ring->buffer.bytes);
}

struct ring *ring_new(void)
{
    struct ring *ring = calloc(1, sizeof *ring);
    require(ring);
    ring->access = roll(2) ? COHERENT : PERSISTENT | GL_MAP_FLUSH_EXPLICIT_BIT;
    ring->slots = 2 + roll(MOST_SLOTS - 1);
    ring->lead = roll(4) ? 0 : VERTEX * roll_size(MOST_VERTICES);
    ring->tail = roll(4) ? 0 : VERTEX * roll_size(MOST_VERTICES);
    ring_allocate(ring);
    return ring;
}

/* As a ring does when it grows. */
static void ring_replace(struct ring *ring, bool stale)
{
    struct mapped old = ring->buffer;
    if (roll(2))
        glUnmapNamedBuffer(old.id);
    glDeleteBuffers(1, &old.id);
    ring_allocate(ring);
    if (stale)
        guilty_store(old.bytes + roll(old.size));
}

void ring_frame(struct ring *ring)
{
    bool stale = strikes(PERSISTENT_STALE);
    if (stale || !roll(100))
        ring_replace(ring, stale);
    ring->slot = (ring->slot + 1) % ring->slots;
    wait_and_delete(&ring->fences[ring->slot]);
    char *bytes = ring->buffer.bytes;
    size_t first = ring->slot * ring->slot_size, at = first, end = first + ring->slot_size;
    for (size_t draws = 1 + roll(MOST_DRAWS), size; draws && at < end; draws--, at += size) {
        size = VERTEX * roll_size((end - at) / VERTEX);
        produce(bytes + at, size);
        if (ring->access & GL_MAP_FLUSH_EXPLICIT_BIT)
            glFlushMappedNamedBufferRange(ring->buffer.id, at, size);
        draw_bytes(ring->buffer.id, ring->lead + at, size);
    }
    if (strikes(RACE_FAULT))
        guilty_store(bytes + first + roll(at - first));
    if (strikes(PERSISTENT_OVERRUN))
        guilty_store(bytes + ring->buffer.size + stray_distance());
    if (strikes(PERSISTENT_UNDERRUN))
        guilty_store(bytes - 1 - stray_distance());
    ring->fences[ring->slot] = own_fence();
}

struct remap {
    GLuint buffer;
    size_t size, cursor;
    enum {
        SYNCHRONIZED,
        INVALIDATES_RANGE,
        INVALIDATES_BUFFER,
        APPENDS_AND_ORPHANS,
        APPENDS_AND_WAITS,
        WAYS
    } way;
};

struct remap *remap_new(void)
{
    struct remap *remap = calloc(1, sizeof *remap);
    require(remap);
    remap->size = VERTEX * (MOST_VERTICES + roll_size(16 * MOST_VERTICES));
    remap->buffer = buffer_with(GL_ARRAY_BUFFER, remap->size, NULL);
    remap->way = roll(WAYS);
    return remap;
}

/* All maps come from one place, as in an engine. */
static __attribute__((noinline)) char *map_next(struct remap *remap, size_t size, GLbitfield access)
{
    static const GLbitfield ways[WAYS] = {0, GL_MAP_INVALIDATE_RANGE_BIT, GL_MAP_INVALIDATE_BUFFER_BIT,
                                          GL_MAP_UNSYNCHRONIZED_BIT,
                                          GL_MAP_UNSYNCHRONIZED_BIT | GL_MAP_INVALIDATE_RANGE_BIT};
    if (remap->cursor + size > remap->size) {
        remap->cursor = 0;
        if (remap->way == APPENDS_AND_ORPHANS)
            glNamedBufferData(remap->buffer, remap->size, NULL, GL_STREAM_DRAW);
        if (remap->way == APPENDS_AND_WAITS)
            wait_and_delete(&(GLsync){fence()});
    }
    char *bytes = glMapNamedBufferRange(remap->buffer, remap->cursor, size, access | ways[remap->way]);
    require(bytes);
    return bytes;
}

static __attribute__((noinline)) void guilty_draw(const struct remap *remap, size_t size)
{
    draw_bytes(remap->buffer, remap->cursor, size);
}

void remap_frame(struct remap *remap)
{
    for (size_t draws = 1 + roll(MOST_DRAWS); draws; draws--) {
        size_t size = VERTEX * roll_size(MOST_VERTICES);
        bool unflushed = strikes(SHORT_UNFLUSHED), explicit = roll(2) || unflushed;
        char *bytes = map_next(remap, size, GL_MAP_WRITE_BIT | (explicit ? GL_MAP_FLUSH_EXPLICIT_BIT : 0));
        produce(bytes, size);
        if (strikes(SHORT_OVERRUN))
            guilty_store(bytes + size + stray_distance());
        if (strikes(SHORT_UNDERRUN))
            guilty_store(bytes - 1 - stray_distance());
        if (unflushed)
            guilty_store(bytes + size - 1);
        if (explicit)
            glFlushMappedNamedBufferRange(remap->buffer, 0, unflushed ? size - roll_size(size) : size);
        require(glUnmapNamedBuffer(remap->buffer));
        if (strikes(SHORT_STALE))
            guilty_store(bytes + roll(size));
        if (unflushed)
            guilty_draw(remap, size);
        else
            draw_bytes(remap->buffer, remap->cursor, size);
        remap->cursor += size;
    }
}

struct readback {
    struct mapped results;
    GLuint source; /* of copies; 0 where results are cleared */
    bool coherent;
    size_t slots, slot_size, slot, turns;
    GLsync fences[MOST_SLOTS];
};

struct readback *readback_new(void)
{
    struct readback *readback = calloc(1, sizeof *readback);
    require(readback);
    readback->slots = 2 + roll(MOST_SLOTS - 1);
    readback->slot_size = 4 * roll_size(4 * MOST_VERTICES);
    readback->coherent = roll(2);
    readback->source = roll(2) ? buffer_with(GL_COPY_READ_BUFFER, readback->slot_size, NULL) : 0;
    GLbitfield access = readback->coherent ? READBACK : READBACK & ~GL_MAP_COHERENT_BIT;
    readback->results = map_new(GL_COPY_WRITE_BUFFER, readback->slots * readback->slot_size, access, access);
    return readback;
}

void readback_frame(struct readback *readback)
{
    readback->slot = (readback->slot + 1) % readback->slots;
    size_t size = readback->slot_size, offset = readback->slot * size;
    const char *result = readback->results.bytes + offset;
    if (readback->turns++ >= readback->slots) {
        static char copy[16 * MOST_VERTICES];
        wait_and_delete(&readback->fences[readback->slot]);
        checksum_add(peek((char *)(roll(2) ? result : memcpy(copy, result, size)) + 4 * roll(size / 4)));
    }
    if (readback->source)
        glCopyNamedBufferSubData(readback->source, readback->results.id, 0, offset, size);
    else
        gpu_clear(readback->results.id, offset, size, roll(1 << 30));
    if (!readback->coherent)
        glMemoryBarrier(GL_CLIENT_MAPPED_BUFFER_BARRIER_BIT);
    readback->fences[readback->slot] = own_fence();
    if (strikes(EARLY_READ_FAULT))
        guilty_load(result + roll(size));
}
