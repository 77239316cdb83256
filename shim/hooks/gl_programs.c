/* The choice of programs and pipelines, and the calls that rebind their blocks and samplers. */
#include "shim/driver/code.h"
#include "shim/loader/hook.h"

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

/* SPIR-V has no names, so its resources are recognized by their bindings before any is changed. */
static void inspect_if_spirv(struct context *context, struct program *program)
{
    if (UNLIKELY(program && program->stale && code_is_spirv(program->code)))
        program_inspect(context, program);
}

static struct program *program_to_change(struct context *context, GLuint name)
{
    inspect_if_spirv(context, names_find(&context->group->programs, name));
    return names_find(&context->group->programs, name);
}

#define NAMED(program) program_to_change(context, program)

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
    if (UNLIKELY(program && (program->has_units | program->stale)))
        TRACK(inspect_if_spirv(context, program); program_set_units(program, location, count, units));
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
