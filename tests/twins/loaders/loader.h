/* One small scenario, reached through each way that programs load GL. A loader file supplies loader_open;
 * scenario.c calls GL only through the table that it fills. For one thread; a failure ends the process. */
#ifndef TWINS_LOADER_H
#define TWINS_LOADER_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
#define GL_FUNCTIONS(X) \
    X(GenBuffers) X(BindBuffer) X(MapBufferRange) X(GenVertexArrays) X(BindVertexArray) X(VertexAttribPointer) \
    X(EnableVertexAttribArray) X(CreateShader) X(ShaderSource) X(CompileShader) X(CreateProgram) \
    X(AttachShader) X(LinkProgram) X(UseProgram) X(DrawArrays) X(FenceSync) X(ClientWaitSync) X(DeleteSync) \
    X(GetError)
#define EGL_FUNCTIONS(X) \
    X(GetDisplay) X(Initialize) X(BindAPI) X(ChooseConfig) X(CreatePbufferSurface) X(CreateContext) \
    X(MakeCurrent) X(SwapBuffers) X(Terminate) X(GetProcAddress)
#define GLX_FUNCTIONS(X) \
    X(ChooseFBConfig) X(CreatePbuffer) X(CreateNewContext) X(MakeContextCurrent) X(SwapBuffers) X(WaitGL) \
    X(DestroyContext) X(GetProcAddressARB)
/* clang-format on */
#define FIELD(name) void *name;

struct gl {
    GL_FUNCTIONS(FIELD)
    void *BufferStorage; /* which GLES spells differently */
};
struct egl {
    EGL_FUNCTIONS(FIELD)
};
struct glx {
    GLX_FUNCTIONS(FIELD)
};
extern struct gl gl;
extern struct egl egl;
extern struct glx glx;

/* These fill a table from whatever the including file's headers make of the names. */
#define LINK_GL(name) gl.name = (void *)gl##name;
#define LINK_EGL(name) egl.name = (void *)egl##name;
#define LINK_GLX(name) glx.name = (void *)glX##name;
void gl_look_up(void *(*find)(const char *name));

/* Makes a context current and fills `gl`. `how` holds words such as "egl", "glx" and "gles". */
void loader_open(const char *how);

/* Each makes a context current through its table. */
void egl_enter(bool gles);
void glx_enter(void);

/* Each frees its context, and with it the buffer's storage. */
void egl_leave(void);
void glx_leave(void);

/* Opens the loader, and maps SCENARIO_BYTES of vertices. */
enum { SCENARIO_BYTES = 16384 };
char *scenario_open(const char *how);
void scenario_draw(bool wait);
int scenario_run(const char *how, bool bug); /* the whole of it; returns an exit status */

#define require(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "case broken: %s\n", #condition), exit(3)))

#endif
