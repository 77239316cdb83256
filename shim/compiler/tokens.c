#include "shim/compiler/tokens.h"
#include <ctype.h>
#include <stdlib.h>

enum { MARGIN = 3 };

struct reader {
    const char *at, *file;
    unsigned line;
    struct source source;
};

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static bool is_exponent_sign(const char *number, size_t at)
{
    return (number[at] == '-' || number[at] == '+') && tolower(number[at - 1]) == 'e' &&
           tolower(number[1]) != 'x';
}

static size_t token_length(const char *at)
{
    static const char *const operators[] = {
        "<<=", ">>=", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&",
        "||",  "^^",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="};
    bool number = isdigit((unsigned char)at[*at == '.']);
    size_t length = 0;
    while (is_word_character(at[length]) || (number && (at[length] == '.' || is_exponent_sign(at, length))))
        length++;
    for (size_t i = 0; !length && i < COUNT_OF(operators); i++)
        if (*at == *operators[i] && !strncmp(at, operators[i], strlen(operators[i])))
            length = strlen(operators[i]);
    return length ?: 1;
}

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

/* Returns whether the directive is to be kept. */
static bool read_directive(struct reader *reader, const char *directive)
{
    struct source *source = &reader->source;
    const char *operands;
    char *rest;
    if ((operands = after(directive, "#version"))) {
        source->version = strtoul(operands, &rest, 10);
        source->profile = rest;
        source->es = source->version == 100 || strstr(rest, "es");
        return false;
    }
    if ((operands = after(directive, "#line"))) {
        /* Old versions number the directive itself, and new ones the line after it. */
        reader->line = strtoul(operands, &rest, 10) - (source->es || source->version >= 330);
        const char *quote = strchr(rest, '"');
        if (quote)
            reader->file = format("%.*s", (int)strcspn(quote + 1, "\""), quote + 1);
        return false;
    }
    return true;
}

static const char *read_space(struct reader *reader)
{
    struct text space = {0};
    for (;;) {
        if (*reader->at == '#') {
            const char *directive = format("%.*s", (int)strcspn(reader->at, "\n"), reader->at);
            reader->at += strlen(directive);
            if (read_directive(reader, directive))
                text_print(&space, "%s", directive);
        } else if (isspace((unsigned char)*reader->at)) {
            reader->line += *reader->at == '\n';
            text_add(&space, reader->at++, 1);
        } else {
            return space.bytes ?: "";
        }
    }
}

static void pair_brackets(const struct source *source)
{
    struct token *open = NULL;
    for (struct token *token = source->first; token < source->end; token++) {
        if (strchr(")]}", *token->text)) {
            if (!open)
                refuse("line %u: a bracket closes nothing", token->line);
            token->partner = open;
            open->partner = token;
            open = open->enclosing;
        }
        token->enclosing = open;
        if (strchr("([{", *token->text))
            open = token;
    }
    if (open)
        refuse("line %u: a bracket is not closed", open->line);
}

struct source source_read(const char *text)
{
    struct reader reader = {.at = text, .line = 0, .source = {.version = 110, .profile = ""}};
    LIST(struct token) tokens = {0};
    for (int i = 0; i < MARGIN; i++)
        PUSH(tokens, {.text = ""});
    for (int empty = 0; empty < MARGIN;) {
        const char *space = read_space(&reader);
        size_t length = *reader.at ? token_length(reader.at) : 0;
        PUSH(tokens, {.text = memcpy(allocate(length + 1), reader.at, length),
                      .space = space,
                      .file = reader.file,
                      .line = reader.line});
        reader.at += length;
        empty += !length;
    }
    reader.source.first = tokens.items + MARGIN;
    reader.source.end = tokens.items + tokens.count - MARGIN;
    pair_brackets(&reader.source);
    return reader.source;
}

void source_write(const struct source *source, const char *declarations, struct text *out)
{
    for (const struct token *token = source->first; token <= source->end; token++) {
        const char *parts[] = {token->space, token == source->first ? declarations : NULL,
                               token->before.bytes, token->text, token->after.bytes};
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            if (parts[i])
                text_add(out, parts[i], strlen(parts[i]));
    }
}

bool token_is_name(const struct token *token)
{
    return is_word_character(*token->text) && !isdigit((unsigned char)*token->text);
}

struct token *token_skip(struct token *token)
{
    return (token->partner && token->partner > token ? token->partner : token) + 1;
}

struct token *token_find(struct token *token, const char *texts)
{
    while (*token->text && !token_is(token, texts) && !token_is(token, ") ] }"))
        token = token_skip(token);
    return token;
}

static bool ends_operand(const struct token *token)
{
    return is_word_character(*token->text) || token_is(token, ") ]");
}

static bool is_joined(const struct token *token)
{
    const struct token *before = token - 1;
    bool is_sign = token_is(before, "- ! ~ ++ --") && !ends_operand(before - 1);
    return token_is(token, ". , [ ] )") || token_is(before, ". [ (") ||
           (token_is(token, "( ++ --") && ends_operand(before)) ||
           (is_sign && (is_word_character(*token->text) || token_is(token, "(")));
}

const char *tokens_text(const struct token *first, const struct token *last)
{
    struct text text = {0};
    for (const struct token *token = first; token <= last; token++)
        text_print(&text, "%s%s", token == first || is_joined(token) ? "" : " ", token->text);
    return text.bytes ?: "";
}
