#include "tracker/state/context.h"
#include "tracker/client_state.h"
#include "tracker/compare.h"
#include "tracker/feedback.h"
#include "tracker/gpu_write.h"
#include "tracker/guard.h"
#include "tracker/hunt.h"
#include "tracker/infer.h"
#include "tracker/query.h"
#include "tracker/state/buffer.h"
#include "tracker/state/program.h"
#include "tracker/state/vertex_array.h"
#include "tracker/sync.h"
#include "tracker/texture.h"

enum { MAX_DEBUG_PATHS = 16384 };

struct context *context_create(struct group *group)
{
    struct context *context = host_alloc(sizeof *context);
    context->group = group = group ? group : group_create();
    context->totals = host_totals();
    context->pack.alignment = context->unpack.alignment = 4;
    context->traits.uniform_alignment = context->traits.storage_alignment = 1;
    context->vertex_array = vertex_array_obtain(context, 0);
    feedback_bind(context, 0);
    lock_take(&group->lock);
    group->references++;
    context->timeline = timeline_create(group);
    lock_drop(&group->lock);
    return context;
}

static void release_objects(struct context *context)
{
    while (context->client_depth)
        client_state_pop(context);
    for (size_t i = 0; i < TARGET_COUNT; i++)
        buffer_refer(&context->bound[i], NULL);
    for (size_t i = 0; i < MAX_BINDINGS; i++) {
        buffer_refer(&context->uniforms[i].buffer, NULL);
        buffer_refer(&context->storage[i].buffer, NULL);
        buffer_refer(&context->atomics[i].buffer, NULL);
        texture_refer(&context->buffer_textures[i], NULL);
        texture_refer(&context->images[i].texture, NULL);
    }
    program_refer(&context->program, NULL);
    names_clear(&context->vertex_arrays, vertex_array_free, NULL);
    names_clear(&context->pipelines, pipeline_free, NULL);
    names_clear(&context->feedbacks, feedback_free, NULL);
    names_clear(&context->nv_fences, sync_free, NULL);
    queries_free(context);
    ARRAY_FREE(context->pending_writes, context->pending_capacity);
    ARRAY_FREE(context->inferring, context->inferring_capacity);
}

void context_destroy(struct context *context)
{
    struct group *group = context->group;
    if (!lock_take(&group->lock))
        return;
    context->timeline->flushed = context_end_step(context);
    for (const struct batch *batch = context->timeline->batches; batch; batch = batch->next)
        for (struct use *use = batch->uses; use; use = use->next)
            compare_use(use);
    context->timeline->abandoned = true;
    release_objects(context);
    struct timeline *timeline = context->timeline;
    if (!timeline->batches) { /* the timeline lasts as long as the group, but has no race left to explain */
        host_free(timeline->fences, FENCE_HISTORY * sizeof *timeline->fences);
        timeline->fences = NULL;
        timeline->fence_count = 0;
    }
    host_free(context, sizeof *context);
    group_release(group);
    lock_drop(&group->lock);
}

uint64_t context_end_step(struct context *context)
{
    infer_end_step(context);
    group_earn_bytes(context->group);
    context->timeline->open_batch = NULL;
    return context->timeline->step++;
}

void context_flush(struct context *context)
{
    context->timeline->flushed = context->timeline->step - 1;
}

void context_finish(struct context *context, uint64_t blocked_ns)
{
    timeline_prove(context->timeline, context_end_step(context), blocked_ns);
    context->timeline->busy = false;
    group_earn_traps(context->group, false);
    guard_rearm(context);
}

void context_swap(struct context *context)
{
    guard_runs(context);
    context->timeline->flushed = context_end_step(context);
    timeline_swap(context->timeline);
    group_earn_traps(context->group, true);
    totals_add(&context->totals->frames);
    guard_rearm(context);
}

void context_barrier(struct context *context)
{
    context->group->client_barrier = true;
    timeline_barrier(context->timeline);
}

void context_after_command(struct context *context, struct call call)
{
    context->afterwork = false;
    gpu_write_settle(context, call);
    if (host_checks.serialize && !timeline_may_stall(context->timeline))
        host_finish(context, false);
    guard_rearm(context);
}

void context_push_debug_group(struct context *context, const char *name, size_t length)
{
    if (context->debug_depth++ >= MAX_DEBUG_DEPTH)
        return;
    const char *parent = context->debug_stack[context->debug_depth - 1] = context->debug_group;
    char path[sizeof((struct finding *)0)->debug_group];
    size_t used = 0;
    if (parent) {
        used = lesser(strlen(parent), sizeof path - 2);
        memcpy(path, parent, used);
        path[used++] = '/';
    }
    length = strnlen(name, lesser(length, sizeof path - 1 - used));
    memcpy(path + used, name, length);
    path[used + length] = '\0';
    /* Names that hold a frame number never repeat. Past the limit, a new one leaves the path as it was. */
    struct group *group = context->group;
    const char *known = group_find_interned(group, path, used + length + 1);
    if (!known && group->interned_paths < MAX_DEBUG_PATHS) {
        group->interned_paths++;
        known = group_intern_text(group, path);
    }
    if (known)
        context->debug_group = known;
}

void context_pop_debug_group(struct context *context)
{
    if (context->debug_depth && --context->debug_depth < MAX_DEBUG_DEPTH)
        context->debug_group = context->debug_stack[context->debug_depth];
}
