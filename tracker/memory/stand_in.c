#include "tracker/memory/stand_in.h"
#include "tracker/memory/block.h"
#include "tracker/memory/budget.h"
#include "tracker/memory/pages.h"
#include "tracker/memory/sparse.h"

enum {
    CHUNK = 4096,
    MOST_RESTING = 32,
    MOST_RESTING_THOROUGH = 256,
    ALWAYS_COPIED = 16 * 1024,
    ALWAYS_SEALED = 256 * 1024, /* from here on, that is cheaper than comparing */
    KEPT_BYTES = 16 << 20,      /* of resting blocks of one size */
    COPIED_PER_WRITTEN = 8,
};
#define MAX_WASTE (sizeof(void *) == 8 ? MIB(256) : MIB(32))
#define WASTE_BEFORE_SPARSE MIB(4)
#define WASTE_PER_FRAME MIB(16)

static size_t extent(size_t size)
{
    return 2 * (size + host_guard_size);
}

static void free_block(struct block *block)
{
    uint8_t *first = block->pages - host_guard_size;
    size_t size = extent(block->size);
    block_free(block);
    host_free_pages(first, size);
}

static void check_resting(struct block *block)
{
    uint8_t *bytes = block->pages + block->inner.begin, *pristine = block_pristine(block, bytes);
    if (UNLIKELY(block->breach || !block->guarded || host_has_asan))
        block_check(block);
    if (block->protection == PROTECT_OPEN &&
        block_check_bytes(block, bytes, pristine, range_size(block->inner)))
        memcpy(pristine, bytes, range_size(block->inner));
}

static struct block *take_oldest(struct pool *pool)
{
    struct block *block = pool->blocks;
    DL_DELETE(pool->blocks, block);
    pool->count--;
    check_resting(block);
    return block;
}

/* Blocks have 1, 2, 4... pages. */
static unsigned class_of(size_t size)
{
    size_t pages = (size - 1) >> __builtin_ctzl(host_page_size);
    return pages ? 64 - __builtin_clzll(pages) : 0;
}

static uint32_t least_resting(unsigned class)
{
    return greater((uint64_t)(host_checks.thorough ? MOST_RESTING_THOROUGH : MOST_RESTING) >> class, 2);
}

static struct block *obtain_block(struct group *group, size_t size, bool sparse)
{
    unsigned class = class_of(size);
    struct pool *pool = &group->memory->pools[sparse * POOL_SIZES + class];
    if (UNLIKELY(pool->count < least_resting(class)) && block_is_affordable()) {
        size = host_page_size << class;
        uint8_t *first = (sparse || host_checks.thorough ? host_shared_pages : host_pages)(extent(size));
        if (first)
            return block_create(group, first + host_guard_size, size,
                                sparse ? sparse_on_fault : block_on_fault);
    }
    if (!pool->blocks)
        return NULL;
    struct block *block = take_oldest(pool);
    view_free(block->view);
    return block;
}

static bool is_always_copied(const struct view *view, uint64_t size)
{
    const struct monitor *monitor = view->buffer->monitor;
    if (size <= ALWAYS_COPIED || (host_checks.thorough && size < SIZE_MAX / 16 && size < MIB(4096)))
        return true;
    /* Only a whole stand-in can trap each store, which a fault that lacks its line is worth for a while. */
    return monitor->sparse && (monitor->suspicion || monitor->raced) &&
           budget_spend_bytes(view->buffer->group, size);
}

/* Copying costs the whole map. Where that is mostly in vain and nothing helps, it is done only now and then.
 */
static bool is_worth_copying(const struct view *view, uint64_t size)
{
    struct monitor *monitor = view->buffer->monitor;
    if (monitor->wasted + size > MAX_WASTE) {
        monitor->wasted -= lesser(monitor->wasted, CHUNK / 4);
        return false;
    }
    /* A buffer that is mapped about once a frame never gets that far. A map that waits counts as a frame. */
    uint32_t frame = view->buffer->group->memory->budget.frames;
    bool waits = !(view->access & (GL_MAP_UNSYNCHRONIZED_BIT | GL_MAP_INVALIDATE_BUFFER_BIT)) &&
                 monitor->sparse && !range_empty(monitor->written);
    if ((monitor->forgiven != frame || waits) && monitor->wasted > WASTE_BEFORE_SPARSE + WASTE_PER_FRAME) {
        monitor->wasted -= WASTE_PER_FRAME;
        monitor->forgiven = frame;
    }
    /* What is read cannot be told; allow for an image. */
    monitor->wasted += size - (view->access & GL_MAP_READ_BIT ? lesser(size, KEPT_BYTES) : 0);
    return true;
}

static void adopt(struct view *view, struct block *block)
{
    block->view = view;
    view->block = block;
    view->stand_in = true;
    host_count_bounce(1);
}

static bool begin_sparse(struct view *view, bool seals)
{
    struct buffer *buffer = view->buffer;
    uint64_t size = range_size(view->range);
    if (!buffer->monitor->sparse && (buffer->monitor->wasted > WASTE_BEFORE_SPARSE || size > MAX_WASTE))
        sparse_start(buffer);
    if (!buffer->monitor->sparse || !sparse_block_size(view) || !is_worth_copying(view, 0))
        return false;
    struct block *block = obtain_block(buffer->group, sparse_block_size(view), true);
    if (block && !sparse_begin(view, block)) {
        block->view = NULL; /* it is not the block's to free */
        free_block(block);
    } else if (block) {
        adopt(view, block);
        view->seals = seals;
    }
    return view->stand_in;
}

bool stand_in_begin(struct view *view, bool seals)
{
    const uint8_t *real = view->driver_base + view->range.begin;
    size_t length = range_size(view->range), lead = (uintptr_t)real % MAP_ALIGNMENT;
    /* The bytes end at the guard zone, so that most overruns trap; with no traps, a margin takes its place.
     */
    size_t padded = (lead + length + MAP_ALIGNMENT - 1) / MAP_ALIGNMENT * MAP_ALIGNMENT +
                    (host_checks.no_traps ? host_page_size : 0);
    bool always = is_always_copied(view, length);
    if (!always && begin_sparse(view, seals))
        return true;
    struct block *block =
        always || is_worth_copying(view, length) ? obtain_block(view->buffer->group, padded, false) : NULL;
    if (!block)
        return false;
    size_t begin = block->size - padded + lead;
    uint8_t *bytes = block->pages + begin;
    adopt(view, block);
    view->base = bytes - view->range.begin;
    view->seals = seals || length >= ALWAYS_SEALED || view->access & GL_MAP_READ_BIT;
    struct range inner = {begin, begin + length};
    bool tight = (seals || length >= ALWAYS_SEALED) && !host_checks.no_traps;
    block_expose(block, inner, tight ? block_pages_of(inner) : (struct range){0, block->size}, false);
    memcpy(block_pristine(block, bytes), memcpy(bytes, real, length), length);
    if (seals && !(view->access & (GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT)))
        block_protect(block, PROTECT_READ_ONLY);
    block_poison(block);
    if (UNLIKELY(!always) && view->buffer->monitor->wasted > WASTE_BEFORE_SPARSE)
        sparse_begin_trial(view);
    return true;
}

/* From the first byte of at most CHUNK that differs to the last. */
static struct range differences(const uint8_t *a, const uint8_t *b, size_t size)
{
    size_t begin = 0, end = size;
    if (!memcmp(a, b, size))
        return (struct range){0};
    while (end - begin >= 8 && load_word(a + begin) == load_word(b + begin))
        begin += 8;
    while (begin < end && a[begin] == b[begin])
        begin++;
    while (end - begin >= 8 && load_word(a + end - 8) == load_word(b + end - 8))
        end -= 8;
    while (end > begin && a[end - 1] == b[end - 1])
        end--;
    return (struct range){begin, end};
}

/* Copies the bytes in which `from` differs from the pristine copy, to that and to `to`. Unless it must be
 * `exact`, equal bytes in between go with them. Returns about how many that were. */
static uint64_t copy_changes(uint8_t *to, const uint8_t *from, uint8_t *pristine, size_t size, bool exact)
{
    uint64_t count = 0;
    for (size_t at = 0; at < size; at += CHUNK) {
        struct range run = differences(from + at, pristine + at, lesser(CHUNK, size - at));
        size_t begin = at + run.begin, length = range_size(run);
        count += length;
        if (!exact && length)
            memcpy(to + begin, memcpy(pristine + begin, from + begin, length), length);
        for (size_t i = begin; exact && i < begin + length; i++) {
            uint8_t byte = from[i];
            if (byte != pristine[i])
                to[i] = pristine[i] = byte;
        }
    }
    return count;
}

static uint64_t copy_back(const struct view *view, struct range range, bool exact)
{
    uint8_t *bytes = view->base + range.begin;
    return view->access & GL_MAP_WRITE_BIT
               ? copy_changes(view->driver_base + range.begin, bytes, block_pristine(view->block, bytes),
                              range_size(range), exact)
               : 0;
}

void stand_in_copy_back(struct view *view, struct range range)
{
    if (!view || !view->stand_in || !(view->access & GL_MAP_WRITE_BIT) ||
        range_empty(range = range_clip(range, view->present)))
        return;
    struct buffer *buffer = view->buffer;
    pages_unseal(view, range);
    /* The GPU may be writing the bytes in between. */
    bool exact =
        view->access & GL_MAP_PERSISTENT_BIT ||
        (view->access & GL_MAP_UNSYNCHRONIZED_BIT && (log_has_hiding(buffer) || buffer->group->unseen_uses));
    uint64_t earned = copy_back(view, range, exact) * COPIED_PER_WRITTEN;
    buffer->monitor->wasted -= lesser(buffer->monitor->wasted, earned);
}

void stand_in_refresh(struct view *view, struct range range)
{
    if (!view || !view->stand_in || range_empty(range = range_clip(range, view->range)))
        return;
    uint8_t *bytes = view->base + range.begin, *pristine = block_pristine(view->block, bytes);
    const uint8_t *real = view->driver_base + range.begin;
    if (!memcmp(real, pristine, range_size(range)))
        return;
    block_protect(view->block, PROTECT_OPEN);
    pages_open(view, pages_touching(view, range), ANY_STATE);
    copy_changes(bytes, real, pristine, range_size(range), true);
}

void stand_in_restore(struct view *view, struct range range)
{
    uint8_t *bytes = view->base + range.begin;
    memcpy(bytes, block_pristine(view->block, bytes), range_size(range));
}

struct range stand_in_changed_run(const struct view *view, struct range range)
{
    enum { SAME_BY_CHANCE = 4 };
    const uint8_t *bytes = view->base, *pristine = block_pristine(view->block, bytes);
    range = range_clip(range, view->present);
    for (struct range run; !range_empty(range); range.begin += CHUNK) {
        run = differences(bytes + range.begin, pristine + range.begin, lesser(CHUNK, range_size(range)));
        if (range_empty(run))
            continue;
        run.begin = run.end = range.begin + run.begin;
        for (uint64_t at = run.begin; at < lesser(run.end + SAME_BY_CHANCE, range.end); at++)
            run.end = bytes[at] != pristine[at] ? at + 1 : run.end;
        return run;
    }
    return (struct range){0};
}

void stand_in_end(struct view *view)
{
    struct block *block = view->block;
    unsigned class = class_of(block->size);
    struct pool *pool = &view->buffer->group->memory->pools[view->sparse * POOL_SIZES + class];
    uint8_t *bytes = view->base + view->present.begin, *pristine = block_pristine(block, bytes);
    size_t length = range_size(view->present);
    if (!(view->access & (GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT)) && block->protection == PROTECT_OPEN &&
        block_check_bytes(block, bytes, pristine, length))
        memcpy(pristine, bytes, length);
    view->ended = true;
    host_count_bounce(-1);
    if (UNLIKELY(view->sparse || view->on_trial))
        sparse_end(view);
    if (UNLIKELY(view->seals))
        block_protect(block, PROTECT_SEALED);
    if (UNLIKELY(block->size > KEPT_BYTES) && !view->sparse && block->protection == PROTECT_SEALED) {
        host_discard(block->pages, extent(block->size) - host_guard_size);
        block->inner = block->open; /* the canary is gone */
    }
    block_poison(block);
    DL_APPEND(pool->blocks, block);
    if (UNLIKELY(++pool->count > least_resting(class)) &&
        pool->count * (uint64_t)block->size > KEPT_BYTES / 16)
        free_block(take_oldest(pool));
}

void stand_in_rescue(struct view *view, bool ends)
{
    if (!view || !view->stand_in)
        return;
    copy_back(view, view->present, true);
    if (!ends)
        return;
    view->stand_in = false;
    view->base = view->driver_base;
    host_count_bounce(-1);
}

void stand_in_check_resting(struct memory *memory)
{
    for (size_t class = 0; class < COUNT_OF(memory->pools); class ++)
        for (struct block *block = memory->pools[class].blocks; block; block = block->next) {
            block_check(block);
            check_resting(block);
            block_poison(block);
        }
}

void stand_in_free_all(struct memory *memory)
{
    stand_in_check_resting(memory);
    for (size_t class = 0; class < COUNT_OF(memory->pools); class ++)
        while (memory->pools[class].blocks)
            free_block(take_oldest(&memory->pools[class]));
}
