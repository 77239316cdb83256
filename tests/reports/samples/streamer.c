/* Real GL for the tests of reports. Each argument is a mistake to make, "pause", or the path of this same
 * file built as a library, whose race is run and then unloaded. */
#include "context.h"
#include <dlfcn.h>

enum { VERTICES = 4096, SIZE = VERTICES * 16, FRAMES = 6 };

APART static char *create_ring(const char *label)
{
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glObjectLabel(GL_BUFFER, buffer, -1, label);
    glBufferStorage(GL_ARRAY_BUFFER, SIZE, NULL, COHERENT);
    glVertexPointer(4, GL_FLOAT, 0, NULL);
    return glMapBufferRange(GL_ARRAY_BUFFER, 0, SIZE, COHERENT);
}

APART static void fill(char *ring, int value)
{
    memset(ring, value, SIZE); /* @fill */
}

APART static void draw(void)
{
    glDrawArrays(GL_POINTS, 0, VERTICES);                        /* @draw */
    glDeleteSync(glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0)); /* @fence */
}

APART void race(void)
{
    char *ring = create_ring(getenv("LABEL") ? getenv("LABEL") : "ring");
    for (int frame = 1; frame <= FRAMES; frame++) {
        fill(ring, frame);
        draw();
    }
    glFinish();
}

APART static void invalid(void)
{
    create_ring("fixed size");
    glBufferData(GL_ARRAY_BUFFER, SIZE, NULL, GL_STREAM_DRAW); /* @invalid */
}

static void plugin_run(const char *path)
{
    void *plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    ((void (*)(void))dlsym(plugin, "race"))();
    dlclose(plugin);
}

int main(int count, char **arguments)
{
    context_start(count, arguments);
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int i = 1; i < count; i++) {
        if (strcmp(arguments[i], "race") == 0)
            race();
        else if (strcmp(arguments[i], "invalid") == 0)
            invalid();
        else if (strcmp(arguments[i], "pause") == 0)
            getchar();
        else
            plugin_run(arguments[i]);
        printf("did %s\n", arguments[i]);
    }
    return 0;
}
