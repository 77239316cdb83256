/* Copies, clears, SubData and query results: commands that write buffers, and reading them back. */
#include "tests/twins/streaming.h"

static const uint32_t five = 5;
static const char zeros[100];
#define WORDS GL_RED_INTEGER, GL_UNSIGNED_INT, &five
#define TARGET map_filled(GL_COPY_WRITE_BUFFER, 512)
#define SOURCE map_filled(GL_COPY_READ_BUFFER, 512)
#define OTHER(target) buffer_with(GL_COPY_##target##_BUFFER, 512, NULL)
#define COPY glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, 33, 200, 100)

FOOTPRINT(copy_source, SOURCE, (OTHER(WRITE), COPY), BYTES(33, 100));
FOOTPRINT(copy_destination, TARGET, (OTHER(READ), COPY), BYTES(200, 100));
FOOTPRINT(copy_within_one_buffer, TARGET, glCopyNamedBufferSubData(buffer.id, buffer.id, 33, 200, 100),
          BYTES(33, 100), BYTES(200, 100));
FOOTPRINT_IN(COMPAT, copy_ext, TARGET,
             EXT_DSA(glNamedCopyBufferSubDataEXT)(OTHER(READ), buffer.id, 33, 200, 100), BYTES(200, 100));
FOOTPRINT_IN(GLES, gles_copy, TARGET, (OTHER(READ), COPY), BYTES(200, 100));
FOOTPRINT(clear_whole, TARGET, glClearBufferData(GL_COPY_WRITE_BUFFER, GL_R32UI, WORDS), BYTES(0, 512));
FOOTPRINT(clear_range, TARGET, glClearBufferSubData(GL_COPY_WRITE_BUFFER, GL_R32UI, 200, 100, WORDS),
          BYTES(200, 100));
FOOTPRINT(clear_named, TARGET, glClearNamedBufferData(buffer.id, GL_R32UI, WORDS), BYTES(0, 512));
FOOTPRINT_IN(COMPAT, clear_ext, TARGET,
             EXT_DSA(glClearNamedBufferSubDataEXT)(buffer.id, GL_R32UI, 200, 100, WORDS), BYTES(200, 100));
FOOTPRINT(subdata_may_be_queued, TARGET, glBufferSubData(GL_COPY_WRITE_BUFFER, 201, 99, zeros),
          BYTES(201, 99));
FOOTPRINT(named_subdata, TARGET, glNamedBufferSubData(buffer.id, 201, 99, zeros), BYTES(201, 99));

static GLuint ended_query(void)
{
    GLuint query;
    glGenQueries(1, &query);
    glBeginQuery(GL_SAMPLES_PASSED, query);
    glEndQuery(GL_SAMPLES_PASSED);
    return query;
}
#define RESULTS map_filled(GL_QUERY_BUFFER, 512)

FOOTPRINT(query_result_32, RESULTS, glGetQueryObjectuiv(ended_query(), GL_QUERY_RESULT, AT(40)),
          BYTES(40, 4));
FOOTPRINT(query_result_64, RESULTS, glGetQueryObjectui64v(ended_query(), GL_QUERY_RESULT, AT(40)),
          BYTES(40, 8));
FOOTPRINT(query_result_dsa, TARGET, glGetQueryBufferObjecti64v(ended_query(), buffer.id, GL_QUERY_RESULT, 40),
          BYTES(40, 8));

/* Growing a buffer: the GPU's copy of the old contents lands on top of the CPU's new ones. */
TWIN(write_races_gpu_copy, TRAPPED_RACE)
{
    expect_bytes(0, REGION);
    struct mapped old = map_filled(GL_COPY_READ_BUFFER, REGION);
    struct mapped grown = map_vertices(2 * REGION);
    glCopyNamedBufferSubData(old.id, grown.id, 0, 0, REGION);
    scribble(grown.bytes + (bug ? 0 : REGION), REGION);
    glFinish();
}

/* GL orders its own commands, so they may change what an earlier one reads. */
TWIN(gpu_writes_are_not_blamed, RACE, .faults = true)
{
    size_t size = twin->variant ? REGION : 512;
    struct mapped vertices = map_vertices(size);
    GLuint other = buffer_with(GL_COPY_READ_BUFFER, size, NULL);
    for (int round = 0; round < 4; round++) {
        glDrawArrays(GL_POINTS, 0, size / VERTEX);
        if (round == 0)
            gpu_clear(vertices.id, 0, size, 7);
        else if (round == 1)
            glCopyNamedBufferSubData(other, vertices.id, 0, 0, size / 2);
        else if (round == 2)
            glNamedBufferSubData(vertices.id, 0, sizeof zeros, zeros);
    }
    glFinish();
    glDrawArrays(GL_POINTS, 20, 2);
    PROVOKE(vertices, VERTICES(20, 2));
}
VARIANT(gpu_writes_to_trapped_pages, gpu_writes_are_not_blamed, RACE, .variant = 1, .faults = true);

/* A command that overwrites the bytes must not wipe out the evidence. */
TWIN(race_then_gpu_overwrites, RACE)
{
    expect_bytes(32, 8);
    struct mapped vertices = map_vertices(512);
    glDrawArrays(GL_POINTS, 0, 4);
    scribble(vertices.bytes + (bug ? 32 : 64), 8);
    gpu_clear(vertices.id, 0, 512, 7);
    glFinish();
}

TWIN(readback_too_early, EARLY_READ, .writer = "peek")
{
    expect("offset", "%d", REGION / 2);
    expect("cause", "never-waited");
    struct mapped results = map_new(GL_COPY_WRITE_BUFFER, REGION, READBACK, READBACK);
    for (uint32_t frame = 1; frame <= 3; frame++) {
        gpu_clear(results.id, 0, REGION, frame);
        GLsync sync = fence();
        if (!bug)
            wait_and_delete(&sync);
        checksum_add(peek(results.bytes + REGION / 2));
        wait_and_delete(&sync);
    }
}

/* The driver may read the protected pages on the program's behalf. */
TWIN(driver_reads_gpu_written_pages, EARLY_READ, .writer = "peek")
{
    static char copy[REGION];
    struct mapped results = map_new(GL_ARRAY_BUFFER, REGION, READBACK, READBACK);
    vertices_from(results.id);
    gpu_clear(results.id, 0, REGION, 7);
    draw_slot(0);
    glCopyNamedBufferSubData(results.id, buffer_with(GL_COPY_WRITE_BUFFER, REGION, NULL), 0, 0, REGION);
    if (bug)
        peek(results.bytes + REGION / 2);
    glGetNamedBufferSubData(results.id, 0, REGION, copy);
    require(peek(copy + REGION / 2) == 7 && peek(results.bytes + REGION / 2) == 7);
}

/* The CPU reads one slot while the GPU fills the others. */
TWIN(readback_ring, EARLY_READ, .writer = "readback_ring")
{
    static char copy[REGION];
    struct mapped ring = map_new(GL_COPY_WRITE_BUFFER, SLOTS * REGION, READBACK, READBACK);
    GLsync fences[SLOTS] = {0};
    for (int frame = 0; frame < FRAMES; frame++) {
        int slot = frame % SLOTS, oldest = (frame + 1) % SLOTS;
        gpu_clear(ring.id, slot * REGION, REGION, frame);
        fences[slot] = fence();
        if (!fences[oldest])
            continue;
        wait_and_delete(&fences[oldest]);
        memcpy(copy, ring.bytes + (bug ? slot : oldest) * REGION, REGION);
        checksum_add(peek(copy + 8));
    }
}

/* glibc's string functions load whole vectors, from before the bytes that they were asked about. */
TWIN(string_beside_gpu_write, EARLY_READ, .faults = true)
{
    enum { END = REGION + 8 };
    struct mapped results =
        map_new(GL_COPY_WRITE_BUFFER, 2 * REGION, READBACK | COHERENT, READBACK | COHERENT);
    memcpy(results.bytes + END, "done", 5);
    gpu_clear(results.id, 0, END, 0x00414141);
    GLsync sync = fence();
    const char *text = results.bytes + (bug ? REGION / 2 : END);
    checksum_add(strlen(text) + (strchr(text, 'n') != NULL));
    wait_and_delete(&sync);
}

TWIN(unsynchronized_write_races_gpu_write, RACE)
{
    expect_bytes(100, 4);
    GLuint buffer = buffer_with(GL_COPY_WRITE_BUFFER, 512, NULL);
    gpu_clear(buffer, 0, 104, 7);
    scribble(glMapNamedBufferRange(buffer, bug ? 100 : 104, 40, UNSYNCHRONIZED), 40);
    glUnmapNamedBuffer(buffer);
}

/* A map that returns the copy's result shows that the copy has read its source. */
TWIN(map_of_the_destination_proves_the_copy, TRAPPED_RACE)
{
    struct mapped source = map_filled(GL_COPY_READ_BUFFER, REGION);
    GLuint bystander = buffer_with(GL_COPY_WRITE_BUFFER, REGION, NULL);
    GLuint destination = buffer_with(GL_COPY_WRITE_BUFFER, REGION, NULL);
    glCopyNamedBufferSubData(source.id, destination, 0, 0, REGION);
    checksum_add(peek(glMapNamedBuffer(bug ? bystander : destination, GL_READ_ONLY)));
    scribble(source.bytes, REGION);
}

enum { BARRIER_MISSING, BARRIER_BEFORE_WRITE, BARRIER_AFTER_FENCE, BARRIER_OF_OTHER_KIND };
#define NO_BARRIER .rule = "missing-barrier"

TWIN(barrier_forgotten, NO_BARRIER, .variant = BARRIER_MISSING)
{
    const GLbitfield flags = GL_MAP_READ_BIT | GL_MAP_PERSISTENT_BIT;
    struct mapped results = map_new(GL_COPY_WRITE_BUFFER, REGION, flags, flags);
    if (twin->variant == BARRIER_BEFORE_WRITE)
        glMemoryBarrier(GL_CLIENT_MAPPED_BUFFER_BARRIER_BIT);
    gpu_clear(results.id, 0, REGION, 7);
    if (twin->variant == BARRIER_OF_OTHER_KIND)
        glMemoryBarrier(bug ? GL_BUFFER_UPDATE_BARRIER_BIT : GL_ALL_BARRIER_BITS);
    else if (!bug)
        glMemoryBarrier(GL_CLIENT_MAPPED_BUFFER_BARRIER_BIT);
    GLsync sync = fence();
    if (twin->variant == BARRIER_AFTER_FENCE)
        glMemoryBarrier(GL_CLIENT_MAPPED_BUFFER_BARRIER_BIT);
    wait_and_delete(&sync);
    checksum_add(peek(results.bytes + REGION / 2));
}
VARIANT(barrier_before_the_write, barrier_forgotten, NO_BARRIER, .variant = BARRIER_BEFORE_WRITE);
VARIANT(barrier_after_the_fence, barrier_forgotten, NO_BARRIER, .variant = BARRIER_AFTER_FENCE);
VARIANT(barrier_of_another_kind, barrier_forgotten, NO_BARRIER, .variant = BARRIER_OF_OTHER_KIND);

TWIN(write_only_map_needs_no_barrier, NO_BARRIER)
{
    GLbitfield flags = PERSISTENT | (bug ? GL_MAP_READ_BIT : 0);
    gpu_clear(map_new(GL_COPY_WRITE_BUFFER, REGION, flags, flags).id, 0, REGION, 7);
    glFinish();
}

/* A software driver's storage would share its first and last page with the heap. */
static void read_edge_early(bool bug)
{
    size_t size = twin->variant;
    struct mapped results = map_new(GL_COPY_WRITE_BUFFER, size, READBACK, READBACK);
    need_software_driver();
    expect("offset", "0");
    gpu_clear(results.id, 0, size, 7);
    GLsync sync = fence();
    if (!bug)
        wait_and_delete(&sync);
    checksum_add(peek(results.bytes));
    wait_and_delete(&sync);
}
VARIANT(first_word_read_too_early, read_edge_early, EARLY_READ, .writer = "peek", .variant = REGION);
VARIANT(one_word_buffer_read_too_early, read_edge_early, EARLY_READ, .writer = "peek", .variant = 4);
