#include "tracker/memory/block.h"
#include "tracker/memory/pages.h"
#include "tracker/state/gap.h"

enum { CANARY = 0xa5 };

static size_t breach_size(const struct block *block)
{
    return lesser(BREACH_BYTES, host_page_size - (uintptr_t)block->breach % host_page_size);
}

static void open_all(struct block *block)
{
    if (block->guarded || block->protection != PROTECT_OPEN)
        host_protect(block->pages - host_guard_size, block->size + 2 * host_guard_size, PROTECT_OPEN);
    block->guarded = false;
    block->protection = PROTECT_OPEN;
}

/* These are the bytes before `open`, and those after it. */
static bool protect_outside(const struct block *block, enum protection protection)
{
    bool before =
        host_protect(block->pages - host_guard_size, host_guard_size + block->open.begin, protection);
    return host_protect(block->pages + block->open.end, block->size - block->open.end + host_guard_size,
                        protection) &&
           before;
}

bool block_on_fault(void *owner, uint8_t *address, const struct witness *witness)
{
    struct block *block = owner;
    struct view *view = block->view;
    bool inside = (size_t)(address - block->pages) - block->open.begin < range_size(block->open);
    if (witness->stepped || witness->plain ||
        !protection_forbids(inside           ? block->protection
                            : block->guarded ? block->outside
                                             : PROTECT_OPEN,
                            witness->kind))
        return false;
    if (inside) {
        block_protect(block, PROTECT_OPEN);
    } else {
        protect_outside(block, PROTECT_OPEN);
        block->guarded = false;
    }
    if (view && witness->certain && !witness->reentered) {
        view_touch(view, address - view->base, 1, witness);
    } else if (view && witness->kind == ACCESS_STORE && (witness->stack || view->stand_in)) {
        block->breach = address;
        /* A guard zone holds zeros, and a store of zeros must show too. */
        if ((size_t)(address - block->pages) >= block->size && witness->stack)
            memset(address, CANARY, breach_size(block));
        memcpy(block->unbreached, address, breach_size(block));
    }
    return true;
}

struct block *block_create(struct group *group, uint8_t *pages, size_t size, fault_handler *handler)
{
    struct block *block = host_alloc(sizeof *block);
    block->pages = pages;
    block->size = size;
    block->outside = PROTECT_READ_ONLY;
    if (!host_checks.no_traps)
        block->region =
            host_region_add(group, pages - host_guard_size, size + 2 * host_guard_size, handler, block);
    return block;
}

static void unpoison(const struct block *block)
{
    if (UNLIKELY(host_has_asan))
        host_poison(block->pages - host_page_size, block->size + 2 * host_page_size, false);
}

void block_poison(const struct block *block)
{
    if (LIKELY(!host_has_asan))
        return;
    host_poison(block->pages - host_page_size, block->size + 2 * host_page_size, true);
    if (!block->view->ended)
        host_poison(block->pages + block->inner.begin, range_size(block->inner), false);
}

static void forget_margins(struct block *block)
{
    host_free(block->margins, 2 * host_page_size);
    block->margins = NULL;
}

void block_free(struct block *block)
{
    unpoison(block);
    open_all(block);
    if (block->region)
        host_region_remove(block->region);
    if (block->view)
        view_free(block->view);
    forget_margins(block);
    host_free(block, sizeof *block);
}

static struct range front_margin(const struct block *block)
{
    return (struct range){block->open.begin, block->inner.begin};
}

static struct range back_margin(const struct block *block)
{
    return (struct range){block->inner.end, block->open.end};
}

static void fill(struct block *block, struct range bytes)
{
    if (!range_empty(bytes))
        memset(block->pages + bytes.begin, CANARY, range_size(bytes));
}

static void keep_margins(struct block *block)
{
    struct range front = front_margin(block), back = back_margin(block);
    memcpy(block->margins, block->pages + front.begin, range_size(front));
    memcpy(block->margins + host_page_size, block->pages + back.begin, range_size(back));
}

static OUT_OF_LINE void raise_guards(struct block *block)
{
    if (block->region && protect_outside(block, block->outside)) {
        block->guarded = true;
    } else if (!host_checks.no_traps) {
        if (block->region)
            protect_outside(block, PROTECT_OPEN);
        gap_in(block->view->buffer, UNCHECKED_TRAPS_REFUSED, NO_CALL);
    }
}

static bool protect_part(const struct block *block, struct range part, enum protection protection)
{
    return range_empty(part) || host_protect(block->pages + part.begin, range_size(part), protection);
}

void block_expose(struct block *block, struct range inner, struct range open, bool keep)
{
    struct range stale = block->inner;
    unpoison(block);
    if (UNLIKELY(open.begin != block->open.begin || open.end != block->open.end)) {
        if (block->guarded && protect_part(block, block->open, block->outside) &&
            protect_part(block, open, PROTECT_OPEN))
            block->protection = PROTECT_OPEN;
        else
            open_all(block);
        stale = block->open = open;
    }
    block_protect(block, PROTECT_OPEN);
    if (UNLIKELY(!block->guarded))
        raise_guards(block);
    block->inner = inner;
    if (UNLIKELY(block->margins)) {
        forget_margins(block);
        stale = open;
    }
    if (UNLIKELY(keep)) {
        block->margins = host_try_alloc(2 * host_page_size);
        if (block->margins)
            keep_margins(block);
    } else {
        fill(block, range_clip(stale, front_margin(block)));
        fill(block, range_clip(stale, back_margin(block)));
    }
}

void block_fill(const struct block *block, struct range inner, struct range open, uint8_t *alias)
{
    const uint8_t *pristine = block_pristine(block, block->pages);
    struct range old = range_empty(block->open) ? (struct range){open.end, open.end} : block->open;
    const struct range parts[] = {{open.begin, old.begin}, {old.end, open.end}};
    for (const struct range *part = parts; part < parts + COUNT_OF(parts); part++) {
        struct range mapped = range_clip(*part, inner);
        if (!range_contains(inner, *part))
            memset(alias + part->begin, CANARY, range_size(*part));
        if (!range_empty(mapped))
            memcpy(alias + mapped.begin, pristine + mapped.begin, range_size(mapped));
    }
}

void block_widen(struct block *block, struct range inner, struct range open)
{
    /* That moves the borders of memory areas, and makes at most two, for which there is room. */
    protect_part(block, open, PROTECT_OPEN);
    block->inner = inner;
    block->open = open;
}

void block_protect(struct block *block, enum protection protection)
{
    if (protection != block->protection && block->region && protect_part(block, block->open, protection))
        block->protection = protection;
}

static bool is_canary(const uint8_t *bytes, size_t size)
{
    enum { STRIDE = 4096 };
    static _Alignas(64) const uint8_t canary[STRIDE] = {[0 ... STRIDE - 1] = CANARY};
    for (size_t at = 0; at < size; at += STRIDE)
        if (memcmp(bytes + at, canary, lesser(STRIDE, size - at)) != 0)
            return false;
    return true;
}

bool block_check_bytes(const struct block *block, const uint8_t *bytes, const uint8_t *expected, size_t size)
{
    if (LIKELY(expected ? !memcmp(bytes, expected, size) : is_canary(bytes, size)))
        return false;
    struct range touched = {0};
    for (size_t i = 0; i < size; i++)
        if (bytes[i] != (expected ? expected[i] : CANARY))
            touched = range_hull(touched, (struct range){i, i + 1});
    if (!range_empty(touched))
        view_touch(block->view, bytes + touched.begin - block->view->base, range_size(touched), NULL);
    return true;
}

static void check_margin(struct block *block, struct range margin, uint8_t *expected)
{
    struct view *view = block->view;
    uint8_t *bytes = block->pages + margin.begin;
    /* A protected page lets no store pass unseen. */
    if (range_empty(margin) ||
        (view->pages && pages_state(view, pages_at(view, bytes, 1).begin) > PAGE_HUNTED) ||
        !block_check_bytes(block, bytes, expected, range_size(margin)))
        return;
    if (view->pages)
        pages_open(view, pages_at(view, bytes, 1), ANY_STATE);
    if (expected)
        memcpy(expected, bytes, range_size(margin));
    else if (block->protection == PROTECT_OPEN)
        fill(block, margin);
}

void block_check(struct block *block)
{
    unpoison(block);
    if (UNLIKELY(block->breach)) {
        const uint8_t *breach = block->breach;
        size_t size = breach_size(block);
        block->breach = NULL;
        block_check_bytes(block, breach, block->unbreached, size);
    }
    if (UNLIKELY(!block->guarded) && block->region) {
        host_discard(block->pages - host_guard_size, host_guard_size);
        host_discard(block->pages + block->size, host_guard_size);
        raise_guards(block);
    }
    if (block->protection != PROTECT_OPEN)
        return;
    check_margin(block, front_margin(block), block->margins);
    check_margin(block, back_margin(block), block->margins ? block->margins + host_page_size : NULL);
}
