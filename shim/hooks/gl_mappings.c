/* Maps, flushes and unmaps. */
#include "shim/hooks/keys.h"
#include "tracker/command/map.h"

static inline void *map_range(struct call call, void *(*forward)(GLuint, GLintptr, GLsizeiptr, GLbitfield),
                              struct buffer_key key, GLintptr offset, GLsizeiptr length, GLbitfield access)
{
    struct map_request request = {
        .call = call, .key = key, .offset = offset, .length = given_size(length), .access = access};
    TRACK(map_validate(context, &request));
    /* READ with UNSYNCHRONIZED raises the same error as READ on storage that lacks it. */
    void *pointer =
        forward(key.value, offset, length, access | (request.must_fail ? GL_MAP_UNSYNCHRONIZED_BIT : 0));
    TRACK(pointer = map_begin(context, &request, pointer));
    return pointer;
}

BUFFER_HOOKS(void *, map_range, (glMapBufferRange, glMapBufferRangeEXT), (glMapNamedBufferRange),
             (glMapNamedBufferRangeEXT), (offset, length, access), (GLintptr, offset), (GLsizeiptr, length),
             (GLbitfield, access))

static void *map_whole(struct call call, void *(*forward)(GLuint, GLenum), struct buffer_key key,
                       GLenum access)
{
    struct map_request request = {
        .call = call, .key = key, .length = WHOLE_BUFFER, .access = map_access_bits(access)};
    TRACK(map_validate(context, &request));
    if (request.must_fail)
        return (key.by == BY_TARGET ? NEXT(glMapBufferRange) : NEXT(glMapNamedBufferRange))(
            key.value, 0, 1, GL_MAP_READ_BIT | GL_MAP_UNSYNCHRONIZED_BIT);
    void *pointer = forward(key.value, access);
    TRACK(pointer = map_begin(context, &request, pointer));
    return pointer;
}

BUFFER_HOOKS(void *, map_whole, (glMapBuffer, glMapBufferARB, glMapBufferOES), (glMapNamedBuffer),
             (glMapNamedBufferEXT), (access), (GLenum, access))

static inline void flush(struct call call, void (*forward)(GLuint, GLintptr, GLsizeiptr),
                         struct buffer_key key, GLintptr offset, GLsizeiptr length)
{
    TRACK(map_flush(context, key, offset, length, call));
    RESCUE_MAP(key, false);
    forward(key.value, offset, length);
}

BUFFER_HOOKS(void, flush,
             (glFlushMappedBufferRange, glFlushMappedBufferRangeEXT, glFlushMappedBufferRangeAPPLE),
             (glFlushMappedNamedBufferRange), (glFlushMappedNamedBufferRangeEXT), (offset, length),
             (GLintptr, offset), (GLsizeiptr, length))

static inline GLboolean unmap(struct call call, GLboolean (*forward)(GLuint), struct buffer_key key)
{
    TRACK(map_end(context, key, call));
    RESCUE_MAP(key, true);
    return forward(key.value);
}

BUFFER_HOOKS(GLboolean, unmap, (glUnmapBuffer, glUnmapBufferARB, glUnmapBufferOES), (glUnmapNamedBuffer),
             (glUnmapNamedBufferEXT), ())

/* The program must get its own pointer here too. */
static void get_pointer(struct call call, void (*forward)(GLuint, GLenum, void **), struct buffer_key key,
                        GLenum what, void **pointer)
{
    void *own = NULL;
    TRACK(own = map_own_pointer(buffer_find(context, key, call)));
    TRACK_STAND_IN(key.by == BY_TARGET ? key.value : GL_NONE, key.value,
                   own = map_rescue(group, name, false));
    forward(key.value, what, pointer);
    if (own && what == GL_BUFFER_MAP_POINTER)
        *pointer = own;
}

BUFFER_HOOKS(void, get_pointer, (glGetBufferPointerv, glGetBufferPointervARB, glGetBufferPointervOES),
             (glGetNamedBufferPointerv), (glGetNamedBufferPointervEXT), (what, pointer), (GLenum, what),
             (void **, pointer))
