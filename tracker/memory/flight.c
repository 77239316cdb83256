#include "tracker/memory/flight.h"
#include "tracker/memory/compare.h"
#include "tracker/memory/contents.h"
#include "tracker/memory/guard.h"
#include "tracker/memory/mirror.h"
#include "tracker/memory/probe.h"
#include "tracker/state/gap.h"

/* This many overlapping uses keep their footprint, so that their next issue finds them. */
enum { UNTRIMMED = 2 };

static bool is_plain(const struct use *use)
{
    return use_is_one_run(use) && !use->pieces->mask && (!use->pieces->index_count || use->pieces->resolved);
}

/* Whether `use` holds all the bytes of `old` at least as long and as firmly, so that `old` can go. */
static bool supersedes(const struct use *use, const struct use *old)
{
    const struct shape *shape = use->origin.shape;
    bool awaits_barrier =
        old->origin.flags & ACCESS_WRITES &&
        (view_access(old->buffer) & (GL_MAP_READ_BIT | GL_MAP_COHERENT_BIT)) == GL_MAP_READ_BIT;
    if (old->timeline != use->timeline || old->protected || awaits_barrier || !is_plain(use) ||
        old->origin.flags != use->origin.flags || !range_contains(use->range, old->range))
        return false;
    return !shape || shape->dense ||
           (old->origin.shape == shape && use_is_one_run(old) &&
            (old->range.begin - use->range.begin) % shape->stride == 0);
}

/* Folds the uses under the first byte of `use` into one that is only likely. */
static void blur(struct use *use)
{
    struct buffer *buffer = use->buffer;
    struct range hull = {0};
    struct use newest = {0};
    FOR_EACH_USE (old, buffer, ((struct range){use->range.begin, use->range.begin + 1})) {
        if (old == use || old->timeline != use->timeline || use_hides(old))
            continue;
        compare_use(old);
        if (old->origin.role < ROLE_STORAGE && !(old->origin.flags & USE_WHOLE)) {
            hull = range_hull(hull, old->range);
            if (old->moment.command > newest.moment.command)
                newest = *old;
        }
        guard_remove(old);
    }
    gap_in(buffer, UNCHECKED_OVERFLOW, use->origin.call);
    if (range_empty(hull))
        return;
    compare_range(buffer, hull);
    struct access access = {buffer, newest.origin, .piece = piece_of(hull)};
    access.origin.shape = NULL;
    access.origin.flags = ACCESS_LIKELY;
    log_add(use->timeline, newest.moment, &access, newest.stack);
}

/* Cuts the end that `use` covers off an older use by the same command. */
static bool trim(const struct use *use, struct use *old)
{
    const struct shape *shape = use->origin.shape;
    uint32_t stride = shape_stride(shape);
    if (!is_plain(use) || !is_plain(old) || old->protected || !origin_equal(&use->origin, &old->origin) ||
        use->origin.flags || old->timeline != use->timeline || (shape && shape->width != stride) ||
        old->range.begin >= use->range.begin || old->range.end > use->range.end ||
        (use->range.begin - old->range.begin) % stride)
        return false;
    log_trim(old, use->range.begin);
    return true;
}

/* Drops, trims or blurs what lies under a use that was just added, and compared. */
static void thin_out(struct use *use)
{
    unsigned depth = 0, overlaps = 0;
    FOR_EACH_USE (old, use->buffer, use->range) {
        if (old == use)
            continue;
        if (overlaps == UNTRIMMED) /* in a crowd, it pays to learn that the indices name every vertex */
            contents_resolve_use(use, use->range);
        if (supersedes(use, old))
            guard_remove(old);
        else if (++overlaps <= UNTRIMMED || !trim(use, old))
            depth += old->range.begin <= use->range.begin && !use_hides(old);
    }
    if (depth > MAX_DEPTH)
        blur(use);
}

static struct use *repeat(struct command *command, struct use *use)
{
    /* An unchanged use that comes again in a later step: static bytes, or a still scene. */
    bool samples = use->moment.step != command->timeline->now.step && view_is_compared(use->buffer) &&
                   probe_may_sample(command);
    compare_use(use);
    log_renew(use, command_stack(command));
    use->compared = use->moment;
    use->buffer->streamed += use->rewritten && view_is_compared(use->buffer) ? use->bytes : 0;
    use->rewritten = false;
    use->trapped = NULL;
    guard_use(use);
    if (samples)
        probe_sample(use);
    return use;
}

/* Under a baseline the mirror has the bytes already, and what differs in a map that needs flushes stays so.
 */
static ALWAYS_INLINE void take_in(struct buffer *buffer, struct range range)
{
    const struct view *view = buffer->view;
    buffer->streamed += range.end - range.begin;
    if (LIKELY(!view->baseline))
        mirror_take_free(buffer, range);
    else if (!view_needs_flush(view))
        mirror_refresh(buffer, range);
}

static struct use *place(struct command *command, struct access *access)
{
    struct buffer *buffer = access->buffer;
    struct range range = piece_range(&access->piece);
    if (view_is_compared(buffer) && range_size(range) <= KIB(16)) /* the processor sees a longer one coming */
        mirror_prefetch(buffer, range.begin, range_size(range));
    if (!access->index_buffer) /* the program's own indices do not last */
        contents_resolve_access(access);
    struct use *use = log_find_repeat(command->timeline, access, true);
    bool free = !use && log_is_free(buffer, range);
    if (use || (!free && (use = log_find_repeat(command->timeline, access, false))))
        return repeat(command, use);

    if (!free)
        compare_range(buffer, range);
    use = free ? log_append(command->timeline, access, range, command_stack(command)) : NULL;
    bool fresh = !use;
    if (fresh)
        use = log_add(command->timeline, command->timeline->now, access, command_stack(command));
    access->piece.mask = NULL;
    buffer->log->cursor = range.end;
    if (!free)
        thin_out(use);
    else if (fresh && !(access->origin.flags & ACCESS_WRITES))
        log_open(use);
    if (use_hides(use) || !view_is_compared(buffer))
        return use;

    /* The mirror of a ring still has the lap before. */
    bool samples = free && fresh && !buffer->view->baseline &&
                   range_contains(buffer->view->windows[0], range) && probe_may_sample(command) &&
                   mirror_first_change(buffer, range) == UINT64_MAX &&
                   !range_empty(mirror_nonzero(buffer, range));
    if (buffer->view->baseline)
        take_in(buffer, range);
    if (fresh)
        guard_use(use);
    if (samples)
        probe_sample(use);
    if (buffer->view->baseline)
        return use;
    if (free && !use->protected)
        take_in(buffer, range);
    else
        buffer->streamed += range_size(range);
    if (free && use->protected)
        mirror_refresh(buffer, range);
    return use;
}

static void count_trapped(struct command *command)
{
    struct memory *memory = command->context->group->memory;
    if (memory->trapped_command != command->timeline->now.command)
        totals_add(&command->context->totals->trapped_commands);
    memory->trapped_command = command->timeline->now.command;
}

static OUT_OF_LINE struct use *place_and_count(struct command *command, struct access *access)
{
    struct use *use = place(command, access);
    const struct view *view = access->buffer->view;
    if (view && view->pages &&
        (use->protected || pages_state(view, pages_touching(view, use->range).begin) != PAGE_OPEN))
        count_trapped(command);
    return use;
}

static OUT_OF_LINE void probe_after(struct command *command, const struct access *access)
{
    struct view *view = access->buffer->view;
    view_probe_later(view, piece_range(&access->piece));
    command->context->afterwork = true;
    if (view && probe_covers(view, piece_range(&access->piece)))
        count_trapped(command);
}

ALWAYS_INLINE struct use *flight_add(struct command *command, struct access *access)
{
    struct buffer *buffer = access->buffer;
    const struct stack *stack = command_stack(command);
    if (UNLIKELY(host_checks.thorough))
        probe_after(command, access);
    struct range range = piece_range(&access->piece);
    struct use *use = NULL;
    if (LIKELY(!access->piece.index_count || access->index_buffer))
        use = log_append(command->timeline, access, range, stack);
    if (UNLIKELY(!use))
        return place_and_count(command, access);
    access->piece.mask = NULL;
    if (LIKELY(view_is_compared(buffer))) {
        mirror_prefetch(buffer, range.end, range.end - range.begin);
        take_in(buffer, range);
    }
    return use;
}

void flight_clear_all(struct buffer *buffer)
{
    if (!buffer->log)
        return;
    while (buffer->log->uses)
        guard_remove(buffer->log->uses);
    log_reset(buffer);
}

void flight_clear(struct buffer *buffer, struct range range)
{
    if (range_contains(range, buffer_range(buffer))) {
        flight_clear_all(buffer);
        return;
    }
    bool remains = false;
    FOR_EACH_USE (use, buffer, range) {
        if (range_contains(range, use->range) || use->moment.command <= use->timeline->proven)
            guard_remove(use);
        else
            remains = true;
    }
    if (!remains)
        return;
    log_close(buffer, NULL);
    struct access mark = {buffer, {.role = ROLE_UPLOAD, .flags = USE_CLEARED}, .piece = piece_of(range)};
    /* A mark must last as long as the uses that it hides, so each timeline with one gets its own. */
    for (struct timeline *timeline = buffer->group->timelines; timeline; timeline = timeline->next)
        FOR_EACH_USE (use, buffer, range)
            if (use->timeline == timeline && !(use->origin.flags & USE_CLEARED)) {
                mark.origin.call = use->origin.call;
                log_add(timeline, timeline->now, &mark, use->stack);
                break;
            }
}
