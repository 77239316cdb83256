#include "tracker/glsl.h"
#include <string.h>

static const char word_characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

static bool is_word(const char *word, size_t length, const char *wanted)
{
    return length == strlen(wanted) && !memcmp(word, wanted, length);
}

void glsl_storage_blocks(const char *source, void (*found)(const char *, size_t, bool, void *), void *data)
{
    bool readonly = false, after_buffer = false;
    if (!strstr(source, "buffer"))
        return;
    for (const char *at = source; *at;) {
        size_t length = strspn(at, word_characters);
        if (length) {
            if (is_word(at, length, "readonly")) {
                readonly = true;
            } else if (after_buffer && !is_word(at, length, "restrict")) {
                found(at, length, readonly, data);
                after_buffer = false;
            }
            after_buffer |= is_word(at, length, "buffer");
        } else if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            length = end ? (size_t)(end + 2 - at) : strlen(at);
        } else {
            length = at[0] == '#' || (at[0] == '/' && at[1] == '/') ? strcspn(at, "\n") : 1;
            if (strchr(";{}#", at[0]))
                readonly = after_buffer = false;
        }
        at += length;
    }
}
