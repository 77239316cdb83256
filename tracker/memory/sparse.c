#include "tracker/memory/sparse.h"
#include "tracker/access/log.h"
#include "tracker/memory/view.h"

enum { SIGNS_OF_A_HABIT = 3, TRIALS = 8, MAPS_PER_HALVING = 4096, DENSE_SHARE = 4 };

#define KEPT_PAGES MIB(16) /* up to this size of buffer, they are not given back between maps */

struct sparse {
    enum { ANYWHERE, AT_START, AT_CURSOR } habit; /* where the first store of a map goes */
    uint64_t span;                                /* of the pages that are present at first */
    uint32_t maps, signs;
};

/* AddressSanitizer would have to be told of all the pages. */
static bool is_possible(void)
{
    return !host_checks.no_traps && !host_checks.thorough && !host_has_asan && host_can_step();
}

void sparse_begin_trial(struct view *view)
{
    if ((view->on_trial = is_possible()))
        view->calls_before = host_reads_and_writes();
}

void sparse_start(struct buffer *buffer)
{
    if (buffer->monitor->trials || !is_possible())
        return;
    host_look_for_queues();
    buffer->monitor->sparse = host_alloc(sizeof(struct sparse));
    buffer->monitor->sparse->span = host_page_size;
    buffer->monitor->wasted = 0;
}

void sparse_stop(struct buffer *buffer)
{
    host_free(buffer->monitor->sparse, sizeof(struct sparse));
    buffer->monitor->sparse = NULL;
}

/* Any byte of the map can lie in the middle. */
size_t sparse_block_size(const struct view *view)
{
    uint64_t size = view->buffer->size, most = host_guard_size >= MIB(1) ? MIB(16384) : MIB(4);
    return size <= most && host_can_step() ? 2 * (whole_pages(size) + host_page_size) : 0;
}

static uint64_t cursor_of(const struct view *view)
{
    const struct log *log = view->buffer->log;
    return log && view_holds(view, (int64_t)log->cursor) ? log->cursor : view->range.begin;
}

/* The mapped bytes, counted from the block's pages. */
static struct range mapped_in_block(const struct view *view, const struct block *block)
{
    size_t begin = view->base + view->range.begin - block->pages;
    return (struct range){begin, begin + range_size(view->range)};
}

static struct range in_buffer(const struct view *view, const struct block *block, struct range bytes)
{
    uint64_t begin = view->range.begin + (bytes.begin - mapped_in_block(view, block).begin);
    return (struct range){begin, begin + range_size(bytes)};
}

bool sparse_begin(struct view *view, struct block *block)
{
    struct sparse *sparse = view->buffer->monitor->sparse;
    if (!block->region || !host_region_alias(block->region))
        return false;
    view->buffer->monitor->wasted -= lesser(view->buffer->monitor->wasted, sparse->span);
    if (++sparse->maps % MAPS_PER_HALVING == 0)
        sparse->span = whole_pages(sparse->span / 2);
    uint64_t first = sparse->habit == AT_CURSOR ? cursor_of(view) : view->range.begin,
             middle = block->size / 2;
    struct range open = {middle,
                         lesser(middle + (sparse->habit == ANYWHERE ? 0 : sparse->span), block->size)};
    view->base = block->pages + middle + (uintptr_t)(view->driver_base + first) % MAP_ALIGNMENT - first;
    struct range inner = range_empty(open) ? open : range_clip(open, mapped_in_block(view, block));
    if (UNLIKELY(!range_contains(open, block->open)) && range_size(block->open) &&
        view->buffer->size > KEPT_PAGES) {
        host_discard(host_region_alias(block->region) + host_guard_size + block->open.begin,
                     range_size(block->open));
        host_discard(block_pristine(block, block->pages + block->open.begin), range_size(block->open));
    }
    block->outside = PROTECT_SEALED;
    block->view = view;
    block_expose(block, inner, open, false);
    if (!block->guarded) {
        view->base = view->driver_base;
        return false;
    }
    view->present = in_buffer(view, block, inner);
    view->sparse = view->spare_traps = true;
    uint8_t *bytes = block->pages + inner.begin;
    memcpy(block_pristine(block, bytes),
           memcpy(bytes, view->driver_base + view->present.begin, range_size(inner)), range_size(inner));
    return true;
}

/* The first access of a map has missed the pages that were present. */
static void learn(struct sparse *sparse, const struct view *view, uint64_t offset)
{
    uint64_t from_start = offset - view->range.begin, from_cursor = offset - cursor_of(view);
    bool runs_on = !range_empty(view->present) && offset - view->present.end < host_page_size;
    bool wraps = sparse->habit == AT_CURSOR && from_start < sparse->span &&
                 cursor_of(view) - view->range.begin > range_size(view->range) / 2;
    sparse->signs =
        sparse->habit == ANYWHERE && lesser(from_start, from_cursor) < sparse->span ? sparse->signs + 1 : 0;
    if (runs_on)
        sparse->span *= 2;
    else if (sparse->signs == SIGNS_OF_A_HABIT)
        sparse->habit = from_start <= from_cursor ? AT_START : AT_CURSOR;
    else if (!wraps)
        sparse->habit = ANYWHERE;
}

static void copy_in(struct view *view, struct range bytes)
{
    if (range_empty(bytes))
        return;
    uint8_t *pristine = block_pristine(view->block, view->base + bytes.begin);
    memcpy(pristine, view->driver_base + bytes.begin, range_size(bytes));
    if (view->window_count)
        memcpy(view->buffer->monitor->mirror + bytes.begin, pristine, range_size(bytes));
}

/* Makes these bytes of the block present, with all that lie between. */
static void widen(struct view *view, struct range bytes, bool reentered)
{
    struct block *block = view->block;
    struct range mapped = mapped_in_block(view, block),
                 open = range_hull(block->open, block_pages_of(range_clip(bytes, mapped))),
                 inner = range_clip(open, mapped), present = in_buffer(view, block, inner),
                 old = range_empty(view->present) ? (struct range){present.end, present.end} : view->present;
    const struct range parts[] = {{present.begin, old.begin}, {old.end, present.end}};
    uint8_t *alias = host_region_alias(block->region) + host_guard_size;
    copy_in(view, parts[0]);
    copy_in(view, parts[1]);
    block_fill(block, inner, open, alias);
    for (size_t i = 0; i < COUNT_OF(parts) && !reentered; i++)
        view->buffer->group->memory->observer.widened(view->buffer, parts[i],
                                                      alias + (view->base - block->pages));
    view->buffer->monitor->wasted +=
        view->access & GL_MAP_READ_BIT ? 0 : range_size(present) - range_size(old);
    view->present = view->windows[0] = present;
    block_widen(block, inner, open);
}

void sparse_open(struct view *view)
{
    widen(view, mapped_in_block(view, view->block), false);
}

bool sparse_on_fault(void *owner, uint8_t *address, const struct witness *witness)
{
    struct block *block = owner;
    struct view *view = block->view;
    uint64_t at = (size_t)(address - block->pages);
    if (witness->stepped || witness->plain || !view || view->ended || !block->guarded ||
        at - block->open.begin < range_size(block->open))
        return block_on_fault(block, address, witness);
    struct range mapped = mapped_in_block(view, block), pages = block_pages_of(mapped);
    if (at - pages.begin >= range_size(pages)) { /* this opens all the block */
        widen(view, mapped, witness->reentered);
        return block_on_fault(block, address, witness);
    }
    struct sparse *sparse = view->buffer->monitor->sparse;
    int64_t offset = address - view->base;
    if (sparse && witness->stack && range_size(block->open) <= sparse->span)
        learn(sparse, view, offset);
    /* Doubling keeps the faults of a long copy few. */
    at = greater(mapped.begin, lesser(at, mapped.end - 1));
    widen(view,
          (struct range){at, at + (at - block->open.end < host_page_size ? range_size(block->open) : 0) + 1},
          witness->reentered);
    if (witness->certain && !witness->reentered && witness->kind == ACCESS_STORE)
        view_touch(view, offset, 1, witness);
    return true;
}

void sparse_end(struct view *view)
{
    struct buffer *buffer = view->buffer;
    if (view->on_trial && (uint32_t)host_reads_and_writes() != view->calls_before)
        buffer->monitor->trials = TRIALS;
    else if (view->on_trial)
        buffer->monitor->trials -= buffer->monitor->trials > 0;
    if (buffer->monitor->sparse && buffer->monitor->sparse->span > buffer->size / DENSE_SHARE) {
        sparse_stop(buffer);
        buffer->monitor->wasted = 0;
    }
}
