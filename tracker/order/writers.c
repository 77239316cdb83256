#include "tracker/order/writers.h"

enum { MAX_WRITERS = 8 };

/* Oldest first. */
struct writers {
    uint32_t count;
    struct writer {
        struct timeline *timeline;
        uint64_t command;
        struct range range;
    } items[MAX_WRITERS];
};

void writers_note(struct buffer *buffer, struct timeline *timeline, struct range range)
{
    struct writers *writers = buffer->writers ?: (buffer->writers = host_alloc(sizeof *writers));
    struct writer *items = writers->items;
    uint32_t count = 0;
    for (const struct writer *old = items; old < items + writers->count; old++)
        if (old->command > old->timeline->proven &&
            !(old->timeline == timeline && range_contains(range, old->range)))
            items[count++] = *old;
    if (count ==
        MAX_WRITERS) { /* the later of two stands for both: it proves too much, and so accuses no one */
        items[1].range = range_hull(items[0].range, items[1].range);
        memmove(items, items + 1, --count * sizeof *items);
    }
    items[count] = (struct writer){timeline, timeline->now.command, range};
    writers->count = count + 1;
}

void writers_prove(const struct buffer *buffer, struct timeline *reader, struct range range)
{
    for (uint32_t i = 0; buffer->writers && i < buffer->writers->count; i++) {
        const struct writer *writer = &buffer->writers->items[i];
        if (range_overlaps(range, writer->range) &&
            (writer->timeline == reader || timeline_known(reader, writer->timeline) >= writer->command))
            timeline_prove(writer->timeline, writer->command);
    }
}

void writers_forget(struct buffer *buffer)
{
    host_free(buffer->writers, sizeof *buffer->writers);
    buffer->writers = NULL;
}
