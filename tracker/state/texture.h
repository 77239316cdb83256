/* Buffer textures, and the texture and image units that hold them. Of other textures, only which are cube
 * maps is known. */
#ifndef TRACKER_STATE_TEXTURE_H
#define TRACKER_STATE_TEXTURE_H

#include "tracker/state/bindings.h"

struct texture {
    uint32_t references;
    struct binding source;
};

struct image_unit {
    struct texture *texture;
    bool writable;
};

struct texture_units {
    uint32_t active;
    struct texture *buffer_textures[MAX_BINDINGS];
    struct image_unit images[MAX_BINDINGS];
};

void texture_unname(void *texture, void *unused);
/* The buffer texture of this name, which is made if need be. */
struct texture *texture_obtain(struct context *context, GLuint name);
/* A texture is made by, or first bound to, this target. */
void texture_note_target(struct context *context, GLenum target, GLuint name);
/* Binds to the GL_TEXTURE_BUFFER target of a unit. */
void texture_bind(struct context *context, GLuint unit, GLuint name);
/* Binds to whichever target the texture has. */
void texture_bind_any(struct context *context, GLuint unit, GLuint name);
void texture_bind_image(struct context *context, GLuint unit, GLuint name, GLenum access);
/* The buffer texture on a unit; the default one where none is bound. */
struct texture *texture_on_unit(struct context *context, GLuint unit);
/* Unbinds one texture from every unit, or all of them for NULL. */
void textures_detach(struct context *context, const struct texture *texture);
void textures_delete(struct context *context, GLsizei count, const GLuint *names);

#endif
