#include "tracker/memory/guard.h"
#include "tracker/memory/budget.h"
#include "tracker/memory/compare.h"
#include "tracker/memory/contents.h"

enum {
    MAX_SAMPLED_USES = 2048,
    MAX_RUNS = 64,  /* of a use; each splits off two of the process's limited memory areas */
    FAIR_ODDS = 64, /* of a use that the credit does not cover */
    BYTES_PER_CREDIT = 64 * 1024,
};

static enum page_state state_for(const struct use *use)
{
    return use->origin.flags & ACCESS_WRITES && view_access(use->buffer) & GL_MAP_READ_BIT ? PAGE_SEALED
                                                                                           : PAGE_GUARDED;
}

static bool has_use_with(const struct buffer *buffer, struct range range, unsigned flags)
{
    FOR_EACH_USE (use, buffer, range)
        if (use->origin.flags & flags)
            return true;
    return false;
}

static bool protect_use(struct use *use)
{
    struct buffer *buffer = use->buffer;
    struct view *view = buffer->view;
    struct memory *memory = buffer->group->memory;
    if (log_has_hiding(buffer) && has_use_with(buffer, use->range, USE_HIDES))
        return false;
    uint64_t pages = 0;
    struct footprint footprint = contents_resolve_use(use, use->range);
    struct range dense = {.end = view->range.begin};
    for (unsigned runs = 0; runs < MAX_RUNS &&
                            !range_empty(dense = footprint_next_dense(footprint, dense.end)) &&
                            dense.begin < view->range.end;) {
        pages += pages_raise(view, pages_inside(view, dense), state_for(use));
        runs += guard_has_page(buffer, dense);
    }
    if (pages && !use->protected) {
        use->protected = true;
        log_close(buffer, use);
        memory->protected_uses++;
    }
    return pages;
}

static bool may_guard(const struct use *use)
{
    const struct view *view = use->buffer->view;
    const struct shape *shape = use->origin.shape;
    return use->bytes >= host_page_size && !host_checks.no_traps && !use->protected && view &&
           view->window_count && view->access & GL_MAP_WRITE_BIT && !(use->origin.flags & ~ACCESS_WRITES) &&
           (!shape || shape->dense) && use->bytes > range_size(use->range) / 2 &&
           (use->piece_count > 1 || !use->pieces->mask) && !view->spare_traps &&
           guard_has_page(use->buffer, use->range);
}

/* Samples leave room for the ranges that are always protected. */
static bool has_room(const struct group *group)
{
    return group->memory->protected_uses < MAX_SAMPLED_USES;
}

/* Finding out which vertices are named costs about as much for each index as copying this many bytes. */
static uint64_t resolving_cost(const struct use *use)
{
    enum { BYTES_PER_INDEX = 32 };
    uint64_t count = 0;
    for (uint32_t i = 0; use->index_buffer && i < use->piece_count; i++)
        count += use->pieces[i].resolved ? 0 : use->pieces[i].index_count;
    return count * BYTES_PER_INDEX / BYTES_PER_CREDIT;
}

void guard_use(struct use *use)
{
    if (!may_guard(use))
        return;
    /* Once a race is known, each small map of a long use need not fault again. */
    uint64_t bytes =
        use->buffer->monitor->raced ? lesser(use->bytes, range_size(use->buffer->view->range)) : use->bytes;
    uint64_t cost = (bytes < ALWAYS_GUARDED) + resolving_cost(use);
    struct group *group = use->buffer->group;
    if (!cost || (has_room(group) && (budget_spend_traps(group, cost) || budget_has_luck(group, FAIR_ODDS))))
        protect_use(use);
}

bool guard_write(struct use *use)
{
    return !host_checks.no_traps && !use->buffer->view->spare_traps && protect_use(use);
}

void guard_runs(const struct timeline *timeline)
{
    struct group *group = timeline->group;
    for (struct use *use = log_latest(timeline);
         use && use->moment.step == timeline->now.step && has_room(group); use = log_earlier(use)) {
        if (use_is_one_run(use) || !may_guard(use))
            continue;
        uint64_t cost = 1 + use->bytes / BYTES_PER_CREDIT + resolving_cost(use);
        if (budget_spend_traps_in_turn(group, cost, use->buffer->id << 48 ^ (uintptr_t)use->origin.call.pc) ||
            budget_has_luck(group, FAIR_ODDS)) {
            compare_use(use);
            protect_use(use);
        }
    }
}

static void unmark(struct use *use)
{
    use->buffer->group->memory->protected_uses -= use->protected;
    use->protected = false;
}

static OUT_OF_LINE void remove_protected(struct use *use)
{
    struct buffer *buffer = use->buffer;
    struct range range = use->range;
    enum page_state state = state_for(use);
    unmark(use);
    log_remove(use);
    FOR_EACH_USE (other, buffer, range)
        if (other->protected && state_for(other) >= state &&
            range_contains(footprint_next_dense(contents_resolve_use(other, range), range.begin), range))
            return;
    pages_open(buffer->view, pages_inside(buffer->view, range), 1 << PAGE_GUARDED | 1 << PAGE_SEALED);
    FOR_EACH_USE (other, buffer, range)
        if (other->protected) {
            compare_use(other); /* some of its pages may have been opened along with another use's */
            protect_use(other);
        }
}

void guard_remove(struct use *use)
{
    if (use->protected)
        remove_protected(use);
    else
        log_remove(use);
}

void guard_open(struct buffer *buffer, struct range range)
{
    struct view *view = buffer->view;
    if (!view || !view->pages)
        return;
    struct range pages = pages_touching(view, range), bytes = pages_bytes(view, pages);
    FOR_EACH_USE (use, buffer, bytes)
        if (use->protected && range_overlaps(pages, pages_inside(view, use->range))) {
            unmark(use);
            pages_open(view, pages_inside(view, use->range), ANY_STATE);
        }
    pages_open(view, pages, ANY_STATE);
}

void guard_end(struct buffer *buffer)
{
    struct view *view = buffer->view;
    view->window_count = 0; /* nothing needs a copy any more */
    if (!view->pages)
        return;
    FOR_EACH_USE (use, buffer, view->range)
        unmark(use);
    pages_free(view);
}

void guard_read_only(struct buffer *buffer, struct range range)
{
    if (view_is_compared(buffer) && !(buffer->view->access & GL_MAP_WRITE_BIT) &&
        !has_use_with(buffer, range, ACCESS_WRITES))
        pages_raise(buffer->view, pages_inside(buffer->view, range), PAGE_GUARDED);
}
