#include "reports/collect/suppressions.h"
#include "reports/collect/identity.h"
#include "reports/collect/site.h"
#include "reports/launch/support.h"
#include "reports/symbols/sources.h"
#include <errno.h>
#include <fnmatch.h>

_Static_assert(RULE_COUNT <= 64 && UNCHECKED_COUNT <= 64, "a suppression keeps its rules in 64 bits");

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

void suppressions_add(struct suppressions *suppressions, struct suppression line)
{
    suppressions->items = array_grow(suppressions->items, suppressions->count, sizeof line);
    suppressions->items[suppressions->count++] = line;
}

static bool suppression_set_rules(struct suppression *item, const char *glob, struct text *error)
{
    item->rule = string_share(glob);
    for (size_t i = 0; i < RULE_COUNT; i++)
        if (fnmatch(glob, rules[i].id, FNM_CASEFOLD) == 0)
            item->rules |= UINT64_C(1) << i;
    for (size_t i = 0; !item->rules && i < UNCHECKED_COUNT; i++)
        if (strcasecmp(glob, unchecked_reasons[i].reason) == 0)
            return text_fail(error, "%s is not a rule; write " GAP_PREFIX ":%s:PATTERN", glob, glob);
    return item->rules ||
           text_fail(error, "no rule matches \"%.*s\"; glsan --explain all lists the rules", 200, glob);
}

static bool suppression_set_reasons(struct suppression *item, const char *glob, struct text *error)
{
    char *rule = string_format(GAP_PREFIX ":%s", glob);
    item->rule = string_share(rule);
    free(rule);
    for (size_t i = 0; i < UNCHECKED_COUNT; i++)
        if (fnmatch(glob, unchecked_reasons[i].reason, FNM_CASEFOLD) == 0)
            item->reasons |= UINT64_C(1) << i;
    return item->reasons ||
           text_fail(error, "no reason matches \"%.*s\"; glsan --explain all lists the reasons", 200, glob);
}

static bool suppressions_add_line(struct suppressions *suppressions, char *line, struct suppression item,
                                  struct text *error)
{
    comment_cut(line);
    line = string_trim(line);
    if (!*line)
        return true;
    if (!strchr(line, ':'))
        return text_fail(error, "expected RULE:PATTERN, found \"%.*s\"", 200, line);
    const char *rule = string_trim(strsep(&line, ":"));
    if (strcasecmp(rule, GAP_PREFIX) == 0
            ? !suppression_set_reasons(&item, string_trim(strsep(&line, ":")), error)
            : !suppression_set_rules(&item, rule, error))
        return false;
    item.pattern = string_share(line ? string_trim(line) : "");
    if (!*item.pattern)
        return text_fail(error, "the pattern is empty; write %s:* to accept every one", item.rule);
    if (suppressions->count == MAX_SUPPRESSIONS)
        return text_fail(error, "more than %u suppressions", MAX_SUPPRESSIONS);
    if (pattern_is_site(item.pattern) && !(item.site = site_parse(item.pattern)))
        return text_fail(error,
                         "a site pattern is NAME=GLOB;NAME=GLOB with each of the names call, in, from, "
                         "code, access, created, label, cause, shader, callers, writers, creators and "
                         "related at most once");
    suppressions_add(suppressions, item);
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
        if (!suppressions_add_line(suppressions, line,
                                   (struct suppression){.file = string_share(path), .line = number}, &cause))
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
    if (location->module_path)
        names_take(names, string_copy(location->module_path));
}

static bool names_match(struct names *names, const char *pattern, const struct located *located)
{
    const struct finding *finding = located->finding;
    const struct locations *stacks = located->stacks;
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

static bool lines_match(struct suppressions *suppressions, uint64_t rule, uint64_t reason,
                        const struct located *located, bool foresees)
{
    struct names names = {0};
    struct traits traits = {0};
    bool any = false;
    for (size_t i = 0; i < suppressions->count; i++) {
        struct suppression *line = &suppressions->items[i];
        if (!(line->rules & rule || line->reasons & reason) || (any && line->used))
            continue;
        if (line->site && !traits.values[TRAIT_CALL])
            traits_fill(&traits, located);
        traits.cause_may_grow = foresees;
        if (line->site ? site_matches(line->site, &traits)
                       : names_match(&names, line->pattern, located) ||
                             (reason && fnmatch(line->pattern, located->finding->call, 0) == 0)) {
            any = true;
            line->used |= !foresees;
        }
    }
    traits_free(&traits);
    for (size_t i = 0; i < names.count; i++)
        free(names.items[i]);
    free(names.items);
    return any;
}

bool suppressions_match(struct suppressions *suppressions, const struct located *located)
{
    return lines_match(suppressions, UINT64_C(1) << located->finding->rule, 0, located, false);
}

bool suppressions_may_match(struct suppressions *suppressions, const struct located *located)
{
    const struct finding *finding = located->finding;
    return finding->cause != CAUSE_NONE && finding->cause <= CAUSE_OLDER_FENCE &&
           lines_match(suppressions, UINT64_C(1) << finding->rule, 0, located, true);
}

bool suppressions_match_gap(struct suppressions *suppressions, enum unchecked reason,
                            const struct located *located)
{
    return lines_match(suppressions, 0, UINT64_C(1) << reason, located, false);
}

void suppressions_free(struct suppressions *suppressions)
{
    for (size_t i = 0; i < suppressions->count; i++)
        free(suppressions->items[i].site);
    free(suppressions->items);
    free(suppressions->source);
}
