#include "tracker/pixels.h"
#include "tracker/flight.h"
#include "tracker/infer.h"
#include "tracker/storage.h"

enum { HALF_FLOAT_OES = 0x8D61 };

static unsigned format_components(GLenum format)
{
    switch (format) {
    case GL_RED:
    case GL_GREEN:
    case GL_BLUE:
    case GL_ALPHA:
    case GL_LUMINANCE:
    case GL_INTENSITY:
    case GL_COLOR_INDEX:
    case GL_STENCIL_INDEX:
    case GL_DEPTH_COMPONENT:
    case GL_RED_INTEGER:
    case GL_GREEN_INTEGER:
    case GL_BLUE_INTEGER:
    case GL_ALPHA_INTEGER:
    case GL_LUMINANCE_INTEGER_EXT:
        return 1;
    case GL_RG:
    case GL_RG_INTEGER:
    case GL_LUMINANCE_ALPHA:
    case GL_LUMINANCE_ALPHA_INTEGER_EXT:
    case GL_DEPTH_STENCIL:
    case GL_YCBCR_MESA:
    case GL_RGB_422_APPLE:
        return 2;
    case GL_RGB:
    case GL_BGR:
    case GL_RGB_INTEGER:
    case GL_BGR_INTEGER:
    case GL_SRGB:
        return 3;
    case GL_RGBA:
    case GL_BGRA:
    case GL_ABGR_EXT:
    case GL_RGBA_INTEGER:
    case GL_BGRA_INTEGER:
    case GL_SRGB_ALPHA:
        return 4;
    default:
        return 0;
    }
}

/* 0 for a format or type that is not known. */
static unsigned pixel_bits(GLenum format, GLenum type)
{
    unsigned components = format_components(format);
    switch (components ? type : GL_NONE) {
    case GL_BITMAP:
        return 1;
    case GL_BYTE:
    case GL_UNSIGNED_BYTE:
        return 8 * components;
    case GL_SHORT:
    case GL_UNSIGNED_SHORT:
    case GL_HALF_FLOAT:
    case HALF_FLOAT_OES:
        return 16 * components;
    case GL_INT:
    case GL_UNSIGNED_INT:
    case GL_FLOAT:
        return 32 * components;
    case GL_UNSIGNED_BYTE_3_3_2:
    case GL_UNSIGNED_BYTE_2_3_3_REV:
        return 8;
    case GL_UNSIGNED_SHORT_5_6_5:
    case GL_UNSIGNED_SHORT_5_6_5_REV:
    case GL_UNSIGNED_SHORT_4_4_4_4:
    case GL_UNSIGNED_SHORT_4_4_4_4_REV:
    case GL_UNSIGNED_SHORT_5_5_5_1:
    case GL_UNSIGNED_SHORT_1_5_5_5_REV:
    case GL_UNSIGNED_SHORT_8_8_MESA:
    case GL_UNSIGNED_SHORT_8_8_REV_MESA:
        return 16;
    case GL_UNSIGNED_INT_8_8_8_8:
    case GL_UNSIGNED_INT_8_8_8_8_REV:
    case GL_UNSIGNED_INT_10_10_10_2:
    case GL_UNSIGNED_INT_2_10_10_10_REV:
    case GL_UNSIGNED_INT_24_8:
    case GL_UNSIGNED_INT_10F_11F_11F_REV:
    case GL_UNSIGNED_INT_5_9_9_9_REV:
        return 32;
    case GL_FLOAT_32_UNSIGNED_INT_24_8_REV:
        return 64;
    default:
        return 0;
    }
}

unsigned pixels_texel_size(GLenum format)
{
    switch (format) {
    case GL_R8:
    case GL_R8I:
    case GL_R8UI:
    case GL_ALPHA8:
    case GL_LUMINANCE8:
    case GL_INTENSITY8:
        return 1;
    case GL_R16:
    case GL_R16F:
    case GL_R16I:
    case GL_R16UI:
    case GL_RG8:
    case GL_RG8I:
    case GL_RG8UI:
    case GL_ALPHA16:
    case GL_LUMINANCE16:
    case GL_INTENSITY16:
    case GL_LUMINANCE8_ALPHA8:
        return 2;
    case GL_R32F:
    case GL_R32I:
    case GL_R32UI:
    case GL_RG16:
    case GL_RG16F:
    case GL_RG16I:
    case GL_RG16UI:
    case GL_RGBA8:
    case GL_RGBA8I:
    case GL_RGBA8UI:
    case GL_LUMINANCE16_ALPHA16:
        return 4;
    case GL_RG32F:
    case GL_RG32I:
    case GL_RG32UI:
    case GL_RGBA16:
    case GL_RGBA16F:
    case GL_RGBA16I:
    case GL_RGBA16UI:
        return 8;
    case GL_RGB32F:
    case GL_RGB32I:
    case GL_RGB32UI:
        return 12;
    case GL_RGBA32F:
    case GL_RGBA32I:
    case GL_RGBA32UI:
        return 16;
    default:
        return 0;
    }
}

/* Rows of bytes, image after image. */
struct layout {
    uint64_t begin, row_bytes, row_stride, rows, image_stride, images;
};

static struct origin pixel_origin(const struct context *context, bool pack, struct call call)
{
    return context_origin(context, call, pack ? ROLE_PACK : ROLE_UNPACK, pack ? USE_WRITES : 0);
}

static void record_layout(struct context *context, bool pack, struct layout layout, struct call call)
{
    struct buffer *buffer = pixels_buffer(context, pack);
    uint64_t image_bytes = offset_add(layout.row_bytes, layout.rows - 1, layout.row_stride);
    uint64_t size = offset_add(image_bytes, layout.images - 1, layout.image_stride);
    if (buffer->unknown ||
        !storage_check_range(context, buffer, (int64_t)layout.begin, (int64_t)size, call) ||
        !storage_check_unlocked(context, buffer, call))
        return;
    context_count_command(context);
    if (layout.rows == 1 || layout.row_stride <= layout.row_bytes) /* solid images are the rows of one */
        layout = (struct layout){layout.begin, image_bytes, layout.image_stride, layout.images, 0, 1};
    struct access access = {.origin = pixel_origin(context, pack, call),
                            .piece = {.length = layout.row_bytes, .repeat = 1}};
    if (layout.rows > 1 && layout.row_stride > layout.row_bytes && layout.row_stride <= UINT32_MAX) {
        access.piece.period = layout.row_stride;
        access.piece.repeat = layout.rows;
    } else {
        access.piece.length = offset_add(layout.row_bytes, layout.rows - 1, layout.row_stride);
    }
    for (uint64_t image = 0; image < layout.images; image++) {
        access.piece.begin = layout.begin + image * layout.image_stride;
        flight_record(context, buffer, &access);
    }
}

static uint64_t divide_up(uint64_t n, uint64_t unit)
{
    return (n + unit - 1) / unit;
}

/* Whether there is a transfer through a buffer to record. */
static bool begins(const struct context *context, bool pack)
{
    const struct buffer *buffer = pixels_buffer(context, pack);
    if (buffer && context->compiling_list && !pack && buffer->watch == WATCH_FLIGHT)
        host_unchecked(UNCHECKED_DISPLAY_LIST);
    return buffer && (pack || !context->compiling_list);
}

static bool has_pixels(const struct pixels *pixels)
{
    return pixels->width > 0 && pixels->height > 0 && pixels->depth > 0;
}

void pixels_transfer(struct context *context, const struct pixels *pixels, struct call call)
{
    if (!begins(context, pixels->pack) || !has_pixels(pixels))
        return;
    uint64_t bits = pixel_bits(pixels->format, pixels->type);
    if (!bits) {
        pixels_unknown(context, pixels->pack, pixels->offset, WHOLE_BUFFER, call);
        return;
    }
    const struct pixel_store *store = pixels->pack ? &context->pack : &context->unpack;
    bool deep = pixels->dimensions == 3;
    uint64_t row_pixels = store->row_length ? store->row_length : (uint64_t)pixels->width,
             skipped_bits = store->skip_pixels * bits;
    struct layout layout = {.row_bytes = divide_up(skipped_bits % 8 + pixels->width * bits, 8),
                            .rows = pixels->height,
                            .images = pixels->depth,
                            .row_stride = divide_up(row_pixels * bits, (uint64_t)8 * store->alignment) *
                                          store->alignment};
    layout.image_stride =
        offset_add(0, deep && store->image_height ? store->image_height : layout.rows, layout.row_stride);
    layout.begin = offset_add(offset_add((uintptr_t)pixels->offset, skipped_bits / 8, 1), store->skip_rows,
                              layout.row_stride);
    layout.begin = offset_add(layout.begin, deep ? store->skip_images : 0, layout.image_stride);
    record_layout(context, pixels->pack, layout, call);
}

void pixels_compressed(struct context *context, const struct pixels *pixels, struct call call)
{
    const struct pixel_store *store = pixels->pack ? &context->pack : &context->unpack;
    bool tall = pixels->dimensions > 1, deep = pixels->dimensions > 2;
    bool moved = store->row_length || store->skip_pixels || store->skip_rows ||
                 (deep && (store->image_height || store->skip_images));
    if (context->traits.es || !store->block_size || !store->block_width || !moved) {
        pixels_plain(context, pixels->pack, pixels->offset, pixels->compressed_size, call);
        return;
    }
    if (!begins(context, pixels->pack) || !has_pixels(pixels))
        return;
    if (tall && !store->block_height) { /* the format's own block height is not known here */
        pixels_unknown(context, pixels->pack, pixels->offset, WHOLE_BUFFER, call);
        return;
    }
    uint64_t block_height = tall ? store->block_height : 1,
             block_depth = deep && store->block_depth ? store->block_depth : 1;
    struct layout layout = {.row_bytes = divide_up(pixels->width, store->block_width) * store->block_size,
                            .rows = divide_up(pixels->height, block_height),
                            .images = divide_up(pixels->depth, block_depth)};
    layout.row_stride = store->row_length
                            ? divide_up(store->row_length, store->block_width) * store->block_size
                            : layout.row_bytes;
    layout.image_stride = offset_add(
        0, deep && store->image_height ? divide_up(store->image_height, block_height) : layout.rows,
        layout.row_stride);
    layout.begin =
        offset_add((uintptr_t)pixels->offset, store->skip_pixels / store->block_width, store->block_size);
    layout.begin = offset_add(layout.begin, tall ? store->skip_rows / block_height : 0, layout.row_stride);
    layout.begin = offset_add(layout.begin, deep && store->block_depth ? store->skip_images / block_depth : 0,
                              layout.image_stride);
    record_layout(context, pixels->pack, layout, call);
}

void pixels_plain(struct context *context, bool pack, const void *offset, int64_t size, struct call call)
{
    if (begins(context, pack) && size > 0)
        record_layout(context, pack,
                      (struct layout){.begin = (uintptr_t)offset, .row_bytes = size, .rows = 1, .images = 1},
                      call);
}

void pixels_unknown(struct context *context, bool pack, const void *offset, uint64_t bound, struct call call)
{
    struct buffer *buffer = pixels_buffer(context, pack);
    if (!begins(context, pack) || !storage_check_unlocked(context, buffer, call) ||
        (uintptr_t)offset >= buffer->size)
        return;
    struct range range = {(uintptr_t)offset, lesser((uintptr_t)offset + bound, buffer->size)};
    struct access access = {.origin = pixel_origin(context, pack, call), .piece = piece_of(range)};
    access.origin.flags |= USE_INFERRED;
    context_count_command(context);
    if (buffer->watch == WATCH_FLIGHT)
        host_unchecked(UNCHECKED_UNKNOWN_RANGE);
    if (pack)
        flight_record(context, buffer, &access);
    else
        infer_bind(context, buffer, &access.origin, range, false);
}
