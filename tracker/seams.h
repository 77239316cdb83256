/* Protecting part of a memory area splits it, and opening joins it again. That costs the kernel more than the
 * protection, and rings protect the same pages lap after lap. So a mapping's first few ranges stay apart. */
#ifndef TRACKER_SEAMS_H
#define TRACKER_SEAMS_H

#include "tracker/state/buffer.h"

/* Call before these pages of the mapping are protected. */
void seams_keep(struct buffer *buffer, uint8_t *pages, size_t size);
/* Closes all of the mapping's. Call it as the mapping ends. */
void seams_close(struct buffer *buffer);

#endif
