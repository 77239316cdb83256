/* The four ways in which a call can name its texture, so that they can share one body. */
#ifndef SHIM_HOOKS_IMAGES_H
#define SHIM_HOOKS_IMAGES_H

#include "shim/loader/hook.h"
#include "tracker/command/images.h"

/* `first` is the call's first argument: a target, a texture or a unit, as its name tells. `target` is the one
 * that EXT_direct_state_access adds, or 0. */
static inline struct texture *called_texture(struct context *context, struct call call, GLuint first,
                                             GLenum target)
{
    if (strstr(call.name, "MultiTex"))
        return texture_on_unit(context, first - GL_TEXTURE0, target);
    if (!strstr(call.name, "Texture"))
        return texture_on_unit(context, context->units->active, first);
    return target ? texture_obtain(context, target, first) : texture_named(context, first);
}

#endif
