/* The storage buffer that a replica's shaders record in, for the length of one command. */
#ifndef SHIM_DRIVER_RECORD_H
#define SHIM_DRIVER_RECORD_H

#include "shim/driver/driver.h"
#include "tracker/state/watch.h"

struct record {
    uint32_t *words; /* as they went in, and then as they came back */
    size_t size;
    GLuint buffer;
    GLint displaced; /* what the program had at the record's binding */
    GLint64 displaced_start, displaced_size;
};

/* These three hold no lock, and change what is bound to GL_SHADER_STORAGE_BUFFER. */

/* Whether the driver carries out commands at all. If it does not, an empty record proves nothing. */
bool record_is_possible(const struct driver *driver);
/* `resources` are the program's. False, with nothing left bound, where the size of a binding cannot be
 * learned. */
bool record_bind(const struct context *context, const struct replica *replica,
                 const struct resource *resources, uint32_t count, struct record *record);
/* False if the record could not be read. */
bool record_fetch(const struct driver *driver, const struct replica *replica, struct record *record);

/* With the lock. */
void record_report(const struct record *record, const struct replica *replica, const struct program *program,
                   void (*touched)(const struct touch *, void *), void *data);
void record_free(struct record *record);

#endif
