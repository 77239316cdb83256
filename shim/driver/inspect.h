/* What the driver says of a linked program. No lock is held, and errno may change. */
#ifndef SHIM_DRIVER_INSPECT_H
#define SHIM_DRIVER_INSPECT_H

#include "shim/driver/compiler.h"

enum { NAME_SIZE = 512 };

/* A request to the compiler, in which each resource has the place that its `number` says; or NULL. */
struct blob *inspect_request(const struct context *context, GLuint program, const struct blob *code);
/* One element of a uniform that GL lists as `name`, with `size` elements. */
void inspect_element_name(const char *name, GLint size, GLint element, char out[NAME_SIZE]);
/* Lists a program under coverage. This one needs the lock. */
void inspect_list_gap(enum unchecked reason, GLuint program, const char *why);

#endif
