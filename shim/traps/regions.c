#include "shim/traps/regions.h"
#include "shim/traps/signals.h"
#include <errno.h>
#include <sys/mman.h>

enum { MAX_REGIONS = 8192 };

unsigned regions_generation;
uintptr_t regions_low = UINTPTR_MAX, regions_high;

static struct lock lock;
static struct region regions[MAX_REGIONS], *free_regions;
static size_t used;
static bool closed;

struct region *host_region_add(struct group *group, void *pages, size_t size, fault_handler *handler,
                               void *owner)
{
    if (!signals_install() || !lock_take(&lock))
        return NULL;
    struct region *region = free_regions ? free_regions : used < MAX_REGIONS ? &regions[used] : NULL;
    if (region) {
        uintptr_t begin = (uintptr_t)pages;
        free_regions = region->next_free;
        *region = (struct region){begin, begin, group, handler, owner, NULL};
        regions_low = lesser(regions_low, begin);
        regions_high = greater(regions_high, begin + size);
        __atomic_store_n(&region->end, begin + size, __ATOMIC_RELEASE);
        __atomic_store_n(&used, greater(used, region - regions + 1), __ATOMIC_RELEASE);
    }
    lock_drop(&lock);
    return region;
}

void host_region_remove(struct region *region)
{
    lock_take(&lock);
    __atomic_store_n(&region->end, 0, __ATOMIC_RELEASE);
    region->next_free = free_regions;
    free_regions = region;
    lock_drop(&lock);
}

struct region *regions_next(struct region *previous, uintptr_t begin, uintptr_t end)
{
    struct region *last = regions + __atomic_load_n(&used, __ATOMIC_ACQUIRE);
    for (struct region *region = previous ? previous + 1 : regions; region < last; region++)
        if (begin < __atomic_load_n(&region->end, __ATOMIC_ACQUIRE) && region->begin < end)
            return region;
    return NULL;
}

bool host_protect(void *pages, size_t size, enum protection protection)
{
    static const int rights[] = {[PROTECT_OPEN] = PROT_READ | PROT_WRITE,
                                 [PROTECT_READ_ONLY] = PROT_READ,
                                 [PROTECT_SEALED] = PROT_NONE};
    if (protection != PROTECT_OPEN && (closed || !signals_install()))
        return false;
    int saved = errno;
    bool done = !mprotect(pages, size, rights[protection]);
    if (!done && protection != PROTECT_OPEN) /* it may have been carried out in part */
        mprotect(pages, size, rights[PROTECT_OPEN]);
    __atomic_fetch_add(&regions_generation, 1, __ATOMIC_RELEASE);
    errno = saved;
    return done;
}

static void open_all(void)
{
    for (struct region *region = NULL; (region = regions_next(region, 0, UINTPTR_MAX));)
        host_protect((void *)region->begin, region->end - region->begin, PROTECT_OPEN);
}

void regions_open_all(void)
{
    closed = true;
    open_all();
}

void regions_after_fork(void)
{
    open_all();
    lock = (struct lock){0};
    free_regions = NULL;
    used = 0;
}
