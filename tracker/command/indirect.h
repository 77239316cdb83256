/* Commands whose arguments lie in a buffer. Each comes before the driver sees the call, and may drop the
 * lock. */
#ifndef TRACKER_COMMAND_INDIRECT_H
#define TRACKER_COMMAND_INDIRECT_H

#include "tracker/state/context.h"

struct indirect_draw {
    GLenum index_type;
    uintptr_t offset;
    GLsizei count, stride;
    bool counted; /* `count` is only the most, and the parameter buffer has the number */
    int64_t count_offset;
    enum { NO_MESH, MESH_NV, MESH_EXT } mesh; /* the commands start mesh shaders, and fetch no vertices */
};

void indirect_draw(struct context *context, GLenum mode, const struct indirect_draw *indirect,
                   struct call call);
void indirect_dispatch(struct context *context, int64_t offset, struct call call);

#endif
