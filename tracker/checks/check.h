/* A check is one family of rules. It hears of the events that it names, keeps its own state, and knows no
 * other check. Nothing here may drop the lock. */
#ifndef TRACKER_CHECKS_CHECK_H
#define TRACKER_CHECKS_CHECK_H

#include "tracker/access/changes.h"
#include "tracker/findings/describe.h"
#include "tracker/findings/finding.h"
#include "tracker/memory/view.h"
#include "tracker/state/watch.h"

struct check {
    /* An access reaches past its buffer, and is about to be cut off. Returns whether the command is at fault.
     */
    bool (*outside)(struct command *command, struct access *access);
    /* A block's binding has no buffer, or fewer bytes than GL asks for. */
    void (*short_binding)(struct command *command, const struct resource *resource,
                          const struct buffer *buffer, struct range bound);
    /* A watched shader has indexed outside something. `buffer` may be NULL. */
    void (*shader_outside)(struct command *command, const struct touch *touch, const struct buffer *buffer);
    /* A whole list, images included. It has void accesses, of no length, and those that are WATCHED. */
    void (*command)(struct command *command);
    /* An access of a valid command, before the log and the driver have it. Returns whether an aligned read of
     * that buffer could matter next. If no check says so, none hears of such reads until the buffer has been
     * written, discarded, mapped, flushed, unmapped or deleted. */
    bool (*access)(struct command *command, struct access *access);
    /* A use of a watched buffer has just been proven. */
    void (*retire)(struct use *use);
    /* Before the barrier is noted in its timeline. */
    void (*barrier)(struct timeline *timeline, GLbitfield bits);

    /* What the CPU did, as in memory/monitor.h. The fault handler may call these three. */
    struct range (*changed)(struct buffer *buffer, struct range changes);
    void (*touched)(const struct cpu_access *access);
    void (*widened)(struct buffer *buffer, struct range range, uint8_t *base);

    /* The buffer has a new view, which the program has not been given yet. */
    void (*map)(struct command *command, struct buffer *buffer);
    /* These bytes of the view are about to be looked at, for a flush or the unmap. */
    void (*reveal)(struct buffer *buffer, struct range range);
    /* What is in flight was compared, and the buffer's view is about to end by an unmap. */
    void (*unmap)(struct buffer *buffer);
    /* The CPU has put bytes into the buffer with no command: by a map, or with its new store. */
    void (*publish)(struct command *command, struct buffer *buffer, struct range range);
    /* Bytes have lost their contents, to an invalidation or to a new store, whose range has no end. */
    void (*discard)(struct command *command, struct buffer *buffer, struct range range);
    /* Nothing refers to the buffer or texture any more; `state` is this check's, and not NULL. */
    void (*release)(void *state);
};

enum check_id {
#define CHECK(name) CHECK_##name,
#include "tracker/checks/list.def"
#undef CHECK
    CHECK_COUNT
};

#define CHECK(name) extern const struct check name##_check;
#include "tracker/checks/list.def"
#undef CHECK

static inline void *check_states_obtain(void ***states, enum check_id id, size_t size)
{
    if (UNLIKELY(!*states))
        *states = (void **)host_alloc(CHECK_COUNT * sizeof(void *));
    return LIKELY((*states)[id]) ? (*states)[id] : ((*states)[id] = host_alloc(size));
}

/* A check's own state for a buffer or texture, or NULL; and the same, zeroed if it is new. */
#define check_state(object, id) ((object)->check_states ? (object)->check_states[id] : NULL)
#define check_obtain_state(object, id, size) check_states_obtain(&(object)->check_states, id, size)

/* For a check whose state is a `struct changes`. The first gives NULL for an item of no length too. */
static inline struct changes *check_changes(const struct item *item, enum check_id id)
{
    return item->piece->length && *item->check_states ? (*item->check_states)[id] : NULL;
}

static inline void check_add_change(struct command *command, const struct item *item, enum check_id id)
{
    if (item->piece->length)
        changes_add(check_states_obtain(item->check_states, id, sizeof(struct changes)), command, item);
}

static inline void check_remove_changes(struct buffer *buffer, struct range range, enum check_id id)
{
    if (check_state(buffer, id))
        changes_remove(buffer->check_states[id], range);
}

#endif
