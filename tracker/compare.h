/* The compare layer's verdicts: which changed bytes were in flight, and which command is to be named. */
#ifndef TRACKER_COMPARE_H
#define TRACKER_COMPARE_H

#include "tracker/state/buffer.h"

/* Reports the changes in `range` that hit a use. The mirror takes those in, and all others unless it is a
 * baseline, where a change has more to tell. */
void compare_range(struct buffer *buffer, struct range range);
/* The same for the bytes of one use. */
void compare_use(struct use *use);
/* Reports changes in `changes`, which comes from mirror_changes, and leaves the mirror alone. Returns the
 * hull of what was reported. */
struct range compare_judge(struct buffer *buffer, struct range changes);
/* Reports the bytes of `use` in `range` that were written through a non-coherent map and not flushed. */
void compare_flushed(struct use *use, struct range range);

/* The use to name for a CPU access to one byte, or NULL if it is harmless. */
struct use *compare_culprit(struct buffer *buffer, uint64_t offset, enum access_kind kind);
enum rule compare_rule(const struct use *use, struct moment moment, enum access_kind kind);

#endif
