#include "tracker/memory/compare.h"
#include "tracker/memory/mirror.h"

const struct use *compare_hider(const struct buffer *buffer, uint64_t command, uint64_t offset,
                                unsigned kinds)
{
    const struct use *found = NULL;
    if (!log_has_hiding(buffer))
        return NULL;
    FOR_EACH_USE (other, buffer, ((struct range){offset, offset + 1})) {
        unsigned flags = other->origin.flags & kinds;
        if (flags & USE_UNSETTLED || (flags & USE_CLEARED && other->moment.command >= command))
            if (!found || found->origin.flags & USE_DOUBTED)
                found = other;
    }
    return found;
}

struct range compare_changed_bytes(const struct buffer *buffer, struct footprint footprint, uint64_t command,
                                   struct range range, struct range *doubt)
{
    for (struct place place;;) {
        uint64_t changed = mirror_first_change(buffer, range);
        if (changed == UINT64_MAX)
            return (struct range){0};
        range.begin = footprint_next_byte(footprint, changed, &place);
        if (range.begin != changed)
            continue;
        if (host_ignores(buffer->view->base + changed, 1)) {
            range.begin++;
            continue;
        }
        const struct use *hider = compare_hider(buffer, command, changed, USE_HIDES);
        if (!hider)
            break;
        if (hider->origin.flags & USE_DOUBTED)
            *doubt = (struct range){changed, changed + 1};
        range.begin = hider->range.end;
    }
    for (;;) {
        uint64_t changed = mirror_last_change(buffer, (struct range){range.begin + 1, range.end});
        if (changed == UINT64_MAX)
            return (struct range){range.begin, range.begin + 1};
        const struct use *hider = compare_hider(buffer, command, changed, USE_HIDES);
        if (!hider && footprint_has(footprint, changed) && !host_ignores(buffer->view->base + changed, 1))
            return (struct range){range.begin, changed + 1};
        range.end = hider ? hider->range.begin : changed;
    }
}

struct range compare_report(struct buffer *buffer, struct range changes)
{
    return buffer->group->memory->observer.changed(buffer, changes);
}

void compare_range(struct buffer *buffer, struct range range)
{
    struct range changes = mirror_changes(buffer, range);
    if (LIKELY(range_empty(changes)))
        return;
    struct range reported = compare_report(buffer, changes);
    mirror_refresh(buffer, buffer->view->baseline ? reported : changes);
}

void compare_use(struct use *use)
{
    struct buffer *buffer = use->buffer;
    if (!view_is_compared(buffer) || use_hides(use))
        return;
    /* The mirror is stale between runs, so look inside them; judge all the rest at the first change. */
    const struct piece *piece = use->pieces, *end = piece + use->piece_count;
    while (piece < end) {
        struct range suspect = piece_range(piece);
        if (!piece_is_solid(piece)) {
            suspect = mirror_changed_run(buffer, piece++);
        } else {
            while (++piece < end && piece->begin == suspect.end && piece_is_solid(piece))
                suspect.end = piece_range(piece).end;
            if (mirror_first_change(buffer, suspect) == UINT64_MAX)
                continue;
        }
        if (!range_empty(suspect)) {
            compare_range(buffer, (struct range){suspect.begin, use->range.end});
            return;
        }
    }
}

void compare_visit_flight(struct buffer *buffer, struct range range,
                          void (*visit)(struct buffer *, struct range))
{
    for (unsigned i = 0; buffer->view && i < buffer->view->window_count; i++) {
        struct range window = range_clip(range, buffer->view->windows[i]), stretch = {0};
        FOR_EACH_USE (use, buffer, window) {
            if (use->range.begin > stretch.end && !range_empty(stretch)) {
                visit(buffer, stretch);
                stretch = (struct range){0};
            }
            stretch = range_hull(stretch, range_clip(use->range, window));
        }
        if (!range_empty(stretch))
            visit(buffer, stretch);
    }
}

void compare_in_flight(struct buffer *buffer, struct range range)
{
    if (view_access(buffer) & GL_MAP_WRITE_BIT)
        compare_visit_flight(buffer, range, compare_range);
    else
        compare_range(buffer, range);
}
