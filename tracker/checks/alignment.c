/* misaligned-offset: vertex or index data lies at no multiple of its own size. */
#include "tracker/checks/check.h"

static OUT_OF_LINE void look_closer(struct command *command, struct access *access)
{
    const struct shape *shape = access->origin.shape;
    bool steps = piece_elements(&access->piece, shape) > 1;
    for (const struct field *field = shape->fields; field < shape->fields + shape->field_count; field++) {
        uint64_t size = field->size / field->components, begin = access->piece.begin + field->offset;
        if ((begin % size == 0 && !(steps && shape->stride % size)) || !command_fetches(command, field))
            continue;
        struct finding *finding = finding_begin_access(command, RULE_MISALIGNED_OFFSET, access,
                                                       (struct range){begin, begin + field->size});
        if (!finding)
            return;
        if (access->origin.role == ROLE_INDEX) {
            SAY(finding->detail, "the indices have %llu bytes each, and begin at offset %llu",
                (unsigned long long)size, (unsigned long long)begin);
            SAY(finding->fix, "pass the offset of the first index in bytes, not its number");
        } else {
            describe_attribute(finding->detail, sizeof finding->detail, field);
            SAY(finding->detail, " has components of %llu bytes, at offset %llu with a stride of %u",
                (unsigned long long)size, (unsigned long long)access->source_offset + field->offset,
                shape->stride);
        }
        finding_end(finding);
        return;
    }
}

static bool on_access(struct command *command, struct access *access)
{
    if (!access_is_aligned(access))
        look_closer(command, access);
    return false;
}

const struct check alignment_check = {.access = on_access};
