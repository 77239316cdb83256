/* Commands that write a buffer. What they change must never be blamed on the CPU.
 *
 *     record     compare, open the pages, mark the range unsettled
 *     forward
 *     settle     finish privately, copy, protect: from here on a change is the CPU's
 *
 * A private finish is never proof. Past its budget the range stays unsettled until it retires. For a
 * shader that only may write, the same step shows which bytes it did. */
#ifndef TRACKER_GPU_WRITE_H
#define TRACKER_GPU_WRITE_H

#include "tracker/guard.h"
#include "tracker/hunt.h"

struct pending_write {
    struct buffer *buffer;
    struct range range;
    uint64_t serial; /* later uses are this command's */
    bool paid;       /* the budget has allowed a finish for it */
};

void gpu_write_record(struct context *context, struct buffer *buffer, const struct access *access);
/* A command reads pages that were sealed for an earlier write: seal them again afterwards. */
void gpu_write_reseal_later(struct context *context, struct buffer *buffer, struct range range);
/* Whether a command on this buffer gets a turn once the driver has it, whatever its range. */
static inline bool gpu_write_has_afterwork(const struct buffer *buffer)
{
    return (host_checks.serialize | host_checks.check_reads) || hunt_is_on(buffer);
}

/* What any command needs before it touches mapped bytes: readable pages, and a turn once the driver has it.
 */
static inline void gpu_write_admit(struct context *context, struct buffer *buffer, struct range range)
{
    context->afterwork |= gpu_write_has_afterwork(buffer);
    if (UNLIKELY(buffer->mapping->guard) && guard_unseal(buffer, range))
        gpu_write_reseal_later(context, buffer, range);
}

/* Whether that has nothing to do, for any range. */
static inline bool gpu_write_admits_freely(const struct buffer *buffer)
{
    return !gpu_write_has_afterwork(buffer) && !guard_has_seals(buffer);
}

/* These two may drop the lock. The second is for an unsynchronized map, before its bytes are copied. */
void gpu_write_settle(struct context *context, struct call call);
void gpu_write_settle_unmapped(struct context *context, struct buffer *buffer, struct range range,
                               struct call call);
/* A synchronized map returns what commands wrote, so those commands have finished their reads as well. */
void gpu_write_observed(struct context *context, struct buffer *buffer);
/* Takes in what an unsettled use has changed, as it retires. */
void gpu_write_absorb(struct use *use);

#endif
