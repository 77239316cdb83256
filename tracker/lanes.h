/* What lets a streaming draw be recorded without a search: stretches of the buffer that are known to be
 * free, and the uses that are open to appending. Both are hints, so any of them may be forgotten.
 *
 *     | use A | use B | hole | use A |  gap ...                    | an older use |
 *
 * A gap lies ahead of a cursor. A hole is what a cursor has just skipped: a draw may name its ranges in
 * another order than they lie in. No two stretches overlap. */
#ifndef TRACKER_LANES_H
#define TRACKER_LANES_H

#include "tracker/state/buffer.h"

/* Larger ranges, and farther ones, get a use of their own. */
#define MAX_APPEND KIB(64)

/* Whether no use holds a byte of `range`. Afterwards it lies in a known stretch, if so. */
bool lanes_is_free(struct buffer *buffer, struct range range);
/* The known stretch that `range` lies in, or NULL. */
struct range *lanes_stretch(const struct buffer *buffer, struct range range);
/* Adds the access to an open use, if it lies in a known stretch and continues one. Otherwise NULL. */
struct use *lanes_append(struct buffer *buffer, const struct timeline *timeline, const struct access *access);
/* Widens an open use with that stack over the access, if only a few free bytes lie between; or NULL. */
struct use *lanes_widen(struct buffer *buffer, const struct timeline *timeline, const struct access *access,
                        const struct stack *stack);
/* Appends the last run of a use so many more times, within its room in the stretch. */
void lanes_repeat(struct use *use, struct range *stretch, uint32_t count);
/* The part of a stretch that a use may grow into. */
struct range lanes_room(const struct use *use, const struct range *stretch);

/* A new use holds `range`. */
void lanes_occupy(struct buffer *buffer, struct range range);
void lanes_open(struct use *use);
void lanes_close(const struct use *use);
void lanes_close_all(struct buffer *buffer);
/* The buffer has no uses, and may get another size. */
void lanes_reset(struct buffer *buffer);
void lanes_free(struct buffer *buffer);

#endif
