/* missing-barrier: the GPU wrote a readable map that is not coherent, and the proof came with no barrier. */
#include "tracker/checks/check.h"
#include "tracker/memory/gpu_write.h"
#include "tracker/order/barriers.h"

static void on_barrier(struct timeline *timeline, GLbitfield bits)
{
    if (!(bits & GL_CLIENT_MAPPED_BUFFER_BARRIER_BIT))
        return;
    uint64_t last = barriers_last(timeline, GL_CLIENT_MAPPED_BUFFER_BARRIER_BIT);
    timeline_cut(timeline); /* so that the uses before it stay apart from later ones */
    for (struct use *use = log_latest(timeline); use && use->moment.command > last; use = log_earlier(use))
        use->barrier = timeline->now.command + 1;
}

static void on_retire(struct use *use)
{
    const struct buffer *buffer = use->buffer;
    if ((use->origin.flags & (ACCESS_WRITES | USE_DOUBTED)) != ACCESS_WRITES || !gpu_write_is_readback(use) ||
        buffer->view->access & GL_MAP_COHERENT_BIT ||
        (use->barrier > use->moment.command && use->barrier <= use->timeline->proven))
        return;
    struct finding *finding = finding_begin_earlier(buffer->group, use->origin.call,
                                                    finding_key(RULE_MISSING_BARRIER, use->stack, buffer));
    if (!finding)
        return;
    SAY(finding->detail,
        "the command wrote these bytes of a readable map that is not coherent, and no "
        "glMemoryBarrier(GL_CLIENT_MAPPED_BUFFER_BARRIER_BIT) came between it and the fence or finish");
    finding_set_use(finding, use, use->moment, use->range);
    finding_end(finding);
}

const struct check client_barriers_check = {.retire = on_retire, .barrier = on_barrier};
