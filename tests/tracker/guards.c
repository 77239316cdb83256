/* Which pages are protected, and what a fault on one means. */
#include "tests/tracker/suites.h"

#define SIZE (16 * PAGE)

static void expect_trapped(enum rule rule, uint64_t offset)
{
    const struct finding *finding = expect_finding(rule);
    ck_assert_uint_eq(finding->offset, offset);
    ck_assert(finding->access_exact);
    ck_assert_uint_eq(finding->stacks[STACK_ACCESS].frames[0].address, STORE_SITE);
}

START_TEST(only_whole_pages_in_flight_are_protected)
{
    uint8_t *ring = gl_ring(SIZE, STREAMING);
    gl_draw_bytes(PAGE + VERTEX, 3 * PAGE);
    for (size_t page = 0; page < SIZE / PAGE; page++)
        ck_assert_int_eq(fake_protection(ring + page * PAGE),
                         page == 2 || page == 3 ? PROTECT_READ_ONLY : PROTECT_OPEN);
    gl_finish();
    fake_change(ring, SIZE);
    ck_assert_uint_eq(fake.faults, 0);
}

START_TEST(stride_gaps_stay_writable)
{
    uint8_t *ring = gl_ring(SIZE, STREAMING);
    gl_array(SLOT_POSITION, RING, 3, VERTEX, 0);
    gl_draw_bytes(0, SIZE);
    for (size_t gap = 12; gap < SIZE; gap += VERTEX)
        fake_change(ring + gap, 4);
    gl_finish();
    expect_silence();
    ck_assert_uint_eq(fake.faults, 0);
}

/* Three regions that share their edge pages, drawn whole or in small draws. */
START_TEST(a_correct_ring_never_faults)
{
    enum { REGIONS = 3, REGION = 4 * 4096 + 256 };
    uint8_t *ring = gl_ring(SIZE, STREAMING);
    uintptr_t fences[REGIONS] = {0};
    size_t draw = _i ? 64 : REGION;
    for (size_t frame = 0; frame < 20; frame++) {
        size_t region = frame % REGIONS;
        if (fences[region])
            gl_wait(fences[region], true, HERE);
        for (size_t at = region * REGION; at < (region + 1) * REGION; at += draw) {
            fake_change(ring + at, draw);
            gl_draw_bytes(at, draw);
        }
        fences[region] = gl_fence(HERE);
        gl_swap();
    }
    expect_silence();
    ck_assert_uint_eq(fake.faults + fake_unchecked_total(), 0);
    ck_assert_uint_ge(fake.protections, 20);
}

START_TEST(pinned_memory_and_short_maps_stay_in_their_pages)
{
    if (_i) {
        context->traits.software = context->traits.pinned_memory = true;
        TRACK(buffers_generate(context->group, 1, &(GLuint){RING}, true));
        gl_bind(GL_EXTERNAL_VIRTUAL_MEMORY_BUFFER_AMD, RING);
        TRACK(storage_mutable(context, (struct buffer_key){BY_TARGET, GL_EXTERNAL_VIRTUAL_MEMORY_BUFFER_AMD},
                              MIB(8), fake_pages(MIB(8)), GL_STREAM_DRAW, HERE));
        gl_array(SLOT_POSITION, RING, 4, VERTEX, 0);
    } else {
        gl_ring(MIB(8), 0);
    }
    gl_draw_bytes(0, MIB(8));
    const uint8_t *bytes = _i ? NULL : gl_map(RING, 0, MIB(8), WRITE | UNSYNCHRONIZED, HERE);
    ck_assert(_i ? fake.protections == 1 : fake_protection(bytes) == PROTECT_READ_ONLY);
    ck_assert_int_eq(fake.seams, 0);
}

/* Each buffer has so many ranges, which are protected lap after lap. */
START_TEST(a_few_protected_ranges_stay_apart_until_the_unmap)
{
    static const struct {
        GLuint buffers;
        int ranges, seams;
    } cases[] = {{1, 3, 3}, {1, 20, 16}, {10, 20, 128}};
    for (GLuint name = 1; name <= cases[_i].buffers; name++) {
        gl_buffer(name, 20 * PAGE, STREAMING, 0);
        gl_map(name, 0, 20 * PAGE, STREAMING, HERE);
        gl_array(SLOT_POSITION, name, 4, VERTEX, 0);
        for (int draw = 0; draw < 2 * cases[_i].ranges; draw++) {
            gl_draw_bytes(draw % cases[_i].ranges * PAGE, PAGE);
            gl_finish();
        }
    }
    ck_assert_int_eq(fake.seams, cases[_i].seams);
    gl_unmap(1);
    ck_assert_int_eq(fake.seams, cases[_i].seams - (int)lesser(cases[_i].ranges, 16));
}

enum { RUNS = 3, RUN_FRAMES = 60 };

/* Draws runs of these sizes in each frame, and counts how often each is protected. */
static void count_protections(const size_t *sizes, bool fence_after_first, unsigned *counts)
{
    enum { DRAW = 2048 };
    uint8_t *ring = gl_ring(RUNS * MIB(3), STREAMING);
    context->group->memory->budget.traps = 0;
    for (int frame = 0; frame < RUN_FRAMES; frame++) {
        for (size_t run = 0; run < RUNS; run++) {
            for (size_t at = run * MIB(3), end = at + sizes[run]; at < end; at += DRAW)
                gl_draw((struct draw){at / VERTEX, .count = DRAW / VERTEX}, SITE(1 + run));
            if (!run && fence_after_first)
                gl_delete_fence(gl_fence(HERE));
        }
        gl_swap();
        for (size_t run = 0; run < RUNS; run++)
            counts[run] += fake_protection(ring + run * MIB(3)) != PROTECT_OPEN;
        gl_finish();
    }
}

/* Together they cost seven frames' credit, in any order and in one step or two. */
START_TEST(a_cheap_run_does_not_starve_a_costly_one)
{
    const size_t sizes[] = {KIB(448), KIB(128), KIB(128), KIB(448), KIB(128)};
    unsigned counts[RUNS] = {0};
    count_protections(sizes + _i % RUNS, _i / RUNS, counts);
    for (size_t run = 0; run < RUNS; run++)
        REQUIRE(counts[run] >= RUN_FRAMES / 8 && counts[run] <= RUN_FRAMES / 4, "run %zu: %u", run,
                counts[run]);
}

START_TEST(a_run_beyond_saving_for_holds_up_no_other)
{
    unsigned counts[RUNS] = {0};
    count_protections((const size_t[]){MIB(2), KIB(12), 0}, false, counts);
    ck_assert_uint_ge(counts[1], RUN_FRAMES - 3);
}

START_TEST(a_trap_and_its_comparison_are_one_occurrence)
{
    uint8_t *ring = gl_ring(SIZE, STREAMING);
    gl_draw_bytes(0, 4 * PAGE);
    fake_change(ring + 100, 2 * PAGE);
    expect_trapped(RULE_WRITE_IN_FLIGHT, 100);
    gl_finish();
    ck_assert_uint_eq(expect_finding(RULE_WRITE_IN_FLIGHT)->length, 2 * PAGE);
    ck_assert_uint_eq(fake.counts[0], 1);
    ck_assert_uint_eq(fake.faults, 1);
}

START_TEST(a_trap_sees_a_store_that_changes_nothing)
{
    uint8_t *ring = gl_ring(SIZE, STREAMING);
    gl_draw_bytes(0, PAGE);
    fake_store(BY_PROGRAM, ring + 7, &(uint8_t){0}, 1);
    expect_trapped(RULE_WRITE_IN_FLIGHT, 7);
}

START_TEST(a_page_stays_protected_for_the_later_of_two_commands)
{
    uint8_t *ring = gl_ring(SIZE, STREAMING);
    gl_draw_bytes(0, 3 * PAGE);
    uintptr_t fence = gl_fence(HERE);
    gl_draw_bytes(2 * PAGE, 2 * PAGE);
    gl_wait(fence, true, HERE);
    fake_change(ring, 2 * PAGE + 1);
    expect_trapped(RULE_WRITE_IN_FLIGHT, 2 * PAGE);
}

/* The driver opens the first command's pages, and with them one of the second's. When a third retires,
 * the second's are protected again. */
START_TEST(protecting_again_loses_no_change)
{
    uint8_t *ring = gl_ring(SIZE, STREAMING);
    gl_draw_bytes(3 * PAGE, 2 * PAGE);
    uintptr_t fence = gl_fence(HERE);
    gl_draw_bytes(0, 2 * PAGE);
    gl_draw_bytes(PAGE, 3 * PAGE);
    fake_store(BY_DRIVER, ring, &(uint8_t){0}, 1);
    fake_change(ring + PAGE, 1);
    gl_wait(fence, true, HERE);
    gl_finish();
    ck_assert_uint_eq(expect_finding(RULE_WRITE_IN_FLIGHT)->offset, PAGE);
}

START_TEST(a_later_gpu_write_loses_no_change)
{
    uint8_t *ring = gl_ring(SIZE, STREAMING | READ), byte;
    gl_buffer(SECOND, SIZE, 0, 0);
    gl_copy(SECOND, RING, 0, 0, 3 * PAGE);
    fake_load(BY_DRIVER, &byte, ring, 1);
    fake_change(ring + 2 * PAGE, 1);
    gl_copy(SECOND, RING, 0, 0, 1);
    gl_finish();
    ck_assert_uint_eq(expect_finding(RULE_WRITE_IN_FLIGHT)->offset, 2 * PAGE);
}

START_TEST(a_hunt_names_the_writer_of_a_small_race)
{
    uint8_t *ring = gl_ring(SIZE, STREAMING);
    for (int lap = 0; lap < 2; lap++) {
        gl_draw_bytes(PAGE, 64);
        fake_change(ring + PAGE, 64);
        gl_finish();
        ck_assert_uint_eq(expect_finding(RULE_WRITE_IN_FLIGHT)->access_exact, lap);
    }
    expect_trapped(RULE_WRITE_IN_FLIGHT, PAGE);
}

START_TEST(without_protection_comparing_finds_the_race)
{
    fake.refuse_regions = _i == 0;
    fake.refuse_protection = _i == 1;
    host_checks.no_traps = _i == 2;
    uint8_t *ring = gl_ring(SIZE, STREAMING);
    fake_change(ring, SIZE);
    gl_draw_bytes(0, SIZE);
    fake_change(ring + PAGE, 10);
    gl_finish();
    const struct finding *finding = expect_finding(RULE_WRITE_IN_FLIGHT);
    ck_assert(finding->offset == PAGE && finding->length == 10 && !finding->access_exact);
    ck_assert_int_eq(fake.unchecked[UNCHECKED_TRAPS_REFUSED] > 0, !host_checks.no_traps);
}

/* Whatever gives the memory back must open it first. */
START_TEST(released_memory_is_open)
{
    uint8_t *ring = gl_ring(SIZE, STREAMING);
    gl_draw_bytes(0, SIZE);
    ck_assert_int_eq(fake_protection(ring), PROTECT_READ_ONLY);
    if (_i)
        gl_unmap(RING);
    else
        TRACK(buffers_delete(context, 1, &(GLuint){RING}, HERE));
    fake_change(ring, SIZE);
    ck_assert_uint_eq(fake.faults, 0);
}

START_TEST(a_readback_is_sealed_until_proven)
{
    uint8_t *ring = gl_ring(SIZE, READ | PERSISTENT | COHERENT), byte;
    gl_buffer(SECOND, PAGE, 0, 0);
    memset(gl_stores[SECOND], 42, PAGE);
    gl_copy(SECOND, RING, 0, PAGE, PAGE);
    if (_i)
        gl_finish();
    fake_load(BY_PROGRAM, &byte, ring + PAGE + 9, 1);
    ck_assert_uint_eq(byte, 42);
    gl_finish();
    if (_i)
        expect_silence();
    else
        expect_trapped(RULE_READ_BEFORE_COMPLETE, PAGE + 9);
}

/* The fake's commands store as a GPU does, whatever the protection. */
START_TEST(a_gpu_is_not_stalled_for_readbacks)
{
    fake.memory_kind = _i ? MEMORY_OF_GPU : MEMORY_PRIVATE;
    uint8_t *ring = gl_ring(SIZE, READ | PERSISTENT | COHERENT), byte;
    gl_buffer(SECOND, PAGE, 0, 0);
    for (int frame = 0; frame < 100; frame++) {
        COMMAND(transfer_copy(context, NAMED(SECOND), NAMED(RING), 0, PAGE, 4, HERE));
        if (frame < 99)
            gl_finish();
        fake_load(BY_PROGRAM, &byte, ring + PAGE + 1, 1);
    }
    ck_assert_uint_eq(fake.finishes, !_i);
    expect_trapped(RULE_READ_BEFORE_COMPLETE, PAGE + 1);
}

START_TEST(a_read_only_mapping_traps_stores)
{
    fake_change(gl_ring(SIZE, READ | PERSISTENT) + 3, 1);
    expect_trapped(RULE_WRITE_TO_READ_ONLY_MAPPING, 3);
}

START_TEST(a_short_map_is_copied_back_and_then_sealed)
{
    gl_ring(SIZE, 0);
    uint8_t *pointer = gl_map(RING, 64, 128, WRITE, HERE);
    fake_change(pointer + 127, 1);
    gl_unmap(RING);
    ck_assert_uint_eq(gl_stores[RING][64 + 127], 1);
    expect_silence();
    fake_change(pointer + 1, 1);
    expect_trapped(RULE_USE_AFTER_UNMAP, 65);
}

START_TEST(a_store_past_a_short_map_is_caught)
{
    gl_ring(SIZE, 0);
    fake_change(gl_map(RING, 64, 128, WRITE, HERE), 129);
    expect_trapped(RULE_WRITE_PAST_MAPPING, 64 + 128);
}

void add_guard_tests(Suite *suite)
{
    TCase *tests = gl_test_case(suite, "guards");
    tcase_add_test(tests, only_whole_pages_in_flight_are_protected);
    tcase_add_test(tests, stride_gaps_stay_writable);
    tcase_add_loop_test(tests, a_correct_ring_never_faults, 0, 2);
    tcase_add_loop_test(tests, a_cheap_run_does_not_starve_a_costly_one, 0, 2 * RUNS);
    tcase_add_test(tests, a_run_beyond_saving_for_holds_up_no_other);
    tcase_add_loop_test(tests, pinned_memory_and_short_maps_stay_in_their_pages, 0, 2);
    tcase_add_loop_test(tests, a_few_protected_ranges_stay_apart_until_the_unmap, 0, 3);
    tcase_add_test(tests, a_trap_and_its_comparison_are_one_occurrence);
    tcase_add_test(tests, a_trap_sees_a_store_that_changes_nothing);
    tcase_add_test(tests, a_page_stays_protected_for_the_later_of_two_commands);
    tcase_add_test(tests, protecting_again_loses_no_change);
    tcase_add_test(tests, a_later_gpu_write_loses_no_change);
    tcase_add_test(tests, a_hunt_names_the_writer_of_a_small_race);
    tcase_add_loop_test(tests, without_protection_comparing_finds_the_race, 0, 3);
    tcase_add_loop_test(tests, released_memory_is_open, 0, 2);
    tcase_add_loop_test(tests, a_readback_is_sealed_until_proven, 0, 2);
    tcase_add_loop_test(tests, a_gpu_is_not_stalled_for_readbacks, 0, 2);
    tcase_add_test(tests, a_read_only_mapping_traps_stores);
    tcase_add_test(tests, a_short_map_is_copied_back_and_then_sealed);
    tcase_add_test(tests, a_store_past_a_short_map_is_caught);
}
