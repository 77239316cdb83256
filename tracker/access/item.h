/* One entry of a command's list, in a form that is the same for buffers and textures. A texture's "bytes" are
 * its layers, one level after another. */
#ifndef TRACKER_ACCESS_ITEM_H
#define TRACKER_ACCESS_ITEM_H

#include "tracker/access/access.h"
#include "tracker/state/program.h"

enum { LEVEL_SIZE = 1 << 16 };

struct item {
    struct access *access;   /* NULL for a texture */
    struct texture *texture; /* NULL for a buffer */
    void ***check_states;
    uint8_t *suspected;
    struct piece *piece, images;
    const struct shape *shape;
    const char *expression;
    GLuint name;
    uint8_t role, stages, uses, knowledge;
    uint16_t slot;
    bool writes, optional;
    bool likely; /* the calls do not prove that all of it is used */
};

/* Fills in entry `index`; its piece may have no length. Returns false past the last. */
bool item_at(struct command *command, uint32_t index, struct item *item);
#define FOR_EACH_ITEM(item, command) \
    for (uint32_t item##_index = 0; item_at(command, item##_index, &(item)); item##_index++)

/* Tells apart the programs and pipelines that are in use at one place. */
uint16_t command_program(const struct command *command);

static inline bool item_is_in_shader(const struct item *item)
{
    return item->role >= ROLE_UNIFORM && item->role <= ROLE_IMAGE;
}

static inline bool item_is_only_atomic(const struct item *item)
{
    return item->role == ROLE_ATOMIC ? item->uses & RESOURCE_ATOMICS : item->uses == RESOURCE_ATOMICS;
}

#endif
