#include "shim/compiler/walk.h"

#define NO_END UINT64_MAX
enum { MAX_CALL_DEPTH = 256 };

/* The steps that were taken at run time, last first. */
struct step {
    const struct step *previous;
    struct index index;
    bool selects; /* among targets; else it moves inside one */
};

/* What a pointer into a variable, or a sampler or image that was loaded from one, stands for. */
struct reference {
    const struct target *targets; /* those that it may mean; NULL for any other value */
    uint32_t count;
    uint32_t span, skipped; /* the targets of one element so far, and those that known steps have passed */
    const struct step *steps;
    bool counters;
    bool passed;        /* to a function, with steps */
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
    uint32_t merge;               /* the label that ends the outermost open branch or loop, or 0 */
    uint32_t choice;              /* the same for an if or a switch alone */
    bool returned;                /* a branch has left this function or a caller */
    bool stored;                  /* a store may have come before what follows */
    unsigned depth;
    const uint32_t *instruction, *line;
    struct sites *sites; /* where these are sought */
};

static struct reference *reference_at(const struct walk *walk, const uint32_t *words, uint32_t number)
{
    return &walk->references[module_node(walk->module, word_of(words, number)) - walk->module->nodes];
}

static void add_step(struct reference *reference, struct index index, bool selects)
{
    struct step *step = NEW(struct step, 1);
    *step = (struct step){reference->steps, index, selects};
    reference->steps = step;
}

static void select_target(struct reference *reference, int64_t index, uint32_t id)
{
    const struct module *module = reference->place.module;
    const struct node *type = reference->place.type, *inner;
    if (type_is_array(type)) {
        inner = type_element(module, type);
        reference->span /= type_length(module, type) ?: 1;
        if (index == ANY_INDEX || index >= type_length(module, type)) {
            reference->selected = true;
            add_step(reference, (struct index){.stride = reference->span, .id = id}, true);
        } else {
            reference->skipped += index * reference->span;
        }
    } else {
        inner = type_member(module, type, index);
        reference->span = type_targets(module, inner);
        for (uint32_t i = 0; i < index; i++)
            reference->skipped += type_targets(module, type_member(module, type, i));
    }
    reference->place.type = inner;
    if (!reference->span) {
        reference->targets = NULL;
    } else if (!reference->selected) {
        reference->targets += reference->skipped;
        reference->count = reference->span;
        reference->skipped = 0;
    }
}

static void enter(const struct walk *walk, struct reference *reference, int64_t index, uint32_t id)
{
    struct place *place = &reference->place;
    if (place->type->op == SpvOpTypeStruct) {
        *place = place_member(*place, index);
        return;
    }
    uint32_t length = type_length(place->module, place->type);
    reference->open_ended |= !length;
    if (index > INT32_MAX || ((length || walk->sites) && index >= length))
        index = ANY_INDEX;
    if (index == ANY_INDEX) {
        reference->indexed = true;
        reference->variation = length && reference->variation != NO_END
                                   ? reference->variation + (uint64_t)(length - 1) * place_stride(*place)
                                   : NO_END;
        add_step(reference, (struct index){.length = length, .stride = place_stride(*place), .id = id},
                 false);
    }
    *place = place_element(*place, index);
}

static void follow(const struct walk *walk, const uint32_t *words, bool literal)
{
    struct reference reference = *reference_at(walk, words, 3);
    for (uint32_t i = 4; reference.targets && i < word_count(words); i++) {
        uint32_t value = words[i];
        int64_t index =
            literal || module_constant(walk->module, words[i], &value) ? (int64_t)value : ANY_INDEX;
        reference.inside |= reference.place.type->is_block;
        if (reference.inside)
            enter(walk, &reference, index, words[i]);
        else
            select_target(&reference, index, words[i]);
    }
    *reference_at(walk, words, 2) = reference;
}

/* The image in one operand, at the coordinate in the next. */
static struct reference texel_at(const struct walk *walk, const uint32_t *words, uint32_t number)
{
    struct reference reference = *reference_at(walk, words, number);
    if (reference.targets && type_is_buffer_texture(walk->module, reference.place.type))
        add_step(&reference, (struct index){.stride = 1, .id = word_of(words, number + 1)}, false);
    return reference;
}

static void add_site(const struct walk *walk, const struct reference *reference, unsigned uses)
{
    bool in_block = reference->inside || reference->place.type->is_block;
    struct site site = {.uses = uses,
                        .targets = reference->targets,
                        .target_count = reference->count,
                        .selector = format("%u", reference->skipped),
                        .place = in_block ? reference->place : (struct place){0},
                        .file = walk->line ? module_node(walk->module, word_of(walk->line, 1))->name : NULL,
                        .line = walk->line ? word_of(walk->line, 2) : 0,
                        .text = in_block ? reference->place.name : reference->targets->name,
                        .instruction = walk->instruction,
                        .passed = reference->passed};
    for (const struct step *step = reference->steps; step; step = step->previous) {
        if (step->selects) {
            site.selector =
                format("choice%zu * %u + %s", site.choices.count, step->index.stride, site.selector);
            PUSH(site.choices, step->index.id);
        } else {
            PUSH(site.indices, step->index);
            memmove(site.indices.items + 1, site.indices.items,
                    (site.indices.count - 1) * sizeof step->index);
            site.indices.items[0] = step->index;
        }
    }
    site.may_leave = in_block ? !site.indices.count : op_of(walk->instruction) != SpvOpImageFetch;
    PUSH(*walk->sites, site);
}

static void use_bytes(const struct reference *reference, const struct target *target, unsigned uses,
                      bool guarded)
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
        member->field.guarded = guarded;
        PUSH(resource->members, *member);
    }
}

/* Functions that were walked already are walked again, now that they may follow a store. */
static void expect_stores(struct walk *walk)
{
    if (!walk->stored && !walk->sites)
        memset(walk->visited, 0, walk->module->bound * sizeof *walk->visited);
    walk->stored = true;
}

static void use(struct walk *walk, const struct reference *reference, unsigned uses)
{
    if (walk->sites) {
        if (reference->targets && any_watched(reference->targets, reference->count))
            add_site(walk, reference, uses);
        return;
    }
    unsigned stage = walk->module->shader->stage;
    /* A command runs these two stages at least once. */
    bool comes_first = stage == STAGE_VERTEX || stage == STAGE_COMPUTE,
         certain = !walk->branched && comes_first;
    for (uint32_t i = 0; reference->targets && i < reference->count; i++) {
        struct resource *resource = reference->targets[i].resource;
        if (!resource)
            continue;
        resource->stages |= 1U << stage;
        resource->uses |= uses;
        resource->stage_uses[stage] |= uses;
        resource->unconditional |= !walk->choice;
        bool exchanges = op_of(walk->instruction) == SpvOpAtomicExchange;
        resource->exchanges |= exchanges;
        resource->rereads |= uses != USE_STORE && (walk->stored || !comes_first);
        if (uses == USE_STORE || exchanges)
            expect_stores(walk);
        bool is_buffer_texture = type_is_buffer_texture(walk->module, reference->place.type);
        if (resource->given.kind == KIND_SAMPLER && !is_buffer_texture)
            continue;
        resource->indexed |= is_buffer_texture || reference->selected || reference->indexed;
        resource->doubtful |=
            reference->open_ended || (!certain && resource->given.kind != KIND_UNIFORM_BLOCK);
        if (resource->given.kind <= KIND_COUNTERS)
            use_bytes(reference, &reference->targets[i], uses, walk->merge || walk->returned);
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

static void load(struct walk *walk, const uint32_t *words)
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
    struct reference texel;
    walk->instruction = words;
    switch (op) {
    case SpvOpLine:
    case SpvOpNoLine:
        walk->line = op == SpvOpLine ? words : NULL;
        break;
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
    case SpvOpCompositeExtract:
        follow(walk, words, op == SpvOpCompositeExtract);
        break;
    case SpvOpCopyObject:
    case SpvOpSampledImage:
    case SpvOpImage:
        *reference_at(walk, words, 2) = *reference_at(walk, words, 3);
        break;
    case SpvOpImageTexelPointer:
        *reference_at(walk, words, 2) = texel_at(walk, words, 3);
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
        texel = texel_at(walk, words, 1);
        use(walk, &texel, USE_STORE);
        break;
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
    case SpvOpSelectionMerge:
    case SpvOpLoopMerge:
        if (op == SpvOpLoopMerge)
            expect_stores(walk);
        else
            walk->choice = walk->choice ?: word_of(words, 1);
        walk->merge = walk->merge ?: word_of(words, 1);
        break;
    case SpvOpLabel:
        walk->merge = walk->merge == word_of(words, 1) ? 0 : walk->merge;
        walk->choice = walk->choice == word_of(words, 1) ? 0 : walk->choice;
        break;
    case SpvOpReturn:
    case SpvOpReturnValue:
        walk->returned = true;
        break;
    case SpvOpFunctionCall: {
        bool returned = walk->returned;
        walk_function(walk, module_node(walk->module, word_of(words, 3)), words);
        walk->returned = returned;
        break;
    }
    default:
        if (is_atomic(op) || op == SpvOpAtomicLoad) {
            use(walk, reference_at(walk, words, 3), is_atomic(op) ? USE_ATOMIC : USE_READ);
        } else if (reads_image(op)) {
            texel = texel_at(walk, words, 3);
            use(walk, &texel, USE_READ);
        }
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
        if (call && op_of(at) == SpvOpFunctionParameter) {
            struct reference *parameter = reference_at(walk, at, 2);
            *parameter = *reference_at(walk, call, argument++);
            parameter->passed = parameter->steps;
        } else {
            walk_instruction(walk, at);
        }
    }
    walk->depth--;
}

// NOLINTEND(misc-no-recursion)

static void walk_module(const struct module *module, struct sites *sites)
{
    struct walk walk = {.module = module,
                        .sites = sites,
                        .references = NEW(struct reference, module->bound),
                        .visited = NEW(bool, module->bound)};
    for (EACH(each, module->variables)) {
        const struct node *variable = *each;
        walk.references[variable - module->nodes] =
            (struct reference){.targets = variable->targets.items,
                               .count = variable->targets.count,
                               .span = variable->targets.count,
                               .counters = word_of(variable->words, 3) == SpvStorageClassAtomicCounter,
                               .place = place_of_block(module, variable_type(module, variable))};
    }
    walk_function(&walk, module_node(module, module->entry), NULL);
}

void walk_uses(const struct module *module)
{
    walk_module(module, NULL);
}

struct sites walk_sites(const struct module *module)
{
    struct sites sites = {0};
    walk_module(module, &sites);
    return sites;
}
