/* Preloaded behind glsan: each fence fails two polls, and a wait on it blocks for 2 ms. */
#define _GNU_SOURCE
#define GL_GLEXT_PROTOTYPES
#include <GL/gl.h>
#include <dlfcn.h>
#include <unistd.h>

GLenum glClientWaitSync(GLsync sync, GLbitfield flags, GLuint64 timeout)
{
    static unsigned polls;
    if (timeout)
        usleep(2000);
    else if (++polls % 3)
        return GL_TIMEOUT_EXPIRED;
    return ((PFNGLCLIENTWAITSYNCPROC)dlsym(RTLD_NEXT, "glClientWaitSync"))(sync, flags, GL_TIMEOUT_IGNORED);
}

void glGetSynciv(GLsync sync, GLenum what, GLsizei room, GLsizei *length, GLint *values)
{
    static unsigned polls;
    if (++polls % 3) {
        *values = GL_UNSIGNALED;
        return;
    }
    ((PFNGLCLIENTWAITSYNCPROC)dlsym(RTLD_NEXT, "glClientWaitSync"))(sync, GL_SYNC_FLUSH_COMMANDS_BIT,
                                                                    GL_TIMEOUT_IGNORED);
    ((PFNGLGETSYNCIVPROC)dlsym(RTLD_NEXT, "glGetSynciv"))(sync, what, room, length, values);
}
