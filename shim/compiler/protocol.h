/* What the library and glsan-compiler say to each other. A message is its size as a uint32_t, then a row of
 * items, each followed by its text. Everything is made of 32-bit words, so that 32-bit programs can talk. */
#ifndef SHIM_COMPILER_PROTOCOL_H
#define SHIM_COMPILER_PROTOCOL_H

#include <stddef.h>
#include <stdint.h>

enum item_kind {
    /* A request. Resources are numbered in the order of their items. */
    ITEM_EXTENSION, /* the name of one that the driver has */
    ITEM_GLSL,      /* .shader and its source */
    ITEM_SPIRV,     /* .shader and its module */
    ITEM_LABEL,     /* of the shader before it; before any, of the program */
    ITEM_ENTRY,     /* the entry point of the module before it */
    ITEM_CONSTANT,  /* .constant, which specializes the module before it */
    ITEM_RESOURCE,  /* .resource and its name */
    ITEM_VARIABLE,  /* .variable and its name: a member of a block as the driver laid it out */
    ITEM_WATCH,     /* .watch: asks for shaders that record, instead of for usages */
    ITEM_PREPARE,   /* a #version line that is likely to be asked about. It comes alone, and gets no reply. */
    /* A reply */
    ITEM_REFUSAL, /* the reason; nothing else comes with it */
    ITEM_USAGE,   /* .usage and a name, then a field for each member of its shape */
    ITEM_SLOT,    /* .slot and its place in the source, then a field for each member of an element */
    ITEM_FIELD,   /* .field and its name. The recording shaders come as they went. */
};

enum resource_kind { KIND_UNIFORM_BLOCK, KIND_STORAGE_BLOCK, KIND_COUNTERS, KIND_SAMPLER, KIND_IMAGE };
enum { MAX_SHAPE_MEMBERS = 1024 };
enum { USE_READ = 1, USE_STORE = 2, USE_ATOMIC = 4 };

struct resource_item {
    uint32_t kind, binding;
    int32_t location;
};

struct variable_item {
    uint32_t resource, offset, array_stride, matrix_stride, row_major;
};

struct usage_item {
    uint32_t resource, stages, uses, needs_watch, exchanges, rereads, optional;
    uint32_t size; /* 0 for all of the binding */
};

#define NO_RESOURCE UINT32_MAX

/* One expression's use of one resource. Element 0 lies from `offset` to `end`, and the others follow. */
struct slot_item {
    uint32_t resource, uses, offset, end, stride;
    uint32_t count; /* 0 where only the binding limits it */
    uint32_t copied;
};

struct field_item {
    uint32_t offset, size, component, components;
    uint32_t guarded; /* it is used only in a branch or loop */
};

struct item {
    uint32_t kind, length; /* of the text, without the NUL that follows it */
    union {
        struct {
            uint32_t stage; /* the number of its GL_..._SHADER_BIT */
        } shader;
        struct {
            uint32_t id, value;
        } constant;
        struct {
            uint32_t binding; /* of the record */
        } watch;
        struct resource_item resource;
        struct variable_item variable;
        struct usage_item usage;
        struct slot_item slot;
        struct field_item field;
    };
};

static inline const char *item_text(const struct item *item)
{
    return (const char *)(item + 1);
}

static inline size_t item_size(const struct item *item)
{
    return sizeof *item + (item->length + 4 - item->length % 4);
}

static inline const struct item *item_next(const struct item *item)
{
    return (const void *)((const char *)item + item_size(item));
}

#define EACH_ITEM(item, bytes, size)                               \
    const struct item *item = (const void *)(bytes);               \
    (size_t)((const char *)item - (const char *)(bytes)) < (size); \
    item = item_next(item)

/* The record is a storage block of words: one of these for each slot, and then the bitmaps. */
#define RECORD_BLOCK "glsan_Record"
struct slot_record {
    uint32_t bitmap; /* the number of its first word */
    uint32_t limit;  /* the elements that lie inside the binding */
    uint32_t shift;  /* each bit stands for 1 << shift elements */
    uint32_t faulted, index, length;
};

#endif
