/* Faults that happen once, late, or on a page that innocent accesses touch too. */
#include "tests/twins/streaming.h"
#include <pthread.h>
#include <semaphore.h>

enum { OFFSET = 100, SIZE = 1000 };
#define OVERRUN .rule = "write-past-mapping"

static void *copy_by_string_instruction(void *to, const void *from, size_t size)
{
#if defined(__x86_64__) || defined(__i386__)
    void *next = to;
    __asm__ volatile("rep movsb" : "+D"(next), "+S"(from), "+c"(size) : : "memory");
    return to;
#else
    return memcpy(to, from, size);
#endif
}

/* Later than any budget lasts. The variant picks the map's fault. */
enum { LATE = 700, MAPS = 900 };
enum slip { OVERRUNS, IS_STALE, IS_UNFLUSHED };

static void late_slip(bool bug, int every)
{
    plain_vertices(PAGE);
    for (int i = 0; i < MAPS; i++) {
        int slip = bug && i >= LATE && (i - LATE) % every == 0 ? twin->variant : -1;
        char *bytes =
            glMapBufferRange(GL_ARRAY_BUFFER, 0, 3 * VERTEX, GL_MAP_WRITE_BIT | GL_MAP_FLUSH_EXPLICIT_BIT);
        memset(bytes, i % 100, 3 * VERTEX);
        if (slip == OVERRUNS)
            scribble(bytes + 3 * VERTEX, 1);
        glFlushMappedBufferRange(GL_ARRAY_BUFFER, 0, (slip == IS_UNFLUSHED ? 2 : 3) * VERTEX);
        glUnmapBuffer(GL_ARRAY_BUFFER);
        if (slip == IS_STALE)
            scribble(bytes, 1);
        glDrawArrays(GL_POINTS, 0, 3);
    }
}

static void slips_once(bool bug)
{
    late_slip(bug, MAPS);
}

static void slips_again(bool bug)
{
    late_slip(bug, 50);
}

#define STALE .rule = "use-after-unmap"
#define THOROUGH .options = "--thorough", .faults = true

VARIANT(one_late_overrun, slips_once, OVERRUN, .variant = OVERRUNS);
VARIANT(one_late_stale_store, slips_once, STALE, .variant = IS_STALE);
VARIANT(one_late_missing_flush, slips_once, .rule = "missing-flush", .variant = IS_UNFLUSHED);
VARIANT(one_late_overrun_is_named, slips_once, OVERRUN, .writer = "scribble", .variant = OVERRUNS, THOROUGH);
VARIANT(one_late_stale_store_is_named, slips_once, STALE, .writer = "scribble", .variant = IS_STALE,
        THOROUGH);
VARIANT(repeated_overrun_is_named, slips_again, OVERRUN, .writer = "scribble", .variant = OVERRUNS);
VARIANT(repeated_stale_store_is_named, slips_again, STALE, .writer = "scribble", .variant = IS_STALE);

/* Other drivers' persistent maps are covered only by --thorough. */
static void need_own_memory(void)
{
    if (!twin->options)
        need_software_driver();
}

/* The variant is the store's offset. */
static void stray_store(bool bug)
{
    need_own_memory();
    struct mapped vertices = map_vertices(SIZE);
    glDrawArrays(GL_POINTS, 0, 4);
    scribble(vertices.bytes + (bug ? twin->variant : SIZE - 1), 1);
}

VARIANT(one_byte_past_a_persistent_map, stray_store, OVERRUN, .variant = SIZE);
VARIANT(one_byte_before_a_persistent_map, stray_store, OVERRUN, .writer = "scribble", .variant = -1);
VARIANT(far_past_a_persistent_map, stray_store, OVERRUN, .writer = "scribble", .variant = SIZE + (1 << 20));
VARIANT(persistent_overrun_is_named, stray_store, OVERRUN, .writer = "scribble", .variant = SIZE, THOROUGH);

TWIN(store_beside_a_partial_persistent_map, OVERRUN)
{
    need_own_memory();
    expect_bytes(OFFSET + SIZE, 1);
    buffer_new(GL_ARRAY_BUFFER);
    glBufferStorage(GL_ARRAY_BUFFER, REGION, NULL, COHERENT);
    scribble(glMapBufferRange(GL_ARRAY_BUFFER, OFFSET, SIZE, COHERENT), SIZE + bug);
}

TWIN(pointer_kept_after_the_ring_grows, STALE, .writer = "scribble")
{
    need_own_memory();
    expect("related", "deleted by glDeleteBuffers in frame 0");
    expect("stacks.related", "pointer_kept_after_the_ring_grows.*");
    struct mapped old = map_vertices(REGION);
    draw_slot(0);
    glDeleteBuffers(1, &old.id);
    struct mapped grown = map_vertices(2 * REGION);
    draw_slot(0);
    glFinish();
    scribble((bug ? old : grown).bytes, REGION);
    draw_slot(0);
}
VARIANT(pointer_kept_with_thorough, pointer_kept_after_the_ring_grows, STALE, .writer = "scribble", THOROUGH);

/* Four results share a page, which is read by a string instruction too. */
TWIN(one_late_early_read, EARLY_READ, .writer = "peek", .faults = true)
{
    enum { RESULTS = 4, READBACKS = 300 };
    static char copy[PAGE];
    struct mapped results = map_new(GL_COPY_WRITE_BUFFER, PAGE, READBACK, READBACK);
    expect("offset", "%d", (READBACKS - 2) % RESULTS * 4);
    for (int i = 0; i < READBACKS; i++) {
        gpu_clear(results.id, i % RESULTS * 4, 4, i);
        GLsync sync = fence();
        checksum_add(peek(results.bytes + (i + 1) % RESULTS * 4));
        checksum_add(peek(copy_by_string_instruction(copy, results.bytes + 4 * RESULTS, SIZE)));
        if (bug && i == READBACKS - 2)
            peek(results.bytes + i % RESULTS * 4);
        wait_and_delete(&sync);
    }
}

/* The store begins at free bytes, and runs on into a draw's. */
static void runs_into_a_draw(bool bug)
{
    static char source[SIZE];
    struct mapped vertices = map_vertices(PAGE);
    size_t size = twin->variant ? SIZE : sizeof(uint64_t);
    char *bytes = vertices.bytes + 100 * VERTEX - size + bug;
    expect("offset", "%d", 100 * VERTEX);
    expect("access_exact", "True");
    scribble(source, SIZE);
    glDrawArrays(GL_POINTS, 100, 1);
    if (twin->variant)
        copy_by_string_instruction(bytes, source, size);
    else
        memcpy(bytes, source, sizeof(uint64_t));
    glDrawArrays(GL_POINTS, 0, 100);
}

VARIANT(wide_store_runs_into_a_draw, runs_into_a_draw, RACE, .writer = "runs_into_a_draw", THOROUGH);
VARIANT(string_store_runs_into_a_draw, runs_into_a_draw, RACE, .writer = "runs_into_a_draw", .variant = 1,
        THOROUGH);

/* The block shares its page with bytes that change in each frame. */
TWIN(still_scene, RACE, .writer = "still_scene", .faults = true)
{
    expect("coverage.trapped_commands", "[1-9][0-9]*");
    EGLSurface surface = surface_attach();
    struct mapped vertices = map_vertices(PAGE);
    for (int frame = 0; frame < FRAMES; frame++) {
        *(volatile char *)(vertices.bytes + PAGE - 1) = (char)frame;
        if (bug || !frame)
            *(volatile char *)vertices.bytes = 1;
        glDrawArrays(GL_POINTS, 0, 4);
        eglSwapBuffers(display, surface);
    }
}

/* The second map writes where the first had its margin. */
TWIN(other_maps_after_a_partial_persistent_one, OVERRUN)
{
    need_own_memory();
    buffer_new(GL_ARRAY_BUFFER);
    glBufferStorage(GL_ARRAY_BUFFER, REGION, NULL, COHERENT);
    for (int i = 0; i < 3; i++) {
        size_t size = i == 1 ? REGION : SIZE;
        scribble(glMapBufferRange(GL_ARRAY_BUFFER, 0, size, i == 1 ? GL_MAP_WRITE_BIT : COHERENT),
                 size + (bug && i == 2));
        glUnmapBuffer(GL_ARRAY_BUFFER);
    }
}

/* Three results of four bytes, and a ring, each in a buffer of its own. A hardware driver packs them into one
 * page. The variant is the result that is read too early. */
static void packed_readbacks(bool bug)
{
    struct mapped results[SLOTS],
        ring = map_new(GL_ARRAY_BUFFER, SLOTS * VERTEX, READBACK | COHERENT, COHERENT);
    GLsync fences[SLOTS] = {0};
    for (int slot = 0; slot < SLOTS; slot++)
        results[slot] = map_new(GL_COPY_WRITE_BUFFER, 4, READBACK, READBACK);
    vertices_from(ring.id);
    for (int frame = 0; frame < 300; frame++) {
        int slot = frame % SLOTS;
        wait_and_delete(&fences[slot]);
        require(frame < SLOTS || peek(results[slot].bytes) == (uint32_t)frame - SLOTS);
        if (bug && frame == 291)
            peek(results[(slot + twin->variant) % SLOTS].bytes);
        fill(ring.bytes + slot * VERTEX, VERTEX);
        glDrawArrays(GL_POINTS, slot, 1);
        gpu_clear(results[slot].id, 0, 4, frame);
        fences[slot] = fence();
    }
    glFinish();
}

#define PACKED EARLY_READ, .writer = "peek", .faults = true, .mock = true, .options = "MOCK_DEVICE_MEMORY=1"
VARIANT(older_of_packed_readbacks, packed_readbacks, PACKED, .variant = 1);
VARIANT(newer_of_packed_readbacks, packed_readbacks, PACKED, .variant = 2);

/* A shader writes each frame's result, to a slot that shares its page with the others. */
static void shader_results(bool bug)
{
    enum { LAST = 400, SLOT = 256 };
    GLenum target = twin->variant ? GL_TRANSFORM_FEEDBACK_BUFFER : GL_SHADER_STORAGE_BUFFER;
    struct mapped ring = map_new(target, SLOTS * SLOT, READBACK, READBACK);
    GLsync fences[SLOTS] = {0};
    need_software_driver();
    GLuint program = program_new(
        GL_VERTEX_SHADER,
        twin->variant
            ? "layout(location = 9) uniform uint frame; layout(xfb_offset = 0, location = 9) out uint result;"
            : "layout(location = 9) uniform uint frame; layout(std430, binding = 0) buffer B { uint "
              "results[]; };",
        twin->variant ? "uvec4(result = frame)" : "uvec4(results[gl_VertexID] = frame)");
    program_link(program);
    glUseProgram(program);
    for (uint32_t frame = 0; frame <= LAST; frame++) {
        wait_and_delete(&fences[frame % SLOTS]);
        checksum_add(peek(ring.bytes + frame % SLOTS * SLOT));
        glBindBufferRange(target, 0, ring.id, frame % SLOTS * SLOT, SLOT);
        glUniform1ui(9, (frame + 1) << 8);
        if (twin->variant)
            glBeginTransformFeedback(GL_POINTS);
        glDrawArrays(GL_POINTS, 0, 1);
        if (twin->variant)
            glEndTransformFeedback();
        fences[frame % SLOTS] = fence();
    }
    if (!bug)
        glFinish();
    checksum_add(peek(ring.bytes + LAST % SLOTS * SLOT));
}
VARIANT(late_early_read_of_a_shader_result, shader_results, EARLY_READ, .writer = "peek", .faults = true);
VARIANT(late_early_read_of_feedback, shader_results, EARLY_READ, .writer = "peek", .faults = true,
        .variant = 1);

/* So many commands of one frame store that most are not followed. */
TWIN(countless_shader_results, .lists = "gpu-write", .faults = true)
{
    enum { SLOT = 256 };
    int count = bug ? 600 : 2;
    struct mapped results = map_new(GL_SHADER_STORAGE_BUFFER, count * SLOT, READBACK, READBACK);
    need_software_driver();
    use_shader(GL_VERTEX_SHADER, "layout(std430, binding = 0) buffer B { uint results[]; };",
               "uvec4(results[gl_VertexID] = 7u)");
    for (int i = 0; i < count; i++) {
        glBindBufferRange(GL_SHADER_STORAGE_BUFFER, 0, results.id, i * SLOT, SLOT);
        glDrawArrays(GL_POINTS, 0, 1);
    }
    glFinish();
}

/* Zink packs these pixels with a shader, which runs on the CPU. */
TWIN(screenshots_in_a_ring, EARLY_READ, .writer = "peek", .faults = true)
{
    enum { SIZE = 4 * SIDE * SIDE, LAST = 40 };
    struct mapped ring = map_new(GL_PIXEL_PACK_BUFFER, 2 * SIZE, READBACK, READBACK);
    render_target_new();
    for (size_t frame = 0; frame <= LAST; frame++) {
        glReadPixels(0, 0, SIDE, SIDE, GL_RGBA, GL_UNSIGNED_BYTE, AT(frame % 2 * SIZE));
        if (!bug || frame < LAST)
            glFinish();
        peek(ring.bytes + frame % 2 * SIZE + SIZE / 2);
    }
}

#define JOBS "layout(location = 9) uniform int job; layout(std430, binding = 0) buffer B { uint words[]; };"
enum { JOB_FRAMES = 600, JOBS_SIZE = 256 };

/* Each job has an input, and stores beside it. */
TWIN(input_of_a_later_job_overwritten, RACE, .faults = true)
{
    struct mapped ring = map_filled(GL_SHADER_STORAGE_BUFFER, SLOTS * JOBS_SIZE);
    GLsync fences[SLOTS] = {0};
    need_software_driver();
    use_shader(GL_VERTEX_SHADER, JOBS, "uvec4(words[2 * job + 1] = words[2 * job])");
    for (int frame = 0; frame < JOB_FRAMES / 2; frame++) {
        char *jobs = ring.bytes + frame % SLOTS * JOBS_SIZE;
        wait_and_delete(&fences[frame % SLOTS]);
        glBindBufferRange(GL_SHADER_STORAGE_BUFFER, 0, ring.id, jobs - ring.bytes, JOBS_SIZE);
        for (int job = 0; job < 4; job++) {
            fill(jobs + 8 * job, 4);
            glUniform1i(9, job);
            glDrawArrays(GL_POINTS, 0, 1);
        }
        if (bug && frame == 290)
            scribble(jobs + 8, 4);
        fences[frame % SLOTS] = fence();
    }
}

static struct {
    struct mapped ring;
    GLsync fences[SLOTS];
    sem_t submitted, free;
    EGLContext context;
} counters;

static void *clear_counters(void *unused)
{
    context_enter(counters.context);
    for (int frame = 0; frame < JOB_FRAMES; frame++) {
        sem_wait(&counters.submitted);
        wait_and_delete(&counters.fences[frame % SLOTS]);
        for (int i = 0; i < 4; i++) /* no plain move, so it is stepped */
            __atomic_and_fetch((uint32_t *)counters.ring.bytes + frame % SLOTS * 4 + i, 0, __ATOMIC_RELAXED);
        sem_post(&counters.free);
    }
    context_switch(EGL_NO_CONTEXT);
    return unused;
}

/* One thread clears a slot while the shaders of another change the next. */
TWIN(counters_cleared_by_a_worker, RACE, .gaps = "readback", .faults = true)
{
    pthread_t worker;
    need_software_driver();
    counters.ring = map_new(GL_SHADER_STORAGE_BUFFER, SLOTS * 16, COHERENT | READBACK, COHERENT | READBACK);
    memset(counters.ring.bytes, 0, SLOTS * 16);
    counters.context = context_create(eglGetCurrentContext());
    use_shader(GL_VERTEX_SHADER, JOBS, "uvec4(atomicAdd(words[job], 1u))");
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, counters.ring.id);
    require(!sem_init(&counters.submitted, 0, 0) && !sem_init(&counters.free, 0, SLOTS) &&
            !pthread_create(&worker, NULL, clear_counters, NULL));
    for (int frame = 0; frame < JOB_FRAMES; frame++) {
        sem_wait(&counters.free);
        glUniform1i(9, frame % SLOTS * 4);
        glDrawArrays(GL_POINTS, 0, 1);
        glDrawArrays(GL_POINTS, 0, 1);
        if (bug && frame == JOB_FRAMES - 1)
            scribble(counters.ring.bytes + frame % SLOTS * 16, 1);
        counters.fences[frame % SLOTS] = fence();
        glFlush();
        sem_post(&counters.submitted);
    }
    pthread_join(worker, NULL);
}
