/* What a context's calls prove about its earlier commands. Each may drop the lock. */
#ifndef TRACKER_COMMAND_PROOF_H
#define TRACKER_COMMAND_PROOF_H

#include "tracker/state/buffer.h"
#include "tracker/state/context.h"

/* Returns the number at which the step has ended. */
uint64_t context_end_step(struct context *context);
void context_flush(struct context *context);
void context_swap(struct context *context);
void context_barrier(struct context *context, GLbitfield bits, bool by_region);
/* The program has seen all its commands so far complete. */
void context_finish(struct context *context, uint64_t blocked_ns);
/* A call has returned that seems to promise that, and does not: a later race on them is a warning. */
void context_presume(struct context *context);
/* These bytes have reached the CPU. */
void context_read_back(struct context *context, struct buffer *buffer, struct range range,
                       uint64_t blocked_ns);

/* Compares and drops the uses that the group's timelines have newly proven, after a wait of so long. It keeps
 * the lock. */
void proof_retire(struct group *group, uint64_t blocked_ns);

#endif
