/* The contents of buffers that decide what a draw fetches: indices and indirect commands. They are read from
 * a persistent mapping, or else from a copy. That follows uploads and maps, and what it lacks is fetched from
 * the driver. */
#ifndef TRACKER_MEMORY_CONTENTS_H
#define TRACKER_MEMORY_CONTENTS_H

#include "tracker/memory/view.h"

/* The bytes from range.begin on, valid until the lock is dropped; NULL when they cannot be had. Fetching what
 * the GPU computed stalls it, so a call site has that done ever more rarely. May drop the lock. */
const uint8_t *contents_get(struct command *command, struct buffer *buffer, struct range range);
/* The same without a fetch. */
const uint8_t *contents_peek(struct buffer *buffer, struct range range);
/* Of `count` indices that contents_get has just returned. A static mesh costs one scan. */
struct index_bounds contents_bounds(const struct timeline *timeline, struct buffer *buffer,
                                    const uint8_t *indices, uint64_t offset, uint32_t count,
                                    struct index_format format);

/* The buffer is about to be given indices or commands, so a copy will save a fetch. */
void contents_expect(struct buffer *buffer);
/* Call before a range changes; `data` is what it will hold, or NULL when that is not known. */
void contents_change(struct buffer *buffer, struct range range, const void *data);
/* The same for a short map, which has no right to change indices that are in flight. */
void contents_publish(struct buffer *buffer, struct range range, const void *data);
/* The same for bytes that the GPU computes, or that were too many to copy. */
void contents_lose(struct buffer *buffer, struct range range);
/* The store was replaced, and the buffer has its new size. */
void contents_respecify(struct buffer *buffer, const void *data);
void contents_free(struct buffer *buffer);

/* Each of these works out which vertices indexed pieces name, and returns the footprint. The mask of an
 * access lasts until contents_release_access. */
struct footprint contents_resolve_use(struct use *use, struct range range);
struct footprint contents_resolve_access(struct access *access);
void contents_release_access(struct access *access);
/* The indices of an access, or NULL. */
const uint8_t *contents_of_indices(const struct access *access);
/* Whether the indices of a use in a buffer that is not watched are still what they were. */
bool contents_still_hold(const struct use *use);

#endif
