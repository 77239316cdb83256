#include "shim/traps/storage.h"
#include "shim/loader/hook.h"
#include "shim/loader/modules.h"
#include "shim/traps/masks.h"

#define THREAD_LOCAL static __thread __attribute__((tls_model("initial-exec")))

struct supply {
    uint8_t *pages;
    size_t size;
    unsigned owners; /* the driver and the tracker */
    UT_hash_handle hh;
};

/* The driver's calls take it with no group's lock, which a signal handler may then want: signals must wait.
 */
static struct lock lock;
static struct supply *supplies;
THREAD_LOCAL size_t wanted;
THREAD_LOCAL bool needs_alias; /* innocent accesses to its pages may fault */
THREAD_LOCAL void *given;

void storage_supply_begin(size_t size, GLbitfield flags)
{
    needs_alias =
        host_checks.thorough || !(flags & GL_MAP_WRITE_BIT) || (flags & GL_MAP_READ_BIT && size <= MIB(1));
    wanted = size;
    given = NULL;
}

void *storage_supply_end(void)
{
    wanted = 0;
    return given;
}

static void free_supply(struct supply *supply)
{
    host_free_pages(supply->pages - host_guard_size, supply->size + 2 * host_guard_size);
    host_free(supply, sizeof *supply);
}

/* What the driver asks for beyond the buffer is for reading past its end, and lies in the guard zone. */
static void *supply_pages(void)
{
    size_t size = whole_pages(wanted);
    uint8_t *first = (needs_alias ? host_shared_pages : host_pages)(size + 2 * host_guard_size);
    if (!first)
        return NULL;
    struct supply *supply = host_alloc(sizeof *supply);
    *supply = (struct supply){.pages = first + host_guard_size, .size = size, .owners = 2};
    uint64_t mask = masks_block_all();
    if (lock_take(&lock)) {
        HASH_ADD_PTR(supplies, pages, supply);
        lock_drop(&lock);
    }
    masks_restore(mask);
    if (supply->hh.tbl)
        return supply->pages;
    free_supply(supply);
    return NULL;
}

/* Returns false if these pages are no supply. */
static OUT_OF_LINE bool release(void *pages, bool by_driver)
{
    struct supply *supply;
    uint64_t mask = masks_block_all();
    if (!lock_take(&lock)) {
        masks_restore(mask);
        return false;
    }
    HASH_FIND_PTR(supplies, &pages, supply);
    bool last = supply && !--supply->owners;
    if (last)
        HASH_DEL(supplies, supply);
    else if (supply && by_driver)
        host_discard(pages, supply->size);
    lock_drop(&lock);
    masks_restore(mask);
    if (last)
        free_supply(supply);
    return supply != NULL;
}

void host_release_storage(void *pages)
{
    release(pages, false);
}

SYSTEM_HOOK(int, (posix_memalign), (void **, memory), (size_t, alignment), (size_t, size))
{
    /* The driver adds a little to the size that the program asked for. */
    if (LIKELY(!wanted) || given || size - wanted >= host_page_size || alignment > host_page_size)
        return forward(memory, alignment, size);
    modules_refresh();
    const struct module *caller = module_at(call.pc);
    if (!caller || caller->kind != MODULE_DRIVER || !(given = supply_pages()))
        return forward(memory, alignment, size);
    *memory = given;
    return 0;
}

/* The look-up of the next free can itself free, which then leaks an old error message. */
static OUT_OF_LINE void free_first(void (*forward)(void *), void *memory)
{
    THREAD_LOCAL volatile bool seeking;
    if (seeking)
        return;
    seeking = true;
    forward(memory);
    seeking = false;
}

SYSTEM_HOOK(void, (free), (void *, memory))
{
    enum { SMALLEST_PAGE = 4096 };
    if (UNLIKELY((uintptr_t)memory % SMALLEST_PAGE == 0) &&
        (!memory || (__atomic_load_n(&supplies, __ATOMIC_RELAXED) && release(memory, true))))
        return;
    if (UNLIKELY((void *)forward == entry_of_free.seek))
        free_first(forward, memory);
    else
        forward(memory);
}

/* A table that was being changed is of no use, but neither is the parent's driver. */
void storage_after_fork(void)
{
    if (lock.owner)
        supplies = NULL;
    lock = (struct lock){0};
}
