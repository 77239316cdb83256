#include "tracker/memory/contents.h"
#include "tracker/base/range_set.h"
#include "tracker/memory/pages.h"
#include "tracker/state/gap.h"

enum { FREE_FETCHES = 64, FETCH_AHEAD = 256 * 1024 };
enum { CACHED_COUNT = 64, CACHED_MAPPED_COUNT = 2048, PROBES = 4, MAX_CACHE = 1 << 16 };

struct cached_bounds {
    uint64_t offset;
    uint32_t count, version;
    struct index_format format;
    struct index_bounds bounds;
    /* Mapped indices can only be trusted to stay the same while they are in flight. */
    const struct timeline *timeline;
    uint64_t command;
};

struct contents {
    uint8_t *copy;
    uint64_t size;
    struct range_set known;
    /* Bytes outside `changing` are as they were at `settled_version`. */
    struct range changing;
    uint32_t settled_version;
    bool read;
    struct cached_bounds *cache;
    uint32_t cache_size;
};

void contents_expect(struct buffer *buffer)
{
    if (buffer->contents)
        return;
    buffer->contents = host_alloc(sizeof *buffer->contents);
    buffer->contents->size = buffer->size;
    buffer->contents->settled_version = buffer->version;
}

static bool is_live(const struct buffer *buffer, struct range range)
{
    return view_access(buffer) & GL_MAP_PERSISTENT_BIT && range_contains(buffer->view->range, range);
}

static bool is_unchanged(const struct buffer *buffer, struct range range, uint32_t version)
{
    const struct contents *contents = buffer->contents;
    return version == buffer->version || (contents && !range_overlaps(range, contents->changing) &&
                                          (int32_t)(version - contents->settled_version) >= 0);
}

static void store(struct contents *contents, struct range range, const void *data)
{
    if (data && !range_empty(range) &&
        (contents->copy || (contents->copy = host_try_alloc(contents->size)))) {
        memcpy(contents->copy + range.begin, data, range_size(range));
        range_set_add(&contents->known, range);
    } else {
        range_set_remove(&contents->known, range);
    }
}

static ALWAYS_INLINE const uint8_t *from_copy(const struct buffer *buffer, struct range range)
{
    const struct contents *contents = buffer->contents;
    return contents && contents->copy && range_set_contains(&contents->known, range)
               ? contents->copy + range.begin
               : NULL;
}

static OUT_OF_LINE void fetch(struct command *command, struct buffer *buffer, struct range range)
{
    bool costly = range_overlaps(range, buffer->computed) && !host_checks.thorough;
    if (buffer_is_mapped_without_persistent(buffer) || timeline_may_stall(command->timeline) ||
        (costly && !site_allows(&buffer->group->sites, command->call, SITE_READS, FREE_FETCHES)))
        return;
    range.end = lesser(greater(range.end, range.begin + FETCH_AHEAD), buffer->size);
    uint32_t version = buffer->version;
    uint8_t *bytes = host_try_alloc(range_size(range));
    pages_unseal(buffer->view, range);
    if (bytes && host_read_buffer(command->context, buffer, range, bytes) && buffer->version == version) {
        contents_expect(buffer);
        store(buffer->contents, range, bytes);
        if (buffer->view && buffer->view->access & GL_MAP_WRITE_BIT)
            store(buffer->contents, buffer->view->range, NULL);
    }
    host_free(bytes, range_size(range));
}

static OUT_OF_LINE bool is_being_written(const struct buffer *buffer, struct range range)
{
    FOR_EACH_USE (use, buffer, range)
        if ((use->origin.flags & (USE_UNSETTLED | USE_DOUBTED)) == USE_UNSETTLED)
            return true;
    return false;
}

ALWAYS_INLINE const uint8_t *contents_peek(struct buffer *buffer, struct range range)
{
    if (!buffer->view || !range_overlaps(range, buffer->view->range))
        return from_copy(buffer, range);
    if (!is_live(buffer, range) || (log_has_hiding(buffer) && is_being_written(buffer, range)))
        return NULL;
    pages_unseal(buffer->view, range);
    return buffer->view->base + range.begin;
}

ALWAYS_INLINE const uint8_t *contents_get(struct command *command, struct buffer *buffer, struct range range)
{
    if (UNLIKELY(buffer->unknown || range.end > buffer->size))
        return NULL;
    const uint8_t *bytes = contents_peek(buffer, range);
    if (LIKELY(bytes) || (buffer->view && range_overlaps(range, buffer->view->range)))
        return bytes;
    fetch(command, buffer, range);
    return from_copy(buffer, range);
}

static ALWAYS_INLINE bool is_valid(const struct buffer *buffer, const struct cached_bounds *cached)
{
    struct range range = {cached->offset, cached->offset + cached->count * cached->format.size};
    return cached->count && is_unchanged(buffer, range, cached->version) &&
           (!cached->timeline || cached->command > cached->timeline->proven);
}

/* The entry for these indices, or else one to overwrite; NULL when memory ran out. */
static ALWAYS_INLINE struct cached_bounds *cache_slot(struct buffer *buffer, uint64_t offset, uint32_t count)
{
    struct contents *contents = buffer->contents;
    uint32_t start = (offset + count) * UINT64_C(0x9e3779b97f4a7c15) >> 40;
    for (;;) {
        struct cached_bounds *vacant = NULL;
        for (uint32_t i = 0; i < lesser(PROBES, contents->cache_size); i++) {
            struct cached_bounds *cached = &contents->cache[(start + i) & (contents->cache_size - 1)];
            if (cached->offset == offset && cached->count == count)
                return cached;
            if (!vacant && !is_valid(buffer, cached))
                vacant = cached;
        }
        if (vacant || contents->cache_size >= lesser(MAX_CACHE, buffer->size / CACHED_COUNT))
            return vacant ?: &contents->cache[start & (contents->cache_size - 1)];
        if (!ARRAY_RESERVE(contents->cache, contents->cache_size, contents->cache_size + 1))
            return NULL;
        /* An entry's place is now its old one or the same in the new half. */
        memcpy(contents->cache + contents->cache_size / 2, contents->cache,
               contents->cache_size / 2 * sizeof *vacant);
        for (uint32_t i = 0; i < contents->cache_size; i++) {
            struct cached_bounds *cached = &contents->cache[i];
            uint32_t home = (cached->offset + cached->count) * UINT64_C(0x9e3779b97f4a7c15) >> 40;
            cached->count *=
                ((i - home) & (contents->cache_size - 1)) < lesser(PROBES, contents->cache_size / 2);
        }
    }
}

ALWAYS_INLINE struct index_bounds contents_bounds(const struct timeline *timeline, struct buffer *buffer,
                                                  const uint8_t *indices, uint64_t offset, uint32_t count,
                                                  struct index_format format)
{
    bool live = is_live(buffer, (struct range){offset, offset + count * format.size});
    struct cached_bounds *cached = NULL;
    if (!buffer->contents)
        contents_expect(buffer);
    buffer->contents->read = true;
    if (live ? count >= CACHED_MAPPED_COUNT && !buffer->monitor->raced : count >= CACHED_COUNT)
        cached = cache_slot(buffer, offset, count);
    bool hit = cached && cached->offset == offset && cached->count == count &&
               index_format_equal(cached->format, format) && is_valid(buffer, cached);
    struct index_bounds bounds = hit ? cached->bounds : index_scan(indices, count, format);
    if (cached && (live || !hit))
        *cached = (struct cached_bounds){
            offset, count, buffer->version, format, bounds, live ? timeline : NULL, timeline->now.command};
    return bounds;
}

static struct range index_range(const struct piece *piece, struct index_format format)
{
    return (struct range){piece->index_offset, piece->index_offset + piece->index_count * format.size};
}

/* Gives a piece the mask of these indices, and none if they name all its vertices. */
static void resolve(struct piece *piece, const struct shape *shape, const void *indices,
                    struct index_format format)
{
    size_t size = piece_mask_size(piece, shape);
    piece->resolved = true;
    piece->mask = host_try_alloc(size);
    if (!piece->mask) { /* better to miss a race than to accuse */
        piece->length = 1;
        piece->mask = host_alloc(piece_mask_size(piece, shape));
    } else if (indices && index_mark(indices, piece->index_count, format,
                                     index_scan(indices, piece->index_count, format).min,
                                     piece_elements(piece, shape), piece->mask)) {
        host_free(piece->mask, size);
        piece->mask = NULL;
    }
}

static const uint8_t *indices_as_drawn(struct buffer *buffer, struct range range)
{
    if (!is_live(buffer, range))
        return from_copy(buffer, range);
    /* The mirror still has them, unless protection made a copy needless. */
    pages_unseal(buffer->view, range);
    bool mirrored = !buffer->view->pages && buffer->view->window_count && !log_has_hiding(buffer);
    return (mirrored ? buffer->monitor->mirror : buffer->view->base) + range.begin;
}

struct footprint contents_resolve_use(struct use *use, struct range range)
{
    for (uint32_t i = footprint_search(use_footprint(use), range.begin);
         use->index_buffer && i < use->piece_count && use->pieces[i].begin < range.end; i++) {
        struct piece *piece = &use->pieces[i];
        if (!piece->index_count || piece->resolved)
            continue;
        const uint8_t *indices = indices_as_drawn(use->index_buffer, index_range(piece, use->index_format));
        if (!indices)
            gap_in(use->buffer, UNCHECKED_UNKNOWN_RANGE, use->origin.call);
        resolve(piece, use->origin.shape, indices, use->index_format);
    }
    return use_footprint(use);
}

const uint8_t *contents_of_indices(const struct access *access)
{
    return access->index_buffer
               ? contents_peek(access->index_buffer, index_range(&access->piece, access->index_format))
               : (const uint8_t *)(uintptr_t)access->piece.index_offset;
}

struct footprint contents_resolve_access(struct access *access)
{
    if (access->piece.index_count && !access->piece.resolved)
        resolve(&access->piece, access->origin.shape, contents_of_indices(access), access->index_format);
    return access_footprint(access);
}

ALWAYS_INLINE void contents_release_access(struct access *access)
{
    if (UNLIKELY(access->piece.mask))
        host_free(access->piece.mask, piece_mask_size(&access->piece, access->origin.shape));
    access->piece.mask = NULL;
    access->piece.resolved = false;
}

bool contents_still_hold(const struct use *use)
{
    if (!use->index_buffer)
        return true;
    struct range range = index_range(use->pieces, use->index_format);
    return !is_live(use->index_buffer, range) && from_copy(use->index_buffer, range) &&
           is_unchanged(use->index_buffer, range, use->index_version);
}

static void resolve_dependents(struct buffer *buffer)
{
    for (struct use *use; buffer->log && (use = buffer->log->indexed_uses);) {
        contents_resolve_use(use, use->range);
        log_detach_indices(use);
    }
}

void contents_publish(struct buffer *buffer, struct range range, const void *data)
{
    struct contents *contents = buffer->contents;
    if (!data)
        resolve_dependents(buffer);
    buffer->version++;
    if (range_contains(range, buffer->computed))
        buffer->computed = (struct range){0};
    if (!contents)
        return;
    contents->changing = contents->read ? range_hull(contents->changing, range) : contents->changing;
    store(contents, range, data);
}

void contents_change(struct buffer *buffer, struct range range, const void *data)
{
    resolve_dependents(buffer);
    contents_publish(buffer, range, data);
}

void contents_lose(struct buffer *buffer, struct range range)
{
    contents_publish(buffer, range, NULL);
    buffer->computed = range_hull(buffer->computed, range);
}

void contents_free(struct buffer *buffer)
{
    struct contents *contents = buffer->contents;
    resolve_dependents(buffer);
    if (!contents)
        return;
    host_free(contents->copy, contents->size);
    range_set_free(&contents->known);
    ARRAY_FREE(contents->cache, contents->cache_size);
    host_free(contents, sizeof *contents);
    buffer->contents = NULL;
}

void contents_respecify(struct buffer *buffer, const void *data)
{
    if (buffer->contents && buffer->contents->size != buffer->size) {
        contents_free(buffer);
        contents_expect(buffer);
    }
    contents_change(buffer, buffer_range(buffer), data);
    buffer->computed = (struct range){0};
    if (!buffer->contents)
        return;
    buffer->contents->changing = (struct range){0};
    buffer->contents->settled_version = buffer->version;
    buffer->contents->read = false;
}
