/* Bindings that a shader indexes, where the calls give only a bound. Bytes that changed are taken to be
 * used by the commands up to the end of that step; changing them again before the proof is a warning.
 *
 * Small bindings are looked at by each draw, large ones when the step ends: whole while credit lasts or
 * where small ones fill them, and else at the write cursor, where recent runs began, and by a rolling sweep.
 * A change that is seen late is charged to the first command after that block's previous look, or it would
 * raise a false alarm. */
#ifndef TRACKER_MEMORY_INFER_H
#define TRACKER_MEMORY_INFER_H

#include "tracker/memory/view.h"

/* A command may read any byte of the access, in a mapping that is compared. `look_now` looks at all of them,
 * whatever the cost. */
void infer_bind(struct command *command, const struct access *access, bool look_now);
/* A flush is what changes a non-coherent mapping. */
void infer_flush(struct context *context, struct buffer *buffer, struct range range);
void infer_end_step(struct context *context);
/* Compares an inferred use for the last time. */
void infer_retire(struct use *use);
/* Adds a use of the changed bytes in `changes`, which the mirror takes in. NULL when memory ran out. */
struct use *infer_add_changes(struct timeline *timeline, struct moment moment, struct buffer *buffer,
                              const struct origin *origin, const struct stack *stack, struct range changes);
void infer_free(struct view *view);
/* For a mapping that needs flushes: whether the access has changes that were not flushed. Lists the gap where
 * it could look only at a part. */
bool infer_finds_unflushed(const struct command *command, const struct access *access);

#endif
