#include "tracker/state/glsl.h"
#include <string.h>

static const char word_characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

/* A word, a whole preprocessor line or one other character; empty at the end. */
struct token {
    const char *text;
    size_t length;
};

static struct token token_after(struct token previous)
{
    for (const char *at = previous.text + previous.length;;) {
        at += strspn(at, " \t\r\n");
        if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else if (at[0] == '/' && at[1] == '/') {
            at += strcspn(at, "\n");
        } else {
            size_t length = at[0] == '#' ? strcspn(at, "\n") : strspn(at, word_characters);
            return (struct token){at, length ? length : at[0] != '\0'};
        }
    }
}

static bool token_is(struct token token, const char *wanted)
{
    return token.length == strlen(wanted) && !memcmp(token.text, wanted, token.length);
}

static bool is_word_character(char c)
{
    return c && strchr(word_characters, c);
}

static bool is_constant_index(const char *at)
{
    return at[0] == '[' && at[1 + strspn(at + 1, "0123456789")] == ']';
}

/* Notes each occurrence of a word outside the declaration. */
static void find_mentions(const char *source, struct token word, const char *end,
                          struct declared_block *block)
{
    for (const char *at = source; (at = strchr(at, word.text[0])); at++)
        if ((at < block->name || at >= end) && !strncmp(at, word.text, word.length) &&
            !is_word_character(at[word.length]) && (at == source || !is_word_character(at[-1]))) {
            block->mentioned = true;
            block->selected |= !is_constant_index(at + word.length);
        }
}

/* A block is reached through its instance name if it has one, and else through its members' names. */
static struct declared_block read_block(const char *source, struct token name, bool readonly)
{
    struct declared_block block = {name.text, name.length, readonly, false, false};
    struct token open = token_after(name), close = open;
    while (close.length && close.text[0] != '}' && close.text[0] != '#')
        close = token_after(close);
    struct token instance = token_after(close);
    if (!token_is(open, "{") || !token_is(close, "}") ||
        !(token_is(instance, ";") || is_word_character(instance.text[0]))) {
        block.mentioned = block.selected = true;
    } else if (!token_is(instance, ";")) {
        find_mentions(source, instance, instance.text + instance.length, &block);
    } else {
        for (struct token token = open, next; token.text < close.text && !block.mentioned; token = next) {
            next = token_after(token);
            if (is_word_character(token.text[0]) && strchr(";,[", next.text[0]))
                find_mentions(source, token, close.text, &block);
        }
    }
    return block;
}

void glsl_blocks(const char *source, void (*found)(struct declared_block, void *), void *data)
{
    bool readonly = false, after_buffer = false, after_uniform = false;
    for (struct token token = {source, 0}; (token = token_after(token)).length;) {
        if (strchr(";{}#", token.text[0])) {
            readonly = after_buffer = false;
        } else if (token_is(token, "readonly")) {
            readonly = true;
        } else if (token_is(token, "buffer")) {
            after_buffer = true;
        } else if (is_word_character(token.text[0]) && !token_is(token, "restrict") &&
                   (after_buffer || (after_uniform && token_is(token_after(token), "{")))) {
            found(read_block(source, token, readonly), data);
            after_buffer = false;
        }
        after_uniform = token_is(token, "uniform");
    }
}
