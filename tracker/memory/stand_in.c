#include "tracker/memory/stand_in.h"
#include "tracker/memory/pages.h"

enum { ALIGNMENT = 64, CANARY = 0xa5 };

struct stand_in {
    uint8_t *inner, *inner_end; /* the writable pages */
    uint8_t *pristine;
};

void stand_in_begin(struct view *view)
{
    const uint8_t *real = view->driver_base + view->range.begin;
    size_t length = range_size(view->range), lead = (uintptr_t)real % ALIGNMENT;
    size_t padded = (lead + length + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT, inner_size = whole_pages(padded);
    size_t before = whole_pages(lesser(view->range.begin, MAX_STAND_IN) + 1);
    size_t after = whole_pages(lesser(view->buffer->size - view->range.end + length, MAX_STAND_IN));
    uint8_t *pristine = host_try_alloc(length),
            *pages = pristine ? host_pages(before + inner_size + after) : NULL;
    if (!pages) {
        host_free(pristine, length);
        return;
    }
    uint8_t *inner = pages + before, *bytes = inner + inner_size - padded + lead;
    view->stand_in = host_alloc(sizeof *view->stand_in);
    *view->stand_in = (struct stand_in){inner, inner + inner_size, pristine};
    view->own_pages = pages;
    view->own_size = before + inner_size + after;
    view->base = bytes - view->range.begin;
    memset(inner, CANARY, bytes - inner);
    memset(bytes + length, CANARY, padded - lead - length);
    memcpy(bytes, memcpy(pristine, real, length), length);
    host_count_bounce(1);

    pages_raise(view, view->access & GL_MAP_WRITE_BIT ? pages_at(view, pages, before) : pages_all(view),
                PAGE_GUARDED);
    pages_raise(view, pages_at(view, inner + inner_size, after), PAGE_GUARDED);
}

void stand_in_copy_back(struct view *view, struct range range)
{
    enum { STRIDE = 256 };
    if (!view || !view->stand_in || !(view->access & GL_MAP_WRITE_BIT))
        return;
    pages_unseal(view, range);
    /* The GPU may be writing the bytes in between, so those that did not change are not stored. */
    const uint8_t *bytes = view->base + view->range.begin;
    uint8_t *pristine = view->stand_in->pristine, *real = view->driver_base + view->range.begin;
    for (size_t at = range.begin - view->range.begin, end = range.end - view->range.begin; at < end;) {
        if (end - at >= STRIDE && !memcmp(bytes + at, pristine + at, STRIDE)) {
            at += STRIDE;
            continue;
        }
        for (size_t stop = lesser(at + STRIDE, end); at < stop; at++)
            if (bytes[at] != pristine[at])
                real[at] = pristine[at] = bytes[at];
    }
}

/* Reports the bytes that differ from `expected`, or from the canary where that is NULL. */
static void check_untouched(struct view *view, const uint8_t *bytes, const uint8_t *expected, size_t size)
{
    struct range touched = {0};
    if (expected && !memcmp(bytes, expected, size))
        return;
    for (size_t i = 0; i < size; i++)
        if (bytes[i] != (expected ? expected[i] : CANARY))
            touched = range_hull(touched, (struct range){i, i + 1});
    if (!range_empty(touched))
        view->buffer->group->memory->observer.touched(&(struct cpu_access){
            view, bytes + touched.begin - view->base, range_size(touched), ACCESS_STORE, NULL});
}

void stand_in_end(struct view *view)
{
    struct stand_in *stand_in = view->stand_in;
    const uint8_t *bytes = view->base + view->range.begin, *end = view->base + view->range.end;
    stand_in_copy_back(view, view->range);
    check_untouched(view, stand_in->inner, NULL, bytes - stand_in->inner);
    check_untouched(view, end, NULL, stand_in->inner_end - end);
    if (!(view->access & GL_MAP_WRITE_BIT))
        check_untouched(view, bytes, stand_in->pristine, end - bytes);
    host_free(stand_in->pristine, end - bytes);
    host_free(stand_in, sizeof *stand_in);
    view->stand_in = NULL;
    host_count_bounce(-1);
}
