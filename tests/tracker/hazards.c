/* Random dispatches, draws, copies, barriers and fences in two contexts. After each, the findings about
 * barriers, contexts and undefined contents must be those of a naive model that follows every byte. */
#include "tests/tracker/suites.h"
#include "tracker/state/watch.h"

enum { SIZE = 512, CONTEXTS = 2, CALLS = 150, SEEDS = 400, BITS = 16, ANY_BARRIER = 0xffff };

static struct model {
    unsigned current;
    struct context *contexts[CONTEXTS];
    uint32_t now, barriers[CONTEXTS][BITS], proven[CONTEXTS];
    uint32_t awaited[CONTEXTS]; /* how far each has waited for the other */
    struct byte {
        uint32_t stored[CONTEXTS][2], changed[CONTEXTS][2]; /* by whether it was atomic */
        bool undefined;
    } bytes[SIZE];
    bool lacks_barrier, lacks_wait, lacks_contents; /* the latest command */
} model;

static uint32_t latest_barrier(GLbitfield bits)
{
    uint32_t latest = model.proven[model.current];
    FOR_EACH_BIT (bit, bits)
        latest = greater(latest, model.barriers[model.current][bit]);
    return latest;
}

static void model_use(size_t offset, GLbitfield bits, bool atomic, bool consumes)
{
    const struct byte *byte = &model.bytes[offset];
    unsigned other = !model.current;
    for (int kind = 0; kind <= !atomic; kind++) {
        model.lacks_barrier |= byte->stored[model.current][kind] > latest_barrier(bits);
        model.lacks_wait |=
            byte->changed[other][kind] > greater(model.proven[other], model.awaited[model.current]);
    }
    model.lacks_contents |= consumes && byte->undefined;
}

static void model_overwrite(size_t offset, bool undefined)
{
    struct byte *byte = &model.bytes[offset];
    memset(byte->stored, 0, sizeof byte->stored);
    byte->changed[model.current][false] = model.now;
    byte->undefined = undefined;
}

static struct range random_range(void)
{
    uint32_t size = 1 + random_below(1 + random_below(SIZE / 4)), begin = random_below(SIZE - size);
    return (struct range){begin, begin + size};
}

static void describe_program(struct group *group, struct program *program)
{
    program->stages = GL_COMPUTE_SHADER_BIT;
    program_add_resource(group, program,
                         (struct resource){ROLE_STORAGE, GL_COMPUTE_SHADER_BIT,
                                           RESOURCE_READS | RESOURCE_STORES | RESOURCE_ATOMICS,
                                           .needs_watch = true},
                         "Items", NULL, 0);
}

/* One member of some elements of an array. */
static void dispatch(void)
{
    uint8_t mask[] = {random_below(256) | 1, random_below(256)};
    uint32_t stride = 4 << random_below(3), count = 1 + random_below(sizeof mask * 8);
    struct touch touch = {.uses = 1 << random_below(3),
                          .offset = 4 * random_below(SIZE / 8),
                          .stride = stride,
                          .width = random_below(2) ? stride : 4,
                          .count = count,
                          .mask = random_below(2) ? mask : NULL,
                          .exact = true};
    bool atomic = touch.uses == RESOURCE_ATOMICS, reads = touch.uses == RESOURCE_READS;
    for (size_t at = 0; at < (count - 1) * stride + touch.width; at++) {
        struct byte *byte = &model.bytes[touch.offset + at];
        size_t element = at / stride;
        if (at % stride >= touch.width || (touch.mask && !(mask[element / 8] >> element % 8 & 1))) {
            byte->undefined &= reads; /* a store is taken to define the gaps that it leaves */
            continue;
        }
        model_use(touch.offset + at,
                  touch.uses == RESOURCE_STORES ? ANY_BARRIER : GL_SHADER_STORAGE_BARRIER_BIT, atomic,
                  reads || atomic);
        byte->undefined &= reads;
        if (!reads)
            byte->stored[model.current][atomic] = byte->changed[model.current][atomic] = model.now;
    }
    fake.touch = &touch;
    TRACK(program_use(context, 1));
    COMMAND(draw_shaders(context, GL_COMPUTE_SHADER_BIT, SITE(1)));
    TRACK(program_use(context, 0));
}

static void draw(void)
{
    uint32_t stride = 4 * (1 + random_below(6)), offset = 4 * random_below(SIZE / 8),
             count = 1 + random_below(8);
    for (size_t vertex = offset; vertex < offset + (size_t)count * stride; vertex += stride) {
        bool whole = true; /* only an attribute of which nothing was written counts */
        for (size_t at = vertex; at < vertex + sizeof(float); at++) {
            model_use(at, GL_VERTEX_ATTRIB_ARRAY_BARRIER_BIT, false, false);
            whole &= model.bytes[at].undefined;
        }
        model.lacks_contents |= whole;
    }
    gl_array(SLOT_POSITION, RING, 1, stride, offset);
    gl_draw((struct draw){.count = count}, SITE(1));
}

static void copy(void)
{
    struct range from = random_range();
    size_t size = range_size(from), to = random_below(SIZE - size);
    if (range_overlaps(from, (struct range){to, to + size}))
        return;
    for (size_t i = 0; i < size; i++) {
        model_use(from.begin + i, GL_BUFFER_UPDATE_BARRIER_BIT, false, false);
        model_use(to + i, GL_BUFFER_UPDATE_BARRIER_BIT, false, false);
        model_overwrite(to + i, model.bytes[from.begin + i].undefined);
    }
    COMMAND(transfer_copy(context, NAMED(RING), NAMED(RING), from.begin, to, size, SITE(1)));
}

static void clear(void)
{
    struct range range = random_range();
    for (size_t at = range.begin; at < range.end; at++) {
        model_use(at, GL_BUFFER_UPDATE_BARRIER_BIT, false, false);
        model_overwrite(at, false);
    }
    COMMAND(transfer_clear(context, NAMED(RING), GL_R8, range.begin, range_size(range), SITE(1)));
}

static void invalidate(void)
{
    struct range range = random_range();
    for (size_t at = range.begin; at < range.end; at++)
        model.bytes[at] = (struct byte){.undefined = true};
    TRACK(transfer_invalidate(context, RING, range.begin, range_size(range), SITE(1)));
}

static void barrier(void)
{
    GLbitfield bits = random_below(1U << BITS);
    bits &= random_below(1U << BITS);
    FOR_EACH_BIT (bit, bits)
        model.barriers[model.current][bit] = model.now;
    TRACK(context_barrier(context, bits, false));
}

static void finish(void)
{
    unsigned other = !model.current;
    model.proven[model.current] = model.now;
    model.proven[other] = greater(model.proven[other], model.awaited[model.current]);
    gl_finish();
}

static void switch_context(void)
{
    uintptr_t fence = gl_fence(SITE(1));
    context = model.contexts[model.current = !model.current];
    if (random_below(2)) {
        model.awaited[model.current] = model.now;
        gl_server_wait(fence, SITE(1));
    }
    gl_delete_fence(fence);
}

static void (*const actions[])(void) = {dispatch,   dispatch, dispatch, dispatch, dispatch,
                                        draw,       draw,     draw,     copy,     clear,
                                        invalidate, barrier,  barrier,  finish,   switch_context};

static uint64_t occurrences(enum rule rule)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < fake.finding_count; i++)
        sum += fake.findings[i].rule == rule ? fake.counts[i] : 0;
    return sum;
}

static void begin_program(void)
{
    gl_end();
    gl_begin();
    model = (struct model){.contexts = {context, context_create(context->group)}};
    host_checks.thorough = true;
    fake.inspect = describe_program;
    TRACK(program_linked(context, 1, GL_COMPUTE_SHADER_BIT));
    gl_buffer(RING, SIZE, 0, 0);
    gl_finish();
    for (size_t i = CONTEXTS; i--;) {
        context = model.contexts[i];
        TRACK(buffer_bind_range(context, GL_SHADER_STORAGE_BUFFER, 0, RING, 0, WHOLE_BUFFER, HERE));
    }
}

START_TEST(agrees_with_the_model)
{
    static const enum rule judged[] = {RULE_MISSING_SHADER_BARRIER, RULE_UNSYNCHRONIZED_CONTEXTS,
                                       RULE_UNDEFINED_CONTENTS};
    uint64_t totals[COUNT_OF(judged)] = {0};
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        uint64_t expected[COUNT_OF(judged)] = {0}, all = 0;
        random_seed(seed);
        begin_program();
        for (unsigned call = 0; call < CALLS; call++) {
            unsigned action = random_below(COUNT_OF(actions));
            model.now++;
            model.lacks_barrier = model.lacks_wait = model.lacks_contents = false;
            actions[action]();
            const bool lacks[] = {model.lacks_barrier, model.lacks_wait, model.lacks_contents};
            for (size_t i = 0; i < COUNT_OF(judged); i++) {
                REQUIRE(occurrences(judged[i]) == (expected[i] += lacks[i]),
                        "seed %u, call %u, action %u: %s %s", seed, call, action,
                        lacks[i] ? "missed" : "false", rules[judged[i]].id);
                totals[i] += lacks[i];
                all += lacks[i];
            }
            REQUIRE(fake.occurrences == all, "seed %u, call %u: another rule was reported", seed, call);
        }
        context = model.contexts[0];
        gl_destroy(model.contexts[1]);
    }
    for (size_t i = 0; i < COUNT_OF(judged); i++)
        ck_assert_uint_gt(totals[i], SEEDS);
}

void add_hazard_tests(Suite *suite)
{
    tcase_add_test(gl_test_case(suite, "hazards"), agrees_with_the_model);
}
