#include "tracker/state/texture.h"

static bool is_face(GLenum target)
{
    return target >= GL_TEXTURE_CUBE_MAP_POSITIVE_X && target <= GL_TEXTURE_CUBE_MAP_NEGATIVE_Z;
}

/* TEXTURE_TARGETS for one that is not followed. */
static unsigned target_index(GLenum target)
{
    static const GLenum targets[TEXTURE_TARGETS] = {GL_TEXTURE_2D,
                                                    GL_TEXTURE_CUBE_MAP,
                                                    GL_TEXTURE_2D_ARRAY,
                                                    GL_TEXTURE_3D,
                                                    GL_TEXTURE_BUFFER,
                                                    GL_TEXTURE_RECTANGLE,
                                                    GL_TEXTURE_1D,
                                                    GL_TEXTURE_1D_ARRAY,
                                                    GL_TEXTURE_CUBE_MAP_ARRAY,
                                                    GL_TEXTURE_2D_MULTISAMPLE,
                                                    GL_TEXTURE_2D_MULTISAMPLE_ARRAY};
    unsigned index = 0;
    while (index < TEXTURE_TARGETS && targets[index] != target)
        index++;
    return is_face(target) ? 1 : index;
}

void texture_refer(struct texture **slot, struct texture *texture)
{
    struct texture *old = *slot;
    if (texture)
        texture->references++;
    *slot = texture;
    if (old && !--old->references)
        LL_PREPEND2(old->group->unreferenced_textures, old, next_unreferenced);
}

void texture_unname(void *object, void *unused)
{
    (void)unused;
    struct texture *texture = object;
    texture_refer(&texture, NULL);
}

void texture_free(struct texture *texture)
{
    buffer_refer(&texture->source.buffer, NULL);
    texture_refer(&texture->viewed, NULL);
    host_free(texture, sizeof *texture);
}

struct texture *texture_obtain(struct context *context, GLenum target, GLuint name)
{
    struct group *group = context->group;
    target = is_face(target) ? GL_TEXTURE_CUBE_MAP : target;
    if (!name && target != GL_TEXTURE_BUFFER)
        return NULL;
    struct texture *texture = names_obtain(
        target == GL_RENDERBUFFER ? &group->renderbuffers : &group->textures, name, sizeof *texture);
    if (!texture->references) {
        bool layered = target != GL_TEXTURE_2D && target != GL_TEXTURE_1D && target != GL_TEXTURE_RECTANGLE &&
                       target != GL_TEXTURE_2D_MULTISAMPLE;
        *texture = (struct texture){1,
                                    name,
                                    target,
                                    .extent = {{0, ALL_LEVELS}, {0, layered ? ALL_LAYERS : 1}},
                                    .sampled_levels = {0, ALL_LEVELS},
                                    .group = group};
    }
    return texture->target == target ? texture : NULL;
}

struct texture *texture_named(const struct context *context, GLuint name)
{
    return name ? names_find(&context->group->textures, name) : NULL;
}

struct texture *texture_on_unit(struct context *context, GLuint unit, GLenum target)
{
    unsigned index = target_index(target);
    if (unit >= MAX_BINDINGS || index == TEXTURE_TARGETS)
        return NULL;
    return context->units->bound[unit][index] ?: texture_obtain(context, target, 0);
}

void texture_bind(struct context *context, GLuint unit, GLenum target, GLuint name)
{
    unsigned index = target_index(target);
    if (unit >= MAX_BINDINGS || index == TEXTURE_TARGETS || is_face(target))
        return;
    struct texture *texture = name ? texture_obtain(context, target, name) : NULL;
    if (texture || !name)
        texture_refer(&context->units->bound[unit][index], texture);
}

void texture_bind_any(struct context *context, GLuint unit, GLuint name)
{
    const struct texture *texture = texture_named(context, name);
    if (texture)
        texture_bind(context, unit, texture->target, name);
    for (size_t i = 0; !name && unit < MAX_BINDINGS && i < TEXTURE_TARGETS; i++)
        texture_refer(&context->units->bound[unit][i], NULL);
}

struct images texture_images(struct texture *texture, GLenum target, GLint level, GLint layer, GLsizei layers)
{
    struct images extent = texture->extent;
    struct texture *owner = texture_owner(texture);
    owner->named_levels = greater(owner->named_levels, lesser(extent.levels.begin + level + 1, ALL_LEVELS));
    if (is_face(target)) {
        layer = target - GL_TEXTURE_CUBE_MAP_POSITIVE_X;
        layers = 1;
    }
    struct range chosen = {extent.layers.begin + layer, extent.layers.begin + layer + layers};
    return (struct images){{extent.levels.begin + level, extent.levels.begin + level + 1},
                           layer < 0 || range_size(extent.layers) == 1 ? extent.layers
                                                                       : range_clip(chosen, extent.layers)};
}

void texture_bind_image(struct context *context, GLuint unit, GLuint name, GLint level, GLint layer,
                        GLenum access)
{
    struct texture *texture = texture_named(context, name);
    if (unit >= MAX_BINDINGS)
        return;
    struct image_unit *image = &context->units->images[unit];
    texture_refer(&image->texture, texture);
    image->writable = access != GL_READ_ONLY;
    if (texture)
        image->images = texture_images(texture, 0, level, layer, 1);
}

static struct range moved_into(struct range part, struct range whole)
{
    return range_clip((struct range){whole.begin + part.begin, whole.begin + part.end}, whole);
}

void texture_make_view(struct context *context, GLuint name, GLenum target, GLuint original,
                       struct images images)
{
    struct texture *viewed = texture_named(context, original);
    struct texture *view =
        viewed && !texture_named(context, name) ? texture_obtain(context, target, name) : NULL;
    if (!view)
        return;
    texture_refer(&view->viewed, texture_owner(viewed));
    view->extent = (struct images){moved_into(images.levels, viewed->extent.levels),
                                   moved_into(images.layers, viewed->extent.layers)};
}

void texture_set_levels(struct texture *texture, GLsizei levels)
{
    if (texture && levels > 0 && texture->extent.levels.end == ALL_LEVELS)
        texture->extent.levels.end = levels;
}

void texture_set_parameter(struct texture *texture, GLenum what, double value)
{
    if (!texture || !(value >= 0))
        return;
    uint64_t level = value < ALL_LEVELS ? (uint64_t)(2 * value + 1) / 2 : ALL_LEVELS;
    if (what == GL_TEXTURE_BASE_LEVEL)
        texture->sampled_levels.begin = level;
    else
        texture->sampled_levels.end = level + 1;
}

void textures_detach(struct context *context, const struct texture *texture)
{
    struct texture_units *units = context->units;
    for (size_t unit = 0; unit < MAX_BINDINGS && (!texture || texture->references > 1); unit++) {
        for (size_t i = 0; i < TEXTURE_TARGETS; i++)
            if (!texture || units->bound[unit][i] == texture)
                texture_refer(&units->bound[unit][i], NULL);
        if (!texture || units->images[unit].texture == texture)
            texture_refer(&units->images[unit].texture, NULL);
    }
}
