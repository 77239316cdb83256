#include "tracker/access/log.h"

enum { FREE_AHEAD = 4, SKIPPED = 2, STRETCHES = FREE_AHEAD + SKIPPED, OPEN_USES = 8 };
/* Larger ranges, and farther ones, get a use of their own. */
enum { MAX_APPEND = 64 * 1024, MAX_USE_SPAN = 1 << 24 };
/* Uses of buffers that are not watched: any may keep the first number. */
enum { ALWAYS_KEPT = 8, MOST_IN_BUFFER = 8192, MOST_IN_GROUP = 24576 };

/* Hints, any of which may be forgotten. No two stretches overlap. Both lists are newest first. */
struct appends {
    struct range free[STRETCHES];
    struct use *open[OPEN_USES + 1];
    unsigned next_skipped;
};

static struct log *obtain_log(struct buffer *buffer)
{
    return buffer->log ?: (buffer->log = host_alloc(sizeof *buffer->log));
}

static struct appends *obtain_appends(struct buffer *buffer)
{
    struct log *log = obtain_log(buffer);
    return log->appends ?: (log->appends = host_alloc(sizeof *log->appends));
}

struct use *log_first(const struct buffer *buffer, struct range range)
{
    struct log *log = buffer->log;
    for (; log && log->unindexed; log->unindexed = log->unindexed->next) {
        use_tree_insert(&log->index, log->unindexed);
        log->unindexed->indexed = true;
    }
    return log ? use_tree_first(&log->index, range) : NULL;
}

static ALWAYS_INLINE struct range *stretch_around(struct appends *appends, struct range range)
{
    for (size_t i = 0; LIKELY(appends) && i < STRETCHES; i++)
        if (LIKELY(range_contains(appends->free[i], range)))
            return &appends->free[i];
    return NULL;
}

/* Commands may name their ranges in another order than they lie in, so what is skipped stays free. */
static ALWAYS_INLINE void take(struct appends *appends, struct range *stretch, struct range range)
{
    uint64_t begin = stretch->begin;
    stretch->begin = range.end;
    if (begin < range.begin)
        appends->free[FREE_AHEAD + appends->next_skipped++ % SKIPPED] = (struct range){begin, range.begin};
}

bool log_is_free(struct buffer *buffer, struct range range)
{
    if (stretch_around(obtain_log(buffer)->appends, range))
        return true;
    struct range found = {range.begin, buffer->size};
    for (struct use *use = log_first(buffer, range); use; use = use_tree_next(use, range))
        if ((found.end = lesser(found.end, footprint_next_run(use_footprint(use), range.begin).begin)) <
            range.end)
            return false;
    const struct use *next = use_tree_from(&buffer->log->index, range.end);
    found.end = next ? lesser(found.end, next->range.begin) : found.end;

    /* It replaces what it overlaps, or else a stretch that is used up, or else the oldest. */
    struct range *stretches = obtain_appends(buffer)->free;
    size_t replaced = FREE_AHEAD - 1;
    for (size_t i = STRETCHES; i--;) {
        if (range_overlaps(stretches[i], found))
            stretches[i].end = found.begin;
        if (i < FREE_AHEAD && range_empty(stretches[i]))
            replaced = i;
    }
    memmove(stretches + 1, stretches, replaced * sizeof found);
    stretches[0] = found;
    return true;
}

void log_open(struct use *use)
{
    if (range_size(use->range) > MAX_APPEND)
        return;
    struct use **open = obtain_appends(use->buffer)->open;
    memmove((void *)(open + 1), (void *)open, (OPEN_USES - 1) * sizeof(struct use *));
    open[0] = use;
}

void log_close(struct buffer *buffer, const struct use *use)
{
    if (!buffer->log || !buffer->log->appends)
        return;
    struct use **kept = buffer->log->appends->open;
    for (struct use **open = kept; *open; open++)
        if (use && *open != use)
            *kept++ = *open;
    while (*kept)
        *kept++ = NULL;
}

static ALWAYS_INLINE bool is_like(const struct use *use, const struct timeline *timeline,
                                  const struct access *access)
{
    return origin_equal(&use->origin, &access->origin) && use->timeline == timeline &&
           (!access->piece.index_count ||
            (use->index_buffer && use->index_buffer == access->index_buffer &&
             (use->buffer->watched || use->index_version == access->index_buffer->version) &&
             index_format_equal(use->index_format, access->index_format)));
}

static ALWAYS_INLINE struct use *use_to_continue(const struct appends *appends,
                                                 const struct timeline *timeline, const struct access *access,
                                                 const struct stack *stack)
{
    for (struct use *const *open = appends->open; LIKELY(*open); open++) {
        struct use *use = *open;
        if (LIKELY(access->piece.begin - use->range.end <= MAX_APPEND && use->stack == stack &&
                   use->moment.command > timeline->cut && is_like(use, timeline, access)))
            return use;
    }
    return NULL;
}

static ALWAYS_INLINE struct use *grown(struct use *use, struct range range)
{
    struct log *log = use->buffer->log;
    if (use->indexed)
        use_tree_grew(use);
    use->moment.command = use->timeline->now.command;
    log->bytes += range.end - range.begin;
    log->cursor = range.end;
    return use;
}

ALWAYS_INLINE struct use *log_append(const struct timeline *timeline, const struct access *access,
                                     struct range range, const struct stack *stack)
{
    struct appends *appends = access->buffer->log->appends;
    struct range *stretch;
    struct use *use;
    if (UNLIKELY(range.end - range.begin > MAX_APPEND || !(stretch = stretch_around(appends, range)) ||
                 !(use = use_to_continue(appends, timeline, access, stack))))
        return NULL;
    if (UNLIKELY(range.end - use->range.begin > MAX_USE_SPAN || !use_append(use, &access->piece, range))) {
        log_close(use->buffer, use);
        return NULL;
    }
    take(appends, stretch, range);
    return grown(use, range);
}

struct use *log_widen(const struct timeline *timeline, const struct access *access, const struct stack *stack)
{
    enum { MOST_BRIDGED = 1024 };
    struct appends *appends = access->buffer->log->appends;
    struct range range = piece_range(&access->piece), *stretch = stretch_around(appends, range);
    struct use *use = stretch ? use_to_continue(appends, timeline, access, stack) : NULL;
    if (!use || use->range.end < stretch->begin || range.begin - use->range.end > MOST_BRIDGED ||
        range.end - use->range.begin >= MAX_APPEND || !use_widen(use, range))
        return NULL;
    stretch->begin = range.end;
    return grown(use, range);
}

static ALWAYS_INLINE uint32_t hash_of(const struct origin *origin, const struct piece *piece)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t key = (piece->begin + (uintptr_t)origin->shape) * odd + piece->length;
    return ((key * odd + piece->index_offset + (uintptr_t)origin->call.pc) * odd) >> 32;
}

static ALWAYS_INLINE bool is_repeat(const struct use *use, const struct timeline *timeline,
                                    const struct access *access)
{
    const struct piece *a = &use->only_piece, *b = &access->piece;
    return a->begin == b->begin && a->length == b->length && use->piece_count == 1 &&
           a->repeat == b->repeat && a->period == b->period && a->index_count == b->index_count &&
           a->index_offset == b->index_offset && (a->index_count || a->mask == b->mask) &&
           is_like(use, timeline, access);
}

static struct use **bucket_of(const struct log *log, uint32_t hash)
{
    return &log->buckets[hash & (log->bucket_count - 1)];
}

static OUT_OF_LINE bool fill_table(struct log *log)
{
    if (log->count > log->bucket_count) {
        if (!ARRAY_RESERVE(log->buckets, log->bucket_count, 2 * log->count))
            return false;
        memset((void *)log->buckets, 0, log->bucket_count * sizeof(struct use *));
        log->unhashed = log->uses;
    }
    for (struct use *use; (use = log->unhashed); log->unhashed = use->next) {
        use->hash = hash_of(&use->origin, use->pieces);
        use->hashed = true;
        LL_PREPEND2(*bucket_of(log, use->hash), use, next_hashed);
    }
    return true;
}

ALWAYS_INLINE struct use *log_find_repeat(const struct timeline *timeline, const struct access *access,
                                          bool guess)
{
    enum { MOST_TRIED = 16 }; /* a repeat that is missed only costs another use */
    struct log *log = access->buffer->log;
    struct use *use = log->recent;
    if (use && is_repeat(use, timeline, access))
        return use;
    if ((guess && !(use && use->repeats)) || log->count <= !!use || (log->unhashed && !fill_table(log)))
        return NULL;
    use = *bucket_of(log, hash_of(&access->origin, &access->piece));
    for (unsigned tried = 0; use && tried < MOST_TRIED; use = use->next_hashed, tried++)
        if (is_repeat(use, timeline, access))
            return use;
    return NULL;
}

/* The queue is in order of cuts, which is all that a proof can tell apart. */
static void enqueue(struct use *use)
{
    struct use *before = log_latest(use->timeline);
    while (before && before->moment.command > use->moment.command)
        before = log_earlier(before);
    DL_APPEND_ELEM2(use->timeline->uses, before, use, earlier, later);
}

ALWAYS_INLINE void log_renew(struct use *use, const struct stack *stack)
{
    struct timeline *timeline = use->timeline;
    if (use->buffer->watched && use->moment.command <= timeline->cut) {
        DL_DELETE2(timeline->uses, use, earlier, later);
        DL_APPEND2(timeline->uses, use, earlier, later);
    }
    use->moment = timeline->now;
    use->stack = stack;
    use->repeats++;
    use->buffer->log->recent = use;
}

static void start_watching(struct use *use)
{
    enqueue(use);
    if (use->index_buffer)
        DL_APPEND2(obtain_log(use->index_buffer)->indexed_uses, use, prev_indexed, next_indexed);
}

struct use *log_add(struct timeline *timeline, struct moment moment, const struct access *access,
                    const struct stack *stack)
{
    struct buffer *buffer = access->buffer;
    struct log *log = obtain_log(buffer);
    struct logs *logs = buffer->group->logs;
    struct use *use = logs->spare_uses ?: host_alloc(sizeof *use);
    logs->spare_uses = use->next;
    use_init(use, access);
    use->timeline = timeline;
    use->moment = use->compared = moment;
    use->stack = stack;

    DL_APPEND(log->uses, use);
    log->unhashed = log->unhashed ?: use;
    log->unindexed = log->unindexed ?: use;
    log->count++;
    log->hiding += use_hides(use);
    log->bytes += use->bytes;
    for (size_t i = 0; log->appends && i < STRETCHES; i++)
        if (range_overlaps(log->appends->free[i], use->range))
            take(log->appends, &log->appends->free[i], use->range);
    if (buffer->watched)
        start_watching(use);
    else
        logs->unwatched_count++;
    return log->recent = use;
}

void log_detach_indices(struct use *use)
{
    if (use->index_buffer && use->prev_indexed)
        DL_DELETE2(use->index_buffer->log->indexed_uses, use, prev_indexed, next_indexed);
    buffer_hold(&use->index_buffer, NULL);
}

void log_remove(struct use *use)
{
    struct buffer *buffer = use->buffer;
    struct log *log = buffer->log;
    struct logs *logs = buffer->group->logs;
    if (use->indexed)
        use_tree_remove(&log->index, use);
    if (use->hashed)
        LL_DELETE2(*bucket_of(log, use->hash), use, next_hashed);
    log->unhashed = log->unhashed == use ? use->next : log->unhashed;
    log->unindexed = log->unindexed == use ? use->next : log->unindexed;
    log->recent = log->recent == use ? NULL : log->recent;
    DL_DELETE(log->uses, use);
    log->count--;
    log->hiding -= use_hides(use);
    log->peak = greater(log->peak, buffer->watched ? log->bytes : 0);
    log->bytes -= use->bytes;
    log_close(buffer, use);
    log_detach_indices(use);
    if (buffer->watched)
        DL_DELETE2(use->timeline->uses, use, earlier, later);
    else
        logs->unwatched_count--;
    use_release(use);
    LL_PREPEND(logs->spare_uses, use);
}

void log_set_flags(struct use *use, unsigned flags)
{
    use->buffer->log->hiding -= use_hides(use);
    use->origin.flags = flags;
    use->buffer->log->hiding += use_hides(use);
}

void log_trim(struct use *use, uint64_t end)
{
    uint64_t old_end = use->range.end;
    use->buffer->log->bytes -= old_end - end;
    use->bytes = use->pieces->length = end - use->range.begin;
    use->range.end = end;
    use_tree_shrank(use, old_end);
}

void log_remember_retired(const struct use *use)
{
    struct logs *logs = use->buffer->group->logs;
    if (use->bytes)
        logs->retired[logs->retired_count++ % COUNT_OF(logs->retired)] =
            (struct retired_use){use->buffer->id,
                                 {use->range.begin, range_size(use->range), use->moment.step,
                                  use->timeline->now.step, EVENT_RETIRED_USE, use->moment.frame}};
}

static void note_lost(struct log *log, struct timeline *timeline, uint64_t command)
{
    if (command > log->lost_command) {
        log->lost_timeline = timeline;
        log->lost_command = command;
    }
}

void log_lose(struct buffer *buffer, struct timeline *timeline)
{
    note_lost(obtain_log(buffer), timeline, timeline->now.command);
}

/* Drops what is proven, and where too much is left, the older half. */
static OUT_OF_LINE void prune(struct buffer *buffer)
{
    struct log *log = buffer->log;
    struct use *use, *next;
    DL_FOREACH_SAFE (log->uses, use, next)
        if (use->moment.command <= use->timeline->proven)
            log_remove(use);
    bool crowded = log->count >= MOST_IN_BUFFER || buffer->group->logs->unwatched_count > MOST_IN_GROUP;
    for (uint32_t kept = log->count / 2; crowded && log->count > greater(kept, ALWAYS_KEPT);) {
        note_lost(log, log->uses->timeline, log->uses->moment.command);
        log_remove(log->uses);
    }
    log->count_limit = lesser(2 * log->count + 1, MOST_IN_BUFFER);
}

ALWAYS_INLINE void log_note(struct timeline *timeline, const struct access *access)
{
    struct log *log = obtain_log(access->buffer);
    struct use *use = log_find_repeat(timeline, access, false);
    if (LIKELY(use)) {
        log_renew(use, NULL);
        return;
    }
    if (log->count >= greater(log->count_limit, ALWAYS_KEPT))
        prune(access->buffer);
    log_add(timeline, timeline->now, access, NULL);
}

bool log_watch(struct buffer *buffer, bool (*keep)(const struct use *use))
{
    struct log *log = obtain_log(buffer);
    struct use *use, *next;
    DL_FOREACH_SAFE (log->uses, use, next) {
        if (use->moment.command > use->timeline->proven && keep(use))
            continue;
        if (use->moment.command > use->timeline->proven)
            note_lost(log, use->timeline, use->moment.command);
        log_remove(use);
    }
    buffer->watched = true;
    buffer->group->logs->unwatched_count -= log->count;
    DL_FOREACH (log->uses, use) {
        use->compared = use->moment;
        use->stack = site_get(&buffer->group->sites, use->origin.call)->top;
        start_watching(use);
    }
    return !log->lost_timeline || log->lost_command <= log->lost_timeline->proven;
}

void log_reset(struct buffer *buffer)
{
    struct log *log = buffer->log;
    if (log->appends)
        memset(log->appends, 0, sizeof *log->appends);
    log->lost_timeline = NULL;
    log->lost_command = 0;
}

void log_free(struct buffer *buffer)
{
    struct log *log = buffer->log;
    if (!log)
        return;
    ARRAY_FREE(log->buckets, log->bucket_count);
    host_free(log->appends, sizeof *log->appends);
    host_free(log, sizeof *log);
    buffer->log = NULL;
}

void logs_free(struct group *group)
{
    struct use *use, *next;
    LL_FOREACH_SAFE (group->logs->spare_uses, use, next)
        host_free(use, sizeof *use);
    host_free(group->logs, sizeof *group->logs);
}
