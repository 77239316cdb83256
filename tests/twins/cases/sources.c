#include "tests/twins/cases/sources.h"
#include <unistd.h>

GLuint source_shader(GLenum stage, const char *source)
{
    GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 1, &source, NULL);
    glCompileShader(shader);
    return shader;
}

GLuint spirv_shader(GLenum stage, const char *source, int constant)
{
    static char module[1 << 16];
    char path[] = "/tmp/glsan-module-XXXXXX", command[256];
    __typeof__(&glSpecializeShaderARB) specialize = EXT(GL_ARB_gl_spirv, glSpecializeShaderARB);
    int file = mkstemp(path);
    snprintf(command, sizeof command, "glslangValidator -G --quiet --stdin -S %s -o %s >&2",
             stage == GL_COMPUTE_SHADER ? "comp" : "vert", path);
    FILE *compiler = popen(command, "w"); // NOLINT(cert-env33-c)
    require(file >= 0 && compiler && fputs(source, compiler) >= 0 && !pclose(compiler));
    ssize_t size = read(file, module, sizeof module);
    close(file);
    unlink(path);
    GLuint shader = glCreateShader(stage);
    glShaderBinary(1, &shader, GL_SHADER_BINARY_FORMAT_SPIR_V, module, size);
    specialize(shader, "main", constant >= 0, &(GLuint){0}, &(GLuint){constant});
    return shader;
}

GLuint use_shaders(const GLuint *shaders)
{
    GLuint program = glCreateProgram();
    for (; *shaders; shaders++) {
        glAttachShader(program, *shaders);
        glDeleteShader(*shaders);
    }
    program_link(program);
    glUseProgram(program);
    return program;
}

GLuint program_in_use(void)
{
    GLint program;
    glGetIntegerv(GL_CURRENT_PROGRAM, &program);
    return program;
}

struct mapped bound_everywhere(void)
{
    struct mapped buffer = map_filled(GL_UNIFORM_BUFFER, PAGE);
    for (GLuint binding = 0; binding < 8; binding++)
        glBindBufferBase(GL_UNIFORM_BUFFER, binding, buffer.id);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer.id);
    return buffer;
}

GLuint texture_over(GLenum format, GLuint buffer)
{
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_BUFFER, texture);
    glTexBuffer(GL_TEXTURE_BUFFER, format, buffer);
    return texture;
}
