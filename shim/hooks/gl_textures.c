/* Textures and the units that hold them. */
#include "shim/loader/hook.h"
#include "tracker/command/bind.h"
#include "tracker/command/lifetime.h"
#include "tracker/state/texture.h"

HOOK(void, (glActiveTexture, glActiveTextureARB), (GLenum, unit))
{
    if (unit - GL_TEXTURE0 < MAX_BINDINGS)
        TRACK_LOCAL(if (context_executes(context)) context->units->active = unit - GL_TEXTURE0);
    forward(unit);
}

HOOK(void, (glBindTexture, glBindTextureEXT), (GLenum, target), (GLuint, texture))
{
    TRACK(if (context_executes(context)) texture_bind(context, context->units->active, target, texture));
    forward(target, texture);
}

HOOK(void, (glBindMultiTextureEXT), (GLenum, unit), (GLenum, target), (GLuint, texture))
{
    TRACK(texture_bind(context, unit - GL_TEXTURE0, target, texture));
    forward(unit, target, texture);
}

HOOK(void, (glBindTextureUnit), (GLuint, unit), (GLuint, texture))
{
    TRACK(texture_bind_any(context, unit, texture));
    forward(unit, texture);
}

static GLsizei valid_units(GLuint first, GLsizei count)
{
    return count < 0 || (uint64_t)first + count > MAX_BINDINGS ? 0 : count;
}

HOOK(void, (glBindTextures), (GLuint, first), (GLsizei, count), (const GLuint *, textures))
{
    TRACK(for (GLsizei i = 0; i < valid_units(first, count); i++)
              texture_bind_any(context, first + i, textures ? textures[i] : 0));
    forward(first, count, textures);
}

HOOK(void, (glBindImageTexture, glBindImageTextureEXT), (GLuint, unit), (GLuint, texture), (GLint, level),
     (GLboolean, layered), (GLint, layer), (GLenum, access), (GLenum, format))
{
    TRACK(texture_bind_image(context, unit, texture, level, layered ? -1 : layer, access));
    forward(unit, texture, level, layered, layer, access, format);
}

HOOK(void, (glBindImageTextures), (GLuint, first), (GLsizei, count), (const GLuint *, textures))
{
    TRACK(for (GLsizei i = 0; i < valid_units(first, count); i++)
              texture_bind_image(context, first + i, textures ? textures[i] : 0, 0, -1, GL_READ_WRITE));
    forward(first, count, textures);
}

HOOK(void, (glCreateTextures), (GLenum, target), (GLsizei, count), (GLuint *, textures))
{
    forward(target, count, textures);
    TRACK(for (GLsizei i = 0; textures && i < count; i++) texture_obtain(context, target, textures[i]));
}

HOOK(void, (glDeleteTextures, glDeleteTexturesEXT), (GLsizei, count), (const GLuint *, textures))
{
    TRACK(textures_delete(context, &context->group->textures, count, textures));
    forward(count, textures);
}

/* Each row: the names, the texture, the range, the arguments and their parameters. */
#define ATTACH(names, texture, offset, size, arguments, ...)                         \
    HOOK(void, names, __VA_ARGS__)                                                   \
    {                                                                                \
        TRACK(texture_attach(context, texture, format, buffer, offset, size, call)); \
        forward arguments;                                                           \
    }

#define ON_UNIT(unit) texture_on_unit(context, unit, target)
#define EXISTING texture_named(context, name)
#define NEW_OR_EXISTING texture_obtain(context, target, name)
#define SIZE (bind_is_refused(current_context(), GL_TEXTURE_BUFFER, offset) ? 0 : size)
#define SOURCE (GLenum, format), (GLuint, buffer)
#define RANGE SOURCE, (GLintptr, offset), (GLsizeiptr, size)

// clang-format off
ATTACH((glTexBuffer, glTexBufferARB, glTexBufferEXT, glTexBufferOES), ON_UNIT(context->units->active), 0, WHOLE_BUFFER,
       (target, format, buffer), (GLenum, target), SOURCE)
ATTACH((glTexBufferRange, glTexBufferRangeEXT, glTexBufferRangeOES), ON_UNIT(context->units->active), offset, given_size(size),
       (target, format, buffer, offset, SIZE), (GLenum, target), RANGE)
ATTACH((glTextureBuffer), EXISTING, 0, WHOLE_BUFFER, (name, format, buffer), (GLuint, name), SOURCE)
ATTACH((glTextureBufferRange), EXISTING, offset, given_size(size), (name, format, buffer, offset, SIZE), (GLuint, name), RANGE)
ATTACH((glTextureBufferEXT), NEW_OR_EXISTING, 0, WHOLE_BUFFER, (name, target, format, buffer), (GLuint, name), (GLenum, target), SOURCE)
ATTACH((glTextureBufferRangeEXT), NEW_OR_EXISTING, offset, given_size(size), (name, target, format, buffer, offset, SIZE),
       (GLuint, name), (GLenum, target), RANGE)
ATTACH((glMultiTexBufferEXT), ON_UNIT(unit - GL_TEXTURE0), 0, WHOLE_BUFFER, (unit, target, format, buffer), (GLenum, unit), (GLenum, target), SOURCE)
// clang-format on
