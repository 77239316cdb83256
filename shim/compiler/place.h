/* Where a part of a block lies: one step for each member or index, as in an expression. */
#ifndef SHIM_COMPILER_PLACE_H
#define SHIM_COMPILER_PLACE_H

#include "shim/compiler/module.h"

enum { ANY_INDEX = -1, ALL_COMPONENTS = 15 };

struct place {
    const struct module *module;
    const struct node *type;
    uint64_t offset;
    uint32_t matrix_stride;
    bool row_major;
    unsigned components; /* of a vector: a bit for each that is meant */
    const char *name;    /* "bones[].pose" */
};

struct place place_of_block(const struct module *module, const struct node *type);
struct place place_member(struct place place, uint32_t number);
/* These two are for an array, matrix or vector. ANY_INDEX gives the first element, named "[]". */
struct place place_element(struct place place, int64_t index);
uint32_t place_stride(struct place place);
/* Adds all that lies there, without the padding. */
void place_list(struct place place, unsigned uses, struct members *members);
struct field_item counter_field(const struct target *target);
/* Whether the driver has laid out each member of the block where the compiler has. */
bool layout_agrees(const struct module *module, const struct node *type, const struct resource *resource);

#endif
