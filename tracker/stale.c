#include "tracker/stale.h"
#include "tracker/finding.h"

struct stale {
    struct region *region;
    uint8_t *pages;
    size_t size;
    bool open;
};

static bool handle_fault(void *owner, uint8_t *address, const struct witness *witness)
{
    struct buffer *buffer = owner;
    struct stale *stale = buffer->mapping->stale;
    uint64_t offset = (uintptr_t)address - (uintptr_t)buffer->mapping->base;
    if (witness->kind == ACCESS_LOAD || stale->open)
        return false;
    if (witness->certain)
        finding_misuse(buffer, RULE_USE_AFTER_UNMAP, (struct range){offset, offset + 1}, witness);
    stale->open = host_protect(stale->pages, stale->size, PROTECT_OPEN);
    return true;
}

void stale_begin(struct buffer *buffer)
{
    const struct mapping *mapping = buffer->mapping;
    uint8_t *bytes = mapping->base + mapping->range.begin;
    size_t lead = -(uintptr_t)bytes & (host_page_size - 1);
    size_t size =
        range_size((struct range){lead, buffer_page_end(buffer, mapping->range) - mapping->range.begin}) &
        ~(host_page_size - 1);
    if (buffer->pages_refused)
        host_unchecked(UNCHECKED_TRAPS_REFUSED);
    /* The driver may still be carrying out a write that was never settled. */
    if (!size || host_checks.no_traps || buffer->flight->shadows)
        return;
    struct region *region = host_region_add(buffer->group, bytes + lead, size, handle_fault, buffer);
    if (!region)
        return;
    buffer->mapping->stale = host_alloc(sizeof *buffer->mapping->stale);
    *buffer->mapping->stale =
        (struct stale){region, bytes + lead, size, !host_protect(bytes + lead, size, PROTECT_READ_ONLY)};
}

void stale_release(struct buffer *buffer)
{
    struct stale *stale = buffer->mapping->stale;
    host_protect(stale->pages, stale->size, PROTECT_OPEN);
    host_region_remove(stale->region);
    host_free(stale, sizeof *stale);
    buffer->mapping->stale = NULL;
}
