/* Uniform blocks without arrays, whose bytes are known exactly, and the programs that name them. */
#include "tests/twins/cases/sources.h"

#define BLOCK "layout(std140, binding = 1) uniform Object { uvec4 tint, glow; };"
#define DRAW_ONE glDrawArrays(GL_POINTS, 0, 1)
#define BIND_BLOCK(binding, offset) glBindBufferRange(GL_UNIFORM_BUFFER, binding, buffer.id, offset, 256)

static struct mapped uniforms_of(GLenum stage)
{
    use_shader(stage, BLOCK, "tint + glow");
    return map_filled(GL_UNIFORM_BUFFER, PAGE);
}
#define UNIFORMS uniforms_of(GL_VERTEX_SHADER)

FOOTPRINT(uniform_range, UNIFORMS, (BIND_BLOCK(1, 512), DRAW_ONE), BYTES(512, 32));
FOOTPRINT(uniform_base, UNIFORMS, (glBindBufferBase(GL_UNIFORM_BUFFER, 1, buffer.id), DRAW_ONE),
          BYTES(0, 32));
FOOTPRINT(unused_uniform_binding, UNIFORMS, (BIND_BLOCK(1, 512), BIND_BLOCK(2, 1024), DRAW_ONE),
          BYTES(512, 32));
FOOTPRINT(block_rebound, UNIFORMS,
          (BIND_BLOCK(1, 512), BIND_BLOCK(2, 1024), DRAW_ONE, glFinish(),
           glUniformBlockBinding(program_in_use(), 0, 2), DRAW_ONE),
          BYTES(1024, 32));
FOOTPRINT(multi_bind_ranges, UNIFORMS,
          (glBindBuffersRange(GL_UNIFORM_BUFFER, 0, 2, (GLuint[]){buffer.id, buffer.id},
                              (GLintptr[]){256, 512}, (GLsizeiptr[]){32, 32}),
           DRAW_ONE),
          BYTES(512, 32));
FOOTPRINT(multi_bind_bases, UNIFORMS,
          (BIND_BLOCK(1, 512), glBindBuffersBase(GL_UNIFORM_BUFFER, 1, 1, &buffer.id), DRAW_ONE),
          BYTES(0, 32));
FOOTPRINT(compute_dispatch, uniforms_of(GL_COMPUTE_SHADER), (BIND_BLOCK(1, 512), glDispatchCompute(2, 1, 1)),
          BYTES(512, 32));
FOOTPRINT(compute_dispatch_indirect, uniforms_of(GL_COMPUTE_SHADER),
          (BIND_BLOCK(1, 512), buffer_with(GL_DISPATCH_INDIRECT_BUFFER, 12, (GLuint[]){2, 1, 1}),
           glDispatchComputeIndirect(0)),
          BYTES(512, 32));
FOOTPRINT_IN(GLES, gles_uniform_range, UNIFORMS, (BIND_BLOCK(1, 512), DRAW_ONE), BYTES(512, 32));
FOOTPRINT_IN(GLES, gles_compute_dispatch, uniforms_of(GL_COMPUTE_SHADER),
             (BIND_BLOCK(1, 512), glDispatchCompute(2, 1, 1)), BYTES(512, 32));

TWIN(dispatch_reads_no_vertices, RACE)
{
    struct mapped buffer = map_vertices(PAGE);
    use_shader(GL_COMPUTE_SHADER, BLOCK, "tint + glow");
    BIND_BLOCK(1, 512);
    glDispatchCompute(1, 1, 1);
    PROVOKE(buffer, BYTES(512, 32));
}

TWIN(relink_resets_block_binding, RACE)
{
    struct mapped buffer = UNIFORMS;
    BIND_BLOCK(1, 512);
    BIND_BLOCK(2, 1024);
    glUniformBlockBinding(program_in_use(), 0, 2);
    DRAW_ONE;
    glFinish();
    program_link(program_in_use());
    DRAW_ONE;
    PROVOKE(buffer, BYTES(512, 32));
}

TWIN(deleted_program_stays_in_use, RACE)
{
    struct mapped buffer = UNIFORMS;
    BIND_BLOCK(1, 512);
    glDeleteProgram(program_in_use());
    DRAW_ONE;
    PROVOKE(buffer, BYTES(512, 32));
}

static GLuint separable(GLenum stage, const char *declarations, const char *value)
{
    GLuint program = program_new(stage, declarations, value);
    glProgramParameteri(program, GL_PROGRAM_SEPARABLE, GL_TRUE);
    program_link(program);
    return program;
}

/* A draw runs the pipeline's vertex stage and a dispatch its compute stage; glUseProgram overrides it. */
enum { PIPELINE_DRAW, PIPELINE_DISPATCH, PIPELINE_OVERRIDDEN };
TWIN(program_pipeline, RACE, .variant = PIPELINE_DRAW)
{
    struct mapped buffer = map_vertices(PAGE);
    GLuint pipeline;
    glGenProgramPipelines(1, &pipeline);
    glBindProgramPipeline(pipeline);
    glUseProgramStages(pipeline, GL_VERTEX_SHADER_BIT,
                       separable(GL_VERTEX_SHADER, BLOCK "layout(location = 0) in uvec4 position;",
                                 "position + tint + glow"));
    glUseProgramStages(
        pipeline, GL_COMPUTE_SHADER_BIT,
        separable(GL_COMPUTE_SHADER, "layout(std140, binding = 2) uniform Job { uvec4 size; };", "size"));
    BIND_BLOCK(1, 512);
    BIND_BLOCK(2, 1024);
    if (twin->variant == PIPELINE_OVERRIDDEN) {
        DRAW_ONE;
        PROVOKE(buffer, VERTICES(0, 1));
        return;
    }
    glUseProgram(0);
    if (twin->variant == PIPELINE_DISPATCH) {
        glDispatchCompute(1, 1, 1);
        PROVOKE(buffer, BYTES(1024, 16));
        return;
    }
    DRAW_ONE;
    PROVOKE(buffer, VERTICES(0, 1), BYTES(512, 32));
}
VARIANT(pipeline_dispatch, program_pipeline, RACE, .variant = PIPELINE_DISPATCH);
VARIANT(program_overrides_pipeline, program_pipeline, RACE, .variant = PIPELINE_OVERRIDDEN);

FOOTPRINT(array_of_blocks,
          (use_shader(GL_VERTEX_SHADER,
                      "layout(std140, binding = 2) uniform Light { uvec4 color; } lights[2];",
                      "lights[0].color + lights[1].color"),
           map_filled(GL_UNIFORM_BUFFER, PAGE)),
          (BIND_BLOCK(1, 256), BIND_BLOCK(2, 512), BIND_BLOCK(3, 1024), DRAW_ONE), BYTES(512, 16),
          BYTES(1024, 16));

static void reload_from_binary(void)
{
    static char binary[1 << 20];
    GLsizei size = 0;
    GLenum format;
    glGetProgramBinary(program_in_use(), sizeof binary, &size, &format, binary);
    if (!size)
        skip("program binaries");
    GLuint program = use_shader(GL_VERTEX_SHADER, "", "uvec4(1)");
    DRAW_ONE;
    glProgramBinary(program, format, binary, size);
}

FOOTPRINT(program_from_binary, UNIFORMS, (reload_from_binary(), BIND_BLOCK(1, 512), DRAW_ONE),
          BYTES(512, 32));

TWIN(program_made_in_one_call, RACE)
{
    const char *source =
        "#version 450\nlayout(local_size_x = 1) in;" BLOCK
        "layout(std430, binding = 7) buffer Sum { uint sum; }; void main() { sum += glow.x; }";
    struct mapped buffer = map_filled(GL_UNIFORM_BUFFER, PAGE);
    glUseProgram(glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, &source));
    BIND_BLOCK(1, 512);
    glDispatchCompute(1, 1, 1);
    PROVOKE(buffer, BYTES(528, 4));
}

TWIN(block_rebound_in_another_context, RACE)
{
    struct mapped buffer = UNIFORMS;
    EGLContext first = eglGetCurrentContext();
    GLuint program = program_in_use();
    BIND_BLOCK(1, 512);
    BIND_BLOCK(2, 1024);
    DRAW_ONE;
    glFinish();
    context_enter(context_create(first));
    glUniformBlockBinding(program, 0, 2);
    glFinish();
    context_switch(first);
    glUseProgram(program);
    DRAW_ONE;
    PROVOKE(buffer, BYTES(1024, 32));
}
