/* What a command takes a buffer's bytes for. */
#ifndef TRACKER_STATE_SHAPE_H
#define TRACKER_STATE_SHAPE_H

#include "tracker/base/base.h"

enum role {
    ROLE_VERTEX,
    ROLE_INSTANCE,
    ROLE_INDEX,
    ROLE_INDIRECT,
    ROLE_PARAMETER,
    ROLE_UNIFORM,
    ROLE_STORAGE,
    ROLE_ATOMIC,
    ROLE_TEXTURE,
    ROLE_IMAGE,
    ROLE_FEEDBACK,
    ROLE_UNPACK,
    ROLE_PACK,
    ROLE_COPY_SOURCE,
    ROLE_COPY_TARGET,
    ROLE_CLEAR,
    ROLE_UPLOAD,
    ROLE_QUERY,
    /* These are never logged. */
    ROLE_DOWNLOAD,
    ROLE_MAP,
    ROLE_TEXTURE_UPDATE,
    ROLE_TEXTURE_STORAGE, /* an image is specified anew, with no pixels */
    ROLE_ATTACHMENT,
    ROLE_COUNT
};

enum { GUARDED = UINT16_MAX };

/* One attribute, uniform member or command field inside an element. No padding: shapes are interned. */
struct field {
    const char *name; /* interned, or NULL */
    uint32_t offset, size;
    uint16_t type;     /* GLenum of one component */
    uint16_t location; /* of an attribute; GUARDED for a member that is used only in a branch or loop */
    uint32_t components;
};

/* Which bytes of each element are used. */
struct shape {
    uint32_t stride, width; /* width reaches the end of the last field */
    uint32_t field_count;
    uint8_t dense;      /* the fields leave no gap */
    uint8_t uneven;     /* even from an aligned start, some component would not be aligned */
    uint16_t alignment; /* the size of the largest component */
    struct field fields[];
};

static inline uint32_t shape_stride(const struct shape *shape)
{
    return shape ? shape->stride : 1;
}

static inline size_t shape_size(size_t field_count)
{
    return sizeof(struct shape) + field_count * sizeof(struct field);
}

/* Sets all but `stride`, once the fields are in place in order of offset. */
static inline void shape_finish(struct shape *shape)
{
    uint32_t covered = shape->width = 0;
    shape->alignment = 1;
    shape->uneven = false;
    for (const struct field *field = shape->fields; field < shape->fields + shape->field_count; field++) {
        if (field->offset <= covered)
            covered = greater(covered, field->offset + field->size);
        shape->width = greater(shape->width, field->offset + field->size);
        uint32_t component = field->components ? lesser(field->size / field->components, sizeof(double)) : 1;
        shape->alignment = greater(shape->alignment, component);
        shape->uneven |= ((field->offset | shape->stride) & (component - 1)) != 0;
    }
    shape->dense = covered >= shape->stride;
}

#endif
