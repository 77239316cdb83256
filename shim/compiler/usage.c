#include "shim/compiler/usage.h"
#include "shim/compiler/place.h"
#include <stdlib.h>

#define NO_END UINT64_MAX
enum { MAX_CALL_DEPTH = 256 };

/* What a pointer into a variable, or a sampler or image that was loaded from one, stands for. */
struct reference {
    const struct target *targets; /* those that it may mean; NULL for any other value */
    uint32_t count;
    bool counters;
    bool selected;      /* among them at run time */
    bool indexed;       /* inside the block at run time */
    bool open_ended;    /* it lies in an array that ends where the binding does */
    bool inside;        /* it has entered a block */
    uint64_t variation; /* how much further than `place` the indices can lead, or NO_END */
    struct place place;
};

struct walk {
    const struct module *module;
    struct reference *references; /* by id */
    bool *visited;                /* functions, by id */
    bool branched;                /* what follows may not run */
    unsigned depth;
};

static struct reference *reference_at(const struct walk *walk, const uint32_t *words, uint32_t number)
{
    return &walk->references[module_node(walk->module, word_of(words, number)) - walk->module->nodes];
}

static void select_target(struct reference *reference, int64_t index)
{
    const struct module *module = reference->place.module;
    const struct node *type = reference->place.type, *inner;
    uint32_t first = 0, count;
    if (type_is_array(type)) {
        inner = type_element(module, type);
        count = reference->count / (type_length(module, type) ?: 1);
        reference->selected |= index == ANY_INDEX || index >= type_length(module, type);
        first = index * count;
    } else {
        inner = type_member(module, type, index);
        count = type_targets(module, inner);
        for (uint32_t i = 0; i < index; i++)
            first += type_targets(module, type_member(module, type, i));
    }
    reference->place.type = inner;
    if (!reference->counters && !type_targets(module, inner)) {
        reference->targets = NULL;
    } else if (!reference->selected) {
        reference->targets += first;
        reference->count = count;
    }
}

static void step(struct reference *reference, int64_t index)
{
    struct place *place = &reference->place;
    reference->inside |= place->type->is_block;
    if (!reference->inside) {
        select_target(reference, index);
    } else if (place->type->op == SpvOpTypeStruct) {
        *place = place_member(*place, index);
    } else {
        uint32_t length = type_length(place->module, place->type);
        reference->open_ended |= !length;
        if (index > INT32_MAX || (length && index >= length))
            index = ANY_INDEX;
        if (index == ANY_INDEX) {
            reference->indexed = true;
            reference->variation = length && reference->variation != NO_END
                                       ? reference->variation + (uint64_t)(length - 1) * place_stride(*place)
                                       : NO_END;
        }
        *place = place_element(*place, index);
    }
}

static void follow(const struct walk *walk, const uint32_t *words, bool literal)
{
    struct reference reference = *reference_at(walk, words, 3);
    for (uint32_t i = 4; reference.targets && i < word_count(words); i++) {
        uint32_t index = words[i];
        bool known = literal || module_constant(walk->module, words[i], &index);
        step(&reference, known ? (int64_t)index : ANY_INDEX);
    }
    *reference_at(walk, words, 2) = reference;
}

static void use_bytes(const struct reference *reference, const struct target *target, unsigned uses)
{
    struct resource *resource = target->resource;
    struct members used = {0};
    if (reference->counters)
        PUSH(used, {counter_field(target), target->name, uses});
    else
        place_list(reference->place, uses, &used);
    for (EACH(member, used)) {
        uint64_t end = reference->variation == NO_END
                           ? NO_END
                           : reference->variation + member->field.offset + member->field.size;
        resource->reach = end > resource->reach ? end : resource->reach;
        PUSH(resource->members, *member);
    }
}

static void use(const struct walk *walk, const struct reference *reference, unsigned uses)
{
    unsigned stage = walk->module->shader->stage;
    /* A command runs these two stages at least once. */
    bool certain = !walk->branched && (stage == STAGE_VERTEX || stage == STAGE_COMPUTE);
    for (uint32_t i = 0; reference->targets && i < reference->count; i++) {
        struct resource *resource = reference->targets[i].resource;
        if (!resource)
            continue;
        resource->stages |= 1U << stage;
        resource->uses |= uses;
        resource->stage_uses[stage] |= uses;
        bool is_buffer_texture = type_is_buffer_texture(walk->module, reference->place.type);
        if (resource->given.kind == KIND_SAMPLER && !is_buffer_texture)
            continue;
        resource->indexed |= is_buffer_texture || reference->selected || reference->indexed;
        resource->doubtful |=
            reference->open_ended || (!certain && resource->given.kind != KIND_UNIFORM_BLOCK);
        if (resource->given.kind <= KIND_COUNTERS)
            use_bytes(reference, &reference->targets[i], uses);
    }
}

static bool is_memory(const struct reference *reference)
{
    return reference->targets &&
           (reference->inside || reference->counters || reference->place.type->is_block);
}

/* A swizzle loads the whole vector, and keeps a part. */
static unsigned components_kept(const struct walk *walk, const uint32_t *load)
{
    const uint32_t *end = walk->module->end, *shuffle = load + word_count(load);
    uint32_t id = word_of(load, 2);
    if (shuffle >= end || op_of(shuffle) != SpvOpVectorShuffle || word_of(shuffle, 3) != id ||
        word_of(shuffle, 4) != id)
        return ALL_COMPONENTS;
    /* glslang uses a load once. An optimizer may use it again. */
    bool optimized = walk->module->shader->code->kind == ITEM_SPIRV;
    for (const uint32_t *at = shuffle + word_count(shuffle); optimized && at < end; at += word_count(at))
        for (uint32_t i = 1; i < word_count(at); i++)
            if (at[i] == id)
                return ALL_COMPONENTS;
    uint32_t length = type_length(walk->module, module_node(walk->module, load[1])) ?: 1;
    unsigned kept = 0;
    for (uint32_t i = 5; i < word_count(shuffle); i++)
        kept |= 1U << shuffle[i] % length % 4;
    return kept;
}

static void load(const struct walk *walk, const uint32_t *words)
{
    struct reference reference = *reference_at(walk, words, 3);
    if (is_memory(&reference)) {
        reference.place.components = components_kept(walk, words);
        use(walk, &reference, USE_READ);
        reference.targets = NULL;
    }
    *reference_at(walk, words, 2) = reference;
}

static void forbid(const struct walk *walk, const uint32_t *words, uint32_t number)
{
    const struct reference *reference = reference_at(walk, words, number);
    for (uint32_t i = 0; reference->targets && i < reference->count; i++)
        if (reference->targets[i].resource)
            refuse("%s is kept in a variable", reference->targets[i].name);
}

static bool is_atomic(SpvOp op)
{
    return (op >= SpvOpAtomicExchange && op <= SpvOpAtomicXor) || op == SpvOpAtomicFAddEXT ||
           op == SpvOpAtomicFMinEXT || op == SpvOpAtomicFMaxEXT;
}

static bool reads_image(SpvOp op)
{
    return (op >= SpvOpImageSampleImplicitLod && op <= SpvOpImageRead) ||
           (op >= SpvOpImageSparseSampleImplicitLod && op <= SpvOpImageSparseDrefGather) ||
           op == SpvOpImageSparseRead;
}

// NOLINTBEGIN(misc-no-recursion): functions call functions

static void walk_function(struct walk *walk, const struct node *function, const uint32_t *call);

static void walk_instruction(struct walk *walk, const uint32_t *words)
{
    SpvOp op = op_of(words);
    switch (op) {
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
    case SpvOpCompositeExtract:
        follow(walk, words, op == SpvOpCompositeExtract);
        break;
    case SpvOpCopyObject:
    case SpvOpSampledImage:
    case SpvOpImage:
    case SpvOpImageTexelPointer:
        *reference_at(walk, words, 2) = *reference_at(walk, words, 3);
        break;
    case SpvOpLoad:
        load(walk, words);
        break;
    case SpvOpCopyMemory:
        use(walk, reference_at(walk, words, 2), USE_READ);
        use(walk, reference_at(walk, words, 1), USE_STORE);
        break;
    case SpvOpStore:
        forbid(walk, words, 2);
        use(walk, reference_at(walk, words, 1), USE_STORE);
        break;
    case SpvOpImageWrite:
    case SpvOpAtomicStore:
        use(walk, reference_at(walk, words, 1), USE_STORE);
        break;
    case SpvOpExtInst: /* modf and frexp store through a pointer */
        if (word_count(words) == 7 && is_memory(reference_at(walk, words, 6)))
            use(walk, reference_at(walk, words, 6), USE_STORE);
        break;
    case SpvOpSelect:
    case SpvOpPhi:
    case SpvOpPtrAccessChain:
        for (uint32_t i = 3; i < word_count(words); i++)
            forbid(walk, words, i);
        break;
    case SpvOpBranchConditional:
    case SpvOpSwitch:
        walk->branched = true;
        break;
    case SpvOpFunctionCall:
        walk_function(walk, module_node(walk->module, word_of(words, 3)), words);
        break;
    default:
        if (is_atomic(op) || op == SpvOpAtomicLoad || reads_image(op))
            use(walk, reference_at(walk, words, 3), is_atomic(op) ? USE_ATOMIC : USE_READ);
    }
}

static void walk_function(struct walk *walk, const struct node *function, const uint32_t *call)
{
    enum { FIRST_ARGUMENT = 4 };
    if (function->op != SpvOpFunction || walk->depth == MAX_CALL_DEPTH)
        refuse("a function is missing, or calls itself");
    bool *visited = &walk->visited[function - walk->module->nodes], takes_resources = false;
    for (uint32_t i = FIRST_ARGUMENT; call && i < word_count(call); i++)
        takes_resources |= reference_at(walk, call, i)->targets != NULL;
    if (*visited && !takes_resources)
        return;
    *visited = true;
    walk->depth++;
    uint32_t argument = FIRST_ARGUMENT;
    for (const uint32_t *at = function->words; at < walk->module->end && op_of(at) != SpvOpFunctionEnd;
         at += word_count(at)) {
        if (call && op_of(at) == SpvOpFunctionParameter)
            *reference_at(walk, at, 2) = *reference_at(walk, call, argument++);
        else
            walk_instruction(walk, at);
    }
    walk->depth--;
}

// NOLINTEND(misc-no-recursion)

void usage_find(const struct module *module)
{
    struct walk walk = {.module = module,
                        .references = NEW(struct reference, module->bound),
                        .visited = NEW(bool, module->bound)};
    for (EACH(each, module->variables)) {
        const struct node *variable = *each;
        walk.references[variable - module->nodes] =
            (struct reference){.targets = variable->targets.items,
                               .count = variable->targets.count,
                               .counters = word_of(variable->words, 3) == SpvStorageClassAtomicCounter,
                               .place = place_of_block(module, variable_type(module, variable))};
    }
    walk_function(&walk, module_node(module, module->entry), NULL);
}

static int compare_members(const void *left, const void *right)
{
    const struct field_item *a = &((const struct member *)left)->field,
                            *b = &((const struct member *)right)->field;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return a->size > b->size ? -1 : a->size < b->size;
}

/* The members with any of these uses, each once. Two that overlap are a whole and its part. */
static struct members distinct_members(struct resource *resource, unsigned uses, uint64_t *bytes)
{
    struct members distinct = {0};
    uint64_t end = *bytes = 0;
    if (resource->members.count)
        qsort(resource->members.items, resource->members.count, sizeof(struct member), compare_members);
    for (EACH(member, resource->members)) {
        if (member->uses & uses && member->field.offset >= end) {
            PUSH(distinct, *member);
            end = member->field.offset + member->field.size;
            *bytes += member->field.size;
        }
    }
    return distinct;
}

/* Whether one list of members says it all: they are known, and each is used in every way. */
static bool has_shape(struct resource *resource)
{
    uint64_t all, some;
    if (distinct_members(resource, resource->uses, &all).count > MAX_SHAPE_MEMBERS)
        return false;
    for (unsigned use = USE_READ; use <= USE_ATOMIC; use <<= 1) {
        distinct_members(resource, use, &some);
        if (some && some != all)
            return false;
    }
    return !resource->indexed && !resource->misplaced;
}

bool usage_needs_watch(struct resource *resource)
{
    return resource->uses && (resource->doubtful || !has_shape(resource));
}

void usage_reply(struct job *job)
{
    for (EACH(resource, job->resources)) {
        if (!resource->declared)
            continue;
        uint64_t bytes;
        reply_add(
            (struct item){
                .kind = ITEM_USAGE,
                .usage = {.resource = resource - job->resources.items,
                          .stages = resource->stages,
                          .uses = resource->uses,
                          .needs_watch = usage_needs_watch(resource),
                          .size = resource->misplaced || resource->reach > UINT32_MAX ? 0 : resource->reach}},
            "");
        struct members members = distinct_members(resource, has_shape(resource) ? resource->uses : 0, &bytes);
        for (EACH(member, members))
            reply_add((struct item){.kind = ITEM_FIELD, .field = member->field}, member->name);
    }
}
