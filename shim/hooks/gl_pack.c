/* Calls that return pixels: into a pack buffer, which they write, or to the CPU, which proves
 * the command that wrote them. */
#include "shim/driver/driver.h"
#include "shim/hooks/images.h"
#include "shim/hooks/waits.h"
#include "tracker/command/pixels.h"

static bool packs_to_buffer(void)
{
    const struct context *context = current_context();
    return context && pixels_buffer(context, true);
}

/* `before` runs without the lock and may ask the driver; `statement` records the write. SOURCE is where the
 * pixels come from. */
#define PACK(names, before, statement, arguments, ...)                         \
    HOOK(void, names, __VA_ARGS__)                                             \
    {                                                                          \
        TRACK(images_transfer(context, SOURCE, (struct image_side){0}, call)); \
        if (packs_to_buffer()) {                                               \
            before;                                                            \
            COMMAND(arguments, statement);                                     \
            return;                                                            \
        }                                                                      \
        uint64_t start = clock_ns();                                           \
        forward arguments;                                                     \
        if (ANY_PIXELS)                                                        \
            TRACK(images_read_back(context, SOURCE, waits_since(start)));      \
    }

/* The same for state that is no rendering result, so that reading it proves nothing. */
#define PACK_STATE(names, statement, arguments, ...) \
    HOOK(void, names, __VA_ARGS__)                   \
    {                                                \
        COMMAND(arguments, statement);               \
    }

/* One image of a texture, as a call names it. */
struct level {
    enum { BOUND_TEXTURE, NAMED_TEXTURE, NAMED_WITH_TARGET, ON_UNIT } form;
    GLuint texture;
    GLenum target;
    GLint number;
};

static GLint level_integer(struct level level, GLenum what)
{
    const struct driver *driver = thread_context->driver;
    GLint value = 0;
    if (level.form == BOUND_TEXTURE)
        driver->GetTexLevelParameteriv(level.target, level.number, what, &value);
    else if (level.form == NAMED_TEXTURE)
        driver->GetTextureLevelParameteriv(level.texture, level.number, what, &value);
    else if (level.form == NAMED_WITH_TARGET)
        driver->GetTextureLevelParameterivEXT(level.texture, level.target, level.number, what, &value);
    else
        driver->GetMultiTexLevelParameterivEXT(level.texture, level.target, level.number, what, &value);
    return value;
}

/* 0 for a target that has no image to get. */
static unsigned target_dimensions(GLenum target)
{
    if (target == GL_TEXTURE_3D || target == GL_TEXTURE_2D_ARRAY || target == GL_TEXTURE_CUBE_MAP_ARRAY ||
        target == GL_TEXTURE_CUBE_MAP)
        return 3;
    bool face = target >= GL_TEXTURE_CUBE_MAP_POSITIVE_X && target <= GL_TEXTURE_CUBE_MAP_NEGATIVE_Z;
    if (face || target == GL_TEXTURE_2D || target == GL_TEXTURE_1D_ARRAY || target == GL_TEXTURE_RECTANGLE)
        return 2;
    return target == GL_TEXTURE_1D;
}

/* The whole level; empty where the call is going to fail, and asking would raise an error of glsan's own. */
static struct pixels measure(struct level level, GLenum format, GLenum type, const void *data)
{
    enum { MAX_LEVEL = 14, FACES = 6 };
    const struct driver *driver = thread_context->driver;
    struct pixels pixels = {.pack = true, .format = format, .type = type, .offset = data};
    if (level.form == NAMED_TEXTURE && driver->IsTexture(level.texture))
        TRACK(level.target = texture_named(context, level.texture) &&
                                     texture_named(context, level.texture)->target == GL_TEXTURE_CUBE_MAP
                                 ? GL_TEXTURE_CUBE_MAP
                                 : GL_TEXTURE_2D);
    pixels.dimensions = target_dimensions(level.target);
    bool cube = level.target == GL_TEXTURE_CUBE_MAP;
    if (!pixels.dimensions || level.number < 0 || level.number > MAX_LEVEL ||
        (cube && level.form != NAMED_TEXTURE))
        return pixels;
    pixels.width = level_integer(level, GL_TEXTURE_WIDTH);
    pixels.height = level_integer(level, GL_TEXTURE_HEIGHT);
    pixels.depth = cube ? FACES : level_integer(level, GL_TEXTURE_DEPTH);
    if (pixels.depth > 1)
        pixels.dimensions = 3;
    if (!format && pixels.width && level_integer(level, GL_TEXTURE_COMPRESSED)) {
        pixels.format = level_integer(level, GL_TEXTURE_INTERNAL_FORMAT);
        pixels.compressed_size =
            (int64_t)level_integer(level, GL_TEXTURE_COMPRESSED_IMAGE_SIZE) * (cube ? FACES : 1);
    }
    return pixels;
}

static struct pixels part_of(struct pixels whole, GLsizei width, GLsizei height, GLsizei depth)
{
    struct pixels part = whole;
    part.width = whole.width ? width : 0;
    part.height = height;
    part.depth = depth;
    return part;
}

static int64_t count_blocks(const struct pixels *pixels)
{
    return (((int64_t)pixels->width + 3) / 4) * (((int64_t)pixels->height + 3) / 4) * pixels->depth;
}

/* Every compressed format but ASTC and FXT1 has blocks of 4 by 4. */
static void record_compressed_part(struct context *context, const struct pixels *whole, struct pixels part,
                                   GLsizei room, struct call call)
{
    enum { ASTC_FORMATS = 64 };
    bool other_blocks = whole->format - GL_COMPRESSED_RGBA_ASTC_4x4_KHR < ASTC_FORMATS ||
                        whole->format - GL_COMPRESSED_RGB_FXT1_3DFX < 2;
    if (!whole->compressed_size || room <= 0 || part.width > whole->width || part.height > whole->height ||
        part.depth > whole->depth)
        return;
    part.compressed_size = whole->compressed_size / count_blocks(whole) * count_blocks(&part);
    if (other_blocks)
        pixels_unknown(context, true, part.offset, lesser(room, whole->compressed_size), call);
    else
        pixels_compressed(context, &part, call);
}

#define LEVEL(form, texture, target, format, type) \
    struct pixels whole = measure((struct level){form, texture, target, level}, format, type, data)
#define PIXELS pixels_transfer(context, &whole, call)
#define BLOCKS pixels_compressed(context, &whole, call)
#define RECTANGLE                                            \
    struct pixels whole = ((struct pixels){.pack = true,     \
                                           .dimensions = 2,  \
                                           .width = width,   \
                                           .height = height, \
                                           .depth = 1,       \
                                           .format = format, \
                                           .type = type,     \
                                           .offset = data})
#define AREA (GLint, x), (GLint, y), (GLsizei, width), (GLsizei, height)
#define VOLUME                                                                               \
    (GLuint, texture), (GLint, level), (GLint, x), (GLint, y), (GLint, z), (GLsizei, width), \
        (GLsizei, height), (GLsizei, depth)
#define OF_TARGET (GLenum, target), (GLint, level)
#define FORMAT (GLenum, format), (GLenum, type)
#define TO (void *, data)
#define TO_ROOM (GLsizei, room), TO

// clang-format off
#define SOURCE ((struct image_side){.framebuffer = context->read_framebuffer})
#define ANY_PIXELS (width > 0 && height > 0)
PACK((glReadPixels), RECTANGLE, PIXELS, (x, y, width, height, format, type, data), AREA, FORMAT, TO)
PACK((glReadnPixels, glReadnPixelsARB, glReadnPixelsEXT, glReadnPixelsKHR), RECTANGLE, PIXELS,
     (x, y, width, height, format, type, room, data), AREA, FORMAT, TO_ROOM)
#undef SOURCE
#undef ANY_PIXELS

#define SOURCE images_of(called_texture(context, call, target, 0), target, level, -1, 0)
#define ANY_PIXELS (true)
PACK((glGetTexImage), LEVEL(BOUND_TEXTURE, 0, target, format, type), PIXELS, (target, level, format, type, data), OF_TARGET, FORMAT, TO)
PACK((glGetnTexImage, glGetnTexImageARB), LEVEL(BOUND_TEXTURE, 0, target, format, type), PIXELS,
     (target, level, format, type, room, data), OF_TARGET, FORMAT, TO_ROOM)
PACK((glGetCompressedTexImage, glGetCompressedTexImageARB), LEVEL(BOUND_TEXTURE, 0, target, 0, 0), BLOCKS, (target, level, data), OF_TARGET, TO)
PACK((glGetnCompressedTexImage, glGetnCompressedTexImageARB), LEVEL(BOUND_TEXTURE, 0, target, 0, 0), BLOCKS,
     (target, level, room, data), OF_TARGET, TO_ROOM)
#undef SOURCE
#undef ANY_PIXELS

#define SOURCE images_of(texture_named(context, texture), 0, level, -1, 0)
#define ANY_PIXELS (true)
PACK((glGetTextureImage), LEVEL(NAMED_TEXTURE, texture, 0, format, type), PIXELS,
     (texture, level, format, type, room, data), (GLuint, texture), (GLint, level), FORMAT, TO_ROOM)
PACK((glGetCompressedTextureImage), LEVEL(NAMED_TEXTURE, texture, 0, 0, 0), BLOCKS,
     (texture, level, room, data), (GLuint, texture), (GLint, level), TO_ROOM)
#undef SOURCE
#undef ANY_PIXELS

#define SOURCE images_of(called_texture(context, call, texture, target), target, level, -1, 0)
#define ANY_PIXELS (true)
PACK((glGetTextureImageEXT), LEVEL(NAMED_WITH_TARGET, texture, target, format, type), PIXELS,
     (texture, target, level, format, type, data), (GLuint, texture), OF_TARGET, FORMAT, TO)
PACK((glGetMultiTexImageEXT), LEVEL(ON_UNIT, texture, target, format, type), PIXELS,
     (texture, target, level, format, type, data), (GLenum, texture), OF_TARGET, FORMAT, TO)
PACK((glGetCompressedTextureImageEXT), LEVEL(NAMED_WITH_TARGET, texture, target, 0, 0), BLOCKS,
     (texture, target, level, data), (GLuint, texture), OF_TARGET, TO)
PACK((glGetCompressedMultiTexImageEXT), LEVEL(ON_UNIT, texture, target, 0, 0), BLOCKS, (texture, target, level, data), (GLenum, texture), OF_TARGET, TO)
#undef SOURCE
#undef ANY_PIXELS

#define SOURCE images_of(texture_named(context, texture), 0, level, z, depth)
#define ANY_PIXELS (width > 0 && height > 0 && depth > 0)
PACK((glGetTextureSubImage), LEVEL(NAMED_TEXTURE, texture, 0, format, type); whole = part_of(whole, width, height, depth), PIXELS,
     (texture, level, x, y, z, width, height, depth, format, type, room, data), VOLUME, FORMAT, TO_ROOM)
PACK((glGetCompressedTextureSubImage), LEVEL(NAMED_TEXTURE, texture, 0, 0, 0),
     record_compressed_part(context, &whole, part_of(whole, width, height, depth), room, call),
     (texture, level, x, y, z, width, height, depth, room, data), VOLUME, TO_ROOM)
#undef SOURCE
#undef ANY_PIXELS

#define STIPPLES pixels_transfer(context, &(struct pixels){.pack = true, STIPPLE, .offset = data}, call)
#define SOMEWHERE pixels_unknown(context, true, data, WHOLE_BUFFER, call)
PACK_STATE((glGetPolygonStipple), STIPPLES, (data), TO)
PACK_STATE((glGetnPolygonStipple, glGetnPolygonStippleARB), STIPPLES, (room, data), TO_ROOM)
PACK_STATE((glGetPixelMapfv, glGetPixelMapuiv, glGetPixelMapusv), SOMEWHERE, (map, data), (GLenum, map), TO)
PACK_STATE((glGetnPixelMapfv, glGetnPixelMapuiv, glGetnPixelMapusv, glGetnPixelMapfvARB, glGetnPixelMapuivARB, glGetnPixelMapusvARB),
           SOMEWHERE, (map, room, data), (GLenum, map), TO_ROOM)
PACK_STATE((glGetColorTable, glGetColorTableEXT, glGetColorTableSGI, glGetConvolutionFilter, glGetConvolutionFilterEXT),
           SOMEWHERE, (target, format, type, data), (GLenum, target), FORMAT, TO)
PACK_STATE((glGetHistogram, glGetHistogramEXT, glGetMinmax, glGetMinmaxEXT),
           SOMEWHERE, (target, reset, format, type, data), (GLenum, target), (GLboolean, reset), FORMAT, TO)
// clang-format on
