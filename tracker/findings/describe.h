/* The words and the picture of a finding: what the command took the bytes for, and what became of them. */
#ifndef TRACKER_FINDINGS_DESCRIBE_H
#define TRACKER_FINDINGS_DESCRIBE_H

#include "tracker/access/use.h"

/* Appends to one of a finding's texts. */
__attribute__((format(printf, 3, 4))) void describe_text(char *text, size_t size, const char *format, ...);
#define SAY(field, ...) describe_text(field, sizeof(field), __VA_ARGS__)
#define SET_TEXT(field, text) ((field)[0] = '\0', SAY(field, "%s", (text) ?: ""))

/* These append too: attribute 0 "position"; vertex 12, attribute position; (0.5, 0.5, 0). */
void describe_attribute(char *text, size_t size, const struct field *field);
void describe_element(char *text, size_t size, enum role role, const struct place *place, uint64_t offset);
void describe_value(char *text, size_t size, const struct field *field, const uint8_t *bytes);

void describe_role(struct finding *finding, const struct origin *origin, struct footprint footprint,
                   uint64_t offset);
/* Decodes the first change in `range` through the command's own format. The mirror must still be old. */
void describe_damage(struct finding *finding, const struct buffer *buffer, enum role role,
                     struct footprint footprint, struct range range);
/* Draws the buffer's recent life around the bytes `used`, of a command at `moment`, and the finding's own. */
void describe_events(struct finding *finding, const struct buffer *buffer, const struct timeline *timeline,
                     struct moment moment, struct range used);
void describe_extent(struct finding *finding, struct range collision);

#endif
