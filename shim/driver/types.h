/* The types of uniforms and attributes, as GL names them. */
#ifndef SHIM_DRIVER_TYPES_H
#define SHIM_DRIVER_TYPES_H

#include "tracker/base/base.h"

struct glsl_type {
    GLenum component; /* GL_INT for a bool, sampler or image; 0 for a type that is not known */
    unsigned rows, columns;
    GLenum target; /* of a sampler's or image's texture */
    bool is_image;
};

struct glsl_type glsl_type(GLenum type);

#endif
