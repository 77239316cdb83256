/* Several contexts, threads and processes, and names that are used again. */
#include "tests/twins/streaming.h"
#include <pthread.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static struct mapped vertices;
static GLsync drawn;

static void draw_and_fence(void)
{
    draw_slot(0);
    drawn = fence();
    glFlush();
}

/* Maps and draws the vertices, and returns the context that did. */
static EGLContext first_context_draws(void)
{
    vertices = map_vertices(REGION);
    draw_and_fence();
    return eglGetCurrentContext();
}

TWIN(contexts_are_unordered, TRAPPED_RACE)
{
    expect("coverage.contexts", "2");
    context_enter(context_create(first_context_draws()));
    if (bug)
        glFinish();
    else
        wait_and_delete(&drawn);
    scribble(vertices.bytes, REGION);
}

TWIN(two_contexts_use_one_range, TRAPPED_RACE)
{
    EGLContext first = first_context_draws();
    GLsync first_drawn = drawn;
    context_enter(context_create(first));
    vertices_from(vertices.id);
    draw_and_fence();
    wait_and_delete(&drawn);
    if (!bug)
        wait_and_delete(&first_drawn);
    scribble(vertices.bytes, REGION);
}

TWIN(unshared_contexts_reuse_names, TRAPPED_RACE)
{
    first_context_draws();
    context_enter(context_create(EGL_NO_CONTEXT));
    struct mapped namesake = map_vertices(REGION);
    require(namesake.id == vertices.id);
    scribble(namesake.bytes, REGION);
    draw_slot(0);
    glFinish();
    scribble(bug ? vertices.bytes : namesake.bytes, REGION);
}

/* Each of `variant` contexts waits on the one before; the buggy twin leaves out the first link. */
TWIN(wait_sync_carries_proof, TRAPPED_RACE, .variant = 1)
{
    EGLContext first = first_context_draws();
    for (int link = 0; link < twin->variant; link++) {
        context_enter(context_create(first));
        if (link > 0 || !bug)
            glWaitSync(drawn, 0, GL_TIMEOUT_IGNORED);
        drawn = fence();
        glFlush();
    }
    wait_and_delete(&drawn);
    scribble(vertices.bytes, REGION);
}
VARIANT(wait_sync_chain, wait_sync_carries_proof, TRAPPED_RACE, .variant = 3);

TWIN(fence_before_wait_sync, TRAPPED_RACE)
{
    context_enter(context_create(first_context_draws()));
    GLsync before = fence();
    glWaitSync(drawn, 0, GL_TIMEOUT_IGNORED);
    GLsync after = fence();
    wait_and_delete(bug ? &before : &after);
    scribble(vertices.bytes, REGION);
}

TWIN(egl_fence_from_unshared_context, TRAPPED_RACE)
{
    first_context_draws();
    EGLSync sync = eglCreateSync(display, EGL_SYNC_FENCE, NULL);
    glFlush();
    context_enter(context_create(EGL_NO_CONTEXT));
    if (!bug)
        eglWaitSync(display, sync, 0);
    glFinish();
    scribble(vertices.bytes, REGION);
}

static void *wait_in_other_context(void *context)
{
    context_switch(context);
    glClientWaitSync(drawn, GL_SYNC_FLUSH_COMMANDS_BIT, 200000000);
    context_switch(EGL_NO_CONTEXT);
    return NULL;
}

TWIN(flush_bit_acts_on_own_context, .rule = "wait-without-flush")
{
    EGLContext other = context_create(eglGetCurrentContext());
    drawn = fence();
    if (!bug)
        glFlush();
    run_in_thread(wait_in_other_context, other);
}

static void *finish_in_context(void *context)
{
    context_switch(context);
    glFinish();
    context_switch(EGL_NO_CONTEXT);
    return NULL;
}

TWIN(context_moves_between_threads, TRAPPED_RACE)
{
    EGLContext first = first_context_draws(), other = context_create(first);
    context_switch(EGL_NO_CONTEXT);
    run_in_thread(finish_in_context, bug ? other : first);
    context_switch(first);
    scribble(vertices.bytes, REGION);
}

static void *scribble_vertices(void *name)
{
    pthread_setname_np(pthread_self(), name);
    scribble(vertices.bytes, REGION);
    return NULL;
}

TWIN(writer_without_context, TRAPPED_RACE)
{
    expect("thread", ".*uploader.*");
    first_context_draws();
    if (!bug)
        wait_and_delete(&drawn);
    run_in_thread(scribble_vertices, "uploader");
}

static void *egl_wait(void *sync)
{
    eglClientWaitSync(display, sync, 0, EGL_FOREVER);
    return NULL;
}

TWIN(waiter_without_context, TRAPPED_RACE)
{
    first_context_draws();
    EGLSync sync = eglCreateSync(display, EGL_SYNC_FENCE, NULL);
    if (bug)
        draw_slot(0);
    glFlush();
    run_in_thread(egl_wait, sync);
    scribble(vertices.bytes, REGION);
}

TWIN(fence_outlives_its_context, TRAPPED_RACE)
{
    EGLContext first = first_context_draws();
    context_enter(context_create(first));
    require(eglDestroyContext(display, first));
    if (!bug)
        wait_and_delete(&drawn);
    scribble(vertices.bytes, REGION);
}

TWIN(context_destroyed_while_current, TRAPPED_RACE)
{
    require(eglDestroyContext(display, eglGetCurrentContext()));
    race_once(bug);
}

/* Freed storage goes back to malloc, and must be writable there. */
static void reuse_freed_memory(void)
{
    char *blocks[64];
    for (size_t i = 0; i < LENGTH(blocks); i++) {
        blocks[i] = malloc(REGION);
        require(blocks[i]);
        scribble(blocks[i], REGION);
    }
    for (size_t i = 0; i < LENGTH(blocks); i++)
        free(blocks[i]);
}

/* Pages are in flight, and a small race is still unseen, when the storage is freed. */
enum { BY_DELETION, BY_DESTRUCTION, BY_RELEASE, BY_TERMINATION };
TWIN(storage_freed_by_deletion, RACE, .variant = BY_DELETION)
{
    expect_bytes(REGION + 63, 1);
    EGLContext context = eglGetCurrentContext();
    vertices = map_vertices(2 * REGION);
    draw_and_fence();
    glDrawArrays(GL_POINTS, COUNT, 4);
    scribble(vertices.bytes + REGION + 64 - bug, 8);
    if (twin->variant == BY_DELETION) {
        glDeleteBuffers(1, &vertices.id);
        race_once(false);
    } else if (twin->variant == BY_RELEASE) {
        eglDestroyContext(display, context);
        eglReleaseThread();
    } else {
        context_switch(EGL_NO_CONTEXT);
        require(twin->variant == BY_DESTRUCTION ? eglDestroyContext(display, context)
                                                : eglTerminate(display));
    }
    reuse_freed_memory();
}
VARIANT(storage_freed_with_last_context, storage_freed_by_deletion, RACE, .variant = BY_DESTRUCTION);
VARIANT(storage_freed_by_release, storage_freed_by_deletion, RACE, .variant = BY_RELEASE);
VARIANT(storage_freed_by_termination, storage_freed_by_deletion, RACE, .variant = BY_TERMINATION);

TWIN(context_handles_recur, TRAPPED_RACE)
{
    expect("coverage.contexts", "4");
    for (int i = 0; i < 3; i++) {
        EGLContext old = first_context_draws();
        context_switch(EGL_NO_CONTEXT);
        eglDestroyContext(display, old);
        context_enter(context_create(EGL_NO_CONTEXT));
    }
    race_once(bug);
}

/* The compatibility profile lets a program choose the name. */
static char *map_again_as(GLuint name)
{
    glBindBuffer(GL_ARRAY_BUFFER, name);
    glBufferStorage(GL_ARRAY_BUFFER, REGION, (char[REGION]){0}, COHERENT);
    return glMapBufferRange(GL_ARRAY_BUFFER, 0, REGION, COHERENT);
}

TWIN(buffer_name_recycled, TRAPPED_RACE, .context = COMPAT)
{
    first_context_draws();
    glDeleteBuffers(1, &vertices.id);
    char *bytes = map_again_as(vertices.id);
    vertices_from(vertices.id);
    if (bug)
        draw_slot(0);
    scribble(bytes, REGION);
}

/* A vertex array that is not bound keeps the deleted object, whatever becomes of its name. */
TWIN(buffer_deleted_while_attached, TRAPPED_RACE, .context = COMPAT)
{
    GLint array;
    vertices = map_vertices(REGION);
    glGetIntegerv(GL_VERTEX_ARRAY_BINDING, &array);
    glBindVertexArray(0);
    glDeleteBuffers(1, &vertices.id);
    char *bytes = map_again_as(vertices.id);
    glBindVertexArray(array);
    if (bug)
        vertices_from(vertices.id);
    draw_slot(0);
    scribble(bytes, REGION);
}

TWIN(sync_values_recur, TRAPPED_RACE)
{
    vertices = map_vertices(REGION);
    for (int frame = 0; frame < FRAMES; frame++) {
        GLsync sync = fence();
        wait_and_delete(&sync);
        fill(vertices.bytes, REGION);
        draw_slot(0);
        sync = fence();
        if (!bug || frame < FRAMES - 1)
            wait_and_delete(&sync);
    }
    scribble(vertices.bytes, REGION);
}

struct worker {
    pthread_t thread;
    EGLContext context;
    bool bug;
};

static void *work(void *argument)
{
    struct worker *worker = argument;
    context_enter(worker->context);
    for (int round = 0; round < 5; round++) {
        struct mapped ring = map_vertices(SLOTS * REGION);
        stream_ring(ring, draw_slot, worker->bug);
        glDeleteBuffers(1, &ring.id);
    }
    glFinish();
    context_switch(EGL_NO_CONTEXT);
    return NULL;
}

TWIN(four_threads_with_shared_contexts, RACE, .writer = "fill", .variant = true)
{
    expect("coverage.contexts", "5");
    expect("coverage.mappings", "20");
    struct worker workers[4];
    for (size_t i = 0; i < LENGTH(workers); i++) {
        workers[i].context = context_create(twin->variant ? eglGetCurrentContext() : EGL_NO_CONTEXT);
        workers[i].bug = bug && i == 2;
        require(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
    }
    for (size_t i = 0; i < LENGTH(workers); i++)
        pthread_join(workers[i].thread, NULL);
}
VARIANT(four_threads_with_own_contexts, four_threads_with_shared_contexts, RACE, .writer = "fill");

static pthread_barrier_t start_line;

static void *scribble_together(void *unused)
{
    pthread_barrier_wait(&start_line);
    scribble(vertices.bytes, REGION);
    return unused;
}

TWIN(threads_fault_on_the_same_pages, TRAPPED_RACE)
{
    pthread_t threads[4];
    vertices = map_vertices(REGION);
    pthread_barrier_init(&start_line, NULL, LENGTH(threads));
    for (int frame = 0; frame < 2 * FRAMES; frame++) {
        fill(vertices.bytes, REGION);
        draw_slot(0);
        if (!bug)
            glFinish();
        for (size_t i = 0; i < LENGTH(threads); i++)
            require(pthread_create(&threads[i], NULL, scribble_together, NULL) == 0);
        for (size_t i = 0; i < LENGTH(threads); i++)
            pthread_join(threads[i], NULL);
        glFinish();
    }
}

static void *fill_slot(void *bytes)
{
    scribble(bytes, REGION);
    fill(bytes, REGION);
    return NULL;
}

/* A worker fills the next slot while this thread draws, fences and waits. */
TWIN(worker_fills_the_next_slot, TRAPPED_RACE)
{
    GLsync fences[SLOTS] = {0};
    vertices = map_vertices(SLOTS * REGION);
    for (int frame = 0; frame < 200; frame++) {
        int slot = frame % SLOTS, next = (frame + 1) % SLOTS;
        pthread_t worker;
        if (!bug || frame != 7)
            wait_and_delete(&fences[next]);
        require(pthread_create(&worker, NULL, fill_slot, vertices.bytes + next * REGION) == 0);
        for (int first = 0; first < COUNT; first += 64)
            glDrawArrays(GL_POINTS, slot * COUNT + first, 64);
        fences[slot] = fence();
        pthread_join(worker, NULL);
    }
}

static void require_clean_exit(pid_t child)
{
    int status;
    require(waitpid(child, &status, 0) == child && status == 0);
}

/* The child owns a copy of the pages, which no GPU reads. */
TWIN(forked_child_checks_nothing, TRAPPED_RACE)
{
    need_software_driver();
    expect("count", "1");
    first_context_draws();
    pid_t child = fork();
    if (child == 0) {
        scribble(vertices.bytes, REGION / 2);
        FILE *zeros = fopen("/dev/zero", "r");
        _exit(zeros && read(fileno(zeros), vertices.bytes + REGION / 2, REGION / 2) == REGION / 2 ? 0 : 1);
    }
    require_clean_exit(child);
    if (!bug)
        wait_and_delete(&drawn);
    scribble(vertices.bytes, REGION);
}

TWIN(child_spawned_while_pages_are_in_flight, TRAPPED_RACE)
{
    pid_t child;
    first_context_draws();
    /* Until it execs, such a child shares this process's memory and resets its signals. */
    require(posix_spawnp(&child, "true", NULL, NULL, (char *[]){"true", NULL}, environ) == 0);
    require_clean_exit(child);
    if (!bug)
        wait_and_delete(&drawn);
    scribble(vertices.bytes, REGION);
}

TWIN(child_is_checked_after_exec, TRAPPED_RACE)
{
    first_context_draws();
    pid_t child = fork();
    if (child == 0)
        exec_twin("no_fence_at_all", bug);
    require_clean_exit(child);
    expect("coverage.processes", "2");
}

TWIN(swaps_of_another_window_do_not_age_a_draw, TRAPPED_RACE)
{
    EGLContext first = eglGetCurrentContext();
    eglSwapBuffers(display, surface_attach());
    vertices = map_vertices(REGION);
    draw_slot(0);
    if (!bug)
        glFinish();
    context_enter(context_create(first));
    EGLSurface other = surface_attach();
    for (int frame = 0; frame < 4; frame++)
        eglSwapBuffers(display, other);
    scribble(vertices.bytes, REGION);
}
