#include "tracker/state/group.h"
#include "tracker/bounce.h"
#include "tracker/finding.h"
#include "tracker/mapping.h"
#include "tracker/state/buffer.h"
#include "tracker/state/program.h"
#include "tracker/sync.h"
#include "tracker/texture.h"
#include "tracker/timeline.h"
#include "tracker/twins.h"

/* A frame with one fence earns two traps. The fence earns little of that: there may be one for each draw. */
enum {
    TRAP_PRICE = 8,
    TRAP_CREDIT_PER_FENCE = 1,
    TRAP_CREDIT_PER_SWAP = 2 * TRAP_PRICE - TRAP_CREDIT_PER_FENCE
};
enum { MAX_TRAP_CREDIT = 1024 * TRAP_PRICE, WHOLE_STACKS_PER_SITE = 16 };
#define MAX_BYTE_CREDIT MIB(256)
#define BYTE_CREDIT_PER_STEP KIB(64)

struct interned {
    UT_hash_handle hh;
    size_t size;
    _Alignas(8) char bytes[];
};

static struct lock spare_lock;
static struct group *spare_groups;

struct group *group_create(void)
{
    lock_take(&spare_lock);
    struct group *group = spare_groups;
    if (group)
        spare_groups = group->next_spare;
    lock_drop(&spare_lock);
    if (group) { /* the thread that released it may not have left yet */
        lock_take(&group->lock);
        lock_drop(&group->lock);
    } else {
        group = host_alloc(sizeof *group);
    }
    group->trap_credit = MAX_TRAP_CREDIT;
    group->byte_credit = MAX_BYTE_CREDIT;
    return group;
}

static void conclude_buffer(void *buffer, void *unused)
{
    (void)unused;
    buffer_report_stream(buffer);
}

void group_conclude(struct group *group)
{
    struct buffer *buffer;
    DL_FOREACH2 (group->mapped, buffer, mapping->next)
        mapping_conclude(buffer);
    names_visit(&group->buffers, conclude_buffer, NULL);
    sync_report_leaks(group);
}

void group_release(struct group *group)
{
    if (--group->references)
        return;
    sync_report_leaks(group);
    names_clear(&group->syncs, sync_free, NULL);
    names_clear(&group->egl_syncs, sync_free, NULL);
    names_clear(&group->textures, texture_unname, NULL);
    names_clear(&group->cube_maps, NULL, NULL);
    names_clear(&group->programs, program_unname, NULL);
    names_clear(&group->buffers, buffer_unname, NULL);
    bounce_free_all(group);
    while (group->timelines)
        timeline_free(group->timelines);
    twins_forget(group);
    use_free_spares(group);
    finding_forget_all(group);

    struct site *site, *next_site;
    HASH_ITER (hh, group->sites, site, next_site) {
        HASH_DEL(group->sites, site);
        host_free(site, sizeof *site);
    }
    struct interned *item, *next_item;
    HASH_ITER (hh, group->interned, item, next_item) {
        HASH_DEL(group->interned, item);
        host_free(item, sizeof *item + item->size);
    }
    memset(&group->frame, 0, sizeof *group - offsetof(struct group, frame));

    lock_take(&spare_lock);
    group->next_spare = spare_groups;
    spare_groups = group;
    lock_drop(&spare_lock);
}

static bool spend(uint64_t *credit, uint64_t price)
{
    if (price > *credit)
        return false;
    *credit -= price;
    return true;
}

void group_earn_bytes(struct group *group)
{
    group->byte_credit = lesser(group->byte_credit + BYTE_CREDIT_PER_STEP, MAX_BYTE_CREDIT);
}

void group_earn_traps(struct group *group, bool swap)
{
    uint64_t earned = swap ? TRAP_CREDIT_PER_SWAP : TRAP_CREDIT_PER_FENCE;
    group->trap_credit = lesser(group->trap_credit + earned, MAX_TRAP_CREDIT);
}

bool group_has_traps(const struct group *group, uint64_t traps)
{
    return group->trap_credit >= traps * TRAP_PRICE;
}

bool group_spend_traps(struct group *group, uint64_t traps)
{
    return spend(&group->trap_credit, traps * TRAP_PRICE);
}

bool group_spend_bytes(struct group *group, uint64_t bytes)
{
    return spend(&group->byte_credit, bytes);
}

struct site *site_get(struct group *group, struct call call)
{
    struct site **recent = &group->recent_sites[(uintptr_t)call.pc % COUNT_OF(group->recent_sites)];
    struct site *site = *recent;
    if (LIKELY(site && site->call.pc == call.pc))
        return site;
    HASH_FIND_PTR(group->sites, &call.pc, site);
    if (!site) {
        site = host_alloc(sizeof *site);
        site->call = call;
        site->top = host_stack(call.pc, false);
        HASH_ADD_PTR(group->sites, call.pc, site);
    }
    return *recent = site;
}

const struct stack *site_stack(struct group *group, struct call call, bool wanted)
{
    struct site *site = site_get(group, call);
    if (site->counts[SITE_STACKS]++ >= WHOLE_STACKS_PER_SITE && !wanted)
        return site->top;
    const struct stack *stack = host_stack(call.pc, true);
    if (!site->first_whole)
        site->first_whole = stack;
    return stack;
}

bool site_allows(struct group *group, struct call call, enum site_count kind, uint64_t free)
{
    uint64_t count = ++site_get(group, call)->counts[kind];
    return count <= free || is_power_of_two(count);
}

const void *group_find_interned(const struct group *group, const void *bytes, size_t size)
{
    struct interned *item;
    HASH_FIND(hh, group->interned, bytes, size, item);
    return item ? item->bytes : NULL;
}

const void *group_intern(struct group *group, const void *bytes, size_t size)
{
    const void *known = group_find_interned(group, bytes, size);
    if (known)
        return known;
    struct interned *item = host_alloc(sizeof *item + size);
    item->size = size;
    memcpy(item->bytes, bytes, size);
    HASH_ADD_KEYPTR(hh, group->interned, item->bytes, size, item);
    return item->bytes;
}

const char *group_intern_text(struct group *group, const char *text)
{
    return group_intern(group, text, strlen(text) + 1);
}
