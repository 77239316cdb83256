/* use-after-unmap, write-past-mapping, and the two rules about a mapping's rights. */
#include "tracker/checks/check.h"
#include "tracker/memory/compare.h"
#include "tracker/memory/mirror.h"

static void report(const struct view *view, enum rule rule, struct range range, const struct witness *witness)
{
    struct known_finding *known =
        finding_obtain(view->buffer->group, finding_key(rule, view->stack, view->buffer));
    if (!known)
        return;
    struct finding *finding = known->record;
    /* Comparing later finds the bytes that a trap has counted already. */
    bool changed = (witness || !finding->access_exact) && finding_count(known);
    if (changed) {
        finding->access_kind = ACCESS_STORE;
        finding_set_buffer(finding, view->buffer, range);
        finding_set_stack(finding, STACK_MAP, view->stack);
        SAY(finding->detail, "%s",
            rule == RULE_USE_AFTER_UNMAP              ? "the pointer was used after its buffer was unmapped"
            : rule == RULE_WRITE_PAST_MAPPING         ? "the store lies outside the mapped range"
            : rule == RULE_WRITE_TO_READ_ONLY_MAPPING ? "the buffer is mapped without WRITE"
                                                      : "the buffer is mapped without READ");
    }
    if (finding_improve_witness(finding, witness) || changed)
        host_report(finding);
}

static void on_touched(const struct cpu_access *access)
{
    const struct view *view = access->view;
    bool inside = view_holds(view, access->offset), loads = access->kind == ACCESS_LOAD;
    uint64_t offset =
        access->offset < 0 ? 0 : access->offset; /* bytes before the buffer are reported at its start */
    if (view_permits(access) || (loads && !inside && !view->ended))
        return;
    report(view,
           view->ended ? RULE_USE_AFTER_UNMAP
           : !inside   ? RULE_WRITE_PAST_MAPPING
           : loads     ? RULE_READ_FROM_WRITE_ONLY_MAPPING
                       : RULE_WRITE_TO_READ_ONLY_MAPPING,
           (struct range){offset, offset + access->size}, access->witness);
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
        report(buffer->view, RULE_WRITE_TO_READ_ONLY_MAPPING, changes, NULL);
    return changes;
}

const struct check pointers_check = {.changed = on_changed, .touched = on_touched};
