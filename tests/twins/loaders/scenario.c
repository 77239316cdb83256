#define GL_GLEXT_PROTOTYPES
#include "tests/twins/loaders/loader.h"
#include <GL/glcorearb.h>

#define GL(name) ((__typeof__(&gl##name))gl.name)

struct gl gl;

void gl_look_up(void *(*find)(const char *name))
{
#define FIND(name) gl.name = find("gl" #name);
    GL_FUNCTIONS(FIND)
    FIND(BufferStorage)
}

static void attach(GLuint program, GLenum stage, const char *source)
{
    GLuint shader = GL(CreateShader)(stage);
    GL(ShaderSource)(shader, 1, &source, NULL);
    GL(CompileShader)(shader);
    GL(AttachShader)(program, shader);
}

char *scenario_open(const char *how)
{
    const GLbitfield flags = GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
    loader_open(how);
    GLuint array, buffer, program = GL(CreateProgram)();
    attach(program, GL_VERTEX_SHADER,
           "#version 300 es\nlayout(location = 0) in vec4 p; void main() { gl_Position = p; }");
    attach(program, GL_FRAGMENT_SHADER, "#version 300 es\nvoid main() {}");
    GL(LinkProgram)(program);
    GL(UseProgram)(program);
    GL(GenVertexArrays)(1, &array);
    GL(BindVertexArray)(array);
    GL(GenBuffers)(1, &buffer);
    GL(BindBuffer)(GL_ARRAY_BUFFER, buffer);
    GL(BufferStorage)(GL_ARRAY_BUFFER, SCENARIO_BYTES, NULL, flags);
    GL(VertexAttribPointer)(0, 4, GL_FLOAT, GL_FALSE, 0, NULL);
    GL(EnableVertexAttribArray)(0);
    char *bytes = GL(MapBufferRange)(GL_ARRAY_BUFFER, 0, SCENARIO_BYTES, flags);
    require(bytes);
    memset(bytes, 0, SCENARIO_BYTES);
    return bytes;
}

void scenario_draw(bool wait)
{
    GL(DrawArrays)(GL_POINTS, 0, SCENARIO_BYTES / 16);
    GLsync sync = GL(FenceSync)(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    while (wait && GL(ClientWaitSync)(sync, GL_SYNC_FLUSH_COMMANDS_BIT, 1000000000) == GL_TIMEOUT_EXPIRED)
        continue;
    GL(DeleteSync)(sync);
    require(GL(GetError)() == GL_NO_ERROR);
}

/* Frees the storage while it is in flight, then writes wherever malloc hands it out again. */
static void leave(bool use_glx)
{
    static char *volatile blocks[256];
    GL(DrawArrays)(GL_POINTS, 0, SCENARIO_BYTES / 16);
    (use_glx ? glx_leave : egl_leave)();
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        blocks[i] = malloc(SCENARIO_BYTES);
        require(blocks[i]);
        memset(blocks[i], 9, SCENARIO_BYTES);
    }
}

int scenario_run(const char *how, bool bug)
{
    char *bytes = scenario_open(how);
    for (int frame = 1; frame <= 3; frame++) {
        scenario_draw(!bug && !strstr(how, "wait-gl"));
        if (!bug && strstr(how, "wait-gl"))
            ((void (*)(void))glx.WaitGL)();
        memset(bytes, frame, SCENARIO_BYTES);
    }
    if (strstr(how, "leave"))
        leave(strstr(how, "glx"));
    puts("finished");
    return 0;
}
