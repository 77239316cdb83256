/* Pixel transfers from and to buffers, with the pixel-store state that lays them out. */
#include "tests/twins/streaming.h"

enum { START = 64, DXT1 = GL_COMPRESSED_RGB_S3TC_DXT1_EXT };
#define RGBA GL_RGBA, GL_UNSIGNED_BYTE, AT(START)
#define RGB GL_RGB, GL_UNSIGNED_BYTE, AT(START)
#define STORE(name, value) glPixelStorei(GL_##name, value)

static GLuint texture;

/* Binds mapped bytes for `transfer` and a blank texture of 16 texels each way, or of 6 faces, to `target`. */
static struct mapped texture_and_buffer(GLenum target, GLenum format, GLenum transfer)
{
    if (format == DXT1)
        need_extension("GL_EXT_texture_compression_s3tc");
    glGenTextures(1, &texture);
    glBindTexture(target, texture);
    if (format && target == GL_TEXTURE_1D)
        glTexStorage1D(target, 1, format, 16);
    else if (format && (target == GL_TEXTURE_3D || target == GL_TEXTURE_2D_ARRAY))
        glTexStorage3D(target, 1, format, 16, 16, 3);
    else if (format)
        glTexStorage2D(target, 1, format, 16, 16);
    if (format && format != DXT1 && transfer == GL_PIXEL_PACK_BUFFER)
        glClearTexImage(texture, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    if (format == DXT1 && transfer == GL_PIXEL_PACK_BUFFER)
        glCompressedTexSubImage2D(target, 0, 0, 0, 16, 16, DXT1, 128, (char[128]){0});
    return map_filled(transfer, 2 * PAGE);
}
#define UPLOAD(target, format) texture_and_buffer(GL_TEXTURE_##target, format, GL_PIXEL_UNPACK_BUFFER)
#define DOWNLOAD(target, format) texture_and_buffer(GL_TEXTURE_##target, format, GL_PIXEL_PACK_BUFFER)
#define IMAGE UPLOAD(2D, GL_RGBA8)
#define SUB_IMAGE(...) glTexSubImage2D(GL_TEXTURE_2D, 0, 1, 1, 5, 3, __VA_ARGS__)
#define SUB_VOLUME glTexSubImage3D(GL_TEXTURE_3D, 0, 0, 0, 0, 5, 3, 2, RGBA)

FOOTPRINT(tex_image_1d, UPLOAD(1D, 0), glTexImage1D(GL_TEXTURE_1D, 0, GL_RGBA8, 5, 0, RGBA),
          BYTES(START, 20));
FOOTPRINT(tex_image_2d, UPLOAD(2D, 0), glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 5, 3, 0, RGBA),
          BYTES(START, 60));
FOOTPRINT(tex_image_3d, UPLOAD(3D, 0), glTexImage3D(GL_TEXTURE_3D, 0, GL_RGBA8, 5, 3, 2, 0, RGBA),
          BYTES(START, 120));
FOOTPRINT(tex_sub_image_1d, UPLOAD(1D, GL_RGBA8), glTexSubImage1D(GL_TEXTURE_1D, 0, 1, 5, RGBA),
          BYTES(START, 20));
FOOTPRINT(tex_sub_image_2d, IMAGE, SUB_IMAGE(RGBA), BYTES(START, 60));
FOOTPRINT(tex_sub_image_3d, UPLOAD(3D, GL_RGBA8), SUB_VOLUME, BYTES(START, 120));
FOOTPRINT(texture_sub_image_1d, UPLOAD(1D, GL_RGBA8), glTextureSubImage1D(texture, 0, 1, 5, RGBA),
          BYTES(START, 20));
FOOTPRINT(texture_sub_image_2d, IMAGE, glTextureSubImage2D(texture, 0, 1, 1, 5, 3, RGBA), BYTES(START, 60));
FOOTPRINT(texture_sub_image_3d, UPLOAD(CUBE_MAP, GL_RGBA8),
          glTextureSubImage3D(texture, 0, 0, 0, 1, 5, 3, 2, RGBA), BYTES(START, 120));
FOOTPRINT_IN(COMPAT, texture_image_ext, UPLOAD(2D, 0),
             EXT_DSA(glTextureImage2DEXT)(texture, GL_TEXTURE_2D, 0, GL_RGBA8, 5, 3, 0, RGBA),
             BYTES(START, 60));
FOOTPRINT_IN(COMPAT, multi_tex_sub_image_ext, IMAGE,
             EXT_DSA(glMultiTexSubImage2DEXT)(GL_TEXTURE0, GL_TEXTURE_2D, 0, 1, 1, 5, 3, RGBA),
             BYTES(START, 60));
FOOTPRINT(proxy_texture_reads_nothing, IMAGE,
          (glTexImage2D(GL_PROXY_TEXTURE_2D, 0, GL_RGBA8, 16, 16, 0, RGBA), SUB_IMAGE(RGBA)),
          BYTES(START, 60));

FOOTPRINT(empty_upload_reads_nothing, IMAGE,
          (glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 16, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL), SUB_IMAGE(RGBA)),
          BYTES(START, 60));
FOOTPRINT(row_padding, IMAGE, SUB_IMAGE(RGB), ROWS(START, 15, 16, 3));
FOOTPRINT(unpack_alignment_1, IMAGE, (STORE(UNPACK_ALIGNMENT, 1), SUB_IMAGE(RGB)), BYTES(START, 45));
FOOTPRINT(unpack_alignment_8, IMAGE, (STORE(UNPACK_ALIGNMENT, 8), SUB_IMAGE(RGBA)), ROWS(START, 20, 24, 3));
FOOTPRINT(unpack_row_length, IMAGE, (glPixelStoref(GL_UNPACK_ROW_LENGTH, 9), SUB_IMAGE(RGBA)),
          ROWS(START, 20, 36, 3));
FOOTPRINT(unpack_skips, IMAGE,
          (STORE(UNPACK_ROW_LENGTH, 9), STORE(UNPACK_SKIP_PIXELS, 2), STORE(UNPACK_SKIP_ROWS, 4),
           SUB_IMAGE(RGBA)),
          ROWS(START + 4 * 36 + 8, 20, 36, 3));
FOOTPRINT(unpack_image_height, UPLOAD(3D, GL_RGBA8),
          (STORE(UNPACK_IMAGE_HEIGHT, 5), STORE(UNPACK_SKIP_IMAGES, 1), SUB_VOLUME),
          ROWS(START + 100, 60, 100, 2));
FOOTPRINT(gaps_in_rows_and_images, UPLOAD(3D, GL_RGBA8),
          (STORE(UNPACK_IMAGE_HEIGHT, 5), STORE(UNPACK_ROW_LENGTH, 8), SUB_VOLUME), ROWS(START, 20, 32, 3),
          ROWS(START + 160, 20, 32, 3));
FOOTPRINT(flat_image_skips_no_images, IMAGE,
          (STORE(UNPACK_SKIP_IMAGES, 3), STORE(PACK_SKIP_ROWS, 3), SUB_IMAGE(RGBA)), BYTES(START, 60));
FOOTPRINT(packed_pixel_type, IMAGE, SUB_IMAGE(GL_RGB, GL_UNSIGNED_SHORT_5_6_5, AT(START)),
          ROWS(START, 10, 12, 3));
FOOTPRINT(float_pixel_type, IMAGE, SUB_IMAGE(GL_RG, GL_FLOAT, AT(START)), BYTES(START, 120));
FOOTPRINT(depth_stencil_pixels, UPLOAD(2D, GL_DEPTH24_STENCIL8),
          SUB_IMAGE(GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8, AT(START)), BYTES(START, 60));
FOOTPRINT_IN(GLES, gles_unpack_row_length, IMAGE, (STORE(UNPACK_ROW_LENGTH, 9), SUB_IMAGE(RGBA)),
             ROWS(START, 20, 36, 3));
FOOTPRINT_IN(COMPAT, pixel_store_restored, IMAGE,
             (glPushClientAttrib(GL_CLIENT_PIXEL_STORE_BIT), STORE(UNPACK_ROW_LENGTH, 9), glPopClientAttrib(),
              SUB_IMAGE(RGBA)),
             BYTES(START, 60));

#define BLOCKS(direction)                                                                        \
    STORE(direction##_COMPRESSED_BLOCK_WIDTH, 4), STORE(direction##_COMPRESSED_BLOCK_HEIGHT, 4), \
        STORE(direction##_COMPRESSED_BLOCK_SIZE, 8)
#define SUB_BLOCKS glCompressedTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 8, 8, DXT1, 32, AT(START))

FOOTPRINT(compressed_image, UPLOAD(2D, 0),
          (need_extension("GL_EXT_texture_compression_s3tc"),
           glCompressedTexImage2D(GL_TEXTURE_2D, 0, DXT1, 8, 8, 0, 32, AT(START))),
          BYTES(START, 32));
FOOTPRINT(compressed_sub_image, UPLOAD(2D, DXT1), SUB_BLOCKS, BYTES(START, 32));
FOOTPRINT(compressed_array_dsa, UPLOAD(2D_ARRAY, DXT1),
          glCompressedTextureSubImage3D(texture, 0, 0, 0, 0, 8, 8, 2, DXT1, 64, AT(START)), BYTES(START, 64));
FOOTPRINT(compressed_without_block_size, UPLOAD(2D, DXT1), (STORE(UNPACK_ROW_LENGTH, 20), SUB_BLOCKS),
          BYTES(START, 32));
FOOTPRINT(compressed_pixel_store, UPLOAD(2D, DXT1),
          (BLOCKS(UNPACK), STORE(UNPACK_ROW_LENGTH, 20), STORE(UNPACK_SKIP_PIXELS, 4),
           STORE(UNPACK_SKIP_ROWS, 4), SUB_BLOCKS),
          ROWS(START + 48, 16, 40, 2));

static struct mapped screen_and_buffer(GLenum transfer)
{
    render_target_new();
    return map_filled(transfer, PAGE);
}
#define TO_SCREEN screen_and_buffer(GL_PIXEL_UNPACK_BUFFER)
#define FROM_SCREEN screen_and_buffer(GL_PIXEL_PACK_BUFFER)

FOOTPRINT_IN(COMPAT, draw_pixels, TO_SCREEN, glDrawPixels(5, 3, RGB), ROWS(START, 15, 16, 3));
FOOTPRINT_IN(COMPAT, bitmap, TO_SCREEN, glBitmap(20, 3, 0, 0, 0, 0, AT(START)), ROWS(START, 3, 4, 3));
FOOTPRINT_IN(COMPAT, polygon_stipple, TO_SCREEN, glPolygonStipple(AT(START)), BYTES(START, 128));
FOOTPRINT_IN(COMPAT, pixel_map, TO_SCREEN, glPixelMapusv(GL_PIXEL_MAP_R_TO_R, 8, AT(START)),
             BYTES(START, 16));

FOOTPRINT(read_pixels, FROM_SCREEN, glReadPixels(0, 0, 5, 3, RGB), ROWS(START, 15, 16, 3));
FOOTPRINT(readn_pixels, FROM_SCREEN, glReadnPixels(0, 0, 5, 3, GL_RGBA, GL_UNSIGNED_BYTE, 999, AT(START)),
          BYTES(START, 60));
FOOTPRINT(pack_state, FROM_SCREEN,
          (STORE(PACK_ROW_LENGTH, 9), STORE(PACK_SKIP_PIXELS, 2), STORE(PACK_SKIP_ROWS, 4),
           STORE(PACK_ALIGNMENT, 8), glReadPixels(0, 0, 5, 3, RGBA)),
          ROWS(START + 4 * 40 + 8, 20, 40, 3));
FOOTPRINT_IN(GLES, gles_read_pixels, FROM_SCREEN, glReadPixels(0, 0, 5, 3, RGBA), BYTES(START, 60));
FOOTPRINT(get_tex_image, DOWNLOAD(2D, GL_RGBA8), glGetTexImage(GL_TEXTURE_2D, 0, RGBA), BYTES(START, 1024));
FOOTPRINT_IN(COMPAT, get_tex_image_in_compatibility_profile, DOWNLOAD(2D, GL_RGBA8),
             glGetTexImage(GL_TEXTURE_2D, 0, RGBA), BYTES(START, 1024));
FOOTPRINT_IN(COMPAT, get_cube_map_in_compatibility_profile, DOWNLOAD(CUBE_MAP, GL_RGBA8),
             glGetTextureImage(texture, 0, GL_RED, GL_UNSIGNED_BYTE, PAGE, AT(START)), BYTES(START, 6 * 256));
FOOTPRINT(get_volume_image, DOWNLOAD(3D, GL_RGBA8),
          (STORE(PACK_IMAGE_HEIGHT, 17), glGetTexImage(GL_TEXTURE_3D, 0, RGBA)), ROWS(START, 1024, 1088, 3));
FOOTPRINT(getn_tex_image, DOWNLOAD(2D, GL_RGBA8),
          EXT(GL_ARB_robustness, glGetnTexImageARB)(GL_TEXTURE_2D, 0, GL_RGB, GL_UNSIGNED_BYTE, PAGE,
                                                    AT(START)),
          BYTES(START, 768));
FOOTPRINT(get_cube_map_image, DOWNLOAD(CUBE_MAP, GL_RGBA8),
          glGetTextureImage(texture, 0, GL_RED, GL_UNSIGNED_BYTE, PAGE, AT(START)), BYTES(START, 6 * 256));
FOOTPRINT(get_texture_sub_image, DOWNLOAD(2D, GL_RGBA8),
          glGetTextureSubImage(texture, 0, 1, 1, 0, 5, 3, 1, GL_RGB, GL_UNSIGNED_BYTE, PAGE, AT(START)),
          ROWS(START, 15, 16, 3));
FOOTPRINT_IN(COMPAT, get_texture_image_ext, DOWNLOAD(2D, GL_RGBA8),
             EXT_DSA(glGetTextureImageEXT)(texture, GL_TEXTURE_2D, 0, RGBA), BYTES(START, 1024));
FOOTPRINT(get_compressed_image, DOWNLOAD(2D, DXT1), glGetCompressedTexImage(GL_TEXTURE_2D, 0, AT(START)),
          BYTES(START, 128));
FOOTPRINT(get_compressed_with_pixel_store, DOWNLOAD(2D, DXT1),
          (BLOCKS(PACK), STORE(PACK_ROW_LENGTH, 20),
           glGetCompressedTextureImage(texture, 0, PAGE, AT(START))),
          ROWS(START, 32, 40, 4));
FOOTPRINT(get_compressed_sub_image, DOWNLOAD(2D, DXT1),
          glGetCompressedTextureSubImage(texture, 0, 4, 4, 0, 8, 8, 1, PAGE, AT(START)), BYTES(START, 32));

static void upload_slot(int slot)
{
    glTextureSubImage2D(texture, 0, 0, 0, SIDE, SIDE, GL_RGBA, GL_UNSIGNED_BYTE, AT(slot * REGION));
}

TWIN(texture_upload_ring, RACE, .writer = "fill")
{
    glCreateTextures(GL_TEXTURE_2D, 1, &texture);
    glTextureStorage2D(texture, 1, GL_RGBA8, SIDE, SIDE);
    stream_ring(map_filled(GL_PIXEL_UNPACK_BUFFER, SLOTS * REGION), upload_slot, bug);
}

TWIN(screenshot_read_early, EARLY_READ, .writer = "peek")
{
    expect("offset", "%d", REGION / 2);
    render_target_new();
    struct mapped shot = map_new(GL_PIXEL_PACK_BUFFER, REGION, READBACK, READBACK);
    glReadPixels(0, 0, SIDE, SIDE, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    if (!bug)
        glFinish();
    checksum_add(peek(shot.bytes + REGION / 2));
}
VARIANT(gles_screenshot_read_early, screenshot_read_early, EARLY_READ, .writer = "peek", .context = GLES);
