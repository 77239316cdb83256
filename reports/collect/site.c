#include "reports/collect/site.h"
#include "reports/collect/identity.h"
#include "reports/launch/support.h"
#include "reports/symbols/sources.h"
#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>

static const char *const trait_names[TRAIT_COUNT] = {"call",    "in",       "from",   "code",   "access",
                                                     "created", "label",    "cause",  "shader", "callers",
                                                     "writers", "creators", "related"};

static const char glob_specials[] = "*?[\\";

/* These keep a generated line well within MAX_SUPPRESSION_LINE. */
enum { MAX_LINKS = 20, MAX_LINK_NAME = 48 };

struct site {
    const char *globs[TRAIT_COUNT]; /* in `text`; NULL where there is no condition */
    bool literal[TRAIT_COUNT];
    char text[];
};

/* Without symbols only the offset tells places apart, and it is better to lapse than to hide a bug. */
static char *location_trait(const struct location *location)
{
    if (!location)
        return NULL;
    char *function = identity_function(location);
    if (!function)
        return *location->module ? string_format("%s+0x%" PRIx64, location->module, location->offset) : NULL;
    char *trait = string_format("%s@%s", function, identity_file(location));
    free(function);
    return trait;
}

/* A hash of the source line without its blanks, which tells calls in one function apart. */
static char *location_code(const struct location *location)
{
    const char *line = location && location->file ? source_line(location->file, location->line) : NULL;
    if (!line)
        return NULL;
    char *code = string_copy(line), *end = code;
    for (; *line; line++)
        if (!isspace((unsigned char)*line))
            *end++ = *line;
    *end = '\0';
    char *trait = string_format("%08" PRIx32, (uint32_t)string_hash(code));
    free(code);
    return trait;
}

static void link_write(FILE *stream, const struct location *location)
{
    char *name = identity_function(location), *code = location_code(location);
    if (!name)
        name = string_format("+0x%" PRIx64, location->offset);
    size_t length = strlen(name);
    for (const char *at = name + (length > MAX_LINK_NAME ? length - MAX_LINK_NAME : 0); *at; at++)
        fputc(*at == '|' || *at == '/' ? '_' : *at, stream);
    if (code)
        fprintf(stream, "/%.4s", code);
    free(name);
    free(code);
}

/* "function/code|function/code", outwards. Another party's library may be updated or gain its debug
 * information without a word, so only frames with source, or in the first one's module, count. */
static char *stack_trait(const struct locations *stack, size_t first)
{
    const struct location *frames[MAX_CHAIN];
    size_t count = identity_frames(stack, frames), links = 0, size;
    char *trait;
    FILE *stream = memory_check(open_memstream(&trait, &size));
    for (size_t i = first; i < count && links < MAX_LINKS; i++) {
        if (!frames[i]->file && strcmp(frames[i]->module, frames[0]->module) != 0)
            continue;
        fputs(links++ ? "|" : "", stream);
        link_write(stream, frames[i]);
    }
    fclose(stream);
    return memory_check(trait);
}

void traits_fill(struct traits *traits, const struct located *located)
{
    static const struct locations none;
    const struct finding *finding = located->finding;
    const struct locations *stacks = located->stacks, *stack = identity_call(located);
    const struct locations *access =
        stack != &stacks[STACK_ACCESS] && finding->access_exact ? &stacks[STACK_ACCESS] : &none;
    const struct location *call = locations_blame(stack), *caller = locations_caller(stack, call);
    bool has_buffer = identity_has_buffer(located);
    *traits = (struct traits){
        .values =
            {
                [TRAIT_CALL] = string_copy(finding->call),
                [TRAIT_IN] = location_trait(call),
                [TRAIT_FROM] = caller && caller->file ? location_trait(caller) : NULL,
                [TRAIT_CODE] = location_code(call),
                [TRAIT_ACCESS] = location_trait(locations_blame(access)),
                [TRAIT_CREATED] = location_trait(locations_blame(&stacks[STACK_CREATION])),
                [TRAIT_LABEL] = string_copy(finding->label),
                [TRAIT_CAUSE] = string_copy(causes[finding->cause].id),
                [TRAIT_SHADER] = *finding->shader ? string_copy(finding->shader) : NULL,
                [TRAIT_CALLERS] = stack_trait(stack, 1),
                [TRAIT_WRITERS] = stack_trait(access, 1),
                [TRAIT_CREATORS] = stack_trait(has_buffer ? &stacks[STACK_CREATION] : &none, 0),
                [TRAIT_RELATED] = stack_trait(&stacks[STACK_RELATED], 0),
            },
        .has_buffer = has_buffer};
    for (size_t i = 0; i < stacks[STACK_ACCESS].count && stacks[STACK_ACCESS].items[i].system; i++) {
        char *trait = location_trait(&stacks[STACK_ACCESS].items[i]);
        if (trait)
            strings_add(&traits->system_accesses, trait);
        free(trait);
    }
}

void traits_free(struct traits *traits)
{
    for (enum trait trait = 0; trait < TRAIT_COUNT; trait++)
        free(traits->values[trait]);
    strings_free(&traits->system_accesses);
    *traits = (struct traits){0};
}

/* Labels often hold a counter or an address, so their numbers become wildcards. */
static void glob_write(FILE *stream, const char *value, bool any_number)
{
    const char *start = value;
    while (*value) {
        unsigned char byte = (unsigned char)*value;
        if (any_number && isdigit(byte)) {
            value += identity_number(value);
            fputs("[0-9]*", stream);
            continue;
        }
        value++;
        if (!isprint(byte) || byte == ';' || byte == '#' || (byte == ' ' && (!*value || value == start + 1)))
            byte = '?';
        else if (strchr(glob_specials, byte))
            fputc('\\', stream);
        fputc(byte, stream);
    }
}

char *traits_pattern(const struct traits *traits)
{
    char *pattern;
    size_t size;
    FILE *stream = memory_check(open_memstream(&pattern, &size));
    for (enum trait trait = 0; trait < TRAIT_COUNT; trait++) {
        const char *value = traits->values[trait];
        bool even_empty = trait == TRAIT_CALL || (trait == TRAIT_LABEL && traits->has_buffer) ||
                          (trait == TRAIT_CALLERS && *traits->values[TRAIT_CAUSE]);
        if (!value || (!*value && !even_empty))
            continue;
        fprintf(stream, "%s%s=", trait == TRAIT_CALL ? SITE_PREFIX : ";", trait_names[trait]);
        glob_write(stream, value, trait == TRAIT_LABEL || trait == TRAIT_SHADER);
    }
    fclose(stream);
    return memory_check(pattern);
}

static bool site_add_condition(struct site *site, char *condition)
{
    char *name = string_trim(strsep(&condition, "="));
    for (enum trait trait = 0; condition && trait < TRAIT_COUNT; trait++) {
        if (strcmp(name, trait_names[trait]) != 0 || site->globs[trait])
            continue;
        site->globs[trait] = string_trim(condition);
        site->literal[trait] = !strpbrk(site->globs[trait], glob_specials);
        return true;
    }
    return false;
}

struct site *site_parse(const char *pattern)
{
    pattern += strlen(SITE_PREFIX);
    struct site *site = memory_zeroed(sizeof *site + strlen(pattern) + 1);
    for (char *rest = memcpy(site->text, pattern, strlen(pattern)); rest;) {
        if (!site_add_condition(site, strsep(&rest, ";"))) {
            free(site);
            return NULL;
        }
    }
    return site;
}

/* Either may lack the code. */
static bool link_matches(char *glob, char *value)
{
    while (glob && value)
        if (fnmatch(strsep(&glob, "/"), strsep(&value, "/"), 0) != 0)
            return false;
    return true;
}

/* Either may end early. */
static bool chain_matches(const char *glob, const char *value)
{
    if (!*glob || !*value)
        return true;
    char *globs = string_copy(glob), *values = string_copy(value);
    bool matches = true;
    for (char *wanted = globs, *found = values; matches && wanted && found;)
        matches = link_matches(strsep(&wanted, "|"), strsep(&found, "|"));
    free(globs);
    free(values);
    return matches;
}

/* The other causes are finer diagnoses of races that also fit one of these. */
static bool cause_is_general(const char *cause)
{
    static const char *const general[] = {"no-fence",    "never-waited", "fence-before-command",
                                          "older-fence", "server-wait",  "timed-out"};
    for (size_t i = 0; i < COUNT_OF(general); i++)
        if (strcmp(cause, general[i]) == 0)
            return true;
    return false;
}

/* Which of these a mistake is given depends on how soon it is seen, and on whether its store is caught. */
static bool causes_may_swap(const char *a, const char *b)
{
    return (strcmp(a, "skipped-wait") == 0 || strcmp(a, "late-wait") == 0) &&
           (strcmp(b, "never-waited") == 0 || strcmp(b, "skipped-wait") == 0 || strcmp(b, "late-wait") == 0 ||
            strcmp(b, "older-fence") == 0);
}

static bool cause_is_later(const char *cause, const char *than)
{
    for (size_t i = COUNT_OF(causes); i-- && strcmp(causes[i].id, than) != 0;)
        if (strcmp(causes[i].id, cause) == 0)
            return true;
    return false;
}

static bool condition_holds(const struct site *site, const struct traits *traits, enum trait trait)
{
    const char *glob = site->globs[trait], *value = traits->values[trait];
    if (!glob || !value)
        return true;
    if (trait >= TRAIT_CALLERS)
        return chain_matches(glob, value);
    if ((site->literal[trait] ? strcmp(glob, value) : fnmatch(glob, value, 0)) == 0)
        return true;
    if (trait == TRAIT_CAUSE)
        return (traits->cause_may_grow && cause_is_later(glob, value)) || causes_may_swap(glob, value) ||
               causes_may_swap(value, glob) ||
               (!site->globs[TRAIT_CALLERS] && *value && cause_is_general(glob) && !cause_is_general(value));
    for (size_t i = 0; trait == TRAIT_ACCESS && i < traits->system_accesses.count; i++)
        if (fnmatch(glob, traits->system_accesses.items[i], 0) == 0)
            return true;
    return false;
}

bool site_matches(const struct site *site, const struct traits *traits)
{
    for (enum trait trait = 0; trait < TRAIT_COUNT; trait++)
        if (!condition_holds(site, traits, trait))
            return false;
    return true;
}
