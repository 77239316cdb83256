#include "tracker/memory/probe.h"
#include "tracker/memory/block.h"
#include "tracker/memory/budget.h"
#include "tracker/memory/contents.h"
#include "tracker/state/gap.h"

enum {
    SUSPICION = 16384, /* maps and steps */
    FIRST_SAMPLES = 16,
    SAMPLE_ODDS = 1024,
    SAMPLE_STEPS = 4,
    MAX_SAMPLED_BYTES = 64 * 1024,
    READ_STEPS = 16,
    LOADS_PER_STEP = 16,
};

/* A page that a map shares with the heap may hold anything, such as a lock that the kernel waits on. */
static struct range pages_for(const struct view *view, struct range bytes)
{
    struct range pages = pages_touching(view, bytes);
    return view->block || view->shares_pages ? pages : range_clip(pages, pages_inside(view, view->range));
}

static bool is_possible(const struct view *view)
{
    return !host_checks.no_traps && !view->spare_traps && host_can_step();
}

bool probe_covers(const struct view *view, struct range bytes)
{
    return is_possible(view) && range_size(pages_for(view, bytes)) == range_size(pages_touching(view, bytes));
}

static enum page_state state_for(const struct view *view, const struct use *use)
{
    unsigned flags = use->origin.flags;
    if (flags & (USE_WHOLE | USE_CLEARED) || (flags & USE_UNSETTLED && flags & ACCESS_LIKELY))
        return PAGE_OPEN;
    if (flags & ACCESS_WRITES && view->access & GL_MAP_READ_BIT && use->origin.role != ROLE_UPLOAD)
        return PAGE_PROBED;
    return view->access & GL_MAP_WRITE_BIT && (host_checks.thorough || view->sample_steps) ? PAGE_HUNTED
                                                                                           : PAGE_OPEN;
}

static bool has_probed_margin(const struct view *view, uint64_t page)
{
    return view->block && view->access & GL_MAP_WRITE_BIT && probe_names_pointers(view->buffer) &&
           range_size(pages_bytes(view, (struct range){page, page + 1})) < host_page_size;
}

static void arm(struct view *view, struct range bytes)
{
    struct range pages = pages_for(view, bytes), edges = pages_all(view);
    if (range_empty(pages) || !is_possible(view))
        return;
    if (view->buffer->watched)
        FOR_EACH_USE (use, view->buffer, pages_bytes(view, pages)) {
            enum page_state state = state_for(view, use);
            struct range its = range_clip(pages, pages_touching(view, use->range));
            if (state != PAGE_OPEN && pages_raise(view, its, state) < range_size(its) &&
                state == PAGE_PROBED && !use->protected)
                gap_in(view->buffer, UNCHECKED_READBACK, use->origin.call);
        }
    if (has_probed_margin(view, 0))
        pages_raise(view, (struct range){0, 1}, PAGE_HUNTED);
    if (has_probed_margin(view, edges.end - 1))
        pages_raise(view, (struct range){edges.end - 1, edges.end}, PAGE_HUNTED);
}

void probe_arm(struct group *group)
{
    if (LIKELY(!group->memory->unprobed))
        return;
    group->memory->unprobed = false;
    for (struct view *view = group->memory->views; view; view = view->next) {
        struct range bytes = view->unprobed;
        view->unprobed = (struct range){0};
        if (!range_empty(bytes))
            arm(view, bytes);
    }
}

static enum page_state state_needed(const struct view *view, uint64_t page)
{
    enum page_state state = has_probed_margin(view, page) ? PAGE_HUNTED : PAGE_OPEN;
    if (view->buffer->watched)
        FOR_EACH_USE (use, view->buffer, pages_bytes(view, (struct range){page, page + 1})) {
            state = greater(state, state_for(view, use));
            if (state == PAGE_PROBED || (state == PAGE_HUNTED && !(view->access & GL_MAP_READ_BIT)))
                break;
        }
    return state;
}

static bool spend(uint32_t *steps)
{
    return *steps && (*steps)--;
}

static bool pay_step(struct view *view, enum page_state needed)
{
    struct buffer *buffer = view->buffer;
    if (needed == PAGE_PROBED)
        return budget_spend_loads(buffer->group, LOADS_PER_STEP);
    return spend(&view->sample_steps) || spend(&buffer->monitor->suspicion) || host_checks.thorough;
}

bool probe_step_over(struct view *view, uint64_t page, const struct witness *witness)
{
    struct range one = {page, page + 1};
    enum page_state state = pages_state(view, page), needed = state_needed(view, page);
    bool checks_reads = state == PAGE_PROBED && !(view->access & GL_MAP_READ_BIT) && spend(&view->read_steps);
    if (!witness->stack || witness->by_kernel || (needed == PAGE_OPEN && !checks_reads))
        return false;
    if (!checks_reads && state > needed) {
        pages_open(view, one, ANY_STATE);
        pages_raise(view, one, needed);
        if (witness->kind == ACCESS_LOAD)
            return true;
    }
    if ((checks_reads || pay_step(view, needed)) && pages_step(view, page))
        return true;
    if (needed == PAGE_PROBED)
        gap_in(view->buffer, UNCHECKED_READBACK, NO_CALL);
    return false;
}

bool probe_is_innocent(const struct view *view, int64_t offset, uint32_t size, enum access_kind kind)
{
    struct range bytes = {offset, offset + size};
    uint64_t page = pages_touching(view, bytes).begin;
    enum page_state state = pages_state(view, page);
    bool loads = kind == ACCESS_LOAD;
    if (!view_holds(view, offset) || bytes.end > view->range.end || !is_possible(view) ||
        !(view->access & (loads ? GL_MAP_READ_BIT : GL_MAP_WRITE_BIT)) ||
        (state != PAGE_PROBED && (state != PAGE_HUNTED || loads || !host_checks.thorough)) ||
        state_needed(view, page) != state)
        return false;
    struct place place;
    if (view->buffer->watched)
        FOR_EACH_USE (use, view->buffer, bytes)
            if ((!loads || use->origin.flags & ACCESS_WRITES) &&
                footprint_next_byte(contents_resolve_use(use, bytes), bytes.begin, &place) < bytes.end)
                return false;
    return budget_spend_loads(view->buffer->group, 1);
}

void probe_suspect(struct view *view, bool suspects)
{
    struct buffer *buffer = view->buffer;
    if (!buffer->monitor)
        return;
    buffer->monitor->suspicion = suspects ? SUSPICION : 0;
    if (suspects && buffer->view) {
        buffer->view->probed = true;
        view_probe_later(buffer->view, buffer->view->range);
    }
}

bool probe_may_sample(struct command *command)
{
    struct group *group = command->context->group;
    return ++site_get(&group->sites, command->call)->counts[SITE_SAMPLES] <= FIRST_SAMPLES ||
           budget_has_luck(group, SAMPLE_ODDS);
}

void probe_sample(const struct use *use)
{
    struct view *view = use->buffer->view;
    if (use->protected || use->origin.flags || !is_possible(view) || !(view->access & GL_MAP_WRITE_BIT) ||
        range_size(use->range) > MAX_SAMPLED_BYTES ||
        !pages_raise(view, pages_for(view, use->range), PAGE_HUNTED))
        return;
    view->sample_steps = SAMPLE_STEPS;
}

void probe_reads(struct buffer *buffer)
{
    struct view *view = buffer->view;
    if (view->access & GL_MAP_READ_BIT || (log_has_hiding(buffer) && !view->stand_in))
        return;
    struct range pages = pages_for(view, view->range);
    view->read_steps = READ_STEPS;
    pages_raise(view, pages, PAGE_PROBED);
    for (uint64_t begin = pages.begin, end; begin < pages.end; begin = end + 1) {
        for (end = begin; end < pages.end && pages_state(view, end) == PAGE_GUARDED;)
            end++;
        pages_raise(view, (struct range){begin, end}, PAGE_SEALED);
    }
}
