#include "tests/tracker/fake_gl.h"
#include <stdlib.h>

__thread struct context *context;
uint8_t *gl_stores[MAX_BUFFERS];

bool host_read_buffer(struct context *reader, const struct buffer *buffer, struct range range, void *out)
{
    const uint8_t *store = gl_stores[buffer->name];
    lock_drop(&reader->group->lock);
    fake_load(BY_DRIVER, out, store + range.begin, range_size(range));
    lock_take(&reader->group->lock);
    return true;
}

void gl_after_command(void)
{
    if (context->afterwork)
        TRACK(command_forwarded(context, HERE));
}

void gl_begin(void)
{
    fake_begin(PAGE);
    context = context_create(NULL);
}

void gl_destroy(struct context *doomed)
{
    context_destroy(doomed);
}

void gl_end(void)
{
    if (context)
        gl_destroy(context);
    context = NULL;
    fake_end();
}

TCase *gl_test_case(Suite *suite, const char *name)
{
    TCase *test_case = tcase_create(name);
    tcase_add_checked_fixture(test_case, gl_begin, gl_end);
    tcase_set_timeout(test_case, 120);
    suite_add_tcase(suite, test_case);
    return test_case;
}

int gl_run_suite(Suite *suite)
{
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

void gl_buffer(GLuint name, size_t size, GLbitfield flags, size_t lead)
{
    gl_stores[name] = fake_pages(lead + size) + lead;
    TRACK(buffers_generate(context->group, 1, &name, true));
    if (flags)
        TRACK(storage_immutable(context, NAMED(name), size, gl_stores[name], flags, HERE));
    else
        TRACK(storage_mutable(context, NAMED(name), size, gl_stores[name], GL_STREAM_DRAW, HERE));
}

uint8_t *gl_map(GLuint name, int64_t offset, int64_t length, GLbitfield access, struct call call)
{
    struct map_request request = {
        .call = call, .key = NAMED(name), .offset = offset, .length = length, .access = access};
    TRACK(map_validate(context, &request));
    uint8_t *pointer = request.valid ? gl_stores[name] + offset : NULL;
    TRACK(pointer = map_begin(context, &request, pointer));
    return pointer;
}

void gl_unmap(GLuint name)
{
    TRACK(map_end(context, NAMED(name), HERE));
}

void gl_flush_range(GLuint name, int64_t offset, int64_t length)
{
    TRACK(map_flush(context, NAMED(name), offset, length, HERE));
}

void gl_upload(GLuint name, size_t offset, const void *data, size_t size)
{
    TRACK(transfer_upload(context, NAMED(name), offset, size, data, HERE));
    fake_store(BY_DRIVER, gl_stores[name] + offset, data, size);
    gl_after_command();
}

void gl_copy(GLuint from, GLuint to, size_t from_offset, size_t to_offset, size_t size)
{
    uint8_t *bytes = malloc(size);
    TRACK(transfer_copy(context, NAMED(from), NAMED(to), from_offset, to_offset, size, HERE));
    fake_load(BY_DRIVER, bytes, gl_stores[from] + from_offset, size);
    fake_store(BY_DRIVER, gl_stores[to] + to_offset, bytes, size);
    gl_after_command();
    free(bytes);
}

void gl_bind(GLenum target, GLuint name)
{
    TRACK(buffer_bind(context, target, name, HERE));
}

void gl_array(unsigned slot, GLuint name, GLint floats, GLsizei stride, size_t offset)
{
    gl_bind(GL_ARRAY_BUFFER, name);
    TRACK(vertex_array_pointer(context->vertex_array, slot, bound_buffer(context, TARGET_ARRAY), floats,
                               GL_FLOAT, stride, offset));
    vertex_array_enable(context->vertex_array, slot, true);
}

uint8_t *gl_ring(size_t size, GLbitfield flags)
{
    gl_buffer(RING, size, flags & ~EXPLICIT, 0);
    gl_array(SLOT_POSITION, RING, 4, VERTEX, 0);
    return flags & PERSISTENT ? gl_map(RING, 0, size, flags, HERE) : NULL;
}

size_t gl_count_uses(GLuint name)
{
    const struct buffer *buffer = buffer_named(context->group, name);
    size_t count = 0;
    FOR_EACH_USE (use, buffer, buffer_range(buffer))
        count++;
    return count;
}

void gl_draw(struct draw draw, struct call call)
{
    draw.instances += !draw.instances;
    COMMAND(draw_direct(context, GL_POINTS, &draw, call));
}

void gl_draw_bytes(size_t offset, size_t size)
{
    gl_draw((struct draw){.first = offset / VERTEX, .count = size / VERTEX}, SITE(DRAW_SITE));
}

uintptr_t gl_fence_unflushed(struct call call)
{
    static uintptr_t last = 1 << 24; /* drivers hand out addresses */
    uintptr_t fence = __atomic_add_fetch(&last, 64, __ATOMIC_RELAXED);
    TRACK(sync_fence(context, &context->group->syncs, fence, call));
    return fence;
}

uintptr_t gl_fence(struct call call)
{
    uintptr_t fence = gl_fence_unflushed(call);
    TRACK(context_flush(context));
    return fence;
}

bool gl_wait(uintptr_t fence, bool signalled, struct call call)
{
    struct wait wait = {.call = call, .timeout_ns = 1000};
    TRACK(sync_wait_begin(context, sync_find(context, fence, call), &wait));
    signalled &= !wait.pretend_pending;
    TRACK(sync_wait_end(context, &wait, signalled, 0));
    return signalled;
}

void gl_server_wait(uintptr_t fence, struct call call)
{
    TRACK(sync_server_wait(context, sync_find(context, fence, call), call));
}

void gl_delete_fence(uintptr_t fence)
{
    TRACK(if (sync_find(context, fence, HERE)) sync_delete(&context->group->syncs, fence));
}

void gl_finish(void)
{
    TRACK(context_finish(context, 0));
}

void gl_swap(void)
{
    TRACK(context_swap(context));
}
