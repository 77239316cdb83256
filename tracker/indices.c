#include "tracker/indices.h"
#include "tracker/guard.h"

enum { FREE_READS = 64, CACHED_COUNT = 256, CACHED_MAPPED_COUNT = 2048, MAX_CACHE = 4096 };

#define MAX_EARLY_BYTES MIB(2)

struct cached_bounds {
    uint64_t offset;
    uint32_t count, version;
    struct index_format format;
    struct index_bounds bounds;
    /* Mapped indices can only be trusted to stay the same while they are in flight. */
    const struct timeline *timeline;
    uint64_t step;
};

struct contents {
    uint8_t *copy;
    uint64_t size;
    struct range stale;
    struct cached_bounds *cache;
    uint32_t cache_size;
};

void indices_free(struct buffer *buffer)
{
    struct contents *contents = buffer->contents;
    if (!contents)
        return;
    host_free(contents->copy, contents->size);
    ARRAY_FREE(contents->cache, contents->cache_size);
    host_free(contents, sizeof *contents);
    buffer->contents = NULL;
}

static struct contents *obtain_contents(struct buffer *buffer)
{
    if (!buffer->contents) {
        buffer->contents = host_alloc(sizeof *buffer->contents);
        buffer->contents->size = buffer->size;
        buffer->contents->stale = buffer_range(buffer);
    }
    return buffer->contents;
}

static bool obtain_copy(struct contents *contents)
{
    if (!contents->copy)
        contents->copy = host_try_alloc(contents->size);
    return contents->copy;
}

static bool is_live(const struct buffer *buffer, struct range range)
{
    return buffer->mapping->access & GL_MAP_PERSISTENT_BIT && range_contains(buffer->mapping->range, range);
}

static const uint8_t *from_copy(const struct buffer *buffer, struct range range)
{
    const struct contents *contents = buffer->contents;
    return contents && contents->copy && !range_overlaps(range, contents->stale)
               ? contents->copy + range.begin
               : NULL;
}

static void fetch(struct context *context, struct buffer *buffer, struct call call)
{
    struct contents *contents = obtain_contents(buffer);
    struct range stale = contents->stale;
    uint32_t version = buffer->version;
    if (buffer->locked || timeline_may_stall(context->timeline) ||
        (buffer->feeds && !site_allows(buffer->group, call, SITE_READS, FREE_READS)))
        return;
    buffer->feeds = true;
    uint8_t *bytes = host_try_alloc(range_size(stale));
    if (bytes && host_read_buffer(context, buffer, stale, bytes) && buffer->version == version &&
        obtain_copy(contents)) {
        memcpy(contents->copy + stale.begin, bytes, range_size(stale));
        contents->stale = (struct range){0};
    }
    host_free(bytes, range_size(stale));
}

const uint8_t *indices_contents(struct context *context, struct buffer *buffer, struct range range,
                                struct call call)
{
    if (UNLIKELY(buffer->unknown))
        return NULL;
    if (is_live(buffer, range)) {
        if (UNLIKELY(buffer->flight->shadows))
            FOR_EACH_USE (use, &buffer->flight->tree, range)
                if ((use->origin.flags & (USE_UNSETTLED | USE_DOUBTED)) == USE_UNSETTLED)
                    return NULL;
        if (buffer->mapping->guard)
            guard_unseal(buffer, range);
        return buffer->mapping->base + range.begin;
    }
    if (buffer->mapping->access && range_overlaps(range, buffer->mapping->range))
        return NULL;
    if (!from_copy(buffer, range))
        fetch(context, buffer, call);
    else
        buffer->feeds = true;
    return from_copy(buffer, range);
}

static struct cached_bounds *cache_slot(struct buffer *buffer, uint64_t offset, uint32_t count)
{
    struct contents *contents = obtain_contents(buffer);
    if (!ARRAY_RESERVE(contents->cache, contents->cache_size,
                       (uint32_t)lesser(buffer->size / CACHED_COUNT + 1, MAX_CACHE)))
        return NULL;
    return &contents
                ->cache[((offset + count) * UINT64_C(0x9e3779b97f4a7c15) >> 40) & (contents->cache_size - 1)];
}

bool indices_bounds(struct context *context, struct buffer *buffer, uint64_t offset, uint32_t count,
                    struct index_format format, struct call call, struct index_bounds *bounds)
{
    struct range range = {offset, offset_add(offset, count, format.size)};
    const uint8_t *indices =
        range.end <= buffer->size ? indices_contents(context, buffer, range, call) : NULL;
    if (!indices)
        return false;
    bool live = is_live(buffer, range);
    bool worth_caching = live ? count >= CACHED_MAPPED_COUNT && !buffer->flight->racy : count >= CACHED_COUNT;
    struct cached_bounds *cached = worth_caching ? cache_slot(buffer, offset, count) : NULL;
    bool hit = cached && cached->offset == offset && cached->count == count &&
               cached->version == buffer->version && index_format_equal(cached->format, format) &&
               (!live || cached->step > cached->timeline->proven);
    *bounds = hit ? cached->bounds : index_scan(indices, count, format);
    if (cached)
        *cached = (struct cached_bounds){
            offset, count, buffer->version, format, *bounds, context->timeline, context->timeline->step};
    return true;
}

static OUT_OF_LINE bool name_all(const struct buffer *buffer, const struct last_indices *last,
                                 struct index_bounds bounds)
{
    struct range range = {last->offset, last->offset + last->count * last->format.size};
    uint64_t span = (uint64_t)bounds.max - bounds.min + 1, size = span / 8 + 1;
    const uint8_t *indices = from_copy(buffer, range);
    uint8_t *mask = indices && span <= last->count ? host_try_alloc(size) : NULL;
    bool all = mask && index_mark(indices, last->count, last->format, bounds.min, span, mask);
    host_free(mask, size);
    return all;
}

ALWAYS_INLINE bool indices_are_dense(struct context *context, const struct buffer *buffer, uint64_t offset,
                                     uint32_t count, struct index_format format, struct index_bounds bounds)
{
    enum { LEAST_DRAWS = 8, INDICES_PER_DRAW = 16 }; /* each draw pays for marking so many */
    struct last_indices *last = &context->last_indices;
    if (buffer->mapping->access)
        return false;
    if (last->offset != offset || last->count != count || last->buffer_id != buffer->id ||
        last->version != buffer->version || !index_format_equal(last->format, format))
        *last = (struct last_indices){buffer->id, offset, format, buffer->version, count, 0, false};
    else if (UNLIKELY(++last->draws == LEAST_DRAWS + count / INDICES_PER_DRAW))
        last->dense = name_all(buffer, last, bounds);
    return last->dense;
}

void indices_changing(struct buffer *buffer)
{
    indices_resolve_dependents(buffer);
    buffer->version = ++buffer->group->serial;
}

void indices_overwritten(struct buffer *buffer, struct range range, const void *data)
{
    indices_resolve_dependents(buffer);
    indices_published(buffer, range, data);
}

void indices_published(struct buffer *buffer, struct range range, const void *data)
{
    if (!data)
        indices_resolve_dependents(buffer);
    buffer->version = ++buffer->group->serial;
    if (range_overlaps(range, buffer->mapping->unflushed))
        buffer->mapping->unflushed = (struct range){0};
    struct contents *contents = buffer->contents;
    if (!contents || range_empty(range))
        return;
    if (!data || !buffer->feeds || !obtain_copy(contents)) {
        contents->stale = range_hull(contents->stale, range);
        return;
    }
    memcpy(contents->copy + range.begin, data, range_size(range));
    if (range.begin <= contents->stale.begin)
        contents->stale.begin = greater(contents->stale.begin, range.end);
    else if (range.end >= contents->stale.end)
        contents->stale.end = lesser(contents->stale.end, range.begin);
}

void indices_respecified(struct buffer *buffer, const void *data)
{
    if (buffer->contents && buffer->contents->size != buffer->size)
        indices_free(buffer);
    if (buffer->feeds && buffer->size && obtain_copy(obtain_contents(buffer)))
        buffer->contents->stale = (struct range){0};
    indices_overwritten(buffer, data ? buffer_range(buffer) : (struct range){0}, data);
}

void indices_expected(struct buffer *buffer, const void *data)
{
    uint64_t cost = buffer->size + sizeof(struct contents), *spent = &buffer->group->early_index_bytes;
    if (*spent + cost > MAX_EARLY_BYTES || !obtain_copy(obtain_contents(buffer)))
        return;
    *spent += cost;
    memcpy(buffer->contents->copy, data, buffer->size);
    buffer->contents->stale = (struct range){0};
}

void indices_attach(struct use *use, struct buffer *indices, struct index_format format)
{
    use->index_buffer = indices;
    use->index_format = format;
    DL_APPEND2(indices->indexed_uses, use, prev_indexed, next_indexed);
}

void indices_detach(struct use *use)
{
    DL_DELETE2(use->index_buffer->indexed_uses, use, prev_indexed, next_indexed);
    use->index_buffer = NULL;
}

void indices_mask(struct piece *piece, const struct shape *shape, const void *indices, uint32_t count,
                  struct index_format format)
{
    size_t size = piece_mask_size(piece, shape);
    uint8_t *mask = host_try_alloc(size);
    if (!mask) { /* better to miss a race than to accuse */
        piece->length = 1;
        piece->mask = host_alloc(piece_mask_size(piece, shape));
        return;
    }
    if (indices && index_mark(indices, count, format, index_scan(indices, count, format).min,
                              piece_elements(piece, shape), mask))
        host_free(mask, size);
    else
        piece->mask = mask;
}

static void resolve(struct buffer *buffer, const struct use *use, struct piece *piece)
{
    struct range range = {piece->index_offset,
                          piece->index_offset + (uint64_t)piece->index_count * use->index_format.size};
    const uint8_t *indices = from_copy(buffer, range);
    if (is_live(buffer, range)) {
        /* The mirror still has them as they were drawn, unless protection made a copy needless. */
        guard_unseal(buffer, range);
        bool mirrored =
            !buffer->mapping->was_guarded && buffer->mapping->window_count && !buffer->flight->shadows;
        indices = (mirrored ? buffer->flight->mirror : buffer->mapping->base) + range.begin;
    }
    if (!indices)
        host_unchecked(UNCHECKED_UNKNOWN_RANGE);
    indices_mask(piece, use->origin.shape, indices, piece->index_count, use->index_format);
    piece->resolved = true;
}

void indices_resolve(struct use *use, struct piece *piece)
{
    resolve(use->index_buffer, use, piece);
}

void indices_resolve_dependents(struct buffer *buffer)
{
    for (struct use *use = buffer->indexed_uses; use; use = use->next_indexed) {
        for (struct piece *piece = use->pieces; piece < use->pieces + use->piece_count; piece++)
            if (piece->index_count && !piece->resolved)
                resolve(buffer, use, piece);
        use->index_buffer = NULL;
    }
    buffer->indexed_uses = NULL;
}
