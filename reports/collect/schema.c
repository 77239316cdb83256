#include "reports/collect/schema.h"

const char *const stack_names[STACK_COUNT] = {
    [STACK_ACCESS] = "access",     [STACK_GPU_USE] = "gpu_use", [STACK_FENCE] = "fence",
    [STACK_MAP] = "map",           [STACK_WAIT] = "wait",       [STACK_WAITED_FENCE] = "waited_fence",
    [STACK_CREATION] = "creation", [STACK_RELATED] = "related", [STACK_DELETION] = "deletion",
};

const char *const access_names[ACCESS_COUNT] = {"call", "store", "load"};

const char *const event_names[EVENT_COUNT] = {
    [EVENT_USE] = "use",
    [EVENT_RETIRED_USE] = "retired",
    [EVENT_FENCE] = "fence",
    [EVENT_WAIT] = "wait",
    [EVENT_FAILED_WAIT] = "failed",
    [EVENT_GUILTY_USE] = "guilty",
    [EVENT_COLLISION] = "collision",
    [EVENT_BARRIER] = "barrier",
};

// clang-format off
#define TEXT(member) {#member, offsetof(struct finding, member), sizeof((struct finding *)0)->member}
// clang-format on

const struct text_member finding_texts[] = {
    TEXT(call),    TEXT(role),   TEXT(damage), TEXT(thread), TEXT(debug_group),
    TEXT(related), TEXT(shader), TEXT(mark),   {0},
};
