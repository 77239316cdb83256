#include "reports/record/options.h"
#include "reports/record/text.h"
#include <string.h>

enum option_kind {
    OPTION_FLAG,
    OPTION_PATH,
    OPTION_TEXT,
    OPTION_LEVEL,
    OPTION_ACTION,
    OPTION_ACTION_VALUE,
    OPTION_INPUTS
};

static const struct option_info {
    const char *name;
    enum option_kind kind;
    size_t offset;
    const char *placeholder, *help;
} table[] = {
#define OPTION(name, kind, field, placeholder, help) \
    {name, OPTION_##kind, offsetof(struct options, field), placeholder, help},
#include "reports/record/options.def"
#undef OPTION
};

enum { OPTION_COUNT = sizeof table / sizeof *table };

static const char blanks[] = " \t\r\n";

static const struct option_info *option_find(const char *name, size_t length)
{
    for (size_t i = 0; i < OPTION_COUNT; i++)
        if (strlen(table[i].name) == length && memcmp(table[i].name, name, length) == 0)
            return &table[i];
    return NULL;
}

static bool word_find(const char *const *words, const char *word, uint32_t *index)
{
    for (*index = 0; words[*index]; ++*index)
        if (strcmp(words[*index], word) == 0)
            return true;
    return false;
}

/* `value` is NULL when none was given. */
static bool option_set(struct options *options, const struct option_info *option, const char *value,
                       struct text *error)
{
    static const char *const truths[] = {"0", "1", "false", "true", "no", "yes", "off", "on", NULL};
    static const char *const levels[] = {"error", "warning", "never", NULL};
    void *field = (char *)options + option->offset;
    uint32_t index = 1;

    if (!*option->placeholder) {
        if (value && !word_find(truths, value, &index))
            return text_fail(error, "option %s takes 1 or 0, not \"%s\"", option->name, value);
        *(uint32_t *)field = index % 2;
    } else if (!value || !*value) {
        return text_fail(error, "option %s needs a %s", option->name, option->placeholder);
    } else if (option->kind == OPTION_LEVEL) {
        if (!word_find(levels, value, &index))
            return text_fail(error, "option %s takes error, warning or never, not \"%s\"", option->name,
                             value);
        *(uint32_t *)field = index;
    } else if (option->kind == OPTION_PATH && strcmp(value, "-") == 0) {
        return text_fail(error, "option %s needs a FILE; write /dev/stdout for \"-\"", option->name);
    } else if (option->kind == OPTION_INPUTS) {
        options->from[options->from_count++] = value;
    } else {
        *(const char **)field = value;
    }
    return true;
}

/* Cuts the next field, quoted or ending before one of `stops`, out of *cursor and drops the blanks around
 * it. *stop receives the character that ended it. Returns NULL for a misplaced quote. */
static char *field_cut(char **cursor, const char *stops, char *stop)
{
    char *start = *cursor + strspn(*cursor, blanks);
    char *end, *next;
    if (*start == '"' || *start == '\'') {
        end = strchr(start + 1, *start);
        if (!end)
            return NULL;
        start++;
        next = end + 1 + strspn(end + 1, blanks);
        if (!strchr(stops, *next))
            return NULL;
    } else {
        end = next = start + strcspn(start, stops);
        while (end > start && strchr(blanks, end[-1]))
            end--;
    }
    *stop = *next;
    *cursor = *next ? next + 1 : next;
    *end = '\0';
    return start;
}

bool options_parse_variable(struct options *options, char *value, char *error, size_t error_size)
{
    struct text message = text_over(error, error_size);
    if (strnlen(value, MAX_OPTIONS_VARIABLE + 1) > MAX_OPTIONS_VARIABLE)
        return text_fail(&message, "longer than %u bytes", MAX_OPTIONS_VARIABLE);
    while (*value) {
        char stop = 0;
        const char *name = field_cut(&value, ":=", &stop);
        bool has_setting = name && stop == '=';
        const char *setting = has_setting ? field_cut(&value, ":", &stop) : NULL;
        if (!name || (has_setting && !setting))
            return text_fail(&message, "a quote must enclose a whole value");
        if (!*name && !has_setting)
            continue;
        if (strncmp(name, "--", 2) == 0)
            name += 2;
        const struct option_info *option = option_find(name, strlen(name));
        if (!option)
            return text_fail(&message, "unknown option \"%s\" (the form is name=value:name=value)", name);
        if (option->kind >= OPTION_ACTION)
            return text_fail(&message, "option %s belongs on the command line", name);
        if (!option_set(options, option, setting, &message))
            return false;
    }
    return true;
}

char **options_parse_arguments(struct options *options, char **arguments, char *error, size_t error_size)
{
    struct text message = text_over(error, error_size);
    while (*arguments && **arguments == '-') {
        const char *argument = *arguments++;
        if (strcmp(argument, "--") == 0)
            break;
        if (strcmp(argument, "-h") == 0)
            argument = "--help";
        const char *equals = strchrnul(argument, '=');
        const struct option_info *option =
            argument[1] == '-' ? option_find(argument + 2, (size_t)(equals - argument) - 2) : NULL;
        if (!option) {
            text_format(&message, "unknown option \"%s\"", argument);
            return NULL;
        }
        const char *value = *equals ? equals + 1 : NULL;
        if (!value && *option->placeholder && *arguments && strncmp(*arguments, "--", 2) != 0)
            value = *arguments++;
        if (!option_set(options, option, value, &message))
            return NULL;
        /* The rest of what a shell's pattern gave. */
        while (option->kind == OPTION_INPUTS && *arguments && **arguments != '-')
            options->from[options->from_count++] = *arguments++;
    }
    return arguments;
}

void options_imply(struct options *options)
{
    options->checks.slow_gpu |= options->checks.thorough;
    options->checks.check_reads |= options->checks.thorough;
}

bool severity_fails(enum severity severity, enum fail_level level)
{
    return (severity == SEVERITY_ERROR && level != FAIL_ON_NEVER) ||
           (severity == SEVERITY_WARNING && level == FAIL_ON_WARNING);
}

void options_describe(struct text *text)
{
    enum { HELP_COLUMN = 27 };
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        size_t start = text->length;
        text_format(text, "  --%s %s", table[i].name, table[i].placeholder);
        text_pad(text, start + HELP_COLUMN);
        text_format(text, "%s\n", table[i].help);
    }
}
