#include "tracker/hunt.h"
#include "tracker/guard.h"

static struct hunt *obtain_hunt(struct buffer *buffer)
{
    if (!buffer->flight->hunt) {
        buffer->flight->hunt = host_alloc(sizeof *buffer->flight->hunt);
        buffer->flight->hunt->buffer = buffer;
        buffer->flight->hunt->own_budget = HUNT_BUDGET;
    }
    return buffer->flight->hunt;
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
        DL_APPEND(buffer->group->hunts, hunt);
    hunt->listed = true;
}

static void unlist(struct hunt *hunt)
{
    if (hunt->listed)
        DL_DELETE(hunt->buffer->group->hunts, hunt);
    hunt->listed = false;
}

static bool can_trap(const struct hunt *hunt)
{
    return !host_checks.no_traps && hunt->buffer->mapping->window_count;
}

/* A page that the buffer shares with other memory is the last resort. */
static bool needs_edges(const struct hunt *hunt)
{
    return !guard_has_page(hunt->buffer, hunt->collision) && hunt->budget != &hunt->own_budget;
}

void hunt_rearm(struct context *context)
{
    struct group *group = context->group;
    struct hunt *hunt, *next;
    bool wanted = false;
    DL_FOREACH_SAFE (group->hunts, hunt, next) {
        if (!*hunt->budget)
            unlist(hunt);
        else
            wanted |= can_trap(hunt) && guard_hunt(hunt->buffer, hunt->target, needs_edges(hunt), true);
    }
    if (!wanted)
        return;
    guard_quiet_driver(context);
    DL_FOREACH (group->hunts, hunt)
        if (can_trap(hunt))
            *hunt->budget -=
                lesser(*hunt->budget, guard_hunt(hunt->buffer, hunt->target, needs_edges(hunt), false));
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
    const struct hunt *hunt = buffer->flight->hunt;
    for (unsigned age = 1; hunt && age <= SUSPECTS; age++) {
        const struct suspect *suspect = &hunt->suspects[(hunt->next_suspect - age) % SUSPECTS];
        if (range_overlaps(suspect->page, range))
            return &suspect->witness;
    }
    return NULL;
}

void hunt_free(struct buffer *buffer)
{
    if (buffer->flight->hunt)
        unlist(buffer->flight->hunt);
    host_free(buffer->flight->hunt, sizeof *buffer->flight->hunt);
    buffer->flight->hunt = NULL;
}
