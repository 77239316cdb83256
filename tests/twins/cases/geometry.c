/* Draws from buffers that need never be mapped: their bounds, sizes and contents. */
#include "tests/twins/streaming.h"
#include <math.h>

#define OUTSIDE .rule = "fetch-out-of-bounds"
#define UNDEFINED .rule = "undefined-contents"

static const char zeros[PAGE];

static void use_indices(const GLushort *indices, size_t size)
{
    buffer_with(GL_ELEMENT_ARRAY_BUFFER, size, indices);
}

static GLuint unwritten(GLenum target, size_t size)
{
    GLuint buffer = buffer_new(target);
    glBufferData(target, size, NULL, GL_DYNAMIC_DRAW);
    return buffer;
}

TWIN(count_past_a_plain_buffer, OUTSIDE)
{
    expect("why", "the draw reads up to vertex 8; attribute 0 \"position\" has 8 vertices.*");
    expect("coverage.buffer_draws", "1");
    plain_vertices(8 * VERTEX);
    glDrawArrays(GL_POINTS, 0, 8 + bug);
}

TWIN(instances_past_a_plain_buffer, OUTSIDE)
{
    plain_vertices(8 * VERTEX);
    glVertexAttribDivisor(0, 2);
    glDrawArraysInstanced(GL_POINTS, 0, 100, 16 + bug);
}

enum route { BY_DATA, BY_UPLOAD, BY_MAP, BY_COPY, BY_CLEAR };

/* The first draw has the indices scanned before they change. */
TWIN(index_past_the_vertices, OUTSIDE)
{
    GLushort indices[] = {0, 1, 2, 3}, last = bug ? 300 : 7;
    expect("why", "index 3 of the draw is 300; attribute 0 \"position\" has 8 vertices.*");
    plain_vertices(8 * VERTEX);
    use_indices(indices, sizeof indices);
    glDrawElements(GL_POINTS, 4, GL_UNSIGNED_SHORT, NULL);
    indices[3] = last;
    switch (twin->variant) {
    case BY_DATA:
        glBufferData(GL_ELEMENT_ARRAY_BUFFER, sizeof indices, indices, GL_STATIC_DRAW);
        break;
    case BY_UPLOAD:
        glBufferSubData(GL_ELEMENT_ARRAY_BUFFER, 6, 2, &last);
        break;
    case BY_MAP:
        memcpy(glMapBufferRange(GL_ELEMENT_ARRAY_BUFFER, 6, 2, GL_MAP_WRITE_BIT), &last, 2);
        glUnmapBuffer(GL_ELEMENT_ARRAY_BUFFER);
        break;
    case BY_COPY:
        buffer_with(GL_COPY_READ_BUFFER, 2, &last);
        glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_ELEMENT_ARRAY_BUFFER, 0, 6, 2);
        break;
    default:
        glClearBufferSubData(GL_ELEMENT_ARRAY_BUFFER, GL_R16UI, 6, 2, GL_RED_INTEGER, GL_UNSIGNED_SHORT,
                             &last);
    }
    glDrawElements(GL_POINTS, 4, GL_UNSIGNED_SHORT, NULL);
}
VARIANT(uploaded_index_past_the_vertices, index_past_the_vertices, OUTSIDE, .variant = BY_UPLOAD);
VARIANT(mapped_index_past_the_vertices, index_past_the_vertices, OUTSIDE, .variant = BY_MAP);
VARIANT(copied_index_past_the_vertices, index_past_the_vertices, OUTSIDE, .variant = BY_COPY);
VARIANT(cleared_index_past_the_vertices, index_past_the_vertices, OUTSIDE, .variant = BY_CLEAR);

TWIN(restart_index_without_restart, OUTSIDE)
{
    expect("fix", ".*enable GL_PRIMITIVE_RESTART_FIXED_INDEX");
    plain_vertices(8 * VERTEX);
    use_indices((GLushort[]){0, 0xffff, 1}, 6);
    if (!bug)
        glEnable(GL_PRIMITIVE_RESTART_FIXED_INDEX);
    glDrawElements(GL_POINTS, 3, GL_UNSIGNED_SHORT, NULL);
}

TWIN(indirect_count_past_a_plain_buffer, OUTSIDE)
{
    plain_vertices(8 * VERTEX);
    buffer_with(GL_DRAW_INDIRECT_BUFFER, 32, (GLuint[]){8, 1, 0, 0, 4, 1, 4 + bug, 0});
    glMultiDrawArraysIndirect(GL_POINTS, NULL, 2, 0);
}

/* The arguments turn bad only after many draws. */
TWIN(computed_count_past_a_plain_buffer, OUTSIDE, .options = "--thorough")
{
    plain_vertices(8 * VERTEX);
    GLuint draw = use_shader(GL_VERTEX_SHADER, "layout(location = 0) in uvec4 position;", "position");
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, unwritten(GL_DRAW_INDIRECT_BUFFER, 16));
    GLuint cull = use_shader(
        GL_COMPUTE_SHADER,
        "layout(location = 0) uniform uint count; layout(binding = 0) buffer Out { uvec4 arguments; };",
        "(arguments = uvec4(count, 1, 0, 0))");
    for (int frame = 0; frame < 100; frame++) {
        glUseProgram(cull);
        glUniform1ui(0, 8 + (bug && frame == 90));
        glDispatchCompute(1, 1, 1);
        glMemoryBarrier(GL_COMMAND_BARRIER_BIT);
        glUseProgram(draw);
        glDrawArraysIndirect(GL_POINTS, NULL);
    }
}

TWIN(enabled_array_that_no_shader_reads, OUTSIDE)
{
    plain_vertices(VERTEX);
    if (!bug)
        use_shader(GL_VERTEX_SHADER, "", "uvec4(1)");
    glDrawArrays(GL_POINTS, 0, 2);
}

TWIN(filled_in_part, UNDEFINED)
{
    expect("why", "vertex 4, attribute position was never written since it was allocated");
    expect("related", "allocated by glBufferData in frame 0");
    vertices_from(unwritten(GL_ARRAY_BUFFER, PAGE));
    glBufferSubData(GL_ARRAY_BUFFER, 0, 4 * VERTEX, zeros);
    glDrawArrays(GL_POINTS, 0, 4 + bug);
}

TWIN(vertex_that_no_index_names, UNDEFINED)
{
    expect("why", "vertex 1, .*");
    vertices_from(unwritten(GL_ARRAY_BUFFER, 3 * VERTEX));
    glBufferSubData(GL_ARRAY_BUFFER, 0, VERTEX, zeros);
    glBufferSubData(GL_ARRAY_BUFFER, 2 * VERTEX, VERTEX, zeros);
    use_indices((GLushort[]){0, bug, 2}, 6);
    glDrawElements(GL_POINTS, 3, GL_UNSIGNED_SHORT, NULL);
}

TWIN(invalidated_then_drawn, UNDEFINED)
{
    expect("related", "discarded by glInvalidateBufferSubData in frame 0");
    glInvalidateBufferSubData(plain_vertices(PAGE), VERTEX, VERTEX);
    glDrawArrays(GL_POINTS, 2 - bug, 2);
}

static void rewrite_first_vertex(int value, bool flushes)
{
    vertices_from(buffer_with(GL_ARRAY_BUFFER, PAGE, zeros));
    memset(glMapBufferRange(GL_ARRAY_BUFFER, 0, VERTEX,
                            GL_MAP_WRITE_BIT | GL_MAP_INVALIDATE_RANGE_BIT | GL_MAP_FLUSH_EXPLICIT_BIT),
           value, VERTEX);
    if (flushes)
        glFlushMappedBufferRange(GL_ARRAY_BUFFER, 0, VERTEX);
    glUnmapBuffer(GL_ARRAY_BUFFER);
    glDrawArrays(GL_POINTS, 0, 1);
}

TWIN(discarded_and_changed_but_not_flushed, .rule = "missing-flush")
{
    rewrite_first_vertex(1, !bug);
}

/* Stores that change nothing cannot be seen, so this is no missing-flush. */
TWIN(discarded_and_restored_but_not_flushed, UNDEFINED)
{
    expect("why", ".* was never written and flushed since it was discarded");
    rewrite_first_vertex(0, !bug);
}

TWIN(map_discards_the_whole_buffer, UNDEFINED)
{
    plain_vertices(PAGE);
    fill(glMapBufferRange(GL_ARRAY_BUFFER, VERTEX, VERTEX,
                          GL_MAP_WRITE_BIT |
                              (bug ? GL_MAP_INVALIDATE_BUFFER_BIT : GL_MAP_INVALIDATE_RANGE_BIT)),
         VERTEX);
    glUnmapBuffer(GL_ARRAY_BUFFER);
    glDrawArrays(GL_POINTS, 0, 2);
}

TWIN(copy_carries_undefined_bytes, UNDEFINED)
{
    expect("call", "glDrawArrays");
    GLuint staging = unwritten(GL_COPY_READ_BUFFER, 2 * VERTEX);
    glBufferSubData(GL_COPY_READ_BUFFER, 0, VERTEX, zeros);
    glCopyNamedBufferSubData(staging, plain_vertices(PAGE), 0, 0, 2 * VERTEX);
    glDrawArrays(GL_POINTS, 0, 1 + bug);
}

TWIN(uniform_that_was_never_written, UNDEFINED)
{
    glBindBufferBase(GL_UNIFORM_BUFFER, 0, unwritten(GL_UNIFORM_BUFFER, 32));
    glBufferSubData(GL_UNIFORM_BUFFER, 0, 16, zeros);
    use_shader(GL_VERTEX_SHADER, "uniform Block { uvec4 written, forgotten; };",
               bug ? "forgotten" : "written");
    glDrawArrays(GL_POINTS, 0, 1);
}

TWIN(dispatch_too_small, UNDEFINED)
{
    GLuint buffer = unwritten(GL_ARRAY_BUFFER, 8 * VERTEX);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
    use_shader(GL_COMPUTE_SHADER, "layout(binding = 0) buffer Out { uvec4 items[]; };",
               "(items[gl_WorkGroupID.x] = uvec4(1))");
    glDispatchCompute(8 - bug, 1, 1);
    glMemoryBarrier(GL_VERTEX_ATTRIB_ARRAY_BARRIER_BIT);
    vertices_from(buffer);
    glDrawArrays(GL_POINTS, 0, 8);
}

TWIN(persistent_map_filled_in_part, UNDEFINED, .options = "--thorough", .faults = true)
{
    struct mapped vertices = map_new(GL_ARRAY_BUFFER, PAGE, COHERENT, COHERENT);
    vertices_from(vertices.id);
    memset(vertices.bytes, 0, 4 * VERTEX);
    glDrawArrays(GL_POINTS, 0, 4 + bug);
}

TWIN(short_map_filled_in_part, UNDEFINED)
{
    vertices_from(unwritten(GL_ARRAY_BUFFER, PAGE));
    memset(glMapBuffer(GL_ARRAY_BUFFER, GL_WRITE_ONLY), 0, 4 * VERTEX);
    glUnmapBuffer(GL_ARRAY_BUFFER);
    glDrawArrays(GL_POINTS, 0, 4 + bug);
}

VARIANT(poisoned_map_filled_in_part, short_map_filled_in_part, UNDEFINED, .options = "--thorough",
        .faults = true);

/* What finds unwritten bytes must neither reach the buffer, nor take the place of the program's own. */
TWIN(unwritten_bytes_of_a_map_stay_as_they_were, UNDEFINED)
{
    need_software_driver();
    uint32_t *words, got[12], expected[LENGTH(got)] = {1, 0x0b7d3a91, 2, 3, [8] = 4};
    GLuint buffer = buffer_with(GL_ARRAY_BUFFER, sizeof got, zeros);
    vertices_from(buffer);
    glInvalidateBufferSubData(buffer, 0, sizeof got - 4);
    words = glMapBufferRange(GL_ARRAY_BUFFER, 0, sizeof got, GL_MAP_WRITE_BIT | GL_MAP_FLUSH_EXPLICIT_BIT);
    memcpy(words, expected, VERTEX);
    words[8] = 4;
    glFlushMappedBufferRange(GL_ARRAY_BUFFER, 0, 9 * sizeof *words);
    glUnmapBuffer(GL_ARRAY_BUFFER);
    glGetBufferSubData(GL_ARRAY_BUFFER, 0, sizeof got, got);
    require(!memcmp(got, expected, sizeof got));
    glDrawArrays(GL_POINTS, 0, 1 + bug);
}

TWIN(block_longer_than_its_binding, .rule = "binding-too-small")
{
    expect("why", "uniform block \"Block\" needs 48 bytes at binding 0, which has only 16");
    glBindBufferRange(GL_UNIFORM_BUFFER, 0, buffer_with(GL_UNIFORM_BUFFER, PAGE, NULL), 0, bug ? 16 : 36);
    use_shader(GL_VERTEX_SHADER, "layout(std140) uniform Block { uvec4 first, second; uint last; };",
               "first");
    glDrawArrays(GL_POINTS, 0, 1);
}

TWIN(block_with_no_buffer, .rule = "binding-too-small")
{
    expect("why", ".* at binding 2, which has no buffer");
    glBindBufferBase(GL_UNIFORM_BUFFER, 2 + bug, buffer_with(GL_UNIFORM_BUFFER, PAGE, NULL));
    use_shader(GL_VERTEX_SHADER, "layout(binding = 2) uniform Block { uvec4 value; };", "value");
    glDrawArrays(GL_POINTS, 0, 1);
}

TWIN(index_offset_is_odd, .rule = "misaligned-offset")
{
    plain_vertices(PAGE);
    use_indices((GLushort[8]){0}, 16);
    glDrawElements(GL_POINTS, 3, GL_UNSIGNED_SHORT, AT(bug ? 3 : 6));
}

TWIN(stride_is_odd, .rule = "misaligned-offset")
{
    plain_vertices(PAGE);
    glVertexAttribIPointer(0, 4, GL_UNSIGNED_INT, bug ? 17 : 20, NULL);
    glDrawArrays(GL_POINTS, 0, 2);
}

TWIN(deleted_while_attached, .rule = "stale-attachment")
{
    GLint array;
    GLuint buffer = plain_vertices(PAGE);
    expect("stacks.deletion", "deleted_while_attached .*");
    glDrawArrays(GL_POINTS, 0, 1);
    if (bug)
        glBufferSubData(GL_ARRAY_BUFFER, 0, VERTEX, zeros);
    glGetIntegerv(GL_VERTEX_ARRAY_BINDING, &array);
    glBindVertexArray(0);
    glDeleteBuffers(1, &buffer);
    glBindVertexArray(array);
    glDrawArrays(GL_POINTS, 0, 1);
}

TWIN(vertex_is_not_a_number, .rule = "non-finite-vertex", .options = "--thorough")
{
    expect("why", "vertex 1, attribute position is \\(0, -?nan\\)");
    buffer_with(GL_ARRAY_BUFFER, 16, (float[]){0, 0, 0, NAN});
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, NULL);
    glEnableVertexAttribArray(0);
    use_shader(GL_VERTEX_SHADER, "layout(location = 0) in vec4 position;", "floatBitsToUint(position)");
    glDrawArrays(GL_POINTS, 0, 1 + bug);
}

TWIN(offset_that_other_drivers_refuse, .rule = "nonportable-alignment", .options = "--thorough")
{
    need_software_driver();
    glBindBufferRange(GL_UNIFORM_BUFFER, 0, buffer_with(GL_UNIFORM_BUFFER, PAGE, NULL), bug ? 128 : 256, 16);
}

TWIN(offset_that_breaks_the_answer, .rule = "nonportable-alignment", .options = "--thorough")
{
    GLuint buffer = buffer_with(GL_UNIFORM_BUFFER, PAGE, NULL), texture;
    GLintptr offset = bug ? 128 : 256;
    GLint alignment, bound;
    need_software_driver();
    expect("why", ".*refused.*");
    glGetIntegerv(twin->variant == 2 ? GL_TEXTURE_BUFFER_OFFSET_ALIGNMENT
                                     : GL_UNIFORM_BUFFER_OFFSET_ALIGNMENT,
                  &alignment);
    glCreateTextures(GL_TEXTURE_BUFFER, 1, &texture);
    if (twin->variant == 2)
        glTextureBufferRange(texture, GL_R8, buffer, offset, 16);
    else if (twin->variant == 1)
        glBindBuffersRange(GL_UNIFORM_BUFFER, 0, 3, (GLuint[]){buffer, buffer, buffer},
                           (GLintptr[]){0, offset, 0}, (GLsizeiptr[]){16, 16, 16});
    else
        glBindBufferRange(GL_UNIFORM_BUFFER, 1, buffer, offset, 16);
    require_gl_error(offset % alignment ? GL_INVALID_VALUE : GL_NO_ERROR);
    for (GLuint i = 0; twin->variant == 1 && i < 3; i++) {
        glGetIntegeri_v(GL_UNIFORM_BUFFER_BINDING, i, &bound);
        require(!bound == (i == 1 && offset % alignment));
    }
}
VARIANT(one_of_three_offsets_breaks_the_answer, offset_that_breaks_the_answer,
        .rule = "nonportable-alignment", .options = "--thorough", .variant = 1);
VARIANT(texture_offset_that_breaks_the_answer, offset_that_breaks_the_answer, .rule = "nonportable-alignment",
        .options = "--thorough", .variant = 2);

TWIN(components_that_no_shader_reads, UNDEFINED)
{
    vertices_from(unwritten(GL_ARRAY_BUFFER, 2 * VERTEX));
    glBufferSubData(GL_ARRAY_BUFFER, 0, VERTEX / 2, zeros);
    use_shader(GL_VERTEX_SHADER, "layout(location = 0) in uvec2 position;", "position.xyxy");
    glDrawArrays(GL_POINTS, 0, 1 + bug);
}

TWIN(uniform_of_a_feature_that_is_off, UNDEFINED)
{
    expect("why", ".*colour.*");
    glBindBufferBase(GL_UNIFORM_BUFFER, 0, unwritten(GL_UNIFORM_BUFFER, 48));
    glBufferSubData(GL_UNIFORM_BUFFER, 0, 16, zeros);
    use_shader(GL_VERTEX_SHADER,
               "uniform Fog { uvec4 on, density, colour; };"
               "uvec4 fog() { if (on.x == 0u) return on; return density; }"
               "uvec4 tint() { uvec4 v = fog(); if (on.y != 0u) v += colour; return v; }",
               bug ? "tint() + colour" : "tint()");
    glDrawArrays(GL_POINTS, 0, 1);
}

TWIN(struct_with_a_member_that_nobody_writes, UNDEFINED)
{
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, unwritten(GL_SHADER_STORAGE_BUFFER, 96));
    glBufferSubData(GL_SHADER_STORAGE_BUFFER, 0, 16, zeros);
    glBufferSubData(GL_SHADER_STORAGE_BUFFER, 32, 16, zeros);
    use_shader(GL_VERTEX_SHADER,
               "struct Item { uvec4 used, spare; }; layout(binding = 0) buffer Items { Item items[]; };"
               "uvec4 get() { Item item = items[gl_VertexID]; return item.used; }",
               "get()");
    glDrawArrays(GL_POINTS, 0, bug ? 3 : 1);
}

TWIN(counter_that_was_never_cleared, UNDEFINED)
{
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, unwritten(GL_SHADER_STORAGE_BUFFER, 4));
    use_shader(GL_COMPUTE_SHADER, "layout(binding = 0) buffer Counter { uint count; };",
               bug ? "uvec4(atomicAdd(count, 1u) & 0u)" : "uvec4(atomicExchange(count, 1u) & 0u)");
    glDispatchCompute(1, 1, 1);
}

TWIN(element_buffer_was_deleted, .rule = "no-buffer")
{
    plain_vertices(PAGE);
    GLuint elements = buffer_with(GL_ELEMENT_ARRAY_BUFFER, 2, zeros);
    if (bug)
        glDeleteBuffers(1, &elements);
    glDrawElements(bug ? GL_PATCHES : GL_POINTS, 1, GL_UNSIGNED_SHORT,
                   NULL); /* which GL refuses, rather than crash */
    require_gl_error(bug ? GL_INVALID_OPERATION : GL_NO_ERROR);
}

TWIN(vertex_buffer_was_deleted, .rule = "no-buffer")
{
    need_software_driver();
    expect("why", "attribute 0 \"position\" is enabled, and has lost its buffer: the buffer was deleted");
    expect("stacks.deletion", "vertex_buffer_was_deleted .*");
    GLuint buffer = plain_vertices(PAGE);
    glDeleteBuffers(1, &buffer);
    if (!bug)
        plain_vertices(PAGE);
    glDrawArrays(bug ? GL_PATCHES : GL_POINTS, 0, 1); /* which GL refuses, rather than crash */
    require_gl_error(bug ? GL_INVALID_OPERATION : GL_NO_ERROR);
}

TWIN(one_of_several_draws_overruns, OUTSIDE)
{
    expect("why", "in draw 2 of the call, index 1 of the draw is 3, which with the base vertex makes 8; .*");
    plain_vertices(8 * VERTEX);
    use_indices((GLushort[]){0, 1, 2, 3}, 8);
    glMultiDrawElementsBaseVertex(GL_POINTS, (GLsizei[]){2, 0, 2}, GL_UNSIGNED_SHORT,
                                  (const void *[]){NULL, NULL, AT(4)}, 3, (GLint[]){0, 0, 4 + bug});
}

TWIN(command_with_no_instances_needs_no_count, UNDEFINED)
{
    expect("why", "indirect command 0, field count was never written since it was allocated");
    plain_vertices(PAGE);
    unwritten(GL_DRAW_INDIRECT_BUFFER, 16);
    glBufferSubData(GL_DRAW_INDIRECT_BUFFER, 4, 4, (GLuint[]){bug});
    glDrawArraysIndirect(GL_PATCHES, NULL); /* which GL refuses, so that no driver draws that count */
    require_gl_error(GL_INVALID_OPERATION);
}

/* A shader may read what the same dispatch has stored, wherever the two stand in its source. */
static void use_scratch(const char *declarations, const char *value)
{
    GLuint buffer = unwritten(GL_SHADER_STORAGE_BUFFER, PAGE);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 1, buffer);
    use_shader(GL_COMPUTE_SHADER, declarations, value);
    glDispatchCompute(1, 1, 1);
}

#define SCRATCH                                                                        \
    "layout(binding = 0) coherent buffer A { uvec4 items[]; };"                        \
    "uvec4 get() { return items[gl_WorkGroupID.x] & 0u; }\n"                           \
    "uvec4 put() { return items[gl_WorkGroupID.x] = uvec4(1); }\n"                     \
    "uvec4 add() { return (items[gl_WorkGroupID.x] += 1u) & 0u; }\n"                   \
    "uvec4 count() { return uvec4(atomicAdd(items[gl_WorkGroupID.x].x, 0u) & 0u); }\n" \
    "uvec4 twice() { uvec4 v; for (int i = 0; i < 2; i++) { if (i > 0) v = get(); put(); } return v; }\n"

TWIN(read_after_its_own_store, UNDEFINED)
{
    use_scratch(SCRATCH, bug ? "(get(), put())" : "(put(), get())");
}

TWIN(read_after_its_own_store_in_a_loop, UNDEFINED)
{
    use_scratch(SCRATCH, bug ? "(add(), get())" : "twice()");
}

TWIN(counted_after_its_own_store, UNDEFINED)
{
    use_scratch(SCRATCH, bug ? "count()" : "(put(), count())");
}

TWIN(read_after_a_store_through_another_block, UNDEFINED)
{
    use_scratch("layout(binding = 0) coherent buffer A { uvec4 seen; }; layout(binding = 1) coherent buffer "
                "B { uvec4 same, other; };",
                bug ? "(other = uvec4(1), seen & 0u)" : "(same = uvec4(1), seen & 0u)");
}

/* Only the buggy twin's context is not robust. */
static void enter_context(bool robust)
{
    EGLContext context = eglCreateContext(
        display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT,
        (EGLint[]){EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_OPENGL_ROBUST_ACCESS, robust, EGL_NONE});
    require(context != EGL_NO_CONTEXT);
    context_enter(context);
}

TWIN(short_binding_in_a_robust_context, .rule = "binding-too-small")
{
    enter_context(!bug);
    glBindBufferBase(GL_UNIFORM_BUFFER, 0, buffer_with(GL_UNIFORM_BUFFER, 16, NULL));
    use_shader(GL_VERTEX_SHADER, "layout(std140) uniform Block { uvec4 first, second, third; };", "first");
    glDrawArrays(GL_POINTS, 0, 1);
}
