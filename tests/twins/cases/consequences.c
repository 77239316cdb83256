/* One mistake that later calls run into: it gives one finding or one group, and two mistakes give two. */
#include "tests/twins/streaming.h"

#define ITEMS "layout(std430, binding = 0) buffer Items { uvec4 items[]; };"
#define BLOCK "layout(std140, binding = 2) uniform Block { uvec4 value; };"
#define NO_JUMP __asm__ volatile("") /* keeps the function on the stack */

enum { EXPLICIT = GL_MAP_WRITE_BIT | GL_MAP_FLUSH_EXPLICIT_BIT };

static const char zeros[2 * PAGE];

static void expect_group_of(int findings)
{
    expect("findings", "%d", findings);
    expect("groups", "1");
}

static __attribute__((noinline)) void draw_twice(void)
{
    glDrawArrays(GL_POINTS, 0, 4);
    glDrawArrays(GL_POINTS, 0, 8);
    NO_JUMP;
}

static __attribute__((noinline)) GLuint store_in_new_buffer(void)
{
    GLuint buffer = buffer_with(GL_SHADER_STORAGE_BUFFER, PAGE, NULL);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
    use_shader(GL_COMPUTE_SHADER, ITEMS, "(items[0] = uvec4(1))");
    glDispatchCompute(1, 1, 1);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, 0);
    return buffer;
}

static __attribute__((noinline)) void read_back(GLuint buffer)
{
    char bytes[VERTEX];
    glGetNamedBufferSubData(buffer, 0, sizeof bytes, bytes);
}

TWIN(one_barrier_for_several_stores_and_uses, .rule = "missing-shader-barrier")
{
    expect_group_of(3);
    GLuint first = store_in_new_buffer(), second = store_in_new_buffer();
    if (!bug)
        glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
    glCopyNamedBufferSubData(first, buffer_with(GL_COPY_WRITE_BUFFER, PAGE, NULL), 0, 0, VERTEX);
    glNamedBufferSubData(first, 0, VERTEX, zeros);
    read_back(second);
}

TWIN(two_barriers_are_two_causes, .rule = "missing-shader-barrier")
{
    expect("findings", "2");
    expect("groups", "2");
    GLuint buffer = store_in_new_buffer();
    if (!bug)
        glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
    read_back(buffer);
    buffer = store_in_new_buffer();
    if (!bug)
        glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
    read_back(buffer);
    NO_JUMP;
}

TWIN(one_wait_for_several_uploads, .rule = "unsynchronized-contexts")
{
    expect_group_of(2);
    EGLContext renderer = eglGetCurrentContext(), loader = context_create(renderer);
    GLuint buffer = plain_vertices(PAGE);
    glFinish();
    context_enter(loader);
    glNamedBufferSubData(buffer, 0, 4, "abc");
    glNamedBufferSubData(buffer, VERTEX, 4, "abc");
    (bug ? glFlush : glFinish)();
    context_switch(renderer);
    glDrawArrays(GL_POINTS, 0, 1);
    glDrawArrays(GL_POINTS, 1, 1);
}

TWIN(one_flush_for_several_draws, .rule = "missing-flush")
{
    expect_group_of(2);
    plain_vertices(PAGE);
    scribble(glMapBufferRange(GL_ARRAY_BUFFER, 0, PAGE, EXPLICIT), PAGE);
    if (!bug)
        glFlushMappedBufferRange(GL_ARRAY_BUFFER, 0, PAGE);
    glUnmapBuffer(GL_ARRAY_BUFFER);
    draw_twice();
}

TWIN(flush_at_the_buffers_offset, .rule = "range-out-of-bounds")
{
    expect("why", ".*; a flush counts from the start of the mapping, not of the buffer");
    plain_vertices(2 * PAGE);
    scribble(glMapBufferRange(GL_ARRAY_BUFFER, PAGE, PAGE, EXPLICIT | GL_MAP_INVALIDATE_RANGE_BIT), PAGE);
    glFlushMappedBufferRange(GL_ARRAY_BUFFER, bug ? PAGE : 0, PAGE);
    require_gl_error(bug ? GL_INVALID_VALUE : GL_NO_ERROR);
    glUnmapBuffer(GL_ARRAY_BUFFER);
    glDrawArrays(GL_POINTS, PAGE / VERTEX, 4);
}

/* The variant is the error that the flush is to raise. */
TWIN(flush_too_long, .rule = "range-out-of-bounds", .variant = GL_INVALID_VALUE)
{
    bool too_long = twin->variant == GL_INVALID_VALUE;
    expect("why",
           too_long ? "offset 0 and length 8192 do not fit the 4096 mapped bytes" : ".*FLUSH_EXPLICIT");
    struct mapped vertices =
        map_new(GL_ARRAY_BUFFER, PAGE, PERSISTENT, bug && !too_long ? PERSISTENT : PERSISTENT | EXPLICIT);
    vertices_from(vertices.id);
    scribble(vertices.bytes, PAGE);
    glFlushMappedBufferRange(GL_ARRAY_BUFFER, 0, bug && too_long ? 2 * PAGE : PAGE);
    require_gl_error(bug ? twin->variant : GL_NO_ERROR);
    draw_twice();
}
VARIANT(flush_of_a_map_that_takes_none, flush_too_long, .rule = "flush-without-explicit",
        .variant = GL_INVALID_OPERATION);

TWIN(flush_comes_after_the_unmap, .rule = "not-mapped")
{
    plain_vertices(PAGE);
    scribble(glMapBufferRange(GL_ARRAY_BUFFER, 0, PAGE, EXPLICIT | GL_MAP_INVALIDATE_RANGE_BIT), PAGE);
    if (bug)
        glUnmapBuffer(GL_ARRAY_BUFFER);
    glFlushMappedBufferRange(GL_ARRAY_BUFFER, 0, PAGE);
    require_gl_error(bug ? GL_INVALID_OPERATION : GL_NO_ERROR);
    if (!bug)
        glUnmapBuffer(GL_ARRAY_BUFFER);
    draw_twice();
}

TWIN(refused_flush_excuses_no_later_write, .rule = "range-out-of-bounds|missing-flush")
{
    expect("findings", "2");
    struct mapped vertices = map_new(GL_ARRAY_BUFFER, PAGE, PERSISTENT, PERSISTENT | EXPLICIT);
    vertices_from(vertices.id);
    fill(vertices.bytes, PAGE);
    glFlushMappedBufferRange(GL_ARRAY_BUFFER, 0, bug ? 2 * PAGE : PAGE);
    require_gl_error(bug ? GL_INVALID_VALUE : GL_NO_ERROR);
    if (bug)
        scribble(vertices.bytes, PAGE);
    glDrawArrays(GL_POINTS, 0, 4);
}

TWIN(map_that_cannot_be_flushed, .rule = "missing-flush")
{
    expect("fix", "add GL_MAP_COHERENT_BIT .*, or map with GL_MAP_FLUSH_EXPLICIT_BIT .*");
    GLbitfield flags = bug ? PERSISTENT : COHERENT;
    struct mapped vertices = map_new(GL_ARRAY_BUFFER, PAGE, flags, flags);
    vertices_from(vertices.id);
    scribble(vertices.bytes, PAGE);
    glDrawArrays(GL_POINTS, 0, 4);
}

TWIN(storage_that_did_not_grow, .rule = "respecify-immutable|range-out-of-bounds|undefined-contents")
{
    expect_group_of(4);
    GLuint buffer = buffer_new(GL_ARRAY_BUFFER);
    if (bug)
        glBufferStorage(GL_ARRAY_BUFFER, PAGE, NULL, GL_DYNAMIC_STORAGE_BIT);
    glBufferData(GL_ARRAY_BUFFER, sizeof zeros, NULL, GL_DYNAMIC_DRAW);
    require_gl_error(bug ? GL_INVALID_OPERATION : GL_NO_ERROR);
    glBufferSubData(GL_ARRAY_BUFFER, 0, sizeof zeros, zeros);
    require_gl_error(bug ? GL_INVALID_VALUE : GL_NO_ERROR);
    vertices_from(buffer);
    draw_twice();
}

TWIN(refused_upload_to_another_buffer, .rule = "range-out-of-bounds|undefined-contents")
{
    expect("findings", "3");
    expect("groups", "2");
    buffer_with(GL_COPY_WRITE_BUFFER, PAGE, NULL);
    glBufferSubData(GL_COPY_WRITE_BUFFER, 0, bug ? 2 * PAGE : PAGE, zeros);
    require_gl_error(bug ? GL_INVALID_VALUE : GL_NO_ERROR);
    GLuint buffer = buffer_new(GL_ARRAY_BUFFER);
    glBufferData(GL_ARRAY_BUFFER, PAGE, bug ? NULL : zeros, GL_DYNAMIC_DRAW);
    vertices_from(buffer);
    draw_twice();
}

static __attribute__((noinline)) void unload(GLuint buffer)
{
    glDeleteBuffers(1, &buffer);
    NO_JUMP;
}

static void expect_deletion(bool deleted)
{
    expect("stacks.deletion", deleted ? "unload .*" : "$");
    expect("why", deleted ? ".*: the buffer was deleted" : "(?!.*deleted).*");
}

/* In the variant, the program itself empties the binding afterwards. */
TWIN(uniform_buffer_was_deleted, .rule = "binding-too-small")
{
    expect_group_of(2);
    expect_deletion(!twin->variant);
    GLuint buffer = buffer_with(GL_UNIFORM_BUFFER, PAGE, NULL);
    glBindBufferBase(GL_UNIFORM_BUFFER, 2, buffer);
    use_shader(GL_VERTEX_SHADER, BLOCK, "value");
    if (bug)
        unload(buffer);
    if (bug && twin->variant)
        glBindBufferBase(GL_UNIFORM_BUFFER, 2, 0);
    draw_twice();
}
VARIANT(uniform_buffer_was_unbound, uniform_buffer_was_deleted, .rule = "binding-too-small", .variant = 1);

/* The variant is the target. */
TWIN(bound_buffer_was_deleted, .rule = "no-buffer", .variant = GL_COPY_READ_BUFFER)
{
    bool unbinds = twin->variant == GL_ARRAY_BUFFER;
    expect_deletion(!unbinds);
    GLuint buffer = buffer_with(twin->variant, PAGE, NULL);
    if (bug)
        unload(buffer);
    if (bug && unbinds)
        glBindBuffer(twin->variant, 0);
    glBufferSubData(twin->variant, 0, 4, zeros);
    require_gl_error(bug ? GL_INVALID_OPERATION : GL_NO_ERROR);
}
VARIANT(bound_elements_were_deleted, bound_buffer_was_deleted, .rule = "no-buffer",
        .variant = GL_ELEMENT_ARRAY_BUFFER);
VARIANT(bound_buffer_was_unbound, bound_buffer_was_deleted, .rule = "no-buffer", .variant = GL_ARRAY_BUFFER);

TWIN(named_buffer_was_deleted, .rule = "no-buffer")
{
    expect_deletion(true);
    GLuint buffer = buffer_with(GL_COPY_READ_BUFFER, PAGE, NULL);
    if (bug)
        unload(buffer);
    glNamedBufferSubData(buffer, 0, 4, zeros);
    require_gl_error(bug ? GL_INVALID_OPERATION : GL_NO_ERROR);
}

TWIN(pointer_outlives_its_buffer, .rule = "use-after-unmap", .faults = true)
{
    expect("fix", "that call ended the map too: .*");
    expect("stacks.related", "unload .*");
    need_software_driver();
    struct mapped vertices = map_vertices(REGION);
    if (bug)
        unload(vertices.id);
    scribble(vertices.bytes, 4);
}

/* Mistakes for which their rule's own advice would not do. */
#define ADVICE(id, name, error, advice, call)          \
    TWIN(id, .rule = (name))                           \
    {                                                  \
        expect("fix", advice);                         \
        expect("why", "[^\\n]*");                      \
        buffer_with(GL_ARRAY_BUFFER, PAGE, NULL);      \
        call;                                          \
        require_gl_error(bug ? (error) : GL_NO_ERROR); \
    }                                                  \
    struct twin

ADVICE(advice_on_an_overlap, "range-out-of-bounds", GL_INVALID_VALUE, "copy through a second buffer.*",
       glCopyBufferSubData(GL_ARRAY_BUFFER, GL_ARRAY_BUFFER, 0, bug ? 4 : 8, 8));
ADVICE(advice_on_half_an_element, "range-out-of-bounds", GL_INVALID_VALUE, "clear whole elements.*",
       glClearBufferSubData(GL_ARRAY_BUFFER, GL_R32F, 0, bug ? 6 : 8, GL_RED, GL_FLOAT, NULL));
ADVICE(advice_on_a_usage, "invalid-storage-flags", GL_INVALID_ENUM, "pass a usage here.*",
       glBufferData(GL_ARRAY_BUFFER, PAGE, NULL, bug ? GL_MAP_WRITE_BIT : GL_STREAM_DRAW));
ADVICE(advice_on_a_target, "no-buffer", GL_INVALID_ENUM, "pass a target such as GL_ARRAY_BUFFER",
       glBufferSubData(bug ? GL_TEXTURE_2D : GL_ARRAY_BUFFER, 0, 4, zeros));
