#include "tracker/guard.h"
#include "tracker/compare.h"
#include "tracker/finding.h"
#include "tracker/flight.h"
#include "tracker/hunt.h"
#include "tracker/lanes.h"
#include "tracker/mapping.h"
#include "tracker/mirror.h"
#include "tracker/seams.h"

/* In order of strength. */
enum page_state { PAGE_OPEN, PAGE_HUNTED, PAGE_PROBED, PAGE_GUARDED, PAGE_SEALED, PAGE_STATES };

static const enum protection protections[PAGE_STATES] = {
    [PAGE_OPEN] = PROTECT_OPEN,         [PAGE_HUNTED] = PROTECT_READ_ONLY, [PAGE_PROBED] = PROTECT_SEALED,
    [PAGE_GUARDED] = PROTECT_READ_ONLY, [PAGE_SEALED] = PROTECT_SEALED,
};

enum {
    MAX_ARMED_USES = 4096, /* each can split off two of the process's limited memory areas */
    FAIR_CHANCE =
        61, /* a buffer gets one chance in this many whatever the credit; prime, to visit each slot */
    BYTES_PER_CREDIT = 64 * 1024,
    FREE_PROBES = 256,
    KEPT_PAGES = 1024, /* a larger mapping keeps its table of pages while none is protected */
};

struct guard {
    struct region *region;
    uint8_t *pages; /* the first one that the mapping touches */
    size_t count;
    size_t census[PAGE_STATES];
    uint32_t armed_uses;
    uint8_t *states;
};

static unsigned page_shift(void)
{
    return __builtin_ctzl(host_page_size);
}

/* The distance from the mapping's first page to a byte of the buffer. */
static uint64_t page_distance(const struct buffer *buffer, uint64_t offset)
{
    const struct mapping *mapping = buffer->mapping;
    return offset - mapping->range.begin +
           ((uintptr_t)(mapping->base + mapping->range.begin) & (host_page_size - 1));
}

static struct range pages_touching(const struct buffer *buffer, struct range bytes)
{
    bytes = range_clip(bytes, buffer->mapping->range);
    if (range_empty(bytes))
        return (struct range){0};
    return (struct range){page_distance(buffer, bytes.begin) >> page_shift(),
                          (page_distance(buffer, bytes.end - 1) >> page_shift()) + 1};
}

static struct range pages_inside(const struct buffer *buffer, struct range bytes)
{
    bytes = range_clip(bytes, buffer->mapping->range);
    if (range_empty(bytes))
        return (struct range){0};
    return (struct range){(page_distance(buffer, bytes.begin) + host_page_size - 1) >> page_shift(),
                          page_distance(buffer, buffer_page_end(buffer, bytes)) >> page_shift()};
}

static struct range bytes_of(const struct buffer *buffer, struct range pages)
{
    struct range mapped = buffer->mapping->range;
    uint64_t lead = page_distance(buffer, mapped.begin);
    return (struct range){mapped.begin + greater(pages.begin << page_shift(), lead) - lead,
                          lesser(mapped.begin + (pages.end << page_shift()) - lead, mapped.end)};
}

bool guard_has_page(const struct buffer *buffer, struct range range)
{
    return !range_empty(pages_inside(buffer, range));
}

static bool is_compared(uint8_t state)
{
    return state <= PAGE_HUNTED;
}

struct range guard_first_compared(const struct buffer *buffer, struct range range)
{
    enum { LONGEST_RUN = 256 };
    const struct guard *guard = buffer->mapping->guard;
    if (guard->census[PAGE_OPEN] + guard->census[PAGE_HUNTED] == guard->count)
        return range;
    struct range pages = pages_touching(buffer, range);
    while (pages.begin < pages.end && !is_compared(guard->states[pages.begin]))
        pages.begin++;
    uint64_t end = pages.begin, limit = lesser(pages.end, pages.begin + LONGEST_RUN);
    while (end < limit && is_compared(guard->states[end]))
        end++;
    return end == pages.begin ? (struct range){0}
                              : range_clip(range, bytes_of(buffer, (struct range){pages.begin, end}));
}

static bool handle_fault(void *owner, uint8_t *address, const struct witness *witness);

static struct guard *obtain_guard(struct buffer *buffer)
{
    struct mapping *mapping = buffer->mapping;
    if (mapping->guard || host_checks.no_traps)
        return mapping->guard;
    size_t count = pages_touching(buffer, mapping->range).end;
    uint8_t *pages = mapping->base + mapping->range.begin - page_distance(buffer, mapping->range.begin);
    struct region *region =
        host_region_add(buffer->group, pages, count << page_shift(), handle_fault, buffer);
    uint8_t *states = region ? host_try_alloc(count) : NULL;
    if (!states) {
        if (region)
            host_region_remove(region);
        host_unchecked(UNCHECKED_TRAPS_REFUSED);
        return NULL;
    }
    mapping->was_guarded = true;
    mapping->guard = host_alloc(sizeof *mapping->guard);
    *mapping->guard = (struct guard){region, pages, count, .census[PAGE_OPEN] = count, .states = states};
    return mapping->guard;
}

/* The pages from `pages.begin` that share its state. */
static struct range run_of(const struct guard *guard, struct range pages)
{
    uint64_t end = pages.begin + 1;
    while (end < pages.end && guard->states[end] == guard->states[pages.begin])
        end++;
    return (struct range){pages.begin, end};
}

static bool protect(const struct guard *guard, struct range pages, enum page_state state)
{
    return host_protect(guard->pages + (pages.begin << page_shift()), range_size(pages) << page_shift(),
                        protections[state]);
}

/* Records the new state of a run. Pages that were not compared need their copy now, if still in flight. */
static void relabel(struct buffer *buffer, struct range run, enum page_state state)
{
    struct guard *guard = buffer->mapping->guard;
    enum page_state old = guard->states[run.begin];
    guard->census[old] -= range_size(run);
    guard->census[state] += range_size(run);
    memset(guard->states + run.begin, state, range_size(run));
    struct range bytes = bytes_of(buffer, run);
    if (old >= PAGE_GUARDED && is_compared(state) && !buffer->mapping->baseline &&
        use_tree_first(&buffer->flight->tree, bytes))
        mirror_refresh(buffer, bytes);
}

/* Opens the pages whose state is in the bit set `states`. */
static void open_pages(struct buffer *buffer, struct range pages, unsigned states)
{
    struct guard *guard = buffer->mapping->guard;
    for (struct range run; !range_empty(pages) && guard->census[PAGE_OPEN] < guard->count;
         pages.begin = run.end) {
        run = run_of(guard, pages);
        if (guard->states[run.begin] == PAGE_OPEN || !(states >> guard->states[run.begin] & 1))
            continue;
        if (!protect(guard, run, PAGE_OPEN)) {
            /* Out of memory areas. Opening everything splits none. */
            host_unchecked(UNCHECKED_TRAPS_REFUSED);
            struct range all = {0, guard->count};
            protect(guard, all, PAGE_OPEN);
            for (; !range_empty(all); all.begin = run.end)
                relabel(buffer, run = run_of(guard, all), PAGE_OPEN);
            return;
        }
        relabel(buffer, run, PAGE_OPEN);
    }
}

/* Raises the weaker of these pages to `state`. Returns how many of them have it or a stronger one. */
static uint64_t raise_pages(struct buffer *buffer, struct range pages, enum page_state state)
{
    struct guard *guard = range_empty(pages) ? NULL : obtain_guard(buffer);
    uint64_t raised = 0;
    if (guard && state >= PAGE_GUARDED) {
        seams_keep(buffer, guard->pages + (pages.begin << page_shift()), range_size(pages) << page_shift());
    }
    for (struct range run; guard && !range_empty(pages); pages.begin = run.end) {
        run = run_of(guard, pages);
        if (guard->states[run.begin] < state) {
            if (!protect(guard, run, state)) {
                host_unchecked(UNCHECKED_TRAPS_REFUSED);
                break;
            }
            relabel(buffer, run, state);
        }
        raised += range_size(run);
    }
    return raised;
}

static enum page_state state_for(const struct use *use)
{
    bool seals = use->origin.flags & USE_WRITES && use->buffer->mapping->access & GL_MAP_READ_BIT;
    return seals ? PAGE_SEALED : PAGE_GUARDED;
}

static bool gpu_may_write(const struct buffer *buffer, struct range range, unsigned flags)
{
    FOR_EACH_USE (use, &buffer->flight->tree, range)
        if (use->origin.flags & flags)
            return true;
    return false;
}

static bool arm(struct use *use)
{
    struct buffer *buffer = use->buffer;
    const struct mapping *mapping = buffer->mapping;
    if (buffer->flight->shadows && gpu_may_write(buffer, use->range, USE_UNSETTLED | USE_CLEARED))
        return false;
    if (!use->armed && buffer->group->armed_uses >= MAX_ARMED_USES) {
        host_unchecked(UNCHECKED_TRAPS_REFUSED);
        return false;
    }
    uint64_t pages = 0;
    struct range dense = {.end = mapping->range.begin};
    while (!range_empty(dense = use_next_dense(use, dense.end)) && dense.begin < mapping->range.end)
        pages += raise_pages(buffer, pages_inside(buffer, dense), state_for(use));
    if (pages && !use->armed) {
        use->armed = true;
        lanes_close(use);
        buffer->group->armed_uses++;
        mapping->guard->armed_uses++;
    }
    return pages;
}

static bool may_guard(const struct use *use)
{
    const struct buffer *buffer = use->buffer;
    const struct shape *shape = use->origin.shape;
    return !host_checks.no_traps && !use->armed && buffer->mapping->window_count &&
           buffer->mapping->access & GL_MAP_WRITE_BIT && !(use->origin.flags & ~USE_WRITES) &&
           (!shape || shape->dense) && use->bytes > range_size(use->range) / 2 &&
           (use->piece_count > 1 || !use->pieces->mask) && !buffer->mapping->spare_traps &&
           guard_has_page(buffer, use->range);
}

/* Samples leave room for the ranges that are always protected. */
static bool has_room(const struct group *group)
{
    return group->armed_uses < MAX_ARMED_USES / 2;
}

/* Buffers do not all get their chance at once. */
static bool has_chance(struct buffer *buffer)
{
    uint8_t *chances = &buffer->mapping->trap_chances;
    *chances = (*chances + 1) % FAIR_CHANCE;
    return *chances == buffer->name % FAIR_CHANCE;
}

/* Finding out which vertices are named costs about as much for each index as copying this many bytes. */
static uint64_t resolving_cost(const struct use *use)
{
    enum { BYTES_PER_INDEX = 32 };
    uint64_t count = 0;
    for (uint32_t i = 0; i < use->piece_count; i++)
        count += use->pieces[i].resolved ? 0 : use->pieces[i].index_count;
    return count * BYTES_PER_INDEX / BYTES_PER_CREDIT;
}

void guard_use(struct use *use)
{
    if (!may_guard(use))
        return;
    uint64_t cost = (use->bytes < ALWAYS_GUARDED) + resolving_cost(use);
    struct group *group = use->buffer->group;
    if (!cost || (has_room(group) && (group_spend_traps(group, cost) || has_chance(use->buffer))))
        arm(use);
}

bool guard_write(struct use *use)
{
    return !host_checks.no_traps && !use->buffer->mapping->spare_traps && arm(use);
}

/* Runs take turns at the credit: it is saved up for the first that could not pay, or cheaper ones would
 * always leave it none. One that would have to wait long relies on its chances instead. */
static bool pay_in_turn(const struct use *use)
{
    enum { MOST_SAVED = FAIR_CHANCE / 2 };
    struct group *group = use->buffer->group;
    uint64_t cost = 1 + use->bytes / BYTES_PER_CREDIT + resolving_cost(use);
    uint64_t run = use->buffer->id << 48 ^ (uintptr_t)use->origin.call.pc;
    if (group->waiting_run && group->waiting_run != run && !group_has_traps(group, 2 * MOST_SAVED))
        return false;
    bool paid = group_spend_traps(group, cost);
    if (paid)
        group->paid_run = run;
    group->waiting_run = run != group->paid_run && cost <= MOST_SAVED ? run : 0;
    return paid;
}

void guard_runs(struct context *context)
{
    const struct batch *batch = context->timeline->open_batch;
    for (struct use *use = batch ? batch->uses : NULL; use && has_room(context->group); use = use->next) {
        if ((use->piece_count == 1 && use->pieces->repeat == 1) || !may_guard(use) ||
            !(pay_in_turn(use) || has_chance(use->buffer)))
            continue;
        compare_use(use);
        arm(use);
    }
}

static void unmark(struct use *use)
{
    use->armed = false;
    use->buffer->group->armed_uses--;
    use->buffer->mapping->guard->armed_uses--;
}

void guard_disarm(struct use *use)
{
    enum { OF_USES = 1 << PAGE_GUARDED | 1 << PAGE_SEALED };
    struct buffer *buffer = use->buffer;
    unmark(use);
    FOR_EACH_USE (other, &buffer->flight->tree, use->range)
        if (other->armed && state_for(other) >= state_for(use) &&
            range_contains(use_next_dense(other, use->range.begin), use->range))
            return;
    open_pages(buffer, pages_inside(buffer, use->range), OF_USES);
    FOR_EACH_USE (other, &buffer->flight->tree, use->range)
        if (other->armed) {
            compare_use(other); /* some of its pages may have been opened along with another use's */
            arm(other);
        }
}

/* Opens pages, and with them all of each use that they were protected for. */
static void open_with_uses(struct buffer *buffer, struct range pages)
{
    struct range bytes = bytes_of(buffer, pages);
    FOR_EACH_USE (use, &buffer->flight->tree, bytes)
        if (use->armed && range_overlaps(pages, pages_inside(buffer, use->range))) {
            unmark(use);
            open_pages(buffer, pages_inside(buffer, use->range), ~0U);
        }
    open_pages(buffer, pages, ~0U);
}

void guard_open(struct buffer *buffer, struct range range)
{
    if (buffer->mapping->guard && range_overlaps(range, buffer->mapping->range))
        open_with_uses(buffer, pages_touching(buffer, range));
}

ALWAYS_INLINE bool guard_has_seals(const struct buffer *buffer)
{
    const struct guard *guard = buffer->mapping->guard;
    return guard && guard->census[PAGE_SEALED] | guard->census[PAGE_PROBED];
}

bool guard_unseal(struct buffer *buffer, struct range range)
{
    const struct guard *guard = buffer->mapping->guard;
    if (LIKELY(!guard_has_seals(buffer)))
        return false;
    size_t sealed = guard->census[PAGE_SEALED];
    open_pages(buffer, pages_touching(buffer, range), 1 << PAGE_SEALED | 1 << PAGE_PROBED);
    return guard->census[PAGE_SEALED] != sealed;
}

static void free_guard(struct mapping *mapping)
{
    struct guard *guard = mapping->guard;
    host_region_remove(guard->region);
    mapping->guard = NULL;
    host_free(guard->states, guard->count);
    host_free(guard, sizeof *guard);
}

void guard_tidy(struct buffer *buffer)
{
    const struct guard *guard = buffer->mapping->guard;
    if (guard && !guard->armed_uses && guard->census[PAGE_OPEN] == guard->count && guard->count <= KEPT_PAGES)
        free_guard(buffer->mapping);
}

void guard_end(struct buffer *buffer)
{
    struct guard *guard = buffer->mapping->guard;
    if (!guard)
        return;
    FOR_EACH_USE (use, &buffer->flight->tree, buffer->mapping->range)
        if (use->armed)
            unmark(use);
    buffer->mapping->window_count = 0; /* nothing needs a copy any more */
    open_pages(buffer, (struct range){0, guard->count}, ~0U);
    free_guard(buffer->mapping);
}

void guard_read_only(struct buffer *buffer, struct range range)
{
    const struct mapping *mapping = buffer->mapping;
    if (mapping->window_count && !(mapping->access & GL_MAP_WRITE_BIT) &&
        !gpu_may_write(buffer, range, USE_WRITES))
        raise_pages(buffer, pages_inside(buffer, range), PAGE_GUARDED);
}

void guard_probe(struct buffer *buffer)
{
    const struct mapping *mapping = buffer->mapping;
    if (mapping->access & GL_MAP_READ_BIT ||
        (buffer->flight->shadows && gpu_may_write(buffer, mapping->range, USE_UNSETTLED)))
        return;
    struct range pages =
        mapping->bounce ? pages_touching(buffer, mapping->range) : pages_inside(buffer, mapping->range);
    mapping_compare(buffer, mapping->range);
    raise_pages(buffer, pages, PAGE_PROBED);
    for (struct range run; mapping->guard && !range_empty(pages); pages.begin = run.end)
        if (mapping->guard->states[(run = run_of(mapping->guard, pages)).begin] == PAGE_GUARDED)
            raise_pages(buffer, run, PAGE_SEALED);
}

unsigned guard_hunt(struct buffer *buffer, struct range range, bool edges, bool dry_run)
{
    const struct mapping *mapping = buffer->mapping;
    struct range pages = pages_touching(buffer, range);
    if (!edges && !mapping->bounce)
        pages = range_clip(pages, pages_inside(buffer, mapping->range));
    unsigned changed = 0;
    for (uint64_t page = pages.begin; page < pages.end; page++) {
        struct range one = {page, page + 1};
        if ((mapping->guard && mapping->guard->states[page] != PAGE_OPEN) ||
            !use_tree_first(&buffer->flight->tree, bytes_of(buffer, one)))
            continue;
        changed++;
        if (!dry_run)
            raise_pages(buffer, one, PAGE_HUNTED);
    }
    return changed;
}

void guard_quiet_driver(struct context *context)
{
    if (context->traits.software && !timeline_may_stall(context->timeline))
        host_finish(context, false);
}

void guard_rearm(struct context *context)
{
    struct group *group = context->group;
    if (host_checks.check_reads &&
        (++group->probe_rounds <= FREE_PROBES || is_power_of_two(group->probe_rounds))) {
        guard_quiet_driver(context);
        for (struct buffer *buffer = group->mapped; buffer; buffer = buffer->mapping->next)
            guard_probe(buffer);
    }
    hunt_rearm(context);
}

static void blame(struct use *culprit, struct range byte, const struct witness *witness)
{
    enum rule rule = compare_rule(culprit, culprit->batch->moment, witness->kind);
    finding_race(culprit, rule, byte, witness);
    if (!culprit->origin.flags && finding_is_common(culprit, rule)) /* its extent is not worth a copy */
        flight_remove(culprit);
}

static void judge_fault(struct buffer *buffer, uint64_t offset, const struct witness *witness)
{
    struct range byte = {offset, offset + 1};
    GLbitfield access = buffer->mapping->access;
    struct use *culprit;
    if (witness->kind == ACCESS_STORE && !(access & GL_MAP_WRITE_BIT))
        finding_misuse(buffer, RULE_WRITE_TO_READ_ONLY_MAPPING, byte, witness);
    else if (witness->kind == ACCESS_LOAD && !(access & GL_MAP_READ_BIT))
        finding_misuse(buffer, RULE_READ_FROM_WRITE_ONLY_MAPPING, byte, witness);
    else if ((culprit = compare_culprit(buffer, offset, witness->kind)))
        blame(culprit, byte, witness);
}

static bool handle_fault(void *owner, uint8_t *address, const struct witness *witness)
{
    struct buffer *buffer = owner;
    struct guard *guard = buffer->mapping->guard;
    uint64_t index = (size_t)(address - guard->pages) >> page_shift();
    struct range page = {index, index + 1};
    enum protection protection = protections[guard->states[index]];
    if (protection == PROTECT_OPEN || (protection == PROTECT_READ_ONLY && witness->kind == ACCESS_LOAD))
        return false;
    if (witness->reentered) { /* the trees may be half changed */
        protect(guard, page, PAGE_OPEN);
        return true;
    }
    uint64_t offset = (uintptr_t)address - (uintptr_t)buffer->mapping->base;
    bool inside = offset >= buffer->mapping->range.begin && offset < buffer->mapping->range.end;
    if (inside && witness->certain)
        judge_fault(buffer, offset, witness);
    if (inside && witness->stack && witness->kind == ACCESS_STORE)
        hunt_note_suspect(buffer, bytes_of(buffer, page), witness);
    if (guard->states[index] >= PAGE_GUARDED)
        open_with_uses(buffer, page);
    else
        open_pages(buffer, page, ~0U);
    return true;
}
