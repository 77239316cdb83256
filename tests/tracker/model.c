/* Random programs, judged by a model that keeps one number for each byte and context. A program is correct
 * but for at most one write, since later occurrences of a finding do not change its range. */
#include "tests/tracker/suites.h"
#include <stdio.h>
#include <stdlib.h>

enum { SMALL_PAGE = 256, SIZE = 24 * SMALL_PAGE, CONTEXTS = 2, FENCES = 8, CALLS = 120, SEEDS = 250 };
enum { MAX_INDICES = 48, INDEX_BYTES = 512, RESTART = 0xffff };

enum style { COHERENT_MAP, READABLE_MAP, FLUSHED_MAP, SHORT_MAPS, STYLES };

/* For each context, the number of the last command that something covers. */
struct clock {
    uint32_t commands[CONTEXTS];
};

/* A position of `floats` floats, and where `color` is not 0, three more at that offset. */
struct layout {
    uint32_t stride, floats, color;
};
static const struct layout layouts[] = {{16, 4, 0},  {16, 4, 0}, {24, 3, 12},
                                        {32, 2, 16}, {20, 3, 0}, {8, 4, 0}};

struct command {
    const struct layout *layout;
    struct draw draw;
    GLuint elements;
    unsigned site;
};

static struct {
    enum style style;
    struct context *contexts[CONTEXTS];
    unsigned current;
    struct clock issued[CONTEXTS], proven;
    struct clock last_use[SIZE];
    struct {
        uintptr_t handle;
        struct clock clock;
    } fences[FENCES];
    struct command last;
    uint8_t *mapped;

    bool may_race;
    struct range race; /* the racing write */
    bool raced[SIZE];
} model;

static bool verbose;
#define LOG(...) (verbose ? (void)fprintf(stderr, __VA_ARGS__) : (void)0)

static void merge(struct clock *into, struct clock other)
{
    for (size_t i = 0; i < CONTEXTS; i++)
        into->commands[i] = greater(into->commands[i], other.commands[i]);
}

static bool is_in_flight(size_t byte)
{
    for (size_t i = 0; i < CONTEXTS; i++)
        if (model.last_use[byte].commands[i] > model.proven.commands[i])
            return true;
    return false;
}

static size_t free_bytes(size_t offset, size_t most)
{
    size_t count = 0;
    while (count < most && !is_in_flight(offset + count))
        count++;
    return count;
}

static void mark(size_t offset, size_t size)
{
    uint32_t number = ++model.issued[model.current].commands[model.current];
    for (size_t byte = offset; byte < offset + size; byte++)
        model.last_use[byte].commands[model.current] = number;
}

static void mark_vertex(const struct layout *layout, size_t vertex)
{
    mark(vertex * layout->stride, (size_t)4 * layout->floats);
    mark(vertex * layout->stride + layout->color, layout->color ? 12 : 0);
}

static uint32_t vertex_limit(const struct layout *layout)
{
    return (SIZE - 32) / layout->stride;
}

static struct range random_range(void)
{
    static const uint32_t longest[] = {1, 8, 100, 4 * SMALL_PAGE};
    uint32_t size = 1 + random_below(longest[random_below(COUNT_OF(longest))]);
    uint32_t begin = random_below(SIZE - size + 1);
    return (struct range){begin, begin + size};
}

/* Stores `data`, or else changes each byte, in the way of this program's style. */
static void write_bytes(struct range range, const void *data, GLbitfield short_access)
{
    struct range mapped = {0, SIZE};
    GLbitfield access = model.style == FLUSHED_MAP ? EXPLICIT : 0;
    uint8_t *pointer = model.mapped;
    if (model.style == SHORT_MAPS) {
        if (short_access != UNSYNCHRONIZED || random_below(2))
            mapped = range;
        access = WRITE | short_access | (random_below(2) ? EXPLICIT : 0);
        LOG("map %d..%d access 0x%x\n", (int)mapped.begin, (int)mapped.end, access);
        pointer = gl_map(RING, mapped.begin, range_size(mapped), access, HERE);
    }
    LOG("write %d..%d\n", (int)range.begin, (int)range.end);
    fake_store(BY_PROGRAM, pointer + (range.begin - mapped.begin), data, range_size(range));
    if (access & EXPLICIT)
        gl_flush_range(RING, range.begin - mapped.begin, range_size(range));
    if (model.style == SHORT_MAPS)
        gl_unmap(RING);
}

/* Writes as much of a random range as is free; often it ends at the very edge of a use. */
static void write_correctly(void)
{
    struct range range = random_range();
    while (range.begin < range.end && is_in_flight(range.begin))
        range.begin++;
    range.end = range.begin + free_bytes(range.begin, range_size(range));
    if (!range_empty(range))
        write_bytes(range, NULL, UNSYNCHRONIZED);
}

static void write_anywhere(void)
{
    struct range range = random_range();
    if (!model.may_race || free_bytes(range.begin, range_size(range)) == range_size(range))
        return;
    for (size_t byte = range.begin; byte < range.end; byte++)
        model.raced[byte] = is_in_flight(byte);
    model.race = range;
    model.may_race = false;
    LOG("RACE: ");
    write_bytes(range, NULL, UNSYNCHRONIZED);
}

static void write_synchronized(void)
{
    struct range range = random_range();
    bool partial = random_below(4);
    if (model.style != SHORT_MAPS)
        return;
    struct range cleared = partial ? range : (struct range){0, SIZE};
    memset(model.last_use + cleared.begin, 0, range_size(cleared) * sizeof *model.last_use);
    write_bytes(range, NULL, partial ? GL_MAP_INVALIDATE_RANGE_BIT : 0);
}

/* Leaves out a command that would fetch past the end. */
static void issue(struct command command)
{
    const struct draw *draw = &command.draw;
    const struct layout *layout = command.layout;
    uint16_t indices[MAX_INDICES];
    if (draw->index_type) {
        fake_load(BY_DRIVER, indices, gl_stores[command.elements] + draw->indices,
                  sizeof *indices * draw->count);
        for (GLsizei i = 0; i < draw->count; i++)
            if (indices[i] != RESTART && (uint32_t)draw->first + indices[i] >= vertex_limit(layout))
                return;
        if (command.elements == RING)
            mark(draw->indices, sizeof *indices * draw->count);
    } else if ((uint32_t)draw->first + draw->count > vertex_limit(layout)) {
        return;
    }
    LOG("draw site %u layout %u/%u/%u first %d count %d, indices in %u at %d:", command.site, layout->stride,
        layout->floats, layout->color, draw->first, draw->count, command.elements, (int)draw->indices);
    for (GLsizei i = 0; i < draw->count; i++) {
        if (draw->index_type)
            LOG(" %u", indices[i]);
        if (!draw->index_type || indices[i] != RESTART)
            mark_vertex(layout, draw->first + (draw->index_type ? indices[i] : i));
    }
    LOG("\n");
    gl_array(SLOT_POSITION, RING, layout->floats, layout->stride, 0);
    gl_array(SLOT_COLOR, RING, 3, layout->stride, layout->color);
    vertex_array_enable(context->vertex_array, SLOT_COLOR, layout->color);
    gl_bind(GL_ELEMENT_ARRAY_BUFFER, command.elements);
    gl_draw(*draw, SITE(command.site));
    model.last = command;
}

static struct command random_command(uint32_t most)
{
    const struct layout *layout = &layouts[random_below(COUNT_OF(layouts))];
    return (struct command){layout,
                            {.first = random_below(vertex_limit(layout)), .count = 1 + random_below(most)},
                            .site = 1 + random_below(2)};
}

static void draw_arrays(void)
{
    issue(random_command(random_below(3) ? 6 : 80));
}

/* The indices lie in the ring itself, or in a buffer that is never mapped. */
static void draw_indexed(void)
{
    struct command command = random_command(MAX_INDICES);
    struct draw *draw = &command.draw;
    uint16_t indices[MAX_INDICES];
    size_t size = sizeof *indices * draw->count;
    bool every_vertex = random_below(2);
    for (GLsizei i = 0; i < draw->count; i++)
        indices[i] = every_vertex ? (uint32_t)i : random_below(8) ? random_below(MAX_INDICES) : RESTART;
    command.elements = random_below(2) ? RING : SECOND;
    draw->index_type = GL_UNSIGNED_SHORT;
    draw->indices = random_below((command.elements == RING ? SIZE : INDEX_BYTES) - size) & ~1U;
    if (command.elements == SECOND)
        gl_upload(SECOND, draw->indices, indices, size);
    else if (free_bytes(draw->indices, size) == size)
        write_bytes((struct range){draw->indices, draw->indices + size}, indices, UNSYNCHRONIZED);
    issue(command);
}

static void draw_again(void)
{
    if (model.last.layout)
        issue(model.last);
}

/* A run of draws from one call site, each beyond the last. */
static void draw_appended(void)
{
    uint32_t gap = random_below(2) ? random_below(4) : 0;
    for (uint32_t left = model.last.layout ? 1 + random_below(8) : 0; left--;) {
        struct command command = model.last;
        command.draw.first += command.draw.count + gap;
        if (!command.draw.index_type && !random_below(4))
            command.draw.count = 1 + random_below(12);
        issue(command);
    }
}

static void copy(void)
{
    struct range from = random_range();
    size_t size = range_size(from), to = random_below(SIZE - size + 1);
    bool within = random_below(2) && !range_overlaps(from, (struct range){to, to + size});
    LOG("copy %d..%d to %zu of %s\n", (int)from.begin, (int)from.end, to, within ? "the ring" : "another");
    mark(from.begin, size);
    mark(to, within ? size : 0);
    gl_copy(RING, within ? RING : THIRD, from.begin, to, size);
}

static void place_fence(void)
{
    unsigned slot = random_below(FENCES);
    LOG("fence %u\n", slot);
    if (model.fences[slot].handle)
        gl_delete_fence(model.fences[slot].handle);
    model.fences[slot].handle = gl_fence(HERE);
    model.fences[slot].clock = model.issued[model.current];
}

static void wait_for_fence(void)
{
    enum { SERVER, TIMES_OUT };
    unsigned slot = random_below(FENCES), kind = random_below(4);
    uintptr_t handle = model.fences[slot].handle;
    if (!handle)
        return;
    LOG("wait on %u: %s\n", slot, kind == SERVER ? "server" : kind == TIMES_OUT ? "timeout" : "signalled");
    if (kind == SERVER) {
        gl_server_wait(handle, HERE);
        merge(&model.issued[model.current], model.fences[slot].clock);
    } else if (gl_wait(handle, kind != TIMES_OUT, HERE)) {
        merge(&model.proven, model.fences[slot].clock);
    }
}

static void finish(void)
{
    LOG("finish\n");
    gl_finish();
    merge(&model.proven, model.issued[model.current]);
}

static void switch_context(void)
{
    model.current = random_below(CONTEXTS);
    context = model.contexts[model.current];
    LOG("context %u\n", model.current);
}

static void (*const actions[])(void) = {
    write_correctly,
    write_correctly,
    write_correctly,
    write_correctly,
    write_anywhere,
    write_synchronized,
    draw_arrays,
    draw_arrays,
    draw_indexed,
    draw_indexed,
    draw_again,
    draw_appended,
    copy,
    place_fence,
    place_fence,
    wait_for_fence,
    wait_for_fence,
    wait_for_fence,
    finish,
    switch_context,
    gl_swap,
};

static void begin_program(enum style style, bool no_traps)
{
    static const GLbitfield flags[STYLES] = {STREAMING, STREAMING | READ, WRITE | PERSISTENT, 0};
    memset(&model, 0, sizeof model);
    model.style = style;
    fake_begin(SMALL_PAGE);
    host_checks.no_traps = no_traps;
    for (size_t i = CONTEXTS; i--;) {
        context = model.contexts[i] = context_create(context ? context->group : NULL);
        context->fixed_restart = true;
    }
    gl_buffer(RING, SIZE, flags[style], (size_t)64 * random_below(4));
    gl_buffer(SECOND, INDEX_BYTES, 0, 0);
    gl_buffer(THIRD, SIZE, 0, 0);
    if (style != SHORT_MAPS)
        model.mapped = gl_map(RING, 0, SIZE, flags[style] | (style == FLUSHED_MAP ? EXPLICIT : 0), HERE);
}

static bool names_raced_byte(const struct finding *finding)
{
    for (uint64_t byte = finding->offset; byte < finding->offset + finding->length; byte++)
        if (model.raced[byte])
            return true;
    return false;
}

/* Returns whether a race was found. A miss is allowed only where coverage owns up to a gap. */
static bool judge_program(unsigned seed)
{
    for (const struct finding *finding = fake.findings; finding < fake.findings + fake.finding_count;
         finding++) {
        struct range range = {finding->offset, finding->offset + finding->length};
        REQUIRE((finding->rule == RULE_WRITE_IN_FLIGHT || finding->rule == RULE_UNFENCED_REUSE) &&
                    range_contains(model.race, range) && names_raced_byte(finding),
                "seed %u: false %s at %d..%d; the racing write is %d..%d", seed, rules[finding->rule].id,
                (int)range.begin, (int)range.end, (int)model.race.begin, (int)model.race.end);
    }
    bool races = !range_empty(model.race);
    REQUIRE(races || !fake.faults, "seed %u: a correct program met a protected page", seed);
    REQUIRE(!races || fake.finding_count || fake_unchecked_total() > fake.unchecked[UNCHECKED_READBACK],
            "seed %u: missed the write of %d..%d", seed, (int)model.race.begin, (int)model.race.end);
    return fake.finding_count;
}

static bool run_program(unsigned seed, enum style style, bool no_traps)
{
    random_state = seed * UINT64_C(0x9e3779b97f4a7c15);
    begin_program(style, no_traps);
    unsigned race_from = seed % 2 ? random_below(CALLS / 2) : CALLS;
    for (unsigned call = 0; call < CALLS; call++) {
        model.may_race |= call == race_from;
        actions[random_below(COUNT_OF(actions))]();
    }
    context = model.contexts[0];
    TRACK(group_conclude(context->group));
    bool found = judge_program(seed);
    context_destroy(model.contexts[1]);
    gl_end();
    return found;
}

static unsigned setting(const char *name, unsigned usual)
{
    const char *text = getenv(name);
    return text ? strtoul(text, NULL, 10) : usual;
}

/* MODEL_SEEDS=N tries more programs; MODEL_SEED=N runs one and prints its calls. */
START_TEST(agrees_with_the_model)
{
    unsigned only = setting("MODEL_SEED", 0), seeds = setting("MODEL_SEEDS", SEEDS), found = 0;
    gl_end();
    verbose = only;
    LOG("== case %d\n", _i);
    for (unsigned seed = only ? only : 1; seed <= (only ? only : seeds); seed++)
        found += run_program(seed, _i / 2, _i % 2);
    ck_assert_msg(only || found > seeds / 4, "only %u programs raced", found);
}

void add_model_tests(Suite *suite)
{
    tcase_add_loop_test(gl_test_case(suite, "model"), agrees_with_the_model, 0, 2 * STYLES);
}
