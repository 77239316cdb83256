#include "shim/compiler/expressions.h"
#include "shim/compiler/scopes.h"
#include <stdlib.h>

#define CHANGES "+= -= *= /= %= <<= >>= &= |= ^="
#define NUMBER_PREFIX "glsan_number_of_"

struct search {
    const struct module *module;
    struct scopes scopes;
    LIST(struct target) passable; /* what a parameter can stand for, by number */
    struct sites sites;
};

static bool is_passable(const struct node *variable)
{
    return word_of(variable->words, 3) != SpvStorageClassUniform &&
           any_watched(variable->targets.items, variable->targets.count);
}

static bool is_call(const struct token *open)
{
    return open && token_is(open, "(") &&
           ((token_is_name(open - 1) && !token_is(open - 1, "return else do")) || token_is(open - 1, "]"));
}

/* The token after the expression so far, once that has taken in the parentheses round it. */
static struct token *next_step(struct site *site)
{
    while (token_is(site->first - 1, "(") && site->first[-1].partner == site->last + 1 &&
           !is_call(site->first - 1)) {
        site->first--;
        site->last++;
    }
    return site->last + 1;
}

static bool asks_length(const struct token *step)
{
    return token_is(step, ".") && token_is(step + 2, "(");
}

static int64_t literal_index(const struct token *open)
{
    char *rest;
    int64_t index = strtoll(open[1].text, &rest, 0);
    return open->partner == open + 2 && rest > open[1].text && index <= INT32_MAX ? index : ANY_INDEX;
}

/* The index is evaluated a second time, because a constant must stay one. */
static const char *repeated_index(const struct token *open)
{
    for (const struct token *token = open + 1; token < open->partner; token++)
        if (token_is(token, "= ++ -- " CHANGES) ||
            (is_call(token) && !token_is(token - 1, "int uint float min max clamp abs length")))
            refuse("line %u: the choice among blocks or images may have side effects", open->line);
    return format("int((%s))", tokens_text(open + 1, open->partner - 1));
}

/* Follows the steps that choose among a variable's targets. Returns the type that they lead to. */
static const struct node *read_selector(const struct search *search, struct site *site,
                                        const struct node *variable)
{
    const struct module *module = search->module;
    const struct node *type = variable_type(module, variable);
    uint32_t count = variable->targets.count, first = 0;
    bool counters = word_of(variable->words, 3) == SpvStorageClassAtomicCounter;
    struct text selector = {0};
    site->targets = variable->targets.items;
    site->target_count = count;
    for (struct token *step; count && !type->is_block && (step = next_step(site), !asks_length(step));) {
        if (token_is(step, "[") && type_is_array(type)) {
            int64_t index = literal_index(step);
            count /= type_length(module, type) ?: 1;
            if (index == ANY_INDEX || index >= type_length(module, type))
                text_print(&selector, "%s * %u + ", repeated_index(step), count);
            else
                first += index * count;
            type = type_element(module, type);
            site->last = step->partner;
        } else if (token_is(step, ".") && type->op == SpvOpTypeStruct) {
            int number = type_find_member(type, step[1].text);
            for (int i = 0; i < number; i++)
                first += type_targets(module, type_member(module, type, i));
            type = type_member(module, type, number);
            site->last = step + 1;
        } else {
            break;
        }
        if (!counters)
            count = type_targets(module, type);
    }
    if (!selector.length || !count) {
        site->targets += first;
        site->target_count = count;
        first = 0;
    }
    text_print(&selector, "%u", first);
    site->selector = selector.bytes;
    return type;
}

/* `order` holds the component that each of the value's stands for. */
static void read_swizzles(struct site *site)
{
    unsigned order[4] = {0, 1, 2, 3};
    for (struct token *step; step = next_step(site), token_is(step, ". [") && !asks_length(step);) {
        site->last = token_is(step, "[") ? step->partner : step + 1;
        unsigned chosen[4] = {0}, components = 0;
        const char *letters = token_is(step, ".") ? step[1].text : "";
        for (size_t i = 0; i < 4 && letters[i]; i++) {
            chosen[i] = order[strcspn("xyzwrgbastpq", (char[]){letters[i], 0}) % 4];
            components |= 1U << chosen[i];
        }
        site->place.components = components ?: site->place.components;
        memcpy(order, chosen, sizeof order);
    }
}

static void read_members(struct site *site)
{
    struct place *place = &site->place;
    for (struct token *step; step = next_step(site), token_is(step, ". [") && !asks_length(step);) {
        if (token_is(step, "[")) {
            uint32_t length = type_length(place->module, place->type);
            int64_t index = literal_index(step) < length ? literal_index(step) : ANY_INDEX;
            if (index == ANY_INDEX)
                PUSH(site->indices, {step, step->partner, length, place_stride(*place), 0});
            *place = place_element(*place, index);
            site->last = step->partner;
        } else if (place->type->op == SpvOpTypeStruct) {
            *place = place_member(*place, type_find_member(place->type, step[1].text));
            site->last = step + 1;
        } else {
            read_swizzles(site);
        }
    }
}

/* The function that the expression is a whole argument of, or NULL. */
static struct token *callee_of(const struct site *site, unsigned *number)
{
    struct token *open = site->first->enclosing;
    if (!is_call(open) || !token_is(site->first - 1, "( ,") || !token_is(site->last + 1, ", )") ||
        token_is(open - 1, "] if for while switch"))
        return NULL;
    for (*number = 0; argument_at(open - 1, *number) != site->first;)
        ++*number;
    return open - 1;
}

static unsigned argument_count(const struct token *function)
{
    unsigned count = 0;
    while (argument_at(function, count))
        count++;
    return count;
}

/* What the shader's own functions of that name do with an argument; 0 if it has none. */
static unsigned declared_uses(const struct search *search, const struct token *callee, unsigned number)
{
    unsigned agreed = 0;
    for (EACH(function, search->scopes.functions)) {
        if (strcmp((*function)->text, callee->text) || argument_count(*function) != argument_count(callee))
            continue;
        const struct token *word = token_find(argument_at(*function, number), "out inout ,");
        unsigned uses =
            token_is(word, "out") ? USE_STORE : USE_READ | (token_is(word, "inout") ? USE_STORE : 0);
        if (agreed && agreed != uses)
            refuse("line %u: the overloads of %s differ in what they store to", callee->line, callee->text);
        agreed = uses;
    }
    return agreed;
}

static unsigned built_in_uses(const struct token *callee, unsigned number)
{
    if (token_starts_with(callee, "atomic") && !number)
        return USE_ATOMIC;
    bool stores = number >= 2 ? token_is(callee, "uaddCarry usubBorrow umulExtended imulExtended")
                              : number && token_is(callee, "modf frexp");
    return stores ? USE_STORE : USE_READ;
}

static struct token *assignment_end(struct token *token)
{
    for (unsigned open_choices = 0;; token++) {
        token = token_find(token, open_choices ? "? :" : "? : , ;");
        if (token_is(token, "?"))
            open_choices++;
        else if (open_choices && token_is(token, ":"))
            open_choices--;
        else
            return token - 1;
    }
}

static void classify(const struct search *search, struct site *site)
{
    struct token *next = site->last + 1, *callee;
    unsigned number;
    site->outer_first = site->first;
    site->outer_last = site->last;
    site->uses = USE_READ | USE_STORE;
    if (token_is(next, "= " CHANGES)) {
        site->uses = token_is(next, "=") ? USE_STORE : site->uses;
        site->outer_last = assignment_end(next);
    } else if (token_is(next, "++ --")) {
        site->outer_last = next;
    } else if (token_is(site->first - 1, "++ --")) {
        site->outer_first--;
    } else if ((callee = callee_of(site, &number))) {
        site->uses = declared_uses(search, callee, number) ?: built_in_uses(callee, number);
        site->outer_first = callee;
        site->outer_last = callee[1].partner;
    } else {
        site->uses = USE_READ;
    }
}

static void add_site(struct search *search, struct site *site)
{
    site->file = site->first->file;
    site->line = site->first->line;
    site->text = tokens_text(site->first, site->last);
    PUSH(search->sites, *site);
}

static void add_block_site(struct search *search, struct site *site, const struct node *type, int member)
{
    if (!any_watched(site->targets, site->target_count))
        return;
    site->place = place_of_block(search->module, type);
    if (member >= 0)
        site->place = place_member(site->place, member);
    read_members(site);
    if (asks_length(site->last + 1))
        return;
    site->may_leave = !site->indices.count;
    classify(search, site);
    add_site(search, site);
}

static unsigned opaque_uses(const struct token *callee)
{
    if (token_is(callee, "imageLoad texelFetch texelFetchBuffer atomicCounter"))
        return USE_READ;
    if (token_is(callee, "imageStore"))
        return USE_STORE;
    if (token_starts_with(callee, "imageAtomic") || token_starts_with(callee, "atomicCounter"))
        return USE_ATOMIC;
    if (!token_is(callee, "imageSize imageSamples textureSize textureSizeBuffer"))
        refuse("line %u: what %s does is not known", callee->line, callee->text);
    return 0;
}

/* `number` is GLSL for the place of the image, buffer texture or counter among the passable ones. */
static void add_opaque_site(struct search *search, struct site *site, const char *number, bool is_buffer)
{
    unsigned position;
    struct token *after = next_step(site), *callee = callee_of(site, &position);
    if (!callee)
        refuse("line %u: %s is not an argument", site->first->line, tokens_text(site->first, site->last));
    if (declared_uses(search, callee, position)) {
        text_print(&after->before, ", %s", number);
        return;
    }
    if (!any_watched(site->targets, site->target_count) || !(site->uses = opaque_uses(callee)))
        return;
    if (is_buffer)
        PUSH(site->indices, {after, token_find(after + 1, ","), 0, 1, 0});
    site->may_leave = !token_starts_with(callee, "texelFetch"); /* GL defines what an image does there */
    site->first = site->outer_first = callee;
    site->last = site->outer_last = callee[1].partner;
    add_site(search, site);
}

static const char *passable_number(const struct search *search, const struct node *variable,
                                   const struct site *site)
{
    size_t first = site->targets - variable->targets.items;
    for (EACH(each, search->module->variables)) {
        if (*each == variable && is_passable(variable))
            return format("%s + %zu", site->selector, first);
        first += is_passable(*each) ? (*each)->targets.count : 0;
    }
    return "-1";
}

static void examine_global(struct search *search, struct site *site, const struct symbol *symbol)
{
    const struct module *module = search->module;
    const struct node *variable = symbol->variable, *type = read_selector(search, site, variable);
    bool is_buffer = type_is_buffer_texture(module, type);
    if (type->is_block) {
        add_block_site(search, site, type, symbol->member);
    } else if (!site->target_count || asks_length(site->last + 1) || !search->passable.count) {
        return;
    } else if (type_is_array(type) || type->op == SpvOpTypeStruct) {
        if (any_watched(site->targets, site->target_count))
            refuse("line %u: %s is passed on whole", site->first->line, symbol->name);
    } else if (is_buffer || type->op != SpvOpTypeSampledImage) {
        add_opaque_site(search, site, passable_number(search, variable, site), is_buffer);
    }
}

static void examine_parameter(struct search *search, struct site *site, const struct symbol *symbol)
{
    site->targets = search->passable.items;
    site->target_count = search->passable.count;
    site->selector = format(NUMBER_PREFIX "%s", symbol->name);
    site->may_select_none = true;
    add_opaque_site(search, site, site->selector, strstr(symbol->type->text, "Buffer"));
}

static void add_number_parameters(const struct token *function)
{
    struct token *first;
    for (unsigned i = 0; (first = argument_at(function, i)); i++) {
        struct token *end = token_find(first, ",");
        const struct token *type = parameter_resource(first);
        if (type)
            text_print(&end->before, ", int %s",
                       end - 1 > type ? format(NUMBER_PREFIX "%s", end[-1].text) : "");
    }
}

struct sites expressions_find(const struct source *source, const struct module *module)
{
    struct search search = {module, scopes_read(source, module), {0}, {0}};
    for (EACH(variable, module->variables))
        if (is_passable(*variable))
            for (EACH(target, (*variable)->targets))
                PUSH(search.passable, *target);
    for (EACH(function, search.scopes.functions))
        if (search.passable.count)
            add_number_parameters(*function);
    for (EACH(name, search.scopes.uses)) {
        const struct symbol *symbol = scopes_find(&search.scopes, *name);
        struct site site = {.first = *name, .last = *name};
        if (symbol && symbol->variable)
            examine_global(&search, &site, symbol);
        else if (symbol && symbol->type && search.passable.count)
            examine_parameter(&search, &site, symbol);
    }
    return search.sites;
}
