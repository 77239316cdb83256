#include "shim/compiler/place.h"
#include <GL/gl.h>
#include <GL/glext.h>
#include <stdlib.h>

static bool is_scalar(const struct node *type)
{
    return type->op == SpvOpTypeInt || type->op == SpvOpTypeFloat;
}

static const struct node *scalar_of(struct place place)
{
    const struct node *type = place.type;
    while (type_is_array(type) || type->op == SpvOpTypeMatrix || type->op == SpvOpTypeVector)
        type = type_element(place.module, type);
    return is_scalar(type) ? type : NULL;
}

static uint32_t scalar_size(struct place place)
{
    const struct node *scalar = scalar_of(place);
    if (!scalar)
        refuse("%s is of a type that has no layout", place.name);
    return word_of(scalar->words, 2) / 8;
}

static GLenum component_of(struct place place)
{
    uint32_t size = scalar_size(place);
    const struct node *scalar = scalar_of(place);
    if (scalar->op == SpvOpTypeFloat)
        return size == 8 ? GL_DOUBLE : size == 2 ? GL_HALF_FLOAT : GL_FLOAT;
    bool has_sign = word_of(scalar->words, 3);
    if (size == 8)
        return has_sign ? GL_INT64_ARB : GL_UNSIGNED_INT64_ARB;
    return (size == 1 ? GL_BYTE : size == 2 ? GL_SHORT : GL_INT) + !has_sign;
}

struct place place_of_block(const struct module *module, const struct node *type)
{
    return (struct place){.module = module, .type = type, .components = ALL_COMPONENTS, .name = ""};
}

struct place place_member(struct place place, uint32_t number)
{
    const struct node *type = type_member(place.module, place.type, number);
    const struct struct_member *member = &place.type->members[number];
    place.name = format("%s%s%s", place.name, *place.name ? "." : "",
                        member->name && *member->name ? member->name : format("member%u", number));
    place.type = type;
    place.offset += member->offset;
    place.matrix_stride = member->matrix_stride;
    place.row_major = member->row_major && member->matrix_stride;
    return place;
}

uint32_t place_stride(struct place place)
{
    if (type_is_array(place.type))
        return place.type->array_stride;
    return (place.type->op == SpvOpTypeMatrix) != place.row_major ? place.matrix_stride : scalar_size(place);
}

struct place place_element(struct place place, int64_t index)
{
    if (index == ANY_INDEX)
        place.name = format("%s[]", place.name);
    else if (place.type->op == SpvOpTypeVector && index < 4)
        place.name = format("%s.%c", place.name, "xyzw"[index]);
    else
        place.name = format("%s[%u]", place.name, (unsigned)index);
    place.offset += index == ANY_INDEX ? 0 : index * place_stride(place);
    place.type = type_element(place.module, place.type);
    return place;
}

// NOLINTBEGIN(misc-no-recursion): types nest

/* The size of a number, or of numbers with no padding between them; else 0. */
static uint64_t dense_size(struct place place)
{
    if (is_scalar(place.type))
        return scalar_size(place);
    if (!scalar_of(place))
        return 0;
    uint32_t length = type_length(place.module, place.type), stride = place_stride(place);
    if (place.type->op == SpvOpTypeMatrix && place.row_major)
        return length * stride == place.matrix_stride
                   ? place.matrix_stride * type_length(place.module, type_element(place.module, place.type))
                   : 0;
    place.type = type_element(place.module, place.type);
    return dense_size(place) == stride ? (uint64_t)length * stride : 0;
}

static void add_member(struct place place, uint64_t size, unsigned uses, struct members *members)
{
    if (place.offset + size > UINT32_MAX)
        refuse("%s lies beyond 4 GiB", place.name);
    PUSH(*members,
         {{place.offset, size, component_of(place), size / scalar_size(place), false}, place.name, uses});
}

void place_list(struct place place, unsigned uses, struct members *members)
{
    if (place.type->op == SpvOpTypeStruct) {
        for (uint32_t i = 0; i < place.type->member_count; i++)
            place_list(place_member(place, i), uses, members);
        return;
    }
    uint64_t size = dense_size(place);
    uint32_t length = is_scalar(place.type) ? 1 : type_length(place.module, place.type);
    unsigned all = place.type->op == SpvOpTypeVector ? (1U << length) - 1 : 0, meant = place.components & all;
    if (size && !(meant & (meant + 1))) { /* all of it, or the first components of a vector */
        add_member(place, all ? size / length * __builtin_popcount(meant) : size, uses, members);
        return;
    }
    if (!length)
        refuse("the length of %s is not known", place.name);
    for (uint32_t i = 0; i < length; i++)
        if (!all || meant >> i & 1)
            place_list(place_element(place, i), uses, members);
}

// NOLINTEND(misc-no-recursion)

struct field_item counter_field(const struct target *target)
{
    return (struct field_item){target->offset, sizeof(GLuint), GL_UNSIGNED_INT, 1, false};
}

/* `name` is as the driver spells it, such as "bones[1].pose[0]". */
static bool variable_agrees(struct place place, const char *name, const struct variable_item *variable)
{
    uint32_t array_stride = 0;
    while (*name) {
        char *rest;
        if (*name == '[' && type_is_array(place.type)) {
            array_stride = place_stride(place);
            place = place_element(place, strtoul(name + 1, &rest, 10));
            name = rest + (*rest == ']');
            continue;
        }
        name += *name == '.';
        size_t length = strcspn(name, ".[");
        int number = type_find_member(place.type, format("%.*s", (int)length, name));
        if (number < 0)
            return false;
        place = place_member(place, number);
        array_stride = 0;
        name += length;
    }
    return place.offset == variable->offset && (!array_stride || array_stride == variable->array_stride) &&
           (place.type->op != SpvOpTypeMatrix ||
            (place.matrix_stride == variable->matrix_stride && place.row_major == !!variable->row_major));
}

bool layout_agrees(const struct module *module, const struct node *type, const struct resource *resource)
{
    const char *prefix = format("%s.", type->name);
    for (EACH(variable, resource->variables)) {
        const char *name = item_text(*variable);
        struct place block = place_of_block(module, type);
        if (!(!strncmp(name, prefix, strlen(prefix)) &&
              variable_agrees(block, name + strlen(prefix), &(*variable)->variable)) &&
            !variable_agrees(block, name, &(*variable)->variable))
            return false;
    }
    return true;
}
