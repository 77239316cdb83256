#include "tracker/order/writers.h"
#include "tracker/state/gap.h"

enum { MAX_WRITERS = 32 };

/* Oldest first. */
struct writers {
    uint32_t count, capacity;
    uint64_t merged; /* the command of one that also stands for earlier ones */
    struct writer {
        struct timeline *timeline;
        uint64_t command;
        struct range range;
    } * items;
};

void writers_note(struct buffer *buffer, struct timeline *timeline, struct range range)
{
    struct writers *writers = buffer->writers ?: (buffer->writers = host_alloc(sizeof *writers));
    struct writer *items = writers->items;
    uint32_t count = 0;
    for (uint32_t i = 0; i < writers->count; i++)
        if (items[i].command > items[i].timeline->proven &&
            !(items[i].timeline == timeline && range_contains(range, items[i].range)))
            items[count++] = items[i];
    if (count == MAX_WRITERS) { /* that proves too much, and so accuses no one */
        items[1].range = range_hull(items[0].range, items[1].range);
        writers->merged = items[1].command;
        memmove(items, items + 1, --count * sizeof *items);
    }
    if (ARRAY_RESERVE(writers->items, writers->capacity, count + 1))
        writers->items[count++] = (struct writer){timeline, timeline->now.command, range};
    writers->count = count;
}

void writers_prove(const struct buffer *buffer, struct timeline *reader, struct range range)
{
    for (uint32_t i = buffer->writers ? buffer->writers->count : 0; i--;) {
        const struct writer *writer = &buffer->writers->items[i];
        if (writer->command <= writer->timeline->proven || !range_overlaps(range, writer->range) ||
            (writer->timeline != reader && timeline_known(reader, writer->timeline) < writer->command))
            continue;
        if (writer->command == buffer->writers->merged && writer->timeline->uses)
            gap_in(buffer, UNCHECKED_OVERFLOW, NO_CALL);
        timeline_prove(writer->timeline, writer->command);
    }
}

void writers_forget(struct buffer *buffer)
{
    if (buffer->writers)
        ARRAY_FREE(buffer->writers->items, buffer->writers->capacity);
    host_free(buffer->writers, sizeof *buffer->writers);
    buffer->writers = NULL;
}
