/* Finds the buffer that a call names, and reports no-buffer where there is none. */
#ifndef TRACKER_COMMAND_LOOKUP_H
#define TRACKER_COMMAND_LOOKUP_H

#include "tracker/state/bindings.h"

struct buffer_key {
    enum { BY_TARGET, BY_NAME, BY_NAME_OR_NEW } by; /* EXT_direct_state_access makes the object */
    GLuint value;
};

/* The buffer that a call works on. NULL when the call is not to be followed. */
struct buffer *buffer_find(struct context *context, struct buffer_key key, struct call call);
/* The same, but it also returns a buffer whose state is unknown. */
struct buffer *buffer_resolve(struct context *context, struct buffer_key key, struct call call);
/* The same with no report and no side effect. */
struct buffer *buffer_peek(struct context *context, struct buffer_key key);
/* The buffer to attach for `name`, which may be 0. False, after a report, when the call fails. */
bool buffer_to_attach(struct context *context, GLuint name, bool must_exist, struct call call,
                      struct buffer **buffer);

#endif
