/* Calls that take pixels from an unpack buffer. Each row gives the names, the extent, the arguments and
 * their parameters. */
#include "shim/hooks/images.h"
#include "tracker/command/draw.h"
#include "tracker/command/pixels.h"

/* Asking a proxy texture transfers nothing. */
static bool is_proxy(GLenum target)
{
    static const GLenum proxies[] = {GL_PROXY_TEXTURE_1D,       GL_PROXY_TEXTURE_2D,
                                     GL_PROXY_TEXTURE_3D,       GL_PROXY_TEXTURE_1D_ARRAY,
                                     GL_PROXY_TEXTURE_2D_ARRAY, GL_PROXY_TEXTURE_RECTANGLE,
                                     GL_PROXY_TEXTURE_CUBE_MAP, GL_PROXY_TEXTURE_CUBE_MAP_ARRAY,
                                     GL_PROXY_COLOR_TABLE};
    for (size_t i = 0; i < COUNT_OF(proxies); i++)
        if (proxies[i] == target)
            return true;
    return false;
}

/* `image` is the statement for where the pixels go. It comes last, so that reading them back proves the rest.
 */
#define UNPACK_TO(image, names, statement, arguments, ...)                       \
    HOOK(void, names, __VA_ARGS__)                                               \
    {                                                                            \
        COMMAND(arguments, if (pixels_buffer(context, false)) statement; image); \
    }
#define UNPACK(...) UNPACK_TO((void)0, __VA_ARGS__)
#define DRAW(...) UNPACK_TO(draw_shaders(context, DRAW_STAGES, call), __VA_ARGS__)
#define UPLOAD(first, more, layer, layers)                                                                   \
    images_transfer(context, (struct image_side){0},                                                         \
                    images_filled_by(                                                                        \
                        images_of(called_texture(context, call, first, more), target, level, layer, layers), \
                        data || pixels_buffer(context, false)),                                              \
                    call)

#define IN_1D .dimensions = 1, .width = width, .height = 1, .depth = 1
#define IN_2D .dimensions = 2, .width = width, .height = height, .depth = 1
#define IN_3D .dimensions = 3, .width = width, .height = height, .depth = depth
#define PIXELS(extent) \
    pixels_transfer(context, &(struct pixels){extent, .format = format, .type = type, .offset = data}, call)
#define BLOCKS(extent) \
    pixels_compressed(context, &(struct pixels){extent, .offset = data, .compressed_size = size}, call)
#define UNLESS_PROXY(statement) (is_proxy(target) ? (void)0 : statement)

/* A texture call in its bound form, and with the texture or unit of EXT_direct_state_access before it. */
#define LAYERS(layer, layers, bound, extension, statement, arguments, ...)                              \
    UNPACK_TO(UPLOAD(target, 0, layer, layers), bound, statement, (target, level, HOOK_OPEN arguments), \
              (GLenum, target), (GLint, level), __VA_ARGS__)                                            \
    UNPACK_TO(UPLOAD(texture, target, layer, layers), extension, statement,                             \
              (texture, target, level, HOOK_OPEN arguments), (GLuint, texture), (GLenum, target),       \
              (GLint, level), __VA_ARGS__)
#define TEXTURE(...) LAYERS(-1, 0, __VA_ARGS__)

#define SIZE_1D (GLsizei, width)
#define SIZE_2D SIZE_1D, (GLsizei, height)
#define SIZE_3D SIZE_2D, (GLsizei, depth)
#define PLAIN (GLenum, format), (GLenum, type), (const void *, data)
#define COMPRESSED (GLsizei, size), (const void *, data)

// clang-format off
TEXTURE((glTexImage1D), (glTextureImage1DEXT, glMultiTexImage1DEXT), UNLESS_PROXY(PIXELS(IN_1D)),
        (texel, width, border, format, type, data), (GLint, texel), SIZE_1D, (GLint, border), PLAIN)
TEXTURE((glTexImage2D), (glTextureImage2DEXT, glMultiTexImage2DEXT), UNLESS_PROXY(PIXELS(IN_2D)),
        (texel, width, height, border, format, type, data), (GLint, texel), SIZE_2D, (GLint, border), PLAIN)
TEXTURE((glTexImage3D, glTexImage3DEXT, glTexImage3DOES), (glTextureImage3DEXT, glMultiTexImage3DEXT), UNLESS_PROXY(PIXELS(IN_3D)),
        (texel, width, height, depth, border, format, type, data), (GLint, texel), SIZE_3D, (GLint, border), PLAIN)

/* In these, the direct form has the texture where the bound one has the target. */
TEXTURE((glTexSubImage1D, glTexSubImage1DEXT, glTextureSubImage1D), (glTextureSubImage1DEXT, glMultiTexSubImage1DEXT), PIXELS(IN_1D),
        (x, width, format, type, data), (GLint, x), SIZE_1D, PLAIN)
TEXTURE((glTexSubImage2D, glTexSubImage2DEXT, glTextureSubImage2D), (glTextureSubImage2DEXT, glMultiTexSubImage2DEXT), PIXELS(IN_2D),
        (x, y, width, height, format, type, data), (GLint, x), (GLint, y), SIZE_2D, PLAIN)
LAYERS(z, depth, (glTexSubImage3D, glTexSubImage3DEXT, glTexSubImage3DOES, glTextureSubImage3D),
        (glTextureSubImage3DEXT, glMultiTexSubImage3DEXT), PIXELS(IN_3D),
        (x, y, z, width, height, depth, format, type, data), (GLint, x), (GLint, y), (GLint, z), SIZE_3D, PLAIN)

TEXTURE((glCompressedTexImage1D, glCompressedTexImage1DARB), (glCompressedTextureImage1DEXT, glCompressedMultiTexImage1DEXT),
        UNLESS_PROXY(BLOCKS(IN_1D)), (texel, width, border, size, data), (GLenum, texel), SIZE_1D, (GLint, border), COMPRESSED)
TEXTURE((glCompressedTexImage2D, glCompressedTexImage2DARB), (glCompressedTextureImage2DEXT, glCompressedMultiTexImage2DEXT),
        UNLESS_PROXY(BLOCKS(IN_2D)), (texel, width, height, border, size, data), (GLenum, texel), SIZE_2D, (GLint, border), COMPRESSED)
TEXTURE((glCompressedTexImage3D, glCompressedTexImage3DARB, glCompressedTexImage3DOES),
        (glCompressedTextureImage3DEXT, glCompressedMultiTexImage3DEXT), UNLESS_PROXY(BLOCKS(IN_3D)),
        (texel, width, height, depth, border, size, data), (GLenum, texel), SIZE_3D, (GLint, border), COMPRESSED)
TEXTURE((glCompressedTexSubImage1D, glCompressedTexSubImage1DARB, glCompressedTextureSubImage1D),
        (glCompressedTextureSubImage1DEXT, glCompressedMultiTexSubImage1DEXT), BLOCKS(IN_1D),
        (x, width, texel, size, data), (GLint, x), SIZE_1D, (GLenum, texel), COMPRESSED)
TEXTURE((glCompressedTexSubImage2D, glCompressedTexSubImage2DARB, glCompressedTextureSubImage2D),
        (glCompressedTextureSubImage2DEXT, glCompressedMultiTexSubImage2DEXT), BLOCKS(IN_2D),
        (x, y, width, height, texel, size, data), (GLint, x), (GLint, y), SIZE_2D, (GLenum, texel), COMPRESSED)
LAYERS(z, depth, (glCompressedTexSubImage3D, glCompressedTexSubImage3DARB, glCompressedTexSubImage3DOES, glCompressedTextureSubImage3D),
        (glCompressedTextureSubImage3DEXT, glCompressedMultiTexSubImage3DEXT), BLOCKS(IN_3D),
        (x, y, z, width, height, depth, texel, size, data), (GLint, x), (GLint, y), (GLint, z), SIZE_3D, (GLenum, texel), COMPRESSED)

DRAW((glDrawPixels), PIXELS(IN_2D), (width, height, format, type, data), SIZE_2D, PLAIN)
DRAW((glBitmap), pixels_transfer(context, &(struct pixels){IN_2D, .format = GL_COLOR_INDEX, .type = GL_BITMAP, .offset = data}, call),
       (width, height, x, y, move_x, move_y, data), SIZE_2D, (GLfloat, x), (GLfloat, y), (GLfloat, move_x), (GLfloat, move_y), (const GLubyte *, data))
UNPACK((glPolygonStipple), pixels_transfer(context, &(struct pixels){STIPPLE, .offset = data}, call), (data), (const GLubyte *, data))
UNPACK((glPixelMapfv, glPixelMapuiv), pixels_plain(context, false, data, count * (int64_t)sizeof(GLuint), call),
       (map, count, data), (GLenum, map), (GLsizei, count), (const void *, data))
UNPACK((glPixelMapusv), pixels_plain(context, false, data, count * (int64_t)sizeof(GLushort), call),
       (map, count, data), (GLenum, map), (GLsizei, count), (const void *, data))
UNPACK((glColorTable, glColorTableEXT, glColorTableSGI, glConvolutionFilter1D, glConvolutionFilter1DEXT, glColorSubTable, glColorSubTableEXT),
       UNLESS_PROXY(PIXELS(IN_1D)), (target, texel, width, format, type, data), (GLenum, target), (GLenum, texel), SIZE_1D, PLAIN)
UNPACK((glConvolutionFilter2D, glConvolutionFilter2DEXT), PIXELS(IN_2D),
       (target, texel, width, height, format, type, data), (GLenum, target), (GLenum, texel), SIZE_2D, PLAIN)
// clang-format on
