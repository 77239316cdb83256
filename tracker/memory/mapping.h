/* What is watched while a map lasts, and after it. */
#ifndef TRACKER_MEMORY_MAPPING_H
#define TRACKER_MEMORY_MAPPING_H

#include "tracker/memory/view.h"

/* The driver has returned `pointer` for a valid map. Gives the buffer its view. May drop the lock. */
void mapping_begin(struct command *command, struct buffer *buffer, void *pointer);
/* AMD_pinned_memory: the program's own memory is the store. */
void mapping_pin(struct command *command, struct buffer *buffer, const void *memory);
/* Puts bytes into a new, writable view and into its buffer, as if they had been there before the map. They
 * must not be in flight. */
void mapping_preset(struct buffer *buffer, uint64_t offset, const void *bytes, size_t size);
/* These three come before the driver sees the call. */
void mapping_flush(struct context *context, struct buffer *buffer, struct range range);
void mapping_unmap(struct context *context, struct buffer *buffer);
/* Ends the view, if there is one, because the memory is about to go. */
void mapping_drop(struct buffer *buffer);
/* The last comparison, at a point where the memory may be gone already. */
void mapping_conclude(struct buffer *buffer);
/* Call before the driver maps, writes or frees the storage: stale pointers to it are no longer trapped. */
void mapping_forget_ended(struct buffer *buffer);
void mapping_free_all(struct group *group);

/* Whether the driver should be given whole pages for new storage, so that all of it can be protected. */
bool mapping_wants_pages(const struct context *context, struct buffer *buffer);
/* The driver took these whole pages for the store. They are zero past its end. */
void mapping_has_pages(struct buffer *buffer, const void *pages, size_t size);
void mapping_release_pages(struct buffer *buffer);

#endif
