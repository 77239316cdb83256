/* Some programs make hundreds of thousands of equal draws a frame, each a fixed distance beyond the last. If
 * a draw did nothing but append, and no change has come since (repeat.h), the next one from its call site
 * needs no look at programs, vertex arrays or free stretches: it only has to keep the rhythm.
 *
 *     bind uniforms at 0,   draw vertices 0..5       two new uses
 *     bind uniforms at 64,  draw vertices 6..11      two appends, which are the beats
 *     bind uniforms at 128, draw vertices 12..17     the same again; works out how many more have room
 *     bind uniforms at 192, draw vertices 18..23     in rhythm
 *
 * A draw in rhythm only copies its bytes; the uses grow when the lock is next taken.
 * Moving a uniform binding that has a beat is the one change that the rhythm survives. */
#ifndef TRACKER_RHYTHM_H
#define TRACKER_RHYTHM_H

#include "tracker/draw.h"

/* Call these two around the recording of a direct draw. `entries` is from repeat_begin. */
void rhythm_begin(struct context *context);
void rhythm_remember(struct context *context, uint64_t entries, GLenum mode, const struct draw *draw,
                     struct call call);
/* An access was appended, with nothing else to do for it. */
void rhythm_add_beat(struct context *context, struct use *use, const struct origin *origin);

/* These need no lock. If a draw follows the last, the second records it and returns true if it is in rhythm.
 */
bool rhythm_follows(const struct context *context, GLenum mode, const struct draw *draw, struct call call);
bool rhythm_strike(struct context *context, const struct draw *draw);

#endif
