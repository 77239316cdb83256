/* Indices that leave an array, a binding or a buffer texture. The uniform `at` is the last one that is
 * inside, or the first that is not. */
#include "tests/twins/cases/sources.h"

#define OUTSIDE .rule = "shader-out-of-bounds"
#define AT_UNIFORM "layout(location = 0) uniform int at;\n"
#define ITEMS "layout(std430, binding = 0) buffer Block { uvec4 items[]; };\n"

/* Every kind of binding gets the first 256 bytes of a larger buffer. */
static void draw_at(int at, int length)
{
    GLuint buffer = buffer_with(GL_UNIFORM_BUFFER, PAGE, NULL);
    for (GLuint binding = 0; binding < 3; binding++)
        glBindBufferRange(GL_UNIFORM_BUFFER, binding, buffer, 0, 256);
    glBindBufferRange(GL_SHADER_STORAGE_BUFFER, 0, buffer, 0, 256);
    texture_over(GL_RGBA32UI, buffer);
    glTexBufferRange(GL_TEXTURE_BUFFER, GL_RGBA32UI, buffer, 0, 256);
    expect("why", "the shader used index %d, and the length is %d", at < 0 ? -1 : length, length);
    glUniform1i(0, at);
    DRAW_POINTS(1);
}

#define LEAVES_IN(kind, id, declarations, value, length)              \
    TWIN(id, OUTSIDE, .context = kind)                                \
    {                                                                 \
        use_shader(GL_VERTEX_SHADER, AT_UNIFORM declarations, value); \
        draw_at(length - 1 + bug, length);                            \
    }                                                                 \
    struct twin
#define LEAVES(...) LEAVES_IN(CORE, __VA_ARGS__)

LEAVES(past_the_binding, ITEMS, "items[at]", 16);
LEAVES_IN(GLES, gles_past_the_binding, ITEMS, "items[at]", 16);
LEAVES(store_past_the_binding, ITEMS, "items[at] = uvec4(1)", 16);
LEAVES(past_the_binding_after_a_header,
       "layout(std430, binding = 0) buffer Block { uvec4 header[3], items[]; };", "items[uint(at)]", 13);
LEAVES(past_an_array_into_its_neighbour,
       "layout(std140, binding = 0) uniform Block { uvec4 bones[4], rest; };", "bones[at] + rest", 4);
LEAVES(past_an_inner_array,
       "struct Row { uvec4 cells[3]; }; layout(std430, binding = 0) buffer Block { Row rows[]; };",
       "rows[gl_VertexID].cells[at]", 3);
LEAVES(past_a_matrix, "layout(std140, binding = 0) uniform Block { mat3x4 turn; vec4 rest; };",
       "floatBitsToUint(turn[at])", 3);
LEAVES(past_an_array_of_blocks, "layout(std140, binding = 0) uniform Light { uvec4 colour; } lights[2];",
       "lights[at].colour", 2);
LEAVES(past_a_buffer_texture, "uniform usamplerBuffer texels;", "texelFetch(texels, at)", 16);
/* The last element's member is inside the binding, though the element is not. */
LEAVES(past_a_partial_element,
       "struct Item { uvec4 head, tail[2]; }; layout(std430, binding = 0) buffer Block { Item items[]; };",
       "items[at].head", 6);

TWIN(negative_index, OUTSIDE)
{
    use_shader(GL_VERTEX_SHADER, AT_UNIFORM ITEMS, "items[at]");
    draw_at(-bug, 16);
}

TWIN(constant_index_past_the_binding, OUTSIDE)
{
    use_shader(GL_VERTEX_SHADER, AT_UNIFORM ITEMS, bug ? "items[16] + at" : "items[15] + at");
    draw_at(0, 16);
}

TWIN(spirv_past_the_binding, OUTSIDE)
{
    USE_SHADERS(spirv_shader(GL_VERTEX_SHADER, "#version 450\n" AT_UNIFORM ITEMS SUM_OF("items[at]"), -1));
    expect("shader", "vertex shader: items..");
    draw_at(15 + bug, 16);
}

TWIN(guarded_index_is_no_access, OUTSIDE)
{
    use_shader(GL_VERTEX_SHADER, AT_UNIFORM ITEMS,
               bug ? "at <= items.length() ? items[at] : uvec4(0)"
                   : "at < items.length() ? items[at] : uvec4(0)");
    draw_at(16, 16);
}

TWIN(finding_names_the_shader_and_its_line, OUTSIDE)
{
    GLuint shader = source_shader(GL_VERTEX_SHADER,
                                  "// skin\n#version 450\n" AT_UNIFORM ITEMS "#define ITEM(i) items[i]\n"
                                  "#line 70\n/* two\nlines */\n" SUM_OF("ITEM(at + 1)"));
    glObjectLabel(GL_SHADER, shader, -1, "skin.vert");
    USE_SHADERS(shader);
    expect("shader", "vertex shader \"skin.vert\", line 73: items.at . 1.");
    expect("stacks.gpu_use", "draw_at .*");
    draw_at(14 + bug, 16);
}

/* Only the bytes that are read need to have been written: not the padding, and not the other member. */
TWIN(shader_reads_what_was_never_written, .rule = "undefined-contents")
{
    GLuint buffer = buffer_new(GL_SHADER_STORAGE_BUFFER);
    glBufferData(GL_SHADER_STORAGE_BUFFER, PAGE, NULL, GL_DYNAMIC_DRAW);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
    for (int i = 0; i < 3; i++)
        glBufferSubData(GL_SHADER_STORAGE_BUFFER, 32 * i, 12, (uint32_t[]){1, 2, 3});
    use_shader(GL_VERTEX_SHADER,
               "struct Item { uvec3 used; uvec4 spare; }; layout(std430, binding = 0) buffer Block { Item "
               "items[]; };",
               "items[gl_VertexID].used.xyzz");
    expect_bytes(96, 12);
    DRAW_POINTS(3 + bug);
}

TWIN(finding_names_the_file, OUTSIDE)
{
    need_extension("GL_ARB_shading_language_include");
    USE_SHADERS(
        source_shader(GL_VERTEX_SHADER,
                      "#version 450\n#extension GL_ARB_shading_language_include : require\n" AT_UNIFORM ITEMS
                      "#line 20 \"/effects/skin.glsl\"\n" SUM_OF("items[at]")));
    expect("shader", "vertex shader \"/effects/skin.glsl\", line 21: items.at.");
    draw_at(15 + bug, 16);
}
