/* Programs, pipelines and the calls that rebind their blocks and samplers. */
#include "shim/driver/driver.h"
#include "shim/loader/hook.h"
#include "tracker/state/program.h"
#include <errno.h>

static unsigned stage_bit(GLenum type)
{
    static const GLenum types[STAGES] = {GL_VERTEX_SHADER,          GL_FRAGMENT_SHADER,
                                         GL_GEOMETRY_SHADER,        GL_TESS_CONTROL_SHADER,
                                         GL_TESS_EVALUATION_SHADER, GL_COMPUTE_SHADER};
    for (unsigned stage = 0; stage < STAGES; stage++)
        if (types[stage] == type)
            return 1U << stage;
    return 0;
}

static void add_source(GLuint name, const char *source)
{
    TRACK(struct program *program = names_find(&context->group->programs, name);
          if (program) program_add_source(context->group, program, source));
}

static void read_source(const struct driver *driver, GLuint program, GLuint shader)
{
    GLint size = 0;
    driver->GetShaderiv(shader, GL_SHADER_SOURCE_LENGTH, &size);
    char *source = size > 0 ? host_try_alloc(size) : NULL;
    if (!source)
        return;
    driver->GetShaderSource(shader, size, NULL, source);
    add_source(program, source);
    host_free(source, size);
}

/* Before the link, which a query would wait for; afterwards the shaders are often detached at once. */
static void note_link(const struct driver *driver, GLuint program)
{
    enum { MAX_SHADERS = 64 };
    GLuint shaders[MAX_SHADERS];
    GLsizei count = 0;
    unsigned stages = 0;
    if (!driver->has_programs || !driver->IsProgram(program))
        return;
    driver->GetAttachedShaders(program, MAX_SHADERS, &count, shaders);
    for (GLsizei i = 0; i < count; i++) {
        GLint type = 0;
        driver->GetShaderiv(shaders[i], GL_SHADER_TYPE, &type);
        stages |= stage_bit(type);
    }
    TRACK(program_linked(context, program, stages));
    for (GLsizei i = 0; driver->has_uniform_blocks && i < count; i++)
        read_source(driver, program, shaders[i]);
}

HOOK(void, (glLinkProgram, glLinkProgramARB), (GLuint, program))
{
    int saved = errno;
    const struct context *current = current_context();
    if (current)
        note_link(current->driver, program);
    errno = saved;
    forward(program);
}

HOOK(void, (glProgramBinary, glProgramBinaryOES), (GLuint, program), (GLenum, format), (const void *, binary),
     (GLsizei, size))
{
    forward(program, format, binary, size);
    TRACK(program_linked(context, program, ALL_STAGES));
}

static void join_sources(GLuint program, GLsizei count, const GLchar *const *sources)
{
    size_t size = 1;
    for (GLsizei i = 0; i < count && sources[i]; i++)
        size += strlen(sources[i]);
    char *source = host_try_alloc(size), *end = source;
    if (!source)
        return;
    for (GLsizei i = 0; i < count && sources[i]; i++)
        end = stpcpy(end, sources[i]);
    add_source(program, source);
    host_free(source, size);
}

HOOK(GLuint, (glCreateShaderProgramv, glCreateShaderProgramvEXT), (GLenum, type), (GLsizei, count),
     (const GLchar *const *, sources))
{
    GLuint program = forward(type, count, sources);
    if (program)
        TRACK(program_linked(context, program, stage_bit(type)));
    if (program && sources && count > 0)
        join_sources(program, count, sources);
    return program;
}

HOOK(void, (glDeleteProgram, glDeleteObjectARB), (GLuint, program))
{
    TRACK(program_delete(context, program));
    forward(program);
}

HOOK(void, (glUseProgram, glUseProgramObjectARB), (GLuint, program))
{
    TRACK(context->lists_set_program |= context->compiling_list;
          if (context_executes(context)) program_use(context, program));
    forward(program);
}

HOOK(void, (glBindProgramPipeline, glBindProgramPipelineEXT), (GLuint, pipeline))
{
    TRACK_LOCAL(context->pipeline = pipeline_obtain(context, pipeline));
    forward(pipeline);
}

HOOK(void, (glUseProgramStages, glUseProgramStagesEXT), (GLuint, pipeline), (GLbitfield, stages),
     (GLuint, program))
{
    TRACK(pipeline_use_stages(context, pipeline, stages, program));
    forward(pipeline, stages, program);
}

HOOK(void, (glActiveShaderProgram, glActiveShaderProgramEXT), (GLuint, pipeline), (GLuint, program))
{
    TRACK(pipeline_set_active(context, pipeline, program));
    forward(pipeline, program);
}

HOOK(void, (glDeleteProgramPipelines, glDeleteProgramPipelinesEXT), (GLsizei, count),
     (const GLuint *, pipelines))
{
    TRACK(pipelines_delete(context, count, pipelines));
    forward(count, pipelines);
}

#define NAMED(program) names_find(&context->group->programs, program)

HOOK(void, (glUniformBlockBinding), (GLuint, program), (GLuint, block), (GLuint, binding))
{
    TRACK(program_rebind(NAMED(program), ROLE_UNIFORM, block, binding));
    forward(program, block, binding);
}

HOOK(void, (glShaderStorageBlockBinding), (GLuint, program), (GLuint, block), (GLuint, binding))
{
    TRACK(program_rebind(NAMED(program), ROLE_STORAGE, block, binding));
    forward(program, block, binding);
}

static inline void set_current_units(GLint location, GLsizei count, const GLint *units)
{
    const struct context *current = current_context();
    struct program *program = !current            ? NULL
                              : current->program  ? current->program
                              : current->pipeline ? current->pipeline->active
                                                  : NULL;
    if (UNLIKELY(program && program->has_units))
        TRACK(program_set_units(program, location, count, units));
}

HOOK(void, (glUniform1i, glUniform1iARB), (GLint, location), (GLint, value))
{
    set_current_units(location, 1, &(GLint){value});
    forward(location, value);
}

HOOK(void, (glUniform1iv, glUniform1ivARB), (GLint, location), (GLsizei, count), (const GLint *, values))
{
    set_current_units(location, count, values);
    forward(location, count, values);
}

HOOK(void, (glProgramUniform1i, glProgramUniform1iEXT), (GLuint, program), (GLint, location), (GLint, value))
{
    TRACK(program_set_units(NAMED(program), location, 1, &(GLint){value}));
    forward(program, location, value);
}

HOOK(void, (glProgramUniform1iv, glProgramUniform1ivEXT), (GLuint, program), (GLint, location),
     (GLsizei, count), (const GLint *, values))
{
    TRACK(program_set_units(NAMED(program), location, count, values));
    forward(program, location, count, values);
}
