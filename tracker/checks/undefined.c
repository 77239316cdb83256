/* undefined-contents: a command consumes bytes that nothing has written since they were allocated or
 * invalidated.
 *
 * The calls decide, and a map is taken to write all that it publishes. With --thorough, a map's undefined
 * bytes are filled with a poison instead, and stay undefined for as long as that is there. */
#include "tracker/base/range_set.h"
#include "tracker/checks/check.h"
#include "tracker/memory/contents.h"
#include "tracker/memory/mapping.h"
#include "tracker/memory/pages.h"

struct undefined {
    struct range_set bytes;
    bool poisoned; /* the buffer's view is */
    /* How the latest of them became so. */
    const char *verb, *call;
    const struct stack *stack;
    uint32_t frame;
};

/* A NaN as a float. One word of it may be the program's own by chance, so it counts only in pairs. */
static const uint32_t poison[2] = {0x7fbadbad, 0x7fbadbad};

static bool is_poison(const struct view *view, uint64_t offset)
{
    return range_contains(view->range, (struct range){offset, offset + sizeof poison}) &&
           !memcmp(view->base + offset, poison, sizeof poison);
}

/* Takes the bytes of `range` that have lost their poison to be written. */
static void take_written(struct buffer *buffer, struct undefined *undefined, struct range range)
{
    enum { WORD = sizeof *poison };
    struct view *view = buffer->view;
    range = range_clip(range, view->range);
    for (struct range run; !range_empty(run = range_set_first(&undefined->bytes, range));
         range.begin = run.end) {
        pages_unseal(view,
                     (struct range){run.begin - lesser(run.begin, sizeof poison), run.end + sizeof poison});
        uint64_t written = run.begin;
        for (uint64_t at = run.begin / WORD * WORD; at < run.end; at += WORD) {
            if (!is_poison(view, at) && !(at >= WORD && is_poison(view, at - WORD)))
                continue;
            range_set_remove(&undefined->bytes, (struct range){written, at});
            written = at + WORD;
        }
        range_set_remove(&undefined->bytes, (struct range){written, run.end});
    }
}

static void on_publish(struct command *command, struct buffer *buffer, struct range range)
{
    struct undefined *undefined = check_state(buffer, CHECK_undefined);
    (void)command;
    if (undefined && undefined->poisoned && buffer->view)
        take_written(buffer, undefined, range);
    else if (undefined)
        range_set_remove(&undefined->bytes, range);
}

static void fill_with_poison(struct buffer *buffer, struct range run)
{
    uint32_t words[256];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = *poison;
    for (size_t size; !range_empty(run); run.begin += size) {
        size_t phase = run.begin % sizeof *words;
        size = lesser(range_size(run), sizeof words - phase);
        mapping_preset(buffer, run.begin, (const char *)words + phase, size);
    }
}

static void on_map(struct command *command, struct buffer *buffer)
{
    struct undefined *undefined = check_state(buffer, CHECK_undefined);
    struct range rest = buffer->mapped;
    (void)command;
    if (!undefined)
        return;
    undefined->poisoned = host_checks.thorough && buffer->map_access & GL_MAP_WRITE_BIT &&
                          (!buffer->watched || log_is_free(buffer, rest));
    for (struct range run;
         undefined->poisoned && !range_empty(run = range_set_first(&undefined->bytes, rest));
         rest.begin = run.end)
        fill_with_poison(buffer, run);
    if (!undefined->poisoned && buffer->map_access & GL_MAP_PERSISTENT_BIT &&
        buffer->map_access & GL_MAP_WRITE_BIT)
        range_set_remove(&undefined->bytes, buffer->mapped);
}

static void on_unmap(struct buffer *buffer)
{
    struct undefined *undefined = check_state(buffer, CHECK_undefined);
    if (undefined && undefined->poisoned && buffer->map_access & GL_MAP_PERSISTENT_BIT)
        take_written(buffer, undefined, buffer->mapped);
}

/* What the program can write through a mapping, at any time, is never marked. */
static void mark(struct buffer *buffer, struct undefined *undefined, struct range range)
{
    struct range mapped = view_access(buffer) & GL_MAP_WRITE_BIT ? buffer->view->range : (struct range){0};
    range_set_add(&undefined->bytes, range_clip(range, (struct range){0, mapped.begin}));
    range_set_add(&undefined->bytes, range_clip(range, (struct range){mapped.end, buffer->size}));
}

static void on_discard(struct command *command, struct buffer *buffer, struct range range)
{
    struct undefined *undefined = check_obtain_state(buffer, CHECK_undefined, sizeof *undefined);
    bool allocates = range.end == UINT64_MAX;
    if (allocates)
        undefined->bytes.count = undefined->poisoned = 0;
    /* Sparse pages may be left out on purpose. */
    if (!(buffer->flags & GL_SPARSE_STORAGE_BIT_ARB))
        mark(buffer, undefined, range);
    undefined->verb = allocates ? "allocated" : "discarded";
    undefined->call = command->call.name;
    undefined->stack = command_stack(command);
    undefined->frame = command->timeline->now.frame;
}

/* A copy is never at fault: it takes undefined bytes along. Its source comes just before it in the list. */
static void follow_copy(const struct access *from, const struct access *to)
{
    struct undefined *source = check_state(from->buffer, CHECK_undefined);
    struct range rest = piece_range(&from->piece);
    uint64_t distance = to->piece.begin - from->piece.begin;
    for (struct range run; source && !range_empty(run = range_set_first(&source->bytes, rest));
         rest.begin = run.end) {
        struct undefined *target = check_obtain_state(to->buffer, CHECK_undefined, sizeof *target);
        mark(to->buffer, target, (struct range){run.begin + distance, run.end + distance});
        *target = (struct undefined){target->bytes, target->poisoned, source->verb,
                                     source->call,  source->stack,    source->frame};
    }
}

static void report(struct command *command, struct access *access, const struct undefined *undefined,
                   struct range range, const struct place *place)
{
    struct finding *finding = finding_begin_access(command, RULE_UNDEFINED_CONTENTS, access, range);
    if (!finding)
        return;
    describe_element(finding->detail, sizeof finding->detail, access->origin.role, place, range.begin);
    SAY(finding->detail, " was never written since it was %s", undefined->verb);
    SAY(finding->related, "%s by %s in frame %u", undefined->verb, undefined->call, undefined->frame);
    finding_set_stack(finding, STACK_RELATED, undefined->stack);
    finding_end(finding);
}

static OUT_OF_LINE void check_read(struct command *command, struct access *access,
                                   struct undefined *undefined)
{
    struct range rest = piece_range(&access->piece), run;
    struct place place;
    if (undefined->poisoned && view_access(access->buffer) & GL_MAP_PERSISTENT_BIT)
        take_written(access->buffer, undefined, rest);
    if (access->origin.role == ROLE_COPY_SOURCE || access->origin.role >= ROLE_DOWNLOAD ||
        access->origin.flags || access->bound || access->copied)
        return;
    /* An image may have margins that nobody samples. */
    if (access->origin.role == ROLE_UNPACK && !range_set_contains(&undefined->bytes, rest))
        return;
    for (; !range_empty(run = range_set_first(&undefined->bytes, rest));
         rest.begin = greater(rest.begin, run.begin)) {
        run.begin = footprint_next_byte(contents_resolve_access(access), run.begin, &place);
        if (run.begin < run.end && command_fetches(command, place.field)) {
            report(command, access, undefined, run, &place);
            return;
        }
        if (run.begin < run.end)
            run.begin = place.element_begin + place.field->offset + place.field->size;
    }
}

static void on_access(struct command *command, struct access *access)
{
    struct undefined *undefined = check_state(access->buffer, CHECK_undefined);
    bool has_undefined = undefined && undefined->bytes.count;
    if (UNLIKELY(access->origin.flags & ACCESS_WRITES)) {
        if (has_undefined)
            range_set_remove(&undefined->bytes, piece_range(&access->piece));
        if (access->origin.role == ROLE_COPY_TARGET)
            follow_copy(access - 1, access);
    } else if (has_undefined &&
               !range_empty(range_set_first(&undefined->bytes, piece_range(&access->piece)))) {
        check_read(command, access, undefined);
    }
}

static void on_release(void *state)
{
    range_set_free(&((struct undefined *)state)->bytes);
    host_free(state, sizeof(struct undefined));
}

const struct check undefined_check = {.access = on_access,
                                      .map = on_map,
                                      .unmap = on_unmap,
                                      .publish = on_publish,
                                      .discard = on_discard,
                                      .release = on_release};
