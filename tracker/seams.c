#include "tracker/seams.h"

enum { MAPPING_SEAMS = 16 };

void seams_keep(struct buffer *buffer, uint8_t *pages, size_t size)
{
    struct group *group = buffer->group;
    struct mapping *mapping = buffer->mapping;
    /* A short map's address does not last; pinned memory is the program's, which may have its own advice. */
    if (buffer->locked || mapping->pinned || mapping->seam_count == MAPPING_SEAMS ||
        group->seam_count == COUNT_OF(group->seams))
        return;
    for (const struct seam *seam = group->seams; seam < group->seams + group->seam_count; seam++)
        if (seam->pages < pages + size && pages < seam->pages + seam->size)
            return;
    if (!host_set_apart(pages, size, true))
        return;
    group->seams[group->seam_count++] = (struct seam){buffer, pages, size};
    mapping->seam_count++;
}

void seams_close(struct buffer *buffer)
{
    struct group *group = buffer->group;
    for (uint32_t i = group->seam_count; buffer->mapping->seam_count && i--;) {
        if (group->seams[i].buffer != buffer)
            continue;
        host_set_apart(group->seams[i].pages, group->seams[i].size, false);
        group->seams[i] = group->seams[--group->seam_count];
        buffer->mapping->seam_count--;
    }
}
