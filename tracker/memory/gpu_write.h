/* Commands that write a watched buffer. What they change must never be blamed on the CPU.
 *
 *     record     compare, open the pages, mark the range unsettled
 *     forward
 *     settle     finish privately, copy, protect: from here on a change is the CPU's
 *
 * A private finish is never proof. Past its budget the range stays unsettled until it retires. For a
 * shader that only may write, the same step shows which bytes it did. A readback of known bytes needs no
 * finish on a real GPU, whose writes pass through sealed pages. */
#ifndef TRACKER_MEMORY_GPU_WRITE_H
#define TRACKER_MEMORY_GPU_WRITE_H

#include "tracker/memory/view.h"

void gpu_write_record(struct command *command, struct access *access);
/* A command reads pages that were sealed for an earlier write: seal them again afterwards. */
void gpu_write_reseal_later(struct context *context, struct buffer *buffer, struct range range);

/* Whether a command that may store to a mapping can afford to be watched, which tells more than comparing. */
bool gpu_write_may_watch(const struct command *command, const struct access *access);
/* While a watched command runs, its stores are not yet known: another thread must not take them for the
 * CPU's. */
void gpu_write_hide(struct command *command, const struct access *access);
void gpu_write_unhide(const struct command *command);

/* These two may drop the lock. The second is for an unsynchronized map, before its bytes are copied. */
void gpu_write_settle(struct context *context, struct call call);
void gpu_write_settle_unmapped(struct context *context, struct buffer *buffer, struct range range,
                               struct call call);
/* Takes in what an unsettled use has changed, as it retires. */
void gpu_write_absorb(struct use *use);
void gpu_write_free_deferred(struct deferred *deferred);

/* Whether a use writes bytes that the CPU can read through the buffer's mapping. */
bool gpu_write_is_readback(const struct use *use);

#endif
