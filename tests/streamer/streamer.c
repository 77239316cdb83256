/* `twins KIND ok|bug` runs the program of STREAMER_SEED for STREAMER_FRAMES frames. With
 * STREAMER_BUSY=1, a frame has about 30 draws and one fence. */
#include "tests/streamer/streamer.h"

static uint64_t state;
static enum fault pending;
static size_t frame, fault_frame;
static bool busy;

size_t roll(size_t bound)
{
    state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (state >> 32) * bound >> 32;
}

size_t roll_size(size_t most)
{
    size_t limit = most >> roll(64 - __builtin_clzll(most));
    return 1 + roll(limit);
}

bool strikes(enum fault fault)
{
    if (fault != pending || frame < fault_frame)
        return false;
    pending = NO_FAULT;
    return true;
}

void produce(char *bytes, size_t size)
{
    enum { LONGEST_LOOP = 64 };
    static char source[1 << 16];
    if (size <= LONGEST_LOOP) {
        fill(bytes, size);
        return;
    }
    require(size <= sizeof source);
    fill(source, size);
    memcpy(bytes, source, size);
}

/* No other store has a byte above 0x7f, and none of these is glsan's canary. */
__attribute__((noinline)) void guilty_store(char *bytes)
{
    *(volatile char *)bytes = (char)(0xc0 + roll(0x40));
}

__attribute__((noinline)) void guilty_load(const char *bytes)
{
    (void)*(const volatile char *)bytes;
}

size_t stray_distance(void)
{
    enum { FARTHEST = 1 << 20 };
    return roll(8) ? roll_size(FARTHEST) - 1 : FARTHEST;
}

void draw_bytes(GLuint buffer, size_t offset, size_t size)
{
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glVertexAttribIPointer(0, 4, GL_UNSIGNED_INT, VERTEX, NULL);
    glDrawArrays(GL_POINTS, (GLint)(offset / VERTEX), (GLsizei)(size / VERTEX));
}

static size_t setting(const char *name, size_t otherwise)
{
    const char *text = getenv(name);
    return text ? strtoul(text, NULL, 10) : otherwise;
}

GLsync own_fence(void)
{
    return busy ? NULL : fence();
}

enum { MOST = 3, BUSY_RINGS = 9 };
static struct ring *rings[BUSY_RINGS];
static struct remap *remaps[MOST];
static struct readback *readbacks[MOST];

static void quiet_frame(void)
{
    for (size_t turns = 1 + roll(4); turns; turns--) {
        size_t kind = roll(3), which = roll(MOST);
        if (kind == 0)
            ring_frame(rings[which]);
        else if (kind == 1)
            remap_frame(remaps[which]);
        else
            readback_frame(readbacks[which]);
    }
}

/* No stream has fewer than two slots. */
static void busy_frame(void)
{
    static GLsync fences[2];
    wait_and_delete(&fences[frame % 2]);
    for (size_t i = 0; i < BUSY_RINGS; i++)
        ring_frame(rings[i] ?: (rings[i] = ring_new()));
    for (size_t i = 0; i < MOST; i++)
        remap_frame(remaps[i]);
    readback_frame(readbacks[roll(MOST)]);
    fences[frame % 2] = fence();
}

static void stream(bool bug)
{
    busy = setting("STREAMER_BUSY", 0);
    size_t frames = setting("STREAMER_FRAMES", 2000);
    state = (setting("STREAMER_SEED", 1) * FAULTS + twin->variant) * UINT64_C(0x9e3779b97f4a7c15);
    fault_frame = frames / 2 + roll(frames / 4);
    pending = bug ? (enum fault)twin->variant : NO_FAULT;
    EGLSurface surface = roll(2) ? surface_attach() : EGL_NO_SURFACE;
    plain_vertices(VERTEX);

    for (size_t i = 0; i < MOST; i++) {
        rings[i] = ring_new();
        remaps[i] = remap_new();
        readbacks[i] = readback_new();
    }
    for (frame = 0; frame < frames; frame++) {
        (busy ? busy_frame : quiet_frame)();
        if (surface)
            eglSwapBuffers(display, surface);
    }
    require(pending == NO_FAULT);
}

#define KIND(id, fault, found, function) \
    VARIANT(id, stream, .variant = (fault), .rule = (found), .writer = (function), .faults = true)

KIND(race, RACE_FAULT, "write-in-flight", "guilty_store");
KIND(short_overrun, SHORT_OVERRUN, "write-past-mapping", "guilty_store");
KIND(short_underrun, SHORT_UNDERRUN, "write-past-mapping", "guilty_store");
KIND(short_stale, SHORT_STALE, "use-after-unmap", "guilty_store");
KIND(short_unflushed, SHORT_UNFLUSHED, "missing-flush", "guilty_draw");
KIND(persistent_overrun, PERSISTENT_OVERRUN, "write-past-mapping", "guilty_store");
KIND(persistent_underrun, PERSISTENT_UNDERRUN, "write-past-mapping", "guilty_store");
KIND(persistent_stale, PERSISTENT_STALE, "use-after-unmap", "guilty_store");
KIND(early_read, EARLY_READ_FAULT, "read-before-complete", "guilty_load");
