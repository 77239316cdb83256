/* Programs that never fence, and a host that runs out of memory. */
#include "tests/tracker/suites.h"
#include "tracker/memory/store.h"

enum { SIZE = 1024, VERTICES = SIZE / VERTEX, FRAMES = 6000 };

static void draw_the_same(void)
{
    gl_draw_bytes(0, SIZE);
}

static void draw_any_range(void)
{
    uint32_t first = random_below(VERTICES);
    gl_draw((struct draw){first, .count = 1 + random_below(VERTICES - first)}, HERE);
}

static void draw_any_indices(void)
{
    uint8_t indices[] = {random_below(VERTICES), random_below(VERTICES), random_below(VERTICES)};
    gl_draw((struct draw){.count = 3, .index_type = GL_UNSIGNED_BYTE, .indices = (uintptr_t)indices}, HERE);
}

static void copy_any_range(void)
{
    gl_copy(SECOND, RING, 0, random_below(16), 1 + random_below(8));
}

static void fence_without_waiting(void)
{
    draw_any_range();
    gl_delete_fence(gl_fence(HERE));
}

static void make_and_delete_a_buffer(void)
{
    TRACK(buffers_generate(context->group, 1, &(GLuint){THIRD}, true));
    TRACK(storage_mutable(context, NAMED(THIRD), SIZE, gl_stores[RING], GL_STREAM_DRAW, HERE));
    gl_array(SLOT_COLOR, THIRD, 4, VERTEX, 0);
    draw_the_same();
    TRACK(buffers_delete(context, 1, &(GLuint){THIRD}, HERE));
}

static void (*const frames[])(void) = {draw_the_same,  draw_any_range,        draw_any_indices,
                                       copy_any_range, fence_without_waiting, make_and_delete_a_buffer};

/* State that grew with the run would double in its second half. */
START_TEST(state_is_bounded_with_no_proof)
{
    uint64_t held[2];
    gl_ring(SIZE, STREAMING);
    gl_buffer(SECOND, SIZE, 0, 0);
    uint64_t before = fake_live_bytes;
    for (size_t half = 0; half < 2; half++) {
        for (size_t frame = 0; frame < FRAMES; frame++) {
            frames[_i]();
            gl_swap();
        }
        held[half] = fake_live_bytes + KIB(4) - before;
    }
    ck_assert_uint_lt(held[1], held[0] + held[0] / 4);
    expect_silence();
}

START_TEST(an_overflow_is_owned_up_to_and_still_warns)
{
    uint8_t *ring = gl_ring(PAGE, STREAMING);
    for (uint32_t i = 0; i < 1000; i++) {
        uint8_t indices[] = {0, i % 250 + 1, i / 250};
        gl_draw((struct draw){.count = 3, .index_type = GL_UNSIGNED_BYTE, .indices = (uintptr_t)indices},
                HERE);
    }
    ck_assert_uint_gt(fake.unchecked[UNCHECKED_OVERFLOW], 0);
    fake_change(ring + (size_t)250 * VERTEX, 1);
    gl_finish();
    ck_assert_uint_eq(fake.finding_count, 1);
}

START_TEST(a_finished_context_leaves_little_behind)
{
    enum { WORKERS = 100 };
    struct context *first = context;
    uint64_t before = fake_live_bytes;
    for (int i = 0; i < WORKERS; i++) {
        context = context_create(first->group);
        gl_delete_fence(gl_fence(HERE));
        gl_destroy(context);
    }
    context = first;
    ck_assert_uint_lt(fake_live_bytes - before, WORKERS * KIB(1));
}

START_TEST(a_buffer_that_is_never_used_is_small)
{
    enum { FIRST = 100, COUNT = 30000 };
    uint64_t before = fake_live_bytes;
    for (GLuint name = FIRST; name < FIRST + COUNT; name++) {
        TRACK(buffers_generate(context->group, 1, &name, true));
        TRACK(storage_immutable(context, NAMED(name), SIZE, NULL, STREAMING, HERE));
    }
    ck_assert_uint_le((fake_live_bytes - before) / COUNT, 400);
}

static uint8_t *give_pages(GLuint name, size_t size)
{
    bool wanted;
    TRACK(buffers_generate(context->group, 1, &name, true));
    TRACK(storage_immutable(context, NAMED(name), size, NULL, STREAMING, HERE);
          wanted = store_is_wanted(context, buffer_peek(context, NAMED(name))));
    if (!wanted)
        return NULL;
    gl_stores[name] = fake_pages(whole_pages(size) + 2 * host_guard_size) + host_guard_size;
    TRACK(ck_assert(store_adopt(buffer_peek(context, NAMED(name)), gl_stores[name])));
    return gl_map(name, 0, (int64_t)size, STREAMING, HERE);
}

START_TEST(storage_is_supplied_while_there_are_memory_areas)
{
    context->traits.software = true;
    fake_change(give_pages(1, 256) - 1, 1);
    expect_finding(RULE_WRITE_PAST_MAPPING);
    ck_assert_uint_eq(fake.unchecked[UNCHECKED_PERSISTENT_OVERRUN], 0);
    fake.refuse_areas = true;
    ck_assert_ptr_null(give_pages(2, 256));
    gl_stores[2] = fake_pages(PAGE);
    gl_map(2, 0, 256, STREAMING, HERE);
    ck_assert_uint_eq(fake.unchecked[UNCHECKED_PERSISTENT_OVERRUN], 1);
}

/* A correct program whose mirror, index copy, index mask and bounce buffer are all large. */
static void run_large_program(void)
{
    const uint32_t indices[] = {0, MIB(1) - 1};
    uint8_t *ring = gl_ring(MIB(4), STREAMING);
    gl_array(SLOT_POSITION, RING, 1, 4, 0);
    gl_buffer(SECOND, KIB(128), 0, 0);
    gl_bind(GL_ELEMENT_ARRAY_BUFFER, SECOND);
    for (GLbitfield access = WRITE; access <= (WRITE | UNSYNCHRONIZED); access += UNSYNCHRONIZED) {
        size_t offset = access == WRITE ? 0 : sizeof indices;
        fake_store(BY_PROGRAM, gl_map(SECOND, 0, KIB(128), access, HERE) + offset, indices, sizeof indices);
        gl_unmap(SECOND);
        ck_assert(!memcmp(gl_stores[SECOND] + offset, indices, sizeof indices));
        gl_draw((struct draw){.count = 2, .index_type = GL_UNSIGNED_INT, .indices = offset}, HERE);
    }
    fake_change(ring + PAGE, 1);
    gl_finish();
    fake_change(ring, 1);
    gl_finish();
}

START_TEST(each_large_allocation_may_fail)
{
    run_large_program();
    uint64_t allocations = fake.large_allocations;
    ck_assert_uint_ge(allocations, 6);
    for (uint64_t failing = 1; failing <= allocations; failing++) {
        gl_end();
        gl_begin();
        fake.failing_allocation = failing;
        run_large_program();
        expect_silence();
        ck_assert_uint_eq(fake.unchecked[UNCHECKED_OUT_OF_MEMORY], 1);
    }
}

void add_limit_tests(Suite *suite)
{
    TCase *tests = gl_test_case(suite, "limits");
    tcase_add_loop_test(tests, state_is_bounded_with_no_proof, 0, COUNT_OF(frames));
    tcase_add_test(tests, an_overflow_is_owned_up_to_and_still_warns);
    tcase_add_test(tests, a_finished_context_leaves_little_behind);
    tcase_add_test(tests, a_buffer_that_is_never_used_is_small);
    tcase_add_test(tests, storage_is_supplied_while_there_are_memory_areas);
    tcase_add_test(tests, each_large_allocation_may_fail);
}
