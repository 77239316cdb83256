/* How this folder follows the stream of accesses, from each command to its proof. */
#ifndef TRACKER_MEMORY_MEMORY_H
#define TRACKER_MEMORY_MEMORY_H

#include "tracker/memory/view.h"

void memory_create(struct group *group, struct cpu_observer observer);
/* Call once its buffers are gone. */
void memory_free(struct group *group);
void memory_free_deferred(struct deferred *deferred);

/* Call for each access of a valid command, before the driver has it. */
void memory_record(struct command *command, struct access *access);
/* Call once the driver has it, if `afterwork` is set. May drop the lock. */
void memory_after_command(struct context *context, struct call call);
/* Call before a step ends. */
void memory_end_step(struct context *context);
/* Call before a swap is counted: compares the uses that it would turn from errors into warnings. */
void memory_before_swap(const struct timeline *timeline);
/* Compares the timeline's uses that are later than `command`. */
void memory_compare_since(const struct timeline *timeline, uint64_t command);
/* Compares and removes a use that is proven, by a wait that took so long. */
void memory_retire(struct use *use, uint64_t blocked_ns);

/* What a map means for the commands before it. May drop the lock. */
void memory_synchronize(struct command *command, struct buffer *buffer, struct range range,
                        GLbitfield access);
/* The buffer's store is about to be replaced by one of `size` bytes. */
void memory_drop_store(struct buffer *buffer, uint64_t size);
/* Nothing refers to the buffer any more. */
void memory_release(struct buffer *buffer);

#endif
