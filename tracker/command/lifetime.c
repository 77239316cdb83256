#include "tracker/command/lifetime.h"
#include "tracker/access/plan.h"
#include "tracker/command/checks.h"
#include "tracker/command/proof.h"
#include "tracker/command/sync.h"
#include "tracker/findings/streaming.h"
#include "tracker/findings/suspicion.h"
#include "tracker/memory/mapping.h"
#include "tracker/memory/memory.h"
#include "tracker/order/barriers.h"
#include "tracker/order/fences.h"
#include "tracker/order/query.h"
#include "tracker/order/writers.h"
#include "tracker/state/client_state.h"
#include "tracker/state/debug_group.h"
#include "tracker/state/feedback.h"
#include "tracker/state/framebuffer.h"

static void release_unreferenced(struct group *group)
{
    for (struct texture *texture; (texture = group->unreferenced_textures);) {
        group->unreferenced_textures = texture->next_unreferenced;
        checks_release(texture->check_states);
        texture_free(texture);
    }
    for (struct buffer *buffer; (buffer = group->unreferenced);) {
        group->unreferenced = buffer->next_unreferenced;
        memory_release(buffer);
        checks_release(buffer->check_states);
        buffer->check_states = NULL;
        writers_forget(buffer);
        buffer_hold(&buffer, NULL);
    }
}

static void unname_buffer(void *object, void *unused)
{
    (void)unused;
    struct buffer *buffer = object;
    mapping_drop(buffer);
    buffer->map_access = 0;
    buffer->routine = false;
    streaming_report(buffer);
    __atomic_store_n(&buffer->deleted, true, __ATOMIC_RELAXED);
    buffer_refer(&buffer, NULL);
}

void buffers_delete(struct context *context, GLsizei count, const GLuint *names, struct call call)
{
    for (GLsizei i = 0; names && i < count; i++) {
        struct buffer *buffer = names_take(&context->group->buffers, names[i]);
        if (!buffer)
            continue;
        buffer->deletion = host_callers(call.pc);
        finding_note_deletion(buffer);
        vertex_array_detach(context->vertex_array, buffer);
        feedback_detach(context->feedback, buffer);
        bindings_detach(context, buffer);
        unname_buffer(buffer, NULL);
    }
    release_unreferenced(context->group);
}

void textures_delete(struct context *context, struct names *table, GLsizei count, const GLuint *names)
{
    for (GLsizei i = 0; names && i < count; i++) {
        struct texture *texture = names[i] ? names_take(table, names[i]) : NULL;
        if (!texture)
            continue;
        framebuffer_detach(context->draw_framebuffer, texture);
        framebuffer_detach(context->read_framebuffer, texture);
        textures_detach(context, texture);
        texture_unname(texture, NULL);
    }
    release_unreferenced(context->group);
}

static void free_vertex_array(void *array, void *unused)
{
    (void)unused;
    plans_free(array);
    vertex_array_free(array);
}

void vertex_arrays_delete(struct context *context, GLsizei count, const GLuint *names)
{
    for (GLsizei i = 0; names && i < count; i++) {
        struct vertex_array *array = names[i] ? names_take(&context->vertex_arrays, names[i]) : NULL;
        if (array == context->vertex_array)
            vertex_array_bind(context, 0);
        if (array)
            free_vertex_array(array, NULL);
    }
    release_unreferenced(context->group);
}

static struct timeline *obtain_timeline(struct group *group)
{
    struct timeline *expired = timeline_expire(group);
    if (!expired)
        return timeline_create(group);
    proof_retire(group, 0);
    fences_forget(expired);
    barriers_forget(expired);
    return timeline_reuse(expired);
}

struct context *context_create(struct group *group)
{
    struct context *context = host_alloc(sizeof *context);
    context->group = group = group ? group : group_obtain();
    context->totals = host_totals();
    context->traits.uniform_alignment = context->traits.storage_alignment = 1;
    context->bindings = host_alloc(sizeof *context->bindings);
    context->units = host_alloc(sizeof *context->units);
    context->client = host_alloc(sizeof *context->client);
    context->client->pack.alignment = context->client->unpack.alignment = 4;
    context->debug_groups = host_alloc(sizeof *context->debug_groups);
    context->deferred = host_alloc(sizeof *context->deferred);
    context->command = host_alloc(sizeof *context->command);
    context->vertex_array = vertex_array_obtain(context, 0);
    feedback_bind(context, 0);
    framebuffer_bind(context, GL_FRAMEBUFFER, 0);

    bool locked = lock_take(&group->lock);
    group->follows_textures |= group->references;
    if (!group->references++) {
        group->logs = host_alloc(sizeof *group->logs);
        group->findings = host_alloc(sizeof *group->findings);
        memory_create(group, (struct cpu_observer){checks_changed, checks_touched, checks_widened});
    }
    context->timeline = obtain_timeline(group);
    *context->command = (struct command){.context = context, .timeline = context->timeline};
    if (locked)
        lock_drop(&group->lock);
    return context;
}

static void free_parts(struct context *context)
{
    while (client_state_pop(context))
        continue;
    bindings_detach(context, NULL);
    textures_detach(context, NULL);
    program_refer(&context->program, NULL);
    names_clear(&context->vertex_arrays, free_vertex_array, NULL);
    names_clear(&context->pipelines, pipeline_free, NULL);
    names_clear(&context->feedbacks, feedback_free, NULL);
    names_clear(&context->framebuffers, framebuffer_free, NULL);
    names_clear(&context->nv_fences, sync_free, NULL);
    queries_free(context);
    memory_free_deferred(context->deferred);
    ARRAY_FREE(context->command->accesses, context->command->capacity);
    ARRAY_FREE(context->command->images, context->command->image_capacity);
    host_free(context->command, sizeof *context->command);
    host_free(context->debug_groups, sizeof *context->debug_groups);
    host_free(context->client, sizeof *context->client);
    host_free(context->units, sizeof *context->units);
    host_free(context->bindings, sizeof *context->bindings);
}

void context_destroy(struct context *context)
{
    struct group *group = context->group;
    struct timeline *timeline = context->timeline;
    if (!lock_take(&group->lock))
        return;
    timeline->flushed = context_end_step(context);
    memory_compare_since(timeline, 0);
    timeline->abandoned = true;
    free_parts(context);
    host_free(context, sizeof *context);
    release_unreferenced(group);
    if (!timeline->uses) /* the timeline lasts, but has no race left to explain */
        fences_forget(timeline);
    group_release(group);
    lock_drop(&group->lock);
}

static void report_stream(void *buffer, void *unused)
{
    (void)unused;
    streaming_report(buffer);
}

void group_compare(struct group *group)
{
    mapping_conclude_all(group);
    suspicions_release(group, true);
}

void group_conclude(struct group *group)
{
    group_compare(group);
    names_visit(&group->buffers, report_stream, NULL);
    sync_report_leaks(group);
}

void group_release(struct group *group)
{
    if (--group->references)
        return;
    sync_report_leaks(group);
    names_clear(&group->syncs, sync_free, NULL);
    names_clear(&group->egl_syncs, sync_free, NULL);
    names_clear(&group->textures, texture_unname, NULL);
    names_clear(&group->renderbuffers, texture_unname, NULL);
    names_clear(&group->programs, program_unname, NULL);
    names_clear(&group->buffers, unname_buffer, NULL);
    release_unreferenced(group);
    memory_free(group);
    logs_free(group);
    suspicions_free(group);
    findings_free(group);
    while (group->timelines) {
        fences_forget(group->timelines);
        barriers_forget(group->timelines);
        timeline_free(group->timelines);
    }
    group_recycle(group);
}
