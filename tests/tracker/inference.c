/* Rings that are bound whole and indexed by the shader, so that only the CPU's writes show what is used. */
#include "tests/tracker/suites.h"
#include "tracker/state/program.h"

enum { MOST_SLOTS = 5, LAPS = 4, SEEDS = 60 };

static unsigned ring_uses;

static void describe_program(struct group *group, struct program *program)
{
    struct resource ring = {.role = ROLE_STORAGE, .stages = ALL_STAGES, .uses = ring_uses};
    program_add_resource(group, program, ring, "Ring", NULL, 0);
}

static void use_program(bool readonly)
{
    ring_uses = RESOURCE_READS | (readonly ? 0 : RESOURCE_STORES | RESOURCE_ASSUMED);
    fake.inspect = describe_program;
    TRACK(program_linked(context, 1, GL_VERTEX_SHADER_BIT));
    TRACK(program_use(context, 1));
}

/* Maps RING and binds all of it for a shader, which alone reads it. */
static uint8_t *indexed_ring(size_t size, GLbitfield flags, bool readonly)
{
    uint8_t *ring = gl_ring(size, flags);
    vertex_array_enable(context->vertex_array, SLOT_POSITION, false);
    use_program(readonly);
    TRACK(buffer_bind_range(context, GL_SHADER_STORAGE_BUFFER, 0, RING, 0, WHOLE_BUFFER, HERE));
    return ring;
}

/* Streams through a ring of random geometry, with a few draws to each slot. */
static void stream(bool waits, bool readonly, bool flushes)
{
    size_t slots = 2 + random_below(MOST_SLOTS - 1), draws = 1 + random_below(4);
    size_t piece = (size_t)VERTEX * (1 + random_below(1U << random_below(12))), slot = draws * piece;
    uintptr_t fences[MOST_SLOTS] = {0};
    uint8_t *ring = indexed_ring(slots * slot, flushes ? WRITE | PERSISTENT | EXPLICIT : STREAMING, readonly);
    if (random_below(2)) /* as after a long run */
        context->group->memory->budget.bytes = 0;
    for (size_t frame = 0; frame < LAPS * slots; frame++) {
        size_t index = frame % slots;
        if (fences[index])
            gl_wait(fences[index], waits, HERE);
        for (size_t at = index * slot; at < (index + 1) * slot; at += piece) {
            fake_change(ring + at, piece);
            if (flushes)
                gl_flush_range(RING, at, piece);
            gl_draw((struct draw){.count = 3}, HERE);
        }
        fences[index] = gl_fence(HERE);
        gl_swap();
    }
    gl_finish();
}

/* The bits of `_i` choose whether it waits, whether the block is readonly and whether the map is coherent. */
START_TEST(a_ring_is_warned_of_only_if_it_does_not_wait)
{
    bool waits = _i & 1;
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        random_seed(seed);
        stream(waits, _i & 2, _i & 4);
        const struct finding *last = &fake.findings[fake.finding_count - !!fake.finding_count];
        REQUIRE(waits ? !fake.finding_count && !fake.faults
                      : fake.finding_count == 1 && last->rule == RULE_WRITE_MAYBE_IN_FLIGHT,
                "seed %u: %u findings, the last %s", seed, fake.finding_count, rules[last->rule].id);
        gl_end();
        gl_begin();
    }
}

/* With no credit left, one byte changes in each of many bindings, too far apart for a cursor to follow. */
START_TEST(a_run_of_small_bindings_is_looked_at_whole)
{
    enum { BINDING = 4 * 4096, BINDINGS = 64, VICTIM = 40 * BINDING };
    uint8_t *ring = indexed_ring((size_t)BINDINGS * BINDING, STREAMING, true);
    for (int frame = 0; frame < 3; frame++) {
        gl_finish();
        context->group->memory->budget.bytes = 0;
        for (int64_t at = 0; at < (int64_t)BINDINGS * BINDING; at += BINDING) {
            fake_change(ring + at, 1);
            TRACK(buffer_bind_range(context, GL_SHADER_STORAGE_BUFFER, 0, RING, at, BINDING, HERE));
            gl_draw((struct draw){.count = 3}, HERE);
        }
        gl_fence(HERE);
    }
    fake_change(ring + VICTIM, 1);
    gl_finish();
    ck_assert_uint_eq(expect_finding(RULE_WRITE_MAYBE_IN_FLIGHT)->offset, VICTIM);
    ck_assert_uint_eq(fake_unchecked_total(), 0);
}

START_TEST(a_ring_that_never_waits_keeps_little_state)
{
    enum { FRAMES = 1000 };
    uint8_t *ring = indexed_ring(PAGE, STREAMING, true);
    uint64_t held = 0;
    for (int frame = 0; frame < FRAMES; frame++) {
        fake_change(ring, PAGE);
        gl_draw((struct draw){.count = 3}, HERE);
        gl_delete_fence(gl_fence(HERE));
        held = frame == 10 ? fake_live_bytes : held;
    }
    expect_finding(RULE_WRITE_MAYBE_IN_FLIGHT);
    ck_assert_uint_ge(fake.counts[0], FRAMES - 1);
    ck_assert_uint_eq(fake_live_bytes, held);
}

/* The second command's bytes lie on both sides of the first's, which are rewritten first. */
START_TEST(a_race_on_one_command_keeps_the_uses_of_another)
{
    uint8_t *ring = indexed_ring(KIB(1), STREAMING, true);
    gl_draw((struct draw){.count = 3}, SITE(1));
    fake_change(ring + 256, VERTEX);
    gl_draw((struct draw){.count = 3}, SITE(1));
    fake_change(ring, VERTEX);
    fake_change(ring + 512, VERTEX);
    gl_draw((struct draw){.count = 3}, SITE(2));
    fake_change(ring + 256, VERTEX);
    gl_draw((struct draw){.count = 3}, SITE(2));
    fake_change(ring + 512, VERTEX);
    gl_finish();
    ck_assert_uint_eq(fake.finding_count, 2);
    ck_assert_uint_eq(fake.findings[1].offset, 512);
}

void add_inference_tests(Suite *suite)
{
    TCase *tests = gl_test_case(suite, "inference");
    tcase_add_loop_test(tests, a_ring_is_warned_of_only_if_it_does_not_wait, 0, 8);
    tcase_add_test(tests, a_run_of_small_bindings_is_looked_at_whole);
    tcase_add_test(tests, a_race_on_one_command_keeps_the_uses_of_another);
    tcase_add_test(tests, a_ring_that_never_waits_keeps_little_state);
}
