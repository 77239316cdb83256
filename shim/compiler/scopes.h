/* Which declaration a name in a shader's source refers to. The source has compiled, so its grammar holds. */
#ifndef SHIM_COMPILER_SCOPES_H
#define SHIM_COMPILER_SCOPES_H

#include "shim/compiler/module.h"

struct symbol {
    const char *name;
    const struct token *begin, *end; /* where the name means this */
    const struct node *variable;     /* NULL for what is no resource */
    int member;                      /* of a block with no instance name; else -1 */
    const struct token *type;        /* of a parameter that is one image, buffer texture or counter */
};

struct scopes {
    LIST(struct symbol) symbols;
    LIST(struct token *) functions; /* the name in each prototype and definition */
    LIST(struct token *) uses;      /* the names in expressions */
};

struct scopes scopes_read(const struct source *source, const struct module *module);
/* NULL for a built-in, a function or a plain global. */
const struct symbol *scopes_find(const struct scopes *scopes, const struct token *name);

/* The first token of the argument or parameter of that number, or NULL. */
struct token *argument_at(const struct token *function, unsigned number);
/* The type, if the parameter that starts here is one image, buffer texture or counter. */
const struct token *parameter_resource(struct token *first);

#endif
