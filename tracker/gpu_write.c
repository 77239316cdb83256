#include "tracker/gpu_write.h"
#include "tracker/compare.h"
#include "tracker/flight.h"
#include "tracker/guard.h"
#include "tracker/history.h"
#include "tracker/indices.h"
#include "tracker/infer.h"
#include "tracker/mapping.h"
#include "tracker/mirror.h"
#include "tracker/stale.h"

static bool may_finish(struct context *context, struct call call, uint64_t bytes)
{
    enum { FREE_SMALL = 128, FREE_LARGE = 4 };
    return !timeline_may_stall(context->timeline) &&
           site_allows(context->group, call, SITE_FINISHES, bytes <= MIB(4) ? FREE_SMALL : FREE_LARGE);
}

static void add_pending(struct context *context, struct buffer *buffer, struct range range, uint64_t serial,
                        bool paid)
{
    if (!ARRAY_RESERVE(context->pending_writes, context->pending_capacity, context->pending_count + 1))
        return;
    struct pending_write *pending = &context->pending_writes[context->pending_count++];
    *pending = (struct pending_write){.range = range, .serial = serial, .paid = paid};
    buffer_refer(&pending->buffer, buffer);
    context->afterwork = true;
}

void gpu_write_reseal_later(struct context *context, struct buffer *buffer, struct range range)
{
    add_pending(context, buffer, range, UINT64_MAX, false);
}

static bool is_readback(const struct use *use)
{
    const struct buffer *buffer = use->buffer;
    return buffer->mapping->access & GL_MAP_READ_BIT && use->origin.role != ROLE_UPLOAD &&
           range_overlaps(use->range, buffer->mapping->range);
}

static void expect_barrier(struct use *use)
{
    use->needs_barrier = is_readback(use) && !(use->buffer->mapping->access & GL_MAP_COHERENT_BIT);
    use->barrier_step = 0;
    use->batch->timeline->awaiting_barrier |= use->needs_barrier;
}

void gpu_write_record(struct context *context, struct buffer *buffer, const struct access *access)
{
    struct range range = piece_range(&access->piece);
    struct access unsettled = *access;
    unsettled.origin.flags |= USE_UNSETTLED;
    stale_end(buffer);
    if (access->origin.role != ROLE_UPLOAD)
        indices_overwritten(buffer, range, NULL);
    if (buffer->watch == WATCH_HISTORY)
        history_record(context, buffer, &unsettled);
    if (buffer->watch != WATCH_FLIGHT)
        return;

    bool inferred = access->origin.flags & USE_INFERRED;
    bool visible = buffer->mapping->window_count && range_overlaps(range, buffer->mapping->range);
    bool settles = visible && may_finish(context, access->origin.call, range_size(range));
    bool doubted = inferred && !settles && !range_overlaps(range, buffer->flight->shader_written);
    if (inferred && (settles || doubted))
        infer_bind(context, buffer, &access->origin, range, settles);
    else if (visible && !(buffer->mapping->access & GL_MAP_WRITE_BIT) && settles)
        compare_range(buffer, range);
    if (doubted)
        unsettled.origin.flags |= USE_DOUBTED;

    struct use *use = flight_add(context, buffer, &unsettled);
    if (!doubted || !use->reuses)
        guard_open(buffer, range);
    if (!inferred || !(settles || doubted))
        expect_barrier(use);
    if (settles)
        add_pending(context, buffer, range, use->serial - 1, true);
    else if (visible)
        host_unchecked(UNCHECKED_GPU_WRITE);
}

static void note_readback(const struct use *use, bool guarded)
{
    if (!guarded && is_readback(use))
        host_unchecked(UNCHECKED_READBACK);
}

/* The first stretch of `range` in which every 16 bytes hold a change, as a filled array does. */
static struct range next_filled(const struct buffer *buffer, struct range range)
{
    enum { ELEMENT = 16 };
    uint64_t begin = mirror_first_change(buffer, range), end = begin;
    while (end < range.end &&
           mirror_first_change(buffer, (struct range){end, lesser(end + ELEMENT, range.end)}) != UINT64_MAX)
        end += ELEMENT;
    return begin == UINT64_MAX ? (struct range){0}
                               : mirror_changes(buffer, (struct range){begin, lesser(end, range.end)});
}

/* Replaces a binding that a shader may have written by the bytes that it did write. */
static void settle_binding(struct use *binding)
{
    struct buffer *buffer = binding->buffer;
    struct timeline *timeline = binding->batch->timeline;
    struct moment moment = binding->batch->moment;
    struct access access = {.origin = binding->origin};
    const struct stack *stack = binding->stack;
    struct range changes = mirror_changes(buffer, binding->range);
    flight_remove(binding);
    if (range_empty(changes))
        return;
    buffer->flight->shader_written = range_hull(buffer->flight->shader_written, changes);
    access.origin.flags = USE_WRITES | USE_INFERRED;

    enum { MAX_FILLED = 16 };
    struct range runs[MAX_FILLED];
    size_t count = 0;
    for (struct range rest = changes, run;
         count < MAX_FILLED && !range_empty(run = next_filled(buffer, rest)); rest.begin = run.end) {
        runs[count] = range_clip((struct range){run.begin & ~UINT64_C(3), (run.end + 3) & ~UINT64_C(3)},
                                 buffer->mapping->range);
        count += guard_has_page(buffer, runs[count]);
    }
    struct use *use = infer_add_changes(timeline, moment, buffer, &access.origin, stack, changes);
    if (use)
        expect_barrier(use);
    bool guarded = false;
    for (size_t i = 0; i < count; i++) {
        access.piece = piece_of(runs[i]);
        struct use *filled = flight_insert(timeline, moment, buffer, &access, stack);
        guarded |= buffer->mapping->access & GL_MAP_READ_BIT && guard_write(filled);
    }
    if (use)
        note_readback(use, guarded);
}

static struct use *first_unsettled(const struct buffer *buffer, struct range range,
                                   const struct timeline *timeline)
{
    FOR_EACH_USE (use, &buffer->flight->tree, range)
        if (use->origin.flags & USE_UNSETTLED && use->batch->timeline == timeline)
            return use;
    return NULL;
}

static void settle(struct context *context, const struct pending_write *pending)
{
    struct buffer *buffer = pending->buffer;
    for (struct use *use; (use = first_unsettled(buffer, pending->range, context->timeline));) {
        if (use->origin.flags & USE_INFERRED && use->serial > pending->serial && !use->reuses) {
            settle_binding(use);
            continue;
        }
        gpu_write_absorb(use);
        if (use->origin.flags & USE_INFERRED) /* an earlier one, past the budget: what it wrote is lost */
            flight_remove(use);
        else
            flight_set_flags(use, USE_WRITES);
    }
    FOR_EACH_USE (use, &buffer->flight->tree, pending->range) {
        bool earlier = use->serial <= pending->serial;
        if (earlier && (use->origin.flags == USE_WRITES || use->armed))
            compare_use(use); /* protection would hide what changed while its pages were open */
        if (use->origin.flags == USE_WRITES)
            note_readback(use, guard_write(use) || earlier);
        else if (use->armed)
            guard_write(use);
    }
}

void gpu_write_settle(struct context *context, struct call call)
{
    bool paid = false, barrier = false;
    for (uint32_t i = 0; i < context->pending_count; i++) {
        paid |= context->pending_writes[i].paid;
        barrier |= !(context->pending_writes[i].buffer->mapping->access & GL_MAP_COHERENT_BIT);
    }
    paid = paid || (context->pending_count && may_finish(context, call, 0));
    if (paid)
        host_finish(context, barrier);
    for (uint32_t i = 0; i < context->pending_count; i++) {
        struct pending_write *pending = &context->pending_writes[i];
        if (!paid)
            host_unchecked(UNCHECKED_GPU_WRITE);
        else if (pending->buffer->mapping->window_count)
            settle(context, pending);
        buffer_refer(&pending->buffer, NULL);
    }
    context->pending_count = 0;
}

void gpu_write_settle_unmapped(struct context *context, struct buffer *buffer, struct range range,
                               struct call call)
{
    if (!buffer->flight->shadows)
        return;
    FOR_EACH_USE (use, &buffer->flight->tree, range) /* only its own context could finish it */
        if (use->origin.flags & USE_UNSETTLED && use->batch->timeline != context->timeline)
            host_unchecked(UNCHECKED_GPU_WRITE);
    if (!first_unsettled(buffer, range, context->timeline))
        return;
    if (!may_finish(context, call, 0)) {
        host_unchecked(UNCHECKED_GPU_WRITE);
        return;
    }
    host_finish(context, false);
    FOR_EACH_USE (use, &buffer->flight->tree, buffer_range(buffer))
        if (use->origin.flags & USE_UNSETTLED && use->batch->timeline == context->timeline)
            flight_set_flags(use, use->origin.flags & USE_INFERRED ? USE_INFERRED | USE_WHOLE : USE_WRITES);
}

enum { MAX_WRITERS = 8 };

struct writers {
    struct proven_site sites[MAX_WRITERS];
    size_t count;
};

static void add_writer(struct writers *writers, const struct origin *origin, uint64_t step)
{
    if (!(origin->flags & USE_WRITES) || origin->role == ROLE_UPLOAD)
        return;
    size_t at = 0;
    while (at < writers->count && writers->sites[at].pc != origin->call.pc)
        at++;
    if (at == MAX_WRITERS)
        return;
    writers->sites[at] = (struct proven_site){origin->call.pc, greater(step, writers->sites[at].step)};
    writers->count = greater(writers->count, at + 1);
}

void gpu_write_observed(struct context *context, struct buffer *buffer)
{
    struct writers writers = {0};
    FOR_EACH_USE (use, &buffer->flight->tree, buffer_range(buffer))
        if (use->batch->timeline == context->timeline)
            add_writer(&writers, &use->origin, use->batch->moment.step);
    for (uint32_t i = 0; buffer->history && i < buffer->history->capacity; i++) {
        const struct past_use *past = &buffer->history->uses[i];
        if (past->timeline == context->timeline && history_is_pending(past))
            add_writer(&writers, &past->access.origin, past->moment.step);
    }
    if (writers.count) /* later commands from the same sites are not covered */
        context_end_step(context);
    for (size_t i = 0; i < writers.count; i++)
        timeline_prove_site(context->timeline, writers.sites[i].step, writers.sites[i].pc);
}

void gpu_write_absorb(struct use *use)
{
    struct buffer *buffer = use->buffer;
    if (!(use->origin.flags & USE_DOUBTED)) {
        mirror_refresh(buffer, use->range);
        return;
    }
    FOR_EACH_USE (other, &buffer->flight->tree, use->range)
        if (!(other->origin.flags & USE_UNSETTLED)) {
            compare_use(other);
            mirror_refresh(buffer, range_clip(other->range, use->range));
        }
}
