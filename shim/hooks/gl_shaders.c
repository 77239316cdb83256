/* The calls that give a program its code. */
#include "shim/driver/code.h"
#include "shim/loader/hook.h"
#include <errno.h>

#define NOTE(function, ...)                       \
    do {                                          \
        int saved = errno;                        \
        function(current_context(), __VA_ARGS__); \
        errno = saved;                            \
    } while (0)

HOOK(void, (glShaderSource, glShaderSourceARB), (GLuint, shader), (GLsizei, count),
     (const GLchar *const *, sources), (const GLint *, lengths))
{
    NOTE(code_replace_source, shader);
    forward(shader, count, sources, lengths);
}

HOOK(void, (glCompileShader, glCompileShaderARB), (GLuint, shader))
{
    forward(shader);
    NOTE(code_forget_shader, shader, true);
}

HOOK(void, (glShaderBinary), (GLsizei, count), (const GLuint *, shaders), (GLenum, format),
     (const void *, binary), (GLsizei, size))
{
    forward(count, shaders, format, binary, size);
    for (GLsizei i = 0;
         format == GL_SHADER_BINARY_FORMAT_SPIR_V && shaders && binary && size > 0 && i < count; i++)
        NOTE(code_set_module, shaders[i], binary, size);
}

HOOK(void, (glSpecializeShader, glSpecializeShaderARB), (GLuint, shader), (const GLchar *, entry),
     (GLuint, count), (const GLuint *, ids), (const GLuint *, values))
{
    forward(shader, entry, count, ids, values);
    NOTE(code_specialize, shader, entry, count, ids, values);
}

HOOK(void, (glDetachShader, glDetachObjectARB), (GLuint, program), (GLuint, shader))
{
    forward(program, shader);
    NOTE(code_forget_shader, shader, false);
}

HOOK(void, (glDeleteShader), (GLuint, shader))
{
    forward(shader);
    NOTE(code_forget_shader, shader, false);
}

HOOK(void, (glLinkProgram, glLinkProgramARB), (GLuint, program))
{
    TRACK(program_keep_in_use(context, program));
    NOTE(code_link, program);
    forward(program);
}

HOOK(GLuint, (glCreateShaderProgramv, glCreateShaderProgramvEXT), (GLenum, type), (GLsizei, count),
     (const GLchar *const *, sources))
{
    GLuint program = forward(type, count, sources);
    NOTE(code_link_sources, program, type, count, sources);
    return program;
}

HOOK(void, (glGetProgramBinary, glGetProgramBinaryOES), (GLuint, program), (GLsizei, room), (GLsizei *, size),
     (GLenum *, format), (void *, binary))
{
    forward(program, room, size, format, binary);
    NOTE(code_note_binary, program, binary, room);
}

HOOK(void, (glProgramBinary, glProgramBinaryOES), (GLuint, program), (GLenum, format), (const void *, binary),
     (GLsizei, size))
{
    TRACK(program_keep_in_use(context, program));
    forward(program, format, binary, size);
    NOTE(code_link_binary, program, binary, size);
}

HOOK(void, (glDeleteProgram, glDeleteObjectARB), (GLuint, program))
{
    TRACK(program_keep_in_use(context, program));
    NOTE(code_delete_program, program);
    forward(program);
}
