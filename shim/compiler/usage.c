#include "shim/compiler/usage.h"
#include <stdlib.h>

static int compare_members(const void *left, const void *right)
{
    const struct field_item *a = &((const struct member *)left)->field,
                            *b = &((const struct member *)right)->field;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    return (int)a->guarded - (int)b->guarded;
}

/* The members with any of these uses, each once. Two that overlap are a whole and its part. */
static struct members distinct_members(struct resource *resource, unsigned uses, uint64_t *bytes)
{
    struct members distinct = {0};
    uint64_t end = *bytes = 0;
    if (resource->members.count)
        qsort(resource->members.items, resource->members.count, sizeof(struct member), compare_members);
    for (EACH(member, resource->members)) {
        if (member->uses & uses && member->field.offset >= end) {
            PUSH(distinct, *member);
            end = member->field.offset + member->field.size;
            *bytes += member->field.size;
        }
    }
    return distinct;
}

/* Whether one list of members says it all: they are known, and each is used in every way. */
static bool has_shape(struct resource *resource)
{
    uint64_t all, some;
    if (distinct_members(resource, resource->uses, &all).count > MAX_SHAPE_MEMBERS)
        return false;
    for (unsigned use = USE_READ; use <= USE_ATOMIC; use <<= 1) {
        distinct_members(resource, use, &some);
        if (some && some != all)
            return false;
    }
    return !resource->indexed && !resource->misplaced;
}

bool usage_needs_watch(struct resource *resource)
{
    return resource->uses && (resource->doubtful || !has_shape(resource));
}

void usage_reply(struct job *job)
{
    for (EACH(resource, job->resources)) {
        if (!resource->declared)
            continue;
        uint64_t bytes;
        reply_add(
            (struct item){
                .kind = ITEM_USAGE,
                .usage = {.resource = resource - job->resources.items,
                          .stages = resource->stages,
                          .uses = resource->uses,
                          .needs_watch = usage_needs_watch(resource),
                          .exchanges = resource->exchanges,
                          .rereads = resource->rereads,
                          .optional = !resource->unconditional,
                          .size = resource->misplaced || resource->reach > UINT32_MAX ? 0 : resource->reach}},
            resource->name);
        struct members members = distinct_members(resource, has_shape(resource) ? resource->uses : 0, &bytes);
        for (EACH(member, members))
            reply_add((struct item){.kind = ITEM_FIELD, .field = member->field}, member->name);
    }
}
