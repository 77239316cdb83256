/* Streaming through a ring, and each reason why a reused range may lack a proof. */
#include "tests/twins/streaming.h"

#define RING_RACE RACE, .writer = "fill"

TWIN(ring_never_waits, RING_RACE)
{
    expect("cause", "never-waited");
    expect("count", "%d", FRAMES - SLOTS);
    expect("coverage.mappings", twin->context == GLES ? "2" : "1"); /* GLES maps the checksum too */
    expect("coverage.fences", "%d", FRAMES);
    expect_bytes(0, REGION);
    stream_ring(map_vertices(SLOTS * REGION), draw_slot, bug);
}
VARIANT(ring_without_traps, ring_never_waits, RACE, .options = "--no-traps");
VARIANT(ring_in_gles, ring_never_waits, RING_RACE, .context = GLES);
VARIANT(ring_in_compatibility_profile, ring_never_waits, RING_RACE, .context = COMPAT);
VARIANT(ring_in_no_error_context, ring_never_waits, RING_RACE, .context = NO_ERROR);
VARIANT(ring_serialized, ring_never_waits, RING_RACE, .options = "--serialize");

TWIN(race_has_all_stacks, TRAPPED_RACE)
{
    expect("access_exact", "True");
    expect("stacks.access", "scribble draw_then_overwrite .*main.*");
    expect("stacks.gpu_use", "draw_slot draw_then_overwrite .*main.*");
    expect("stacks.fence", "fence draw_then_overwrite .*main.*");
    expect("stacks.map", "map_new map_filled .*main.*");
    struct mapped vertices = map_vertices(REGION);
    for (int frame = 0; frame < FRAMES; frame++)
        draw_then_overwrite(vertices, bug);
}

TWIN(no_fence_at_all, TRAPPED_RACE)
{
    expect("cause", "no-fence");
    struct mapped vertices = map_vertices(REGION);
    draw_slot(0);
    if (!bug)
        glFinish();
    scribble(vertices.bytes, REGION);
}

TWIN(fence_before_draw, RING_RACE)
{
    expect("cause", "fence-before-command");
    struct mapped vertices = map_vertices(REGION);
    for (int frame = 0; frame < FRAMES; frame++) {
        GLsync sync = bug ? fence() : NULL;
        draw_slot(0);
        if (!bug)
            sync = fence();
        wait_and_delete(&sync);
        fill(vertices.bytes, REGION);
    }
}

TWIN(older_fence_awaited, TRAPPED_RACE)
{
    expect("cause", "older-fence");
    expect_bytes(REGION, REGION);
    struct mapped ring = map_vertices(2 * REGION);
    GLsync fences[2];
    for (int slot = 0; slot < 2; slot++) {
        draw_slot(slot);
        fences[slot] = fence();
    }
    wait_and_delete(&fences[bug ? 0 : 1]);
    scribble(ring.bytes, 2 * REGION);
}

TWIN(fence_before_each_frames_draw, TRAPPED_RACE)
{
    expect("cause", "fence-before-command");
    struct mapped ring = map_vertices(SLOTS * REGION);
    GLsync fences[SLOTS] = {0};
    EGLSurface surface = surface_attach();
    for (int frame = 0; frame < FRAMES; frame++) {
        int slot = frame % SLOTS;
        wait_and_delete(&fences[slot]);
        scribble(ring.bytes + (size_t)slot * REGION, REGION);
        gpu_clear(buffer_with(GL_COPY_WRITE_BUFFER, 4, NULL), 0, 4, 0);
        fences[slot] = bug ? fence() : NULL;
        draw_slot(slot);
        fences[slot] = fences[slot] ?: fence();
        eglSwapBuffers(display, surface);
    }
}

TWIN(store_runs_on_into_the_next_slot, TRAPPED_RACE)
{
    expect("cause", "ran-on");
    struct mapped ring = map_vertices(SLOTS * REGION);
    GLsync fences[SLOTS] = {0};
    for (int frame = 0; frame < FRAMES; frame++) {
        int slot = frame % SLOTS;
        wait_and_delete(&fences[slot]);
        scribble(ring.bytes + (size_t)slot * REGION, REGION + (bug && !slot ? 5 * VERTEX : 0));
        draw_slot(slot);
        fences[slot] = fence();
    }
}

TWIN(ring_that_stays_in_its_first_slot, TRAPPED_RACE)
{
    expect("cause", "same-region");
    struct mapped ring = map_vertices(SLOTS * REGION);
    GLsync fences[SLOTS] = {0};
    for (int frame = 0; frame < FRAMES; frame++) {
        int slot = bug ? 0 : frame % SLOTS;
        wait_and_delete(&fences[frame % SLOTS]);
        scribble(ring.bytes + (size_t)slot * REGION, REGION);
        draw_slot(slot);
        fences[frame % SLOTS] = fence();
    }
}

static void *write_region(void *bytes)
{
    scribble(bytes, REGION);
    return NULL;
}

TWIN(worker_writes_after_the_draw, TRAPPED_RACE)
{
    expect("cause", "late-worker");
    struct mapped vertices = map_vertices(REGION);
    if (!bug)
        run_in_thread(write_region, vertices.bytes);
    draw_slot(0);
    if (bug)
        run_in_thread(write_region, vertices.bytes);
    glFinish();
}

TWIN(invalidated_range_is_not_fresh_memory, RACE)
{
    expect("cause", "range-not-renewed");
    plain_vertices(REGION);
    draw_slot(0);
    scribble(glMapBufferRange(GL_ARRAY_BUFFER, 0, PAGE,
                              (bug ? UNSYNCHRONIZED : GL_MAP_WRITE_BIT) | GL_MAP_INVALIDATE_RANGE_BIT),
             PAGE);
    glUnmapBuffer(GL_ARRAY_BUFFER);
}

TWIN(pixel_buffer_left_bound, RACE)
{
    expect("cause", "null-pixels");
    struct mapped pixels = map_filled(GL_PIXEL_UNPACK_BUFFER, REGION);
    if (!bug)
        glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 64, 64, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    scribble(pixels.bytes, REGION);
}

TWIN(server_side_wait, RING_RACE)
{
    expect("cause", "server-wait");
    struct mapped vertices = map_vertices(REGION);
    for (int frame = 0; frame < FRAMES; frame++) {
        draw_slot(0);
        GLsync sync = fence();
        if (bug)
            glWaitSync(sync, 0, GL_TIMEOUT_IGNORED);
        else
            wait_and_delete(&sync);
        glDeleteSync(sync);
        fill(vertices.bytes, REGION);
    }
}

static bool short_wait(GLsync sync)
{
    return glClientWaitSync(sync, GL_SYNC_FLUSH_COMMANDS_BIT, twin->variant) != GL_TIMEOUT_EXPIRED;
}

static bool status_poll(GLsync sync)
{
    GLint status;
    glFlush();
    glGetSynciv(sync, GL_SYNC_STATUS, 1, NULL, &status);
    return status == GL_SIGNALED;
}

/* The variant is the wait's timeout in nanoseconds, or -1 for a poll. */
TWIN(timeout_ignored, RING_RACE, .options = "--slow-gpu", .variant = 1000000)
{
    expect("cause", "timed-out");
    struct mapped vertices = map_vertices(REGION);
    for (int frame = 0; frame < FRAMES; frame++) {
        draw_slot(0);
        GLsync sync = fence();
        while (!(twin->variant < 0 ? status_poll(sync) : short_wait(sync)) && !bug)
            continue;
        glDeleteSync(sync);
        fill(vertices.bytes, REGION);
    }
}
VARIANT(zero_timeout_ignored, timeout_ignored, RING_RACE, .options = "--slow-gpu");
VARIANT(timeout_of_100_ms_ignored, timeout_ignored, RING_RACE, .options = "--slow-gpu", .variant = 100000000);
VARIANT(poll_ignored, timeout_ignored, RING_RACE, .options = "GLSAN_OPTIONS=slow-gpu=1", .variant = -1);

/* A long wait is left alone, and so is a fence that is already proven. */
TWIN(slow_gpu_spares_sure_waits, TRAPPED_RACE, .options = "--slow-gpu")
{
    GLsync older = fence(), newer = fence();
    require(glClientWaitSync(newer, GL_SYNC_FLUSH_COMMANDS_BIT, 20000000000) != GL_TIMEOUT_EXPIRED);
    require(status_poll(newer) && status_poll(older));
    race_once(bug);
}

/* Small batches follow each other inside one page; the bug steps back by one vertex. */
TWIN(append_within_page, RING_RACE)
{
    enum { BATCH = 6 };
    expect("stacks.gpu_use", "append_within_page .*main.*");
    struct mapped vertices = map_vertices(twin->variant ? REGION : PAGE);
    int start = twin->variant;
    for (int frame = 0; frame < 4; frame++) {
        for (int batch = 0, first = start; batch < 8; batch++, first += bug ? BATCH - 1 : BATCH) {
            fill(vertices.bytes + first * VERTEX, BATCH * VERTEX);
            glDrawArrays(GL_POINTS, first, BATCH);
        }
        glFinish();
    }
}
VARIANT(append_within_inner_page, append_within_page, RING_RACE, .variant = COUNT / 2);

/* Many small draws add up to whole pages, which are trapped from the fence on. */
TWIN(run_of_small_draws, TRAPPED_RACE)
{
    expect_bytes(REGION / 2, VERTEX);
    struct mapped vertices = map_vertices(REGION);
    for (int first = 0; first < COUNT; first += 4)
        glDrawArrays(GL_POINTS, first, 4);
    GLsync sync = fence();
    if (!bug)
        wait_and_delete(&sync);
    scribble(vertices.bytes + REGION / 2, VERTEX);
    wait_and_delete(&sync);
}

/* A still scene rewrites the same values: no corruption yet, but the race is there. */
TWIN(same_values_rewritten, RACE, .writer = "same_values_rewritten")
{
    static char scene[REGION];
    struct mapped vertices = map_vertices(REGION);
    fill(scene, sizeof scene);
    for (int frame = 0; frame < FRAMES; frame++) {
        memcpy(vertices.bytes, scene, sizeof scene);
        draw_slot(0);
        if (!bug)
            glFinish();
    }
}

TWIN(value_restored_before_fence, TRAPPED_RACE)
{
    expect("offset", "%d", REGION / 2);
    struct mapped vertices = map_vertices(REGION);
    volatile char *byte = vertices.bytes + REGION / 2;
    *byte = 1;
    draw_slot(0);
    if (!bug)
        glFinish();
    scribble(vertices.bytes + REGION / 2, 1);
    *byte = 1;
    glFinish();
}

TWIN(one_byte_in_a_large_range, TRAPPED_RACE)
{
    enum { SIZE = 1 << 20, GUILTY = 700001 };
    expect_bytes(GUILTY, 1);
    struct mapped vertices = map_vertices(SIZE);
    glDrawArrays(GL_POINTS, 0, SIZE / VERTEX);
    if (!bug)
        glFinish();
    scribble(vertices.bytes + GUILTY, 1);
    glFinish();
}

/* Large enough to be moved into huge pages, which must keep the bytes and still trap. */
TWIN(one_byte_in_a_huge_page, TRAPPED_RACE)
{
    enum { DRAW = 1 << 20, SIZE = 7 * DRAW, GUILTY = 3 * DRAW + 700001 };
    expect_bytes(GUILTY, 1);
    struct mapped vertices = map_vertices(SIZE);
    for (int at = 0; at < 4 * DRAW; at += DRAW)
        glDrawArrays(GL_POINTS, at / VERTEX, DRAW / VERTEX);
    scribble(vertices.bytes + 4 * DRAW, DRAW);
    if (!bug)
        glFinish();
    scribble(vertices.bytes + GUILTY, 1);
    glFinish();
}

/* The mesh is drawn in every frame, so the oldest fence never covers its latest use. */
TWIN(static_mesh_edited, RACE, .faults = true)
{
    expect_bytes(5 * VERTEX, VERTEX);
    struct mapped mesh = map_vertices(PAGE);
    GLsync fences[SLOTS] = {0};
    for (int frame = 0; frame < 100; frame++) {
        wait_and_delete(&fences[frame % SLOTS]);
        if (frame == 77 && !bug)
            glFinish();
        if (frame == 77)
            scribble(mesh.bytes + 5 * VERTEX, VERTEX);
        glDrawArrays(GL_POINTS, 0, 32);
        fences[frame % SLOTS] = fence();
    }
}

/* The budget for trapping small ranges is long spent when the mistake comes. */
TWIN(race_late_in_a_long_run, RACE)
{
    struct mapped vertices = map_vertices(REGION);
    for (int frame = 0; frame < 1500; frame++)
        draw_then_overwrite(vertices, bug && frame == 1499);
    expect_bytes(0, REGION);
}

/* Loads from bytes that the GPU only reads are no race. */
TWIN(load_beside_gpu_read, TRAPPED_RACE)
{
    struct mapped vertices = map_new(GL_ARRAY_BUFFER, REGION, COHERENT | READBACK, COHERENT | READBACK);
    vertices_from(vertices.id);
    fill(vertices.bytes, REGION);
    draw_slot(0);
    checksum_add(peek(vertices.bytes + REGION / 2));
    if (bug)
        scribble(vertices.bytes, REGION);
}

/* Slots and no fences: safe only while the driver keeps the GPU within that many frames. */
TWIN(swaps_instead_of_fences, .rule = "unfenced-reuse", .variant = 3)
{
    EGLSurface surface = surface_attach();
    struct mapped ring = map_vertices(SLOTS * REGION);
    GLsync fences[SLOTS] = {0};
    for (int frame = 0; frame < FRAMES; frame++) {
        int slot = frame % twin->variant;
        wait_and_delete(&fences[slot]);
        fill(ring.bytes + slot * REGION, REGION);
        draw_slot(slot);
        if (!bug)
            fences[slot] = fence();
        eglSwapBuffers(display, surface);
    }
}
VARIANT(two_swaps_instead_of_fences, swaps_instead_of_fences, RING_RACE, .variant = 2);

/* Two buffers from two sites are two mistakes, though one line draws from both. */
TWIN(races_told_apart_by_creation_site, TRAPPED_RACE)
{
    expect("findings", "2");
    race_once(bug);
    struct mapped other = {.id = buffer_new(GL_ARRAY_BUFFER)};
    glBufferStorage(GL_ARRAY_BUFFER, REGION, NULL, COHERENT);
    other.bytes = glMapBufferRange(GL_ARRAY_BUFFER, 0, REGION, COHERENT);
    vertices_from(other.id);
    draw_then_overwrite(other, bug);
}

TWIN(buffers_of_one_site_share_a_finding, TRAPPED_RACE)
{
    expect("count", "4");
    for (int i = 0; i < 4; i++)
        race_once(bug);
}

/* The bytes are rewritten before one of many equal draws, and put back before the next. */
TWIN(changed_between_equal_draws, RACE)
{
    struct mapped vertices = map_vertices(PAGE);
    for (int draw = 0; draw < 40; draw++) {
        if (draw == 21 || draw == 22) {
            if (!bug)
                glFinish();
            vertices.bytes[0] ^= 1;
        }
        glDrawArrays(GL_POINTS, 0, 4);
    }
}

/* The variant says whether the store or a second pass is out of place. */
static void two_passes(bool bug)
{
    struct mapped ring = map_vertices(SLOTS * REGION);
    GLsync fences[SLOTS] = {0};
    if (twin->variant)
        expect("cause", "after-command");
    else
        expect("cause", "fence-before-command");
    for (int frame = 0; frame < FRAMES; frame++) {
        int slot = frame % SLOTS;
        wait_and_delete(&fences[slot]);
        fill(ring.bytes + slot * REGION, REGION);
        for (int pass = 0; pass < 2; pass++) {
            draw_slot(slot);
            if (bug && twin->variant && pass && frame > SLOTS)
                scribble(ring.bytes + slot * REGION + PAGE, 1);
            if (pass == !(bug && !twin->variant))
                fences[slot] = fence();
        }
    }
}
VARIANT(second_pass_after_the_fence, two_passes, RACE);
VARIANT(patch_between_the_draw_and_its_fence, two_passes, TRAPPED_RACE, .variant = 1);
