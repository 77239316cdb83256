#include "reports/collect/identity.h"
#include "reports/launch/support.h"
#include "reports/symbols/sources.h"
#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>

char *identity_function(const struct location *location)
{
    if (!location->function)
        return NULL;
    char *name = string_copy(location->function);
    char *cursor = strrchr(name, ')');
    if (!cursor || strpbrk(cursor, ":>"))
        return name;
    for (int depth = 0; cursor > name; cursor--) {
        depth += (*cursor == ')') - (*cursor == '(');
        if (!depth) {
            *cursor = '\0';
            break;
        }
    }
    return name;
}

/* The stack of the call that a finding is about: the command of a race, or else the call or store at fault.
 */
static const struct locations *stack_of_call(const struct finding *finding, const struct locations *stacks)
{
    bool invalid_call = finding->access_kind == ACCESS_CALL && stacks[STACK_ACCESS].count;
    return &stacks[stacks[STACK_GPU_USE].count && !invalid_call ? STACK_GPU_USE : STACK_ACCESS];
}

/* The two places that tell findings of one rule apart; either may be empty. */
static void finding_sites(const struct finding *finding, const struct locations *stacks,
                          struct locations sites[2])
{
    sites[0] = *stack_of_call(finding, stacks);
    sites[1] = (struct locations){0};
    if (finding->access_kind != ACCESS_CALL && !stacks[STACK_GPU_USE].count && stacks[STACK_MAP].count)
        sites[0] = stacks[STACK_MAP]; /* a misused pointer, whose store may be learned only later */
    if (finding->access_kind != ACCESS_CALL || stacks[STACK_GPU_USE].count)
        sites[1] = stacks[STACK_CREATION];
    for (int i = 0; i < 2; i++) {
        const struct location *start = locations_blame(&sites[i]);
        size_t count = start ? 1 : 0;
        while (start && start[count - 1].inlined)
            count++;
        sites[i] = (struct locations){start, count};
    }
}

static const char *location_file_name(const struct location *location)
{
    return location->file ? basename(location->file) : location->module;
}

char *identity_key(const struct finding *finding, const struct locations stacks[STACK_COUNT])
{
    struct locations sites[2];
    char *key;
    size_t size;
    FILE *stream = memory_check(open_memstream(&key, &size));
    finding_sites(finding, stacks, sites);
    fputs(rules[finding->rule].id, stream);
    for (int i = 0; i < 2; i++) {
        fputc('\n', stream);
        for (size_t j = 0; j < sites[i].count; j++) {
            const struct location *at = &sites[i].items[j];
            if (at->file && at->line)
                fprintf(stream, "%010u:%010u %s\t", at->line, at->column, at->file);
            else
                fprintf(stream, "%016" PRIx64 " %s\t", at->offset, at->module_path);
        }
    }
    fclose(stream);
    return memory_check(key);
}

char *identity_kind(const struct finding *finding, const struct locations stacks[STACK_COUNT])
{
    struct locations sites[2];
    char *kind = string_format("%s\n%s", rules[finding->rule].id, finding->call);
    finding_sites(finding, stacks, sites);
    for (int i = 0; i < 2; i++) {
        if (!sites[i].count)
            continue;
        char *function = identity_function(sites[i].items), *shorter = kind;
        kind =
            string_format("%s\n%s@%s", shorter, function ? function : "", location_file_name(sites[i].items));
        free(function);
        free(shorter);
    }
    return kind;
}

static const char *const trait_names[TRAIT_COUNT] = {"call",   "in",      "from",  "code",
                                                     "access", "created", "label", "cause"};

static const char glob_specials[] = "*?[\\";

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
    char *trait = string_format("%s@%s", function, location_file_name(location));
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

/* NULL when it is not known. */
static char *finding_trait(const struct finding *finding, const struct locations *stacks, enum trait trait)
{
    const struct locations *stack = stack_of_call(finding, stacks);
    const struct location *call = locations_blame(stack);
    struct locations callers = {0};
    switch (trait) {
    case TRAIT_CALL:
        return string_copy(finding->call);
    case TRAIT_IN:
        return location_trait(call);
    case TRAIT_FROM:
        if (call && !(call->function && strcmp(call->function, "main") == 0))
            callers = (struct locations){call + 1, stack->count - (size_t)(call + 1 - stack->items)};
        return callers.count && locations_blame(&callers)->file ? location_trait(locations_blame(&callers))
                                                                : NULL;
    case TRAIT_CODE:
        return location_code(call);
    case TRAIT_ACCESS:
        if (stack == &stacks[STACK_ACCESS] || !finding->access_exact)
            return NULL;
        return location_trait(locations_blame(&stacks[STACK_ACCESS]));
    case TRAIT_CREATED:
        return location_trait(locations_blame(&stacks[STACK_CREATION]));
    case TRAIT_LABEL:
        return string_copy(finding->label);
    default:
        return string_copy(causes[finding->cause].id);
    }
}

/* Labels often hold a counter or an address, so their numbers become wildcards. */
static void glob_write(FILE *stream, const char *value, bool any_number)
{
    const char *start = value;
    while (*value) {
        unsigned char byte = (unsigned char)*value;
        if (any_number && isdigit(byte)) {
            value += strncmp(value, "0x", 2) == 0 ? 2 + strspn(value + 2, "0123456789abcdefABCDEF")
                                                  : strspn(value, "0123456789");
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

char *identity_site_pattern(const struct finding *finding, const struct locations stacks[STACK_COUNT])
{
    char *pattern;
    size_t size;
    FILE *stream = memory_check(open_memstream(&pattern, &size));
    for (enum trait trait = 0; trait < TRAIT_COUNT; trait++) {
        char *value = finding_trait(finding, stacks, trait);
        if (value && (*value || trait == TRAIT_CALL)) {
            fprintf(stream, "%s%s=", trait == TRAIT_CALL ? "" : ";", trait_names[trait]);
            glob_write(stream, value, trait == TRAIT_LABEL);
        }
        free(value);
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
    struct site *site = memory_zeroed(sizeof *site + strlen(pattern) + 1);
    for (char *rest = memcpy(site->text, pattern, strlen(pattern)); rest;) {
        if (!site_add_condition(site, strsep(&rest, ";"))) {
            free(site);
            return NULL;
        }
    }
    return site;
}

bool site_matches(const struct site *site, struct traits *traits)
{
    if (!traits->values[TRAIT_CALL])
        for (enum trait trait = 0; trait < TRAIT_COUNT; trait++)
            traits->values[trait] = finding_trait(traits->finding, traits->stacks, trait);
    for (enum trait trait = 0; trait < TRAIT_COUNT; trait++) {
        const char *glob = site->globs[trait], *value = traits->values[trait];
        if (glob && value && (site->literal[trait] ? strcmp(glob, value) : fnmatch(glob, value, 0)) != 0)
            return false;
    }
    return true;
}

void traits_free(struct traits *traits)
{
    for (enum trait trait = 0; trait < TRAIT_COUNT; trait++)
        free(traits->values[trait]);
}
