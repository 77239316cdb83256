/* What proves that a command has finished, and what only seems to. */
#include "tests/twins/streaming.h"

static GLsync sync_object;
static EGLSync egl_sync;
static GLuint name; /* of a query or an NV fence */

/* `mark` covers the commands before it once `await` returns; the buggy twin marks before it draws. */
#define PROOF(id, mark, await, ...)                    \
    TWIN(id, TRAPPED_RACE, __VA_ARGS__)                \
    {                                                  \
        struct mapped vertices = map_vertices(REGION); \
        if (!bug)                                      \
            draw_slot(0);                              \
        mark;                                          \
        if (bug)                                       \
            draw_slot(0);                              \
        await;                                         \
        scribble(vertices.bytes, REGION);              \
        expect_bytes(0, REGION);                       \
    }                                                  \
    struct twin
#define AT_ONCE (void)0
#define UNTIL(condition) while (glFlush(), !(condition))

static bool sync_signaled(void)
{
    GLint status;
    glGetSynciv(sync_object, GL_SYNC_STATUS, 1, NULL, &status);
    return status == GL_SIGNALED;
}

PROOF(client_wait, sync_object = fence(), wait_and_delete(&sync_object));
PROOF(zero_timeout_wait, sync_object = fence(),
      UNTIL(glClientWaitSync(sync_object, 0, 0) != GL_TIMEOUT_EXPIRED));
PROOF(sync_status, sync_object = fence(), UNTIL(sync_signaled()));
PROOF(finish, glFinish(), AT_ONCE);
PROOF(later_fence_covers_deleted_one, (glDeleteSync(fence()), sync_object = fence()),
      wait_and_delete(&sync_object));

#define KHR(function) EXT(EGL_KHR_fence_sync, function)
#define EGL_FENCE egl_sync = eglCreateSync(display, EGL_SYNC_FENCE, NULL)
#define KHR_FENCE egl_sync = KHR(eglCreateSyncKHR)(display, EGL_SYNC_FENCE_KHR, NULL)

static bool egl_signaled(void)
{
    EGLAttrib status;
    return eglGetSyncAttrib(display, egl_sync, EGL_SYNC_STATUS, &status) && status == EGL_SIGNALED;
}

static bool khr_signaled(void)
{
    EGLint status;
    return KHR(eglGetSyncAttribKHR)(display, egl_sync, EGL_SYNC_STATUS_KHR, &status) &&
           status == EGL_SIGNALED_KHR;
}

PROOF(egl_client_wait, EGL_FENCE,
      eglClientWaitSync(display, egl_sync, EGL_SYNC_FLUSH_COMMANDS_BIT, EGL_FOREVER));
PROOF(egl_sync_status, EGL_FENCE, UNTIL(egl_signaled()));
PROOF(khr_client_wait, KHR_FENCE,
      KHR(eglClientWaitSyncKHR)(display, egl_sync, EGL_SYNC_FLUSH_COMMANDS_BIT_KHR, EGL_FOREVER_KHR),
      .context = GLES);
PROOF(khr_sync_status, KHR_FENCE, UNTIL(khr_signaled()));

/* llvmpipe has no NV_fence; the mock's stand-in is sound there, because it reads vertices at once. */
#define NV(function) \
    (twin->mock ? need_software_driver() : need_extension("GL_NV_fence"), LOOKUP(function, #function))

static void nv_fence_set(void)
{
    if (!name)
        NV(glGenFencesNV)(1, &name);
    NV(glSetFenceNV)(name, GL_ALL_COMPLETED_NV);
}

static bool nv_status(void)
{
    GLint status;
    NV(glGetFenceivNV)(name, GL_FENCE_STATUS_NV, &status);
    return status;
}

PROOF(nv_finish_fence, nv_fence_set(), NV(glFinishFenceNV)(name), .mock = true);
PROOF(nv_test_fence, nv_fence_set(), UNTIL(NV(glTestFenceNV)(name)), .mock = true);
PROOF(nv_fence_status, nv_fence_set(), UNTIL(nv_status()), .mock = true);
VARIANT(real_nv_finish_fence, nv_finish_fence, TRAPPED_RACE, .context = COMPAT);
VARIANT(real_nv_test_fence, nv_test_fence, TRAPPED_RACE, .context = COMPAT);

static void timestamp(void)
{
    if (!name)
        glGenQueries(1, &name);
    glQueryCounter(name, GL_TIMESTAMP);
}

static void empty_query(GLenum target)
{
    glGenQueries(1, &name);
    glBeginQuery(target, name);
    glEndQuery(target);
}

static GLuint query_value(GLenum which)
{
    GLuint value = 0;
    glGetQueryObjectuiv(name, which, &value);
    return value;
}

PROOF(timestamp_result, timestamp(), glGetQueryObjectui64v(name, GL_QUERY_RESULT, &(GLuint64){0}));
PROOF(timestamp_available, timestamp(), UNTIL(query_value(GL_QUERY_RESULT_AVAILABLE)));
PROOF(timestamp_written_without_wait, timestamp(), UNTIL(query_value(GL_QUERY_RESULT_NO_WAIT)));
PROOF(time_elapsed_result, empty_query(GL_TIME_ELAPSED), query_value(GL_QUERY_RESULT));
PROOF(occlusion_result, empty_query(GL_SAMPLES_PASSED),
      glGetQueryObjectiv(name, GL_QUERY_RESULT, &(GLint){0}));
PROOF(gles_occlusion_result, empty_query(GL_ANY_SAMPLES_PASSED), query_value(GL_QUERY_RESULT),
      .context = GLES);

static void read_pixel(void *destination)
{
    render_target_new();
    glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, destination);
    glEnable(GL_RASTERIZER_DISCARD);
}

PROOF(read_pixels_to_client, read_pixel((char[4]){0}), AT_ONCE);
static GLuint results;

static void clear_results(void)
{
    gpu_clear(results = buffer_with(GL_COPY_READ_BUFFER, 8, NULL), 4, 4, 1);
}

static void map_results(void)
{
    peek(glMapNamedBufferRange(results, 4, 4, GL_MAP_READ_BIT));
    glUnmapNamedBuffer(results);
}

PROOF(get_buffer_subdata, clear_results(), glGetNamedBufferSubData(results, 4, 4, (char[4]){0}));
PROOF(synchronized_map_of_results, clear_results(), map_results());

#define NO_PROOF(id, action, ...) \
    TWIN(id, __VA_ARGS__)         \
    {                             \
        OVERWRITE_AFTER(action);  \
    }                             \
    struct twin
#define MOCK(function) LOOKUP(glFlush, #function)()

static void signal_reusable_sync(void)
{
    need_extension("EGL_KHR_reusable_sync");
    egl_sync = KHR(eglCreateSyncKHR)(display, EGL_SYNC_REUSABLE_KHR, NULL);
    LOOKUP(eglSignalSyncKHR, "eglSignalSyncKHR")(display, egl_sync, EGL_SIGNALED_KHR);
    require(khr_signaled());
}

static void poll_after_context_loss(void)
{
    sync_object = fence();
    MOCK(mockLoseContext);
    require(glGetGraphicsResetStatus() != GL_NO_ERROR);
    UNTIL(sync_signaled());
}

/* These are likened to glFinish, but Mesa at most flushes. */
NO_PROOF(egl_wait_client, (surface_attach(), require(eglWaitClient())), MAYBE_RACE);
NO_PROOF(egl_wait_gl, (surface_attach(), require(eglWaitGL())), MAYBE_RACE);

TWIN(results_read_after_egl_wait, .rule = "read-maybe-before-complete", .writer = "peek")
{
    struct mapped cleared = map_new(GL_COPY_WRITE_BUFFER, REGION, READBACK, READBACK);
    surface_attach();
    gpu_clear(cleared.id, 0, REGION, 1);
    require(eglWaitClient());
    if (!bug)
        glFinish();
    checksum_add(peek(cleared.bytes + REGION / 2));
}

/* Reading back waits only for what wrote the bytes or pixels that are read. */
TWIN(idle_buffer_readback_is_no_proof, TRAPPED_RACE)
{
    clear_results();
    OVERWRITE_AFTER(glGetNamedBufferSubData(results, 4, 4, (char[4]){0}), map_results());
}

TWIN(idle_texture_readback_is_no_proof, TRAPPED_RACE)
{
    GLuint texture;
    glCreateTextures(GL_TEXTURE_2D, 1, &texture);
    glTextureStorage2D(texture, 1, GL_RGBA8, 1, 1);
    glClearTexImage(texture, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    OVERWRITE_AFTER(glGetTextureImage(texture, 0, GL_RGBA, GL_UNSIGNED_BYTE, 4, (char[4]){0}));
}

NO_PROOF(flush_is_no_proof, glFlush(), TRAPPED_RACE);
NO_PROOF(swap_is_no_proof, eglSwapBuffers(display, surface_attach()), TRAPPED_RACE);
NO_PROOF(barrier_is_no_proof, glMemoryBarrier(GL_ALL_BARRIER_BITS), TRAPPED_RACE);
NO_PROOF(delete_sync_is_no_proof, glDeleteSync(fence()), TRAPPED_RACE);
NO_PROOF(sync_type_is_no_proof, glGetSynciv(fence(), GL_OBJECT_TYPE, 1, NULL, &(GLint){0}), TRAPPED_RACE);
NO_PROOF(status_left_unread_is_no_proof, glGetSynciv(fence(), GL_SYNC_STATUS, 0, NULL, &(GLint){GL_SIGNALED}),
         TRAPPED_RACE);
NO_PROOF(egl_server_wait_is_no_proof, eglWaitSync(display, EGL_FENCE, 0), TRAPPED_RACE);
NO_PROOF(reusable_sync_is_no_proof, signal_reusable_sync(), TRAPPED_RACE);
NO_PROOF(current_time_is_no_proof, glGetInteger64v(GL_TIMESTAMP, &(GLint64){0}), TRAPPED_RACE);
NO_PROOF(query_target_is_no_proof, (timestamp(), query_value(GL_QUERY_TARGET)), TRAPPED_RACE);
NO_PROOF(query_buffer_is_no_proof,
         (timestamp(), buffer_with(GL_QUERY_BUFFER, 8, NULL),
          glGetQueryObjectuiv(name, GL_QUERY_RESULT, NULL)),
         TRAPPED_RACE);
NO_PROOF(pack_buffer_is_no_proof, (buffer_with(GL_PIXEL_PACK_BUFFER, 8, NULL), read_pixel(NULL)),
         TRAPPED_RACE);
NO_PROOF(other_buffers_map_is_no_proof,
         glMapNamedBuffer(buffer_with(GL_COPY_READ_BUFFER, 8, NULL), GL_WRITE_ONLY), TRAPPED_RACE);
NO_PROOF(expired_wait_is_no_proof,
         (MOCK(mockStallGpu), glClientWaitSync(fence(), GL_SYNC_FLUSH_COMMANDS_BIT, 1000000000)),
         TRAPPED_RACE, .mock = true);
NO_PROOF(unwritten_result_is_no_proof,
         (timestamp(), MOCK(mockStallGpu), query_value(GL_QUERY_RESULT_NO_WAIT),
          query_value(GL_QUERY_RESULT_AVAILABLE)),
         TRAPPED_RACE, .mock = true);
NO_PROOF(unknown_nv_fence_is_no_proof, (nv_fence_set(), NV(glTestFenceNV)(name + 1)), TRAPPED_RACE,
         .mock = true);
NO_PROOF(lost_context_is_no_proof, poll_after_context_loss(), .rule = "write-in-flight|write-maybe-in-flight",
         .mock = true);

TWIN(failed_wait_is_no_proof, TRAPPED_RACE)
{
    struct mapped vertices = map_vertices(REGION);
    draw_slot(0);
    GLsync sync = fence();
    require(glClientWaitSync(sync, ~0U, 0) == GL_WAIT_FAILED);
    require_gl_error(GL_INVALID_VALUE);
    if (!bug)
        wait_and_delete(&sync);
    scribble(vertices.bytes, REGION);
}

/* A query object or an NV fence that is used again stands for its latest place. */
static void mark_again(bool bug, void (*mark)(void))
{
    mark();
    draw_slot(0);
    if (!bug)
        mark();
}

TWIN(query_used_again, TRAPPED_RACE)
{
    struct mapped vertices = map_vertices(REGION);
    mark_again(bug, timestamp);
    query_value(GL_QUERY_RESULT);
    scribble(vertices.bytes, REGION);
}

TWIN(nv_fence_set_again, TRAPPED_RACE, .mock = true)
{
    struct mapped vertices = map_vertices(REGION);
    mark_again(bug, nv_fence_set);
    NV(glFinishFenceNV)(name);
    scribble(vertices.bytes, REGION);
}

/* `flush` spares the correct twin's wait its own flag. */
#define FLUSHED_BY(id, flush)                 \
    TWIN(id, .rule = "wait-without-flush")    \
    {                                         \
        GLsync sync = fence();                \
        if (!bug)                             \
            flush;                            \
        glClientWaitSync(sync, 0, 200000000); \
    }                                         \
    struct twin

FLUSHED_BY(wait_after_flush, glFlush());
FLUSHED_BY(wait_after_finish, glFinish());
FLUSHED_BY(wait_after_flushing_poll, glClientWaitSync(sync, GL_SYNC_FLUSH_COMMANDS_BIT, 0));
FLUSHED_BY(wait_after_swap, eglSwapBuffers(display, surface_attach()));
FLUSHED_BY(wait_after_later_wait, wait_and_delete(&(GLsync){fence()}));

TWIN(poll_needs_no_flush, .rule = "wait-without-flush")
{
    glClientWaitSync(fence(), 0, bug ? 200000000 : 0);
}

TWIN(fences_never_deleted, .rule = "fence-leak")
{
    for (int frame = 0; frame < 300; frame++) {
        GLsync sync = fence();
        glClientWaitSync(sync, GL_SYNC_FLUSH_COMMANDS_BIT, 1000000000);
        if (!bug)
            glDeleteSync(sync);
    }
}
