/* The buffers that a draw or dispatch reaches through its shaders and transform feedback. */
#ifndef TRACKER_COMMAND_RESOURCES_H
#define TRACKER_COMMAND_RESOURCES_H

#include "tracker/access/access.h"
#include "tracker/state/program.h"

/* Brings what is known of the current programs up to date. May drop the lock. */
void resources_inspect(struct context *context);
/* Adds the accesses of these stages, and submits the command. */
void resources_submit(struct command *command, unsigned stages);

#endif
