#include "tracker/command/pixels.h"
#include "tracker/access/formats.h"
#include "tracker/command/command.h"
#include "tracker/command/validate.h"
#include "tracker/state/client_state.h"
#include "tracker/state/gap.h"

/* Rows of bytes, image after image. */
struct layout {
    uint64_t begin, row_bytes, row_stride, rows, image_stride, images;
};

static void record_layout(struct context *context, bool pack, struct layout layout, struct call call)
{
    struct buffer *buffer = pixels_buffer(context, pack);
    uint64_t image_bytes = offset_add(layout.row_bytes, layout.rows - 1, layout.row_stride);
    uint64_t size = offset_add(image_bytes, layout.images - 1, layout.image_stride);
    if (buffer->unknown || !validate_range(context, buffer, (int64_t)layout.begin, (int64_t)size, call))
        return;
    if (layout.rows == 1 || layout.row_stride <= layout.row_bytes) /* solid images are the rows of one */
        layout = (struct layout){layout.begin, image_bytes, layout.image_stride, layout.images, 0, 1};
    struct command *command = command_begin(context, call);
    for (uint64_t image = 0; image < layout.images; image++) {
        struct access *access = command_add(command, buffer, pack ? ROLE_PACK : ROLE_UNPACK, NULL,
                                            layout.begin + image * layout.image_stride, layout.row_bytes);
        access->origin.flags = pack ? ACCESS_WRITES : 0;
        if (layout.rows > 1 && layout.row_stride > layout.row_bytes && layout.row_stride <= UINT32_MAX) {
            access->piece.period = layout.row_stride;
            access->piece.repeat = layout.rows;
        } else {
            access->piece.length = offset_add(layout.row_bytes, layout.rows - 1, layout.row_stride);
        }
    }
    command_submit(command);
}

static uint64_t divide_up(uint64_t n, uint64_t unit)
{
    return (n + unit - 1) / unit;
}

/* Whether there is a transfer through a buffer to record. */
static bool begins(const struct context *context, bool pack, struct call call)
{
    const struct buffer *buffer = pixels_buffer(context, pack);
    if (buffer && context->compiling_list && !pack && buffer->watched)
        gap_in(buffer, UNCHECKED_DISPLAY_LIST, call);
    return buffer && (pack || !context->compiling_list);
}

static bool has_pixels(const struct pixels *pixels)
{
    return pixels->width > 0 && pixels->height > 0 && pixels->depth > 0;
}

void pixels_transfer(struct context *context, const struct pixels *pixels, struct call call)
{
    if (!begins(context, pixels->pack, call) || !has_pixels(pixels))
        return;
    uint64_t bits = format_pixel_bits(pixels->format, pixels->type);
    if (!bits) {
        pixels_unknown(context, pixels->pack, pixels->offset, WHOLE_BUFFER, call);
        return;
    }
    const struct pixel_store *store = pixels->pack ? &context->client->pack : &context->client->unpack;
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
    const struct pixel_store *store = pixels->pack ? &context->client->pack : &context->client->unpack;
    bool tall = pixels->dimensions > 1, deep = pixels->dimensions > 2;
    bool moved = store->row_length || store->skip_pixels || store->skip_rows ||
                 (deep && (store->image_height || store->skip_images));
    if (context->traits.es || !store->block_size || !store->block_width || !moved) {
        pixels_plain(context, pixels->pack, pixels->offset, pixels->compressed_size, call);
        return;
    }
    if (!begins(context, pixels->pack, call) || !has_pixels(pixels))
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
    if (begins(context, pack, call) && size > 0)
        record_layout(context, pack,
                      (struct layout){.begin = (uintptr_t)offset, .row_bytes = size, .rows = 1, .images = 1},
                      call);
}

void pixels_unknown(struct context *context, bool pack, const void *offset, uint64_t bound, struct call call)
{
    struct buffer *buffer = pixels_buffer(context, pack);
    if (!begins(context, pack, call))
        return;
    struct command *command = command_begin(context, call);
    if (buffer->watched)
        gap_in(buffer, UNCHECKED_UNKNOWN_RANGE, call);
    command_add_bound(command, buffer, pack ? ROLE_PACK : ROLE_UNPACK,
                      (struct range){(uintptr_t)offset, (uintptr_t)offset + bound}, pack);
    command_submit(command);
}
