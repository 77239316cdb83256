/* A renderer with three rings, for the tests of causes and groups: `engine LAYOUT MISTAKE [once] [swaps]
 * [sparse] [marker]`. The layout says where its fences are. With `once`, only one frame has the mistake. With
 * `sparse`, one ring changes only in its first bytes. With `marker`, a fence that nobody waits on follows the
 * first draw. */
#include "context.h"
#include <pthread.h>

enum { RINGS = 3, SLOTS = 3, VERTICES = 256, SLOT = VERTICES * 16, FRAMES = 14, GUILTY_FRAME = 6 };

static struct ring {
    GLuint buffer;
    char *bytes;
    GLsync fences[SLOTS], stale;
} rings[RINGS];
static int frame;

static bool errs(const char *mistake)
{
    return asked(mistake) && (!asked("once") || frame == GUILTY_FRAME);
}

APART static void ring_create(struct ring *ring, const char *label)
{
    ring->bytes = map_new(&ring->buffer, SLOTS * SLOT);
    memset(ring->bytes, 0, SLOTS * SLOT);
    glObjectLabel(GL_BUFFER, ring->buffer, -1, label);
}

APART static void ring_wait(struct ring *ring)
{
    GLsync fence = ring->fences[frame % SLOTS];
    if (errs("stale-fence"))
        fence = ring->stale;
    if (!fence || errs("no-wait"))
        return;
    if (errs("server-wait"))
        glWaitSync(fence, 0, GL_TIMEOUT_IGNORED);
    else
        while (glClientWaitSync(fence, GL_SYNC_FLUSH_COMMANDS_BIT, 1000000) == GL_TIMEOUT_EXPIRED &&
               !errs("one-try"))
            continue;
}

APART static void ring_fill(struct ring *ring)
{
    size_t slot = errs("one-slot") ? 0 : (frame - errs("wrong-slot") + SLOTS) % SLOTS;
    size_t size =
        asked("sparse") && ring == &rings[1] ? 4 : SLOT + (errs("run-on") && slot < SLOTS - 1 ? 64 : 0);
    memset(ring->bytes + slot * SLOT, frame + 1, size);
}

APART static void ring_draw(const struct ring *ring)
{
    glBindBuffer(GL_ARRAY_BUFFER, ring->buffer);
    glVertexPointer(4, GL_FLOAT, 0, NULL);
    glDrawArrays(GL_POINTS, errs("one-slot") ? 0 : frame % SLOTS * VERTICES, VERTICES);
}

APART static void ring_fence(struct ring *ring)
{
    glDeleteSync(ring->stale);
    ring->stale = ring->fences[frame % SLOTS];
    ring->fences[frame % SLOTS] = errs("no-fence") ? NULL : glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
}

static void each(void (*action)(struct ring *), int first, int count)
{
    for (int i = first; i < first + count; i++)
        action(&rings[i]);
}

static void *fill_all(void *unused)
{
    each(ring_fill, 0, RINGS);
    return unused;
}

static void fill_by_worker(void)
{
    pthread_t worker;
    if (!pthread_create(&worker, NULL, fill_all, NULL))
        pthread_join(worker, NULL);
}

static void pass_with_worker(void)
{
    ring_wait(rings);
    if (!errs("late-worker"))
        fill_by_worker();
    for (int i = 0; i < RINGS; i++)
        ring_draw(&rings[i]);
    ring_fence(rings);
    if (errs("late-worker"))
        fill_by_worker();
}

/* Of these rings, the first `fenced` have fences. */
static void pass(int first, int count, int fenced)
{
    if (!errs("late-wait"))
        each(ring_wait, first, fenced);
    each(ring_fill, first, count);
    if (errs("late-wait"))
        each(ring_wait, first, fenced);
    if (errs("early-fence"))
        each(ring_fence, first, fenced);
    for (int i = first; i < first + count; i++) {
        ring_draw(&rings[i]);
        if (i == 0 && asked("marker"))
            glDeleteSync(glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0));
    }
    if (!errs("early-fence"))
        each(ring_fence, first, fenced);
}

int main(int count, char **arguments)
{
    context_start(count, arguments);
    ring_create(&rings[0], "sprites");
    ring_create(&rings[1], "text");
    ring_create(&rings[2], "lines");
    for (frame = 0; frame < FRAMES; frame++) {
        if (asked("worker"))
            pass_with_worker();
        else if (asked("shared"))
            pass(0, RINGS, 1);
        else if (asked("together"))
            pass(0, RINGS, RINGS);
        else
            for (int i = 0; i < RINGS; i++)
                pass(i, 1, 1);
        if (asked("swaps"))
            swap();
    }
    glFinish();
}
