#include "tracker/state/gap.h"

enum { MAX_PLACES = 256 }; /* later ones are only counted */

void gap_note(struct group *group, enum unchecked reason, const struct buffer *buffer, struct call call)
{
    host_unchecked(reason);
    group->unseen_uses |= reason == UNCHECKED_BINDLESS || reason == UNCHECKED_COMPUTE_INTEROP ||
                          reason == UNCHECKED_VULKAN_INTEROP || reason == UNCHECKED_VENDOR_EXTENSION ||
                          reason == UNCHECKED_DISPLAY_LIST;
    const char *label = buffer && buffer->label ? buffer->label : "";
    const uintptr_t place[] = {reason, (uintptr_t)call.pc, (uintptr_t)(buffer ? buffer->creation : NULL),
                               hash_bytes(label, strlen(label))};
    if (group->gap_places == MAX_PLACES || group_find_interned(group, place, sizeof place))
        return;
    group_intern(group, place, sizeof place);
    group->gap_places++;
    struct gap_record record = {.reason = reason, .buffer_name = buffer ? buffer->name : 0};
    memcpy(record.label, label, strlen(label));
    if (buffer && buffer->creation)
        record.creation = buffer->creation->frames[0];
    if (call.name) {
        memcpy(record.call, call.name, strnlen(call.name, sizeof record.call - 1));
        record.site = site_get(&group->sites, call)->top->frames[0];
    }
    host_report_gap(&record);
}
