/* Pixel-store state, and glPushClientAttrib's stack. */
#ifndef TRACKER_CLIENT_STATE_H
#define TRACKER_CLIENT_STATE_H

#include "tracker/state/context.h"

/* These two need no lock. */
void client_state_enable(struct context *context, GLenum state, bool enabled);
void client_state_store(struct context *context, GLenum name, GLint value);
void client_state_push(struct context *context, GLbitfield mask);
void client_state_pop(struct context *context);
void client_state_reset(struct context *context, GLbitfield mask);

#endif
