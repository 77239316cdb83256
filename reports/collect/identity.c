#include "reports/collect/identity.h"
#include "reports/launch/support.h"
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

const char *identity_file(const struct location *location)
{
    return location->file ? basename(location->file) : location->module;
}

size_t identity_number(const char *text)
{
    return strncmp(text, "0x", 2) == 0 ? 2 + strspn(text + 2, "0123456789abcdefABCDEF")
                                       : strspn(text, "0123456789");
}

const struct locations *identity_call(const struct located *located)
{
    const struct locations *stacks = located->stacks;
    bool invalid_call = located->finding->access_kind == ACCESS_CALL && stacks[STACK_ACCESS].count;
    return &stacks[stacks[STACK_GPU_USE].count && !invalid_call ? STACK_GPU_USE : STACK_ACCESS];
}

bool identity_has_buffer(const struct located *located)
{
    return located->finding->access_kind != ACCESS_CALL || located->stacks[STACK_GPU_USE].count;
}

static bool function_is_among(const struct location *location, const struct location **frames, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct location *other = frames[i];
        bool same = location->function && other->function ? strcmp(location->function, other->function) == 0
                                                          : location->offset == other->offset;
        if (same && strcmp(identity_file(location), identity_file(other)) == 0)
            return true;
    }
    return false;
}

/* Generated code has another address in each process. */
size_t identity_frames(const struct locations *stack, const struct location *frames[MAX_CHAIN])
{
    size_t count = 0;
    for (const struct location *at = locations_blame(stack); at && count < MAX_CHAIN;
         at = locations_caller(stack, at))
        if (!count || (*at->module && !function_is_among(at, frames, count)))
            frames[count++] = at;
    return count;
}

/* A misused pointer is known by its map, since its store may be learned only later. */
static const struct locations *stack_of_site(const struct located *located)
{
    const struct locations *stacks = located->stacks;
    bool misused = located->finding->access_kind != ACCESS_CALL && !stacks[STACK_GPU_USE].count;
    return misused && stacks[STACK_MAP].count ? &stacks[STACK_MAP] : identity_call(located);
}

static const struct locations *stack_of_creation(const struct located *located)
{
    static const struct locations none;
    return identity_has_buffer(located) ? &located->stacks[STACK_CREATION] : &none;
}

/* A string that grows, and whose hash can be read on the way. */
struct key {
    FILE *stream;
    char *bytes;
    size_t size;
};

static void key_open(struct key *key)
{
    key->stream = memory_check(open_memstream(&key->bytes, &key->size));
}

static char *key_close(struct key *key)
{
    fclose(key->stream);
    return memory_check(key->bytes);
}

static uint64_t key_hash(struct key *key, size_t from)
{
    if (fflush(key->stream) != 0)
        memory_exhausted();
    return string_hash(key->bytes + from);
}

static void key_add_place(struct key *key, const struct location *at)
{
    if (at && at->file && at->line)
        fprintf(key->stream, "%010u:%010u %s", at->line, at->column, at->file);
    else if (at)
        fprintf(key->stream, "%016" PRIx64 " %s", at->offset, at->module_path ? at->module_path : at->module);
    fputc('\t', key->stream);
}

static void key_add_without_numbers(struct key *key, const char *text)
{
    while (*text) {
        size_t number = identity_number(text);
        fputc(number ? '0' : *text, key->stream);
        text += number ? number : 1;
    }
    fputc('\n', key->stream);
}

/* Makes a link of what was added since `*from`. */
static void chain_add(struct chain *chain, struct key *key, size_t *from)
{
    uint64_t hash = key_hash(key, *from) + 31 * (chain->count ? chain->hashes[chain->count - 1] : 0);
    chain->hashes = array_grow(chain->hashes, chain->count, sizeof hash);
    chain->hashes[chain->count++] = hash;
    *from = key->size;
}

/* `name` is the first link, unless it is NULL. */
static struct chain key_add_chain(struct key *key, const char *name, const struct location **frames,
                                  size_t count)
{
    struct chain chain = {0};
    fputc('\n', key->stream);
    fflush(key->stream);
    size_t from = key->size;
    if (name) {
        fprintf(key->stream, "%s\t", name);
        chain_add(&chain, key, &from);
    }
    for (size_t i = 0; i < count; i++) {
        key_add_place(key, frames[i]);
        chain_add(&chain, key, &from);
    }
    return chain;
}

static struct chain key_add_stack(struct key *key, const struct locations *stack)
{
    const struct location *frames[MAX_CHAIN];
    return key_add_chain(key, NULL, frames, identity_frames(stack, frames));
}

/* A loop that fills a buffer has many stores, some in inlined helpers, so only the function counts. */
static struct chain key_add_writer(struct key *key, const struct located *located)
{
    const struct location *frames[MAX_CHAIN];
    if (located->finding->access_kind == ACCESS_CALL)
        return key_add_stack(key, &located->stacks[STACK_GPU_USE]);
    size_t count =
        located->finding->access_exact ? identity_frames(&located->stacks[STACK_ACCESS], frames) : 0;
    if (!count)
        return key_add_chain(key, NULL, frames, 0);
    size_t first = 0;
    while (first + 1 < count && frames[first]->inlined)
        first++;
    const char *name = frames[first]->function ? frames[first]->function : frames[first]->module;
    return key_add_chain(key, name, frames + first + 1, count - first - 1);
}

/* Stored fingerprints depend on these two. */
static void identity_set_kind(struct identity *identity, const struct located *located)
{
    const struct locations sites[] = {*stack_of_site(located), *stack_of_creation(located)};
    struct key kind, lines;
    key_open(&kind);
    key_open(&lines);
    fprintf(kind.stream, "%s\n%s", rules[located->finding->rule].id, located->finding->call);
    for (size_t i = 0; i < COUNT_OF(sites); i++) {
        const struct location *at = locations_blame(&sites[i]);
        fputc('\n', lines.stream);
        if (!at)
            continue;
        char *function = identity_function(at);
        fprintf(kind.stream, "\n%s@%s", function ? function : "", identity_file(at));
        free(function);
        do
            key_add_place(&lines, at);
        while (at++->inlined && at < sites[i].items + sites[i].count);
    }
    identity->kind = key_close(&kind);
    identity->lines = key_close(&lines);
}

/* A race is mended at its fence and wait, or for want of those where its buffer is made. Anything else is
 * mended at its call, or at the caller if that is a wrapper. */
static uint64_t group_hash(const struct located *located)
{
    const struct finding *finding = located->finding;
    const struct locations *stacks = located->stacks, *site = stack_of_site(located);
    struct key key;
    key_open(&key);
    fprintf(key.stream, "%s\n", causes[finding->cause].id);
    key_add_without_numbers(&key, located_fix(located));
    if (finding->cause == CAUSE_NONE) {
        fputs(rules[finding->rule].id, key.stream);
        key_add_without_numbers(&key, located->why ? located->why : finding->detail);
        fputs(finding->shader, key.stream);
        key_add_place(&key, locations_blame(site));
        key_add_place(&key, locations_caller(site, locations_blame(site)));
        key_add_place(&key, locations_blame(&stacks[STACK_RELATED]));
        if (finding->access_kind != ACCESS_CALL)
            key_add_place(&key, locations_blame(&stacks[STACK_ACCESS]));
        else
            key_add_place(
                &key, locations_caller(&stacks[STACK_CREATION], locations_blame(stack_of_creation(located))));
    } else if (stacks[STACK_FENCE].count || stacks[STACK_WAIT].count) {
        /* One wait may be meant to cover the fences of several passes. */
        key_add_place(&key, locations_blame(&stacks[STACK_WAIT]));
        key_add_place(
            &key,
            locations_blame(&stacks[stacks[STACK_WAITED_FENCE].count ? STACK_WAITED_FENCE : STACK_FENCE]));
    } else {
        key_add_place(&key, locations_blame(stacks[STACK_CREATION].count ? &stacks[STACK_CREATION] : site));
    }
    uint64_t hash = key_hash(&key, 0);
    free(key_close(&key));
    return hash;
}

static void key_add_places(struct key *key, const struct locations *stack)
{
    const struct location *frames[MAX_CHAIN];
    for (size_t i = 0, count = identity_frames(stack, frames); i < count; i++)
        key_add_place(key, frames[i]);
    fputc('\n', key->stream);
}

/* These are mended where the bytes were stored or left out, for all the commands that come to use them. */
static uint64_t source_hash(const struct located *located)
{
    const struct finding *finding = located->finding;
    const struct locations *stacks = located->stacks;
    enum rule rule =
        finding->rule == RULE_MAYBE_MISSING_SHADER_BARRIER ? RULE_MISSING_SHADER_BARRIER : finding->rule;
    bool by_store = rule == RULE_MISSING_SHADER_BARRIER || rule == RULE_UNSYNCHRONIZED_CONTEXTS;
    bool by_deletion = finding->access_kind == ACCESS_CALL && stacks[STACK_DELETION].count &&
                       (rule == RULE_STALE_ATTACHMENT || !finding->buffer_name);
    bool by_buffer = rule == RULE_MISSING_FLUSH || rule == RULE_NONPORTABLE_FLUSH ||
                     rule == RULE_MISSING_BARRIER || rule == RULE_USE_WHILE_MAPPED ||
                     rule == RULE_UNDEFINED_CONTENTS;
    if (!by_store && !by_deletion && !by_buffer && rule != RULE_BINDING_TOO_SMALL)
        return 0;
    struct key key;
    key_open(&key);
    if (by_deletion) {
        key_add_places(&key, &stacks[STACK_DELETION]);
    } else if (by_store) {
        fputs(rules[rule].id, key.stream);
        key_add_places(&key, &stacks[STACK_RELATED]);
    } else {
        fprintf(key.stream, "%s %u %s\n", rules[rule].id, finding->buffer_name, finding->label);
        key_add_places(&key, &stacks[STACK_CREATION]);
        key_add_places(&key, &stacks[STACK_MAP]);
        key_add_places(&key, &stacks[STACK_RELATED]);
        if (rule == RULE_BINDING_TOO_SMALL)
            fputs(located->why ? located->why : finding->detail, key.stream);
        else if (rule == RULE_UNDEFINED_CONTENTS) /* one buffer may hold many meshes */
            fprintf(key.stream, "%" PRIu64, finding->offset);
    }
    uint64_t hash = key_hash(&key, 0);
    free(key_close(&key));
    return hash;
}

struct identity identity_make(const struct located *located, unsigned variant)
{
    const struct finding *finding = located->finding;
    struct identity identity = {.group = group_hash(located), .source = source_hash(located)};
    struct key key;
    identity_set_kind(&identity, located);
    key_open(&key);
    fprintf(key.stream, "%s\n%s\n", rules[finding->rule].id, finding->call);
    key_add_place(&key, locations_blame(stack_of_site(located)));
    key_add_without_numbers(&key, identity_has_buffer(located) ? finding->label : "");
    fprintf(key.stream, "%s\n%u", causes[finding->cause].id, variant);
    identity.base = key_hash(&key, 0);
    identity.chains[CHAIN_CALL] = key_add_stack(&key, stack_of_site(located));
    identity.chains[CHAIN_CREATION] = key_add_stack(&key, stack_of_creation(located));
    identity.chains[CHAIN_SHADER] = key_add_chain(&key, *finding->shader ? finding->shader : NULL, NULL, 0);
    identity.chains[CHAIN_RELATED] = key_add_stack(&key, &located->stacks[STACK_RELATED]);
    identity.chains[CHAIN_WRITER] = key_add_writer(&key, located);
    identity.key = key_close(&key);
    return identity;
}

void identity_free(struct identity *identity)
{
    free(identity->key);
    free(identity->kind);
    free(identity->lines);
    for (size_t i = 0; i < CHAIN_COUNT; i++)
        free(identity->chains[i].hashes);
}

/* A finding's writer is worth more to its reader than any callers. */
size_t identity_depth(const struct identity *identity)
{
    size_t depth = identity->chains[CHAIN_WRITER].count ? CHAIN_COUNT * MAX_CHAIN : 0;
    for (size_t i = 0; i < CHAIN_COUNT; i++)
        depth += identity->chains[i].count;
    return depth;
}

bool chains_join(struct chain known[CHAIN_COUNT], const struct chain chains[CHAIN_COUNT])
{
    for (size_t i = 0; i < CHAIN_COUNT; i++) {
        size_t shared = known[i].count < chains[i].count ? known[i].count : chains[i].count;
        if (shared && known[i].hashes[shared - 1] != chains[i].hashes[shared - 1])
            return false;
    }
    for (size_t i = 0; i < CHAIN_COUNT; i++)
        if (chains[i].count > known[i].count)
            known[i] = chains[i];
    return true;
}
