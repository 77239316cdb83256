#include "tracker/findings/cause.h"
#include "tracker/memory/mirror.h"

/* The latest fence before a command, if the program waited on it after the command. */
static const struct fence_record *older_proof(const struct timeline *timeline, uint64_t age,
                                              struct moment moment)
{
    for (const struct fence_record *fence; (fence = fences_at(timeline, age)); age++)
        if (fence->wait_stack && fence->failure == CAUSE_NONE)
            return fence->waited.command >= moment.command ? fence : NULL;
    return NULL;
}

/* The latest fence that was placed where `fence` was, from `age` fences back. */
static const struct fence_record *latest_like(const struct timeline *timeline,
                                              const struct fence_record *fence, uint64_t age)
{
    while (fences_at(timeline, age)->stack != fence->stack)
        age++;
    return fences_at(timeline, age);
}

/* The last of its kind before the command, in the same frame, was meant for it, unless it closed other work.
 * A ring's first lap has no waits to show that, so the latest of its kind counts too. Nor did it close
 * other work if the program went on to the command before it began its next round with a wait. */
static bool is_early(const struct timeline *timeline, const struct fence_record *fence, struct moment moment,
                     uint64_t covering)
{
    const struct fence_record *needed = fences_at(timeline, covering - 1);
    return fence->moment.frame == moment.frame && latest_like(timeline, fence, covering) == fence &&
           (fence->idle || fence->next_wait >= moment.command || latest_like(timeline, fence, 0)->idle ||
            !needed || needed->moment.frame > moment.frame);
}

struct explanation cause_explain(const struct timeline *timeline, struct moment moment)
{
    uint64_t covering = fences_covering(timeline, moment.command);
    const struct fence_record *needed = fences_at(timeline, covering - 1), *late = NULL,
                              *older = older_proof(timeline, covering, moment);
    for (uint64_t age = covering; age-- && !late;) {
        const struct fence_record *fence = fences_at(timeline, age);
        if (fence->failure != CAUSE_NONE)
            return (struct explanation){fence->failure, needed, fence};
        late = fence->wait_stack ? fence : NULL;
    }
    if (older && is_early(timeline, older, moment, covering))
        return (struct explanation){CAUSE_FENCE_BEFORE_COMMAND, needed, older};
    if (late && (late == needed || late->stack != needed->stack))
        return (struct explanation){CAUSE_LATE_WAIT, needed, late};
    if (!older || !needed)
        return (struct explanation){needed ? CAUSE_NEVER_WAITED : CAUSE_NO_FENCE, needed, NULL};
    /* The program waits so many steps after a fence. If the command is that old, its wait was due. */
    bool due = timeline->now.step - moment.step >= older->waited.step - older->moment.step;
    return (struct explanation){due ? CAUSE_SKIPPED_WAIT : CAUSE_OLDER_FENCE, needed, older};
}

static bool is_proven(const struct use *use)
{
    return use->moment.command <= use->timeline->proven;
}

/* Only the start of the use has changed, and so have the bytes just before it. Where those are in use, it is
 * too late to tell; a later command then stands for the change, unless these bytes are used again too. */
static bool ran_on(const struct use *use, struct range range)
{
    enum { NEAR = 16 };
    const struct buffer *buffer = use->buffer;
    struct range before = {use->range.begin - lesser(use->range.begin, NEAR), use->range.begin};
    uint64_t unchanged = range.begin - use->range.begin;
    if (range_empty(before) || unchanged >= lesser(NEAR, greater(sizeof(float), range_size(range))) ||
        range.end + greater(NEAR, shape_stride(use->origin.shape)) > use->range.end)
        return false;
    if (mirror_first_change(buffer, (struct range){range.end + NEAR, use->range.end}) != UINT64_MAX)
        return false;
    FOR_EACH_USE (other, buffer, before)
        return other->moment.step > use->moment.step && is_proven(use);
    return range_contains(buffer->view->range, before) && mirror_first_change(buffer, before) != UINT64_MAX;
}

enum cause cause_refine(struct explanation why, const struct use *use, struct range range,
                        const struct witness *witness)
{
    const GLbitfield discard = GL_MAP_INVALIDATE_RANGE_BIT | GL_MAP_UNSYNCHRONIZED_BIT;
    const struct timeline *timeline = use->timeline;
    enum cause cause = why.cause;
    uint32_t age = timeline->now.frame - use->moment.frame;
    if (cause == CAUSE_SERVER_WAIT || cause == CAUSE_TIMED_OUT || (witness && witness->kind != ACCESS_STORE))
        return CAUSE_NONE;
    if (use->origin.role == ROLE_UNPACK && !use->range.begin && !strstr(use->origin.call.name, "Sub"))
        return CAUSE_NULL_PIXELS;
    /* Without swaps, a frame reaches up to its first wait; but a program may also have no waits at all. */
    uint32_t steps = timeline->now.step - use->moment.step;
    if (witness && witness->thread.id != timeline->thread && timeline->thread &&
        (timeline->swaps ? !age : !steps || (steps == 1 && cause == CAUSE_NEVER_WAITED && timeline->proven)))
        return CAUSE_LATE_WORKER;
    if ((view_access(use->buffer) & discard) == discard &&
        (cause == CAUSE_NO_FENCE || (timeline->swaps && age <= 1)))
        return CAUSE_RANGE_NOT_RENEWED;
    if (cause == CAUSE_NO_FENCE && !steps && fences_at(timeline, 0) && timeline->proven)
        return CAUSE_AFTER_COMMAND;
    if (cause == CAUSE_OLDER_FENCE && use->repeats && steps < use->moment.step - why.waited->moment.step)
        return CAUSE_SAME_REGION;
    /* Where the wait is missing altogether, it may simply be that only the first bytes differ. */
    bool waits = cause == CAUSE_OLDER_FENCE || cause == CAUSE_LATE_WAIT ||
                 (cause == CAUSE_NEVER_WAITED && is_proven(use));
    return !witness && waits && ran_on(use, range) ? CAUSE_RAN_ON : CAUSE_NONE;
}

const char *cause_range_advice(const char *call)
{
    static const char *const pixels =
        "make the pixel buffer large enough for the rows as glPixelStore lays them out; if the "
        "pixels are in the program's own memory, bind buffer 0 first";
    const char *const advice[][2] = {
        {"Flush", "keep the flush within the mapped length; its offset counts from the start of the mapping, "
                  "in bytes"},
        {"Bind", "bind a range that is not empty, at a multiple of the target's GL_*_OFFSET_ALIGNMENT"},
        {"Indirect",
         "pass the offset of the first command in bytes, and a count and stride that stay within the buffer"},
        {"Image", pixels},
        {"Pixel", pixels},
        {"Map", "map at least one byte, and keep the offset and length within the buffer"},
    };
    for (size_t i = 0; i < COUNT_OF(advice); i++)
        if (strstr(call, advice[i][0]))
            return advice[i][1];
    return NULL;
}
