/* Preprocessed GLSL as a row of tokens, which can be written out again with changes. The row begins and
 * ends with empty tokens, so that a token's neighbours can always be looked at. */
#ifndef SHIM_COMPILER_TOKENS_H
#define SHIM_COMPILER_TOKENS_H

#include "shim/compiler/support.h"

struct token {
    const char *text;
    const char *space; /* what stands before it: blanks and directives */
    const char *file;  /* as a #line names it, or NULL */
    unsigned line;
    struct token *partner;   /* of a bracket of any kind */
    struct token *enclosing; /* the innermost opening bracket round it, or NULL */
    struct text before, after;
};

struct source {
    unsigned version;
    bool es;
    const char *profile; /* what follows the version's number */
    struct token *first, *end;
};

/* The text starts at the end of line 0. */
struct source source_read(const char *text);
/* Everything but the #version line. `declarations` go before the first token, after the directives. */
void source_write(const struct source *source, const char *declarations, struct text *out);

static inline bool token_is(const struct token *token, const char *texts)
{
    return is_one_of(token->text, texts);
}

static inline bool token_starts_with(const struct token *token, const char *prefix)
{
    return !strncmp(token->text, prefix, strlen(prefix));
}

bool token_is_name(const struct token *token);
/* The next token outside any brackets that this one opens. */
struct token *token_skip(struct token *token);
/* The first token from here on, outside further brackets, that is one of `texts` or a closing bracket. */
struct token *token_find(struct token *token, const char *texts);
/* `first` to `last`, spaced as a person would. */
const char *tokens_text(const struct token *first, const struct token *last);

#endif
