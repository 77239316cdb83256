/* Fences, flushes, barriers and queries: everything that can prove a command complete. */
#include "shim/driver/driver.h"
#include "shim/hooks/waits.h"
#include "tracker/command/lookup.h"
#include "tracker/command/transfer.h"
#include "tracker/order/query.h"
#include "tracker/order/timeline.h"

HOOK(void, (glFinish))
{
    uint64_t start = clock_ns();
    forward();
    TRACK(context_finish(context, waits_since(start)));
}

HOOK(GLenum, (glGetGraphicsResetStatus, glGetGraphicsResetStatusARB, glGetGraphicsResetStatusEXT,
              glGetGraphicsResetStatusKHR))
{
    GLenum status = forward();
    if (status != GL_NO_ERROR)
        TRACK(context->timeline->lost = true);
    return status;
}

HOOK(void, (glFlush))
{
    TRACK(context_flush(context));
    forward();
}

HOOK(void, (glMemoryBarrier, glMemoryBarrierEXT), (GLbitfield, barriers))
{
    TRACK(context_barrier(context, barriers, false));
    forward(barriers);
}

HOOK(void, (glMemoryBarrierByRegion), (GLbitfield, barriers))
{
    TRACK(context_barrier(context, barriers, true));
    forward(barriers);
}

HOOK(GLsync, (glFenceSync, glFenceSyncAPPLE), (GLenum, condition), (GLbitfield, flags))
{
    GLsync sync = forward(condition, flags);
    if (sync)
        TRACK(sync_fence(context, &context->group->syncs, (uintptr_t)sync, call));
    return sync;
}

/* Before the driver frees it: another thread's next fence may get the same handle. */
HOOK(void, (glDeleteSync, glDeleteSyncAPPLE), (GLsync, sync))
{
    if (sync)
        TRACK(if (sync_find(context, (uintptr_t)sync, call))
                  sync_delete(&context->group->syncs, (uintptr_t)sync));
    forward(sync);
}

/* Returns whether the program is to hear that the fence has signalled. */
static bool end_wait(const struct wait *wait, bool signalled, uint64_t start)
{
    signalled &= !wait->pretend_pending;
    TRACK(sync_wait_end(context, wait, signalled, waits_since(start)));
    return signalled;
}

HOOK(GLenum, (glClientWaitSync, glClientWaitSyncAPPLE), (GLsync, sync), (GLbitfield, flags),
     (GLuint64, timeout))
{
    struct wait wait = {.call = call, .timeout_ns = timeout, .flushes = flags & GL_SYNC_FLUSH_COMMANDS_BIT};
    TRACK(sync_wait_begin(context, sync_find(context, (uintptr_t)sync, call), &wait));
    uint64_t start = timeout ? clock_ns() : 0;
    GLenum result = forward(sync, flags, timeout);
    if (result == GL_WAIT_FAILED || !result)
        return result;
    return end_wait(&wait, result != GL_TIMEOUT_EXPIRED, start) ? result : GL_TIMEOUT_EXPIRED;
}

HOOK(void, (glGetSynciv, glGetSyncivAPPLE), (GLsync, sync), (GLenum, what), (GLsizei, room),
     (GLsizei *, length), (GLint *, values))
{
    struct wait wait = {.call = call};
    bool polls = what == GL_SYNC_STATUS && room > 0 && values;
    TRACK(struct sync *known = sync_find(context, (uintptr_t)sync, call);
          sync_wait_begin(context, polls ? known : NULL, &wait));
    forward(sync, what, room, length, values);
    if (polls && wait.timeline && !end_wait(&wait, *values == GL_SIGNALED, 0))
        *values = GL_UNSIGNALED;
}

HOOK(void, (glWaitSync, glWaitSyncAPPLE), (GLsync, sync), (GLbitfield, flags), (GLuint64, timeout))
{
    TRACK(sync_server_wait(context, sync_find(context, (uintptr_t)sync, call), call));
    forward(sync, flags, timeout);
}

HOOK(void, (glSetFenceNV), (GLuint, fence), (GLenum, condition))
{
    forward(fence, condition);
    TRACK(sync_fence(context, &context->nv_fences, fence, call));
}

HOOK(void, (glDeleteFencesNV), (GLsizei, count), (const GLuint *, fences))
{
    TRACK(for (GLsizei i = 0; fences && i < count; i++) sync_delete(&context->nv_fences, fences[i]));
    forward(count, fences);
}

static struct wait begin_nv_wait(GLuint fence, uint64_t timeout, struct call call)
{
    struct wait wait = {.call = call, .timeout_ns = timeout, .flushes = true};
    TRACK(sync_wait_begin(context, names_find(&context->nv_fences, fence), &wait));
    return wait;
}

HOOK(void, (glFinishFenceNV), (GLuint, fence))
{
    struct wait wait = begin_nv_wait(fence, UINT64_MAX, call);
    uint64_t start = clock_ns();
    forward(fence);
    end_wait(&wait, true, start);
}

HOOK(GLboolean, (glTestFenceNV), (GLuint, fence))
{
    struct wait wait = begin_nv_wait(fence, 0, call);
    return end_wait(&wait, forward(fence), 0);
}

HOOK(void, (glGetFenceivNV), (GLuint, fence), (GLenum, what), (GLint *, value))
{
    forward(fence, what, value);
    if (what != GL_FENCE_STATUS_NV || !value)
        return;
    struct wait wait = begin_nv_wait(fence, 0, call);
    if (wait.timeline && !end_wait(&wait, *value, 0))
        *value = GL_FALSE;
}

HOOK(void, (glBeginQuery, glBeginQueryARB, glBeginQueryEXT), (GLenum, target), (GLuint, query))
{
    TRACK(query_begin(context, target, 0, query));
    forward(target, query);
}

HOOK(void, (glBeginQueryIndexed), (GLenum, target), (GLuint, index), (GLuint, query))
{
    TRACK(query_begin(context, target, index, query));
    forward(target, index, query);
}

HOOK(void, (glEndQuery, glEndQueryARB, glEndQueryEXT), (GLenum, target))
{
    TRACK(sync_query_end(context, query_deactivate(context, target, 0)));
    forward(target);
}

HOOK(void, (glEndQueryIndexed), (GLenum, target), (GLuint, index))
{
    TRACK(sync_query_end(context, query_deactivate(context, target, index)));
    forward(target, index);
}

HOOK(void, (glQueryCounter, glQueryCounterEXT), (GLuint, query), (GLenum, target))
{
    TRACK(sync_query_end(context, query));
    forward(query, target);
}

HOOK(void, (glDeleteQueries, glDeleteQueriesARB, glDeleteQueriesEXT), (GLsizei, count),
     (const GLuint *, queries))
{
    TRACK(queries_delete(context, count, queries));
    forward(count, queries);
}

static bool is_available(const struct context *context, GLuint query)
{
    GLuint available = 0;
    context->driver->GetQueryObjectuiv(query, GL_QUERY_RESULT_AVAILABLE, &available);
    return available;
}

typedef void query_getter(GLuint, GLenum, void *);

static void get_query(query_getter *forward, GLuint query, GLenum what, void *result, unsigned size,
                      struct call call)
{
    const struct context *current = current_context();
    if (current && bound_buffer(current, TARGET_QUERY)) {
        COMMAND((query, what, result), transfer_query(context, bound_buffer(context, TARGET_QUERY), what,
                                                      (intptr_t)result, size, call));
        return;
    }
    forward(query, what, result);
    if (!current || !result || !query_proof(current, query))
        return;
    if (what == GL_QUERY_RESULT ||
        (what == GL_QUERY_RESULT_AVAILABLE && memcmp(result, &(uint64_t){0}, size) != 0) ||
        (what == GL_QUERY_RESULT_NO_WAIT && is_available(current, query)))
        TRACK(sync_query_observed(context, query));
}

HOOK(void,
     (glGetQueryObjectiv, glGetQueryObjectivARB, glGetQueryObjectivEXT, glGetQueryObjectuiv,
      glGetQueryObjectuivARB, glGetQueryObjectuivEXT),
     (GLuint, query), (GLenum, what), (void *, result))
{
    get_query(forward, query, what, result, sizeof(GLuint), call);
}

HOOK(void, (glGetQueryObjecti64v, glGetQueryObjecti64vEXT, glGetQueryObjectui64v, glGetQueryObjectui64vEXT),
     (GLuint, query), (GLenum, what), (void *, result))
{
    get_query(forward, query, what, result, sizeof(GLuint64), call);
}

static void store_query(struct context *context, GLuint buffer, GLenum what, GLintptr offset, unsigned size,
                        struct call call)
{
    transfer_query(context, buffer_find(context, (struct buffer_key){BY_NAME, buffer}, call), what, offset,
                   size, call);
}

HOOK(void, (glGetQueryBufferObjectiv, glGetQueryBufferObjectuiv), (GLuint, query), (GLuint, buffer),
     (GLenum, what), (GLintptr, offset))
{
    COMMAND((query, buffer, what, offset), store_query(context, buffer, what, offset, sizeof(GLuint), call));
}

HOOK(void, (glGetQueryBufferObjecti64v, glGetQueryBufferObjectui64v), (GLuint, query), (GLuint, buffer),
     (GLenum, what), (GLintptr, offset))
{
    COMMAND((query, buffer, what, offset),
            store_query(context, buffer, what, offset, sizeof(GLuint64), call));
}
