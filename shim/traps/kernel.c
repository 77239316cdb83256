#include "shim/traps/kernel.h"
#include "shim/loader/modules.h"
#include "shim/runtime/contexts.h"
#include "shim/runtime/process.h"
#include "shim/traps/step.h"
#include "shim/traps/visit.h"
#include "tracker/memory/mapping.h"
#include "tracker/memory/probe.h"
#include <errno.h>

/* The hull of the mapped bytes that each running call was given; `end` is 0 in an entry that is free. */
static struct call_bytes {
    uintptr_t begin, end;
} in_use[64];
static unsigned in_use_count;

bool host_kernel_uses(const void *bytes, size_t size)
{
    for (size_t i = 0; __atomic_load_n(&in_use_count, __ATOMIC_SEQ_CST) && i < COUNT_OF(in_use); i++)
        if ((uintptr_t)bytes < __atomic_load_n(&in_use[i].end, __ATOMIC_SEQ_CST) &&
            __atomic_load_n(&in_use[i].begin, __ATOMIC_SEQ_CST) < (uintptr_t)bytes + size)
            return true;
    return false;
}

static void note_use(struct kernel_call *call, uintptr_t begin, uintptr_t end)
{
    if (call->bytes) {
        begin = lesser(begin, call->bytes->begin);
        end = greater(end, call->bytes->end);
    }
    for (size_t i = 0; !call->bytes && i < COUNT_OF(in_use); i++)
        if (__atomic_compare_exchange_n(&in_use[i].end, &(uintptr_t){0}, 1, false, __ATOMIC_SEQ_CST,
                                        __ATOMIC_SEQ_CST)) {
            call->bytes = &in_use[i];
            __atomic_add_fetch(&in_use_count, 1, __ATOMIC_SEQ_CST);
        }
    if (!call->bytes) {
        kernel_stand_down();
        return;
    }
    __atomic_store_n(&call->bytes->begin, begin, __ATOMIC_SEQ_CST);
    __atomic_store_n(&call->bytes->end, end, __ATOMIC_SEQ_CST);
}

void kernel_prepare_regions(struct kernel_call *call, const void *bytes, size_t size, enum access_kind kind)
{
    uintptr_t begin = (uintptr_t)bytes, end = begin + lesser(size, UINTPTR_MAX - begin);
    struct region_search search = {.begin = begin, .end = end};
    for (struct region *region; (region = regions_next(&search));) {
        note_use(call, begin, end);
        struct visit visit = visit_begin(region);
        /* A call may store fewer bytes than it has room for, so only comparing can prove such a store. */
        const struct module *caller = module_at(call->pc);
        struct witness witness = {.kind = kind};
        if (visit.may_unwind && (!caller || caller->kind != MODULE_DRIVER))
            witness = (struct witness){.stack = host_stack(call->pc, true),
                                       .kind = kind,
                                       .certain = kind == ACCESS_LOAD,
                                       .thread = host_thread()};
        witness.reentered = visit.reentered;
        witness.by_kernel = true;
        for (uintptr_t at = greater(begin, region->begin); at < end && visit_holds(visit, region, at);
             at += witness.size) {
            witness.size = lesser(end - at, host_page_size - at % host_page_size);
            region->handler(region->owner, (uint8_t *)at, &witness);
        }
        visit_end(visit);
    }
}

void kernel_release(struct call_bytes *bytes)
{
    struct region_search search = {.begin = bytes->begin, .end = bytes->end};
    __atomic_store_n(&bytes->end, 0, __ATOMIC_SEQ_CST);
    __atomic_sub_fetch(&in_use_count, 1, __ATOMIC_SEQ_CST);
    for (struct region *region; !locks_held && !process_stopped && (region = regions_next(&search));) {
        struct visit visit = visit_begin(region);
        if (visit_holds(visit, region, search.found_begin))
            probe_arm(visit.group);
        visit_end(visit);
    }
}

bool kernel_open_all(void)
{
    int saved = errno;
    unsigned before = __atomic_load_n(&regions_generation, __ATOMIC_ACQUIRE);
    if (regions_high && !process_stopped && process_is_own())
        contexts_visit_groups(mapping_open_all);
    errno = saved;
    return before != __atomic_load_n(&regions_generation, __ATOMIC_ACQUIRE);
}

void kernel_stand_down(void)
{
    if (step_forbid())
        kernel_open_all();
}

/* The calls of the parent's other threads never return here. */
void kernel_after_fork(void)
{
    memset(in_use, 0, sizeof in_use);
}
