/* What is watched while a map lasts, and after it. */
#ifndef TRACKER_MEMORY_MAPPING_H
#define TRACKER_MEMORY_MAPPING_H

#include "tracker/memory/view.h"

/* The driver has returned `pointer` for a valid map. Gives the buffer its view. Returns whether
 * probe_reads is due. */
bool mapping_begin(struct command *command, struct buffer *buffer, void *pointer);
/* AMD_pinned_memory: the program's own memory is the store. */
void mapping_pin(struct command *command, struct buffer *buffer, const void *memory);
/* Puts bytes into a new, writable view and into its buffer, as if they had been there before the map. They
 * must not be in flight. */
void mapping_preset(struct buffer *buffer, uint64_t offset, const void *bytes, size_t size);
/* These three come before the driver sees the call. */
void mapping_flush(struct context *context, struct buffer *buffer, struct range range);
void mapping_unmap(struct buffer *buffer);
/* Ends the view, if there is one, because the memory is about to go. */
void mapping_drop(struct buffer *buffer);
/* Says which call is about to end the buffer's view, if it has one. */
void mapping_note_end(struct buffer *buffer, struct call call);
/* Looks at the margins of one view; they take turns. */
void mapping_end_step(struct group *group);
/* Call before each command, where the driver may use buffers out of sight. */
void mapping_publish_all(struct group *group);
/* Opens every page of every mapping, for an access that cannot be judged. */
void mapping_open_all(struct group *group);
/* The last comparison of all, at a point where the memory may be gone already. */
void mapping_conclude_all(struct group *group);
void mapping_free_all(struct group *group);

#endif
