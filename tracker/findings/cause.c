#include "tracker/findings/cause.h"
#include "tracker/memory/mirror.h"

/* Only the start of the use has changed, and so have the bytes just before it. */
static bool ran_on(const struct use *use, struct range range)
{
    enum { NEAR = 16 };
    const struct buffer *buffer = use->buffer;
    struct range before = {use->range.begin - lesser(use->range.begin, NEAR), use->range.begin};
    if (range_empty(before) || range.begin >= use->range.begin + NEAR ||
        range.end + greater(NEAR, shape_stride(use->origin.shape)) > use->range.end)
        return false;
    if (mirror_first_change(buffer, (struct range){range.end + NEAR, use->range.end}) != UINT64_MAX)
        return false;
    FOR_EACH_USE (other, buffer, before)
        return other->moment.step > use->moment.step;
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
        return cause;
    if (use->origin.role == ROLE_UNPACK && !use->range.begin && !strstr(use->origin.call.name, "Sub"))
        return CAUSE_NULL_PIXELS;
    if (witness && witness->thread.id != timeline->thread && timeline->thread &&
        (timeline->swaps ? !age : timeline->now.step == use->moment.step))
        return CAUSE_LATE_WORKER;
    if ((view_access(use->buffer) & discard) == discard &&
        (cause == CAUSE_NO_FENCE || (timeline->swaps && age <= 1)))
        return CAUSE_RANGE_NOT_RENEWED;
    if (cause == CAUSE_OLDER_FENCE && use->repeats &&
        timeline->now.step - use->moment.step < use->moment.step - why.waited->moment.step)
        return CAUSE_SAME_REGION;
    return !witness && cause != CAUSE_NO_FENCE && cause != CAUSE_FENCE_BEFORE_COMMAND && ran_on(use, range)
               ? CAUSE_RAN_ON
               : cause;
}

const char *cause_range_advice(const char *call)
{
    static const char *const pixels =
        "make the pixel buffer large enough for the rows as glPixelStore lays them out; if the "
        "pixels are in the program's own memory, bind buffer 0 first";
    const char *const advice[][2] = {
        {"Flush",
         "count a flush's offset from the start of the mapping, and keep it within the mapped length"},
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
