#include "reports/collect/suppressions.h"
#include "reports/collect/identity.h"
#include "reports/launch/support.h"
#include "reports/symbols/sources.h"
#include <errno.h>
#include <fnmatch.h>

_Static_assert(RULE_COUNT <= 64, "a suppression keeps its rules in 64 bits");

static void comment_cut(char *line)
{
    for (; *line && *line != '#'; line++)
        if (*line == '\\' && line[1])
            line++;
    *line = '\0';
}

static bool pattern_is_site(const char *pattern)
{
    return strncmp(pattern, SITE_PREFIX, strlen(SITE_PREFIX)) == 0 && strchr(pattern, '=');
}

static bool suppressions_add_line(struct suppressions *suppressions, char *line, unsigned number,
                                  struct text *error)
{
    comment_cut(line);
    line = string_trim(line);
    if (!*line)
        return true;
    char *colon = strchr(line, ':');
    if (!colon)
        return text_fail(error, "expected RULE:PATTERN, found \"%.*s\"", 200, line);
    *colon = '\0';
    const char *rule = string_trim(line), *pattern = string_trim(colon + 1);
    uint64_t matched = 0;
    for (size_t i = 0; i < RULE_COUNT; i++)
        if (fnmatch(rule, rules[i].id, FNM_CASEFOLD) == 0)
            matched |= UINT64_C(1) << i;
    if (!matched)
        return text_fail(error, "no rule matches \"%.*s\"; glsan --explain all lists the rules", 200, rule);
    if (!*pattern)
        return text_fail(error, "the pattern is empty; write %s:* to accept every such finding", rule);
    if (suppressions->count == MAX_SUPPRESSIONS)
        return text_fail(error, "more than %u suppressions", MAX_SUPPRESSIONS);
    struct site *site = NULL;
    if (pattern_is_site(pattern) && !(site = site_parse(pattern + strlen(SITE_PREFIX))))
        return text_fail(error,
                         "a site pattern is NAME=GLOB;NAME=GLOB with each of the names call, in, from, code, "
                         "access, created, label and cause at most once");
    suppressions->items = array_grow(suppressions->items, suppressions->count, sizeof *suppressions->items);
    suppressions->items[suppressions->count++] = (struct suppression){.rule = string_copy(rule),
                                                                      .pattern = string_copy(pattern),
                                                                      .site = site,
                                                                      .rules = matched,
                                                                      .line = number};
    return true;
}

bool suppressions_parse(struct suppressions *suppressions, const char *path, const char *bytes, size_t size,
                        struct text *error)
{
    if (size > MAX_SUPPRESSION_FILE)
        return text_fail(error, "%s: larger than %u MiB", path, MAX_SUPPRESSION_FILE >> 20);
    if (memchr(bytes, '\0', size))
        return text_fail(error, "%s:1: the file holds NUL bytes; save it as UTF-8, not UTF-16", path);
    size_t mark = size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    suppressions->source = memory_check(strndup(bytes + mark, size - mark));
    const char *cursor = suppressions->source;
    for (unsigned number = 1; *cursor; number++) {
        char line[MAX_SUPPRESSION_LINE + 1], bytes_of_cause[1024];
        struct text cause = text_over(bytes_of_cause, sizeof bytes_of_cause);
        size_t length = strcspn(cursor, "\r\n");
        if (length > MAX_SUPPRESSION_LINE)
            return text_fail(error, "%s:%u: longer than %u bytes", path, number, MAX_SUPPRESSION_LINE);
        *(char *)mempcpy(line, cursor, length) = '\0';
        if (!suppressions_add_line(suppressions, line, number, &cause))
            return text_fail(error, "%s:%u: %s", path, number, cause.bytes);
        cursor += length;
        cursor += *cursor == '\r';
        cursor += *cursor == '\n';
    }
    return true;
}

bool suppressions_load(struct suppressions *suppressions, const char *path, struct text *error)
{
    FILE *file = fopen(path, "re");
    char *bytes = memory_zeroed(MAX_SUPPRESSION_FILE + 1);
    size_t size = file ? fread(bytes, 1, MAX_SUPPRESSION_FILE + 1, file) : 0;
    bool loaded = file && !ferror(file) ? suppressions_parse(suppressions, path, bytes, size, error)
                                        : text_fail(error, "cannot read %s: %s", path, strerror(errno));
    if (file)
        fclose(file);
    free(bytes);
    return loaded;
}

/* The names of one finding that a plain pattern is tried on. */
struct names {
    char **items;
    size_t count;
};

static void names_take(struct names *names, char *name)
{
    for (size_t i = 0; *name && i < names->count; i++)
        if (strcmp(names->items[i], name) == 0)
            *name = '\0';
    if (!*name) {
        free(name);
        return;
    }
    names->items = array_grow(names->items, names->count, sizeof name);
    names->items[names->count++] = name;
}

static void names_add_location(struct names *names, const struct location *location)
{
    if (location->function) {
        names_take(names, string_copy(location->function));
        names_take(names, identity_function(location));
    }
    if (location->file) {
        names_take(names, string_copy(location->file));
        names_take(names, string_copy(basename(location->file)));
        if (*location->file != '/')
            names_take(names, string_format("%s/%s", sources_folder(), location->file));
    }
    names_take(names, string_copy(location->module));
    names_take(names, string_copy(location->module_path));
}

static bool names_match(struct names *names, const char *pattern, const struct finding *finding,
                        const struct locations *stacks)
{
    if (strcmp(pattern, "*") == 0 || (*finding->label && fnmatch(pattern, finding->label, 0) == 0))
        return true;
    if (!names->count)
        for (size_t kind = 0; kind < STACK_COUNT; kind++)
            for (size_t i = 0; i < stacks[kind].count; i++)
                names_add_location(names, &stacks[kind].items[i]);
    for (size_t i = 0; i < names->count; i++)
        if (fnmatch(pattern, names->items[i], 0) == 0)
            return true;
    return false;
}

bool suppressions_match(struct suppressions *suppressions, const struct finding *finding,
                        const struct locations stacks[STACK_COUNT])
{
    struct names names = {0};
    struct traits traits = {.finding = finding, .stacks = stacks};
    bool any = false;
    for (size_t i = 0; i < suppressions->count; i++) {
        struct suppression *line = &suppressions->items[i];
        if (!(line->rules >> finding->rule & 1) || (any && line->used))
            continue;
        if (line->site ? site_matches(line->site, &traits)
                       : names_match(&names, line->pattern, finding, stacks))
            any = line->used = true;
    }
    traits_free(&traits);
    for (size_t i = 0; i < names.count; i++)
        free(names.items[i]);
    free(names.items);
    return any;
}

void suppressions_free(struct suppressions *suppressions)
{
    for (size_t i = 0; i < suppressions->count; i++) {
        free(suppressions->items[i].rule);
        free(suppressions->items[i].pattern);
        free(suppressions->items[i].site);
    }
    free(suppressions->items);
    free(suppressions->source);
}
