#include "tracker/memory/mapping.h"
#include "tracker/memory/block.h"
#include "tracker/memory/budget.h"
#include "tracker/memory/compare.h"
#include "tracker/memory/contents.h"
#include "tracker/memory/guard.h"
#include "tracker/memory/infer.h"
#include "tracker/memory/mirror.h"
#include "tracker/memory/probe.h"
#include "tracker/memory/sparse.h"
#include "tracker/memory/stand_in.h"
#include "tracker/memory/store.h"
#include "tracker/state/gap.h"

enum { ALWAYS_WATCHED = 16 * 1024, NEAR = 1024, FIRST_SEALED_MAPS = 8, FIRST_PROBED_MAPS = 64 };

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
    view->windows[view->window_count++] = view->present;
    view->baseline = baseline;
    if (baseline)
        mirror_take_baseline(buffer, view->range);
    else
        compare_visit_flight(buffer, view->range, mirror_refresh);
    FOR_EACH_USE (use, buffer, view->present)
        guard_use(use);
}

/* A short unsynchronized map over bytes in flight. Some programs map a whole ring for each draw: with no
 * stand-in and past the budget, watch only where their next write goes, which is at the cursor or back at the
 * start. */
static void watch_overlap(struct buffer *buffer, struct call call)
{
    struct view *view = buffer->view;
    uint64_t cost = lesser(buffer->log->bytes, range_size(view->range)), cursor = buffer->log->cursor;
    if (view->stand_in || cost <= ALWAYS_WATCHED || budget_spend_bytes(buffer->group, cost)) {
        watch_whole(buffer, false);
    } else if (mirror_create(buffer)) {
        add_window(view, (struct range){view->range.begin, view->range.begin + NEAR});
        add_window(view, (struct range){cursor - lesser(cursor, NEAR), cursor + ALWAYS_WATCHED});
        compare_visit_flight(buffer, view->range, mirror_refresh);
        gap_in(buffer, UNCHECKED_PARTIAL_SWEEP, call);
    }
}

/* The program's stores reach the driver only as commands are seen to use them, so this is for --thorough. */
static bool begin_persistent_stand_in(struct view *view)
{
    struct group *group = view->buffer->group;
    if (!host_checks.thorough || host_calls_unseen || group->unseen_uses || log_has_hiding(view->buffer) ||
        !stand_in_begin(view, true))
        return false;
    group->memory->persistent_stand_ins++;
    return true;
}

static void begin_persistent(struct command *command, struct buffer *buffer)
{
    struct view *view = buffer->view;
    buffer->was_persistent = true;
    totals_add(&command->context->totals->persistent_mappings);
    host_count_live_mapping(1);
    if (!view->pinned && !store_begin(view, command->call) && !begin_persistent_stand_in(view) &&
        view->access & GL_MAP_WRITE_BIT)
        gap_in(buffer, UNCHECKED_PERSISTENT_OVERRUN, command->call);
    watch_whole(buffer, view_needs_flush(view) || !(view->access & GL_MAP_WRITE_BIT));
    guard_read_only(buffer, view->range);
}

/* Returns whether --check-reads is to look at this map. */
static bool begin_short(struct buffer *buffer, struct call call)
{
    struct view *view = buffer->view;
    bool first = site_allows(&buffer->group->sites, call, SITE_MAPS,
                             host_checks.check_reads ? FIRST_PROBED_MAPS : FIRST_SEALED_MAPS) ||
                 host_checks.thorough;
    /* An unmap that is not seen would lose the bytes. */
    if (UNLIKELY(host_calls_unseen) || !stand_in_begin(view, first || probe_names_pointers(buffer)))
        gap_in(buffer, UNCHECKED_PARTIAL_SWEEP, call);
    buffer->monitor->suspicion -= buffer->monitor->suspicion > 0;
    if (buffer->watched && buffer->log->count && !log_is_free(buffer, view->range))
        watch_overlap(buffer, call);
    return first && view->stand_in && !view->sparse;
}

static void begin_probes(struct view *view)
{
    const GLbitfield readback = GL_MAP_READ_BIT | GL_MAP_PERSISTENT_BIT;
    view->probed = probe_names_pointers(view->buffer) || (view->access & readback) == readback;
    if (view->probed && view->access & GL_MAP_READ_BIT && !view->block && !view->pinned &&
        !probe_covers(view, view->range) &&
        host_memory_kind(view->base + view->range.begin) != MEMORY_PRIVATE)
        pages_share(view);
    view_probe_later(view, view->range);
}

bool mapping_begin(struct command *command, struct buffer *buffer, void *pointer)
{
    bool persistent = buffer->map_access & GL_MAP_PERSISTENT_BIT, probes_reads = true;
    if (persistent)
        contents_change(buffer, buffer->mapped, NULL);
    struct view *view = view_create(command, buffer, buffer->mapped, buffer->map_access, pointer);
    if (persistent)
        begin_persistent(command, buffer);
    else
        probes_reads = begin_short(buffer, command->call);
    begin_probes(view);
    return probes_reads && host_checks.check_reads;
}

void mapping_pin(struct command *command, struct buffer *buffer, const void *memory)
{
    const GLbitfield access =
        GL_MAP_READ_BIT | GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
    struct view *view = view_create(command, buffer, buffer_range(buffer), access, memory);
    view->pinned = true;
    /* A hardware driver stops its queues whenever the protection of pinned pages changes. */
    view->spare_traps = !command->context->traits.software;
    begin_persistent(command, buffer);
    begin_probes(view);
}

void mapping_preset(struct buffer *buffer, uint64_t offset, const void *bytes, size_t size)
{
    struct range range = {offset, offset + size};
    guard_open(buffer, range);
    memcpy(buffer->view->base + offset, bytes, size);
    stand_in_copy_back(buffer->view, range);
    mirror_refresh(buffer, range);
}

/* Bytes written through a short map now reach the buffer. */
static void publish(struct buffer *buffer, struct range range)
{
    range = range_clip(range, buffer->view->present);
    if (range_empty(range))
        return;
    buffer->streamed += range_size(range);
    if (!buffer->contents) {
        contents_publish(buffer, range, NULL);
    } else if (buffer->view->stand_in || range_size(range) <= KIB(256) ||
               budget_spend_bytes(buffer->group, range_size(range))) {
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
    if (view_needs_flush(view))
        mirror_refresh(buffer, range);
    stand_in_copy_back(view, range);
    if (persistent)
        return;
    pages_unseal(view, range);
    publish(buffer, range);
    view->flushed = range_hull(view->flushed, range);
}

static void end_view(struct buffer *buffer)
{
    struct view *view = buffer->view;
    struct memory *memory = buffer->group->memory;
    bool persistent = view->access & GL_MAP_PERSISTENT_BIT;
    if (persistent)
        contents_change(buffer, view->range, NULL);
    view->probed = false;
    guard_end(buffer);
    pages_unshare(view);
    if (buffer->group->references) /* else the driver's memory has gone with its last context */
        stand_in_copy_back(view, view->range);
    if (view->block)
        block_check(view->block);
    if (persistent) {
        infer_free(view);
        mirror_free(buffer);
        host_count_live_mapping(-1);
        memory->persistent_stand_ins -= view->stand_in;
    }
    DL_DELETE(memory->views, view);
    buffer->view = NULL;
    view->end_frame = buffer->group->frame;
    if (view->stand_in)
        stand_in_end(view);
    else if (view->block)
        view->ended = true;
    else
        view_free(view);
}

void mapping_note_end(struct buffer *buffer, struct call call)
{
    if (!buffer->view)
        return;
    buffer->view->end_call = call;
    buffer->view->end_stack = host_callers(call.pc);
}

void mapping_unmap(struct buffer *buffer)
{
    const struct view *view = buffer->view;
    bool persistent = view->access & GL_MAP_PERSISTENT_BIT,
         explicit = view->access & GL_MAP_FLUSH_EXPLICIT_BIT;
    if (view->access & GL_MAP_WRITE_BIT) {
        if (!persistent && !explicit)
            publish(buffer, view->range);
        buffer->monitor->written = explicit ? view->flushed : view->range;
    }
    end_view(buffer);
    if (persistent)
        store_seal(buffer);
}

static void conclude(struct buffer *buffer)
{
    const struct view *view = buffer->view;
    if (view_is_compared(buffer) && host_is_mapped(view->base + view->range.begin, range_size(view->range)))
        compare_in_flight(buffer, view->range);
}

void mapping_drop(struct buffer *buffer)
{
    conclude(buffer);
    if (buffer->view)
        end_view(buffer);
    store_seal(buffer);
}

static void check_block(const struct view *view)
{
    if (!view->block)
        return;
    block_check(view->block);
    block_poison(view->block);
}

void mapping_end_step(struct group *group)
{
    struct view *view = group->memory->views;
    if (!view)
        return;
    DL_DELETE(group->memory->views, view);
    DL_APPEND(group->memory->views, view);
    if (view->access & GL_MAP_PERSISTENT_BIT)
        check_block(view);
}

void mapping_publish_all(struct group *group)
{
    for (struct view *view = group->memory->views; view && group->memory->persistent_stand_ins;
         view = view->next)
        if (view->access & GL_MAP_PERSISTENT_BIT)
            stand_in_copy_back(view, view->range);
}

void mapping_open_all(struct group *group)
{
    for (struct view *view = group->memory->views; view; view = view->next) {
        if (view->sparse)
            sparse_open(view);
        if (view->access & GL_MAP_READ_BIT && pages_count(view, PAGE_PROBED) + pages_count(view, PAGE_SEALED))
            gap_in(view->buffer, UNCHECKED_READBACK, NO_CALL);
        guard_open(view->buffer, view->range);
    }
}

void mapping_conclude_all(struct group *group)
{
    for (const struct view *view = group->memory->views; view; view = view->next) {
        conclude(view->buffer);
        check_block(view);
    }
    stand_in_check_resting(group->memory);
}

void mapping_free_all(struct group *group)
{
    stand_in_free_all(group->memory);
    store_free_all(group->memory);
    host_free(group->memory->spare_view, sizeof(struct view));
}
