/* The buffers that a draw or dispatch reaches through its shaders and transform feedback. */
#ifndef TRACKER_RESOURCES_H
#define TRACKER_RESOURCES_H

#include "tracker/state/program.h"

/* Brings what is known of the current programs up to date. May drop the lock. */
void resources_inspect(struct context *context);
/* Reports and returns false if one of them is mapped without PERSISTENT. */
bool resources_check(struct context *context, unsigned stages, struct call call);
void resources_record(struct context *context, unsigned stages, struct call call);
/* The same for DRAW_STAGES, inline. */
void resources_record_draw(struct context *context, struct call call);

#endif
