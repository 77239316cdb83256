/* A program's replica: the same program, linked from shaders that record what they touch. The program never
 * sees it, since it is in use only for the length of one command. No lock is held, and errno may change. */
#ifndef SHIM_DRIVER_REPLICA_H
#define SHIM_DRIVER_REPLICA_H

#include "shim/driver/compiler.h"
#include "shim/driver/driver.h"

/* `replica` comes with its record's binding. False, with the reason in `why`, where results might differ. */
bool replica_make(const struct context *context, GLuint program, const struct blob *code,
                  struct replica *replica, char why[WHY_SIZE]);
/* Gives it the program's present uniforms and block bindings. */
void replica_update(const struct driver *driver, GLuint program, const struct replica *replica);
/* Does nothing for one that was never made. */
void replica_delete(const struct driver *driver, struct replica *replica);

#endif
