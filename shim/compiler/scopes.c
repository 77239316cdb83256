#include "shim/compiler/scopes.h"

struct token *argument_at(const struct token *function, unsigned number)
{
    struct token *end = function[1].partner, *token = end->partner + 1;
    for (; number && token < end; number--)
        token = token_find(token, ",") + 1;
    return token < end ? token : NULL;
}

const struct token *parameter_resource(struct token *first)
{
    static const char *const types = "atomic_uint samplerBuffer isamplerBuffer usamplerBuffer";
    static const char *const shapes = "1D 2D 3D 2DRect Cube Buffer 1DArray 2DArray CubeArray 2DMS 2DMSArray";
    const struct token *type = NULL;
    for (struct token *token = first; !token_is(token, ", )"); token = token_skip(token)) {
        const char *image = strstr(token->text, "image");
        if (token_is(token, "["))
            return NULL;
        if (!type && (token_is(token, types) ||
                      (image && image <= token->text + 1 && is_one_of(image + strlen("image"), shapes))))
            type = token;
    }
    return type;
}

/* The last token of the statement that starts here. */
static struct token *statement_end(struct token *token) // NOLINT(misc-no-recursion): statements nest
{
    while (token_is(token, "[")) /* an attribute */
        token = token_skip(token);
    if (token_is(token, "{"))
        return token->partner;
    if (token_is(token, "do"))
        return token_find(statement_end(token + 1) + 1, ";");
    if (!token_is(token, "if for while switch"))
        return token_find(token, ";");
    struct token *end = statement_end(token_skip(token + 1));
    return token_is(token, "if") && token_is(end + 1, "else") ? statement_end(end + 2) : end;
}

/* Whether these braces hold the members of a struct or block. */
static bool opens_members(const struct token *token)
{
    return token_is(token, "{") && token_is_name(token - 1) && !token_is(token - 1, "else do");
}

static const struct node *find_block(const struct module *module, const struct token *brace)
{
    bool storage = false, uniform = false;
    for (const struct token *word = brace - 1; *word->text && !token_is(word, "; }"); word--) {
        storage |= token_is(word, "buffer") && word < brace - 1;
        uniform |= token_is(word, "uniform");
    }
    for (EACH(variable, module->variables)) {
        const struct node *type = variable_type(module, *variable);
        while (type_is_array(type))
            type = type_element(module, type);
        if (type->is_block && (type->is_buffer_block ? storage : uniform) && token_is(brace - 1, type->name))
            return *variable;
    }
    return NULL;
}

static void declare_block(struct scopes *scopes, const struct module *module, const struct token *brace,
                          const struct token *end)
{
    const struct node *variable = find_block(module, brace);
    const struct token *instance = brace->partner + 1;
    if (!variable)
        return;
    if (token_is_name(instance)) {
        PUSH(scopes->symbols, {instance->text, instance, end, variable, .member = -1});
        return;
    }
    const struct node *type = variable_type(module, variable);
    for (size_t i = 0; i < type->member_count; i++)
        PUSH(scopes->symbols, {type->members[i].name, instance, end, variable, .member = i});
}

static void declare_global(struct scopes *scopes, const struct module *module, struct token *name,
                           const struct token *end)
{
    if (token_is(name + 1, "(")) {
        if (!token_is(name, "layout"))
            PUSH(scopes->functions, name);
        return;
    }
    for (EACH(variable, module->variables))
        if (!token_is(name - 1, "}") && (*variable)->name && token_is(name, (*variable)->name))
            PUSH(scopes->symbols, {name->text, name, end, *variable, .member = -1});
}

/* A name is known from the end of its initializer. */
static void declare_local(struct scopes *scopes, struct token *name)
{
    struct token *open = name->enclosing, *first = name;
    struct symbol symbol = {name->text, token_find(name, ", ;"), open->partner, .member = -1};
    if (token_is(open, "("))
        symbol.end = statement_end(open->partner + 1);
    if (token_is(open, "(") && !open->enclosing) {
        while (first - 1 > open && !(token_is(first - 1, ",") && first[-1].enclosing == open))
            first--;
        symbol.type = parameter_resource(first);
    }
    PUSH(scopes->symbols, symbol);
}

static bool follows_type(const struct token *name)
{
    const struct token *before = name - 1;
    return (token_is_name(before) && !token_is(before, "return else do case")) || token_is(before, "]") ||
           (token_is(before, "}") && opens_members(before->partner));
}

struct scopes scopes_read(const struct source *source, const struct module *module)
{
    struct scopes scopes = {0};
    const struct token *declared = NULL; /* the last name of a list that has not ended */
    for (struct token *token = source->first; token < source->end; token++) {
        if (opens_members(token)) {
            declare_block(&scopes, module, token, source->end);
            token = token->partner;
        } else if (token_is(token, "(") && token_is(token - 1, "layout")) {
            token = token->partner;
        } else if (token_is(token, ";")) {
            declared = NULL;
        } else if (!token_is_name(token) || token_is(token - 1, ".")) {
            continue;
        } else if (follows_type(token) ||
                   (declared && token_is(token - 1, ",") && token->enclosing == declared->enclosing)) {
            declared = token;
            if (token->enclosing)
                declare_local(&scopes, token);
            else
                declare_global(&scopes, module, token, source->end);
        } else if (!token_is(token + 1, "(")) {
            PUSH(scopes.uses, token);
        }
    }
    return scopes;
}

const struct symbol *scopes_find(const struct scopes *scopes, const struct token *name)
{
    for (size_t i = scopes->symbols.count; i--;) {
        const struct symbol *symbol = &scopes->symbols.items[i];
        if (symbol->begin < name && name <= symbol->end && !strcmp(symbol->name, name->text))
            return symbol;
    }
    return NULL;
}
