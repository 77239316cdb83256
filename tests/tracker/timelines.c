/* What proves a command complete, and the cause that a race is given. */
#include "tests/tracker/suites.h"
#include "tracker/order/fences.h"

enum { REGION = 64, FIRST_FENCE = 1, SECOND_FENCE, WAIT };

static uint8_t *ring;

static void begin(void)
{
    ring = gl_ring(PAGE, STREAMING);
}

/* Overwrites one byte of the first region, and has everything compared. */
static void overwrite(void)
{
    fake_change(ring + 5, 1);
    TRACK(group_conclude(context->group));
}

static void expect_cause(enum cause cause, unsigned fence, unsigned wait, unsigned waited_fence)
{
    overwrite();
    const struct finding *finding = expect_finding(RULE_WRITE_IN_FLIGHT);
    ck_assert_str_eq(causes[finding->cause].id, causes[cause].id);
    ck_assert_uint_eq(finding->offset, 5);
    ck_assert_uint_eq(finding->length, 1);
    ck_assert_uint_eq(finding->stacks[STACK_GPU_USE].frames[0].address, DRAW_SITE);
    ck_assert_uint_eq(finding->stacks[STACK_FENCE].frames[0].address, fence);
    ck_assert_uint_eq(finding->stacks[STACK_WAIT].frames[0].address, wait);
    ck_assert_uint_eq(finding->stacks[STACK_WAITED_FENCE].frames[0].address, waited_fence);
}

static uintptr_t draw_and_fence(void)
{
    gl_draw_bytes(0, REGION);
    return gl_fence(SITE(FIRST_FENCE));
}

START_TEST(no_fence)
{
    gl_draw_bytes(0, REGION);
    expect_cause(CAUSE_NO_FENCE, 0, 0, 0);
}

START_TEST(deleting_a_fence_is_no_wait)
{
    gl_delete_fence(draw_and_fence());
    expect_cause(CAUSE_NEVER_WAITED, FIRST_FENCE, 0, 0);
}

START_TEST(timed_out)
{
    gl_wait(draw_and_fence(), false, SITE(WAIT));
    expect_cause(CAUSE_TIMED_OUT, FIRST_FENCE, WAIT, FIRST_FENCE);
}

START_TEST(server_wait)
{
    gl_server_wait(draw_and_fence(), SITE(WAIT));
    expect_cause(CAUSE_SERVER_WAIT, FIRST_FENCE, WAIT, FIRST_FENCE);
}

START_TEST(fence_before_command)
{
    uintptr_t early = gl_fence(SITE(SECOND_FENCE));
    gl_draw_bytes(0, REGION);
    gl_wait(early, true, SITE(WAIT));
    expect_cause(CAUSE_FENCE_BEFORE_COMMAND, 0, WAIT, SECOND_FENCE);
}

START_TEST(older_fence)
{
    gl_draw_bytes(REGION, REGION);
    uintptr_t older = gl_fence(SITE(SECOND_FENCE));
    draw_and_fence();
    gl_wait(older, true, SITE(WAIT));
    expect_cause(CAUSE_OLDER_FENCE, FIRST_FENCE, WAIT, SECOND_FENCE);
}

START_TEST(a_later_fence_covers_a_deleted_one)
{
    gl_delete_fence(draw_and_fence());
    gl_wait(gl_fence(HERE), true, HERE);
    overwrite();
    expect_silence();
}

START_TEST(a_wait_after_the_write_is_too_late)
{
    uintptr_t fence = draw_and_fence();
    fake_change(ring, 1);
    gl_wait(fence, true, HERE);
    expect_finding(RULE_WRITE_IN_FLIGHT);
}

START_TEST(a_query_proves_up_to_its_end)
{
    gl_draw_bytes(0, REGION);
    TRACK(sync_query_end(context, 1));
    gl_draw_bytes(REGION, REGION);
    TRACK(sync_query_observed(context, 1));
    fake_change(ring + REGION - 1, 2);
    gl_finish();
    ck_assert_uint_eq(expect_finding(RULE_WRITE_IN_FLIGHT)->offset, REGION);
}

START_TEST(swaps_prove_nothing)
{
    gl_draw_bytes(0, REGION);
    for (int i = 0; i < _i; i++)
        gl_swap();
    overwrite();
    expect_finding(_i < UNFENCED_FRAMES ? RULE_WRITE_IN_FLIGHT : RULE_UNFENCED_REUSE);
}

START_TEST(slow_gpu_delays_each_fence_once)
{
    host_checks.slow_gpu = true;
    uintptr_t fence = draw_and_fence();
    ck_assert(!gl_wait(fence, true, HERE));
    ck_assert(gl_wait(fence, true, HERE));
    overwrite();
    expect_silence();
}

START_TEST(a_repeated_race_is_one_finding)
{
    for (int lap = 0; lap < 9; lap++) {
        gl_draw_bytes(0, REGION);
        fake_change(ring, REGION);
        gl_finish();
    }
    ck_assert_uint_eq(expect_finding(RULE_WRITE_IN_FLIGHT)->length, REGION);
    ck_assert_uint_eq(fake.counts[0], 9);
}

/* Each of three more contexts passes the last one's fence to glWaitSync, but for the link that is left out;
 * then the last of them finishes. */
enum { LINKS = 3 };
START_TEST(server_waits_chain)
{
    struct context *first = context, *others[LINKS];
    uintptr_t fence = draw_and_fence();
    for (int link = 0; link < LINKS; link++) {
        context = others[link] = context_create(first->group);
        if (link != _i)
            gl_server_wait(fence, HERE);
        fence = gl_fence(HERE);
    }
    gl_finish();
    overwrite();
    if (_i == LINKS)
        expect_silence();
    else
        expect_finding(RULE_WRITE_IN_FLIGHT);
    for (int link = 0; link < LINKS; link++)
        gl_destroy(others[link]);
    context = first;
}

START_TEST(a_fence_before_the_server_wait_does_not_carry_it)
{
    struct context *first = context;
    uintptr_t fence = draw_and_fence();
    context = context_create(first->group);
    uintptr_t early = gl_fence(HERE);
    gl_server_wait(fence, HERE);
    gl_wait(early, true, HERE);
    overwrite();
    expect_finding(RULE_WRITE_IN_FLIGHT);
    gl_destroy(first);
}

START_TEST(a_fence_outlives_its_context)
{
    struct context *first = context;
    uintptr_t fence = draw_and_fence();
    context = context_create(first->group);
    gl_destroy(first);
    gl_wait(fence, true, HERE);
    overwrite();
    expect_silence();
}

START_TEST(contexts_may_wait_for_each_other_without_end)
{
    struct context *both[] = {context, context_create(context->group)};
    uintptr_t fence = draw_and_fence();
    for (int turn = 1; turn < 8 * MAX_DEPENDENCIES; turn++) {
        context = both[turn % 2];
        gl_server_wait(fence, HERE);
        gl_delete_fence(fence);
        fence = draw_and_fence();
    }
    gl_wait(fence, true, HERE);
    overwrite();
    expect_silence();
    gl_destroy(both[0]);
}

/* Another context waits on the server for each of many draws; the CPU waits for one of its fences. */
START_TEST(each_of_many_server_waits_proves_its_own_fence)
{
    enum { WAITS = MAX_DEPENDENCIES + 8 };
    const bool shares = _i & 1, early = _i & 2;
    const size_t awaited = 20;
    struct context *drawer = context, *waiter = context_create(shares ? context->group : NULL);
    uintptr_t fences[WAITS];
    for (size_t i = 0; i < WAITS; i++) {
        context = drawer;
        gl_draw_bytes(i * VERTEX, VERTEX);
        const struct sync *sync = names_find(&drawer->group->syncs, gl_fence(HERE));
        TRACK(sync_server_wait(waiter, sync, HERE));
        context = waiter;
        fences[i] = gl_fence(HERE);
    }
    gl_wait(fences[awaited], true, HERE);
    context = drawer;
    gl_stores[RING][(awaited + early) * VERTEX] ^= 1;
    gl_finish();
    ck_assert_uint_eq(fake.finding_count, early);
    ck_assert_uint_gt(fake.unchecked[UNCHECKED_OVERFLOW], 0);
    gl_destroy(waiter);
}

START_TEST(contexts_that_come_and_go_leave_few_timelines)
{
    struct context *first = context;
    for (int i = 0; i < 4 * MAX_ABANDONED; i++) {
        context = context_create(first->group);
        gl_array(SLOT_POSITION, RING, 4, VERTEX, 0);
        gl_draw_bytes(0, VERTEX);
        gl_finish();
        gl_destroy(context);
    }
    struct timeline *timeline;
    int count;
    LL_COUNT(first->group->timelines, timeline, count);
    ck_assert_int_le(count, MAX_ABANDONED + 1);

    /* A context that has taken over a timeline is judged like any other. */
    context = context_create(first->group);
    gl_array(SLOT_POSITION, RING, 4, VERTEX, 0);
    gl_draw_bytes(0, VERTEX);
    gl_stores[RING][0] ^= 1;
    gl_finish();
    ck_assert_uint_eq(fake.finding_count, 1);
    ck_assert_int_eq(fake.findings[0].rule, RULE_WRITE_IN_FLIGHT);
    gl_destroy(first);
}

void add_timeline_tests(Suite *suite)
{
    TCase *tests = gl_test_case(suite, "timelines");
    tcase_add_checked_fixture(tests, begin, NULL);
    tcase_add_test(tests, no_fence);
    tcase_add_loop_test(tests, each_of_many_server_waits_proves_its_own_fence, 0, 4);
    tcase_add_test(tests, contexts_that_come_and_go_leave_few_timelines);
    tcase_add_test(tests, deleting_a_fence_is_no_wait);
    tcase_add_test(tests, timed_out);
    tcase_add_test(tests, server_wait);
    tcase_add_test(tests, fence_before_command);
    tcase_add_test(tests, older_fence);
    tcase_add_test(tests, a_later_fence_covers_a_deleted_one);
    tcase_add_test(tests, a_wait_after_the_write_is_too_late);
    tcase_add_test(tests, a_query_proves_up_to_its_end);
    tcase_add_loop_test(tests, swaps_prove_nothing, 0, UNFENCED_FRAMES + 2);
    tcase_add_test(tests, slow_gpu_delays_each_fence_once);
    tcase_add_test(tests, a_repeated_race_is_one_finding);
    tcase_add_loop_test(tests, server_waits_chain, 0, LINKS + 1);
    tcase_add_test(tests, a_fence_before_the_server_wait_does_not_carry_it);
    tcase_add_test(tests, a_fence_outlives_its_context);
    tcase_add_test(tests, contexts_may_wait_for_each_other_without_end);
}
