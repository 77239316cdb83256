#include "tracker/memory/mapping.h"
#include "tracker/memory/budget.h"
#include "tracker/memory/compare.h"
#include "tracker/memory/contents.h"
#include "tracker/memory/guard.h"
#include "tracker/memory/hunt.h"
#include "tracker/memory/infer.h"
#include "tracker/memory/mirror.h"
#include "tracker/memory/stand_in.h"
#include "tracker/state/gap.h"

enum { ALWAYS_WATCHED = 16 * 1024, NEAR = 1024, FREE_PROBED_MAPS = 64, QUARANTINE = 256 };

static void add_window(struct view *view, struct range window)
{
    window = range_clip(window, view->range);
    if (range_empty(window))
        return;
    struct range *last = view->windows + view->window_count;
    if (view->window_count && window.begin <= last[-1].end)
        last[-1] = range_hull(last[-1], window);
    else
        view->windows[view->window_count++] = window;
}

static void watch_whole(struct buffer *buffer, bool baseline)
{
    struct view *view = buffer->view;
    if (!mirror_create(buffer))
        return;
    add_window(view, view->range);
    view->baseline = baseline;
    if (baseline)
        mirror_take_baseline(buffer, view->range);
    else
        compare_visit_flight(buffer, view->range, mirror_refresh);
    FOR_EACH_USE (use, buffer, view->range)
        guard_use(use);
}

/* A short unsynchronized map over bytes in flight. Some programs map a whole ring for each draw: past the
 * budget, watch only where their next write goes, which is at the cursor or back at the start. */
static void watch_overlap(struct buffer *buffer, struct call call)
{
    struct view *view = buffer->view;
    uint64_t cost = lesser(buffer->log->bytes, range_size(view->range)), cursor = buffer->log->cursor;
    if (cost <= ALWAYS_WATCHED || budget_spend_bytes(buffer->group, cost)) {
        watch_whole(buffer, false);
    } else if (mirror_create(buffer)) {
        add_window(view, (struct range){view->range.begin, view->range.begin + NEAR});
        add_window(view, (struct range){cursor - lesser(cursor, NEAR), cursor + ALWAYS_WATCHED});
        compare_visit_flight(buffer, view->range, mirror_refresh);
        gap_in(buffer, UNCHECKED_PARTIAL_SWEEP, call);
    }
}

static struct view *create_view(struct command *command, struct buffer *buffer, struct range range,
                                GLbitfield access, const void *pointer)
{
    struct memory *memory = buffer->group->memory;
    struct view *view = memory->spare_view ?: host_alloc(sizeof *view);
    uint8_t *base = (uint8_t *)pointer - range.begin;
    memory->spare_view = NULL;
    *view = (struct view){base, base, range, .access = access, .stack = command_stack(command)};
    buffer_hold(&view->buffer, buffer);
    monitor_obtain(buffer);
    DL_APPEND(memory->views, view);
    return buffer->view = view;
}

static void free_view(struct view *view)
{
    struct memory *memory = view->buffer->group->memory;
    pages_free(view);
    if (view->own_pages)
        host_discard(view->own_pages, view->own_size);
    buffer_hold(&view->buffer, NULL);
    if (memory->spare_view)
        host_free(view, sizeof *view);
    else
        memory->spare_view = view;
}

static void begin_persistent(struct command *command, struct buffer *buffer)
{
    struct view *view = buffer->view;
    buffer->was_persistent = true;
    totals_add(&command->context->totals->persistent_mappings);
    host_count_live_mapping(1);
    if (range_size(view->range) < buffer->size && view->access & GL_MAP_WRITE_BIT)
        gap_in(buffer, UNCHECKED_PERSISTENT_OVERRUN, command->call);
    watch_whole(buffer, view_needs_flush(view) || !(view->access & GL_MAP_WRITE_BIT));
    guard_read_only(buffer, view->range);
}

static void begin_short(struct buffer *buffer, struct call call)
{
    struct view *view = buffer->view;
    if (UNLIKELY(site_allows(&buffer->group->sites, call, SITE_MAPS,
                             host_checks.check_reads ? FREE_PROBED_MAPS : 0)) &&
        range_size(view->range) <= MAX_STAND_IN)
        stand_in_begin(view);
    if (view->stand_in && view->access & GL_MAP_FLUSH_EXPLICIT_BIT)
        watch_whole(buffer, true);
    else if (buffer->watched && buffer->log->count && !log_is_free(buffer, view->range))
        watch_overlap(buffer, call);
}

void mapping_begin(struct command *command, struct buffer *buffer, void *pointer)
{
    bool persistent = buffer->map_access & GL_MAP_PERSISTENT_BIT;
    if (persistent)
        contents_change(buffer, buffer->mapped, NULL);
    struct view *view = create_view(command, buffer, buffer->mapped, buffer->map_access, pointer);
    if (persistent)
        begin_persistent(command, buffer);
    else
        begin_short(buffer, command->call);
    if (UNLIKELY(host_checks.check_reads) && (view->stand_in || persistent))
        guard_probe(buffer);
}

void mapping_pin(struct command *command, struct buffer *buffer, const void *memory)
{
    const GLbitfield access =
        GL_MAP_READ_BIT | GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
    struct view *view = create_view(command, buffer, buffer_range(buffer), access, memory);
    view->pinned = true;
    /* A hardware driver stops its queues whenever the protection of pinned pages changes. */
    view->spare_traps = !command->context->traits.software;
    begin_persistent(command, buffer);
}

void mapping_preset(struct buffer *buffer, uint64_t offset, const void *bytes, size_t size)
{
    struct range range = {offset, offset + size};
    pages_unseal(buffer->view, range);
    memcpy(buffer->view->base + offset, bytes, size);
    stand_in_copy_back(buffer->view, range);
    mirror_refresh(buffer, range);
}

/* Bytes written through a short map now reach the buffer. */
static void publish(struct buffer *buffer, struct range range)
{
    buffer->streamed += range_size(range);
    if (!buffer->contents) {
        contents_publish(buffer, range, NULL);
    } else if (range_size(range) <= KIB(256) || budget_spend_bytes(buffer->group, range_size(range))) {
        pages_unseal(buffer->view, range);
        contents_publish(buffer, range, buffer->view->base + range.begin);
    } else {
        contents_lose(buffer, range);
    }
}

void mapping_flush(struct context *context, struct buffer *buffer, struct range range)
{
    struct view *view = buffer->view;
    bool persistent = view->access & GL_MAP_PERSISTENT_BIT;
    infer_flush(context, buffer, range);
    if (view->window_count && !log_is_free(buffer, range))
        compare_in_flight(buffer, range);
    if (persistent ? view_needs_flush(view) : view->baseline)
        mirror_refresh(buffer, range);
    if (persistent)
        return;
    stand_in_copy_back(view, range);
    publish(buffer, range);
    view->flushed = range_hull(view->flushed, range);
}

/* Something stored past the end of the buffer. Whose store it was is not known. */
static void check_padding(struct buffer *buffer)
{
    const struct monitor *monitor = buffer->monitor;
    if (!monitor->padding || buffer->view->base != monitor->own_pages)
        return;
    const uint8_t *padding = buffer->view->base + buffer->size;
    pages_unseal(buffer->view, (struct range){buffer->size - 1, buffer->size});
    if (padding[0] || memcmp(padding, padding + 1, monitor->padding - 1) != 0)
        gap_in(buffer, UNCHECKED_PERSISTENT_OVERRUN, NO_CALL);
}

static void release_oldest(struct memory *memory)
{
    struct view *view = memory->quarantine;
    DL_DELETE(memory->quarantine, view);
    memory->quarantined--;
    free_view(view);
}

static void quarantine(struct view *view)
{
    enum { KEPT_BYTES = 64 * 1024 };
    struct memory *memory = view->buffer->group->memory;
    if (range_size(view->range) > KEPT_BYTES)
        host_discard(view->own_pages, view->own_size);
    pages_raise(view, pages_all(view), PAGE_SEALED);
    DL_APPEND(memory->quarantine, view);
    if (++memory->quarantined > QUARANTINE)
        release_oldest(memory);
}

/* `stays` says that the driver's memory stays where it is, so that a stale pointer to it can be trapped. */
static void end_view(struct buffer *buffer, bool stays)
{
    struct view *view = buffer->view;
    bool persistent = view->access & GL_MAP_PERSISTENT_BIT;
    if (persistent)
        contents_change(buffer, view->range, NULL);
    guard_end(buffer);
    if (view->stand_in)
        stand_in_end(view);
    if (persistent) {
        infer_free(view);
        host_count_live_mapping(-1);
    }
    if (persistent || view->baseline)
        mirror_free(buffer);
    DL_DELETE(buffer->group->memory->views, view);
    buffer->view = NULL;
    view->ended = true;

    if (stays && buffer->monitor->pages_refused)
        gap_in(buffer, UNCHECKED_TRAPS_REFUSED, NO_CALL);
    /* The driver may still be carrying out a write that was never settled. */
    if (view->own_pages)
        quarantine(view);
    else if (stays && !log_has_hiding(buffer) &&
             pages_raise(view, pages_inside(view, view->range), PAGE_GUARDED))
        buffer->monitor->ended = view;
    else
        free_view(view);
}

void mapping_unmap(struct context *context, struct buffer *buffer)
{
    const struct view *view = buffer->view;
    bool persistent = view->access & GL_MAP_PERSISTENT_BIT,
         explicit = view->access & GL_MAP_FLUSH_EXPLICIT_BIT;
    if (persistent)
        check_padding(buffer);
    if (view->access & GL_MAP_WRITE_BIT) {
        if (!persistent && !explicit)
            publish(buffer, view->range);
        buffer->monitor->written = explicit ? view->flushed : view->range;
    }
    end_view(buffer, persistent && context->traits.software);
}

void mapping_conclude(struct buffer *buffer)
{
    const struct view *view = buffer->view;
    if (!view_is_compared(buffer) || !host_is_mapped(view->base + view->range.begin, range_size(view->range)))
        return;
    compare_in_flight(buffer, view->range);
    check_padding(buffer);
}

void mapping_forget_ended(struct buffer *buffer)
{
    if (!buffer->monitor || LIKELY(!buffer->monitor->ended))
        return;
    free_view(buffer->monitor->ended);
    buffer->monitor->ended = NULL;
}

void mapping_drop(struct buffer *buffer)
{
    mapping_forget_ended(buffer);
    mapping_conclude(buffer);
    if (buffer->view)
        end_view(buffer, false);
}

void mapping_free_all(struct group *group)
{
    while (group->memory->quarantine)
        release_oldest(group->memory);
    host_free(group->memory->spare_view, sizeof(struct view));
}

static bool is_small(const struct buffer *buffer)
{
    return buffer->size < ALWAYS_GUARDED;
}

bool mapping_wants_pages(const struct context *context, struct buffer *buffer)
{
    enum { MAX_SMALL_PAGED = 1024 }; /* each wastes up to two pages */
    if (!context->traits.software || !buffer || !(buffer->flags & GL_MAP_PERSISTENT_BIT) ||
        monitor_obtain(buffer)->own_pages)
        return false;
    buffer->monitor->pages_refused =
        is_small(buffer) && context->group->memory->small_paged >= MAX_SMALL_PAGED;
    return !buffer->monitor->pages_refused;
}

void mapping_has_pages(struct buffer *buffer, const void *pages, size_t size)
{
    if (!buffer || !buffer->immutable || monitor_obtain(buffer)->own_pages || size < buffer->size)
        return;
    buffer->group->memory->small_paged += is_small(buffer);
    buffer->monitor->own_pages = pages;
    buffer->monitor->padding = size - buffer->size;
}

void mapping_release_pages(struct buffer *buffer)
{
    buffer->group->memory->small_paged -= buffer->monitor->own_pages && is_small(buffer);
}
