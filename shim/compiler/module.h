/* A SPIR-V module: its types and constants, and which of the driver's resources each variable is. */
#ifndef SHIM_COMPILER_MODULE_H
#define SHIM_COMPILER_MODULE_H

#include "shim/compiler/job.h"
#include <spirv/unified1/spirv.h>

enum { HEADER_WORDS = 5, VERSION_WORD = 1, BOUND_WORD = 3 };

struct struct_member {
    const char *name;
    uint32_t offset, matrix_stride;
    bool row_major;
};

/* One block, sampler, image or atomic counter. A variable may hold many, in arrays and structs. */
struct target {
    struct resource *resource; /* NULL where the driver has none, or it does not matter */
    uint32_t offset;           /* of a counter */
    const char *name;
};

/* What is known of one id. */
struct node {
    SpvOp op;
    const uint32_t *words; /* the instruction that defines it */
    const char *name;      /* or a string's text */
    struct struct_member *members;
    size_t member_count;
    uint32_t array_stride, offset, binding, location, spec_id;
    bool has_location, has_spec_id, is_block, is_buffer_block;
    LIST(struct target) targets;
};

struct module {
    const struct shader *shader; /* the first of its stage */
    const uint32_t *code, *end;
    struct node *nodes;
    uint32_t bound, entry;
    LIST(struct node *) variables; /* those with targets */
};

struct module *module_read(struct job *job, const struct shader *shader, const void *words, size_t size);
struct node *module_node(const struct module *module, uint32_t id);
/* False if the id is not an integer that is known now. */
bool module_constant(const struct module *module, uint32_t id, uint32_t *value);

static inline SpvOp op_of(const uint32_t *words)
{
    return *words & SpvOpCodeMask;
}

static inline uint32_t word_count(const uint32_t *words)
{
    return *words >> SpvWordCountShift;
}

/* Word `number` of an instruction, which must have it. */
uint32_t word_of(const uint32_t *words, uint32_t number);

const struct node *variable_type(const struct module *module, const struct node *variable);
bool type_is_array(const struct node *type);
/* Of an array, matrix or vector. The length is 0 where only the binding gives it. */
const struct node *type_element(const struct module *module, const struct node *type);
uint32_t type_length(const struct module *module, const struct node *type);
const struct node *type_member(const struct module *module, const struct node *type, uint32_t number);
/* The number of the member of that name, or -1. */
int type_find_member(const struct node *type, const char *name);
/* How many targets a variable of this type holds. */
uint32_t type_targets(const struct module *module, const struct node *type);
bool type_is_buffer_texture(const struct module *module, const struct node *type);

#endif
