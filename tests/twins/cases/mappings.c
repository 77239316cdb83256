/* Short-lived and partial maps, orphaning, invalidation, pinned memory and flushes. */
#include "tests/twins/streaming.h"
#include <sys/mman.h>

static void write_through_map(size_t offset, size_t size, GLbitfield access, void (*write)(void *, size_t))
{
    void *bytes = glMapBufferRange(GL_ARRAY_BUFFER, offset, size, access);
    require(bytes);
    write(bytes, size);
    if (access & GL_MAP_FLUSH_EXPLICIT_BIT)
        glFlushMappedBufferRange(GL_ARRAY_BUFFER, 0, size);
    require(glUnmapBuffer(GL_ARRAY_BUFFER));
}

/* The variant holds further access flags. */
TWIN(unsynchronized_wrap, RACE)
{
    plain_vertices(SLOTS * REGION);
    for (int frame = 0; frame < FRAMES; frame++) {
        int slot = frame % SLOTS;
        if (slot == 0 && !bug)
            glBufferData(GL_ARRAY_BUFFER, SLOTS * REGION, NULL, GL_STREAM_DRAW);
        write_through_map(slot * REGION, REGION, UNSYNCHRONIZED | twin->variant, fill);
        draw_slot(slot);
    }
}
VARIANT(unsynchronized_flushed_wrap, unsynchronized_wrap, RACE, .variant = GL_MAP_FLUSH_EXPLICIT_BIT);
VARIANT(unsynchronized_invalidated_range, unsynchronized_wrap, RACE, .variant = GL_MAP_INVALIDATE_RANGE_BIT);
VARIANT(gles_unsynchronized_wrap, unsynchronized_wrap, RACE, .context = GLES);

/* Vertices 10 to 19 are drawn before the buffer's first map. */
static GLuint drawn_vertices(void)
{
    GLuint buffer = plain_vertices(PAGE);
    glDrawArrays(GL_POINTS, 10, 10);
    return buffer;
}

TWIN(use_before_the_first_map, RACE)
{
    drawn_vertices();
    struct mapped whole = {.bytes = glMapBufferRange(GL_ARRAY_BUFFER, 0, PAGE, UNSYNCHRONIZED), .size = PAGE};
    PROVOKE(whole, VERTICES(10, 10));
    glUnmapBuffer(GL_ARRAY_BUFFER);
}

TWIN(history_outlives_other_maps, RACE)
{
    expect_bytes(19 * VERTEX, VERTEX);
    drawn_vertices();
    for (int first = 30; first < 100; first++) {
        write_through_map(first * VERTEX, VERTEX, UNSYNCHRONIZED, fill);
        glDrawArrays(GL_POINTS, first, 1);
    }
    write_through_map((bug ? 19 : 20) * VERTEX, 2 * VERTEX, UNSYNCHRONIZED, scribble);
}

/* Some programs map the whole ring for each draw and flush only what they appended. */
TWIN(whole_ring_mapped_per_draw, RACE, .faults = true)
{
    enum { SIZE = 4 << 20, BATCH = 4 * VERTEX };
    expect_bytes(9 * BATCH, BATCH);
    plain_vertices(SIZE);
    for (int i = 0; i < 20; i++) {
        int batch = bug && i == 19 ? 9 : i;
        char *bytes = glMapBufferRange(GL_ARRAY_BUFFER, 0, SIZE, UNSYNCHRONIZED | GL_MAP_FLUSH_EXPLICIT_BIT);
        (i == 19 ? scribble : fill)(bytes + batch * BATCH, BATCH);
        glFlushMappedBufferRange(GL_ARRAY_BUFFER, batch * BATCH, BATCH);
        glUnmapBuffer(GL_ARRAY_BUFFER);
        glDrawArrays(GL_POINTS, batch * 4, 4);
    }
}

/* After vertices 10 to 19 are drawn, the correct twin runs `safe` and the buggy one `unsafe`; then both
 * overwrite vertex 12 through an unsynchronized map. */
#define RELEASED_BY(id, safe, unsafe)                                     \
    TWIN(id, RACE)                                                        \
    {                                                                     \
        GLuint buffer = drawn_vertices();                                 \
        bug ? (void)(unsafe) : (void)(safe);                              \
        glBindBuffer(GL_ARRAY_BUFFER, buffer);                            \
        write_through_map(12 * VERTEX, VERTEX, UNSYNCHRONIZED, scribble); \
        expect_bytes(12 * VERTEX, VERTEX);                                \
    }                                                                     \
    struct twin
#define ORPHAN glNamedBufferData(buffer, PAGE, NULL, GL_STREAM_DRAW)
#define REMAP(first, count, access) \
    write_through_map((first)*VERTEX, (count)*VERTEX, GL_MAP_WRITE_BIT | (access), fill)

RELEASED_BY(orphaning, ORPHAN, glFlush());
RELEASED_BY(storage_replaces_mutable_store, glBufferStorage(GL_ARRAY_BUFFER, PAGE, NULL, GL_MAP_WRITE_BIT),
            glFlush());
RELEASED_BY(invalidate_data_releases_nothing, ORPHAN, glInvalidateBufferData(buffer));
RELEASED_BY(invalidate_subdata_releases_nothing, ORPHAN, glInvalidateBufferSubData(buffer, 0, PAGE / 2));
RELEASED_BY(map_invalidating_buffer, REMAP(100, 1, GL_MAP_INVALIDATE_BUFFER_BIT),
            REMAP(100, 1, GL_MAP_UNSYNCHRONIZED_BIT));
RELEASED_BY(map_invalidating_range, REMAP(11, 3, GL_MAP_INVALIDATE_RANGE_BIT),
            REMAP(13, 3, GL_MAP_INVALIDATE_RANGE_BIT));
RELEASED_BY(synchronized_map_proves_one_buffer, REMAP(100, 1, 0),
            (buffer_with(GL_ARRAY_BUFFER, PAGE, NULL), REMAP(0, 1, 0)));
RELEASED_BY(read_only_map_is_weak_proof,
            (glMapBuffer(GL_ARRAY_BUFFER, GL_READ_ONLY), glUnmapBuffer(GL_ARRAY_BUFFER)), glFlush());

/* Invalidating does not promise fresh storage once the map is also unsynchronized. */
TWIN(invalidate_without_sync, .rule = "unsynchronized-invalidate")
{
    plain_vertices(REGION);
    for (int frame = 0; frame < 4; frame++) {
        write_through_map(0, REGION, GL_MAP_INVALIDATE_BUFFER_BIT | (bug ? UNSYNCHRONIZED : GL_MAP_WRITE_BIT),
                          fill);
        draw_slot(0);
    }
}

TWIN(persistent_remap, TRAPPED_RACE)
{
    struct mapped vertices = map_vertices(REGION);
    draw_slot(0);
    glUnmapBuffer(GL_ARRAY_BUFFER);
    scribble(glMapNamedBufferRange(vertices.id, 0, REGION, COHERENT | (bug ? UNSYNCHRONIZED : 0)), REGION);
    expect_bytes(0, REGION);
}

TWIN(failed_orphaning_keeps_uses, .rule = "respecify-immutable|write-in-flight")
{
    expect("findings", "2");
    struct mapped vertices = map_vertices(REGION);
    draw_slot(0);
    if (bug)
        glBufferData(GL_ARRAY_BUFFER, REGION, NULL, GL_STREAM_DRAW);
    else
        glFinish();
    require_gl_error(bug ? GL_INVALID_OPERATION : GL_NO_ERROR);
    scribble(vertices.bytes, REGION);
}

/* Maps bytes 1024 to 3071 of the vertices. */
enum { WINDOW = 1024 };
static char *map_window(GLbitfield access)
{
    plain_vertices(PAGE);
    glBufferStorage(GL_ARRAY_BUFFER, PAGE, (char[PAGE]){0}, access & COHERENT);
    return glMapBufferRange(GL_ARRAY_BUFFER, WINDOW, 2 * WINDOW, access);
}

TWIN(map_at_an_offset, RACE, .gaps = "persistent-overrun")
{
    expect_bytes(70 * VERTEX - 1, 1);
    char *window = map_window(COHERENT);
    glDrawArrays(GL_POINTS, 0, 70);
    scribble(window + 70 * VERTEX - WINDOW - bug, 100);
}

TWIN(flush_counts_from_the_map, .rule = "missing-flush", .gaps = "persistent-overrun")
{
    expect_bytes(WINDOW + 32, 32);
    scribble(map_window(PERSISTENT | GL_MAP_FLUSH_EXPLICIT_BIT) + 32, 32);
    glFlushMappedBufferRange(GL_ARRAY_BUFFER, bug ? WINDOW + 32 : 32, 32);
    glDrawArrays(GL_POINTS, WINDOW / VERTEX, 8);
}

/* A small race that only comparing can see must be seen before the memory goes away. */
enum { BY_UNMAP, BY_DELETE, BY_EXIT };
TWIN(race_then_unmap, RACE, .variant = BY_UNMAP)
{
    expect_bytes(63, 1);
    struct mapped vertices = map_vertices(512);
    glDrawArrays(GL_POINTS, 0, 4);
    scribble(vertices.bytes + 64 - bug, 8);
    if (twin->variant == BY_UNMAP) {
        glUnmapBuffer(GL_ARRAY_BUFFER);
    } else if (twin->variant == BY_DELETE) {
        glDeleteBuffers(1, &vertices.id);
    } else {
        puts("checksum none");
        exit(0);
    }
}
VARIANT(race_then_delete, race_then_unmap, RACE, .variant = BY_DELETE);
VARIANT(race_then_exit, race_then_unmap, RACE, .variant = BY_EXIT);

TWIN(race_then_respecify, RACE)
{
    expect_bytes(19 * VERTEX, VERTEX);
    drawn_vertices();
    scribble(glMapBufferRange(GL_ARRAY_BUFFER, (20 - bug) * VERTEX, VERTEX, UNSYNCHRONIZED), VERTEX);
    glBufferData(GL_ARRAY_BUFFER, PAGE, NULL, GL_STREAM_DRAW);
}

static struct mapped pinned_vertices(size_t size)
{
    need_extension("GL_AMD_pinned_memory");
    struct mapped buffer = {buffer_new(GL_EXTERNAL_VIRTUAL_MEMORY_BUFFER_AMD),
                            mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                            size};
    fill(buffer.bytes, size);
    glBufferData(GL_EXTERNAL_VIRTUAL_MEMORY_BUFFER_AMD, size, buffer.bytes, GL_STREAM_COPY);
    vertices_from(buffer.id);
    return buffer;
}

TWIN(pinned_memory_ring, RACE, .writer = "fill")
{
    struct mapped ring = pinned_vertices(SLOTS * REGION);
    stream_ring(ring, draw_slot, bug);
    glFinish();
    glDeleteBuffers(1, &ring.id);
    scribble(ring.bytes, ring.size); /* the program's own memory again */
}

/* GL is done with the memory, though the buffer lives on. */
TWIN(pinned_memory_released_before_its_buffer, TRAPPED_RACE)
{
    struct mapped vertices = pinned_vertices(REGION);
    draw_then_overwrite(vertices, bug);
    require(munmap(vertices.bytes, REGION) == 0);
    glDeleteBuffers(1, &vertices.id);
}

/* Bytes that are drawn again unchanged get traps, which must not outlast the proof. */
TWIN(pinned_still_scene_released_before_its_buffer, RACE)
{
    struct mapped vertices = pinned_vertices(REGION);
    for (int frame = 0; frame < 3; frame++) {
        glDrawArrays(GL_POINTS, 0, 4);
        glDeleteSync(fence());
    }
    if (bug)
        scribble(vertices.bytes, VERTEX);
    glFinish();
    require(munmap(vertices.bytes, REGION) == 0);
    glDeleteBuffers(1, &vertices.id);
}

FOOTPRINT(pinned_memory_bytes, pinned_vertices(PAGE), glDrawArrays(GL_POINTS, 10, 20), VERTICES(10, 20));

static struct mapped unflushed_vertices(GLbitfield storage, GLbitfield access)
{
    plain_vertices(REGION);
    glBufferStorage(GL_ARRAY_BUFFER, REGION, (char[REGION]){0}, storage);
    return (struct mapped){.bytes = glMapBufferRange(GL_ARRAY_BUFFER, 0, REGION, access), .size = REGION};
}
#define EXPLICIT unflushed_vertices(PERSISTENT, PERSISTENT | GL_MAP_FLUSH_EXPLICIT_BIT)
#define NO_FLUSH .rule = "missing-flush"

TWIN(flush_too_short, NO_FLUSH)
{
    expect_bytes(REGION / 2, REGION / 2);
    struct mapped vertices = EXPLICIT;
    for (int frame = 0; frame < 3; frame++) {
        (frame % 2 ? fill : scribble)(vertices.bytes, REGION);
        glFlushMappedBufferRange(GL_ARRAY_BUFFER, 0, bug ? REGION / 2 : REGION);
        draw_slot(0);
        glFinish();
    }
}

TWIN(write_after_the_flush, NO_FLUSH)
{
    expect_bytes(40, 4);
    struct mapped vertices = EXPLICIT;
    fill(vertices.bytes, 64);
    glFlushMappedBufferRange(GL_ARRAY_BUFFER, 0, 64);
    scribble(vertices.bytes + (bug ? 40 : 64), 4);
    glDrawArrays(GL_POINTS, 0, 4);
}

TWIN(flush_after_the_draw, NO_FLUSH)
{
    expect_bytes(0, 64);
    scribble(EXPLICIT.bytes, 64);
    if (!bug)
        glFlushMappedBufferRange(GL_ARRAY_BUFFER, 0, 64);
    glDrawArrays(GL_POINTS, 0, 4);
    glFlushMappedBufferRange(GL_ARRAY_BUFFER, 0, 64);
}

TWIN(stride_gaps_need_no_flush, NO_FLUSH)
{
    expect_bytes(32 + 15, 1);
    scribble(EXPLICIT.bytes + 48 - bug, 16);
    glVertexAttribIPointer(0, 4, GL_UNSIGNED_INT, 32, NULL);
    glDrawArrays(GL_POINTS, 0, 4);
}

/* Unmapping publishes the writes, unless the map promised explicit flushes. The variant holds map flags. */
TWIN(unmap_without_promised_flush, NO_FLUSH, .variant = GL_MAP_WRITE_BIT)
{
    expect_bytes(0, 64);
    scribble(unflushed_vertices(PERSISTENT, twin->variant | (bug ? GL_MAP_FLUSH_EXPLICIT_BIT : 0)).bytes, 64);
    glUnmapBuffer(GL_ARRAY_BUFFER);
    glDrawArrays(GL_POINTS, 0, 4);
}
VARIANT(persistent_unmap_without_flush, unmap_without_promised_flush, NO_FLUSH, .variant = PERSISTENT);

TWIN(plain_persistent_map_never_published, NO_FLUSH)
{
    scribble(unflushed_vertices(bug ? PERSISTENT : COHERENT, bug ? PERSISTENT : COHERENT).bytes, REGION);
    draw_slot(0);
}

TWIN(coherent_storage_plain_map, .rule = "nonportable-flush")
{
    scribble(unflushed_vertices(COHERENT, bug ? PERSISTENT : COHERENT).bytes, REGION);
    draw_slot(0);
}

TWIN(barrier_instead_of_flush, .rule = "nonportable-flush")
{
    scribble(EXPLICIT.bytes, REGION);
    if (bug)
        glMemoryBarrier(GL_CLIENT_MAPPED_BUFFER_BARRIER_BIT);
    else
        glFlushMappedBufferRange(GL_ARRAY_BUFFER, 0, REGION);
    draw_slot(0);
}

static void flush_and_draw(int slot)
{
    glFlushMappedBufferRange(GL_ARRAY_BUFFER, slot * REGION, REGION);
    draw_slot(slot);
}

TWIN(flushed_ring_still_races, RACE, .writer = "fill")
{
    struct mapped ring =
        map_new(GL_ARRAY_BUFFER, SLOTS * REGION, PERSISTENT, PERSISTENT | GL_MAP_FLUSH_EXPLICIT_BIT);
    vertices_from(ring.id);
    stream_ring(ring, flush_and_draw, bug);
}
VARIANT(gles_flushed_ring, flushed_ring_still_races, RACE, .writer = "fill", .context = GLES);

/* The frame is long past those whose shaders are always watched. The variant's flush is left out altogether.
 */
TWIN(late_short_flush_in_a_storage_ring, .rule = "missing-flush", .gaps = "partial-sweep")
{
    enum { SLOT = 256 * REGION, LATE = 100 };
    struct mapped ring =
        map_new(GL_SHADER_STORAGE_BUFFER, SLOTS * SLOT, PERSISTENT, PERSISTENT | GL_MAP_FLUSH_EXPLICIT_BIT);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, ring.id);
    use_shader(GL_VERTEX_SHADER, "layout(binding = 0) buffer Ring { uvec4 items[]; };", "items[gl_VertexID]");
    for (int frame = 0; frame <= LATE; frame++) {
        size_t offset = (size_t)(frame % SLOTS) * SLOT, flushed = !bug || frame < LATE ? PAGE
                                                                  : twin->variant      ? 0
                                                                                       : PAGE / 2;
        fill(ring.bytes + offset, PAGE);
        glFlushMappedNamedBufferRange(ring.id, offset, flushed);
        glDrawArrays(GL_POINTS, offset / VERTEX, PAGE / VERTEX);
        if (!twin->variant) /* this is not how the program publishes */
            glMemoryBarrier(GL_ALL_BARRIER_BITS);
        glFinish();
    }
}
VARIANT(late_missing_flush_in_a_storage_ring, late_short_flush_in_a_storage_ring, .rule = "missing-flush",
        .gaps = "partial-sweep", .variant = 1);
