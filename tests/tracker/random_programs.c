/* Random programs, judged by the model. A program is correct
 * but for at most one write, since later occurrences of a finding do not change its range. */
#include "tests/tracker/model.h"
#include "tests/tracker/suites.h"
#include "tracker/command/pixels.h"
#include <stdio.h>
#include <stdlib.h>

enum { FENCES = 8, CALLS = 120, SEEDS = 1000 };
enum { MESH = 48, MAX_INDICES = 320, INDEX_BYTES = 1024, RESTART = 0xffff, LONGEST_RANGE = 4 * SMALL_PAGE };

enum style { COHERENT_MAP, READABLE_MAP, FLUSHED_MAP, READ_ONLY_MAP, SHORT_MAPS, STYLES };

static const GLbitfield storage_flags[STYLES] = {STREAMING, STREAMING | READ, WRITE | PERSISTENT,
                                                 READ | PERSISTENT | COHERENT, 0};

/* A position of `floats` floats, and where `color` is not 0, three more at that offset. */
struct layout {
    uint32_t stride, floats, color;
};
static const struct layout layouts[] = {{16, 4, 0},  {16, 4, 0}, {24, 3, 12},
                                        {32, 2, 16}, {20, 3, 0}, {8, 4, 0}};

struct issue {
    const struct layout *layout;
    struct draw draw;
    GLuint elements;
    unsigned site;
};

static struct {
    enum style style;
    struct context *contexts[CONTEXTS];
    struct {
        uintptr_t handle;
        struct clock clock;
    } fences[FENCES];
    struct issue last, bound[CONTEXTS];
    uint8_t *mapped;

    bool may_race;
} run;

static bool verbose;
#define LOG(...) (verbose ? (void)fprintf(stderr, __VA_ARGS__) : (void)0)

static void mark_vertex(const struct layout *layout, size_t vertex)
{
    model_use(vertex * layout->stride, (size_t)4 * layout->floats);
    model_use(vertex * layout->stride + layout->color, layout->color ? 12 : 0);
}

static uint32_t vertex_limit(const struct layout *layout)
{
    return (SIZE - 32) / layout->stride;
}

static struct range random_range(void)
{
    static const uint32_t longest[] = {1, 8, 100, LONGEST_RANGE};
    uint32_t size = 1 + random_below(longest[random_below(COUNT_OF(longest))]);
    uint32_t begin = random_below(SIZE - size + 1);
    return (struct range){begin, begin + size};
}

/* Stores `data`, or else changes each byte, in the way of this program's style. */
static void write_bytes(struct range range, const void *data, GLbitfield short_access)
{
    struct range mapped = {0, SIZE};
    GLbitfield access = run.style == FLUSHED_MAP ? EXPLICIT : 0;
    uint8_t *pointer = run.mapped;
    if (run.style == READ_ONLY_MAP)
        return;
    if (run.style == SHORT_MAPS) {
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
    if (run.style == SHORT_MAPS)
        gl_unmap(RING);
}

/* Writes as much of a random range as is free; often it ends at the very edge of a use. */
static void write_correctly(void)
{
    struct range range = model_first_free(random_range());
    if (!range_empty(range))
        write_bytes(range, NULL, UNSYNCHRONIZED);
}

static void read_correctly(void)
{
    uint8_t bytes[LONGEST_RANGE];
    struct range range = model_first_free(random_range());
    if (storage_flags[run.style] & READ) {
        LOG("read %d..%d\n", (int)range.begin, (int)range.end);
        fake_load(BY_PROGRAM, bytes, run.mapped + range.begin, range_size(range));
    }
}

static void write_anywhere(void)
{
    struct range range = random_range();
    if (!run.may_race || model_is_free(range))
        return;
    model_race(range);
    run.may_race = false;
    LOG("RACE: ");
    write_bytes(range, NULL, UNSYNCHRONIZED);
}

static void write_synchronized(void)
{
    struct range range = random_range();
    bool partial = random_below(4);
    if (run.style != SHORT_MAPS)
        return;
    model_clear(partial ? range : (struct range){0, SIZE});
    write_bytes(range, NULL, partial ? GL_MAP_INVALIDATE_RANGE_BIT : 0);
}

/* Leaves out a command that would fetch past the end. */
static void issue(struct issue command)
{
    const struct draw *draw = &command.draw;
    const struct layout *layout = command.layout;
    uint16_t indices[MAX_INDICES] = {0};
    if (draw->index_type) {
        fake_load(BY_DRIVER, indices, gl_stores[command.elements] + draw->indices,
                  sizeof *indices * draw->count);
        for (GLsizei i = 0; i < draw->count; i++)
            if (indices[i] != RESTART && (uint32_t)draw->first + indices[i] >= vertex_limit(layout))
                return;
        if (command.elements == RING)
            model_use(draw->indices, sizeof *indices * draw->count);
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
    struct issue *bound = &run.bound[model.current];
    if (bound->layout != layout || bound->elements != command.elements) {
        gl_array(SLOT_POSITION, RING, layout->floats, layout->stride, 0);
        gl_array(SLOT_COLOR, RING, 3, layout->stride, layout->color);
        vertex_array_enable(context->vertex_array, SLOT_COLOR, layout->color);
        gl_bind(GL_ELEMENT_ARRAY_BUFFER, command.elements);
        *bound = command;
    }
    gl_draw(*draw, SITE(command.site));
    run.last = command;
}

static struct issue random_command(uint32_t most)
{
    const struct layout *layout = &layouts[random_below(COUNT_OF(layouts))];
    return (struct issue){layout,
                          {.first = random_below(vertex_limit(layout)), .count = 1 + random_below(most)},
                          .site = 1 + random_below(2)};
}

static void draw_arrays(void)
{
    issue(random_command(random_below(3) ? 6 : 80));
}

/* The indices lie in the ring itself, or in a buffer that is never mapped. Some fill a page. */
static void draw_indexed(void)
{
    struct issue command = random_command(random_below(3) ? MESH : MAX_INDICES);
    struct draw *draw = &command.draw;
    uint16_t indices[MAX_INDICES];
    size_t size = sizeof *indices * draw->count;
    bool every_vertex = random_below(2);
    for (GLsizei i = 0; i < draw->count; i++)
        indices[i] = every_vertex ? (uint32_t)i % MESH : random_below(8) ? random_below(MESH) : RESTART;
    command.elements = random_below(2) ? RING : SECOND;
    draw->index_type = GL_UNSIGNED_SHORT;
    draw->indices = random_below((command.elements == RING ? SIZE : INDEX_BYTES) - size) & ~1U;
    if (command.elements == SECOND)
        gl_upload(SECOND, draw->indices, indices, size);
    else if (model_is_free((struct range){draw->indices, draw->indices + size}))
        write_bytes((struct range){draw->indices, draw->indices + size}, indices, UNSYNCHRONIZED);
    issue(command);
}

static void draw_again(void)
{
    if (run.last.layout)
        issue(run.last);
}

/* A run of draws from one call site, each beyond the last. */
static void draw_appended(void)
{
    uint32_t gap = random_below(2) ? random_below(4) : 0;
    for (uint32_t left = run.last.layout ? 1 + random_below(8) : 0; left--;) {
        struct issue command = run.last;
        command.draw.first += command.draw.count + gap;
        if (!command.draw.index_type && !random_below(4))
            command.draw.count = 1 + random_below(12);
        issue(command);
    }
}

/* Two call sites take turns, and the one that draws first has the later vertices. */
static void draw_interleaved(void)
{
    struct issue front = random_command(6), back = front;
    back.site = 3;
    for (uint32_t left = 1 + random_below(6); left--;) {
        back.draw.first = front.draw.first + front.draw.count + random_below(2);
        issue(back);
        issue(front);
        front.draw.first = back.draw.first + back.draw.count;
    }
}

static void copy(void)
{
    struct range from = random_range();
    size_t size = range_size(from), to = random_below(SIZE - size + 1);
    bool within = random_below(2) && !range_overlaps(from, (struct range){to, to + size});
    LOG("copy %d..%d to %zu of %s\n", (int)from.begin, (int)from.end, to, within ? "the ring" : "another");
    model_use(from.begin, size);
    model_use(to, within ? size : 0);
    gl_copy(RING, within ? RING : THIRD, from.begin, to, size);
}

static void upload(void)
{
    uint8_t data[LONGEST_RANGE];
    struct range range = random_range();
    memset(data, random_below(256), sizeof data);
    LOG("upload %d..%d\n", (int)range.begin, (int)range.end);
    model_use(range.begin, range_size(range));
    gl_upload(RING, range.begin, data, range_size(range));
}

/* Rows of bytes with gaps between them, which a pack fills and an unpack reads. */
static void transfer_rows(void)
{
    uint8_t row[2 * SMALL_PAGE];
    uint32_t width = 1 + random_below(random_below(4) ? 16 : sizeof row), height = 1 + random_below(4);
    size_t stride = width + random_below(40), offset = random_below(SIZE - stride * height);
    struct pixels pixels = {random_below(2),         2, width, height, 1, GL_RED, GL_UNSIGNED_BYTE,
                            .offset = (void *)offset};
    LOG("%s %u rows of %u at %zu, %zu apart\n", pixels.pack ? "pack" : "unpack", height, width, offset,
        stride);
    memset(row, random_below(256), width);
    context->client->pack = context->client->unpack =
        (struct pixel_store){.alignment = 1, .row_length = stride};
    gl_bind(pixels.pack ? GL_PIXEL_PACK_BUFFER : GL_PIXEL_UNPACK_BUFFER, RING);
    TRACK(pixels_transfer(context, &pixels, HERE));
    for (size_t i = 0; i < height; i++) {
        model_use(offset + i * stride, width);
        if (pixels.pack)
            fake_store(BY_DRIVER, gl_stores[RING] + offset + i * stride, row, width);
    }
    gl_after_command();
}

static void map_ring(GLbitfield extra)
{
    run.mapped = gl_map(RING, 0, SIZE,
                        storage_flags[run.style] | extra | (run.style == FLUSHED_MAP ? EXPLICIT : 0), HERE);
}

/* Orphans a mutable store, and maps a persistent one again, which a readable map cannot do unsynchronized. */
static void start_over(void)
{
    if (random_below(3))
        return;
    bool keeps = (run.style == COHERENT_MAP || run.style == FLUSHED_MAP) && random_below(4);
    LOG("start over%s\n", keeps ? ", unsynchronized" : "");
    if (!keeps)
        model_clear((struct range){0, SIZE});
    if (run.style == SHORT_MAPS) {
        TRACK(storage_mutable(context, NAMED(RING), SIZE, gl_stores[RING], GL_STREAM_DRAW, HERE));
    } else {
        gl_unmap(RING);
        map_ring(keeps ? UNSYNCHRONIZED : 0);
    }
}

static void place_fence(void)
{
    unsigned slot = random_below(FENCES);
    LOG("fence %u\n", slot);
    if (run.fences[slot].handle)
        gl_delete_fence(run.fences[slot].handle);
    run.fences[slot].handle = gl_fence(HERE);
    run.fences[slot].clock = model.issued[model.current];
}

static void wait_for_fence(void)
{
    enum { SERVER, TIMES_OUT };
    unsigned slot = random_below(FENCES), kind = random_below(4);
    uintptr_t handle = run.fences[slot].handle;
    if (!handle)
        return;
    LOG("wait on %u: %s\n", slot, kind == SERVER ? "server" : kind == TIMES_OUT ? "timeout" : "signalled");
    if (kind == SERVER) {
        gl_server_wait(handle, HERE);
        clock_merge(&model.issued[model.current], run.fences[slot].clock);
    } else if (gl_wait(handle, kind != TIMES_OUT, HERE)) {
        clock_merge(&model.proven, run.fences[slot].clock);
    }
}

static void finish(void)
{
    LOG("finish\n");
    gl_finish();
    clock_merge(&model.proven, model.issued[model.current]);
}

static void switch_context(void)
{
    model.current = random_below(CONTEXTS);
    context = run.contexts[model.current];
    LOG("context %u\n", model.current);
}

static void (*const actions[])(void) = {
    write_correctly,  write_correctly,
    write_correctly,  write_correctly,
    write_anywhere,   write_synchronized,
    draw_arrays,      draw_arrays,
    draw_indexed,     draw_indexed,
    draw_again,       draw_appended,
    draw_interleaved, copy,
    place_fence,      place_fence,
    wait_for_fence,   wait_for_fence,
    wait_for_fence,   finish,
    switch_context,   gl_swap,
    upload,           transfer_rows,
    start_over,       read_correctly,
};

static void begin_program(enum style style, bool no_traps)
{
    memset(&model, 0, sizeof model);
    memset(&run, 0, sizeof run);
    run.style = style;
    fake_begin(SMALL_PAGE);
    host_checks.no_traps = no_traps;
    host_checks.serialize = !random_below(8);
    host_checks.slow_gpu = !random_below(8);
    bool software = random_below(2);
    for (size_t i = CONTEXTS; i--;) {
        context = run.contexts[i] = context_create(context ? context->group : NULL);
        context->client->fixed_restart = true;
        context->traits.software = software;
    }
    if (!random_below(4)) /* as after a long run */
        context->group->memory->budget.traps = context->group->memory->budget.bytes = 0;
    gl_buffer(RING, SIZE, style == SHORT_MAPS ? 0 : storage_flags[style] | GL_DYNAMIC_STORAGE_BIT,
              (size_t)64 * random_below(4));
    gl_buffer(SECOND, INDEX_BYTES, 0, 0);
    gl_buffer(THIRD, SIZE, 0, 0);
    if (style != SHORT_MAPS)
        map_ring(0);
}

static bool run_program(unsigned seed, enum style style, bool no_traps)
{
    random_seed(seed);
    begin_program(style, no_traps);
    fake.refuse_steps = seed % 2; /* a correct program must then take no fault */
    unsigned race_from = seed % 2 && style != READ_ONLY_MAP ? random_below(CALLS / 2) : CALLS;
    for (unsigned call = 0; call < CALLS; call++) {
        run.may_race |= call == race_from;
        actions[random_below(COUNT_OF(actions))]();
    }
    context = run.contexts[0];
    TRACK(group_conclude(context->group));
    bool found = model_judge(seed);
    gl_destroy(run.contexts[1]);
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
    ck_assert_msg(only || _i / 2 == READ_ONLY_MAP || found > seeds / 4, "only %u programs raced", found);
}

void add_model_tests(Suite *suite)
{
    tcase_add_loop_test(gl_test_case(suite, "model"), agrees_with_the_model, 0, 2 * STYLES);
}
