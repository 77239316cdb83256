/* The buffers and textures that a draw or dispatch reaches through its shaders and transform feedback. */
#ifndef TRACKER_COMMAND_RESOURCES_H
#define TRACKER_COMMAND_RESOURCES_H

#include "tracker/access/access.h"
#include "tracker/state/program.h"

/* Brings what is known of the current programs up to date. May drop the lock. */
void resources_inspect(struct context *context);
/* Adds the accesses of these stages, and submits the command. */
void resources_submit(struct command *command, unsigned stages);

/* For watch.c. The binding is NULL for a texture that is no buffer's; `unit` gets the bytes that the shader
 * counts as one, or 0 where that is not known. */
const struct binding *resources_binding(struct context *context, const struct resource *resource,
                                        uint32_t *unit);
struct image_access *resources_add_texture(struct command *command, const struct resource *resource,
                                           unsigned uses, bool likely);
/* Adds those of its mesh and task stages. False if it is not known to have a mesh shader. */
bool resources_add_mesh(struct command *command, const struct pipeline *pipeline);

#endif
