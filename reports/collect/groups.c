#include "reports/collect/groups.h"

/* One barrier, or one wait between contexts, mends all the pairs of a change and a use that it would part. */
struct span {
    uint64_t change, use; /* numbers of commands; 0 for other findings */
};

struct group {
    struct entry *last;
    struct span common;
};

/* Leads to a group from one of its members' hashes. */
struct link {
    struct group *group;
    UT_hash_handle hh;
};

/* A member that later findings of its thread may be linked to by more than a hash. */
struct anchor {
    const struct finding *finding;
    struct group *group;
};

struct grouping {
    struct group *groups;
    struct link *links, *table;
    struct anchor *anchors;
    size_t group_count, link_count, anchor_count;
};

static bool is_about_barrier(enum rule rule)
{
    return rule == RULE_MISSING_SHADER_BARRIER || rule == RULE_MAYBE_MISSING_SHADER_BARRIER;
}

static struct span span_of(const struct finding *finding)
{
    struct span span = {0};
    if (!is_about_barrier(finding->rule) && finding->rule != RULE_UNSYNCHRONIZED_CONTEXTS)
        return span;
    for (const struct event *event = finding->events; event < finding->events + finding->event_count; event++)
        if (event->kind == EVENT_GUILTY_USE)
            span.change = event->step;
        else if (event->kind == EVENT_COLLISION)
            span.use = event->step;
    return span;
}

static bool refuses_storage(enum rule rule)
{
    return rule == RULE_COHERENT_WITHOUT_PERSISTENT || rule == RULE_INVALID_STORAGE_FLAGS ||
           rule == RULE_INVALID_STORAGE_SIZE || rule == RULE_RESPECIFY_IMMUTABLE;
}

/* Whether a call that GL refuses leaves its buffer in a state that breaks a later rule. */
static bool leads_to(const struct finding *refused, enum rule later)
{
    bool uploads = strstr(refused->call, "BufferSubData") && !strstr(refused->call, "Get");
    bool maps = strstr(refused->call, "glMap");
    if (refused->access_kind != ACCESS_CALL || refused->length || refused->rule == later)
        return false;
    if (refuses_storage(refused->rule))
        return later == RULE_RANGE_OUT_OF_BOUNDS || later == RULE_FETCH_OUT_OF_BOUNDS ||
               later == RULE_BINDING_TOO_SMALL || later == RULE_MAP_ACCESS_MISMATCH ||
               later == RULE_NOT_MAPPED || later == RULE_UNDEFINED_CONTENTS;
    return (later == RULE_UNDEFINED_CONTENTS && (uploads || maps)) || (later == RULE_NOT_MAPPED && maps) ||
           (later == RULE_BINDING_TOO_SMALL && refused->rule == RULE_RANGE_OUT_OF_BOUNDS &&
            strstr(refused->call, "Bind"));
}

static bool is_linked(const struct anchor *anchor, const struct finding *finding, struct span span)
{
    const struct finding *first = anchor->finding;
    struct span common = anchor->group->common;
    if (first->thread_id != finding->thread_id)
        return false;
    if (span.use)
        return is_about_barrier(first->rule) == is_about_barrier(finding->rule) && span.change < common.use &&
               common.change < span.use;
    bool unbound =
        finding->rule == RULE_BINDING_TOO_SMALL && !finding->buffer_name && strstr(first->call, "Bind");
    return (unbound || first->buffer_name == finding->buffer_name) && leads_to(first, finding->rule);
}

static struct group *group_by_hash(const struct grouping *grouping, uint64_t hash)
{
    struct link *link;
    HASH_FIND(hh, grouping->table, &hash, sizeof hash, link);
    return link ? link->group : NULL;
}

static struct group *group_find(const struct grouping *grouping, const struct entry *entry, struct span span)
{
    const struct finding *finding = &entry->shown.finding;
    struct group *group = group_by_hash(grouping, entry->identity.group);
    if (!group)
        group = group_by_hash(grouping, entry->identity.source);
    for (size_t i = 0; !group && finding->cause == CAUSE_NONE && i < grouping->anchor_count; i++)
        if (is_linked(&grouping->anchors[i], finding, span))
            group = grouping->anchors[i].group;
    return group;
}

/* `hash` must outlast the table. */
static void group_link(struct grouping *grouping, struct group *group, const uint64_t *hash)
{
    if (!*hash || group_by_hash(grouping, *hash))
        return;
    struct link *link = &grouping->links[grouping->link_count++];
    link->group = group;
    HASH_ADD_KEYPTR(hh, grouping->table, hash, sizeof *hash, link);
}

static void group_add(struct grouping *grouping, struct entry *entry)
{
    const struct finding *finding = &entry->shown.finding;
    struct span span = span_of(finding);
    struct group *group = group_find(grouping, entry, span);
    bool leads = !group;
    if (leads) {
        group = &grouping->groups[grouping->group_count++];
        group->common = span;
    } else {
        group->last->follower = entry;
        entry->leader = group->last->leader;
    }
    group->last = entry;
    if (span.change < group->common.use && group->common.change < span.use) {
        group->common.change = span.change > group->common.change ? span.change : group->common.change;
        group->common.use = span.use < group->common.use ? span.use : group->common.use;
    }
    group_link(grouping, group, &entry->identity.group);
    group_link(grouping, group, &entry->identity.source);
    if (finding->thread_id &&
        (span.use ? leads
                  : leads_to(finding, RULE_UNDEFINED_CONTENTS) || leads_to(finding, RULE_BINDING_TOO_SMALL)))
        grouping->anchors[grouping->anchor_count++] = (struct anchor){finding, group};
}

size_t groups_form(struct entry **entries, size_t count)
{
    struct grouping grouping = {.groups = memory_zeroed((count + 1) * sizeof(struct group)),
                                .links = memory_zeroed((2 * count + 1) * sizeof(struct link)),
                                .anchors = memory_zeroed((count + 1) * sizeof(struct anchor))};
    for (size_t i = 0; i < count; i++)
        group_add(&grouping, entries[i]);
    HASH_CLEAR(hh, grouping.table);
    free(grouping.groups);
    free(grouping.links);
    free(grouping.anchors);
    return grouping.group_count;
}
