#include "tracker/huge.h"
#include "tracker/seams.h"

void huge_gather(struct buffer *buffer, struct range range)
{
    struct mapping *mapping = buffer->mapping;
    /* A short map's address does not last; pinned memory is the program's, and may be mostly untouched. */
    if (range_size(range) < HOST_HUGE_PAGE / 4 || buffer->locked || mapping->pinned)
        return;
    uint64_t lead = -(uintptr_t)mapping->base % HOST_HUGE_PAGE;
    uint64_t page = greater(mapping->gathered, (greater(range.begin, lead) - lead) / HOST_HUGE_PAGE);
    for (uint64_t at; (at = lead + page * HOST_HUGE_PAGE) < range.end; page = mapping->gathered) {
        bool inside = range_contains(mapping->range, (struct range){at, at + HOST_HUGE_PAGE});
        seams_close(buffer); /* a huge page cannot span two areas */
        mapping->gathered = !inside || host_gather(mapping->base + at) ? page + 1 : UINT32_MAX;
    }
}
