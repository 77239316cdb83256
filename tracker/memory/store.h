/* Persistent storage that a software driver has taken from glsan. It is a block, so stores next to it are
 * seen, and it stays in place after the driver has freed it, so stale pointers are too. */
#ifndef TRACKER_MEMORY_STORE_H
#define TRACKER_MEMORY_STORE_H

#include "tracker/memory/view.h"

/* Whether the driver should be given the storage that it is about to make. */
bool store_is_wanted(const struct context *context, const struct buffer *buffer);
/* The driver took `pages`, which have guard zones. Returns whether they will go to host_release_storage. */
bool store_adopt(struct buffer *buffer, uint8_t *pages);
/* Returns whether a new persistent view leads to such storage. */
bool store_begin(struct view *view, struct call call);
/* Call before a command writes these bytes. */
void store_before_write(struct buffer *buffer, struct range range, struct call call);
/* Starts or stops trapping the pointer of the last persistent map, which has ended. */
void store_seal(struct buffer *buffer);
void store_unseal(struct buffer *buffer);
/* The buffer is no longer followed, though its pointer may live on. */
void store_share(struct buffer *buffer);
/* Nothing refers to the buffer any more. */
void store_release(struct buffer *buffer);
void store_free_all(struct memory *memory);

#endif
