#include "reports/render/render.h"

const char no_gl_message[] = "no process made a GL context current through glsan, so nothing was checked "
                             "(--allow-no-gl accepts that)";
const char incomplete_message[] = "the run had not ended when this report was written";

struct text render_scratch(void)
{
    static char bytes[1 << 20];
    return text_over(bytes, sizeof bytes);
}

json_t *jsonify_text(const char *bytes)
{
    static const char replacement[] = "\xef\xbf\xbd";
    if (!bytes)
        return json_null();
    json_t *string = json_string(bytes);
    if (string)
        return string;
    char *valid = memory_zeroed(strlen(bytes) * strlen(replacement) + 1), *end = valid;
    while (*bytes) {
        const char *start = bytes;
        if (utf8_next(&bytes) == UTF8_INVALID)
            end = stpcpy(end, replacement);
        else
            end = mempcpy(end, start, (size_t)(bytes - start));
    }
    string = json_string(valid);
    free(valid);
    return string;
}

json_t *jsonify_number(uint64_t number)
{
    return json_integer((json_int_t)number);
}

json_t *jsonify_message(const struct entry *entry)
{
    struct text text = render_scratch();
    entry_message(&text, entry);
    return jsonify_text(text.bytes);
}

json_t *jsonify_strings(const struct strings *strings)
{
    json_t *array = json_array();
    for (size_t i = 0; i < strings->count; i++)
        json_array_append_new(array, jsonify_text(strings->items[i]));
    return array;
}

static int piece_write(const char *bytes, size_t size, void *file)
{
    for (const char *end = bytes + size; bytes < end; bytes++) {
        if (*bytes == '<')
            fputs("\\u003c", file);
        else
            putc_unlocked(*bytes, file);
    }
    return 0;
}

void render_value(FILE *file, json_t *value)
{
    if (json_dump_callback(memory_check(value), piece_write, file,
                           JSON_ENCODE_ANY | JSON_REAL_PRECISION(12)) != 0)
        memory_exhausted();
    json_decref(value);
}

void render_entries(FILE *file, struct entry *const *entries, size_t count,
                    json_t *(*convert)(const struct entry *))
{
    fputc('[', file);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ",\n" : "\n", file);
        render_value(file, convert(entries[i]));
    }
    fputc(']', file);
}

void render_members(FILE *file, json_t *object)
{
    const char *name;
    json_t *value;
    memory_check(object);
    json_object_foreach (object, name, value) {
        fprintf(file, "\"%s\": ", name);
        render_value(file, json_incref(value));
        fputs(",\n", file);
    }
    json_decref(object);
}
