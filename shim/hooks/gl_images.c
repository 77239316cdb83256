/* Framebuffers, and the calls that read or write images with no buffer. Pixels that reach the CPU prove the
 * last command that wrote them, and a shader's stores to an image need a barrier before any of these. */
#include "shim/hooks/images.h"
#include "tracker/command/lifetime.h"

HOOK(void, (glBindFramebuffer, glBindFramebufferEXT), (GLenum, target), (GLuint, framebuffer))
{
    TRACK_LOCAL(framebuffer_bind(context, target, framebuffer));
    forward(target, framebuffer);
}

HOOK(void, (glDeleteFramebuffers, glDeleteFramebuffersEXT), (GLsizei, count), (const GLuint *, framebuffers))
{
    TRACK(framebuffers_delete(context, count, framebuffers));
    forward(count, framebuffers);
}

HOOK(void, (glDeleteRenderbuffers, glDeleteRenderbuffersEXT), (GLsizei, count),
     (const GLuint *, renderbuffers))
{
    TRACK(textures_delete(context, &context->group->renderbuffers, count, renderbuffers));
    forward(count, renderbuffers);
}

HOOK(void, (glDrawBuffers, glDrawBuffersARB, glDrawBuffersATI, glDrawBuffersEXT, glDrawBuffersNV),
     (GLsizei, count), (const GLenum *, points))
{
    TRACK_LOCAL(framebuffer_set_draw_buffers(context->draw_framebuffer, count, points));
    forward(count, points);
}

HOOK(void, (glReadBuffer, glReadBufferNV), (GLenum, point))
{
    TRACK_LOCAL(framebuffer_set_read_buffer(context->read_framebuffer, point));
    forward(point);
}

/* Each row: the names, what the tracker is told, the arguments and their parameters. */
#define FOLLOW(names, statement, arguments, ...) \
    HOOK(void, names, __VA_ARGS__)               \
    {                                            \
        TRACK(statement);                        \
        forward arguments;                       \
    }

/* The direct forms have a framebuffer's name where the bound ones have the target. */
#define ATTACH(bound, named, texture, face, level, layer, arguments, ...)                                    \
    FOLLOW(bound, framebuffer_attach(framebuffer_bound(context, which), point, texture, face, level, layer), \
           (which, point, HOOK_OPEN arguments), (GLenum, which), (GLenum, point), __VA_ARGS__)               \
    FOLLOW(named,                                                                                            \
           framebuffer_attach(framebuffer_obtain(context, which), point, texture, face, level, layer),       \
           (which, point, HOOK_OPEN arguments), (GLuint, which), (GLenum, point), __VA_ARGS__)

#define NAMED texture_named(context, name)
#define LEVEL (GLuint, name), (GLint, level)
#define TRANSFER(from, to) images_transfer(context, from, to, call)
#define NOWHERE ((struct image_side){0})
#define READ ((struct image_side){.framebuffer = context->read_framebuffer})
#define DRAWN ((struct image_side){.framebuffer = context->draw_framebuffer})
#define FRAMEBUFFER(name) ((struct image_side){.framebuffer = framebuffer_obtain(context, name)})
#define AREA (GLint, x), (GLint, y), (GLsizei, width), (GLsizei, height)
#define CORNERS                                                                                     \
    (GLint, a), (GLint, b), (GLint, c), (GLint, d), (GLint, e), (GLint, f), (GLint, g), (GLint, h), \
        (GLbitfield, mask), (GLenum, filter)
#define BOX (GLint, x), (GLint, y), (GLint, z)
#define SIZE (GLsizei, width), (GLsizei, height), (GLsizei, depth)
#define VALUE (GLenum, format), (GLenum, type), (const void *, data)

/* A copy from the framebuffer, in its bound or direct form and with EXT_direct_state_access's extra name. */
#define COPY(names, extension, layer, arguments, ...)                                                       \
    FOLLOW(names,                                                                                           \
           TRANSFER(READ, images_of(called_texture(context, call, target, 0), target, level, layer, 1)),    \
           (target, level, HOOK_OPEN arguments), (GLenum, target), (GLint, level), __VA_ARGS__)             \
    FOLLOW(extension,                                                                                       \
           TRANSFER(READ, images_of(called_texture(context, call, name, target), target, level, layer, 1)), \
           (name, target, level, HOOK_OPEN arguments), (GLuint, name), (GLenum, target), (GLint, level),    \
           __VA_ARGS__)

static struct image_side copied(struct context *context, GLuint name, GLenum target, GLint level, GLint z,
                                GLsizei depth)
{
    return images_of(target == GL_RENDERBUFFER ? texture_obtain(context, target, name) : NAMED, 0, level, z,
                     depth);
}

static struct image_side masked(struct image_side side, GLbitfield mask)
{
    side.spared_colors = mask & GL_COLOR_BUFFER_BIT ? 0 : ALL_COLORS;
    return side;
}

static struct image_side cleared(struct image_side side, GLenum kind, GLuint index)
{
    bool color = kind == GL_COLOR && index < COLOR_ATTACHMENTS;
    side.spared_colors = ALL_COLORS ^ (color ? side.framebuffer->draw_buffers[index] : 0);
    return side;
}

/* The first level is read, and the others are written. */
static void make_mipmaps(struct context *context, struct texture *texture, struct call call)
{
    GLint base = texture ? lesser(texture->sampled_levels.begin, ALL_LEVELS) : 0;
    struct image_side to = images_of(texture, 0, base + 1, -1, 0);
    to.images.levels.end = texture ? texture->extent.levels.end : 0;
    TRANSFER(images_of(texture, 0, base, -1, 0), to);
}

// clang-format off
ATTACH((glFramebufferTexture, glFramebufferTextureARB, glFramebufferTextureEXT, glFramebufferTextureOES),
       (glNamedFramebufferTexture, glNamedFramebufferTextureEXT), NAMED, 0, level, -1, (name, level), LEVEL)
ATTACH((glFramebufferTexture1D, glFramebufferTexture1DEXT, glFramebufferTexture2D, glFramebufferTexture2DEXT),
       (glNamedFramebufferTexture1DEXT, glNamedFramebufferTexture2DEXT), NAMED, face, level, 0, (face, name, level), (GLenum, face), LEVEL)
ATTACH((glFramebufferTexture3D, glFramebufferTexture3DEXT, glFramebufferTexture3DOES), (glNamedFramebufferTexture3DEXT),
       NAMED, face, level, layer, (face, name, level, layer), (GLenum, face), LEVEL, (GLint, layer))
ATTACH((glFramebufferTextureLayer, glFramebufferTextureLayerARB, glFramebufferTextureLayerEXT),
       (glNamedFramebufferTextureLayer, glNamedFramebufferTextureLayerEXT), NAMED, 0, level, layer, (name, level, layer), LEVEL, (GLint, layer))
ATTACH((glFramebufferRenderbuffer, glFramebufferRenderbufferEXT), (glNamedFramebufferRenderbuffer, glNamedFramebufferRenderbufferEXT),
       texture_obtain(context, GL_RENDERBUFFER, name), 0, 0, -1, (kind, name), (GLenum, kind), (GLuint, name))

FOLLOW((glNamedFramebufferDrawBuffers, glFramebufferDrawBuffersEXT), framebuffer_set_draw_buffers(framebuffer_obtain(context, name), count, points),
       (name, count, points), (GLuint, name), (GLsizei, count), (const GLenum *, points))
FOLLOW((glNamedFramebufferDrawBuffer, glFramebufferDrawBufferEXT), framebuffer_set_draw_buffers(framebuffer_obtain(context, name), 1, &point),
       (name, point), (GLuint, name), (GLenum, point))
FOLLOW((glNamedFramebufferReadBuffer, glFramebufferReadBufferEXT), framebuffer_set_read_buffer(framebuffer_obtain(context, name), point),
       (name, point), (GLuint, name), (GLenum, point))

FOLLOW((glClear), TRANSFER(NOWHERE, masked(DRAWN, mask)), (mask), (GLbitfield, mask))
FOLLOW((glClearBufferiv, glClearBufferuiv, glClearBufferfv), TRANSFER(NOWHERE, cleared(DRAWN, kind, index)), (kind, index, value), (GLenum, kind), (GLint, index), (const void *, value))
FOLLOW((glClearBufferfi), TRANSFER(NOWHERE, cleared(DRAWN, kind, index)), (kind, index, depth, stencil), (GLenum, kind), (GLint, index), (GLfloat, depth), (GLint, stencil))
FOLLOW((glClearNamedFramebufferiv, glClearNamedFramebufferuiv, glClearNamedFramebufferfv), TRANSFER(NOWHERE, cleared(FRAMEBUFFER(name), kind, index)),
       (name, kind, index, value), (GLuint, name), (GLenum, kind), (GLint, index), (const void *, value))
FOLLOW((glClearNamedFramebufferfi), TRANSFER(NOWHERE, cleared(FRAMEBUFFER(name), kind, index)),
       (name, kind, index, depth, stencil), (GLuint, name), (GLenum, kind), (GLint, index), (GLfloat, depth), (GLint, stencil))
FOLLOW((glAccum), TRANSFER(READ, DRAWN), (operation, value), (GLenum, operation), (GLfloat, value))
FOLLOW((glBlitFramebuffer, glBlitFramebufferEXT, glBlitFramebufferNV, glBlitFramebufferANGLE), TRANSFER(masked(READ, mask), masked(DRAWN, mask)),
       (a, b, c, d, e, f, g, h, mask, filter), CORNERS)
FOLLOW((glBlitNamedFramebuffer), TRANSFER(masked(FRAMEBUFFER(from), mask), masked(FRAMEBUFFER(to), mask)),
       (from, to, a, b, c, d, e, f, g, h, mask, filter), (GLuint, from), (GLuint, to), CORNERS)

COPY((glCopyTexImage1D, glCopyTexImage1DEXT), (glCopyTextureImage1DEXT, glCopyMultiTexImage1DEXT), -1,
     (texel, x, y, width, border), (GLenum, texel), (GLint, x), (GLint, y), (GLsizei, width), (GLint, border))
COPY((glCopyTexImage2D, glCopyTexImage2DEXT), (glCopyTextureImage2DEXT, glCopyMultiTexImage2DEXT), -1,
     (texel, x, y, width, height, border), (GLenum, texel), AREA, (GLint, border))
COPY((glCopyTexSubImage1D, glCopyTexSubImage1DEXT, glCopyTextureSubImage1D), (glCopyTextureSubImage1DEXT, glCopyMultiTexSubImage1DEXT), -1,
     (at, x, y, width), (GLint, at), (GLint, x), (GLint, y), (GLsizei, width))
COPY((glCopyTexSubImage2D, glCopyTexSubImage2DEXT, glCopyTextureSubImage2D), (glCopyTextureSubImage2DEXT, glCopyMultiTexSubImage2DEXT), -1,
     (u, v, x, y, width, height), (GLint, u), (GLint, v), AREA)
COPY((glCopyTexSubImage3D, glCopyTexSubImage3DEXT, glCopyTexSubImage3DOES, glCopyTextureSubImage3D), (glCopyTextureSubImage3DEXT, glCopyMultiTexSubImage3DEXT), w,
     (u, v, w, x, y, width, height), (GLint, u), (GLint, v), (GLint, w), AREA)
FOLLOW((glCopyImageSubData, glCopyImageSubDataEXT, glCopyImageSubDataOES),
       TRANSFER(copied(context, from, from_kind, from_level, w, depth), copied(context, name, kind, level, z, depth)),
       (from, from_kind, from_level, u, v, w, name, kind, level, x, y, z, width, height, depth),
       (GLuint, from), (GLenum, from_kind), (GLint, from_level), (GLint, u), (GLint, v), (GLint, w), (GLuint, name), (GLenum, kind), (GLint, level), BOX, SIZE)
FOLLOW((glClearTexImage, glClearTexImageEXT), TRANSFER(NOWHERE, images_of(NAMED, 0, level, -1, 0)), (name, level, format, type, data), LEVEL, VALUE)
FOLLOW((glClearTexSubImage, glClearTexSubImageEXT), TRANSFER(NOWHERE, images_of(NAMED, 0, level, z, depth)),
       (name, level, x, y, z, width, height, depth, format, type, data), LEVEL, BOX, SIZE, VALUE)
FOLLOW((glGenerateMipmap, glGenerateMipmapEXT, glGenerateTextureMipmap), make_mipmaps(context, called_texture(context, call, target, 0), call), (target), (GLenum, target))
FOLLOW((glGenerateTextureMipmapEXT, glGenerateMultiTexMipmapEXT), make_mipmaps(context, called_texture(context, call, name, target), call),
       (name, target), (GLuint, name), (GLenum, target))

#define STORAGE(names, arguments, ...) \
    FOLLOW(names, texture_set_levels(called_texture(context, call, target, 0), levels), \
           (target, levels, texel, HOOK_OPEN arguments), (GLenum, target), (GLsizei, levels), (GLenum, texel), __VA_ARGS__)
STORAGE((glTexStorage1D, glTexStorage1DEXT, glTextureStorage1D), (width), (GLsizei, width))
STORAGE((glTexStorage2D, glTexStorage2DEXT, glTextureStorage2D), (width, height), (GLsizei, width), (GLsizei, height))
STORAGE((glTexStorage3D, glTexStorage3DEXT, glTextureStorage3D), (width, height, depth), SIZE)
FOLLOW((glTextureView, glTextureViewEXT, glTextureViewOES),
       texture_make_view(context, name, target, original, (struct images){{level, (uint64_t)level + levels}, {layer, (uint64_t)layer + layers}}),
       (name, target, original, texel, level, levels, layer, layers),
       (GLuint, name), (GLenum, target), (GLuint, original), (GLenum, texel), (GLuint, level), (GLuint, levels), (GLuint, layer), (GLuint, layers))
// clang-format on

/* The levels that can be sampled, in the bound or direct form and with EXT_direct_state_access's extra name.
 */
#define SET_LEVELS(first, second, number)                              \
    if (what == GL_TEXTURE_BASE_LEVEL || what == GL_TEXTURE_MAX_LEVEL) \
    TRACK(texture_set_parameter(called_texture(context, call, first, second), what, number))
#define PARAMETER(names, extension, type, number)                                          \
    HOOK(void, names, (GLenum, target), (GLenum, what), (type, value))                     \
    {                                                                                      \
        SET_LEVELS(target, 0, number);                                                     \
        forward(target, what, value);                                                      \
    }                                                                                      \
    HOOK(void, extension, (GLuint, name), (GLenum, target), (GLenum, what), (type, value)) \
    {                                                                                      \
        SET_LEVELS(name, target, number);                                                  \
        forward(name, target, what, value);                                                \
    }

// clang-format off
PARAMETER((glTexParameteri, glTextureParameteri), (glTextureParameteriEXT, glMultiTexParameteriEXT), GLint, value)
PARAMETER((glTexParameterf, glTextureParameterf), (glTextureParameterfEXT, glMultiTexParameterfEXT), GLfloat, value)
PARAMETER((glTexParameteriv, glTextureParameteriv), (glTextureParameterivEXT, glMultiTexParameterivEXT), const GLint *, value ? *value : -1)
PARAMETER((glTexParameterfv, glTextureParameterfv), (glTextureParameterfvEXT, glMultiTexParameterfvEXT), const GLfloat *, value ? *value : -1)
// clang-format on
