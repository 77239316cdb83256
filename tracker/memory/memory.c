#include "tracker/memory/memory.h"
#include "tracker/memory/budget.h"
#include "tracker/memory/compare.h"
#include "tracker/memory/contents.h"
#include "tracker/memory/fault.h"
#include "tracker/memory/flight.h"
#include "tracker/memory/gpu_write.h"
#include "tracker/memory/guard.h"
#include "tracker/memory/hunt.h"
#include "tracker/memory/infer.h"
#include "tracker/memory/mapping.h"
#include "tracker/memory/mirror.h"
#include "tracker/memory/sparse.h"
#include "tracker/memory/stand_in.h"
#include "tracker/memory/store.h"
#include "tracker/order/fences.h"
#include "tracker/state/gap.h"

void memory_create(struct group *group, struct cpu_observer observer)
{
    group->memory = host_alloc(sizeof *group->memory);
    group->memory->observer = observer;
    group->memory->on_fault = fault_on_view;
    budget_fill(group);
}

void memory_free(struct group *group)
{
    mapping_free_all(group);
    host_free(group->memory, sizeof *group->memory);
}

void memory_free_deferred(struct deferred *deferred)
{
    gpu_write_free_deferred(deferred);
    ARRAY_FREE(deferred->looks, deferred->look_capacity);
    host_free(deferred, sizeof *deferred);
}

/* With no mapping to look at, the last range that was mapped for writing stands for what a shader reads. */
static OUT_OF_LINE bool narrow_to_written(struct access *access)
{
    struct buffer *buffer = access->buffer;
    struct range range = piece_range(&access->piece),
                 written = buffer->monitor ? buffer->monitor->written : (struct range){0};
    access->origin.flags = ACCESS_LIKELY | USE_WHOLE;
    access->origin.shape = NULL;
    if (!buffer->watched) {
        access->piece = piece_of(range_contains(range, written) && !range_empty(written) ? written : range);
        return true;
    }
    access->piece = piece_of(range_clip(range, written));
    if (access->piece.length && range_contains(written, buffer_range(buffer)))
        gap_in(buffer, UNCHECKED_UNKNOWN_RANGE, access->origin.call);
    if (access->piece.length && range_contains(range, written))
        buffer->monitor->written = (struct range){0};
    return access->piece.length;
}

static OUT_OF_LINE void change_contents(struct access *access)
{
    struct range range = piece_range(&access->piece);
    store_before_write(access->buffer, range, access->origin.call);
    if (access->origin.role != ROLE_UPLOAD && access->origin.role != ROLE_COPY_TARGET &&
        access->origin.role != ROLE_CLEAR)
        contents_lose(access->buffer, range);
    else
        contents_change(access->buffer, range, access->data);
}

static ALWAYS_INLINE void record_unwatched(struct timeline *timeline, struct access *access)
{
    if (!(access->buffer->flags & (GL_MAP_READ_BIT | GL_MAP_WRITE_BIT))) /* it can never be mapped */
        return;
    if (access->origin.flags & ACCESS_WRITES)
        access->origin.flags |= USE_UNSETTLED;
    else if (access->bound)
        narrow_to_written(access);
    if (access->piece.index_count && !access->index_buffer) {
        log_lose(access->buffer, timeline);
        return;
    }
    if (access->piece.mask && !access->piece.index_count) /* only an index buffer could bring it back */
        access->origin.flags |= ACCESS_LIKELY | USE_WHOLE;
    contents_release_access(access);
    log_note(timeline, access);
}

ALWAYS_INLINE void memory_record(struct command *command, struct access *access)
{
    struct context *context = command->context;
    struct buffer *buffer = access->buffer;
    bool writes = access->origin.flags & ACCESS_WRITES;
    if (UNLIKELY(writes))
        change_contents(access);
    if (!buffer->watched) {
        record_unwatched(command->timeline, access);
        return;
    }
    struct range range = piece_range(&access->piece);
    if (UNLIKELY(host_checks.serialize || host_checks.check_reads || hunt_is_on(buffer)))
        context->afterwork = true;
    if (UNLIKELY(pages_unseal(buffer->view, range)))
        gpu_write_reseal_later(context, buffer, range);
    if (UNLIKELY(host_checks.thorough))
        stand_in_copy_back(buffer->view, range);
    if (UNLIKELY(writes))
        gpu_write_record(command, access);
    else if (access->bound && view_is_compared(buffer))
        infer_bind(command, access, false);
    else if (!access->bound || narrow_to_written(access))
        flight_add(command, access);
    if (UNLIKELY(context->group->memory->unprobed))
        context->afterwork = true;
}

void memory_after_command(struct context *context, struct call call)
{
    gpu_write_settle(context, call);
    if (host_checks.serialize && !timeline_may_stall(context->timeline))
        host_finish(context, false);
    hunt_rearm(context);
}

void memory_end_step(struct context *context)
{
    infer_end_step(context);
    mapping_end_step(context->group);
    budget_earn_bytes(context->group);
}

void memory_before_swap(const struct timeline *timeline)
{
    for (struct use *use = log_latest(timeline); use && !fences_cover(timeline, use->moment.command);
         use = log_earlier(use)) {
        uint32_t age = fences_swaps_since(timeline, use->moment);
        if (age >= UNFENCED_FRAMES)
            break;
        if (age == UNFENCED_FRAMES - 1)
            compare_use(use);
    }
}

void memory_compare_since(const struct timeline *timeline, uint64_t command)
{
    for (struct use *use = log_latest(timeline); use && use->moment.command > command; use = log_earlier(use))
        compare_use(use);
}

void memory_retire(struct use *use, uint64_t blocked_ns)
{
    struct buffer *buffer = use->buffer;
    struct range range = use->range;
    unsigned flags = use->origin.flags;
    if (flags & USE_UNSETTLED)
        gpu_write_absorb(use);
    else if ((flags & (ACCESS_LIKELY | USE_WHOLE)) == ACCESS_LIKELY)
        infer_retire(use);
    else
        compare_use(use);
    if (blocked_ns && buffer->monitor->last_wait != use->timeline->proven) {
        buffer->monitor->last_wait = use->timeline->proven;
        buffer->monitor->blocked_ns += blocked_ns;
    }
    log_remember_retired(use);
    guard_remove(use);
    /* The program may free its pinned memory now, before it deletes the buffer. */
    if (buffer->view && (buffer->view->pinned || !hunt_is_on(buffer)) &&
        pages_count(buffer->view, PAGE_HUNTED))
        pages_open(buffer->view, pages_touching(buffer->view, range), 1 << PAGE_HUNTED);
    if (flags & ACCESS_WRITES)
        guard_read_only(buffer, range);
}

void memory_synchronize(struct command *command, struct buffer *buffer, struct range range, GLbitfield access)
{
    const GLbitfield invalidates = GL_MAP_INVALIDATE_RANGE_BIT | GL_MAP_INVALIDATE_BUFFER_BIT;
    bool unsynchronized = access & GL_MAP_UNSYNCHRONIZED_BIT;
    struct monitor *monitor = monitor_obtain(buffer);
    if (!unsynchronized) {
        if (buffer->view)
            compare_in_flight(buffer, buffer->view->range);
        contents_change(buffer, (struct range){0}, NULL); /* indices in flight may change now */
        flight_clear(buffer,
                     (access & invalidates) == GL_MAP_INVALIDATE_RANGE_BIT ? range : buffer_range(buffer));
    }
    if (!buffer->watched && (unsynchronized || access & GL_MAP_PERSISTENT_BIT) &&
        !log_watch(buffer, contents_still_hold))
        gap_in(buffer, UNCHECKED_HISTORY, command->call);
    if (unsynchronized && !buffer->view)
        gpu_write_settle_unmapped(command->context, buffer, range, command->call);
    if (unsynchronized && access & GL_MAP_INVALIDATE_BUFFER_BIT) {
        monitor->discarded = buffer->group->commands;
        log_close(buffer, NULL);
    }
}

void memory_drop_store(struct buffer *buffer, uint64_t size)
{
    mapping_drop(buffer);
    flight_clear_all(buffer);
    if (buffer->log)
        buffer->log->cursor = 0;
    if (!buffer->monitor)
        return;
    buffer->monitor->written = buffer->monitor->shader_written = (struct range){0};
    if (size != buffer->size)
        mirror_free(buffer);
}

void memory_release(struct buffer *buffer)
{
    memory_drop_store(buffer, 0);
    contents_free(buffer);
    log_free(buffer);
    if (!buffer->monitor)
        return;
    hunt_free(buffer);
    sparse_stop(buffer);
    store_release(buffer);
    host_free(buffer->monitor, sizeof *buffer->monitor);
    buffer->monitor = NULL;
}
