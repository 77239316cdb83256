/* non-finite-vertex, with --thorough: a draw fetches a floating-point attribute that is NaN or infinite. */
#include "tracker/checks/check.h"
#include "tracker/memory/contents.h"

static bool is_finite(GLenum type, const uint8_t *bytes)
{
    uint64_t bits = 0, exponent = type == GL_FLOAT        ? 0x7f800000
                                  : type == GL_HALF_FLOAT ? 0x7c00
                                                          : UINT64_C(0x7ff) << 52;
    if (type == GL_FLOAT)
        bits = index_at(bytes, 0, sizeof(float));
    else
        bits = type == GL_HALF_FLOAT ? index_at(bytes, 0, sizeof(uint16_t)) : load_word(bytes);
    return (bits & exponent) != exponent;
}

static void report(struct command *command, struct access *access, uint64_t offset, const uint8_t *bytes)
{
    struct place place;
    if (footprint_next_byte(access_footprint(access), offset, &place) != offset)
        return;
    struct finding *finding = finding_begin_access(command, RULE_NON_FINITE_VERTEX, access,
                                                   (struct range){offset, offset + place.field->size});
    if (!finding)
        return;
    describe_element(finding->detail, sizeof finding->detail, access->origin.role, &place, offset);
    SAY(finding->detail, " is ");
    describe_value(finding->detail, sizeof finding->detail, place.field, bytes);
    finding_end(finding);
}

static OUT_OF_LINE void scan(struct command *command, struct access *access)
{
    const struct shape *shape = access->origin.shape;
    const uint8_t *bytes = contents_peek(access->buffer, piece_range(&access->piece));
    for (const struct field *field = shape->fields; bytes && field < shape->fields + shape->field_count;
         field++) {
        if ((field->type != GL_FLOAT && field->type != GL_HALF_FLOAT && field->type != GL_DOUBLE) ||
            !command_fetches(command, field))
            continue;
        uint32_t step = field->size / field->components;
        for (uint64_t at = field->offset; at + field->size <= access->piece.length && !access->reported;
             at += shape->stride)
            for (uint32_t inside = 0; inside < field->size; inside += step)
                if (UNLIKELY(!is_finite(field->type, bytes + at + inside))) {
                    contents_resolve_access(access);
                    report(command, access, access->piece.begin + at, bytes + at);
                    break;
                }
    }
}

static bool on_access(struct command *command, struct access *access)
{
    if (host_checks.thorough && access->origin.role <= ROLE_INSTANCE && !access->bound &&
        !access->origin.flags)
        scan(command, access);
    return host_checks.thorough;
}

const struct check finite_check = {.access = on_access};
