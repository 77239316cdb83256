#include "tracker/base/site.h"

struct site *site_get(struct sites *sites, struct call call)
{
    struct site **recent = &sites->recent[(uintptr_t)call.pc % COUNT_OF(sites->recent)];
    struct site *site = *recent;
    if (LIKELY(site && site->call.pc == call.pc))
        return site;
    HASH_FIND_PTR(sites->all, &call.pc, site);
    if (!site) {
        site = host_alloc(sizeof *site);
        site->call = call;
        site->top = call.name ? host_stack(call.pc, false) : NULL;
        HASH_ADD_PTR(sites->all, call.pc, site);
    }
    return *recent = site;
}

bool site_allows(struct sites *sites, struct call call, enum site_count kind, uint64_t free)
{
    uint64_t count = ++site_get(sites, call)->counts[kind];
    return count <= free || is_power_of_two(count);
}

void sites_clear(struct sites *sites)
{
    struct site *site, *next;
    HASH_ITER (hh, sites->all, site, next) {
        HASH_DEL(sites->all, site);
        host_free(site, sizeof *site);
    }
}
