/* After comparing has proved a race with no writer, the pages around it are protected whatever they hold, and
 * again after each command, until the store is caught or a budget of events runs out. */
#ifndef TRACKER_MEMORY_HUNT_H
#define TRACKER_MEMORY_HUNT_H

#include "tracker/memory/view.h"

enum { HUNT_BUDGET = 2048, SUSPECTS = 4 };

struct hunt {
    struct buffer *buffer;
    struct range collision, target;
    uint32_t *budget; /* the finding's, or own_budget */
    uint32_t own_budget;
    /* The last stores that opened a page, for a race that only comparing shows. */
    struct suspect {
        struct range page;
        struct witness witness;
    } suspects[SUSPECTS];
    unsigned next_suspect;
    bool listed;
    struct hunt *prev, *next;
};

static inline bool hunt_is_on(const struct buffer *buffer)
{
    return UNLIKELY(buffer->monitor->hunt) && buffer->monitor->hunt->listed;
}

/* `budget` lasts as long as the group; NULL uses the buffer's own. */
void hunt_start(struct buffer *buffer, struct range collision, uint32_t *budget);
/* Protects the hunts' pages again, and those of --check-reads. May drop the lock. */
void hunt_rearm(struct context *context);
void hunt_note_suspect(struct buffer *buffer, struct range page, const struct witness *witness);
const struct witness *hunt_suspect(const struct buffer *buffer, struct range range);
void hunt_free(struct buffer *buffer);

#endif
