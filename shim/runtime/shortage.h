/* What is left of glsan when memory has run out. The calls in progress run to their end, all pages are
 * opened, and the hooks only forward. But the program may still hold memory of glsan's own in place of a
 * mapping, and what it writes there must reach the buffer. */
#ifndef SHIM_RUNTIME_SHORTAGE_H
#define SHIM_RUNTIME_SHORTAGE_H

#include "tracker/base/host.h"

/* Stops checking for good. A signal handler may call it. */
void shortage_begin(void);
/* Whether checking has stopped while stand-ins (host_count_bounce) are live. */
bool shortage_has_stand_ins(void);
/* The buffer at a target, asked of the driver since bindings are no longer followed; 0 for no target. */
GLuint shortage_bound_buffer(GLenum target);

#endif
