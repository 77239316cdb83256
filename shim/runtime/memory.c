#include "shim/runtime/memory.h"
#include "shim/runtime/sandbox.h"
#include "shim/runtime/shortage.h"
#include "tracker/base/host.h"
#include "tracker/base/lock.h"
#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { CHUNK = 1 << 20, GRAIN = 64, CLASSES = 52 };
/* Larger blocks than HOST_SMALL are mapped singly. A few are kept when freed: a frame may need the same
 * again. */
enum { MAX_KEPT_SIZE = 1 << 20, MAX_KEPT_BYTES = 4 << 20 };

static struct lock lock;
static void *free_lists[CLASSES];
static size_t kept_bytes;
/* Copies lie apart from records, so that one that is never written takes no memory. */
static struct chunk {
    char *begin, *end;
} records, copies;
/* Lets the calls in progress run to their end once the system gives no more. */
static _Alignas(GRAIN) char reserve[4 * CHUNK];
static size_t reserve_spent;

/* Sizes step by GRAIN, and above 8 of those by a quarter of a doubling. */
static unsigned class_of(size_t *size)
{
    unsigned grains = (*size + GRAIN - 1) / GRAIN + !*size;
    unsigned shift = grains <= 8 ? 0 : 29 - __builtin_clz(grains - 1);
    grains = ((grains - 1) >> shift) + 1;
    *size = ((size_t)grains << shift) * GRAIN;
    return 4 * shift + grains - 1;
}

static char *map_pages(size_t size, int rights, int sharing)
{
    int saved = errno;
    void *pages = mmap(NULL, size, rights, sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    errno = saved;
    return pages == MAP_FAILED ? NULL : pages;
}

void host_free_pages(void *pages, size_t size)
{
    int saved = errno;
    munmap(pages, size);
    errno = saved;
}

/* Succeeds only while the program is left with address space of its own. */
static void *take_pages(size_t size, int sharing)
{
    enum { HEADROOM = 32 << 20 };
    char *room = size < SIZE_MAX / 2 ? map_pages(HEADROOM + size, PROT_NONE, MAP_PRIVATE) : NULL;
    if (!room)
        return NULL;
    host_free_pages(room, HEADROOM + size);
    return map_pages(size, PROT_READ | PROT_WRITE, sharing);
}

void *host_pages(size_t size)
{
    return take_pages(size, MAP_PRIVATE);
}

void *host_shared_pages(size_t size)
{
    return take_pages(size, MAP_SHARED);
}

void __asan_poison_memory_region(const volatile void *bytes, size_t size) __attribute__((weak));   // NOLINT
void __asan_unpoison_memory_region(const volatile void *bytes, size_t size) __attribute__((weak)); // NOLINT

size_t host_guard_size;
bool host_has_asan;

/* Wide zones cost only addresses, so they shrink where those are scarce. */
void memory_start(void)
{
    struct rlimit limit;
    bool ample = sizeof(void *) == 8 && !getrlimit(RLIMIT_AS, &limit) && limit.rlim_cur == RLIM_INFINITY;
    host_guard_size = ample ? MIB(4) : KIB(64);
    host_has_asan = __asan_poison_memory_region && __asan_unpoison_memory_region;
}

void host_poison(const void *bytes, size_t size, bool poisoned)
{
    (poisoned ? __asan_poison_memory_region : __asan_unpoison_memory_region)(bytes, size);
}

void host_discard(void *pages, size_t size)
{
    int saved = errno;
    /* The first frees only shared pages, and the second only private ones. A filter may kill for the first.
     */
    if (sandbox_is_announced() || madvise(pages, size, MADV_REMOVE))
        madvise(pages, size, MADV_DONTNEED);
    errno = saved;
}

/* Areas with different advice are not joined. This one matters only to swapping. */
bool host_set_apart(void *pages, size_t size, bool apart)
{
    int saved = errno;
    bool done = !sandbox_is_possible() && !madvise(pages, size, apart ? MADV_RANDOM : MADV_NORMAL);
    errno = saved;
    return done;
}

/* This advice lasts no longer than the call, and filters that let malloc work allow madvise. */
bool host_is_mapped(const void *bytes, size_t size)
{
    int saved = errno;
    size_t lead = (uintptr_t)bytes % host_page_size;
    bool mapped = !madvise((char *)bytes - lead, size + lead, MADV_WILLNEED) || errno != ENOMEM;
    errno = saved;
    return mapped;
}

static void *carve(struct chunk *chunk, size_t size)
{
    if ((size_t)(chunk->end - chunk->begin) < size) {
        char *pages = host_pages(CHUNK);
        if (!pages)
            return NULL;
        *chunk = (struct chunk){pages, pages + CHUNK};
    }
    chunk->begin += size;
    return chunk->begin - size;
}

/* Rounds `size` up to its class. A signal handler that has interrupted the allocator gets pages. */
static void *allocate(struct chunk *chunk, size_t *size)
{
    size_t wanted = *size;
    void **list = &free_lists[class_of(size)];
    if (!lock_take(&lock))
        return host_pages(*size);
    bool small = wanted <= HOST_SMALL;
    void *recycled = *list, *fresh = !recycled && small ? carve(chunk, *size) : NULL;
    if (recycled) {
        *list = *(void **)recycled;
        kept_bytes -= small ? 0 : *size;
    }
    lock_drop(&lock);
    return recycled ? memset(recycled, 0, wanted) : small ? fresh : host_pages(*size);
}

/* Beyond the reserve lies the room that was left to the program. No one call of the tracker needs as much. */
static OUT_OF_LINE void *allocate_in_need(size_t size)
{
    static __thread struct chunk borrowed __attribute__((tls_model("initial-exec")));
    shortage_begin();
    if (__atomic_load_n(&reserve_spent, __ATOMIC_RELAXED) < sizeof reserve) {
        size_t end = __atomic_add_fetch(&reserve_spent, size, __ATOMIC_RELAXED);
        if (end <= sizeof reserve)
            return reserve + end - size;
    }
    if ((size_t)(borrowed.end - borrowed.begin) < size) {
        borrowed.begin = map_pages(HOST_SMALL, PROT_READ | PROT_WRITE, MAP_PRIVATE);
        if (!borrowed.begin)
            __builtin_trap();
        borrowed.end = borrowed.begin + HOST_SMALL;
    }
    borrowed.begin += size;
    return borrowed.begin - size;
}

void *host_alloc(size_t size)
{
    return allocate(&records, &size) ?: allocate_in_need(size);
}

void *host_try_alloc(uint64_t size)
{
    void *memory = size <= MAX_KEPT_SIZE  ? allocate(&copies, &(size_t){size})
                   : size == (size_t)size ? host_pages(size)
                                          : NULL;
    if (!memory)
        shortage_begin();
    return memory;
}

/* Rounds `size` up to what was allocated. */
static bool keep(void *memory, size_t *size)
{
    bool small = *size <= HOST_SMALL;
    void **list = &free_lists[class_of(size)];
    if (!lock_take(&lock)) /* the lists may be half changed, so a small block is lost */
        return small;
    bool kept = small || kept_bytes + *size <= MAX_KEPT_BYTES;
    if (kept) {
        *(void **)memory = *list;
        *list = memory;
        kept_bytes += small ? 0 : *size;
    }
    lock_drop(&lock);
    return kept;
}

void host_free(void *memory, size_t size)
{
    if (memory && (size > MAX_KEPT_SIZE || !keep(memory, &size)))
        host_free_pages(memory, size);
}

void memory_after_fork(void)
{
    if (lock.owner) {
        memset((void *)free_lists, 0, sizeof free_lists);
        kept_bytes = 0;
        records = copies = (struct chunk){0};
    }
    lock = (struct lock){0};
}
