/* missing-flush and nonportable-flush: a command uses bytes that the CPU wrote, and that nothing published.
 */
#include "tracker/base/range_set.h"
#include "tracker/checks/check.h"
#include "tracker/memory/compare.h"
#include "tracker/memory/contents.h"
#include "tracker/memory/mirror.h"
#include "tracker/memory/stand_in.h"
#include "tracker/order/barriers.h"

/* Changed through explicit maps that have ended, and never flushed. They stay so until they are written
 * again. */
struct unflushed {
    struct range_set bytes;
    struct range flushed; /* by the latest flush, which may be the one that fell short */
    const struct stack *stack;
    struct moment moment;
};

/* A program that has flushed the buffer since its last such barrier does not count on barriers. */
static bool relies_on_barrier(const struct buffer *buffer)
{
    const struct unflushed *unflushed = check_state(buffer, CHECK_flushes);
    for (const struct timeline *timeline = buffer->group->timelines; timeline; timeline = timeline->next)
        if (barriers_last(timeline, GL_CLIENT_MAPPED_BUFFER_BARRIER_BIT) >
            (unflushed ? unflushed->moment.command : 0))
            return true;
    return false;
}

static void report(struct command *command, struct access *access, enum rule rule, struct range range)
{
    const struct buffer *buffer = access->buffer;
    struct finding *finding = finding_begin_access(command, rule, access, range);
    if (!finding)
        return;
    SAY(finding->detail, "%s",
        rule == RULE_MISSING_FLUSH ? "these bytes were written through a map that is not coherent, and not "
                                     "flushed before the command"
        : buffer->flags & GL_MAP_COHERENT_BIT ? "these bytes were not flushed, and COHERENT is set on the "
                                                "storage but not on the map, whose flag decides"
                                              : "these bytes were not flushed, and since OpenGL 4.5 a "
                                                "client-mapped barrier does not publish CPU writes");
    const struct unflushed *unflushed = check_state(buffer, CHECK_flushes);
    if (unflushed && unflushed->stack) {
        SAY(finding->related, "last flushed in frame %u, for bytes %llu..%llu of the buffer",
            unflushed->moment.frame, (unsigned long long)unflushed->flushed.begin,
            (unsigned long long)unflushed->flushed.end - 1);
        finding_set_stack(finding, STACK_RELATED, unflushed->stack);
        SAY(finding->fix, "flush all that was written before the command; the offset and length are in "
                          "bytes, from the start of the mapping");
    } else if (rule == RULE_MISSING_FLUSH && buffer->view && view_needs_flush(buffer->view) &&
               !(buffer->map_access & GL_MAP_FLUSH_EXPLICIT_BIT)) {
        SAY(finding->fix, "add GL_MAP_COHERENT_BIT to the storage and the map, or map with "
                          "GL_MAP_FLUSH_EXPLICIT_BIT and call glFlushMappedBufferRange before the command");
    }
    describe_events(finding, buffer, command->timeline, command->timeline->now, piece_range(&access->piece));
    describe_damage(finding, buffer, access->origin.role, access_footprint(access), range);
    finding_end(finding);
}

/* The mirror of such a map has what was flushed last. */
static OUT_OF_LINE void check_live(struct command *command, struct access *access)
{
    struct buffer *buffer = access->buffer;
    struct range range = piece_range(&access->piece), doubt;
    if (mirror_first_change(buffer, range) == UINT64_MAX)
        return;
    compare_range(buffer, range); /* a change to bytes in flight is a race instead */
    range = compare_changed_bytes(buffer, contents_resolve_access(access), command->timeline->now.command,
                                  range, &doubt);
    if (range_empty(range))
        return;
    bool tolerated = buffer->flags & GL_MAP_COHERENT_BIT || relies_on_barrier(buffer);
    report(command, access, tolerated ? RULE_NONPORTABLE_FLUSH : RULE_MISSING_FLUSH, range);
    mirror_refresh(buffer, range);
}

static OUT_OF_LINE void check_ended(struct command *command, struct access *access,
                                    struct unflushed *unflushed)
{
    struct range rest = piece_range(&access->piece);
    struct place place;
    if (access->origin.flags & ACCESS_WRITES)
        range_set_remove(&unflushed->bytes, rest);
    if (access->origin.flags || access->bound)
        return;
    for (struct range run; !range_empty(run = range_set_first(&unflushed->bytes, rest)); rest.begin = run.end)
        if ((run.begin = footprint_next_byte(contents_resolve_access(access), run.begin, &place)) < run.end) {
            report(command, access, RULE_MISSING_FLUSH, run);
            return;
        }
}

static bool on_access(struct command *command, struct access *access)
{
    const struct view *view = access->buffer->view;
    struct unflushed *unflushed = check_state(access->buffer, CHECK_flushes);
    bool ended = unflushed && unflushed->bytes.count, live = view && view_needs_flush(view);
    if (ended)
        check_ended(command, access, unflushed);
    if (live && !access->bound && !(access->origin.flags & ACCESS_WRITES))
        check_live(command, access);
    return ended || live;
}

/* The first run from `offset` on that was changed and not flushed. */
static struct range next_unflushed(const struct buffer *buffer, uint64_t offset)
{
    enum { SAME_BY_CHANCE = 4 };
    const struct view *view = buffer->view;
    if (!(view->access & GL_MAP_PERSISTENT_BIT))
        return stand_in_changed_run(view, (struct range){offset, view->range.end});
    uint64_t begin = mirror_first_change(buffer, (struct range){offset, view->range.end}), end = begin;
    for (uint64_t changed;
         begin != UINT64_MAX &&
         (changed = mirror_last_change(buffer, (struct range){end, end + SAME_BY_CHANCE})) != UINT64_MAX;)
        end = changed + 1;
    return (struct range){begin, end};
}

static void on_unmap(struct buffer *buffer)
{
    const struct view *view = buffer->view;
    if ((view->access & (GL_MAP_FLUSH_EXPLICIT_BIT | GL_MAP_COHERENT_BIT)) != GL_MAP_FLUSH_EXPLICIT_BIT ||
        !(view->access & GL_MAP_PERSISTENT_BIT ? view->baseline && !view->inference : view->stand_in))
        return;
    for (struct range run = {.end = view->range.begin};
         !range_empty(run = next_unflushed(buffer, run.end));) {
        struct unflushed *unflushed = check_obtain_state(buffer, CHECK_flushes, sizeof *unflushed);
        if (!host_ignores(view->base + run.begin, range_size(run)))
            range_set_add(&unflushed->bytes, run);
    }
}

static void on_discard(struct command *command, struct buffer *buffer, struct range range)
{
    struct unflushed *unflushed = check_state(buffer, CHECK_flushes);
    (void)command;
    if (unflushed)
        range_set_remove(&unflushed->bytes, range);
}

static void on_publish(struct command *command, struct buffer *buffer, struct range range)
{
    on_discard(command, buffer, range);
    if (!(buffer->map_access & GL_MAP_FLUSH_EXPLICIT_BIT))
        return;
    struct unflushed *unflushed = check_obtain_state(buffer, CHECK_flushes, sizeof *unflushed);
    unflushed->flushed = range;
    unflushed->stack = command_stack(command);
    unflushed->moment = command->timeline->now;
}

static void on_map(struct command *command, struct buffer *buffer)
{
    if (buffer->map_access & GL_MAP_PERSISTENT_BIT)
        on_discard(command, buffer, buffer->mapped);
}

static void on_release(void *state)
{
    range_set_free(&((struct unflushed *)state)->bytes);
    host_free(state, sizeof(struct unflushed));
}

const struct check flushes_check = {.access = on_access,
                                    .map = on_map,
                                    .unmap = on_unmap,
                                    .publish = on_publish,
                                    .discard = on_discard,
                                    .release = on_release};
