/* A ring that keeps its own figures, to hold the report's against: `paced WAIT FILL [roomy] [twice]`, under
 * late_gpu.c. WAIT is block, poll, status or never; FILL is persistent, unsynchronized, orphan or upload. */
#include "context.h"
#include <time.h>
#include <unistd.h>

enum { SLOTS = 3, SLOT = 16384, VERTEX = 16, FRAMES = 30 };

/* The time in waits lies between these, however the machine is loaded. */
static double least_ms, most_ms;

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static bool is_signalled(GLsync fence)
{
    GLint status;
    if (!asked("status"))
        return glClientWaitSync(fence, GL_SYNC_FLUSH_COMMANDS_BIT, asked("block") ? 1000000000 : 0) !=
               GL_TIMEOUT_EXPIRED;
    glGetSynciv(fence, GL_SYNC_STATUS, 1, NULL, &status);
    return status == GL_SIGNALED;
}

static void wait_for(GLsync fence)
{
    double start = now_ms();
    while (!is_signalled(fence)) {
        double asleep = now_ms();
        usleep(1000);
        least_ms += now_ms() - asleep;
    }
    least_ms += asked("block") ? 2 : 0;
    most_ms += now_ms() - start;
}

static void fill(char *ring, int offset, int size, int value)
{
    static char bytes[SLOT];
    memset(bytes, value, size);
    if (asked("orphan"))
        glBufferData(GL_ARRAY_BUFFER, SLOTS * SLOT, NULL, GL_STREAM_DRAW);
    if (ring) {
        memcpy(ring + offset, bytes, size);
    } else if (asked("unsynchronized")) {
        memcpy(glMapBufferRange(GL_ARRAY_BUFFER, offset, size, GL_MAP_WRITE_BIT | GL_MAP_UNSYNCHRONIZED_BIT),
               bytes, size);
        glUnmapBuffer(GL_ARRAY_BUFFER);
    } else {
        glBufferSubData(GL_ARRAY_BUFFER, offset, size, bytes);
    }
}

int main(int count, char **arguments)
{
    GLsync fences[SLOTS] = {0};
    GLuint buffer;
    context_start(count, arguments);
    int size = asked("roomy") ? SLOT / 4 : SLOT;
    double start = now_ms();
    char *ring = asked("persistent") ? map_new(&buffer, SLOTS * SLOT) : NULL;
    if (!ring) {
        glGenBuffers(1, &buffer);
        glBindBuffer(GL_ARRAY_BUFFER, buffer);
        glBufferData(GL_ARRAY_BUFFER, SLOTS * SLOT, NULL, GL_STREAM_DRAW);
        glVertexPointer(4, GL_FLOAT, 0, NULL);
    }
    double created = now_ms();
    for (int frame = 0; frame < FRAMES; frame++) {
        int slot = frame % SLOTS;
        if (fences[slot] && !asked("never"))
            wait_for(fences[slot]);
        glDeleteSync(fences[slot]);
        fill(ring, slot * SLOT, size, frame + 1);
        for (int pass = 0; pass < 1 + asked("twice"); pass++)
            glDrawArrays(GL_POINTS, slot * SLOT / VERTEX, size / VERTEX);
        fences[slot] = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
        swap();
        usleep(500); /* the rest of the frame, which is no wait */
    }
    double lived = now_ms() - created;
    glDeleteBuffers(1, &buffer);
    printf("{\"frames\": %d, \"bytes\": %d, \"blocked\": [%f, %f], \"lifetime\": [%f, %f]}\n", FRAMES, size,
           least_ms, most_ms, lived, now_ms() - start);
}
