#include "shim/compiler/module.h"
#include "shim/compiler/place.h"

uint32_t word_of(const uint32_t *words, uint32_t number)
{
    if (number >= word_count(words))
        refuse("a SPIR-V instruction is too short");
    return words[number];
}

struct node *module_node(const struct module *module, uint32_t id)
{
    if (id >= module->bound)
        refuse("a SPIR-V id is out of range");
    return &module->nodes[id];
}

static struct node *operand(const struct module *module, const uint32_t *words, uint32_t number)
{
    if (!words)
        refuse("a SPIR-V id is not defined");
    return module_node(module, word_of(words, number));
}

// NOLINTBEGIN(misc-no-recursion): constants are made of earlier ones

/* The arithmetic that sizes an array. */
static bool evaluate(const struct module *module, const uint32_t *words, uint32_t *value)
{
    uint32_t left, right;
    if (word_count(words) != 6 || !module_constant(module, words[4], &left) ||
        !module_constant(module, words[5], &right))
        return false;
    switch (words[3]) {
    case SpvOpIAdd:
        *value = left + right;
        return true;
    case SpvOpISub:
        *value = left - right;
        return true;
    case SpvOpIMul:
        *value = left * right;
        return true;
    case SpvOpUDiv:
    case SpvOpSDiv:
        if (!right || (left | right) > INT32_MAX)
            return false;
        *value = left / right;
        return true;
    default:
        return false;
    }
}

bool module_constant(const struct module *module, uint32_t id, uint32_t *value)
{
    const struct node *node = module_node(module, id);
    if (node->op == SpvOpSpecConstantOp)
        return evaluate(module, node->words, value);
    if (node->op != SpvOpConstant && node->op != SpvOpSpecConstant)
        return false;
    *value = word_of(node->words, 3);
    for (EACH(given, module->shader->constants))
        if (node->has_spec_id && (*given)->constant.id == node->spec_id)
            *value = (*given)->constant.value;
    return true;
}

// NOLINTEND(misc-no-recursion)

const struct node *variable_type(const struct module *module, const struct node *variable)
{
    return operand(module, operand(module, variable->words, 1)->words, 3);
}

bool type_is_array(const struct node *type)
{
    return type->op == SpvOpTypeArray || type->op == SpvOpTypeRuntimeArray;
}

const struct node *type_element(const struct module *module, const struct node *type)
{
    return operand(module, type->words, 2);
}

uint32_t type_length(const struct module *module, const struct node *type)
{
    uint32_t length = 0;
    if (type->op == SpvOpTypeArray)
        module_constant(module, word_of(type->words, 3), &length);
    else if (type->op != SpvOpTypeRuntimeArray)
        length = word_of(type->words, 3);
    return length;
}

const struct node *type_member(const struct module *module, const struct node *type, uint32_t number)
{
    if (number >= type->member_count)
        refuse("a struct has no member %u", number);
    return operand(module, type->words, 2 + number);
}

int type_find_member(const struct node *type, const char *name)
{
    for (size_t i = 0; i < type->member_count; i++)
        if (type->members[i].name && !strcmp(type->members[i].name, name))
            return i;
    return -1;
}

// NOLINTBEGIN(misc-no-recursion): types nest

uint32_t type_targets(const struct module *module, const struct node *type)
{
    if (type_is_array(type))
        return type_length(module, type) * type_targets(module, type_element(module, type));
    uint32_t count = type->is_block || type->op == SpvOpTypeImage || type->op == SpvOpTypeSampledImage;
    for (size_t i = 0; !type->is_block && i < type->member_count; i++)
        count += type_targets(module, type_member(module, type, i));
    return count;
}

bool type_is_buffer_texture(const struct module *module, const struct node *type)
{
    if (type->op == SpvOpTypeSampledImage)
        type = type_element(module, type);
    return type->op == SpvOpTypeImage && word_of(type->words, 3) == SpvDimBuffer;
}

static enum resource_kind kind_of(const struct node *variable, const struct node *type)
{
    SpvStorageClass class = word_of(variable->words, 3);
    if (class == SpvStorageClassAtomicCounter)
        return KIND_COUNTERS;
    if (type->is_block)
        return type->is_buffer_block || class == SpvStorageClassStorageBuffer ? KIND_STORAGE_BLOCK
                                                                              : KIND_UNIFORM_BLOCK;
    return type->op == SpvOpTypeImage && word_of(type->words, 7) == 2 ? KIND_IMAGE : KIND_SAMPLER;
}

/* The driver knows nothing of a SPIR-V shader's names, and GLSL gives none to a buffer of counters. */
static bool is_same(const struct module *module, const struct node *variable, const struct resource *resource,
                    const char *name)
{
    uint32_t number = variable->targets.count;
    if (resource->given.kind == KIND_COUNTERS)
        return resource->given.binding == variable->binding;
    if (module->shader->code->kind == ITEM_GLSL)
        return !strcmp(resource->name, name);
    if (variable->has_location && resource->given.location >= 0)
        return (uint32_t)resource->given.location == variable->location + number;
    return resource->given.binding == variable->binding + number;
}

static void add_target(struct job *job, const struct module *module, struct node *variable,
                       const struct node *type, const char *name)
{
    struct target target = {.name = name};
    enum resource_kind kind = kind_of(variable, type);
    if (kind == KIND_COUNTERS)
        target.offset = variable->offset + variable->targets.count * sizeof(uint32_t);
    for (EACH(resource, job->resources)) {
        if (resource->given.kind != kind || !is_same(module, variable, resource, name))
            continue;
        if (target.resource && kind != KIND_COUNTERS)
            refuse("two resources share binding %u and have no names", resource->given.binding);
        target.resource = resource;
        resource->declared = true;
        resource->name = *resource->name ? resource->name : name;
        if (type->is_block && module->shader->code->kind == ITEM_GLSL)
            resource->misplaced |= !layout_agrees(module, type, resource);
    }
    PUSH(variable->targets, target);
}

static void add_targets(struct job *job, const struct module *module, struct node *variable,
                        const struct node *type, const char *name)
{
    if (word_of(variable->words, 3) != SpvStorageClassAtomicCounter && !type_targets(module, type))
        return;
    if (type_is_array(type)) {
        for (uint32_t i = 0; i < type_length(module, type); i++)
            add_targets(job, module, variable, type_element(module, type), format("%s[%u]", name, i));
    } else if (type->op == SpvOpTypeStruct && !type->is_block) {
        for (uint32_t i = 0; i < type->member_count; i++)
            add_targets(job, module, variable, type_member(module, type, i),
                        format("%s.%s", name, type->members[i].name ?: ""));
    } else {
        add_target(job, module, variable, type, name);
    }
}

// NOLINTEND(misc-no-recursion)

static void add_variable(struct job *job, struct module *module, struct node *variable)
{
    SpvStorageClass class = word_of(variable->words, 3);
    if (class != SpvStorageClassUniform && class != SpvStorageClassStorageBuffer &&
        class != SpvStorageClassUniformConstant && class != SpvStorageClassAtomicCounter)
        return;
    const struct node *type = variable_type(module, variable), *inner = type;
    while (type_is_array(inner))
        inner = type_element(module, inner);
    add_targets(job, module, variable, type, (inner->is_block ? inner : variable)->name ?: "");
    if (variable->targets.count)
        PUSH(module->variables, variable);
}

static const char *string_at(const uint32_t *words, uint32_t number)
{
    word_of(words, number);
    return format("%.*s", (int)((word_count(words) - number) * sizeof *words),
                  (const char *)(words + number));
}

static void define(const struct module *module, const uint32_t *words)
{
    SpvOp op = op_of(words);
    bool is_type = op >= SpvOpTypeVoid && op <= SpvOpTypeFunction;
    if (!is_type && op != SpvOpConstant && op != SpvOpSpecConstant && op != SpvOpSpecConstantOp &&
        op != SpvOpVariable && op != SpvOpFunction)
        return;
    struct node *node = operand(module, words, is_type ? 1 : 2);
    node->op = op;
    node->words = words;
    if (op == SpvOpTypeStruct) {
        node->member_count = word_count(words) - 2;
        node->members = NEW(struct struct_member, node->member_count);
    }
}

static void decorate(struct node *node, const uint32_t *words)
{
    switch (word_of(words, 2)) {
    case SpvDecorationBufferBlock:
        node->is_block = node->is_buffer_block = true;
        break;
    case SpvDecorationBlock:
        node->is_block = true;
        break;
    case SpvDecorationArrayStride:
        node->array_stride = word_of(words, 3);
        break;
    case SpvDecorationOffset:
        node->offset = word_of(words, 3);
        break;
    case SpvDecorationBinding:
        node->binding = word_of(words, 3);
        break;
    case SpvDecorationLocation:
        node->has_location = true;
        node->location = word_of(words, 3);
        break;
    case SpvDecorationSpecId:
        node->has_spec_id = true;
        node->spec_id = word_of(words, 3);
        break;
    default:
        break;
    }
}

static void describe_member(const struct module *module, const uint32_t *words)
{
    const struct node *type = operand(module, words, 1);
    type_member(module, type, word_of(words, 2));
    struct struct_member *member = &type->members[words[2]];
    if (op_of(words) == SpvOpMemberName)
        member->name = string_at(words, 3);
    else if (word_of(words, 3) == SpvDecorationOffset)
        member->offset = word_of(words, 4);
    else if (words[3] == SpvDecorationMatrixStride)
        member->matrix_stride = word_of(words, 4);
    else if (words[3] == SpvDecorationRowMajor)
        member->row_major = true;
}

static void describe(struct job *job, struct module *module, const uint32_t *words)
{
    static const SpvExecutionModel models[STAGES] = {SpvExecutionModelVertex,
                                                     SpvExecutionModelFragment,
                                                     SpvExecutionModelGeometry,
                                                     SpvExecutionModelTessellationControl,
                                                     SpvExecutionModelTessellationEvaluation,
                                                     SpvExecutionModelGLCompute};
    switch (op_of(words)) {
    case SpvOpEntryPoint:
        if (word_of(words, 1) == models[module->shader->stage] &&
            !strcmp(string_at(words, 3), module->shader->entry))
            module->entry = words[2];
        break;
    case SpvOpName:
    case SpvOpString:
        operand(module, words, 1)->name = string_at(words, 2);
        break;
    case SpvOpMemberName:
    case SpvOpMemberDecorate:
        describe_member(module, words);
        break;
    case SpvOpDecorate:
        decorate(operand(module, words, 1), words);
        break;
    case SpvOpDecorationGroup:
        refuse("groups of decorations are not followed");
    case SpvOpVariable:
        add_variable(job, module, operand(module, words, 2));
        break;
    default:
        break;
    }
}

struct module *module_read(struct job *job, const struct shader *shader, const void *words, size_t size)
{
    const uint32_t *header = words;
    if (size < HEADER_WORDS * sizeof *header || *header != SpvMagicNumber)
        refuse("the module is not SPIR-V in this machine's byte order");
    struct module *module = NEW(struct module, 1);
    *module = (struct module){.shader = shader,
                              .code = header + HEADER_WORDS,
                              .end = header + size / sizeof *header,
                              .nodes = NEW(struct node, header[BOUND_WORD]),
                              .bound = header[BOUND_WORD]};
    for (const uint32_t *at = module->code; at < module->end; at += word_count(at)) {
        if (!word_count(at) || word_count(at) > module->end - at)
            refuse("a SPIR-V instruction is cut short");
        define(module, at);
    }
    for (const uint32_t *at = module->code; at < module->end; at += word_count(at))
        describe(job, module, at);
    if (module_node(module, module->entry)->op != SpvOpFunction)
        refuse("the %s shader has no entry point", stage_name(shader->stage));
    return module;
}
