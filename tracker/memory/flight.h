/* The uses of a watched buffer, from the command to the proof.
 *
 *     draw reads 0..95      copy 0..95 into the mirror
 *     draw reads 96..191    copy; the same use grows
 *     fence
 *     CPU writes 80..95
 *     draw reads 80..175    in flight already, so compare: the change hits the first draw
 *     wait succeeds         compare 0..191 and forget it
 *
 * While a byte lies in a piece of some use, the mirror holds it, unless its page is protected. */
#ifndef TRACKER_MEMORY_FLIGHT_H
#define TRACKER_MEMORY_FLIGHT_H

#include "tracker/memory/view.h"

/* Distinct footprints that one byte may be in. Past that, the oldest give way, which bounds a buffer's state
 * however long a program runs without a proof. */
enum { MAX_DEPTH = 256 };

/* Records that a command, which has not reached the driver yet, uses exactly these bytes. Returns the use
 * that now holds them, which takes over the access's mask. */
struct use *flight_add(struct command *command, struct access *access);
/* Forgets the uses of a range of an unmapped buffer, which the driver has waited for or replaced. */
void flight_clear(struct buffer *buffer, struct range range);
void flight_clear_all(struct buffer *buffer);

#endif
