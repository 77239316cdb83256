/* The ways to describe vertices: formats, strides, divisors, binding points and fixed-function arrays. */
#include "tests/twins/streaming.h"

/* Mapped bytes bound to GL_ARRAY_BUFFER, and a program that reads one attribute of `type` from them. */
static struct mapped attribute_of(const char *type)
{
    char declaration[64];
    snprintf(declaration, sizeof declaration, "layout(location = 0) in %s position;", type);
    use_shader(GL_VERTEX_SHADER, declaration, "uvec4(position)");
    glEnableVertexAttribArray(0);
    return map_filled(GL_ARRAY_BUFFER, PAGE);
}

/* Vertices 2 to 6 of an attribute of `size` bytes that starts at byte 8. */
#define FORMAT(id, type, pointer, size, stride)                                 \
    FOOTPRINT(id, attribute_of(type), (pointer, glDrawArrays(GL_POINTS, 2, 5)), \
              ROWS(8 + 2 * (stride), size, stride, 5))

FORMAT(stride_gaps, "uvec4", glVertexAttribIPointer(0, 3, GL_UNSIGNED_INT, 40, AT(8)), 12, 40);
FORMAT(zero_stride_means_packed, "uvec4", glVertexAttribIPointer(0, 3, GL_UNSIGNED_SHORT, 0, AT(8)), 6, 6);
FORMAT(byte_attribute, "vec4", glVertexAttribPointer(0, 3, GL_UNSIGNED_BYTE, GL_FALSE, 8, AT(8)), 3, 8);
FORMAT(half_float_attribute, "vec4", glVertexAttribPointer(0, 2, GL_HALF_FLOAT, GL_FALSE, 8, AT(8)), 4, 8);
FORMAT(packed_attribute, "vec4", glVertexAttribPointer(0, 4, GL_INT_2_10_10_10_REV, GL_TRUE, 0, AT(8)), 4, 4);
FORMAT(packed_float_attribute, "vec4",
       glVertexAttribPointer(0, 3, GL_UNSIGNED_INT_10F_11F_11F_REV, GL_FALSE, 8, AT(8)), 4, 8);
FORMAT(bgra_attribute, "vec4", glVertexAttribPointer(0, GL_BGRA, GL_UNSIGNED_BYTE, GL_TRUE, 8, AT(8)), 4, 8);
FORMAT(double_attribute, "dvec4", glVertexAttribLPointer(0, 4, GL_DOUBLE, 48, AT(8)), 32, 48);

/* A second attribute, at location 1, reads the other half of 32-byte vertices. */
static struct mapped two_attributes(const char *declarations, const char *value)
{
    struct mapped vertices = map_filled(GL_ARRAY_BUFFER, PAGE);
    for (int location = 0; location < 2; location++) {
        glVertexAttribPointer(location, 4, GL_UNSIGNED_INT, GL_FALSE, 32, AT(16 * location));
        glEnableVertexAttribArray(location);
    }
    use_shader(GL_VERTEX_SHADER, declarations, value);
    return vertices;
}
#define A_AND_B "layout(location = 0) in vec4 a; layout(location = 1) in vec4 b;"
#define BOTH two_attributes(A_AND_B, "uvec4(a + b)")
#define DRAW_FOUR glDrawArrays(GL_POINTS, 0, 4)
#define ONLY_A ROWS(0, 16, 32, 4)

FOOTPRINT(interleaved_attributes, BOTH, DRAW_FOUR, BYTES(0, 128));
FOOTPRINT(enabled_but_inactive_attribute, two_attributes(A_AND_B, "uvec4(a)"), DRAW_FOUR, ONLY_A);
FOOTPRINT(active_but_disabled_attribute, BOTH, (glDisableVertexAttribArray(1), DRAW_FOUR), ONLY_A);

/* Draws with two layouts that glsan can use again, and then with these. */
static void draw_repointed(size_t a, size_t b, GLint components, GLsizei stride)
{
    for (int turn = 0; turn < 4; turn++) {
        glVertexAttribPointer(1, 4 - turn % 2, GL_UNSIGNED_INT, GL_FALSE, 32, AT(16));
        DRAW_FOUR;
    }
    glFinish();
    glVertexAttribPointer(0, 4, GL_UNSIGNED_INT, GL_FALSE, 32, AT(a));
    glVertexAttribPointer(1, components, GL_UNSIGNED_INT, GL_FALSE, stride, AT(b));
    DRAW_FOUR;
}

FOOTPRINT(attributes_moved_together, BOTH, draw_repointed(256, 272, 4, 32), BYTES(256, 128));
FOOTPRINT(attributes_moved_apart, BOTH, draw_repointed(256, 528, 4, 32), ROWS(256, 16, 32, 4),
          ROWS(528, 16, 32, 4));
FOOTPRINT(attribute_moved_and_narrowed, BOTH, draw_repointed(256, 272, 2, 32), ROWS(256, 24, 32, 4));
FOOTPRINT(attribute_given_another_stride, BOTH, draw_repointed(256, 272, 4, 64), ROWS(256, 16, 32, 4),
          ROWS(272, 16, 64, 4));
FOOTPRINT(matrix_attribute, two_attributes("layout(location = 0) in mat2x4 m;", "uvec4(m[0] + m[1])"),
          DRAW_FOUR, BYTES(0, 128));
FOOTPRINT(array_attribute, two_attributes("layout(location = 0) in vec4 m[2];", "uvec4(m[0] + m[1])"),
          DRAW_FOUR, BYTES(0, 128));
FOOTPRINT(attribute_divisor, BOTH, (glVertexAttribDivisor(1, 1), glDrawArraysInstanced(GL_POINTS, 0, 4, 9)),
          ONLY_A, ROWS(16, 16, 32, 9));
FOOTPRINT(divisor_of_three, BOTH, (glVertexAttribDivisor(1, 3), glDrawArraysInstanced(GL_POINTS, 0, 4, 16)),
          ONLY_A, ROWS(16, 16, 32, 6));
FOOTPRINT(divisor_in_a_plain_draw, BOTH, (glVertexAttribDivisor(1, 1), glDrawArrays(GL_POINTS, 9, 2)),
          BYTES(16, 16), ROWS(9 * 32, 16, 32, 2));
FOOTPRINT(base_instance_is_not_divided, BOTH,
          (glVertexAttribDivisor(1, 2), glDrawArraysInstancedBaseInstance(GL_POINTS, 0, 4, 5, 20)), ONLY_A,
          ROWS(20 * 32 + 16, 16, 32, 3));
FOOTPRINT_IN(GLES, gles_divisor, BOTH,
             (glVertexAttribDivisor(1, 3), glDrawArraysInstanced(GL_POINTS, 0, 4, 16)), ONLY_A,
             ROWS(16, 16, 32, 6));

TWIN(indirect_base_instance, RACE)
{
    const uint32_t command[] = {4, 3, 0, 20};
    struct mapped vertices = BOTH;
    buffer_with(GL_DRAW_INDIRECT_BUFFER, sizeof command, command);
    glVertexAttribDivisor(1, 1);
    glDrawArraysIndirect(GL_POINTS, NULL);
    PROVOKE(vertices, ONLY_A, ROWS(20 * 32 + 16, 16, 32, 3));
}

/* The cases below take eight bytes at relative offset 4 from binding point 3. */
static struct mapped separate_format(void)
{
    glVertexAttribIFormat(0, 2, GL_UNSIGNED_INT, 4);
    glVertexAttribBinding(0, 3);
    return attribute_of("uvec4");
}
#define FROM_BINDING ROWS(104, 8, 24, 4)

FOOTPRINT(separate_attribute_format, separate_format(),
          (glBindVertexBuffer(3, buffer.id, 100, 24), DRAW_FOUR), FROM_BINDING);
FOOTPRINT(zero_stride_binding_repeats, separate_format(),
          (glBindVertexBuffer(3, buffer.id, 100, 0), DRAW_FOUR), BYTES(104, 8));
FOOTPRINT(multi_bind_vertex_buffers, separate_format(),
          (glBindVertexBuffers(2, 2, (GLuint[]){buffer.id, buffer.id}, (GLintptr[]){900, 100},
                               (GLsizei[]){16, 24}),
           DRAW_FOUR),
          FROM_BINDING);
FOOTPRINT(binding_divisor, separate_format(),
          (glBindVertexBuffer(3, buffer.id, 100, 24), glVertexBindingDivisor(3, 2),
           glDrawArraysInstanced(GL_POINTS, 50, 9, 8)),
          FROM_BINDING);
FOOTPRINT(pointer_resets_the_binding, separate_format(),
          (glBindVertexBuffer(3, buffer.id, 900, 24),
           glVertexAttribIPointer(0, 2, GL_UNSIGNED_INT, 24, AT(104)), DRAW_FOUR),
          FROM_BINDING);
FOOTPRINT_IN(GLES, gles_separate_format, separate_format(),
             (glBindVertexBuffer(3, buffer.id, 100, 24), DRAW_FOUR), FROM_BINDING);

TWIN(dsa_vertex_array, RACE)
{
    const uint8_t indices[] = {3, 1, 0, 2};
    struct mapped vertices = attribute_of("uvec4");
    GLuint array;
    glCreateVertexArrays(1, &array);
    glVertexArrayAttribIFormat(array, 0, 2, GL_UNSIGNED_INT, 4);
    glVertexArrayAttribBinding(array, 0, 3);
    glEnableVertexArrayAttrib(array, 0);
    if (twin->variant)
        glVertexArrayVertexBuffers(array, 3, 1, &vertices.id, (GLintptr[]){100}, (GLsizei[]){24});
    else
        glVertexArrayVertexBuffer(array, 3, vertices.id, 100, 24);
    glVertexArrayBindingDivisor(array, 3, twin->variant);
    glVertexArrayElementBuffer(array, buffer_with(GL_COPY_READ_BUFFER, sizeof indices, indices));
    glBindVertexArray(array);
    glDrawElementsInstanced(GL_POINTS, twin->variant ? 1 : 4, GL_UNSIGNED_BYTE, NULL, 4);
    PROVOKE(vertices, FROM_BINDING);
}
VARIANT(dsa_multi_bind_and_divisor, dsa_vertex_array, RACE, .variant = 1);

TWIN(ext_dsa_vertex_array, RACE, .context = COMPAT)
{
    struct mapped vertices = attribute_of("uvec4");
    GLuint array;
    glGenVertexArrays(1, &array);
    EXT_DSA(glVertexArrayVertexAttribIOffsetEXT)(array, vertices.id, 0, 2, GL_UNSIGNED_INT, 24, 104);
    EXT_DSA(glEnableVertexArrayAttribEXT)(array, 0);
    glBindVertexArray(array);
    DRAW_FOUR;
    PROVOKE(vertices, FROM_BINDING);
}

TWIN(only_the_bound_vertex_array_counts, RACE)
{
    struct mapped vertices = map_vertices(PAGE);
    GLuint arrays[2];
    glGenVertexArrays(2, arrays);
    for (int i = 0; i < 2; i++) {
        glBindVertexArray(arrays[i]);
        glVertexAttribIPointer(0, 4, GL_UNSIGNED_INT, VERTEX, AT(1024 + 1024 * i));
        glEnableVertexAttribArray(0);
    }
    glBindVertexArray(arrays[0]);
    glBindBuffer(GL_ARRAY_BUFFER, 0);
    DRAW_FOUR;
    PROVOKE(vertices, BYTES(1024, 4 * VERTEX));
}

TWIN(map_target_says_nothing_of_use, RACE)
{
    struct mapped vertices = map_filled(GL_UNIFORM_BUFFER, PAGE);
    vertices_from(vertices.id);
    DRAW_FOUR;
    PROVOKE(vertices, VERTICES(0, 4));
}

/* 64-byte vertices: a position at 0, a colour at 16 and the texture coordinate of unit 1 at 32. */
static struct mapped fixed_function_arrays(const char *value)
{
    struct mapped vertices = map_filled(GL_ARRAY_BUFFER, PAGE);
    glVertexPointer(3, GL_SHORT, 64, AT(0));
    glColorPointer(4, GL_UNSIGNED_BYTE, 64, AT(16));
    glClientActiveTexture(GL_TEXTURE1);
    glTexCoordPointer(2, GL_INT, 64, AT(32));
    glEnableClientState(GL_VERTEX_ARRAY);
    glEnableClientState(GL_COLOR_ARRAY);
    glEnableClientState(GL_TEXTURE_COORD_ARRAY);
    if (value)
        use_shader(GL_VERTEX_SHADER, "", value);
    else
        glDisableClientState(GL_TEXTURE_COORD_ARRAY);
    return vertices;
}
#define POSITIONS ROWS(0, 6, 64, 4)
#define COLORS ROWS(16, 4, 64, 4)

FOOTPRINT_IN(COMPAT, fixed_function_pipeline, fixed_function_arrays(NULL), DRAW_FOUR, POSITIONS, COLORS);
FOOTPRINT_IN(COMPAT, built_in_attributes, fixed_function_arrays("uvec4(gl_Vertex + gl_MultiTexCoord1)"),
             DRAW_FOUR, POSITIONS, ROWS(32, 8, 64, 4));
FOOTPRINT_IN(COMPAT, disabled_client_state, fixed_function_arrays(NULL),
             (glDisableClientState(GL_COLOR_ARRAY), DRAW_FOUR), POSITIONS);
FOOTPRINT_IN(COMPAT, normal_pointer, fixed_function_arrays("uvec4(gl_Vertex + gl_Normal.xyzz)"),
             (glNormalPointer(GL_SHORT, 64, AT(48)), glEnableClientState(GL_NORMAL_ARRAY), DRAW_FOUR),
             POSITIONS, ROWS(48, 6, 64, 4));
FOOTPRINT_IN(COMPAT, interleaved_arrays, fixed_function_arrays(NULL),
             (glInterleavedArrays(GL_C4UB_V2F, 32, AT(64)), DRAW_FOUR), ROWS(64, 12, 32, 4));

TWIN(client_attributes_restored, RACE, .context = COMPAT)
{
    struct mapped vertices = fixed_function_arrays(NULL);
    glPushClientAttrib(GL_CLIENT_VERTEX_ARRAY_BIT);
    glVertexPointer(3, GL_SHORT, 64, AT(2048));
    glDisableClientState(GL_COLOR_ARRAY);
    glPopClientAttrib();
    DRAW_FOUR;
    PROVOKE(vertices, POSITIONS, COLORS);
}

TWIN(client_array_replaces_buffer, RACE, .context = COMPAT)
{
    static const uint8_t colors[4][4];
    struct mapped vertices = fixed_function_arrays(NULL);
    glBindVertexArray(0);
    glVertexPointer(3, GL_SHORT, 64, AT(0));
    glColorPointer(4, GL_UNSIGNED_BYTE, 64, AT(16));
    glBindBuffer(GL_ARRAY_BUFFER, 0);
    glColorPointer(4, GL_UNSIGNED_BYTE, 0, colors);
    glEnableClientState(GL_VERTEX_ARRAY);
    glEnableClientState(GL_COLOR_ARRAY);
    DRAW_FOUR;
    PROVOKE(vertices, POSITIONS);
}
