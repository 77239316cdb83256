/* The commands that last wrote a buffer's bytes. Bytes that reach the CPU prove their writer, and with it all
 * that came before. */
#ifndef TRACKER_ORDER_WRITERS_H
#define TRACKER_ORDER_WRITERS_H

#include "tracker/order/timeline.h"
#include "tracker/state/buffer.h"

/* The timeline's latest command may write `range`. */
void writers_note(struct buffer *buffer, struct timeline *timeline, struct range range);
/* `reader` has been given these bytes. */
void writers_prove(const struct buffer *buffer, struct timeline *reader, struct range range);
void writers_forget(struct buffer *buffer);

#endif
