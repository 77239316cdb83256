/* glsan's own calls into the driver. None may raise a GL error or leave state changed, and no lock is held
 * while they run. Not for a signal handler. */
#ifndef SHIM_DRIVER_DRIVER_H
#define SHIM_DRIVER_DRIVER_H

#include "tracker/state/context.h"

#define DRIVER_FUNCTIONS(X)                                                                                 \
    X(const GLubyte *, GetString, GLenum)                                                                   \
    X(const GLubyte *, GetStringi, GLenum, GLuint)                                                          \
    X(void, GetIntegerv, GLenum, GLint *)                                                                   \
    X(void, Finish, void)                                                                                   \
    X(void, MemoryBarrier, GLbitfield)                                                                      \
    X(void, GenBuffers, GLsizei, GLuint *)                                                                  \
    X(void, DeleteBuffers, GLsizei, const GLuint *)                                                         \
    X(void, BindBuffer, GLenum, GLuint)                                                                     \
    X(void, BufferData, GLenum, GLsizeiptr, const void *, GLenum)                                           \
    X(void, CopyBufferSubData, GLenum, GLenum, GLintptr, GLintptr, GLsizeiptr)                              \
    X(void, GetBufferSubData, GLenum, GLintptr, GLsizeiptr, void *)                                         \
    X(void *, MapBufferRange, GLenum, GLintptr, GLsizeiptr, GLbitfield)                                     \
    X(GLboolean, UnmapBuffer, GLenum)                                                                       \
    X(GLboolean, IsProgram, GLuint)                                                                         \
    X(void, GetProgramiv, GLuint, GLenum, GLint *)                                                          \
    X(void, GetAttachedShaders, GLuint, GLsizei, GLsizei *, GLuint *)                                       \
    X(void, GetShaderiv, GLuint, GLenum, GLint *)                                                           \
    X(void, GetShaderSource, GLuint, GLsizei, GLsizei *, GLchar *)                                          \
    X(void, GetActiveAttrib, GLuint, GLuint, GLsizei, GLsizei *, GLint *, GLenum *, GLchar *)               \
    X(void, GetTransformFeedbackVarying, GLuint, GLuint, GLsizei, GLsizei *, GLsizei *, GLenum *, GLchar *) \
    X(GLint, GetAttribLocation, GLuint, const GLchar *)                                                     \
    X(void, GetActiveUniform, GLuint, GLuint, GLsizei, GLsizei *, GLint *, GLenum *, GLchar *)              \
    X(GLint, GetUniformLocation, GLuint, const GLchar *)                                                    \
    X(void, GetUniformiv, GLuint, GLint, GLint *)                                                           \
    X(void, GetActiveUniformsiv, GLuint, GLsizei, const GLuint *, GLenum, GLint *)                          \
    X(void, GetActiveUniformBlockiv, GLuint, GLuint, GLenum, GLint *)                                       \
    X(void, GetActiveUniformBlockName, GLuint, GLuint, GLsizei, GLsizei *, GLchar *)                        \
    X(void, GetProgramInterfaceiv, GLuint, GLenum, GLenum, GLint *)                                         \
    X(void, GetProgramResourceiv, GLuint, GLenum, GLuint, GLsizei, const GLenum *, GLsizei, GLsizei *,      \
      GLint *)                                                                                              \
    X(void, GetProgramResourceName, GLuint, GLenum, GLuint, GLsizei, GLsizei *, GLchar *)                   \
    X(GLboolean, IsTexture, GLuint)                                                                         \
    X(void, GetTexLevelParameteriv, GLenum, GLint, GLenum, GLint *)                                         \
    X(void, GetTextureLevelParameteriv, GLuint, GLint, GLenum, GLint *)                                     \
    X(void, GetTextureLevelParameterivEXT, GLuint, GLenum, GLint, GLenum, GLint *)                          \
    X(void, GetMultiTexLevelParameterivEXT, GLenum, GLenum, GLint, GLenum, GLint *)                         \
    X(void, GetQueryObjectuiv, GLuint, GLenum, GLuint *)                                                    \
    X(void, GetQueryiv, GLenum, GLenum, GLint *)                                                            \
    X(GLboolean, IsShader, GLuint)                                                                          \
    X(void, GetObjectLabel, GLenum, GLuint, GLsizei, GLsizei *, GLchar *)                                   \
    X(GLuint, CreateShader, GLenum)                                                                         \
    X(void, ShaderSource, GLuint, GLsizei, const GLchar *const *, const GLint *)                            \
    X(void, ShaderBinary, GLsizei, const GLuint *, GLenum, const void *, GLsizei)                           \
    X(void, SpecializeShaderARB, GLuint, const GLchar *, GLuint, const GLuint *, const GLuint *)            \
    X(void, CompileShader, GLuint)                                                                          \
    X(void, GetShaderInfoLog, GLuint, GLsizei, GLsizei *, GLchar *)                                         \
    X(void, AttachShader, GLuint, GLuint)                                                                   \
    X(void, DeleteShader, GLuint)                                                                           \
    X(GLuint, CreateProgram, void)                                                                          \
    X(void, ProgramParameteri, GLuint, GLenum, GLint)                                                       \
    X(void, BindAttribLocation, GLuint, GLuint, const GLchar *)                                             \
    X(void, BindFragDataLocationIndexed, GLuint, GLuint, GLuint, const GLchar *)                            \
    X(void, LinkProgram, GLuint)                                                                            \
    X(void, GetProgramInfoLog, GLuint, GLsizei, GLsizei *, GLchar *)                                        \
    X(void, UseProgram, GLuint)                                                                             \
    X(GLuint, GetProgramResourceIndex, GLuint, GLenum, const GLchar *)                                      \
    X(GLint, GetProgramResourceLocation, GLuint, GLenum, const GLchar *)                                    \
    X(void, GetUniformfv, GLuint, GLint, GLfloat *)                                                         \
    X(void, GetUniformdv, GLuint, GLint, GLdouble *)                                                        \
    X(void, GetUniformuiv, GLuint, GLint, GLuint *)                                                         \
    X(void, UniformBlockBinding, GLuint, GLuint, GLuint)                                                    \
    X(void, ShaderStorageBlockBinding, GLuint, GLuint, GLuint)                                              \
    X(void, GenProgramPipelines, GLsizei, GLuint *)                                                         \
    X(void, DeleteProgramPipelines, GLsizei, const GLuint *)                                                \
    X(void, BindProgramPipeline, GLuint)                                                                    \
    X(void, UseProgramStages, GLuint, GLbitfield, GLuint)                                                   \
    X(void, GetProgramPipelineiv, GLuint, GLenum, GLint *)                                                  \
    X(GLboolean, IsBuffer, GLuint)                                                                          \
    X(void, BindBufferBase, GLenum, GLuint, GLuint)                                                         \
    X(void, BindBufferRange, GLenum, GLuint, GLuint, GLintptr, GLsizeiptr)                                  \
    X(void, GetBufferParameteri64v, GLenum, GLenum, GLint64 *)                                              \
    X(void, GetInteger64i_v, GLenum, GLuint, GLint64 *)                                                     \
    X(void, BindTexture, GLenum, GLuint)                                                                    \
    X(void, ActiveTexture, GLenum)                                                                          \
    X(GLboolean, IsEnabled, GLenum)                                                                         \
    X(void, Enable, GLenum)                                                                                 \
    X(void, Disable, GLenum)                                                                                \
    X(void, DeleteProgram, GLuint)

struct driver {
#define DECLARE(type, name, ...) type (*name)(__VA_ARGS__);
    DRIVER_FUNCTIONS(DECLARE)
#undef DECLARE
    /* glProgramUniform, for int, uint, float or double and by size; and for float or double, by columns and
     * rows. */
    void (*set_vector[4][4])(GLuint, GLint, GLsizei, const void *);
    void (*set_matrix[2][3][3])(GLuint, GLint, GLsizei, GLboolean, const void *);
    /* What may be asked without an error. */
    bool has_programs, has_uniform_blocks, has_copies, has_interfaces, has_storage_blocks, has_atomics,
        has_barriers, has_binaries, has_debug, has_feedback_layouts, has_statistics, has_subroutines,
        can_watch;
    unsigned stages; /* GL_VERTEX_SHADER_BIT and its kin */
};

/* For the context that is current. */
void driver_load(struct driver *driver, bool egl, struct traits *traits);
/* A name is not NUL-terminated. */
void driver_each_extension(const struct driver *driver, const struct traits *traits,
                           void (*visit)(const char *name, size_t length, void *data), void *data);
GLint driver_integer(const struct driver *driver, GLenum name);
GLint driver_program_integer(const struct driver *driver, GLuint program, GLenum what);
GLint driver_resource_count(const struct driver *driver, GLuint program, GLenum interface);
GLint driver_resource_integer(const struct driver *driver, GLuint program, GLenum interface, GLuint index,
                              GLenum what);
/* GL_VERTEX_SHADER and its kin, by the number of their GL_..._SHADER_BIT. */
extern const GLenum driver_shader_types[];

#endif
