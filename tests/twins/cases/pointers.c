/* Misuse of the mapped pointer, and what the checks for it must leave unchanged. */
#include "tests/twins/streaming.h"

enum { OFFSET = 100, SIZE = 1000 };

static char *map_middle(GLbitfield access)
{
    plain_vertices(PAGE);
    char *bytes = glMapBufferRange(GL_ARRAY_BUFFER, OFFSET, SIZE, access);
    require(bytes && ((uintptr_t)bytes - OFFSET) % 64 == 0);
    return bytes;
}

static void unmap_and_draw(void)
{
    require(glUnmapBuffer(GL_ARRAY_BUFFER));
    glDrawArrays(GL_POINTS, 0, PAGE / VERTEX);
}

TWIN(store_after_unmap, .rule = "use-after-unmap", .writer = "scribble")
{
    expect("offset", "%d", OFFSET + 8);
    expect("stacks.map", "map_middle.*");
    char *bytes = map_middle(GL_MAP_WRITE_BIT);
    fill(bytes, SIZE);
    unmap_and_draw();
    if (bug)
        scribble(bytes + 8, VERTEX);
}

TWIN(load_after_unmap, .rule = "use-after-unmap", .writer = "peek")
{
    char *bytes = map_middle(GL_MAP_READ_BIT);
    checksum_add(peek(bytes));
    unmap_and_draw();
    if (bug)
        peek(bytes);
}

/* The variant picks what ends the mapping. */
TWIN(store_after_delete, .rule = "use-after-unmap", .writer = "scribble")
{
    need_software_driver();
    GLuint buffer = buffer_with(GL_ARRAY_BUFFER, PAGE, NULL);
    char *bytes = glMapBuffer(GL_ARRAY_BUFFER, GL_WRITE_ONLY);
    fill(bytes, PAGE);
    if (twin->variant)
        glBufferData(GL_ARRAY_BUFFER, 2 * PAGE, NULL, GL_STREAM_DRAW);
    else
        glDeleteBuffers(1, &buffer);
    if (bug)
        scribble(bytes + 512, VERTEX);
}
VARIANT(store_after_orphaning, store_after_delete, .rule = "use-after-unmap", .writer = "scribble",
        .variant = 1);

TWIN(stale_pointer_in_every_frame, .rule = "use-after-unmap", .writer = "scribble")
{
    plain_vertices(PAGE);
    for (int frame = 0; frame < 40; frame++) {
        char *bytes = glMapBuffer(GL_ARRAY_BUFFER, GL_WRITE_ONLY);
        fill(bytes, PAGE);
        glUnmapBuffer(GL_ARRAY_BUFFER);
        if (bug && frame > 4)
            scribble(bytes, VERTEX);
    }
}

#define OVERRUN .rule = "write-past-mapping"

TWIN(one_byte_past_the_map, OVERRUN)
{
    expect_bytes(OFFSET + SIZE, 1);
    scribble(map_middle(GL_MAP_WRITE_BIT), SIZE + bug);
    unmap_and_draw();
}
VARIANT(overrun_without_traps, one_byte_past_the_map, OVERRUN, .options = "--no-traps");

TWIN(one_byte_before_the_map, OVERRUN)
{
    expect_bytes(OFFSET - 1, 1);
    scribble(map_middle(GL_MAP_WRITE_BIT) - bug, SIZE);
    unmap_and_draw();
}

TWIN(far_past_the_map, OVERRUN, .writer = "scribble")
{
    plain_vertices(REGION);
    scribble(glMapBufferRange(GL_ARRAY_BUFFER, 0, PAGE, GL_MAP_WRITE_BIT), bug ? 2 * PAGE : PAGE);
    unmap_and_draw();
}

#define READ_ONLY .rule = "write-to-read-only-mapping"

TWIN(store_to_read_only_map, READ_ONLY, .writer = "scribble")
{
    expect("offset", "%d", OFFSET + 8);
    scribble(map_middle(bug ? GL_MAP_READ_BIT : GL_MAP_READ_BIT | GL_MAP_WRITE_BIT) + 8, 4);
    unmap_and_draw();
}
VARIANT(read_only_map_without_traps, store_to_read_only_map, READ_ONLY, .options = "--no-traps");

TWIN(store_to_persistent_read_only_map, READ_ONLY, .writer = "scribble")
{
    expect("offset", "%d", REGION / 2);
    struct mapped results = map_new(GL_COPY_WRITE_BUFFER, REGION, READBACK, READBACK);
    gpu_clear(results.id, 0, REGION, 7);
    glFinish();
    checksum_add(peek(results.bytes + REGION / 2));
    if (bug)
        scribble(results.bytes + REGION / 2, 4);
}

#define CHECKED_READ \
    .rule = "read-from-write-only-mapping", .writer = "peek", .options = "--check-reads", .faults = true

TWIN(load_from_write_only_map, CHECKED_READ)
{
    char *bytes = map_middle(GL_MAP_WRITE_BIT);
    if (bug)
        peek(bytes);
    fill(bytes, SIZE);
    unmap_and_draw();
}

static void peek_and_draw(int slot)
{
    void *ring;
    glGetBufferPointerv(GL_ARRAY_BUFFER, GL_BUFFER_MAP_POINTER, &ring);
    draw_slot(slot);
    peek((char *)ring + slot * REGION + REGION / 2);
}

TWIN(load_from_write_only_ring, CHECKED_READ)
{
    stream_ring(map_vertices(SLOTS * REGION), bug ? peek_and_draw : draw_slot, false);
}

TWIN(check_reads_still_finds_races, TRAPPED_RACE, .options = "--check-reads", .faults = true)
{
    race_once(bug);
}

TWIN(loads_pass_without_check_reads, TRAPPED_RACE)
{
    stream_ring(map_vertices(SLOTS * REGION), peek_and_draw, false);
    race_once(bug);
}

/* Whatever stands in for the driver's pointer holds the old bytes, keeps those that are not written, and
 * is what the queries answer. */
TWIN(maps_behave_like_the_drivers, OVERRUN)
{
    static char model[PAGE], actual[PAGE];
    fill(model, PAGE);
    GLuint buffer = buffer_with(GL_ARRAY_BUFFER, PAGE, model);
    for (int i = 0; i < 20; i++) {
        const GLbitfield accesses[] = {GL_MAP_WRITE_BIT, GL_MAP_WRITE_BIT | GL_MAP_READ_BIT,
                                       UNSYNCHRONIZED | GL_MAP_FLUSH_EXPLICIT_BIT};
        GLbitfield access = accesses[i % 3];
        size_t offset = 37 * i;
        char *bytes = glMapNamedBufferRange(buffer, offset, SIZE, access);
        void *bound, *named;
        GLint flags;
        glGetBufferPointerv(GL_ARRAY_BUFFER, GL_BUFFER_MAP_POINTER, &bound);
        glGetNamedBufferPointerv(buffer, GL_BUFFER_MAP_POINTER, &named);
        glGetBufferParameteriv(GL_ARRAY_BUFFER, GL_BUFFER_ACCESS_FLAGS, &flags);
        require(bound == bytes && named == bytes && (GLbitfield)flags == access);
        require(!(access & GL_MAP_READ_BIT) || memcmp(bytes, model + offset, SIZE) == 0);
        scribble(model + offset + 50, 100);
        memcpy(bytes + 50, model + offset + 50, 100);
        if (access & GL_MAP_FLUSH_EXPLICIT_BIT)
            glFlushMappedNamedBufferRange(buffer, 50, 100);
        glUnmapNamedBuffer(buffer);
        glGetNamedBufferSubData(buffer, 0, PAGE, actual);
        require(memcmp(actual, model, PAGE) == 0);
    }
    one_byte_past_the_map(bug);
}

/* On Mesa's other drivers glsan adds MAP_READ_BIT to write-only storage, which must not show. */
static void require_write_only(GLuint buffer)
{
    GLint bound, named;
    GLint64 bound64, named64;
    glGetBufferParameteriv(GL_ARRAY_BUFFER, GL_BUFFER_STORAGE_FLAGS, &bound);
    glGetBufferParameteri64v(GL_ARRAY_BUFFER, GL_BUFFER_STORAGE_FLAGS, &bound64);
    glGetNamedBufferParameteriv(buffer, GL_BUFFER_STORAGE_FLAGS, &named);
    glGetNamedBufferParameteri64v(buffer, GL_BUFFER_STORAGE_FLAGS, &named64);
    require(bound == COHERENT && named == COHERENT && bound64 == COHERENT && named64 == COHERENT);
}

TWIN(added_read_bit_is_hidden, .rule = "map-access-mismatch", .options = "GALLIUM_NOOP=1")
{
    expect("findings", "2");
    GLuint buffer = buffer_new(GL_ARRAY_BUFFER);
    glBufferStorage(GL_ARRAY_BUFFER, REGION, NULL, COHERENT);
    require_write_only(buffer);
    if (bug) {
        require(!glMapBufferRange(GL_ARRAY_BUFFER, 0, REGION, READBACK));
        require_gl_error(GL_INVALID_OPERATION);
        require(!glMapNamedBuffer(buffer, GL_READ_WRITE));
        require_gl_error(GL_INVALID_OPERATION);
    }
    GLint flags, access;
    require(glMapBufferRange(GL_ARRAY_BUFFER, 0, REGION, COHERENT));
    glGetBufferParameteriv(GL_ARRAY_BUFFER, GL_BUFFER_ACCESS_FLAGS, &flags);
    glGetBufferParameteriv(GL_ARRAY_BUFFER, GL_BUFFER_ACCESS, &access);
    require(flags == COHERENT && access == GL_WRITE_ONLY);
    require_write_only(buffer);
}

/* Prints the flags that reach the driver. */
TWIN(storage_flags_forwarded, .mock = true)
{
    buffer_new(GL_ARRAY_BUFFER);
    glBufferStorage(GL_ARRAY_BUFFER, REGION, NULL, COHERENT);
    printf("%s: %#x\n", glGetString(GL_RENDERER), LOOKUP(glGetError, "mockStorageFlags")());
}

TWIN(persistent_pointer_kept_after_unmap, .rule = "use-after-unmap", .writer = "scribble")
{
    need_software_driver();
    expect("offset", "0");
    struct mapped vertices = map_vertices(REGION);
    if (bug)
        glUnmapBuffer(GL_ARRAY_BUFFER);
    scribble(vertices.bytes, VERTEX);
    if (!bug)
        glUnmapBuffer(GL_ARRAY_BUFFER);
    glClearNamedBufferData(vertices.id, GL_R32UI, GL_RED_INTEGER, GL_UNSIGNED_INT, NULL);
}

TWIN(overrun_says_how_far, OVERRUN, .writer = "scribble")
{
    expect("why",
           "the store begins 1048576 bytes past the end of the mapped range, which is bytes 100..1099");
    scribble(map_middle(GL_MAP_WRITE_BIT) + (bug ? SIZE + (1 << 20) : 0), 4);
    unmap_and_draw();
}

TWIN(increment_in_a_write_only_map, CHECKED_READ)
{
    char *bytes = map_middle(GL_MAP_WRITE_BIT);
    scribble(bytes, 4);
    if (bug)
        peek(bytes);
    unmap_and_draw();
}

TWIN(check_reads_on_a_shader_indexed_ring, .rule = "write-(maybe-)?in-flight", .options = "--check-reads",
     .faults = true)
{
    struct mapped ring = map_filled(GL_SHADER_STORAGE_BUFFER, SLOTS * REGION);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, ring.id);
    use_shader(GL_VERTEX_SHADER, "layout(std430, binding = 0) readonly buffer Ring { uvec4 items[]; };",
               "items[gl_VertexID]");
    for (int round = 0; round < 8; round++) { /* later draws are not watched, and leave it to comparing */
        stream_ring(ring, draw_slot, bug && !round);
        glFinish();
    }
}
