#include "tracker/state/texture.h"

static void texture_refer(struct texture **slot, struct texture *texture)
{
    struct texture *old = *slot;
    if (texture)
        texture->references++;
    *slot = texture;
    if (old && !--old->references) {
        buffer_refer(&old->source.buffer, NULL);
        host_free(old, sizeof *old);
    }
}

void texture_unname(void *object, void *unused)
{
    (void)unused;
    struct texture *texture = object;
    texture_refer(&texture, NULL);
}

struct texture *texture_obtain(struct context *context, GLuint name)
{
    struct texture *texture = names_obtain(&context->group->textures, name, sizeof *texture);
    texture->references += !texture->references;
    return texture;
}

void texture_note_target(struct context *context, GLenum target, GLuint name)
{
    if (target == GL_TEXTURE_BUFFER)
        texture_obtain(context, name);
    else if (target == GL_TEXTURE_CUBE_MAP)
        names_set(&context->group->cube_maps, name, context->group);
}

void texture_bind(struct context *context, GLuint unit, GLuint name)
{
    if (unit < MAX_BINDINGS)
        texture_refer(&context->units->buffer_textures[unit], name ? texture_obtain(context, name) : NULL);
}

void texture_bind_any(struct context *context, GLuint unit, GLuint name)
{
    if (!name || names_find(&context->group->textures, name))
        texture_bind(context, unit, name);
}

void texture_bind_image(struct context *context, GLuint unit, GLuint name, GLenum access)
{
    if (unit >= MAX_BINDINGS)
        return;
    texture_refer(&context->units->images[unit].texture,
                  name ? names_find(&context->group->textures, name) : NULL);
    context->units->images[unit].writable = access != GL_READ_ONLY;
}

struct texture *texture_on_unit(struct context *context, GLuint unit)
{
    if (unit >= MAX_BINDINGS)
        return NULL;
    return context->units->buffer_textures[unit] ? context->units->buffer_textures[unit]
                                                 : texture_obtain(context, 0);
}

void textures_detach(struct context *context, const struct texture *texture)
{
    struct texture_units *units = context->units;
    for (size_t unit = 0; unit < MAX_BINDINGS; unit++) {
        if (!texture || units->buffer_textures[unit] == texture)
            texture_refer(&units->buffer_textures[unit], NULL);
        if (!texture || units->images[unit].texture == texture)
            texture_refer(&units->images[unit].texture, NULL);
    }
}

void textures_delete(struct context *context, GLsizei count, const GLuint *names)
{
    for (GLsizei i = 0; names && i < count; i++) {
        struct texture *texture = names[i] ? names_take(&context->group->textures, names[i]) : NULL;
        if (texture)
            textures_detach(context, texture);
        texture_unname(texture, NULL);
        names_take(&context->group->cube_maps, names[i]);
    }
}
