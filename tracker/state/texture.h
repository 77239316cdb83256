/* Textures and renderbuffers, and the texture and image units. */
#ifndef TRACKER_STATE_TEXTURE_H
#define TRACKER_STATE_TEXTURE_H

#include "tracker/state/bindings.h"

enum { TEXTURE_TARGETS = 11, ALL_LAYERS = 1 << 30, ALL_LEVELS = 32 };

/* Levels and layers of a texture, each from `begin` up to `end`. */
struct images {
    struct range levels, layers;
};

struct texture {
    uint32_t references;
    GLuint name;
    GLenum target;
    uint32_t texel_size; /* of a buffer texture */
    struct binding source;

    struct texture *viewed;      /* for a view, the texture that owns the images */
    struct images extent;        /* which of the owner's images it has, as far as is known */
    struct range sampled_levels; /* from the base level up to the maximum */

    /* The last command that wrote one of its images. Only an owner has these. */
    struct timeline *writer;
    uint64_t written;
    uint8_t named_levels; /* up to the last that a call has uploaded, attached or bound as an image */
    uint8_t suspected;    /* as for a buffer */
    void **check_states;
    struct texture *next_unreferenced;
    struct group *group;
};

struct image_unit {
    struct texture *texture;
    struct images images;
    bool writable;
};

struct texture_units {
    uint32_t active;
    struct texture *bound[MAX_BINDINGS][TEXTURE_TARGETS];
    struct image_unit images[MAX_BINDINGS];
};

static inline struct texture *texture_owner(struct texture *texture)
{
    return texture->viewed ?: texture;
}

/* One that loses its last reference waits in `group->unreferenced_textures`, like a buffer. */
void texture_refer(struct texture **slot, struct texture *texture);
void texture_unname(void *texture, void *unused);
void texture_free(struct texture *texture);

/* The texture of this name, which is made if need be. NULL for a target that it cannot have. */
struct texture *texture_obtain(struct context *context, GLenum target, GLuint name);
struct texture *texture_named(const struct context *context, GLuint name);
/* NULL where the default texture is bound, except for GL_TEXTURE_BUFFER. */
struct texture *texture_on_unit(struct context *context, GLuint unit, GLenum target);
void texture_bind(struct context *context, GLuint unit, GLenum target, GLuint name);
/* Binds to whichever target the texture has. */
void texture_bind_any(struct context *context, GLuint unit, GLuint name);
/* A `layer` below 0 stands for all. */
void texture_bind_image(struct context *context, GLuint unit, GLuint name, GLint level, GLint layer,
                        GLenum access);
void texture_make_view(struct context *context, GLuint name, GLenum target, GLuint original,
                       struct images images);
void texture_set_levels(struct texture *texture, GLsizei levels);
void texture_set_parameter(struct texture *texture, GLenum what, double value);

/* One level, and so many layers from `layer`, counted as the texture's owner counts them. A cube map's face
 * target is a layer. The level counts as named. */
struct images texture_images(struct texture *texture, GLenum target, GLint level, GLint layer,
                             GLsizei layers);

/* Unbinds one texture from every unit, or all of them for NULL. */
void textures_detach(struct context *context, const struct texture *texture);

#endif
