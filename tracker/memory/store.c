#include "tracker/memory/store.h"
#include "tracker/memory/block.h"
#include "tracker/memory/pages.h"
#include "tracker/state/gap.h"

enum { MOST_DELETED = 64 };

static struct block *store_of(const struct buffer *buffer)
{
    return buffer->monitor ? buffer->monitor->store : NULL;
}

bool store_is_wanted(const struct context *context, const struct buffer *buffer)
{
    /* AddressSanitizer guards the heap itself. */
    return context->traits.software && !host_has_asan && buffer && buffer->flags & GL_MAP_PERSISTENT_BIT &&
           !buffer->unknown && !store_of(buffer) && host_spare_areas() > RESERVED_AREAS;
}

bool store_adopt(struct buffer *buffer, uint8_t *pages)
{
    if (!buffer || !buffer->immutable || !buffer->size || monitor_obtain(buffer)->store)
        return false;
    buffer->monitor->store = block_create(buffer->group, pages, whole_pages(buffer->size), block_on_fault);
    return true;
}

static void expose_whole(struct buffer *buffer)
{
    block_expose(buffer->monitor->store, buffer_range(buffer), block_pages_of(buffer_range(buffer)), false);
}

bool store_begin(struct view *view, struct call call)
{
    struct buffer *buffer = view->buffer;
    struct block *block = buffer->monitor->store;
    if (!block || view->base != block->pages)
        return false;
    if (block->view) {
        block_check(block);
        view_free(block->view);
    }
    block->view = view;
    view->block = block;
    if (range_size(view->range) == buffer->size) {
        expose_whole(buffer);
    } else if (log_has_hiding(buffer) || host_calls_unseen) {
        expose_whole(buffer);
        gap_in(buffer, UNCHECKED_PERSISTENT_OVERRUN, call);
    } else {
        block_expose(block, view->range, block_pages_of(view->range), true);
    }
    return true;
}

/* The rest of the buffer is the GPU's to write, and its stores cannot be told from the program's. */
void store_before_write(struct buffer *buffer, struct range range, struct call call)
{
    struct block *block = store_of(buffer);
    if (LIKELY(!block) || !block->view)
        return;
    store_unseal(buffer);
    if (range_contains(block->inner, range))
        return;
    block_check(block);
    pages_open(block->view, pages_all(block->view), ANY_STATE);
    gap_in(buffer, UNCHECKED_PERSISTENT_OVERRUN, call);
    expose_whole(buffer);
}

void store_seal(struct buffer *buffer)
{
    struct block *block = store_of(buffer);
    /* The driver may still be carrying out a write that was never settled, and draws go on reading. */
    if (block && block->view && !log_has_hiding(buffer))
        block_protect(block, block->view->access & GL_MAP_WRITE_BIT ? PROTECT_READ_ONLY : PROTECT_SEALED);
}

void store_unseal(struct buffer *buffer)
{
    struct block *block = store_of(buffer);
    if (UNLIKELY(block) && block->view && block->view->ended)
        expose_whole(buffer);
}

static void free_store(struct block *block)
{
    uint8_t *pages = block->pages;
    block_free(block);
    host_release_storage(pages);
}

void store_share(struct buffer *buffer)
{
    if (!store_of(buffer))
        return;
    free_store(buffer->monitor->store);
    buffer->monitor->store = NULL;
}

static void free_oldest(struct pool *pool)
{
    struct block *block = pool->blocks;
    DL_DELETE(pool->blocks, block);
    pool->count--;
    free_store(block);
}

void store_release(struct buffer *buffer)
{
    struct block *block = buffer->monitor->store;
    struct memory *memory = buffer->group->memory;
    if (!block)
        return;
    if (!block->view) {
        free_store(block);
        return;
    }
    DL_APPEND(memory->deleted.blocks, block);
    memory->deleted.count++;
    /* They take no memory, but addresses may be scarce. */
    uint64_t bytes = 0;
    DL_FOREACH (memory->deleted.blocks, block)
        bytes += block->size;
    while (memory->deleted.blocks && memory->deleted.count > 1 &&
           (memory->deleted.count > MOST_DELETED || bytes > (uint64_t)host_guard_size * 256)) {
        bytes -= memory->deleted.blocks->size;
        free_oldest(&memory->deleted);
    }
}

void store_free_all(struct memory *memory)
{
    while (memory->deleted.blocks)
        free_oldest(&memory->deleted);
}
