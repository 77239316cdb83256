/* Built with AddressSanitizer. Alone, that reports each buggy twin, since llvmpipe's buffers are heap. */
#include "tests/twins/streaming.h"

enum { SIZE = 1000, FAR = 192 };
enum { PERSISTS = 1, LOADS = 2, DELETES = 4 };

static void touch(bool bug)
{
    need_software_driver();
    bool persists = twin->variant & PERSISTS, deletes = bug && twin->variant & DELETES;
    GLbitfield access = GL_MAP_READ_BIT | (persists ? COHERENT : GL_MAP_WRITE_BIT);
    struct mapped buffer = map_new(GL_COPY_WRITE_BUFFER, SIZE, access, access);
    char *bytes = buffer.bytes + (bug && !deletes ? SIZE + FAR : 0);
    if (deletes)
        glDeleteBuffers(1, &buffer.id);
    if (twin->variant & LOADS)
        peek(bytes);
    else
        scribble(bytes, 4);
    glDeleteBuffers(1, &buffer.id);
}

VARIANT(store_past_a_short_map, touch, .variant = 0);
VARIANT(store_past_a_persistent_map, touch, .variant = PERSISTS);
VARIANT(load_past_a_short_map, touch, .variant = LOADS);
VARIANT(load_past_a_persistent_map, touch, .variant = LOADS | PERSISTS);
VARIANT(store_after_a_short_map, touch, .variant = DELETES);
VARIANT(load_after_a_persistent_map, touch, .variant = DELETES | LOADS | PERSISTS);
