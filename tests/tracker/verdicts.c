/* Invalid calls, each beside its nearest valid neighbour. */
#include "tests/tracker/suites.h"

enum { SIZE = 256, VALID = RULE_COUNT, DYNAMIC = GL_DYNAMIC_STORAGE_BIT };

static void expect_verdict(unsigned rule)
{
    if (rule == VALID)
        expect_silence();
    else
        ck_assert_uint_eq(expect_finding(rule)->access_kind, ACCESS_CALL);
}

static const struct {
    int64_t size;
    GLbitfield flags;
    unsigned rule;
} storages[] = {
    {1, 0, VALID},
    {SIZE, STREAMING | READ | DYNAMIC | GL_CLIENT_STORAGE_BIT, VALID},
    {0, WRITE, RULE_INVALID_STORAGE_SIZE},
    {INT64_MIN, WRITE, RULE_INVALID_STORAGE_SIZE},
    {SIZE, WRITE | COHERENT, RULE_COHERENT_WITHOUT_PERSISTENT},
    {SIZE, PERSISTENT, RULE_INVALID_STORAGE_FLAGS},
    {SIZE, STREAMING | UNSYNCHRONIZED, RULE_INVALID_STORAGE_FLAGS},
    {SIZE, WRITE | EXPLICIT, RULE_INVALID_STORAGE_FLAGS},
    {SIZE, WRITE | 1U << 31, RULE_INVALID_STORAGE_FLAGS},
};

START_TEST(storage)
{
    TRACK(buffers_generate(context->group, 1, &(GLuint){RING}, true));
    TRACK(storage_immutable(context, NAMED(RING), storages[_i].size, NULL, storages[_i].flags, HERE));
    expect_verdict(storages[_i].rule);
    /* Only a valid call has made the buffer immutable. */
    TRACK(storage_mutable(context, NAMED(RING), SIZE, NULL, GL_STATIC_DRAW, HERE));
    expect_verdict(storages[_i].rule == VALID ? RULE_RESPECIFY_IMMUTABLE : storages[_i].rule);
}

static const struct {
    GLbitfield flags, access;
    int64_t offset, length;
    unsigned rule;
} maps[] = {
    {0, READ | WRITE, 0, SIZE, VALID},
    {0, WRITE | UNSYNCHRONIZED | EXPLICIT, SIZE - 1, 1, VALID},
    {STREAMING, WRITE | COHERENT, 0, SIZE, VALID},
    {0, WRITE, SIZE - 1, 2, RULE_RANGE_OUT_OF_BOUNDS},
    {0, WRITE, -1, 2, RULE_RANGE_OUT_OF_BOUNDS},
    {0, WRITE, 8, -1, RULE_RANGE_OUT_OF_BOUNDS},
    {0, WRITE, 0, 0, RULE_RANGE_OUT_OF_BOUNDS},
    {0, WRITE, INT64_MAX, INT64_MAX - 1, RULE_RANGE_OUT_OF_BOUNDS},
    {0, 0, 0, SIZE, RULE_INVALID_MAP_FLAGS},
    {0, READ | UNSYNCHRONIZED, 0, SIZE, RULE_INVALID_MAP_FLAGS},
    {0, READ | GL_MAP_INVALIDATE_RANGE_BIT, 0, SIZE, RULE_INVALID_MAP_FLAGS},
    {0, READ | EXPLICIT, 0, SIZE, RULE_INVALID_MAP_FLAGS},
    {0, WRITE | DYNAMIC, 0, SIZE, RULE_INVALID_MAP_FLAGS},
    {0, WRITE | PERSISTENT, 0, SIZE, RULE_MAP_ACCESS_MISMATCH},
    {STREAMING, READ, 0, SIZE, RULE_MAP_ACCESS_MISMATCH},
    {WRITE | PERSISTENT, STREAMING, 0, SIZE, RULE_MAP_ACCESS_MISMATCH},
};

START_TEST(map)
{
    gl_buffer(RING, SIZE, maps[_i].flags, 0);
    gl_map(RING, maps[_i].offset, maps[_i].length, maps[_i].access, HERE);
    expect_verdict(maps[_i].rule);
    /* Only a valid call has left it mapped. */
    gl_map(RING, 0, SIZE, WRITE, HERE);
    expect_verdict(maps[_i].rule == VALID ? RULE_ALREADY_MAPPED : maps[_i].rule);
}

enum call_kind { FLUSH, UNMAP, UPLOAD, DOWNLOAD, COPY_TO_START, CLEAR, INVALIDATE, DRAW };

/* A call on a buffer of which bytes 64 to 127 are mapped with `access`, unless that is 0. */
static const struct {
    GLbitfield flags, access;
    enum call_kind kind;
    unsigned rule;
    int64_t offset, size;
} calls[] = {
    {0, WRITE | EXPLICIT, FLUSH, VALID, 0, 64},
    {0, WRITE | EXPLICIT, FLUSH, RULE_RANGE_OUT_OF_BOUNDS, 64, 64},
    {0, WRITE | EXPLICIT, FLUSH, RULE_RANGE_OUT_OF_BOUNDS, -1, 1},
    {0, WRITE, FLUSH, RULE_FLUSH_WITHOUT_EXPLICIT, 0, 64},
    {0, 0, FLUSH, RULE_NOT_MAPPED, 0, 64},
    {0, WRITE, UNMAP, VALID, 0, 0},
    {0, 0, UNMAP, RULE_NOT_MAPPED, 0, 0},
    {0, WRITE, UPLOAD, VALID, 0, 64},
    {0, WRITE, UPLOAD, RULE_USE_WHILE_MAPPED, 0, 65},
    {0, 0, UPLOAD, RULE_RANGE_OUT_OF_BOUNDS, SIZE, 1},
    {STREAMING | DYNAMIC, STREAMING, UPLOAD, VALID, 0, 128},
    {STREAMING, 0, UPLOAD, RULE_SUBDATA_WITHOUT_DYNAMIC_STORAGE, 0, 1},
    {STREAMING, STREAMING, DOWNLOAD, VALID, 0, SIZE},
    {STREAMING, WRITE, DOWNLOAD, RULE_USE_WHILE_MAPPED, 0, 1},
    {0, 0, COPY_TO_START, VALID, 32, 32},
    {0, 0, COPY_TO_START, RULE_RANGE_OUT_OF_BOUNDS, 31, 32},
    {0, 0, COPY_TO_START, RULE_RANGE_OUT_OF_BOUNDS, SIZE - 31, 32},
    {0, READ, COPY_TO_START, RULE_USE_WHILE_MAPPED, 32, 32},
    {0, WRITE, CLEAR, VALID, 128, 128},
    {0, WRITE, CLEAR, RULE_USE_WHILE_MAPPED, 124, 8},
    {0, 0, CLEAR, RULE_RANGE_OUT_OF_BOUNDS, 2, 8},
    {STREAMING, STREAMING, INVALIDATE, VALID, 0, WHOLE_BUFFER},
    {0, WRITE, INVALIDATE, RULE_USE_WHILE_MAPPED, 0, WHOLE_BUFFER},
    {0, WRITE, DRAW, RULE_USE_WHILE_MAPPED, 0, VERTEX},
    {STREAMING, STREAMING, DRAW, VALID, 0, SIZE},
    {STREAMING, STREAMING, DRAW, RULE_FETCH_OUT_OF_BOUNDS, VERTEX, SIZE},
};

static void make_call(enum call_kind kind, int64_t offset, int64_t size)
{
    static const uint8_t data[SIZE];
    switch (kind) {
    case FLUSH:
        map_flush(context, NAMED(RING), offset, size, HERE);
        break;
    case UNMAP:
        map_end(context, NAMED(RING), HERE);
        break;
    case UPLOAD:
        transfer_upload(context, NAMED(RING), offset, size, data, HERE);
        break;
    case DOWNLOAD:
        transfer_download(context, NAMED(RING), offset, size, HERE);
        break;
    case COPY_TO_START:
        transfer_copy(context, NAMED(RING), NAMED(RING), offset, 0, size, HERE);
        break;
    case CLEAR:
        transfer_clear(context, NAMED(RING), GL_RGBA8, offset, size, HERE);
        break;
    case INVALIDATE:
        transfer_invalidate(context, RING, offset, size, HERE);
        break;
    case DRAW:
        draw_direct(context, GL_POINTS,
                    &(struct draw){.first = offset / VERTEX, .count = size / VERTEX, .instances = 1}, HERE);
        break;
    }
}

START_TEST(call_on_a_range)
{
    gl_buffer(RING, SIZE, calls[_i].flags, 0);
    gl_array(SLOT_POSITION, RING, 4, VERTEX, 0);
    if (calls[_i].access)
        gl_map(RING, 64, 64, calls[_i].access, HERE);
    COMMAND(make_call(calls[_i].kind, calls[_i].offset, calls[_i].size));
    expect_verdict(calls[_i].rule);
}

START_TEST(call_on_no_buffer)
{
    gl_buffer(RING, SIZE, 0, 0);
    TRACK(buffers_delete(context, 1, &(GLuint){RING}, HERE));
    COMMAND(make_call(_i, 0, 4));
    expect_verdict(RULE_NO_BUFFER);
}

START_TEST(an_invalid_call_records_no_use)
{
    uint8_t *ring = gl_ring(SIZE, STREAMING);
    gl_draw_bytes(0, SIZE + VERTEX);
    fake_change(ring, SIZE);
    gl_finish();
    expect_verdict(RULE_FETCH_OUT_OF_BOUNDS);
}

START_TEST(a_deleted_fence_is_invalid)
{
    uintptr_t fence = gl_fence(HERE);
    gl_delete_fence(fence);
    expect_silence();
    gl_wait(fence, true, HERE);
    expect_verdict(RULE_INVALID_SYNC);
}

START_TEST(a_blocking_wait_needs_a_flush)
{
    gl_wait(_i ? gl_fence(HERE) : gl_fence_unflushed(HERE), true, HERE);
    expect_verdict(_i ? VALID : RULE_WAIT_WITHOUT_FLUSH);
}

/* One flush falls a byte short. */
START_TEST(writes_need_a_flush)
{
    fake_change(gl_ring(SIZE, WRITE | PERSISTENT | EXPLICIT), 64);
    gl_flush_range(RING, 0, 63 + _i);
    gl_draw_bytes(0, 64);
    expect_verdict(_i ? VALID : RULE_MISSING_FLUSH);
}

START_TEST(a_tiny_change_is_shown_with_enough_digits)
{
    const char *const expected[] = {"(0.1, 0, 0, 0) became (0.2, 0, 0, 0)",
                                    "(0.100000001, 0, 0, 0) became (0.100000009, 0, 0, 0)"};
    uint8_t *ring = gl_ring(PAGE, STREAMING);
    fake_store(BY_PROGRAM, ring, &(float){0.1F}, sizeof(float));
    gl_draw_bytes(0, VERTEX);
    fake_store(BY_PROGRAM, ring, &(float){_i ? 0.10000001F : 0.2F}, sizeof(float));
    gl_finish();
    ck_assert_ptr_nonnull(strstr(expect_finding(RULE_WRITE_IN_FLIGHT)->damage, expected[_i]));
}

void add_verdict_tests(Suite *suite)
{
    TCase *tests = gl_test_case(suite, "verdicts");
    tcase_add_loop_test(tests, storage, 0, COUNT_OF(storages));
    tcase_add_loop_test(tests, map, 0, COUNT_OF(maps));
    tcase_add_loop_test(tests, call_on_a_range, 0, COUNT_OF(calls));
    tcase_add_loop_test(tests, call_on_no_buffer, 0, DRAW);
    tcase_add_test(tests, an_invalid_call_records_no_use);
    tcase_add_test(tests, a_deleted_fence_is_invalid);
    tcase_add_loop_test(tests, a_blocking_wait_needs_a_flush, 0, 2);
    tcase_add_loop_test(tests, writes_need_a_flush, 0, 2);
    tcase_add_loop_test(tests, a_tiny_change_is_shown_with_enough_digits, 0, 2);
}
