/* What keeps common draws cheap, judged by how much state and how many protections they leave. */
#include "tests/tracker/suites.h"
#include "tracker/order/query.h"
#include "tracker/state/program.h"

enum { DRAWS = 100, PART = 4 * VERTEX };

/* Each draw puts four parts into one ring, and names them in the order that the loop's number picks. */
START_TEST(interleaved_ranges_are_appended_in_any_order)
{
    enum { PARTS = 4, SIZE = DRAWS * (PARTS + 1) * PART };
    unsigned order[PARTS] = {0, 1, 2, 3};
    for (unsigned i = 0, number = _i; i < PARTS; number /= PARTS - i++) {
        unsigned other = i + number % (PARTS - i), first = order[i];
        order[i] = order[other];
        order[other] = first;
    }
    uint8_t *ring = gl_ring(SIZE, STREAMING);
    for (size_t at = 0; at < SIZE; at += SIZE / DRAWS) {
        fake_change(ring + at, (size_t)PARTS * PART);
        for (size_t i = 0; i < PARTS; i++)
            gl_draw((struct draw){(at + (size_t)order[i] * PART) / VERTEX, .count = PART / VERTEX},
                    SITE(1 + order[i]));
        fake_change(ring + at + (size_t)PARTS * PART, PART);
    }
    ck_assert_uint_eq(gl_count_uses(RING), PARTS);
    size_t victim = SIZE / 2 + (size_t)(_i % PARTS) * PART;
    fake_change(ring + victim, 1);
    gl_finish();
    const struct finding *finding = expect_finding(RULE_WRITE_IN_FLIGHT);
    ck_assert_uint_eq(finding->offset, victim);
    ck_assert_uint_eq(finding->stacks[STACK_GPU_USE].frames[0].address, 1 + _i % PARTS);
}

START_TEST(a_query_for_each_draw_buys_few_protections)
{
    gl_ring(DRAWS * PAGE, STREAMING);
    context->group->memory->budget.traps = 0;
    for (size_t i = 0; i < DRAWS; i++) {
        gl_draw_bytes(i * PAGE, PAGE);
        TRACK(sync_query_end(context, 1));
    }
    ck_assert_uint_gt(fake.protections, 0);
    ck_assert_uint_lt(fake.protections, DRAWS / 20);
}

START_TEST(each_frame_buys_a_protection)
{
    gl_ring(PAGE, STREAMING);
    context->group->memory->budget.traps = 0;
    for (size_t frame = 0; frame < DRAWS; frame++) {
        gl_swap();
        gl_draw_bytes(0, PAGE);
        gl_finish();
    }
    ck_assert_uint_eq(fake.protections, DRAWS);
}

START_TEST(samples_stop_before_traps_run_out)
{
    enum { PAGES = 5000 };
    gl_ring(PAGES * PAGE + MIB(1), STREAMING);
    for (size_t page = 0; page < PAGES; page++) {
        gl_draw_bytes(page * PAGE, PAGE);
        gl_swap();
    }
    uint64_t samples = fake.protections;
    gl_draw_bytes(PAGES * PAGE, MIB(1));
    ck_assert_uint_eq(fake.protections, samples + 1);
    ck_assert_uint_eq(fake_unchecked_total(), 0);
}

/* The run of draws meets an older use, whose bytes the program has overwritten on the way. */
START_TEST(appending_stops_at_bytes_in_flight)
{
    enum { OLDER = DRAWS / 2 * PART };
    uint8_t *ring = gl_ring((size_t)DRAWS * PART, STREAMING);
    gl_draw((struct draw){OLDER / VERTEX + 1, .count = 1}, SITE(1));
    for (size_t at = 0; at <= OLDER; at += PART) {
        fake_change(ring + at, PART);
        gl_draw_bytes(at, PART);
    }
    ck_assert_uint_eq(expect_finding(RULE_WRITE_IN_FLIGHT)->offset, OLDER + VERTEX);
    ck_assert_uint_eq(context->totals->gpu_commands, DRAWS / 2 + 2);
}

/* The source moves for two draws, and then only the first vertex does. */
START_TEST(a_source_without_a_stride_does_not_move)
{
    uint8_t *ring = gl_ring(PAGE, STREAMING);
    for (GLint draw = 0; draw < 6; draw++) {
        if (draw < 2)
            TRACK(vertex_array_source(context->vertex_array, SLOT_POSITION,
                                      bound_buffer(context, TARGET_ARRAY), (int64_t)draw * VERTEX, 0));
        gl_draw((struct draw){draw, .count = 1}, SITE(1));
    }
    fake_change(ring + (size_t)2 * VERTEX, VERTEX);
    gl_finish();
    expect_silence();
}

/* Protected indices are never copied, and they retire before the vertices that they name. */
START_TEST(protected_indices_still_name_their_vertices)
{
    uint32_t indices[PAGE / sizeof(uint32_t)];
    for (size_t i = 0; i < COUNT_OF(indices); i++)
        indices[i] = i % 8 * 2;
    uint8_t *ring = gl_ring(PAGE, STREAMING);
    gl_buffer(SECOND, PAGE, STREAMING, 0);
    fake_store(BY_PROGRAM, gl_map(SECOND, 0, PAGE, STREAMING, HERE), indices, PAGE);
    gl_bind(GL_ELEMENT_ARRAY_BUFFER, SECOND);
    gl_draw((struct draw){.count = COUNT_OF(indices), .index_type = GL_UNSIGNED_INT}, HERE);
    fake_change(ring + (size_t)3 * VERTEX, (size_t)2 * VERTEX);
    gl_finish();
    ck_assert_uint_eq(expect_finding(RULE_WRITE_IN_FLIGHT)->offset, (size_t)4 * VERTEX);
}

/* A retired use's memory goes to a like draw from another buffer, while the table still leads to it. */
START_TEST(a_repeat_is_of_the_same_buffer)
{
    uint8_t *ring = gl_ring(PAGE, STREAMING);
    gl_buffer(SECOND, PAGE, STREAMING, 0);
    gl_map(SECOND, 0, PAGE, STREAMING, HERE);
    gl_draw_bytes(PART, PART);
    gl_draw((struct draw){.count = 1}, SITE(1));
    gl_draw_bytes(PART, PART);
    uintptr_t fence = gl_fence(HERE);
    gl_draw((struct draw){.count = 1}, SITE(1));
    gl_wait(fence, true, HERE);
    if (_i) {
        gl_array(SLOT_POSITION, SECOND, 4, VERTEX, 0);
        gl_draw_bytes(PART, PART);
        gl_array(SLOT_POSITION, RING, 4, VERTEX, 0);
    }
    gl_draw_bytes(PART, PART);
    fake_change(ring + PART, 1);
    gl_finish();
    ck_assert_uint_eq(expect_finding(RULE_WRITE_IN_FLIGHT)->offset, PART);
}

static void read_the_attribute_of_its_name(struct group *group, struct program *program)
{
    program_add_input(group, program, "input", program->source->name, 1);
}

/* Programs take turns on one vertex array, whose attributes move now and then. */
START_TEST(each_program_reads_its_own_attribute_where_it_is_now)
{
    enum { PROGRAMS = 4, PLACES = 16 };
    uint8_t *ring = gl_ring(PAGE, STREAMING);
    size_t offsets[PROGRAMS + 1] = {0};
    fake.inspect = read_the_attribute_of_its_name;
    for (GLuint name = 1; name <= PROGRAMS; name++) {
        TRACK(program_linked(context, name, GL_VERTEX_SHADER_BIT));
        gl_array(name, RING, 4, VERTEX, 0);
    }
    random_seed(1);
    for (uint64_t round = 1; round <= 300; round++) {
        GLuint name = 1 + random_below(PROGRAMS), moved = 1 + random_below(8 * PROGRAMS);
        if (moved <= PROGRAMS)
            gl_array(moved, RING, 4, VERTEX, offsets[moved] = (size_t)random_below(PLACES) * VERTEX);
        TRACK(program_use(context, name));
        gl_draw_bytes(0, VERTEX);
        fake_change(ring + offsets[name], 1);
        gl_finish();
        REQUIRE(fake.occurrences == round, "round %d read elsewhere", (int)round);
    }
}

/* After a few draws the checks ask to hear of no more. Each row then gives one of them a reason to. */
START_TEST(a_routine_buffer_is_checked_again_when_that_matters)
{
    static const enum rule expected[] = {RULE_MISALIGNED_OFFSET,  RULE_UNDEFINED_CONTENTS,
                                         RULE_UNDEFINED_CONTENTS, RULE_NONPORTABLE_FLUSH,
                                         RULE_MISSING_FLUSH,      RULE_STALE_ATTACHMENT};
    gl_buffer(RING, PAGE, STREAMING | GL_DYNAMIC_STORAGE_BIT, 0);
    gl_array(SLOT_POSITION, RING, 4, VERTEX, 0);
    gl_buffer(SECOND, PAGE, 0, 0);
    TRACK(transfer_invalidate(context, SECOND, 0, PAGE, HERE));
    for (int draw = 0; draw < 3; draw++) {
        gl_draw_bytes(0, PART);
        if (_i == 5 && !draw)
            gl_upload(RING, 0, gl_stores[SECOND], PART);
    }
    gl_finish();
    ck_assert(buffer_named(context->group, RING)->routine);
    if (_i == 0) {
        gl_array(SLOT_POSITION, RING, 4, VERTEX, 1);
    } else if (_i == 1) {
        TRACK(transfer_invalidate(context, RING, 0, PART, HERE));
    } else if (_i == 2) {
        gl_copy(SECOND, RING, 0, 0, PART);
    } else if (_i == 3) {
        fake_change(gl_map(RING, 0, PAGE, WRITE | PERSISTENT, HERE), PART);
    } else if (_i == 4) {
        fake_change(gl_map(RING, 0, PAGE, WRITE | EXPLICIT, HERE), PART);
        gl_unmap(RING);
    } else {
        TRACK(vertex_arrays_generate(context, 1, &(GLuint){1}); vertex_array_bind(context, 1);
              buffers_delete(context, 1, &(GLuint){RING}, HERE); vertex_array_bind(context, 0));
    }
    gl_draw_bytes(0, PART);
    expect_finding(expected[_i]);
}

void add_shortcut_tests(Suite *suite)
{
    TCase *tests = gl_test_case(suite, "shortcuts");
    tcase_add_loop_test(tests, interleaved_ranges_are_appended_in_any_order, 0, 24);
    tcase_add_test(tests, a_query_for_each_draw_buys_few_protections);
    tcase_add_test(tests, each_frame_buys_a_protection);
    tcase_add_test(tests, protected_indices_still_name_their_vertices);
    tcase_add_loop_test(tests, a_repeat_is_of_the_same_buffer, 0, 2);
    tcase_add_test(tests, each_program_reads_its_own_attribute_where_it_is_now);
    tcase_add_test(tests, appending_stops_at_bytes_in_flight);
    tcase_add_test(tests, a_source_without_a_stride_does_not_move);
    tcase_add_loop_test(tests, a_routine_buffer_is_checked_again_when_that_matters, 0, 6);
    tcase_add_test(tests, samples_stop_before_traps_run_out);
}
