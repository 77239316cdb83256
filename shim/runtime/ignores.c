#include "shim/runtime/ignores.h"
#include "shim/runtime/journal.h"
#include "shim/traps/masks.h"
#include "tracker/base/lock.h"
#include <pthread.h>

static struct lock lock; /* held only with signals blocked */

/* Ascending. Ignoring begins at each even one and ends at each odd one. */
static uintptr_t *edges;
static size_t edge_count, capacity;

static size_t edges_below(uintptr_t address, bool or_at)
{
    size_t low = 0, high = edge_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (edges[middle] < address || (or_at && edges[middle] == address))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool reserve(size_t count)
{
    if (count <= capacity)
        return true;
    uintptr_t *larger = host_try_alloc(2 * (uint64_t)count * sizeof *edges);
    if (!larger)
        return false;
    if (edges)
        memcpy(larger, edges, edge_count * sizeof *edges);
    host_free(edges, capacity * sizeof *edges);
    edges = larger;
    capacity = 2 * count;
    return true;
}

static uintptr_t end_of(const void *bytes, size_t size)
{
    return (uintptr_t)bytes + lesser(size, UINTPTR_MAX - (uintptr_t)bytes);
}

static void edit(uintptr_t begin, uintptr_t end, bool ignored)
{
    size_t first = edges_below(begin, false), last = edges_below(end, true);
    bool opens = first % 2 != ignored, closes = last % 2 != ignored;
    size_t rest = first + opens + closes;
    memmove(edges + rest, edges + last, (edge_count - last) * sizeof *edges);
    if (opens)
        edges[first] = begin;
    if (closes)
        edges[rest - 1] = end;
    __atomic_store_n(&edge_count, rest + edge_count - last, __ATOMIC_RELAXED);
}

void ignores_set(const void *bytes, size_t size, bool ignored)
{
    if (end_of(bytes, size) == (uintptr_t)bytes)
        return;
    uint64_t mask = masks_block_all();
    lock_take(&lock);
    if (reserve(edge_count + 2))
        edit((uintptr_t)bytes, end_of(bytes, size), ignored);
    lock_drop(&lock);
    masks_restore(mask);
}

bool host_ignores(const void *bytes, size_t size)
{
    if (LIKELY(!__atomic_load_n(&edge_count, __ATOMIC_RELAXED)))
        return false;
    uint64_t mask = masks_block_all();
    lock_take(&lock);
    size_t next = edges_below((uintptr_t)bytes, true);
    bool ignored = next % 2 && end_of(bytes, size) <= edges[next];
    lock_drop(&lock);
    masks_restore(mask);
    if (ignored)
        __atomic_store_n(&journal_tally->ignored, true, __ATOMIC_RELAXED);
    return ignored;
}

/* The thread that held the lock is gone, and may have been editing. */
static void after_fork(void)
{
    if (lock.owner) {
        edges = NULL;
        edge_count = capacity = 0;
    }
    lock = (struct lock){0};
}

__attribute__((constructor)) static void ignores_start(void)
{
    pthread_atfork(NULL, NULL, after_fork);
}
