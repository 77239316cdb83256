/* stale-attachment: a command reads a deleted buffer that the program used to update between draws. Deleting
 * a static buffer once it is attached is an idiom, and stays silent. */
#include "tracker/checks/check.h"

struct history {
    bool read, updated; /* the second, after the first */
};

static void note_update(const struct buffer *buffer)
{
    struct history *history = check_state(buffer, CHECK_attachments);
    if (history && !buffer->deleted)
        history->updated = true;
}

static OUT_OF_LINE void report(struct command *command, struct access *access)
{
    struct finding *finding =
        finding_begin_access(command, RULE_STALE_ATTACHMENT, access, piece_range(&access->piece));
    if (!finding)
        return;
    enum role role = access->origin.role;
    bool texture = role == ROLE_TEXTURE || role == ROLE_IMAGE;
    SAY(finding->detail,
        "the buffer was updated between draws until it was deleted; %s still holds it, whatever its name "
        "means now",
        texture              ? "the buffer texture"
        : role <= ROLE_INDEX ? "the vertex array"
                             : "a binding");
    if (texture)
        SAY(finding->fix, "call glTexBuffer again with the buffer that replaces it");
    finding_end(finding);
}

static bool on_access(struct command *command, struct access *access)
{
    struct buffer *buffer = access->buffer;
    enum role role = access->origin.role;
    if (role > ROLE_IMAGE) {
        if (access->origin.flags & ACCESS_WRITES && role != ROLE_FEEDBACK)
            note_update(buffer);
        return true;
    }
    struct history *history = check_obtain_state(buffer, CHECK_attachments, sizeof *history);
    /* Through a persistent map, updates need no call. */
    history->updated |= history->read && buffer->map_access & GL_MAP_WRITE_BIT;
    history->read = true;
    if (UNLIKELY(buffer->deleted) && history->updated)
        report(command, access);
    return history->updated ? buffer->deleted : buffer->map_access & GL_MAP_WRITE_BIT;
}

static void on_publish(struct command *command, struct buffer *buffer, struct range range)
{
    (void)command;
    (void)range;
    note_update(buffer);
}

static void on_release(void *state)
{
    host_free(state, sizeof(struct history));
}

const struct check attachments_check = {.access = on_access, .publish = on_publish, .release = on_release};
