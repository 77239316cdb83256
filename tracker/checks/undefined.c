/* undefined-contents: a command consumes bytes that nothing has written since they were allocated or
 * invalidated.
 *
 * The calls decide, except about what a map leaves unwritten. A map for writing alone has its undefined bytes
 * veiled in glsan's stand-in, and unveiled before the driver gets them. With --thorough, any map's are
 * poisoned, in the buffer itself. Both stay undefined where the pattern is still there. */
#include "tracker/base/range_set.h"
#include "tracker/checks/check.h"
#include "tracker/memory/contents.h"
#include "tracker/memory/guard.h"
#include "tracker/memory/mapping.h"
#include "tracker/memory/pages.h"
#include "tracker/memory/stand_in.h"
#include "tracker/state/gap.h"
#include <wchar.h>

struct undefined {
    struct range_set bytes;
    struct range_set unwritten; /* of what is being published from behind a veil */
    bool veiled, poisoned;      /* the buffer's view is */
    bool needs_flush;           /* its latest map was GL_MAP_FLUSH_EXPLICIT_BIT */
    struct {                    /* how the latest of them became so */
        const char *verb, *call;
        const struct stack *stack;
        uint32_t frame;
    } origin;
};

/* As floats, a NaN and almost zero. One word may be the program's own by chance, so only longer runs count.
 */
enum { POISON = 0x7fbadbad, VEIL = 0x0b7d3a91, WORD = sizeof(wchar_t) };

/* The first run of the pattern that reaches into `range`; empty if there is none. */
static struct range next_pattern(struct view *view, struct range range, wchar_t pattern)
{
    const wchar_t *words = (const wchar_t *)view->base;
    uint64_t first = (view->present.begin + WORD - 1) / WORD, last = view->present.end / WORD,
             at = greater(first + 1, range.begin / WORD) - 1, end = lesser(last, range.end / WORD + 2);
    pages_unseal(view, (struct range){at * WORD, end * WORD});
    for (const wchar_t *found; at < end && (found = wmemchr(words + at, pattern, end - at));) {
        for (at = found - words; at < end && words[at] == pattern;)
            at++;
        struct range run = range_clip(range, (struct range){(found - words) * WORD, at * WORD});
        if (words + at - found > 1 && !range_empty(run))
            return run;
    }
    return (struct range){0};
}

/* Takes the bytes of `range` that have lost their poison to be written. */
static void take_written(struct buffer *buffer, struct undefined *undefined, struct range range)
{
    range = range_clip(range, buffer->view->range);
    for (struct range run; !range_empty(run = range_set_first(&undefined->bytes, range));
         range.begin = run.end) {
        for (struct range left; !range_empty(left = next_pattern(buffer->view, run, POISON));
             run.begin = left.end)
            range_set_remove(&undefined->bytes, (struct range){run.begin, left.begin});
        range_set_remove(&undefined->bytes, run);
    }
}

static void on_reveal(struct buffer *buffer, struct range range)
{
    struct undefined *undefined = check_state(buffer, CHECK_undefined);
    if (!undefined || !undefined->veiled || !buffer->view->stand_in)
        return;
    struct range present = buffer->view->present;
    undefined->unwritten.count = 0;
    for (struct range run; !range_empty(run = range_set_first(&undefined->bytes, range));
         range.begin = run.end) {
        struct range rest = range_clip(run, present);
        range_set_add(&undefined->unwritten, range_clip(run, (struct range){0, present.begin}));
        range_set_add(&undefined->unwritten, range_clip(run, (struct range){present.end, UINT64_MAX}));
        for (struct range left;
             !range_empty(rest) && !range_empty(left = next_pattern(buffer->view, rest, VEIL));
             rest.begin = left.end) {
            guard_open(buffer, left);
            stand_in_restore(buffer->view, left);
            range_set_add(&undefined->unwritten, left);
        }
    }
}

static void on_publish(struct command *command, struct buffer *buffer, struct range range)
{
    struct undefined *undefined = check_state(buffer, CHECK_undefined);
    (void)command;
    if (!undefined)
        return;
    if (undefined->poisoned && buffer->view)
        take_written(buffer, undefined, range);
    else
        range_set_remove(&undefined->bytes, range);
    for (uint32_t i = 0; i < undefined->unwritten.count; i++)
        range_set_add(&undefined->bytes, undefined->unwritten.ranges[i]);
    undefined->unwritten.count = 0;
}

static void fill_with_poison(struct buffer *buffer, struct range run)
{
    wchar_t words[256];
    wmemset(words, POISON, COUNT_OF(words));
    for (size_t size; !range_empty(run); run.begin += size) {
        size_t phase = run.begin % WORD;
        size = lesser(range_size(run), sizeof words - phase);
        mapping_preset(buffer, run.begin, (const char *)words + phase, size);
    }
}

/* Veils or poisons the undefined bytes of `rest`. */
static void cover(struct buffer *buffer, struct range rest, uint8_t *base)
{
    const struct undefined *undefined = check_state(buffer, CHECK_undefined);
    if (!undefined || !(undefined->poisoned || undefined->veiled))
        return;
    for (struct range run; !range_empty(run = range_set_first(&undefined->bytes, rest));
         rest.begin = run.end) {
        uint64_t first = (run.begin + WORD - 1) / WORD;
        if (buffer->watched && !log_is_free(buffer, run))
            continue;
        if (undefined->poisoned)
            fill_with_poison(buffer, run);
        else if (run.end / WORD > first + 1)
            wmemset((wchar_t *)base + first, VEIL, run.end / WORD - first);
    }
}

static void on_map(struct command *command, struct buffer *buffer)
{
    struct undefined *undefined = check_state(buffer, CHECK_undefined);
    GLbitfield access = buffer->map_access;
    (void)command;
    if (!undefined)
        return;
    bool fills = access & GL_MAP_WRITE_BIT && undefined->bytes.count;
    undefined->needs_flush = access & GL_MAP_FLUSH_EXPLICIT_BIT;
    undefined->poisoned = fills && host_checks.thorough;
    undefined->veiled =
        fills && !host_checks.thorough && buffer->view->stand_in && !(access & GL_MAP_READ_BIT);
    undefined->unwritten.count = 0;
    cover(buffer, buffer->view->present, buffer->view->base);
    if (!undefined->poisoned && access & GL_MAP_PERSISTENT_BIT && access & GL_MAP_WRITE_BIT)
        range_set_remove(&undefined->bytes, buffer->mapped);
}

static void on_unmap(struct buffer *buffer)
{
    struct undefined *undefined = check_state(buffer, CHECK_undefined);
    if (undefined && undefined->poisoned && buffer->map_access & GL_MAP_PERSISTENT_BIT)
        take_written(buffer, undefined, buffer->mapped);
}

/* A store through a stale pointer has its own finding, which explains what it fails to write. */
static void on_touched(const struct cpu_access *access)
{
    struct undefined *undefined = check_state(access->view->buffer, CHECK_undefined);
    if (undefined && access->view->ended && access->kind == ACCESS_STORE)
        range_set_remove(&undefined->bytes, access->view->range);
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
        undefined->bytes.count = undefined->unwritten.count = undefined->poisoned = undefined->needs_flush =
            0;
    /* Sparse pages may be left out on purpose. */
    if (!(buffer->flags & GL_SPARSE_STORAGE_BIT_ARB))
        mark(buffer, undefined, range);
    undefined->origin.verb = allocates ? "allocated" : "discarded";
    undefined->origin.call = command->call.name;
    undefined->origin.stack = command_stack(command);
    undefined->origin.frame = command->timeline->now.frame;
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
        target->origin = source->origin;
    }
}

static void report(struct command *command, struct access *access, struct undefined *undefined,
                   struct range range, const struct place *place)
{
    /* A kernel may have written them: CUDA's runtime is usually linked statically, where no hook sees it. */
    if (host_has_compute_driver()) {
        gap_note(command->context->group, UNCHECKED_COMPUTE_INTEROP, access->buffer, command->call);
        undefined->bytes.count = 0;
        return;
    }
    struct finding *finding = finding_begin_access(command, RULE_UNDEFINED_CONTENTS, access, range);
    if (!finding)
        return;
    describe_element(finding->detail, sizeof finding->detail, access->origin.role, place, range.begin);
    SAY(finding->detail, " was never %s since it was %s",
        undefined->needs_flush ? "written and flushed" : "written", undefined->origin.verb);
    SAY(finding->related, "%s by %s in frame %u", undefined->origin.verb, undefined->origin.call,
        undefined->origin.frame);
    finding_set_stack(finding, STACK_RELATED, undefined->origin.stack);
    finding_end(finding);
}

/* Whether a shader of the same command may have stored the byte first. A store that is half of a "+=" comes
 * just after its read in the list. */
static bool may_be_stored_first(const struct command *command, const struct access *read, uint64_t byte)
{
    for (const struct access *store = command->accesses;
         read->rereads && store < command->accesses + command->count; store++) {
        bool modifies = store > command->accesses && store->origin.expression &&
                        store[-1].uses == RESOURCE_READS &&
                        store[-1].origin.expression == store->origin.expression &&
                        store[-1].piece.begin == store->piece.begin;
        if (store != read && store->buffer == read->buffer && !modifies &&
            (store->uses & RESOURCE_STORES || (store->uses & RESOURCE_ATOMICS && store->copied)) &&
            range_contains(piece_range(&store->piece), (struct range){byte, byte + 1}) &&
            footprint_has(access_footprint(store), byte))
            return true;
    }
    return false;
}

/* A command that has no instances needs none of its other fields. */
static bool may_draw_nothing(const struct access *access, const struct undefined *undefined,
                             const struct place *place)
{
    struct range instances = {place->element_begin + sizeof(GLuint),
                              place->element_begin + 2 * sizeof(GLuint)};
    if (access->origin.role != ROLE_INDIRECT || !range_empty(range_set_first(&undefined->bytes, instances)))
        return false;
    const uint8_t *count = contents_peek(access->buffer, instances);
    return count ? !index_at(count, 0, sizeof(GLuint)) : range_overlaps(instances, access->buffer->computed);
}

/* Whether the command is certain to make use of undefined bytes in this field. */
static bool consumes(const struct command *command, const struct access *access,
                     const struct undefined *undefined, const struct place *place)
{
    const struct field *field = place->field;
    if (!field)
        return true;
    uint64_t begin = place->element_begin + field->offset, stride = access->origin.shape->stride;
    if (may_be_stored_first(command, access, begin) || may_draw_nothing(access, undefined, place))
        return false;
    if (access->copied) { /* a struct may have members that nobody writes, but not only such */
        struct range before = {begin - lesser(begin, stride), begin + 1};
        return range_set_contains(&undefined->bytes, buffer_range(access->buffer)) ||
               (stride > field->size &&
                (range_set_contains(&undefined->bytes, (struct range){begin, begin + stride}) ||
                 (begin >= stride && range_set_contains(&undefined->bytes, before))));
    }
    /* A shader need not use every component of an attribute. */
    return field->location != GUARDED && command_fetches(command, field) &&
           (access->origin.role > ROLE_INSTANCE ||
            range_set_contains(&undefined->bytes, (struct range){begin, begin + field->size}));
}

static OUT_OF_LINE void check_read(struct command *command, struct access *access,
                                   struct undefined *undefined)
{
    struct range rest = piece_range(&access->piece), run;
    struct place place;
    if (undefined->poisoned && view_access(access->buffer) & GL_MAP_PERSISTENT_BIT)
        take_written(access->buffer, undefined, rest);
    if (access->origin.role == ROLE_COPY_SOURCE || access->origin.role >= ROLE_DOWNLOAD ||
        access->origin.flags & ~ACCESS_WRITES || access->bound)
        return;
    /* An image may have margins that nobody samples. */
    if (access->origin.role == ROLE_UNPACK && !range_set_contains(&undefined->bytes, rest))
        return;
    for (; !range_empty(run = range_set_first(&undefined->bytes, rest));
         rest.begin = greater(rest.begin, run.begin)) {
        run.begin = footprint_next_byte(contents_resolve_access(access), run.begin, &place);
        if (run.begin < run.end && consumes(command, access, undefined, &place)) {
            report(command, access, undefined, run, &place);
            return;
        }
        if (run.begin < run.end)
            run.begin = place.element_begin + place.field->offset + place.field->size;
    }
}

static bool on_access(struct command *command, struct access *access)
{
    struct undefined *undefined = check_state(access->buffer, CHECK_undefined);
    bool has_undefined = undefined && undefined->bytes.count;
    if (UNLIKELY(access->origin.flags & ACCESS_WRITES)) {
        if (has_undefined && access->uses == RESOURCE_ATOMICS && !access->copied)
            check_read(command, access, undefined);
        if (has_undefined)
            range_set_remove(&undefined->bytes, piece_range(&access->piece));
        if (access->origin.role == ROLE_COPY_TARGET)
            follow_copy(access - 1, access);
    } else if (has_undefined &&
               !range_empty(range_set_first(&undefined->bytes, piece_range(&access->piece)))) {
        check_read(command, access, undefined);
    }
    return has_undefined;
}

static void on_release(void *state)
{
    range_set_free(&((struct undefined *)state)->bytes);
    range_set_free(&((struct undefined *)state)->unwritten);
    host_free(state, sizeof(struct undefined));
}

const struct check undefined_check = {.access = on_access,
                                      .touched = on_touched,
                                      .widened = cover,
                                      .map = on_map,
                                      .reveal = on_reveal,
                                      .unmap = on_unmap,
                                      .publish = on_publish,
                                      .discard = on_discard,
                                      .release = on_release};
