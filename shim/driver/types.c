#include "shim/driver/types.h"

enum { SAMPLER_EXTERNAL = 0x8D66, TEXTURE_EXTERNAL = 0x8D65 }; /* OES_EGL_image_external */

#define TEXTURE(shape, target, shadow)                                                                 \
    {                                                                                                  \
        target, {GL_SAMPLER_##shape, GL_INT_SAMPLER_##shape, GL_UNSIGNED_INT_SAMPLER_##shape, shadow}, \
        {                                                                                              \
            GL_IMAGE_##shape, GL_INT_IMAGE_##shape, GL_UNSIGNED_INT_IMAGE_##shape                      \
        }                                                                                              \
    }

static const struct {
    GLenum target, samplers[4], images[4];
} textures[] = {
    TEXTURE(1D, GL_TEXTURE_1D, GL_SAMPLER_1D_SHADOW),
    TEXTURE(2D, GL_TEXTURE_2D, GL_SAMPLER_2D_SHADOW),
    TEXTURE(3D, GL_TEXTURE_3D, 0),
    TEXTURE(2D_RECT, GL_TEXTURE_RECTANGLE, GL_SAMPLER_2D_RECT_SHADOW),
    TEXTURE(CUBE, GL_TEXTURE_CUBE_MAP, GL_SAMPLER_CUBE_SHADOW),
    TEXTURE(BUFFER, GL_TEXTURE_BUFFER, 0),
    TEXTURE(1D_ARRAY, GL_TEXTURE_1D_ARRAY, GL_SAMPLER_1D_ARRAY_SHADOW),
    TEXTURE(2D_ARRAY, GL_TEXTURE_2D_ARRAY, GL_SAMPLER_2D_ARRAY_SHADOW),
    TEXTURE(CUBE_MAP_ARRAY, GL_TEXTURE_CUBE_MAP_ARRAY, GL_SAMPLER_CUBE_MAP_ARRAY_SHADOW),
    TEXTURE(2D_MULTISAMPLE, GL_TEXTURE_2D_MULTISAMPLE, 0),
    TEXTURE(2D_MULTISAMPLE_ARRAY, GL_TEXTURE_2D_MULTISAMPLE_ARRAY, 0),
    {TEXTURE_EXTERNAL, {SAMPLER_EXTERNAL}, {0}},
};

/* Runs of consecutive enums, with the columns and rows of each in turn. */
static const struct {
    GLenum first, component;
    const char *sizes;
} numbers[] = {
    {GL_FLOAT, GL_FLOAT, "11"},
    {GL_FLOAT_VEC2, GL_FLOAT, "121314"},
    {GL_FLOAT_MAT2, GL_FLOAT, "223344"},
    {GL_FLOAT_MAT2x3, GL_FLOAT, "232432344243"},
    {GL_INT, GL_INT, "11"},
    {GL_INT_VEC2, GL_INT, "12131411121314"},
    {GL_UNSIGNED_INT, GL_UNSIGNED_INT, "11"},
    {GL_UNSIGNED_INT_VEC2, GL_UNSIGNED_INT, "121314"},
    {GL_DOUBLE, GL_DOUBLE, "11"},
    {GL_DOUBLE_VEC2, GL_DOUBLE, "121314"},
    {GL_DOUBLE_MAT2, GL_DOUBLE, "223344232432344243"},
};

struct glsl_type glsl_type(GLenum type)
{
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        size_t at = 2 * (size_t)(type - numbers[i].first);
        if (type >= numbers[i].first && at < strlen(numbers[i].sizes))
            return (struct glsl_type){.component = numbers[i].component,
                                      .rows = numbers[i].sizes[at + 1] - '0',
                                      .columns = numbers[i].sizes[at] - '0'};
    }
    for (size_t i = 0; type && i < COUNT_OF(textures); i++)
        for (size_t j = 0; j < COUNT_OF(textures[i].samplers); j++)
            if (type == textures[i].samplers[j] || type == textures[i].images[j])
                return (struct glsl_type){GL_INT, 1, 1, textures[i].target, type == textures[i].images[j]};
    return (struct glsl_type){.columns = 1};
}
