/* Questions to glsan-compiler (shim/compiler/protocol.h). Any thread may ask, with no lock held. Not for a
 * signal handler. These may change errno. */
#ifndef SHIM_DRIVER_COMPILER_H
#define SHIM_DRIVER_COMPILER_H

#include "shim/compiler/protocol.h"
#include "tracker/state/program.h"

#define EACH_ITEM_OF(item, blob) EACH_ITEM(item, (blob)->bytes, (blob)->size)

static inline bool blob_has_item(const struct blob *blob, const struct item *item, enum item_kind kind)
{
    return (const uint8_t *)item < blob->bytes + blob->size && item->kind == kind;
}

/* With one reference. A blob that grows may move, and becomes NULL for good when memory runs out. */
struct blob *blob_new(void);
/* Returns the new bytes, which are zero, or NULL. */
void *blob_extend(struct blob **blob, size_t size);
void blob_append(struct blob **blob, const void *bytes, size_t size);
/* Returns the room for `item.length` bytes of text, or NULL. */
char *blob_add_item(struct blob **blob, struct item item);
void blob_add_text(struct blob **blob, struct item item, const char *text);

/* The reply, or NULL with the reason in `why`. */
enum { WHY_SIZE = 200 };
struct blob *compiler_ask(const struct blob *request, char why[WHY_SIZE]);
/* Lets the compiler get ready for this GLSL while the program goes on. */
void compiler_prepare(const char *source);

#endif
