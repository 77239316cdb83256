#include "shim/runtime/memory.h"
#include "shim/runtime/process.h"
#include "shim/runtime/sandbox.h"
#include "tracker/base/host.h"
#include "tracker/base/lock.h"
#include <errno.h>
#include <sys/mman.h>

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
/* Lets the call in progress run to its end once the system gives no more. */
static _Alignas(GRAIN) char reserve[4 * CHUNK];

/* Sizes step by GRAIN, and above 8 of those by a quarter of a doubling. */
static unsigned class_of(size_t *size)
{
    unsigned grains = (*size + GRAIN - 1) / GRAIN + !*size;
    unsigned shift = grains <= 8 ? 0 : 29 - __builtin_clz(grains - 1);
    grains = ((grains - 1) >> shift) + 1;
    *size = ((size_t)grains << shift) * GRAIN;
    return 4 * shift + grains - 1;
}

void *host_pages(size_t size)
{
    int saved = errno;
    void *pages =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    errno = saved;
    return pages == MAP_FAILED ? NULL : pages;
}

void host_discard(void *pages, size_t size)
{
    int saved = errno;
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

bool host_is_mapped(const void *bytes, size_t size)
{
    int saved = errno;
    size_t lead = (uintptr_t)bytes % host_page_size;
    bool mapped = !madvise((char *)bytes - lead, size + lead, MADV_NORMAL) || errno != ENOMEM;
    errno = saved;
    return mapped;
}

static void *carve(struct chunk *chunk, size_t size)
{
    if ((size_t)(chunk->end - chunk->begin) < size) {
        static size_t reserve_spent;
        chunk->begin = host_pages(CHUNK);
        if (!chunk->begin) {
            if (reserve_spent == sizeof reserve)
                __builtin_trap();
            chunk->begin = reserve + reserve_spent;
            reserve_spent += CHUNK;
            process_out_of_memory();
        }
        chunk->end = chunk->begin + CHUNK;
    }
    chunk->begin += size;
    return chunk->begin - size;
}

static void *allocate(struct chunk *chunk, size_t size)
{
    size_t rounded = size;
    void **list = &free_lists[class_of(&rounded)];
    bool small = size <= HOST_SMALL, locked = lock_take(&lock);
    void *recycled = *list, *fresh = !recycled && small ? carve(chunk, rounded) : NULL;
    if (recycled) {
        *list = *(void **)recycled;
        kept_bytes -= small ? 0 : rounded;
    }
    if (locked)
        lock_drop(&lock);
    return recycled ? memset(recycled, 0, size) : small ? fresh : host_pages(rounded);
}

void *host_alloc(size_t size)
{
    return allocate(&records, size);
}

void *host_try_alloc(uint64_t size)
{
    void *memory = size <= MAX_KEPT_SIZE  ? allocate(&copies, size)
                   : size == (size_t)size ? host_pages(size)
                                          : NULL;
    if (!memory)
        process_out_of_memory();
    return memory;
}

/* Rounds `size` up to what was allocated. */
static bool keep(void *memory, size_t *size)
{
    bool small = *size <= HOST_SMALL;
    void **list = &free_lists[class_of(size)];
    bool locked = lock_take(&lock), kept = small || kept_bytes + *size <= MAX_KEPT_BYTES;
    if (kept) {
        *(void **)memory = *list;
        *list = memory;
        kept_bytes += small ? 0 : *size;
    }
    if (locked)
        lock_drop(&lock);
    return kept;
}

void host_free(void *memory, size_t size)
{
    if (!memory || (size <= MAX_KEPT_SIZE && keep(memory, &size)))
        return;
    int saved = errno;
    munmap(memory, size);
    errno = saved;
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
