/* The uses of a buffer that are in flight, from the command to the proof.
 *
 *     draw reads 0..95      copy 0..95 into the mirror
 *     draw reads 96..191    copy; the same use grows
 *     fence
 *     CPU writes 80..95
 *     draw reads 80..175    in flight already, so compare: the change hits the first draw
 *     wait succeeds         compare 0..191 and forget it
 *
 * While a byte lies in a piece of some use, the mirror holds it, unless its page is protected. */
#ifndef TRACKER_FLIGHT_H
#define TRACKER_FLIGHT_H

#include "tracker/state/buffer.h"

/* Records that a valid command, which has not reached the driver yet, uses exactly these bytes. */
void flight_record(struct context *context, struct buffer *buffer, const struct access *access);
/* The same for a read, inline. */
void flight_read(struct context *context, struct buffer *buffer, const struct access *access);
/* The same for a buffer that is WATCH_FLIGHT. Returns the use that now holds the bytes. */
struct use *flight_add(struct context *context, struct buffer *buffer, const struct access *access);
/* Adds a use issued at `moment`, and leaves the mirror alone. */
struct use *flight_insert(struct timeline *timeline, struct moment moment, struct buffer *buffer,
                          const struct access *access, const struct stack *stack);
/* Compares and removes a use, now that its timeline is proven up to `step`. */
void flight_retire(struct use *use, uint64_t step);
void flight_remove(struct use *use);
/* Changes the flags of a use that is in flight. */
void flight_set_flags(struct use *use, unsigned flags);

/* Forgets the uses of a range of an unmapped buffer, which the driver has waited for or replaced. */
void flight_clear(struct context *context, struct buffer *buffer, struct range range, struct call call);
void flight_clear_all(struct buffer *buffer);

#endif
