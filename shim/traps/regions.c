#include "shim/traps/regions.h"
#include "shim/traps/areas.h"
#include "shim/traps/masks.h"
#include "shim/traps/signals.h"
#include "tracker/base/lock.h"
#include <errno.h>
#include <sched.h>
#include <sys/mman.h>

enum { FIRST_CAPACITY = 256 };

/* Sorted by `begin`, then by `region`. Neighbours can share a page, so regions may overlap. */
struct index {
    size_t capacity, count;
    struct slot {
        uintptr_t begin, end;
        uintptr_t reach; /* the greatest `end` up to here */
        struct region *region;
    } slots[];
};

unsigned regions_generation;
uintptr_t regions_low = UINTPTR_MAX, regions_high;

/* Nothing waits for another lock while it holds this one, so memory comes straight from host_pages. */
static struct lock lock;
static struct index no_index, *by_address = &no_index;
static unsigned edits; /* odd while the index is being changed */
static struct region *free_regions, *made_regions;
static bool closed;
static __thread bool is_exiting __attribute__((tls_model("initial-exec")));

static uint64_t enter(void)
{
    uint64_t mask = masks_block_all();
    lock_take(&lock);
    return mask;
}

static void leave(uint64_t mask)
{
    lock_drop(&lock);
    masks_restore(mask);
}

static void count_edit(void)
{
    __atomic_fetch_add(&edits, 1, __ATOMIC_SEQ_CST);
}

/* The first slot that sorts after this region and reaches beyond `address`. */
static size_t first_after(const struct index *index, uintptr_t begin, const struct region *region,
                          uintptr_t address)
{
    size_t low = 0, high = __atomic_load_n(&index->count, __ATOMIC_RELAXED);
    while (low < high) {
        size_t middle = (low + high) / 2;
        const struct slot *slot = &index->slots[middle];
        if (slot->reach > address &&
            (slot->begin > begin || (slot->begin == begin && (uintptr_t)slot->region > (uintptr_t)region)))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void mend_reach(struct index *index, size_t at)
{
    for (; at < index->count; at++) {
        uintptr_t reach = greater(index->slots[at].end, at ? index->slots[at - 1].reach : 0);
        if (reach == index->slots[at].reach)
            return;
        index->slots[at].reach = reach;
    }
}

/* Doubles the index and the stock of regions. The old index stays mapped: a search may be reading it. */
static bool grow(void)
{
    size_t had = by_address->capacity, capacity = had ? 2 * had : FIRST_CAPACITY;
    struct index *index = host_pages(sizeof *index + capacity * sizeof *index->slots +
                                     (capacity - had) * sizeof(struct region));
    if (!index)
        return false;
    memcpy(index, by_address, sizeof *index + had * sizeof *index->slots);
    index->capacity = capacity;
    __atomic_store_n(&by_address, index, __ATOMIC_RELEASE);
    for (struct region *region = (struct region *)(index->slots + capacity); had++ < capacity; region++) {
        LL_PREPEND2(free_regions, region, next_free);
        LL_PREPEND2(made_regions, region, next_made);
    }
    return true;
}

static void insert(struct region *region)
{
    struct index *index = by_address;
    size_t at = first_after(index, region->begin, region, 0);
    count_edit();
    memmove(index->slots + at + 1, index->slots + at, (index->count - at) * sizeof *index->slots);
    index->slots[at] = (struct slot){region->begin, region->end, 0, region};
    index->count++;
    mend_reach(index, at);
    count_edit();
}

struct region *host_region_add(struct group *group, void *pages, size_t size, fault_handler *handler,
                               void *owner)
{
    if (!signals_install(SIGSEGV))
        return NULL;
    uint64_t mask = enter();
    struct region *region = free_regions || grow() ? free_regions : NULL;
    if (region) {
        uintptr_t begin = (uintptr_t)pages;
        free_regions = region->next_free;
        *region = (struct region){begin, begin + size, group, handler, owner, NULL, region->next_made, NULL};
        regions_low = lesser(regions_low, begin);
        regions_high = greater(regions_high, begin + size);
        insert(region);
    }
    leave(mask);
    return region;
}

uint8_t *host_region_alias(struct region *region)
{
    if (!region->alias) {
        int saved = errno;
        size_t size = region->end - region->begin;
        region->alias = mremap((void *)region->begin, 0, size, MREMAP_MAYMOVE);
        if (region->alias != MAP_FAILED && mprotect(region->alias, size, PROT_READ | PROT_WRITE)) {
            munmap(region->alias, size);
            region->alias = MAP_FAILED;
        }
        errno = saved;
    }
    return region->alias == MAP_FAILED ? NULL : region->alias;
}

void host_region_refuse_alias(struct region *region)
{
    region->alias = MAP_FAILED;
}

void host_region_remove(struct region *region)
{
    if (region->alias && region->alias != MAP_FAILED)
        host_free_pages(region->alias, region->end - region->begin);
    uint64_t mask = enter();
    struct index *index = by_address;
    size_t at = first_after(index, region->begin, region, 0) - 1;
    count_edit();
    index->count--;
    memmove(index->slots + at, index->slots + at + 1, (index->count - at) * sizeof *index->slots);
    mend_reach(index, at);
    count_edit();
    region->end = 0;
    LL_PREPEND2(free_regions, region, next_free);
    leave(mask);
}

/* What it reads may be half changed. */
static struct slot find_slot(const struct region_search *search)
{
    const struct index *index = __atomic_load_n(&by_address, __ATOMIC_ACQUIRE);
    for (size_t at = first_after(index, search->found_begin, search->found, search->begin);
         at < __atomic_load_n(&index->count, __ATOMIC_RELAXED) && index->slots[at].begin < search->end; at++)
        if (index->slots[at].end > search->begin)
            return index->slots[at];
    return (struct slot){0};
}

struct region *regions_next(struct region_search *search)
{
    for (;; sched_yield()) {
        unsigned before = __atomic_load_n(&edits, __ATOMIC_ACQUIRE);
        struct slot slot = find_slot(search);
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (before % 2 == 0 && before == __atomic_load_n(&edits, __ATOMIC_RELAXED)) {
            search->found_begin = slot.begin;
            return search->found = slot.region;
        }
    }
}

static bool protect(void *pages, size_t size, enum protection protection)
{
    static const int rights[] = {[PROTECT_OPEN] = PROT_READ | PROT_WRITE,
                                 [PROTECT_READ_ONLY] = PROT_READ,
                                 [PROTECT_SEALED] = PROT_NONE};
    int saved = errno;
    bool done = !mprotect(pages, size, rights[protection]);
    __atomic_fetch_add(&regions_generation, 1, __ATOMIC_SEQ_CST);
    areas_count_change(protection == PROTECT_OPEN);
    errno = saved;
    return done;
}

bool host_protect(void *pages, size_t size, enum protection protection)
{
    if (protection == PROTECT_OPEN)
        return protect(pages, size, protection);
    if (__atomic_load_n(&closed, __ATOMIC_SEQ_CST))
        return !is_exiting;
    if (!signals_install(SIGSEGV))
        return false;
    bool done = protect(pages, size, protection);
    /* It may have been carried out in part, or just after another thread opened everything. */
    if (!done || __atomic_load_n(&closed, __ATOMIC_SEQ_CST))
        protect(pages, size, PROTECT_OPEN);
    return done;
}

static void open_all(void)
{
    for (const struct region *region = made_regions; region; region = region->next_made)
        if (region->end)
            protect((void *)region->begin, region->end - region->begin, PROTECT_OPEN);
}

void regions_close(bool exiting)
{
    is_exiting = exiting;
    __atomic_store_n(&closed, true, __ATOMIC_SEQ_CST);
    uint64_t mask = enter();
    open_all();
    leave(mask);
}

void regions_after_fork(void)
{
    open_all();
    lock = (struct lock){0};
    by_address = &no_index;
    free_regions = made_regions = NULL;
    edits = 0;
    areas_after_fork();
}
