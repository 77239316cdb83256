/* use-after-unmap, write-past-mapping, and the two rules about a mapping's rights. */
#include "tracker/checks/check.h"
#include "tracker/memory/compare.h"
#include "tracker/memory/mirror.h"
#include "tracker/memory/probe.h"

static void describe_overrun(struct finding *finding, const struct view *view, int64_t offset)
{
    bool before = offset < (int64_t)view->range.begin;
    unsigned long long distance = before ? view->range.begin - offset : offset - view->range.end;
    if (distance)
        SAY(finding->detail, "the store begins %llu byte%s %s", distance, distance == 1 ? "" : "s",
            before ? "before" : "past the end of");
    else
        SAY(finding->detail, "the store begins right at the end of");
    SAY(finding->detail, " the mapped range, which is bytes %llu..%llu",
        (unsigned long long)view->range.begin, (unsigned long long)view->range.end - 1);
    if (before)
        SAY(finding->fix, "check the offset of the store: the pointer stands for the first mapped byte");
    else if (!view->range.begin) /* the rule's own advice is about the map's offset */
        SAY(finding->fix,
            "check that the data fits in what is left of the map before writing it, or map more");
}

static void describe_end(struct finding *finding, const struct view *view)
{
    const char *call = view->end_call.name;
    const char *how = !call ? "deleted" : strstr(call, "Unmap") ? "unmapped" : "given a new store";
    SAY(finding->detail, "the pointer was used after its buffer was %s", how);
    SAY(finding->related, "%s by %s in frame %u", how, call ?: "glDeleteBuffers", view->end_frame);
    finding_set_stack(finding, STACK_RELATED, call ? view->end_stack : view->buffer->deletion);
    if (!call)
        finding->stacks[STACK_DELETION].depth = 0;
    if (!call || !strstr(call, "Unmap"))
        SAY(finding->fix,
            "that call ended the map too: drop every copy of the pointer there, and map the new storage");
}

static void report(struct view *view, enum rule rule, int64_t offset, uint64_t size,
                   const struct witness *witness)
{
    struct known_finding *known =
        finding_obtain(view->buffer->group, finding_key(rule, view->stack, view->buffer));
    view->accused = true;
    struct finding *finding = known->record;
    /* Comparing later finds the bytes that a trap has counted already. */
    bool first = (witness || !finding->access_exact) && finding_count(known);
    if (first) {
        uint64_t begin = offset < 0 ? 0 : offset; /* bytes before the buffer are reported at its start */
        finding->access_kind = ACCESS_STORE;
        finding->frame = view->buffer->group->frame;
        finding_set_buffer(finding, view->buffer, (struct range){begin, begin + size});
        finding_set_stack(finding, STACK_MAP, view->stack);
        if (rule == RULE_WRITE_PAST_MAPPING)
            describe_overrun(finding, view, offset);
        else if (rule == RULE_USE_AFTER_UNMAP)
            describe_end(finding, view);
        else
            SAY(finding->detail, "the buffer is mapped without %s",
                rule == RULE_WRITE_TO_READ_ONLY_MAPPING ? "WRITE" : "READ");
    }
    if (!finding_improve_witness(finding, witness) && !first)
        return;
    probe_suspect(view, !finding->access_exact && !host_checks.no_traps);
    host_report(finding);
}

static void on_touched(const struct cpu_access *access)
{
    struct view *view = access->view;
    bool inside = view_holds(view, access->offset), loads = access->kind == ACCESS_LOAD;
    uint64_t size = access->witness ? 1 : access->size;
    if (!inside && !loads && !view->ended)
        report(view, RULE_WRITE_PAST_MAPPING, access->offset, size, access->witness);
    else if (view->ended)
        report(view, RULE_USE_AFTER_UNMAP, access->offset, size, access->witness);
    else if (inside && !view_permits(access))
        report(view, loads ? RULE_READ_FROM_WRITE_ONLY_MAPPING : RULE_WRITE_TO_READ_ONLY_MAPPING,
               access->offset, size, access->witness);
    else if (!loads && access->offset + access->size > view->range.end)
        report(view, RULE_WRITE_PAST_MAPPING, view->range.end, 1, access->witness);
}

/* Nothing but the GPU may change a mapping that is not writable. */
static struct range on_changed(struct buffer *buffer, struct range changes)
{
    const struct use *hider;
    if (buffer->view->access & GL_MAP_WRITE_BIT || host_calls_unseen ||
        host_ignores(buffer->view->base + changes.begin, range_size(changes)))
        return (struct range){0};
    while (!range_empty(changes) && (hider = compare_hider(buffer, 0, changes.begin, USE_UNSETTLED)))
        changes = mirror_changes(buffer, (struct range){hider->range.end, changes.end});
    if (!range_empty(changes))
        report(buffer->view, RULE_WRITE_TO_READ_ONLY_MAPPING, changes.begin, range_size(changes), NULL);
    return changes;
}

const struct check pointers_check = {.changed = on_changed, .touched = on_touched};
