/* Every draw command, and exactly the vertices, indices and indirect commands that it reads. */
#include "tests/twins/streaming.h"

static const GLint firsts[] = {10, 100, 40};
static const GLsizei counts[] = {5, 0, 7};

FOOTPRINT(draw_arrays, map_vertices(PAGE), glDrawArrays(GL_POINTS, 10, 20), VERTICES(10, 20));
FOOTPRINT(draw_arrays_instanced, map_vertices(PAGE), glDrawArraysInstanced(GL_POINTS, 10, 20, 3),
          VERTICES(10, 20));
FOOTPRINT(multi_draw_arrays, map_vertices(PAGE), glMultiDrawArrays(GL_POINTS, firsts, counts, 3),
          VERTICES(10, 5), VERTICES(40, 7));
FOOTPRINT_IN(COMPAT, draw_arrays_ext, map_vertices(PAGE),
             EXT(GL_EXT_vertex_array, glDrawArraysEXT)(GL_POINTS, 10, 20), VERTICES(10, 20));
FOOTPRINT(multi_mode_draw_arrays, map_vertices(PAGE),
          EXT(GL_IBM_multimode_draw_arrays, glMultiModeDrawArraysIBM)((GLenum[]){GL_POINTS}, firsts, counts,
                                                                      3, 0),
          VERTICES(10, 5), VERTICES(40, 7));

TWIN(empty_draws_use_nothing, RACE)
{
    struct mapped vertices = map_vertices(PAGE);
    glDrawArrays(GL_POINTS, 100, 0);
    glDrawArraysInstanced(GL_POINTS, 100, 10, 0);
    glMultiDrawArrays(GL_POINTS, firsts, counts, 0);
    glDrawArrays(GL_POINTS, 3, 1);
    PROVOKE(vertices, VERTICES(3, 1));
}

TWIN(refused_draws_use_nothing, RACE)
{
    struct mapped vertices = map_vertices(PAGE);
    glDrawArrays(GL_RGBA, 100, 10);
    require_gl_error(GL_INVALID_ENUM);
    glMultiDrawArrays(GL_POINTS, firsts, (GLsizei[]){5, -1}, 2);
    require_gl_error(GL_INVALID_VALUE);
    glDrawArrays(GL_POINTS, 3, 1);
    PROVOKE(vertices, VERTICES(3, 1));
}

/* Indexed draws take indices 1 to 4 unless they say otherwise. */
static const uint16_t indices[] = {90, 12, 3, 5, 4, 91, 20, 21, 92};
static const GLsizei index_counts[] = {4, 2};
static const void *const index_offsets[] = {AT(2), AT(12)};
#define FOUR_INDICES 4, GL_UNSIGNED_SHORT, AT(2)
#define TWO_DRAWS index_counts, GL_UNSIGNED_SHORT, index_offsets, 2
#define NAMED(base) VERTICES(base + 3, 3), VERTICES(base + 12, 1)

/* Made at another target, the indices have to be fetched from the driver. */
static struct mapped vertices_indexed_by(const void *data, size_t size)
{
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffer_with(GL_COPY_WRITE_BUFFER, size, data));
    return map_vertices(PAGE);
}

static struct mapped indexed_vertices(void)
{
    return vertices_indexed_by(indices, sizeof indices);
}

static struct mapped mapped_copy(GLenum target, const void *data, size_t size)
{
    struct mapped buffer = map_filled(target, PAGE);
    memcpy(buffer.bytes, data, size);
    return buffer;
}

static struct mapped mapped_indices(void)
{
    plain_vertices(PAGE);
    return mapped_copy(GL_ELEMENT_ARRAY_BUFFER, indices, sizeof indices);
}

FOOTPRINT(draw_elements, indexed_vertices(), glDrawElements(GL_POINTS, FOUR_INDICES), NAMED(0));
FOOTPRINT(draw_elements_instanced, indexed_vertices(), glDrawElementsInstanced(GL_POINTS, FOUR_INDICES, 2),
          NAMED(0));
FOOTPRINT(base_vertex, indexed_vertices(), glDrawElementsBaseVertex(GL_POINTS, FOUR_INDICES, 10), NAMED(10));
FOOTPRINT(negative_base_vertex, indexed_vertices(), glDrawElementsBaseVertex(GL_POINTS, FOUR_INDICES, -3),
          NAMED(-3));
FOOTPRINT(instanced_base_vertex, indexed_vertices(),
          glDrawElementsInstancedBaseVertex(GL_POINTS, FOUR_INDICES, 2, 10), NAMED(10));
FOOTPRINT(base_vertex_and_instance, indexed_vertices(),
          glDrawElementsInstancedBaseVertexBaseInstance(GL_POINTS, FOUR_INDICES, 2, 10, 50), NAMED(10));
FOOTPRINT(draw_range_elements, indexed_vertices(), glDrawRangeElements(GL_POINTS, 0, 99, FOUR_INDICES),
          NAMED(0));
FOOTPRINT(range_base_vertex, indexed_vertices(),
          glDrawRangeElementsBaseVertex(GL_POINTS, 0, 99, FOUR_INDICES, 10), NAMED(10));
FOOTPRINT(multi_draw_elements, indexed_vertices(), glMultiDrawElements(GL_POINTS, TWO_DRAWS), NAMED(0),
          VERTICES(20, 2));
FOOTPRINT(multi_draw_base_vertex, indexed_vertices(),
          glMultiDrawElementsBaseVertex(GL_POINTS, TWO_DRAWS, (GLint[]){10, 100}), NAMED(10),
          VERTICES(120, 2));
FOOTPRINT(byte_indices, vertices_indexed_by((uint8_t[]){9, 200, 7}, 3),
          glDrawElements(GL_POINTS, 2, GL_UNSIGNED_BYTE, AT(1)), VERTICES(7, 1), VERTICES(200, 1));
FOOTPRINT(int_indices, vertices_indexed_by((uint32_t[]){9, 200, 7}, 12),
          glDrawElements(GL_POINTS, 2, GL_UNSIGNED_INT, AT(4)), VERTICES(7, 1), VERTICES(200, 1));
FOOTPRINT_IN(COMPAT, client_side_indices, map_vertices(PAGE),
             glDrawElements(GL_POINTS, 4, GL_UNSIGNED_SHORT, indices + 1), NAMED(0));
FOOTPRINT_IN(GLES, gles_base_vertex, indexed_vertices(),
             LOOKUP(glDrawElementsBaseVertex, "glDrawElementsBaseVertexOES")(GL_POINTS, FOUR_INDICES, 10),
             NAMED(10));
FOOTPRINT(index_bytes, mapped_indices(), glDrawElements(GL_POINTS, FOUR_INDICES), BYTES(2, 8));
FOOTPRINT(multi_draw_index_bytes, mapped_indices(), glMultiDrawElements(GL_POINTS, TWO_DRAWS), BYTES(2, 8),
          BYTES(12, 4));

TWIN(primitive_restart, RACE)
{
    struct mapped vertices = indexed_vertices();
    glEnable(GL_PRIMITIVE_RESTART);
    glPrimitiveRestartIndex(12);
    glDrawElementsBaseVertex(GL_POINTS, FOUR_INDICES, 10);
    PROVOKE(vertices, VERTICES(13, 3));
}

TWIN(fixed_restart_index, RACE)
{
    const uint16_t strip[] = {4, 0xffff, 6};
    struct mapped vertices = vertices_indexed_by(strip, sizeof strip);
    glEnable(GL_PRIMITIVE_RESTART_FIXED_INDEX);
    glDrawElements(GL_POINTS, 3, GL_UNSIGNED_SHORT, NULL);
    PROVOKE(vertices, VERTICES(4, 1), VERTICES(6, 1));
}
VARIANT(gles_fixed_restart_index, fixed_restart_index, RACE, .context = GLES);

TWIN(restart_switched_off, RACE)
{
    struct mapped vertices = indexed_vertices();
    glEnable(GL_PRIMITIVE_RESTART);
    glPrimitiveRestartIndex(12);
    glDrawElements(GL_POINTS, FOUR_INDICES);
    glFinish();
    glDisable(GL_PRIMITIVE_RESTART);
    glDrawElements(GL_POINTS, FOUR_INDICES);
    PROVOKE(vertices, NAMED(0));
}

/* The same draw names other vertices once its indices have been replaced, by whatever means. */
enum { BY_SUBDATA, BY_DATA, BY_MAP, BY_COPY, BY_POINTER };
TWIN(indices_replaced_by_subdata, RACE, .variant = BY_SUBDATA)
{
    const uint16_t later[] = {0, 70, 71, 72, 73};
    struct mapped vertices = indexed_vertices();
    char *pointer = twin->variant == BY_POINTER
                        ? mapped_copy(GL_ELEMENT_ARRAY_BUFFER, indices, sizeof indices).bytes
                        : NULL;
    glDrawElements(GL_POINTS, FOUR_INDICES);
    glFinish();
    if (pointer) {
        memcpy(pointer, later, sizeof later);
    } else if (twin->variant == BY_SUBDATA) {
        glBufferSubData(GL_ELEMENT_ARRAY_BUFFER, 0, sizeof later, later);
    } else if (twin->variant == BY_DATA) {
        glBufferData(GL_ELEMENT_ARRAY_BUFFER, sizeof later, later, GL_STREAM_DRAW);
    } else if (twin->variant == BY_MAP) {
        memcpy(glMapBuffer(GL_ELEMENT_ARRAY_BUFFER, GL_WRITE_ONLY), later, sizeof later);
        glUnmapBuffer(GL_ELEMENT_ARRAY_BUFFER);
    } else {
        buffer_with(GL_COPY_READ_BUFFER, sizeof later, later);
        glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_ELEMENT_ARRAY_BUFFER, 0, 0, sizeof later);
    }
    glDrawElements(GL_POINTS, FOUR_INDICES);
    PROVOKE(vertices, VERTICES(70, 4));
}
VARIANT(indices_replaced_by_data, indices_replaced_by_subdata, RACE, .variant = BY_DATA);
VARIANT(indices_replaced_by_map, indices_replaced_by_subdata, RACE, .variant = BY_MAP);
VARIANT(indices_replaced_by_copy, indices_replaced_by_subdata, RACE, .variant = BY_COPY);
VARIANT(indices_replaced_by_pointer, indices_replaced_by_subdata, RACE, .variant = BY_POINTER);

/* Indices that were copied as their buffer was made, and replaced before the first draw or not. */
enum { BY_NOTHING = BY_POINTER + 1, BY_SHADER };
TWIN(early_indices, RACE, .variant = BY_NOTHING)
{
    GLuint elements;
    glGenBuffers(1, &elements);
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, elements);
    glBufferStorage(GL_ELEMENT_ARRAY_BUFFER, sizeof(GLuint), &(GLuint){5}, GL_DYNAMIC_STORAGE_BIT);
    if (twin->variant == BY_SUBDATA)
        glBufferSubData(GL_ELEMENT_ARRAY_BUFFER, 0, sizeof(GLuint), &(GLuint){70});
    if (twin->variant == BY_SHADER) {
        use_shader(GL_COMPUTE_SHADER, "layout(std430, binding = 1) buffer Out { uint index; };",
                   "uvec4(index = 70u)");
        glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 1, elements);
        glDispatchCompute(1, 1, 1);
        glMemoryBarrier(GL_ALL_BARRIER_BITS);
    }
    struct mapped vertices = map_vertices(PAGE);
    glDrawElements(GL_POINTS, 1, GL_UNSIGNED_INT, NULL);
    PROVOKE(vertices, VERTICES(twin->variant == BY_NOTHING ? 5 : 70, 1));
}
VARIANT(early_indices_replaced_by_subdata, early_indices, RACE, .variant = BY_SUBDATA);
VARIANT(early_indices_replaced_by_a_shader, early_indices, RACE, .variant = BY_SHADER);

/* The draw in flight keeps the indices that it was given. */
TWIN(indices_replaced_after_the_draw, RACE)
{
    const uint16_t later[] = {0, 7, 8, 9, 10};
    struct mapped vertices = indexed_vertices();
    glDrawElements(GL_POINTS, FOUR_INDICES);
    glBufferSubData(GL_ELEMENT_ARRAY_BUFFER, 0, sizeof later, later);
    PROVOKE(vertices, NAMED(0));
}

/* Rows 1 and 2 are drawn. The parameter buffer holds their number, at offset 4. */
enum { STRIDE = 32 };
static const uint32_t array_commands[][STRIDE / 4] = {{9, 1, 200}, {5, 1, 10}, {7, 2, 40}, {9, 1, 100}};
static const uint32_t element_commands[][STRIDE / 4] = {{1, 1, 0}, {4, 1, 1, 10}, {2, 2, 6, 100}, {1, 1, 8}};
static const uint32_t parameters[] = {3, 2, 3};
#define COMMANDS GL_POINTS, AT(STRIDE)
#define INDEXED_COMMANDS GL_POINTS, GL_UNSIGNED_SHORT, AT(STRIDE)
#define COUNTED(function)                                             \
    (buffer_with(GL_PARAMETER_BUFFER, sizeof parameters, parameters), \
     EXT(GL_ARB_indirect_parameters, function))

static struct mapped commanded_vertices(const void *commands)
{
    buffer_with(GL_DRAW_INDIRECT_BUFFER, sizeof array_commands, commands);
    return indexed_vertices();
}

static struct mapped commanded_indices(void)
{
    buffer_with(GL_DRAW_INDIRECT_BUFFER, sizeof element_commands, element_commands);
    return mapped_indices();
}

static struct mapped mapped_commands(const void *commands)
{
    plain_vertices(PAGE);
    buffer_with(GL_ELEMENT_ARRAY_BUFFER, sizeof indices, indices);
    return mapped_copy(GL_DRAW_INDIRECT_BUFFER, commands, sizeof array_commands);
}

FOOTPRINT(arrays_indirect, commanded_vertices(array_commands), glDrawArraysIndirect(COMMANDS),
          VERTICES(10, 5));
FOOTPRINT(elements_indirect, commanded_vertices(element_commands), glDrawElementsIndirect(INDEXED_COMMANDS),
          NAMED(10));
FOOTPRINT(multi_arrays_indirect, commanded_vertices(array_commands),
          glMultiDrawArraysIndirect(COMMANDS, 2, STRIDE), VERTICES(10, 5), VERTICES(40, 7));
FOOTPRINT(multi_elements_indirect, commanded_vertices(element_commands),
          glMultiDrawElementsIndirect(INDEXED_COMMANDS, 2, STRIDE), NAMED(10), VERTICES(120, 2));
FOOTPRINT(arrays_indirect_count, commanded_vertices(array_commands),
          COUNTED(glMultiDrawArraysIndirectCountARB)(COMMANDS, 4, 3, STRIDE), VERTICES(10, 5),
          VERTICES(40, 7));
FOOTPRINT(elements_indirect_count, commanded_vertices(element_commands),
          COUNTED(glMultiDrawElementsIndirectCountARB)(INDEXED_COMMANDS, 4, 3, STRIDE), NAMED(10),
          VERTICES(120, 2));
FOOTPRINT(indirect_count_capped, commanded_vertices(array_commands),
          COUNTED(glMultiDrawArraysIndirectCountARB)(COMMANDS, 4, 1, STRIDE), VERTICES(10, 5));
FOOTPRINT(indirect_index_bytes, commanded_indices(), glMultiDrawElementsIndirect(INDEXED_COMMANDS, 2, STRIDE),
          BYTES(2, 8), BYTES(12, 4));
FOOTPRINT(array_command_bytes, mapped_commands(array_commands), glDrawArraysIndirect(COMMANDS),
          BYTES(STRIDE, 16));
FOOTPRINT(element_command_bytes, mapped_commands(element_commands), glDrawElementsIndirect(INDEXED_COMMANDS),
          BYTES(STRIDE, 20));
FOOTPRINT(strided_command_bytes, mapped_commands(element_commands),
          glMultiDrawElementsIndirect(INDEXED_COMMANDS, 2, STRIDE), ROWS(STRIDE, 20, STRIDE, 2));
FOOTPRINT(packed_command_bytes, mapped_commands(array_commands), glMultiDrawArraysIndirect(COMMANDS, 3, 0),
          BYTES(STRIDE, 48));
FOOTPRINT(counted_command_bytes, mapped_commands(array_commands),
          COUNTED(glMultiDrawArraysIndirectCountARB)(COMMANDS, 4, 3, STRIDE), ROWS(STRIDE, 16, STRIDE, 2));
FOOTPRINT_IN(GLES, gles_elements_indirect, commanded_vertices(element_commands),
             glDrawElementsIndirect(INDEXED_COMMANDS), NAMED(10));
FOOTPRINT_IN(COMPAT, client_side_command, map_vertices(PAGE),
             (need_software_driver(), glDrawArraysIndirect(GL_POINTS, array_commands[1])), VERTICES(10, 5));

TWIN(mapped_commands_name_mapped_vertices, RACE)
{
    mapped_commands(element_commands);
    struct mapped vertices = map_vertices(PAGE);
    glDrawElementsIndirect(INDEXED_COMMANDS);
    PROVOKE(vertices, NAMED(10));
}

TWIN(parameter_bytes, RACE)
{
    plain_vertices(PAGE);
    buffer_with(GL_DRAW_INDIRECT_BUFFER, sizeof array_commands, array_commands);
    struct mapped count = mapped_copy(GL_PARAMETER_BUFFER, parameters, sizeof parameters);
    EXT(GL_ARB_indirect_parameters, glMultiDrawArraysIndirectCountARB)(COMMANDS, 4, 3, STRIDE);
    PROVOKE(count, BYTES(4, 4));
}

TWIN(dispatch_command_bytes, RACE)
{
    const uint32_t groups[] = {0, 2, 1, 1};
    struct mapped command = mapped_copy(GL_DISPATCH_INDIRECT_BUFFER, groups, sizeof groups);
    use_shader(GL_COMPUTE_SHADER, "", "uvec4(1)");
    glDispatchComputeIndirect(4);
    scribble(command.bytes, 4);
    scribble(command.bytes + (bug ? 12 : 16), 1);
    expect_bytes(12, 1);
}

#define OUT_OF_BOUNDS .rule = "fetch-out-of-bounds"

TWIN(draw_past_the_end, OUT_OF_BOUNDS)
{
    map_vertices(REGION);
    glDrawArrays(GL_POINTS, bug, COUNT);
}

TWIN(index_past_the_end, OUT_OF_BOUNDS)
{
    indexed_vertices();
    glDrawElementsBaseVertex(GL_POINTS, FOUR_INDICES, PAGE / VERTEX - 13 + bug);
}

TWIN(indices_past_the_end, OUT_OF_BOUNDS)
{
    memset(mapped_indices().bytes, 0, PAGE);
    glDrawElements(GL_POINTS, 4 + bug, GL_UNSIGNED_SHORT, AT(PAGE - 8));
}

TWIN(pointer_passed_as_offset, OUT_OF_BOUNDS, .options = "GALLIUM_NOOP=1")
{
    if (strcmp((const char *)glGetString(GL_RENDERER), "NOOP") != 0)
        skip("a driver that fetches nothing");
    struct mapped vertices = map_vertices(PAGE);
    glVertexAttribIPointer(0, 4, GL_UNSIGNED_INT, VERTEX, bug ? vertices.bytes : NULL);
    glDrawArrays(GL_POINTS, 0, 3);
}

/* The last vertex needs only its attribute's bytes, not a whole stride. */
TWIN(last_vertex_without_padding, OUT_OF_BOUNDS)
{
    map_vertices(3 * 64 + VERTEX - bug);
    glVertexAttribIPointer(0, 4, GL_UNSIGNED_INT, 64, NULL);
    glDrawArrays(GL_POINTS, 0, 4);
}

FOOTPRINT_IN(ROBUST, robust_access_may_overrun, map_vertices(PAGE), glDrawArrays(GL_POINTS, 250, 20),
             VERTICES(250, 6));

/* These fetch no vertices from a buffer, but their shaders read one. */
TWIN(rectangle_runs_the_shaders, RACE, .context = COMPAT)
{
    struct mapped block = map_filled(GL_UNIFORM_BUFFER, VERTEX);
    glBindBufferBase(GL_UNIFORM_BUFFER, 0, block.id);
    use_shader(GL_VERTEX_SHADER, "uniform Block { uvec4 value; };", "value");
    if (twin->variant)
        glNewList(1, GL_COMPILE);
    glRectf(0, 0, 1, 1);
    if (twin->variant) {
        glEndList();
        glCallList(1);
    }
    if (!bug)
        glFinish();
    scribble(block.bytes, VERTEX);
}
VARIANT(display_list_runs_the_shaders, rectangle_runs_the_shaders, RACE, .context = COMPAT, .variant = 1);
