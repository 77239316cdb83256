/* Buffer objects, as GL sees them. */
#ifndef TRACKER_STATE_BUFFER_H
#define TRACKER_STATE_BUFFER_H

#include "tracker/state/group.h"

/* The storage flags of a buffer from glBufferData. */
enum { MUTABLE_FLAGS = GL_MAP_READ_BIT | GL_MAP_WRITE_BIT | GL_DYNAMIC_STORAGE_BIT };

enum { SUSPECT_WATCHES = UINT8_MAX };

struct buffer {
    uint64_t size;
    GLbitfield map_access; /* of the map call; 0 when it is not mapped */
    uint16_t flags;
    bool watched; /* it was mapped persistently or unsynchronized, so the CPU can race with its uses */
    bool deleted;
    bool routine;      /* no check needs to hear of its reads (checks/check.h) */
    uint8_t suspected; /* a check wants this many more of the commands that index it watched */
    uint32_t version;  /* changes with the contents */
    GLuint name;

    /* Each of these belongs to a later folder, and is NULL until that needs it. */
    struct log *log;
    struct view *view;
    struct monitor *monitor;
    struct contents *contents;
    struct writers *writers;
    void **check_states;

    struct group *group;
    struct range mapped;
    struct range computed; /* hull of the bytes that only a costly fetch could tell (memory/contents.c) */
    bool created : 1;      /* false for a name that is only reserved */
    bool immutable : 1;
    bool unknown : 1;   /* its state was changed out of sight, so no call on it is judged */
    bool stray_map : 1; /* the driver accepted an invalid map */
    bool read_bit_added : 1;
    bool was_persistent : 1;
    uint32_t references; /* by its name and by what it is attached to */
    uint32_t holds;      /* on this struct alone; all references together count as one */
    struct buffer *next_unreferenced;

    uint64_t id;
    char *label;
    const struct stack *creation, *deletion;
    uint64_t streamed, created_ns; /* bytes; these and the next three are for the report's figures */
    uint32_t orphanings, first_fence, first_frame;
};

static inline struct range buffer_range(const struct buffer *buffer)
{
    return (struct range){0, buffer->size};
}

static inline bool buffer_is_mapped_without_persistent(const struct buffer *buffer)
{
    return buffer->map_access && !(buffer->map_access & GL_MAP_PERSISTENT_BIT);
}

/* NULL where the name has none. */
static inline struct buffer *buffer_named(const struct group *group, GLuint name)
{
    return names_find(&group->buffers, name);
}

/* The buffer of that name, which is made if need be. */
struct buffer *buffer_reserve(struct group *group, GLuint name);
void buffers_generate(struct group *group, GLsizei count, const GLuint *names, bool create);
void buffer_set_label(struct buffer *buffer, const char *label, size_t length);

/* Points `*slot` at a buffer, or at none. One that loses its last reference waits in `group->unreferenced`
 * until the later folders have let go of it. */
void buffer_refer(struct buffer **slot, struct buffer *buffer);
/* The same for what must only be able to name the buffer, even after it is gone. */
void buffer_hold(struct buffer **slot, struct buffer *buffer);

#endif
