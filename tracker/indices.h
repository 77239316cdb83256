/* The contents of buffers that decide which mapped bytes a draw uses: indices and indirect commands.
 * They are read from a persistent mapping, or else from a copy. The copy is fetched from the driver when
 * first needed, and then kept up to date from uploads and maps. A fetch stalls the GPU, so the first few
 * index buffers are copied as they are made. */
#ifndef TRACKER_INDICES_H
#define TRACKER_INDICES_H

#include "tracker/index_scan.h"
#include "tracker/state/buffer.h"

/* The bytes from range.begin on, valid until the lock is dropped; NULL when they cannot be had. These two
 * may drop the lock. */
const uint8_t *indices_contents(struct context *context, struct buffer *buffer, struct range range,
                                struct call call);
bool indices_bounds(struct context *context, struct buffer *buffer, uint64_t offset, uint32_t count,
                    struct index_format format, struct call call, struct index_bounds *bounds);

/* Whether the indices that have just been given these bounds name every vertex between them. That is worked
 * out only once the context has drawn the same unmapped ones many times in a row. */
bool indices_are_dense(struct context *context, const struct buffer *buffer, uint64_t offset, uint32_t count,
                       struct index_format format, struct index_bounds bounds);

/* Call before a range changes; `data` is what it will hold, or NULL when that is not known. */
void indices_overwritten(struct buffer *buffer, struct range range, const void *data);
/* The same for a short map, which has no right to change indices that are in flight. */
void indices_published(struct buffer *buffer, struct range range, const void *data);
/* The store was replaced, and the buffer has its new size. */
void indices_respecified(struct buffer *buffer, const void *data);
/* The buffer's first store holds `data`, which is meant as indices. */
void indices_expected(struct buffer *buffer, const void *data);
/* Call before the contents change in a way that is not followed. */
void indices_changing(struct buffer *buffer);
void indices_free(struct buffer *buffer);

void indices_attach(struct use *use, struct buffer *indices, struct index_format format);
void indices_detach(struct use *use);
/* Works out which vertices a piece names. */
void indices_resolve(struct use *use, struct piece *piece);
void indices_resolve_dependents(struct buffer *buffer);
/* Gives a piece the mask of these indices, and none if they name all its vertices. */
void indices_mask(struct piece *piece, const struct shape *shape, const void *indices, uint32_t count,
                  struct index_format format);

#endif
