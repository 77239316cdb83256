#include "tracker/memory/pages.h"
#include "tracker/memory/mirror.h"
#include "tracker/state/gap.h"

enum { VIEW_SEAMS = 16, GROUP_SEAMS = 128 };

static const enum protection protections[PAGE_STATES] = {
    [PAGE_OPEN] = PROTECT_OPEN,         [PAGE_HUNTED] = PROTECT_READ_ONLY, [PAGE_PROBED] = PROTECT_SEALED,
    [PAGE_GUARDED] = PROTECT_READ_ONLY, [PAGE_SEALED] = PROTECT_SEALED,
};

struct pages {
    struct region *region;
    size_t count, census[PAGE_STATES];
    uint8_t *states, *forced;
    bool any_forced;
    uint32_t seam_count;
    struct range seams[VIEW_SEAMS];
};

static unsigned page_shift(void)
{
    return __builtin_ctzl(host_page_size);
}

static uint8_t *first_page(const struct view *view)
{
    return (uint8_t *)((uintptr_t)(view->base + view->range.begin) & ~(host_page_size - 1));
}

/* From the view's first page to a byte of the buffer. */
static uint64_t distance(const struct view *view, uint64_t offset)
{
    return (size_t)(view->base + offset - first_page(view));
}

struct range pages_at(const struct view *view, const void *address, size_t size)
{
    size_t from = (const uint8_t *)address - first_page(view);
    return size ? (struct range){from >> page_shift(), ((from + size - 1) >> page_shift()) + 1}
                : (struct range){0};
}

struct range pages_touching(const struct view *view, struct range bytes)
{
    bytes = range_clip(bytes, view->range);
    return pages_at(view, view->base + bytes.begin, range_size(bytes));
}

struct range pages_inside(const struct view *view, struct range bytes)
{
    const struct buffer *buffer = view->buffer;
    bytes = range_clip(bytes, view->range);
    if (range_empty(bytes))
        return (struct range){0};
    /* The margins of a block are nobody's. */
    bool from_edge = view->stand_in && bytes.begin == view->range.begin;
    bool to_edge = view->block && bytes.end == (view->stand_in ? view->range.end : buffer->size);
    return (struct range){from_edge ? 0 : whole_pages(distance(view, bytes.begin)) >> page_shift(),
                          (distance(view, bytes.end) + (to_edge ? host_page_size - 1 : 0)) >> page_shift()};
}

struct range pages_all(const struct view *view)
{
    return pages_touching(view, view->range);
}

struct range pages_bytes(const struct view *view, struct range pages)
{
    uint64_t lead = distance(view, view->range.begin), begin = view->range.begin - lead;
    return (struct range){begin + greater(pages.begin << page_shift(), lead),
                          lesser(begin + greater(pages.end << page_shift(), lead), view->range.end)};
}

enum page_state pages_state(const struct view *view, uint64_t page)
{
    return view->pages && page < view->pages->count && !view->pages->forced[page] ? view->pages->states[page]
                                                                                  : PAGE_OPEN;
}

ALWAYS_INLINE size_t pages_count(const struct view *view, enum page_state state)
{
    return view->pages ? view->pages->census[state] : 0;
}

bool pages_forbid(const struct view *view, uint64_t page, enum access_kind kind)
{
    return protection_forbids(protections[view->pages->states[page]], kind);
}

static uint8_t *page_address(const struct view *view, uint64_t page)
{
    return first_page(view) + (page << page_shift());
}

static bool protect(const struct view *view, struct range pages, enum page_state state)
{
    return host_protect(page_address(view, pages.begin), range_size(pages) << page_shift(),
                        protections[state]);
}

static void label(struct pages *table, struct range run, enum page_state state)
{
    table->census[table->states[run.begin]] -= range_size(run);
    table->census[state] += range_size(run);
    memset(table->states + run.begin, state, range_size(run));
}

void pages_share(struct view *view)
{
    view->shares_pages = true;
    LL_PREPEND2(view->buffer->group->memory->sharing, view, next_sharing);
}

void pages_unshare(struct view *view)
{
    if (view->shares_pages)
        LL_DELETE2(view->buffer->group->memory->sharing, view, next_sharing);
}

struct view *pages_owner(struct view *view, const uint8_t *address)
{
    for (struct view *other = view->buffer->group->memory->sharing; other; other = other->next_sharing)
        if (view_holds(other, address - other->base) && pages_state(other, pages_at(other, address, 1).begin))
            return other;
    return view;
}

/* These pages have been opened, for every view that lies on them. */
static void tell_neighbours(const struct view *view, struct range run)
{
    const uint8_t *const edges[] = {page_address(view, run.begin), page_address(view, run.end - 1)};
    for (struct view *other = view->buffer->group->memory->sharing; other; other = other->next_sharing)
        for (size_t i = 0; other != view && i < COUNT_OF(edges); i++) {
            struct range page = pages_at(other, edges[i], 1);
            if (pages_state(other, page.begin) != PAGE_OPEN) {
                label(other->pages, page, PAGE_OPEN);
                view_probe_later(other, pages_bytes(other, page));
            }
        }
}

uint64_t pages_stillness(const struct view *view)
{
    return log_has_hiding(view->buffer) ? 0 : view->buffer->group->memory->gpu_writes + 1;
}

bool pages_step(struct view *view, uint64_t page)
{
    return host_step(pages_stillness(view)) && protect(view, (struct range){page, page + 1}, PAGE_OPEN);
}

void pages_end_step(struct view *view, uint64_t page)
{
    if (pages_state(view, page) != PAGE_OPEN)
        protect(view, (struct range){page, page + 1}, pages_state(view, page));
}

void pages_force_open(struct view *view, uint64_t page)
{
    struct range one = {page, page + 1}, bytes = pages_bytes(view, one);
    protect(view, one, PAGE_OPEN);
    if (view->window_count && !view->baseline && pages_state(view, page) >= PAGE_GUARDED)
        memcpy(view->buffer->monitor->mirror + bytes.begin, view->base + bytes.begin, range_size(bytes));
    view->pages->forced[page] = true;
    view->pages->any_forced = true;
    view_probe_later(view, bytes);
}

static void label_forced(struct view *view)
{
    struct pages *table = view->pages;
    if (LIKELY(!table->any_forced))
        return;
    table->any_forced = false;
    for (uint64_t page = 0; page < table->count; page++)
        if (table->forced[page] && protect(view, (struct range){page, page + 1}, PAGE_OPEN)) {
            label(table, (struct range){page, page + 1}, PAGE_OPEN);
            table->forced[page] = false;
            tell_neighbours(view, (struct range){page, page + 1});
            view_probe_later(view, pages_bytes(view, (struct range){page, page + 1}));
        }
}

static bool is_compared(uint8_t state)
{
    return state < PAGE_GUARDED;
}

struct range pages_first_compared(struct view *view, struct range bytes)
{
    enum { LONGEST_RUN = 256 };
    const struct pages *table = view->pages;
    label_forced(view);
    if (table->census[PAGE_PROBED])
        pages_open(view, pages_touching(view, bytes), 1 << PAGE_PROBED);
    if (!table->census[PAGE_GUARDED] && !table->census[PAGE_SEALED])
        return bytes;
    struct range pages = pages_touching(view, bytes);
    while (pages.begin < pages.end && !is_compared(table->states[pages.begin]))
        pages.begin++;
    uint64_t end = pages.begin, limit = lesser(pages.end, pages.begin + LONGEST_RUN);
    while (end < limit && is_compared(table->states[end]))
        end++;
    return end == pages.begin ? (struct range){0}
                              : range_clip(bytes, pages_bytes(view, (struct range){pages.begin, end}));
}

static struct pages *obtain_table(struct view *view)
{
    struct group *group = view->buffer->group;
    if (view->pages || host_checks.no_traps || view->sparse)
        return view->pages;
    size_t count = pages_all(view).end;
    uint8_t *states = host_try_alloc(2 * (uint64_t)count);
    struct region *region = states ? host_region_add(group, first_page(view), count << page_shift(),
                                                     group->memory->on_fault, view)
                                   : NULL;
    if (!region) {
        host_free(states, 2 * count);
        gap_in(view->buffer, UNCHECKED_TRAPS_REFUSED, NO_CALL);
        return NULL;
    }
    if (!view->block)
        host_region_refuse_alias(region);
    struct pages *table = host_alloc(sizeof *table);
    *table =
        (struct pages){region, count, .census[PAGE_OPEN] = count, .states = states, .forced = states + count};
    return view->pages = table;
}

/* The pages from `pages.begin` that share its state. */
static struct range run_of(const struct pages *table, struct range pages)
{
    uint64_t end = pages.begin + 1;
    while (end < pages.end && table->states[end] == table->states[pages.begin])
        end++;
    return (struct range){pages.begin, end};
}

/* Pages that were not compared need their copy now, if still in flight. */
static void label_open(struct view *view, struct range run)
{
    bool lacks_copy = view->pages->states[run.begin] >= PAGE_GUARDED && view->window_count && !view->baseline;
    label(view->pages, run, PAGE_OPEN);
    tell_neighbours(view, run);
    view_probe_later(view, pages_bytes(view, run));
    if (lacks_copy && log_first(view->buffer, pages_bytes(view, run)))
        mirror_refresh(view->buffer, pages_bytes(view, run));
}

void pages_open(struct view *view, struct range pages, unsigned states)
{
    struct pages *table = view->pages;
    if (!table)
        return;
    label_forced(view);
    for (struct range run; !range_empty(pages) && table->census[PAGE_OPEN] < table->count;
         pages.begin = run.end) {
        run = run_of(table, pages);
        if (table->states[run.begin] == PAGE_OPEN || !(states >> table->states[run.begin] & 1))
            continue;
        if (!protect(view, run, PAGE_OPEN)) {
            /* Out of memory areas. Opening everything splits none. */
            gap_in(view->buffer, UNCHECKED_TRAPS_REFUSED, NO_CALL);
            struct range all = {0, table->count};
            protect(view, all, PAGE_OPEN);
            for (; !range_empty(all); all.begin = run.end)
                label_open(view, run = run_of(table, all));
            return;
        }
        label_open(view, run);
    }
}

static bool set_apart(const struct view *view, struct range pages, bool apart)
{
    return host_set_apart(page_address(view, pages.begin), range_size(pages) << page_shift(), apart);
}

/* Protecting part of a memory area splits it, and opening joins it again. That costs the kernel more than the
 * protection, and rings protect the same pages lap after lap. So a mapping's first few ranges stay apart. A
 * short map's address does not last, and pinned memory is the program's, which may have its own advice. */
static void keep_seams(struct view *view, struct range pages)
{
    struct pages *table = view->pages;
    struct memory *memory = view->buffer->group->memory;
    if (!(view->access & GL_MAP_PERSISTENT_BIT) || view->pinned || view->stand_in ||
        table->seam_count == VIEW_SEAMS || memory->seams == GROUP_SEAMS)
        return;
    for (uint32_t i = 0; i < table->seam_count; i++)
        if (range_overlaps(table->seams[i], pages))
            return;
    if (set_apart(view, pages, true)) {
        table->seams[table->seam_count++] = pages;
        memory->seams++;
    }
}

/* A system call would fail on such a page, though its own bytes are innocent. */
static bool is_in_a_call(const struct view *view, struct range pages)
{
    return host_kernel_uses(page_address(view, pages.begin), range_size(pages) << page_shift());
}

uint64_t pages_raise(struct view *view, struct range pages, enum page_state state)
{
    struct pages *table = range_empty(pages) ? NULL : obtain_table(view);
    uint64_t raised = 0;
    if (!table)
        return 0;
    label_forced(view);
    if (state >= PAGE_GUARDED)
        keep_seams(view, pages);
    for (struct range run; !range_empty(pages); pages.begin = run.end) {
        run = run_of(table, pages);
        if (table->states[run.begin] < state && state < PAGE_GUARDED && is_in_a_call(view, run)) {
            run.end = run.begin + 1;
            if (is_in_a_call(view, run)) {
                view_probe_later(view, pages_bytes(view, run));
                continue;
            }
        }
        if (table->states[run.begin] < state) {
            /* A signal handler may store here as soon as the pages are protected. */
            enum page_state old = table->states[run.begin];
            label(table, run, state);
            if (host_spare_areas() <= RESERVED_AREAS || !protect(view, run, state)) {
                label(table, run, old);
                gap_in(view->buffer, UNCHECKED_TRAPS_REFUSED, NO_CALL);
                break;
            }
        }
        raised += range_size(run);
    }
    return raised;
}

static OUT_OF_LINE bool unseal(struct view *view, struct range bytes)
{
    size_t sealed = pages_count(view, PAGE_SEALED), probed = pages_count(view, PAGE_PROBED);
    pages_open(view, pages_touching(view, bytes), 1 << PAGE_SEALED | 1 << PAGE_PROBED);
    return pages_count(view, PAGE_SEALED) != sealed ||
           (view->access & GL_MAP_READ_BIT && pages_count(view, PAGE_PROBED) != probed);
}

ALWAYS_INLINE bool pages_unseal(struct view *view, struct range bytes)
{
    return view && UNLIKELY(pages_count(view, PAGE_SEALED) | pages_count(view, PAGE_PROBED)) &&
           unseal(view, bytes);
}

void pages_free(struct view *view)
{
    struct pages *table = view->pages;
    if (!table)
        return;
    pages_open(view, pages_all(view), ANY_STATE);
    for (uint32_t i = 0; i < table->seam_count; i++)
        set_apart(view, table->seams[i], false);
    view->buffer->group->memory->seams -= table->seam_count;
    host_region_remove(table->region);
    view->pages = NULL;
    host_free(table->states, 2 * table->count);
    host_free(table, sizeof *table);
}
