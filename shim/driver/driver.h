/* glsan's own calls into the driver. None may raise a GL error or leave state changed, and no lock is held
 * while they run. Not for a signal handler. */
#ifndef SHIM_DRIVER_DRIVER_H
#define SHIM_DRIVER_DRIVER_H

#include "tracker/state/context.h"

#define DRIVER_FUNCTIONS(X)                                                                            \
    X(const GLubyte *, GetString, GLenum)                                                              \
    X(const GLubyte *, GetStringi, GLenum, GLuint)                                                     \
    X(void, GetIntegerv, GLenum, GLint *)                                                              \
    X(void, Finish, void)                                                                              \
    X(void, MemoryBarrier, GLbitfield)                                                                 \
    X(void, GenBuffers, GLsizei, GLuint *)                                                             \
    X(void, DeleteBuffers, GLsizei, const GLuint *)                                                    \
    X(void, BindBuffer, GLenum, GLuint)                                                                \
    X(void, BufferData, GLenum, GLsizeiptr, const void *, GLenum)                                      \
    X(void, CopyBufferSubData, GLenum, GLenum, GLintptr, GLintptr, GLsizeiptr)                         \
    X(void, GetBufferSubData, GLenum, GLintptr, GLsizeiptr, void *)                                    \
    X(void *, MapBufferRange, GLenum, GLintptr, GLsizeiptr, GLbitfield)                                \
    X(GLboolean, UnmapBuffer, GLenum)                                                                  \
    X(GLboolean, IsProgram, GLuint)                                                                    \
    X(void, GetProgramiv, GLuint, GLenum, GLint *)                                                     \
    X(void, GetAttachedShaders, GLuint, GLsizei, GLsizei *, GLuint *)                                  \
    X(void, GetShaderiv, GLuint, GLenum, GLint *)                                                      \
    X(void, GetShaderSource, GLuint, GLsizei, GLsizei *, GLchar *)                                     \
    X(void, GetActiveAttrib, GLuint, GLuint, GLsizei, GLsizei *, GLint *, GLenum *, GLchar *)          \
    X(GLint, GetAttribLocation, GLuint, const GLchar *)                                                \
    X(void, GetActiveUniform, GLuint, GLuint, GLsizei, GLsizei *, GLint *, GLenum *, GLchar *)         \
    X(GLint, GetUniformLocation, GLuint, const GLchar *)                                               \
    X(void, GetUniformiv, GLuint, GLint, GLint *)                                                      \
    X(void, GetActiveUniformsiv, GLuint, GLsizei, const GLuint *, GLenum, GLint *)                     \
    X(void, GetActiveUniformBlockiv, GLuint, GLuint, GLenum, GLint *)                                  \
    X(void, GetActiveUniformBlockName, GLuint, GLuint, GLsizei, GLsizei *, GLchar *)                   \
    X(void, GetProgramInterfaceiv, GLuint, GLenum, GLenum, GLint *)                                    \
    X(void, GetProgramResourceiv, GLuint, GLenum, GLuint, GLsizei, const GLenum *, GLsizei, GLsizei *, \
      GLint *)                                                                                         \
    X(void, GetProgramResourceName, GLuint, GLenum, GLuint, GLsizei, GLsizei *, GLchar *)              \
    X(GLboolean, IsTexture, GLuint)                                                                    \
    X(void, GetTexLevelParameteriv, GLenum, GLint, GLenum, GLint *)                                    \
    X(void, GetTextureLevelParameteriv, GLuint, GLint, GLenum, GLint *)                                \
    X(void, GetTextureLevelParameterivEXT, GLuint, GLenum, GLint, GLenum, GLint *)                     \
    X(void, GetMultiTexLevelParameterivEXT, GLenum, GLenum, GLint, GLenum, GLint *)                    \
    X(void, GetQueryObjectuiv, GLuint, GLenum, GLuint *)

struct driver {
#define DECLARE(type, name, ...) type (*name)(__VA_ARGS__);
    DRIVER_FUNCTIONS(DECLARE)
#undef DECLARE
    /* What may be asked without an error. */
    bool has_programs, has_uniform_blocks, has_copies, has_interfaces, has_storage_blocks, has_atomics,
        has_barriers;
    unsigned stages; /* GL_VERTEX_SHADER_BIT and its kin */
};

/* For the context that is current. */
void driver_load(struct driver *driver, bool egl, struct traits *traits);

#endif
