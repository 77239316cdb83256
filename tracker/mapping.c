#include "tracker/mapping.h"
#include "tracker/bounce.h"
#include "tracker/compare.h"
#include "tracker/finding.h"
#include "tracker/flight.h"
#include "tracker/gpu_write.h"
#include "tracker/guard.h"
#include "tracker/history.h"
#include "tracker/hunt.h"
#include "tracker/indices.h"
#include "tracker/infer.h"
#include "tracker/lanes.h"
#include "tracker/map_state.h"
#include "tracker/mirror.h"
#include "tracker/seams.h"
#include "tracker/stale.h"
#include "tracker/storage.h"

enum {
    READ_WRITE = GL_MAP_READ_BIT | GL_MAP_WRITE_BIT,
    INVALIDATES = GL_MAP_INVALIDATE_RANGE_BIT | GL_MAP_INVALIDATE_BUFFER_BIT,
    NEEDS_STORAGE_FLAG = READ_WRITE | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT,
    KNOWN_ACCESS = NEEDS_STORAGE_FLAG | INVALIDATES | GL_MAP_FLUSH_EXPLICIT_BIT | GL_MAP_UNSYNCHRONIZED_BIT,
};
enum { ALWAYS_WATCHED = 16 * 1024, NEAR = 1024, FREE_PROBED_MAPS = 64, MAX_UNFLUSHED = 64 * 1024 };

GLbitfield mapping_access_bits(GLenum access)
{
    return access == GL_READ_ONLY    ? GL_MAP_READ_BIT
           : access == GL_WRITE_ONLY ? GL_MAP_WRITE_BIT
           : access == GL_READ_WRITE ? READ_WRITE
                                     : 0;
}

static const char *access_fault(GLbitfield access)
{
    if (access & ~KNOWN_ACCESS)
        return "the access flags have bits that no map takes";
    if (!(access & READ_WRITE))
        return "a map needs READ or WRITE access";
    if (access & GL_MAP_READ_BIT && access & (INVALIDATES | GL_MAP_UNSYNCHRONIZED_BIT))
        return "READ cannot be combined with INVALIDATE_RANGE, INVALIDATE_BUFFER or UNSYNCHRONIZED";
    if (access & GL_MAP_FLUSH_EXPLICIT_BIT && !(access & GL_MAP_WRITE_BIT))
        return "FLUSH_EXPLICIT needs WRITE";
    return NULL;
}

static const char *bit_name(GLbitfield bits)
{
    return bits & GL_MAP_READ_BIT         ? "READ"
           : bits & GL_MAP_WRITE_BIT      ? "WRITE"
           : bits & GL_MAP_PERSISTENT_BIT ? "PERSISTENT"
                                          : "COHERENT";
}

void mapping_validate(struct context *context, struct map_request *request)
{
    struct call call = request->call;
    struct buffer *buffer = buffer_find(context, request->key, call);
    if (!buffer)
        return;
    stale_end(buffer);
    if (request->length == WHOLE_BUFFER && !request->offset)
        request->length = (int64_t)buffer->size;
    const char *fault = access_fault(request->access);
    GLbitfield missing = request->access & NEEDS_STORAGE_FLAG & ~buffer->flags;
    request->must_fail = !fault && missing & GL_MAP_READ_BIT && buffer->read_bit_added &&
                         request->offset >= 0 && request->length >= 0;
    if (fault)
        finding_invalid(context, RULE_INVALID_MAP_FLAGS, call, buffer, "%s (access 0x%X)", fault,
                        request->access);
    else if (!storage_check_range(context, buffer, request->offset, request->length, call))
        return;
    else if (!request->length)
        finding_invalid(context, RULE_RANGE_OUT_OF_BOUNDS, call, buffer,
                        "a range of 0 bytes cannot be mapped");
    else if (missing)
        finding_invalid(
            context, RULE_MAP_ACCESS_MISMATCH, call, buffer,
            buffer->immutable
                ? "the map asks for %s, which the storage flags lack"
                : "the map asks for %s, which needs storage from glBufferStorage, not glBufferData",
            bit_name(missing));
    else if (buffer->mapping->gl_access)
        finding_invalid(context, RULE_ALREADY_MAPPED, call, buffer,
                        "the buffer is mapped already; unmap it first");
    else
        request->valid = true;
}

/* Calls `visit` for each stretch of the windows in `range` that encloses uses. */
static void visit_flight(struct buffer *buffer, struct range range,
                         void (*visit)(struct buffer *, struct range))
{
    for (unsigned i = 0; i < buffer->mapping->window_count; i++) {
        struct range window = range_clip(range, buffer->mapping->windows[i]), stretch = {0};
        FOR_EACH_USE (use, &buffer->flight->tree, window) {
            if (use->range.begin > stretch.end && !range_empty(stretch)) {
                visit(buffer, stretch);
                stretch = (struct range){0};
            }
            stretch = range_hull(stretch, range_clip(use->range, window));
        }
        if (!range_empty(stretch))
            visit(buffer, stretch);
    }
}

void mapping_compare(struct buffer *buffer, struct range range)
{
    if (buffer->mapping->access & GL_MAP_WRITE_BIT)
        visit_flight(buffer, range, compare_range);
    else
        compare_range(buffer, range);
}

static void add_window(struct mapping *mapping, struct range window)
{
    window = range_clip(window, mapping->range);
    if (range_empty(window))
        return;
    struct range *last = mapping->windows + mapping->window_count;
    if (mapping->window_count && window.begin <= last[-1].end)
        last[-1] = range_hull(last[-1], window);
    else
        mapping->windows[mapping->window_count++] = window;
}

static void watch_whole(struct buffer *buffer, bool baseline)
{
    struct mapping *mapping = buffer->mapping;
    if (!mirror_create(buffer))
        return;
    add_window(mapping, mapping->range);
    mapping->baseline = baseline;
    if (baseline)
        mirror_take_baseline(buffer, mapping->range);
    else
        visit_flight(buffer, mapping->range, mirror_refresh);
    FOR_EACH_USE (use, &buffer->flight->tree, mapping->range)
        guard_command(use);
}

/* A short unsynchronized map over bytes in flight. Some programs map a whole ring for each draw: past the
 * budget, watch only where their next write goes, which is at the cursor or back at the start. */
static void watch_overlap(struct buffer *buffer)
{
    struct mapping *mapping = buffer->mapping;
    uint64_t cost = lesser(buffer->flight->bytes, range_size(mapping->range)),
             cursor = buffer->flight->cursor;
    if (cost <= ALWAYS_WATCHED || group_spend_bytes(buffer->group, cost)) {
        watch_whole(buffer, false);
    } else if (mirror_create(buffer)) {
        add_window(mapping, (struct range){mapping->range.begin, mapping->range.begin + NEAR});
        add_window(mapping, (struct range){cursor - lesser(cursor, NEAR), cursor + ALWAYS_WATCHED});
        visit_flight(buffer, mapping->range, mirror_refresh);
        host_unchecked(UNCHECKED_PARTIAL_SWEEP);
    }
}

static void adopt_memory(struct buffer *buffer, struct range range, GLbitfield access, const void *pointer)
{
    struct mapping *mapping = buffer->mapping;
    mapping->base = (uint8_t *)pointer - range.begin;
    mapping->range = range;
    mapping->access = access;
    mapping->flushed = (struct range){0};
    DL_APPEND2(buffer->group->mapped, buffer, mapping->prev, mapping->next);
}

static void begin_persistent(struct context *context, struct buffer *buffer, struct call call)
{
    struct mapping *mapping = buffer->mapping;
    buffer->watch = WATCH_FLIGHT;
    mapping->was_persistent = true;
    history_free(buffer);
    mapping->stack = site_stack(buffer->group, call, false);
    totals_add(&context->totals->persistent_mappings);
    host_count_live_mapping(1);
    if (range_size(mapping->range) < buffer->size && mapping->access & GL_MAP_WRITE_BIT)
        host_unchecked(UNCHECKED_PERSISTENT_OVERRUN);
    watch_whole(buffer, mapping_needs_flush(mapping) || !(mapping->access & GL_MAP_WRITE_BIT));
    guard_read_only(buffer, mapping->range);
}

static void begin_short(struct buffer *buffer, struct call call, bool overlaps)
{
    struct mapping *mapping = buffer->mapping;
    bool sampled =
        site_allows(buffer->group, call, SITE_MAPS, host_checks.check_reads ? FREE_PROBED_MAPS : 0);
    mapping->stack = sampled || hunt_wants_stack(buffer, mapping->range) ? host_stack(call.pc, true)
                                                                         : site_get(buffer->group, call)->top;
    if (UNLIKELY(sampled) && range_size(mapping->range) <= MAX_BOUNCED)
        bounce_begin(buffer, call);
    if (mapping->bounce && mapping->access & GL_MAP_FLUSH_EXPLICIT_BIT)
        watch_whole(buffer, true);
    else if (overlaps)
        watch_overlap(buffer);
}

/* What a map means for the commands before it. */
static void synchronize(struct context *context, struct buffer *buffer, struct range range,
                        const struct map_request *request)
{
    GLbitfield access = request->access;
    if (!(access & GL_MAP_UNSYNCHRONIZED_BIT)) {
        bool partial = (access & INVALIDATES) == GL_MAP_INVALIDATE_RANGE_BIT;
        if (!(access & INVALIDATES))
            gpu_write_observed(context, buffer);
        if (buffer->mapping->pinned)
            mapping_compare(buffer, buffer->mapping->range);
        flight_clear(context, buffer, partial ? range : buffer_range(buffer), request->call);
    } else {
        if (UNLIKELY(buffer->watch != WATCH_FLIGHT))
            history_replay(context, buffer, request->call);
        if (!buffer->mapping->pinned)
            gpu_write_settle_unmapped(context, buffer, range, request->call);
        if (access & GL_MAP_INVALIDATE_BUFFER_BIT) {
            buffer->flight->discard_serial = buffer->group->serial;
            lanes_close_all(buffer);
        }
    }
    buffer->orphanings += (access & GL_MAP_INVALIDATE_BUFFER_BIT) != 0;
}

void *mapping_begin(struct context *context, const struct map_request *request, void *pointer)
{
    struct buffer *buffer = pointer ? buffer_peek(context, request->key) : NULL;
    if (!buffer)
        return pointer;
    map_state_obtain(buffer);
    struct mapping *mapping = buffer->mapping;
    if (!request->valid || mapping->gl_access) {
        buffer->stray_map = !mapping->gl_access;
        return pointer;
    }
    struct range range = {request->offset, request->offset + request->length};
    synchronize(context, buffer, range, request);
    mapping->gl_access = request->access;
    mapping->gl_range = range;
    buffer->locked = !(request->access & GL_MAP_PERSISTENT_BIT);
    buffer->group->locked_count += buffer->locked;
    totals_add(&context->totals->mappings);
    if (mapping->pinned)
        return pointer;

    if (!buffer->locked) {
        indices_overwritten(buffer, range, NULL);
        map_state_pack_last(buffer->group);
    }
    adopt_memory(buffer, range, request->access, pointer);
    if (buffer->locked)
        begin_short(buffer, request->call, buffer->flight->tree.root && !lanes_is_free(buffer, range));
    else
        begin_persistent(context, buffer, request->call);
    if (UNLIKELY(host_checks.check_reads) && (mapping->bounce || !buffer->locked))
        guard_probe(buffer);
    pointer = mapping->base + range.begin;
    if (hunt_is_on(buffer))
        hunt_rearm(context);
    return pointer;
}

void mapping_pin(struct context *context, struct buffer *buffer, const void *memory, struct call call)
{
    map_state_obtain(buffer);
    buffer->mapping->pinned = true;
    /* A hardware driver stops its queues whenever the protection of pinned pages changes. */
    buffer->mapping->spare_traps = !context->traits.software;
    totals_add(&context->totals->mappings);
    adopt_memory(buffer, buffer_range(buffer), NEEDS_STORAGE_FLAG, memory);
    begin_persistent(context, buffer, call);
}

/* Bytes written through a short map now reach the buffer. */
static void publish(struct buffer *buffer, struct range range)
{
    bool copied = buffer->feeds &&
                  (range_size(range) <= KIB(256) || group_spend_bytes(buffer->group, range_size(range)));
    if (copied)
        guard_unseal(buffer, range);
    indices_published(buffer, range, copied ? buffer->mapping->base + range.begin : NULL);
    buffer->streamed += range_size(range);
}

void mapping_flush(struct context *context, struct buffer_key key, int64_t offset, int64_t length,
                   struct call call)
{
    struct buffer *buffer = buffer_find(context, key, call);
    if (!buffer || buffer->stray_map)
        return;
    struct mapping *mapping = buffer->mapping;
    uint64_t mapped = range_size(mapping->gl_range);
    if (!mapping->gl_access) {
        finding_invalid(context, RULE_NOT_MAPPED, call, buffer,
                        "the buffer is not mapped, so there is nothing to flush");
    } else if (!(mapping->gl_access & GL_MAP_FLUSH_EXPLICIT_BIT)) {
        finding_invalid(context, RULE_FLUSH_WITHOUT_EXPLICIT, call, buffer,
                        "a flush needs a map with FLUSH_EXPLICIT");
    } else if (offset < 0 || length < 0 || (uint64_t)offset + length > mapped) {
        finding_invalid(context, RULE_RANGE_OUT_OF_BOUNDS, call, buffer,
                        "offset %lld and length %lld do not fit the %llu mapped bytes; a flush counts from "
                        "the start of the mapping, "
                        "not of the buffer",
                        (long long)offset, (long long)length, (unsigned long long)mapped);
    } else if (length && !mapping->pinned) {
        struct range range = {mapping->gl_range.begin + offset, mapping->gl_range.begin + offset + length};
        infer_flush(context, buffer, range);
        if (mapping->window_count && !lanes_is_free(buffer, range))
            mapping_compare(buffer, range);
        if (buffer->locked ? mapping->baseline : mapping_needs_flush(mapping))
            mirror_refresh(buffer, range);
        if (buffer->locked) {
            bounce_copy_back(buffer, range);
            publish(buffer, range);
            mapping->flushed = range_hull(mapping->flushed, range);
        }
    }
}

/* Remembers the first run of bytes that an explicit map changed and did not flush. */
static void note_unflushed(struct buffer *buffer)
{
    enum { SAME_BY_CHANCE = 4 };
    struct range rest = buffer->mapping->range;
    guard_unseal(buffer, rest);
    uint64_t begin = mirror_first_change(buffer, rest), end = begin;
    if (begin == UINT64_MAX)
        return;
    for (uint64_t changed;
         end - begin < MAX_UNFLUSHED &&
         (changed = mirror_last_change(buffer, (struct range){end, end + SAME_BY_CHANCE})) != UINT64_MAX;)
        end = changed + 1;
    buffer->mapping->unflushed = (struct range){begin, end};
    buffer->watch = WATCH_FLIGHT;
    history_free(buffer);
}

/* Something stored past the end of the buffer. Whose store it was is not known. */
static void check_padding(struct buffer *buffer)
{
    if (!buffer->mapping->padding || buffer->mapping->base != buffer->mapping->own_pages)
        return;
    const uint8_t *padding = buffer->mapping->base + buffer->size;
    guard_unseal(buffer, (struct range){buffer->size - 1, buffer->size});
    if (padding[0] || memcmp(padding, padding + 1, buffer->mapping->padding - 1) != 0)
        host_unchecked(UNCHECKED_PERSISTENT_OVERRUN);
}

static void end_gl_map(struct buffer *buffer)
{
    if (!map_state_is_own(buffer))
        return;
    buffer->group->locked_count -= buffer->locked;
    buffer->locked = buffer->stray_map = false;
    buffer->mapping->gl_access = 0;
}

void mapping_unmap(struct context *context, struct buffer_key key, struct call call)
{
    struct buffer *buffer = buffer_find(context, key, call);
    if (!buffer)
        return;
    struct mapping *mapping = buffer->mapping;
    if (!mapping->gl_access && !buffer->stray_map)
        finding_invalid(context, RULE_NOT_MAPPED, call, buffer,
                        "the buffer is not mapped, so there is nothing to unmap");
    if (!mapping->gl_access || mapping->pinned) {
        end_gl_map(buffer);
        return;
    }
    if (mapping->window_count)
        mapping_compare(buffer, mapping->range);
    if (!buffer->locked)
        check_padding(buffer);
    if (mapping->access & GL_MAP_WRITE_BIT) {
        bool explicit = mapping->access & GL_MAP_FLUSH_EXPLICIT_BIT;
        if (buffer->locked && !explicit)
            publish(buffer, mapping->range);
        if (explicit && mapping->baseline && !(mapping->access & GL_MAP_COHERENT_BIT) &&
            !buffer->flight->inference)
            note_unflushed(buffer);
        mapping->written = explicit ? mapping->flushed : mapping->range;
    }
    bool persistent = !buffer->locked;
    mapping_end(buffer);
    if (persistent && context->traits.software)
        stale_begin(buffer);
}

void mapping_conclude(struct buffer *buffer)
{
    struct mapping *mapping = buffer->mapping;
    if (!mapping->window_count ||
        !host_is_mapped(mapping->base + mapping->range.begin, range_size(mapping->range)))
        return;
    mapping_compare(buffer, mapping->range);
    check_padding(buffer);
}

void mapping_end(struct buffer *buffer)
{
    struct mapping *mapping = buffer->mapping;
    end_gl_map(buffer);
    if (!mapping->access)
        return;
    bool persistent = mapping->access & GL_MAP_PERSISTENT_BIT;
    if (persistent)
        indices_changing(buffer);
    guard_end(buffer);
    bounce_end(buffer);
    if (persistent) {
        seams_close(buffer);
        infer_free(buffer);
        host_count_live_mapping(-1);
    }
    if (persistent || mapping->baseline)
        mirror_free(buffer);
    mapping->access = 0;
    mapping->window_count = 0;
    mapping->baseline = mapping->was_guarded = false;
    mapping->pinned = mapping->spare_traps = false;
    DL_DELETE2(buffer->group->mapped, buffer, mapping->prev, mapping->next);
}
