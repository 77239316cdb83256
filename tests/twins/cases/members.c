/* The members that a shader reads are known from its code alone, in whatever form that comes. */
#include "tests/twins/cases/sources.h"

#define UNIFORMS(members) "layout(std140, binding = 0) uniform Block { " members " };\n"
#define THREE UNIFORMS("uvec4 first, second, third;")
#define SECOND BYTES(16, 16)

#define READS_IN(kind, id, program, ...) \
    FOOTPRINT_IN(kind, id, (program, bound_everywhere()), DRAW_POINTS(1), __VA_ARGS__)
#define READS(id, declarations, value, ...) \
    READS_IN(CORE, id, use_shader(GL_VERTEX_SHADER, declarations, value), __VA_ARGS__)
#define SOURCE(text) USE_SHADERS(source_shader(GL_VERTEX_SHADER, text))
#define MODULE(text, constant) USE_SHADERS(spirv_shader(GL_VERTEX_SHADER, "#version 450\n" text, constant))

READS(one_member_of_three, THREE, "second", SECOND);
READS(member_behind_macros, THREE "#define JOIN(a, b) a##b\n#define GET JOIN(sec, ond)\n",
      "GET /* + first */", SECOND);
READS(member_of_uncalled_function, THREE "uvec4 unused() { return first; } uvec4 used() { return second; }",
      "used()", SECOND);
READS(member_hidden_by_parameter, THREE "uvec4 get(uvec4 first) { return first + second; }", "get(uvec4(1))",
      SECOND);
READS(swizzled_member, THREE, "second.wyyw", BYTES(20, 4), BYTES(28, 4));
READS(constant_indices,
      "struct Bone { uvec4 pose[2], scratch; }; const int TWO = 2;" UNIFORMS("Bone bones[4];"),
      "bones[TWO].pose[TWO - 1]", BYTES(112, 16));
READS(struct_without_its_padding,
      "struct Light { uint kind; uvec3 colour; };" UNIFORMS(
          "uvec4 first; Light light;") "uvec4 shade(Light copy) { return uvec4(copy.colour, copy.kind); }",
      "shade(light)", BYTES(16, 4), BYTES(32, 12));
READS(matrix_without_its_padding, UNIFORMS("mat3 turn;"), "uvec4(isnan(turn * vec3(1)), 0)",
      ROWS(0, 12, 16, 3));
READS(column_of_row_major_matrix, UNIFORMS("layout(row_major) mat4 turn;"), "floatBitsToUint(turn[1])",
      ROWS(4, 4, 16, 4));
READS(layout_of_the_drivers_choice, "uniform Block { uvec4 first, second; };", "second", SECOND);
READS(storage_block_that_is_only_read,
      "layout(std430, binding = 0) buffer Block { uint words[4]; uvec4 second; };", "second", SECOND);
READS(length_reads_nothing, THREE "layout(std430, binding = 0) buffer Items { uint items[]; };",
      "second + uint(items.length())", SECOND);
READS(macro_of_an_extension_that_only_glslang_has,
      THREE "#ifdef GL_EXT_shader_16bit_storage\n#define GET first\n#else\n#define GET second\n#endif\n",
      "GET", SECOND);
READS(macro_of_an_extension_that_only_the_driver_has,
      THREE "#ifdef GL_ARB_arrays_of_arrays\n#define GET second\n#else\n#define GET first\n#endif\n", "GET",
      SECOND);
READS_IN(GLES, gles_one_member, use_shader(GL_VERTEX_SHADER, THREE, "second"), SECOND);
READS_IN(
    COMPAT, member_beside_fixed_function,
    SOURCE("#version 120\n#extension GL_ARB_uniform_buffer_object : require\n"
           "uniform Block { vec4 first, second; }; void main() { gl_Position = ftransform() + second; }"),
    SECOND);
READS_IN(CORE, member_read_by_another_shader_object,
         USE_SHADERS(source_shader(GL_VERTEX_SHADER, "#version 450\nuvec4 get();" SUM_OF("get()")),
                     source_shader(GL_VERTEX_SHADER,
                                   "#version 450\n" THREE "uvec4 get() { return second; }")),
         SECOND);
READS_IN(CORE, spirv_one_member, MODULE(THREE SUM_OF("second"), -1), SECOND);
READS_IN(CORE, spirv_specialized_index,
         MODULE("layout(constant_id = 0) const int WHICH = 0;" UNIFORMS("uvec4 items[4];")
                    SUM_OF("items[WHICH]"),
                1),
         SECOND);

static void link_after_changing_source(void)
{
    GLuint shader = source_shader(GL_VERTEX_SHADER, "#version 450\n" THREE SUM_OF("second"));
    glShaderSource(shader, 1, &(const char *){"#version 450\n" THREE SUM_OF("first")}, NULL);
    USE_SHADERS(shader);
}
READS_IN(CORE, source_changed_but_not_compiled, link_after_changing_source(), SECOND);

static void link_after_compiling_again(void)
{
    GLuint shader = source_shader(GL_VERTEX_SHADER, "#version 450\n" THREE SUM_OF("first"));
    glShaderSource(shader, 1, &(const char *){"#version 450\n" THREE SUM_OF("second")}, NULL);
    glCompileShader(shader);
    USE_SHADERS(shader);
}
READS_IN(CORE, source_changed_and_compiled, link_after_compiling_again(), SECOND);

TWIN(one_block_of_an_array_of_arrays, RACE)
{
    use_shader(GL_VERTEX_SHADER, "layout(std140, binding = 0) uniform Light { uvec4 colour; } lights[2][2];",
               "lights[1][0].colour");
    struct mapped buffer = map_filled(GL_UNIFORM_BUFFER, PAGE);
    for (GLuint binding = 0; binding < 4; binding++)
        glBindBufferRange(GL_UNIFORM_BUFFER, binding, buffer.id, 256 * binding, 256);
    DRAW_POINTS(1);
    PROVOKE(buffer, BYTES(512, 16));
}

/* The two blocks trade their bindings before the program is first used. */
TWIN(spirv_blocks_rebound, RACE)
{
    GLuint program = glCreateProgram();
    glAttachShader(program, spirv_shader(GL_VERTEX_SHADER,
                                         "#version 450\n" THREE
                                         "layout(std140, binding = 1) uniform Other { uvec4 other; };" SUM_OF(
                                             "second + other"),
                                         -1));
    program_link(program);
    for (GLuint block = 0; block < 2; block++) {
        GLint binding;
        glGetActiveUniformBlockiv(program, block, GL_UNIFORM_BLOCK_BINDING, &binding);
        glUniformBlockBinding(program, block, 1 - binding);
    }
    glUseProgram(program);
    struct mapped buffer = bound_everywhere();
    glBindBufferRange(GL_UNIFORM_BUFFER, 1, buffer.id, 256, 256);
    DRAW_POINTS(1);
    PROVOKE(buffer, BYTES(0, 16), BYTES(256 + 16, 16));
}

/* glslang has no subroutines. The block's other members are then not held against the program. */
TWIN(shader_that_the_compiler_refuses, .lists = "unknown-shader")
{
    struct mapped buffer = bound_everywhere();
    use_shader(GL_VERTEX_SHADER,
               bug ? THREE "subroutine uvec4 Get(); subroutine(Get) uvec4 one() { return second; } "
                           "subroutine uniform Get get;"
                   : THREE "uvec4 get() { return second; }",
               "get()");
    DRAW_POINTS(1);
    scribble(buffer.bytes, 16);
    glFinish();
}
