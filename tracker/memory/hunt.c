#include "tracker/memory/hunt.h"
#include "tracker/memory/guard.h"
#include "tracker/memory/probe.h"

static struct hunt *obtain_hunt(struct buffer *buffer)
{
    if (!buffer->monitor->hunt) {
        buffer->monitor->hunt = host_alloc(sizeof *buffer->monitor->hunt);
        buffer->monitor->hunt->buffer = buffer;
        buffer->monitor->hunt->own_budget = HUNT_BUDGET;
    }
    return buffer->monitor->hunt;
}

void hunt_start(struct buffer *buffer, struct range collision, uint32_t *budget)
{
    struct hunt *hunt = obtain_hunt(buffer);
    budget = budget ? budget : &hunt->own_budget;
    if (!*budget)
        return;
    /* The next offending store lands on the same bytes a lap later, or just ahead. */
    hunt->budget = budget;
    hunt->collision = collision;
    hunt->target = (struct range){collision.begin, collision.begin + 3 * host_page_size};
    if (!hunt->listed)
        DL_APPEND(buffer->group->memory->hunts, hunt);
    hunt->listed = true;
}

static void unlist(struct hunt *hunt)
{
    if (hunt->listed)
        DL_DELETE(hunt->buffer->group->memory->hunts, hunt);
    hunt->listed = false;
}

static bool can_trap(const struct hunt *hunt)
{
    return !host_checks.no_traps && view_is_compared(hunt->buffer);
}

/* A page that the buffer shares with other memory is the last resort. */
static bool needs_edges(const struct hunt *hunt)
{
    return !guard_has_page(hunt->buffer, hunt->collision) && hunt->budget != &hunt->own_budget;
}

/* Write-protects the pages of the target that hold a use, and goes on comparing them. Returns how many
 * changed. */
static unsigned protect_target(const struct hunt *hunt, bool dry_run)
{
    struct view *view = hunt->buffer->view;
    if (!can_trap(hunt))
        return 0;
    struct range pages = pages_touching(view, hunt->target);
    if (!needs_edges(hunt) && !view->block)
        pages = range_clip(pages, pages_inside(view, view->range));
    unsigned changed = 0;
    for (uint64_t page = pages.begin; page < pages.end; page++) {
        struct range one = {page, page + 1};
        if (pages_state(view, page) != PAGE_OPEN || !log_first(hunt->buffer, pages_bytes(view, one)))
            continue;
        changed++;
        if (!dry_run)
            pages_raise(view, one, PAGE_HUNTED);
    }
    return changed;
}

void hunt_rearm(struct context *context)
{
    enum { FREE_PROBES = 256 };
    struct memory *memory = context->group->memory;
    struct hunt *hunt, *next;
    bool probes = host_checks.check_reads && (host_checks.thorough || ++memory->probe_rounds <= FREE_PROBES ||
                                              is_power_of_two(memory->probe_rounds));
    bool wanted = probes;
    probe_arm(context->group);
    DL_FOREACH_SAFE (memory->hunts, hunt, next) {
        if (!*hunt->budget)
            unlist(hunt);
        else
            wanted |= protect_target(hunt, true);
    }
    if (!wanted)
        return;
    /* A software driver's threads touch the pages themselves, and would open them again at no fixed time. */
    if (context->traits.software && !timeline_may_stall(context->timeline))
        host_finish(context, false);
    for (struct view *view = memory->views; probes && view; view = view->next)
        probe_reads(view->buffer);
    DL_FOREACH (memory->hunts, hunt)
        *hunt->budget -= lesser(*hunt->budget, protect_target(hunt, false));
}

void hunt_note_suspect(struct buffer *buffer, struct range page, const struct witness *witness)
{
    struct hunt *hunt = obtain_hunt(buffer);
    struct suspect *suspect = &hunt->suspects[hunt->next_suspect++ % SUSPECTS];
    *suspect = (struct suspect){page, *witness};
    suspect->witness.certain = false;
}

const struct witness *hunt_suspect(const struct buffer *buffer, struct range range)
{
    const struct hunt *hunt = buffer->monitor->hunt;
    const struct view *view = buffer->view;
    if (view->interruption.stack && (uint64_t)view->interrupted_offset - range.begin < range_size(range))
        return &view->interruption;
    for (unsigned age = 1; hunt && age <= SUSPECTS; age++) {
        const struct suspect *suspect = &hunt->suspects[(hunt->next_suspect - age) % SUSPECTS];
        if (range_overlaps(suspect->page, range))
            return &suspect->witness;
    }
    return NULL;
}

void hunt_free(struct buffer *buffer)
{
    if (buffer->monitor->hunt)
        unlist(buffer->monitor->hunt);
    host_free(buffer->monitor->hunt, sizeof *buffer->monitor->hunt);
    buffer->monitor->hunt = NULL;
}
