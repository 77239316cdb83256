#include "tracker/memory/gpu_write.h"
#include "tracker/memory/budget.h"
#include "tracker/memory/compare.h"
#include "tracker/memory/flight.h"
#include "tracker/memory/guard.h"
#include "tracker/memory/infer.h"
#include "tracker/memory/mirror.h"
#include "tracker/memory/probe.h"
#include "tracker/memory/stand_in.h"
#include "tracker/state/gap.h"

struct pending_write {
    struct buffer *buffer;
    struct range range;
    uint64_t earlier; /* uses with later numbers are this command's */
    enum finish { FINISH_UNPAID, FINISH_PAID /* the budget has allowed it */, FINISH_IF_CPU_WRITES } finish;
};

static bool may_finish(struct context *context, struct call call, uint64_t bytes)
{
    enum { FREE_SMALL = 128, FREE_LARGE = 4 };
    return !timeline_may_stall(context->timeline) &&
           (host_checks.thorough || site_allows(&context->group->sites, call, SITE_FINISHES,
                                                bytes <= MIB(4) ? FREE_SMALL : FREE_LARGE));
}

/* Where that stalls no GPU, each frame may have a few more, for writes that are certain or to be expected. */
static bool frame_may_finish(const struct command *command, const struct access *access)
{
    const struct buffer *buffer = access->buffer;
    bool expected = !(access->origin.flags & ACCESS_LIKELY) || !(buffer->view->access & GL_MAP_WRITE_BIT) ||
                    !range_empty(buffer->monitor->shader_written);
    return expected && buffer->group->memory->writer != WRITER_GPU &&
           !timeline_may_stall(command->timeline) && budget_spend_finish(buffer->group, access->piece.length);
}

bool gpu_write_may_watch(const struct command *command, const struct access *access)
{
    return access->origin.flags & ACCESS_WRITES && view_is_compared(access->buffer) &&
           frame_may_finish(command, access);
}

enum { BEING_WATCHED = USE_UNSETTLED | USE_WHOLE };

void gpu_write_hide(struct command *command, const struct access *access)
{
    struct access mark = {access->buffer, access->origin, .piece = piece_of(piece_range(&access->piece))};
    mark.origin.flags = BEING_WATCHED;
    access->buffer->group->memory->gpu_writes++;
    if (view_is_compared(access->buffer) && mark.piece.length)
        log_add(command->timeline, command->timeline->now, &mark, command_stack(command));
}

void gpu_write_unhide(const struct command *command)
{
    for (struct use *use; (use = log_latest(command->timeline)) && use->origin.flags == BEING_WATCHED;)
        guard_remove(use);
}

static bool must_finish_readback(const struct context *context)
{
    return context->traits.software || context->group->memory->writer != WRITER_GPU || host_checks.thorough;
}

/* Unless the memory is plainly a GPU's, the first readback is finished with its pages sealed, to see. */
static void guess_writer(struct memory *memory, const struct view *view, bool sealed)
{
    if (memory->writer == WRITER_UNKNOWN)
        memory->writer = host_memory_kind(view->driver_base + view->range.begin) == MEMORY_OF_GPU
                             ? WRITER_GPU
                             : WRITER_UNTRIED;
    if (sealed && memory->writer < WRITER_GPU)
        memory->writer++;
}

static void add_pending(struct context *context, struct buffer *buffer, struct range range, uint64_t earlier,
                        enum finish finish)
{
    if (!ARRAY_RESERVE(context->deferred->writes, context->deferred->write_capacity,
                       context->deferred->write_count + 1))
        return;
    struct pending_write *pending = &context->deferred->writes[context->deferred->write_count++];
    *pending = (struct pending_write){.range = range, .earlier = earlier, .finish = finish};
    buffer_refer(&pending->buffer, buffer);
    context->afterwork = true;
}

void gpu_write_reseal_later(struct context *context, struct buffer *buffer, struct range range)
{
    if (must_finish_readback(context) || pages_count(buffer->view, PAGE_SEALED))
        add_pending(context, buffer, range, UINT64_MAX,
                    must_finish_readback(context) && !timeline_may_stall(context->timeline) ? FINISH_PAID
                                                                                            : FINISH_UNPAID);
}

bool gpu_write_is_readback(const struct use *use)
{
    const struct buffer *buffer = use->buffer;
    return view_access(buffer) & GL_MAP_READ_BIT && use->origin.role != ROLE_UPLOAD &&
           range_overlaps(use->range, buffer->view->range);
}

void gpu_write_record(struct command *command, struct access *access)
{
    struct buffer *buffer = access->buffer;
    struct range range = piece_range(&access->piece);
    bool likely = access->origin.flags & ACCESS_LIKELY;
    bool visible = view_is_compared(buffer) && range_overlaps(range, buffer->view->range);
    struct context *context = command->context;
    bool probed = visible && !likely && buffer->view->access & GL_MAP_READ_BIT &&
                  access->origin.role != ROLE_UPLOAD && probe_covers(buffer->view, range);
    if (visible && !context->traits.software)
        guess_writer(buffer->group->memory, buffer->view, probed);
    buffer->group->memory->gpu_writes++;
    budget_earn_loads(buffer->group);
    bool needs_finish = !probed || must_finish_readback(context);
    bool settles = visible && needs_finish &&
                   (probed ? !timeline_may_stall(context->timeline)
                           : command->watched || may_finish(context, command->call, range_size(range)) ||
                                 frame_may_finish(command, access));
    bool doubted = likely && !settles &&
                   (view_access(buffer) & (GL_MAP_READ_BIT | GL_MAP_WRITE_BIT)) != GL_MAP_READ_BIT &&
                   !range_overlaps(range, buffer->monitor->shader_written);
    if (likely && visible && (settles || doubted))
        infer_bind(command, access, settles);
    else if (settles && !(buffer->view->access & GL_MAP_WRITE_BIT))
        compare_range(buffer, range);
    access->origin.flags |= USE_UNSETTLED | (doubted ? USE_DOUBTED : 0);

    struct use *use = flight_add(command, access);
    if (!doubted || !use->repeats)
        guard_open(buffer, range);
    if (settles)
        add_pending(command->context, buffer, range, use->moment.command - 1, FINISH_PAID);
    else if (!needs_finish)
        add_pending(command->context, buffer, range, use->moment.command - 1, FINISH_IF_CPU_WRITES);
    else if (visible)
        gap_in(buffer, UNCHECKED_GPU_WRITE, command->call);
    view_probe_later(buffer->view, range);
    if (probed && !context->traits.software && buffer->group->memory->writer != WRITER_CPU)
        probe_arm(buffer->group);
}

static void note_readback(const struct use *use, bool guarded)
{
    if (!guarded && gpu_write_is_readback(use) && !probe_covers(use->buffer->view, use->range))
        gap_in(use->buffer, UNCHECKED_READBACK, use->origin.call);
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

/* Whether nothing but its own command can have changed the bytes of a binding. */
static bool has_one_writer(const struct use *binding)
{
    const struct buffer *buffer = binding->buffer;
    FOR_EACH_USE (other, buffer, binding->range)
        if (other != binding && use_hides(other))
            return false;
    return !(buffer->view->access & GL_MAP_WRITE_BIT) && !buffer->group->unseen_uses && !host_calls_unseen &&
           binding->origin.role != ROLE_IMAGE;
}

/* A shader stores whole words. */
static struct range whole_words(const struct view *view, struct range bytes)
{
    return range_clip((struct range){bytes.begin & ~UINT64_C(3), (bytes.end + 3) & ~UINT64_C(3)},
                      view->range);
}

static void mark_whole_words(struct piece *piece)
{
    for (size_t i = 0; piece->mask && piece->begin % 4 == 0 && i < (piece->length + 7) / 8; i++)
        piece->mask[i] = (piece->mask[i] & 0x0f ? 0x0f : 0) | (piece->mask[i] & 0xf0 ? 0xf0 : 0);
}

/* Replaces a binding that a shader may have written by the bytes that it did write. */
static void settle_binding(struct use *binding)
{
    struct buffer *buffer = binding->buffer;
    struct timeline *timeline = binding->timeline;
    struct moment moment = binding->moment;
    struct access access = {.buffer = buffer, .origin = binding->origin};
    const struct stack *stack = binding->stack;
    struct range changes = mirror_changes(buffer, binding->range);
    bool proven = has_one_writer(binding);
    guard_remove(binding);
    if (range_empty(changes))
        return;
    buffer->monitor->shader_written = range_hull(buffer->monitor->shader_written, changes);
    access.origin.flags = ACCESS_WRITES | ACCESS_LIKELY;

    enum { MAX_FILLED = 16 };
    struct range runs[MAX_FILLED];
    size_t count = 0;
    for (struct range rest = changes, run;
         count < MAX_FILLED && !range_empty(run = next_filled(buffer, rest)); rest.begin = run.end) {
        runs[count] = whole_words(buffer->view, run);
        count += guard_has_page(buffer, runs[count]);
    }
    struct use *use = infer_add_changes(timeline, moment, buffer, &access.origin, stack,
                                        proven ? whole_words(buffer->view, changes) : changes);
    if (use && proven) {
        mark_whole_words(use->pieces);
        log_set_flags(use, ACCESS_WRITES);
    }
    bool guarded = false;
    for (size_t i = 0; i < count; i++) {
        access.piece = piece_of(runs[i]);
        struct use *filled = log_add(timeline, moment, &access, stack);
        guarded |= buffer->view->access & GL_MAP_READ_BIT && guard_write(filled);
    }
    if (use)
        note_readback(use, guarded);
}

static struct use *first_unsettled(const struct buffer *buffer, struct range range,
                                   const struct timeline *timeline)
{
    FOR_EACH_USE (use, buffer, range)
        if (use->origin.flags & USE_UNSETTLED && use->timeline == timeline)
            return use;
    return NULL;
}

static void settle(struct context *context, const struct pending_write *pending)
{
    struct buffer *buffer = pending->buffer;
    stand_in_refresh(buffer->view, pending->range);
    view_probe_later(buffer->view, pending->range);
    for (struct use *use; (use = first_unsettled(buffer, pending->range, context->timeline));) {
        if (use->origin.flags & ACCESS_LIKELY && use->moment.command > pending->earlier && !use->repeats) {
            settle_binding(use);
            continue;
        }
        gpu_write_absorb(use);
        if (use->origin.flags & ACCESS_LIKELY) /* an earlier one, past the budget: what it wrote is lost */
            guard_remove(use);
        else
            log_set_flags(use, ACCESS_WRITES);
    }
    FOR_EACH_USE (use, buffer, pending->range) {
        bool earlier = use->moment.command <= pending->earlier;
        if (earlier && (use->origin.flags == ACCESS_WRITES || use->protected))
            compare_use(use); /* protection would hide what changed while its pages were open */
        if (use->origin.flags == ACCESS_WRITES)
            note_readback(use, guard_write(use) || earlier);
        else if (use->protected)
            guard_write(use);
    }
}

void gpu_write_settle(struct context *context, struct call call)
{
    struct memory *memory = context->group->memory;
    bool paid = false, wanted = false, barrier = false;
    bool cpu_wrote = memory->writer == WRITER_CPU && !timeline_may_stall(context->timeline);
    for (uint32_t i = 0; i < context->deferred->write_count; i++) {
        enum finish finish = context->deferred->writes[i].finish;
        paid |= finish == FINISH_PAID || (finish == FINISH_IF_CPU_WRITES && cpu_wrote);
        wanted |= finish == FINISH_UNPAID;
        barrier |= !(view_access(context->deferred->writes[i].buffer) & GL_MAP_COHERENT_BIT);
    }
    paid = paid || (wanted && may_finish(context, call, 0));
    if (paid)
        host_finish(context, barrier);
    /* The command's own writes come first: sealing again would take them for earlier ones. */
    for (uint32_t count = context->deferred->write_count, i = 0; i < 2 * count; i++) {
        struct pending_write *pending = &context->deferred->writes[i % count];
        if ((pending->earlier == UINT64_MAX) != (i >= count))
            continue;
        if (!paid && pending->finish == FINISH_IF_CPU_WRITES && memory->writer != WRITER_CPU)
            memory->unfinished_readback = greater(memory->unfinished_readback, pending->earlier + 1);
        else if (!paid)
            gap_in(pending->buffer, UNCHECKED_GPU_WRITE, call);
        else if (view_is_compared(pending->buffer))
            settle(context, pending);
        buffer_refer(&pending->buffer, NULL);
    }
    context->deferred->write_count = 0;
}

void gpu_write_settle_unmapped(struct context *context, struct buffer *buffer, struct range range,
                               struct call call)
{
    if (!log_has_hiding(buffer))
        return;
    FOR_EACH_USE (use, buffer, range) /* only its own context could finish it */
        if (use->origin.flags & USE_UNSETTLED && use->timeline != context->timeline)
            gap_in(buffer, UNCHECKED_GPU_WRITE, call);
    if (!first_unsettled(buffer, range, context->timeline))
        return;
    if (!may_finish(context, call, 0)) {
        gap_in(buffer, UNCHECKED_GPU_WRITE, call);
        return;
    }
    host_finish(context, false);
    FOR_EACH_USE (use, buffer, buffer_range(buffer))
        if (use->origin.flags & USE_UNSETTLED && use->timeline == context->timeline)
            log_set_flags(use, use->origin.flags & ACCESS_LIKELY ? ACCESS_LIKELY | USE_WHOLE : ACCESS_WRITES);
}

void gpu_write_free_deferred(struct deferred *deferred)
{
    ARRAY_FREE(deferred->writes, deferred->write_capacity);
}

void gpu_write_absorb(struct use *use)
{
    struct buffer *buffer = use->buffer;
    stand_in_refresh(buffer->view, use->range);
    if (!(use->origin.flags & USE_DOUBTED)) {
        mirror_refresh(buffer, use->range);
        return;
    }
    FOR_EACH_USE (other, buffer, use->range)
        if (!(other->origin.flags & USE_UNSETTLED)) {
            compare_use(other);
            mirror_refresh(buffer, range_clip(other->range, use->range));
        }
}
