/* Each cause of each invalid-call rule. A case makes its call in the bound, DSA and EXT forms, each of
 * which must be counted, and requires the error that the driver raises without glsan. */
#include "tests/twins/streaming.h"

enum form { BOUND, DSA, EXT };
enum { TARGET = GL_COPY_WRITE_BUFFER, SOURCE = GL_COPY_READ_BUFFER, SIZE = 256, UNKNOWN_BIT = 1 << 20 };
enum {
    READ = GL_MAP_READ_BIT,
    WRITE = GL_MAP_WRITE_BIT,
    EXPLICIT = GL_MAP_WRITE_BIT | GL_MAP_FLUSH_EXPLICIT_BIT,
    DYNAMIC = GL_DYNAMIC_STORAGE_BIT,
    VALUE = GL_INVALID_VALUE,
    OPERATION = GL_INVALID_OPERATION,
    UNRAISED = GL_NO_ERROR,
};

static enum form form;
static GLuint buffer;
static char client[2 * SIZE];

/* Calls gl<verb>Buffer<rest> in the current form. */
#define CALL(verb, rest, ...)                                           \
    (form == BOUND ? gl##verb##Buffer##rest(TARGET, ##__VA_ARGS__)      \
     : form == DSA ? gl##verb##NamedBuffer##rest(buffer, ##__VA_ARGS__) \
                   : EXT_DSA(gl##verb##NamedBuffer##rest##EXT)(buffer, ##__VA_ARGS__))
#define STORAGE(size, flags) CALL(, Storage, size, NULL, flags)
#define DATA(size) CALL(, Data, size, NULL, GL_STREAM_DRAW)
#define SUBDATA(offset, size) CALL(, SubData, offset, size, client)
#define GET(offset, size) CALL(Get, SubData, offset, size, client)
#define MAP(offset, size, access) CALL(Map, Range, offset, size, access)
#define FLUSH(offset, size) CALL(FlushMapped, Range, offset, size)
#define UNMAP CALL(Unmap, )
#define CLEAR(offset, size) \
    CALL(Clear, SubData, GL_R32UI, offset, size, GL_RED_INTEGER, GL_UNSIGNED_INT, client)
#define NOTHING (void)0

static void copy_from(GLuint source, GLintptr from, GLintptr to, GLsizeiptr size)
{
    glBindBuffer(SOURCE, source);
    if (form == BOUND)
        glCopyBufferSubData(SOURCE, TARGET, from, to, size);
    else if (form == DSA)
        glCopyNamedBufferSubData(source, buffer, from, to, size);
    else
        EXT_DSA(glNamedCopyBufferSubDataEXT)(source, buffer, from, to, size);
}
#define COPY(from, to, size) copy_from(buffer_with(SOURCE, SIZE, NULL), from, to, size)

/* `call` is valid unless `bug`. It is made in the forms up to `last`. */
#define INVALID_IN(kind, last, id, rule_id, error, setup, call)                    \
    TWIN(id, .rule = rule_id, .context = kind, .gaps = "persistent-overrun")       \
    {                                                                              \
        if (kind == NO_ERROR)                                                      \
            need_software_driver(); /* where these undefined calls are harmless */ \
        expect("findings", "[1-3]");                                               \
        expect("occurrences", "%d", last + 1);                                     \
        for (form = BOUND; form <= last; form++) {                                 \
            buffer = buffer_new(TARGET);                                           \
            setup;                                                                 \
            require_gl_error(GL_NO_ERROR);                                         \
            call;                                                                  \
            require_gl_error(bug &&kind != NO_ERROR ? error : GL_NO_ERROR);        \
        }                                                                          \
    }                                                                              \
    struct twin
#define INVALID(...) INVALID_IN(COMPAT, EXT, __VA_ARGS__)
#define INVALID_ONE_FORM(...) INVALID_IN(CORE, BOUND, __VA_ARGS__)
#define UNCHECKED_BY_DRIVER(id, rule, ...) INVALID_IN(NO_ERROR, DSA, id, rule, UNRAISED, __VA_ARGS__)

/* Mutable storage, and the same with bytes 64 to 127 mapped. */
#define MUTABLE DATA(SIZE)
#define MAPPED(access) (MUTABLE, MAP(64, 64, access))
#define LOCKED_IF_BUG (STORAGE(SIZE, COHERENT | DYNAMIC), MAP(64, 64, bug ? WRITE : COHERENT))

INVALID(coherent_alone, "coherent-without-persistent", VALUE, NOTHING,
        STORAGE(SIZE, bug ? WRITE | GL_MAP_COHERENT_BIT : COHERENT));
INVALID(map_bit_as_storage_flag, "invalid-storage-flags", VALUE, NOTHING,
        STORAGE(SIZE, bug ? PERSISTENT | UNSYNCHRONIZED : PERSISTENT | GL_CLIENT_STORAGE_BIT));
INVALID(persistent_without_access, "invalid-storage-flags", VALUE, NOTHING,
        STORAGE(SIZE, GL_MAP_PERSISTENT_BIT | (bug ? 0 : READ)));
INVALID(sparse_with_access, "invalid-storage-flags", VALUE, NOTHING,
        STORAGE(SIZE, WRITE | (bug ? GL_SPARSE_STORAGE_BIT_ARB : 0)));
INVALID(storage_of_zero_size, "invalid-storage-size", VALUE, NOTHING, STORAGE(!bug, 0));
INVALID(storage_of_negative_size, "invalid-storage-size", VALUE, NOTHING, STORAGE(bug ? -1 : 1, 0));
INVALID(data_of_negative_size, "invalid-storage-size", VALUE, NOTHING, DATA(bug ? -1 : 0));
INVALID(data_on_immutable, "respecify-immutable", OPERATION, bug ? STORAGE(SIZE, 0) : MUTABLE, DATA(SIZE));
INVALID(storage_on_immutable, "respecify-immutable", OPERATION, bug ? STORAGE(SIZE, 0) : MUTABLE,
        STORAGE(SIZE, 0));
INVALID(subdata_on_static_storage, "subdata-without-dynamic-storage", OPERATION,
        STORAGE(SIZE, bug ? WRITE : DYNAMIC), SUBDATA(0, 4));

#define UNBOUND_IF_BUG(setup) (setup, buffer = bug ? 0 : buffer, glBindBuffer(TARGET, buffer))
INVALID(storage_without_buffer, "no-buffer", OPERATION, UNBOUND_IF_BUG(NOTHING), STORAGE(SIZE, 0));
INVALID(data_without_buffer, "no-buffer", OPERATION, UNBOUND_IF_BUG(NOTHING), DATA(SIZE));
INVALID(subdata_without_buffer, "no-buffer", OPERATION, UNBOUND_IF_BUG(MUTABLE), SUBDATA(0, 4));
INVALID(map_without_buffer, "no-buffer", OPERATION, UNBOUND_IF_BUG(MUTABLE), MAP(0, 4, WRITE));
INVALID(flush_without_buffer, "no-buffer", OPERATION, UNBOUND_IF_BUG(MAPPED(EXPLICIT)), FLUSH(0, 4));
INVALID(unmap_without_buffer, "no-buffer", OPERATION, UNBOUND_IF_BUG(MAPPED(WRITE)), UNMAP);
INVALID_IN(CORE, DSA, get_from_deleted_buffer, "no-buffer", OPERATION,
           (MUTABLE, glDeleteBuffers(bug, &buffer)), GET(0, 4));
INVALID_IN(CORE, DSA, copy_from_no_buffer, "no-buffer", OPERATION, MUTABLE,
           copy_from(bug ? 0 : buffer, 0, 4, 4));
INVALID_ONE_FORM(name_never_bound, "no-buffer", OPERATION, (bug ? glGenBuffers : glCreateBuffers)(1, &buffer),
                 glNamedBufferStorage(buffer, SIZE, NULL, 0));
INVALID_ONE_FORM(clear_without_buffer, "no-buffer", VALUE, UNBOUND_IF_BUG(MUTABLE), CLEAR(0, 4));
INVALID_ONE_FORM(invalidate_bad_name, "no-buffer", VALUE, MUTABLE, glInvalidateBufferData(buffer + bug));

#define BAD_MAP(id, error, wrong, right) \
    INVALID(id, "invalid-map-flags", error, MUTABLE, require(!MAP(0, 4, bug ? (wrong) : (right)) == bug))
BAD_MAP(map_with_unknown_bit, VALUE, WRITE | UNKNOWN_BIT, WRITE);
BAD_MAP(map_without_access, OPERATION, GL_MAP_INVALIDATE_RANGE_BIT, WRITE | GL_MAP_INVALIDATE_RANGE_BIT);
BAD_MAP(read_with_invalidate_range, OPERATION, READ | WRITE | GL_MAP_INVALIDATE_RANGE_BIT, READ | WRITE);
BAD_MAP(read_with_invalidate_buffer, OPERATION, READ | GL_MAP_INVALIDATE_BUFFER_BIT, READ);
BAD_MAP(read_unsynchronized, OPERATION, READ | UNSYNCHRONIZED, UNSYNCHRONIZED);
BAD_MAP(flush_explicit_without_write, OPERATION, READ | GL_MAP_FLUSH_EXPLICIT_BIT, READ | EXPLICIT);

#define MISMATCH(id, lacking, storage, call)                                                         \
    INVALID(id, "map-access-mismatch", OPERATION, STORAGE(SIZE, (storage) & ~(bug ? (lacking) : 0)), \
            require(!(call) == bug))
MISMATCH(storage_lacks_read, READ, READ | WRITE, MAP(0, 4, READ));
MISMATCH(storage_lacks_write, WRITE, READ | WRITE, MAP(0, 4, WRITE));
MISMATCH(storage_lacks_persistent, GL_MAP_PERSISTENT_BIT, PERSISTENT, MAP(0, SIZE, PERSISTENT));
MISMATCH(storage_lacks_coherent, GL_MAP_COHERENT_BIT, COHERENT, MAP(0, SIZE, WRITE | GL_MAP_COHERENT_BIT));
MISMATCH(whole_map_beyond_storage, READ, READ | WRITE, CALL(Map, , GL_READ_WRITE));
INVALID(persistent_map_of_mutable, "map-access-mismatch", OPERATION, MUTABLE,
        MAP(0, SIZE, bug ? PERSISTENT : WRITE));

INVALID(second_map_elsewhere, "already-mapped", OPERATION, (MAPPED(WRITE), bug || UNMAP), MAP(0, 4, WRITE));
INVALID(whole_map_of_persistent, "already-mapped", OPERATION,
        (STORAGE(SIZE, COHERENT), bug &&MAP(0, SIZE, COHERENT)), CALL(Map, , GL_WRITE_ONLY));
INVALID(unmap_twice, "not-mapped", OPERATION, (MAPPED(WRITE), bug &&UNMAP), require(UNMAP == !bug));
INVALID(unmap_after_orphaning, "not-mapped", OPERATION, (MAPPED(WRITE), bug ? MUTABLE : NOTHING), UNMAP);
INVALID(flush_unmapped, "not-mapped", OPERATION, (MAPPED(EXPLICIT), bug &&UNMAP), FLUSH(0, 4));
INVALID(flush_plain_map, "flush-without-explicit", OPERATION, MAPPED(bug ? WRITE : EXPLICIT), FLUSH(0, 4));

#define BAD_RANGE(id, setup, call) INVALID(id, "range-out-of-bounds", VALUE, setup, call)
BAD_RANGE(subdata_past_the_end, MUTABLE, SUBDATA(4, SIZE - 4 + bug));
BAD_RANGE(subdata_at_negative_offset, MUTABLE, SUBDATA(-bug, 4));
BAD_RANGE(get_past_the_end, MUTABLE, GET(SIZE, bug));
BAD_RANGE(map_past_the_end, MUTABLE, MAP(bug, SIZE, WRITE));
BAD_RANGE(map_of_negative_length, MUTABLE, MAP(8, bug ? -4 : 4, WRITE));
BAD_RANGE(flush_past_the_mapping, MAPPED(EXPLICIT), FLUSH(bug ? 64 : 0, 64));
BAD_RANGE(flush_at_negative_offset, MAPPED(EXPLICIT), FLUSH(-bug, 0));
BAD_RANGE(copy_past_the_source, MUTABLE, COPY(bug, 0, SIZE));
BAD_RANGE(copy_past_the_destination, MUTABLE, COPY(0, bug, SIZE));
BAD_RANGE(copy_onto_itself, MUTABLE, copy_from(buffer, 0, 64 - bug, 64));
BAD_RANGE(clear_past_the_end, MUTABLE, CLEAR(4 * bug, SIZE));
BAD_RANGE(clear_splits_an_element, MUTABLE, CLEAR(4 + bug, 4));
INVALID(map_of_zero_length, "range-out-of-bounds|invalid-map-flags", OPERATION, MUTABLE, MAP(0, !bug, WRITE));
INVALID_ONE_FORM(invalidate_past_the_end, "range-out-of-bounds", VALUE, MUTABLE,
                 glInvalidateBufferSubData(buffer, bug, SIZE));

#define WHILE_MAPPED(id, setup, call) INVALID(id, "use-while-mapped", OPERATION, setup, call)
WHILE_MAPPED(subdata_into_mapped_range, MAPPED(WRITE), SUBDATA(0, 64 + bug));
WHILE_MAPPED(subdata_needs_persistent_access, LOCKED_IF_BUG, SUBDATA(64, 4));
WHILE_MAPPED(get_anywhere_in_mapped_buffer, LOCKED_IF_BUG, GET(0, 4));
WHILE_MAPPED(copy_anywhere_in_mapped_buffer, LOCKED_IF_BUG, COPY(0, 0, 4));
WHILE_MAPPED(clear_of_mapped_range, MAPPED(WRITE), CLEAR(128 - 4 * bug, 8));
INVALID_ONE_FORM(invalidate_mapped_range, "use-while-mapped", OPERATION, MAPPED(WRITE),
                 glInvalidateBufferSubData(buffer, 0, 64 + bug));
INVALID_ONE_FORM(invalidate_mapped_buffer, "use-while-mapped", OPERATION, LOCKED_IF_BUG,
                 glInvalidateBufferData(buffer));

/* Whether these raise an error is up to the driver. */
#define USED_WHILE_MAPPED(id, target, command)                    \
    TWIN(id, .rule = "use-while-mapped")                          \
    {                                                             \
        plain_vertices(SIZE);                                     \
        render_target_new();                                      \
        GLuint used = buffer_with(target, sizeof client, client); \
        glMapBufferRange(target, 0, sizeof client, WRITE);        \
        if (!bug)                                                 \
            glUnmapBuffer(target);                                \
        command;                                                  \
        if (bug)                                                  \
            glGetError();                                         \
        glDeleteBuffers(1, &used);                                \
    }                                                             \
    struct twin

static void dispatch_with_uniforms(GLuint uniforms)
{
    use_shader(GL_COMPUTE_SHADER, "layout(std140, binding = 0) uniform Job { uvec4 size; };", "size");
    glBindBufferBase(GL_UNIFORM_BUFFER, 0, uniforms);
    glDispatchCompute(1, 1, 1);
}

USED_WHILE_MAPPED(draw_from_mapped_vertices, GL_ARRAY_BUFFER,
                  (vertices_from(used), glDrawArrays(GL_POINTS, 0, 4)));
USED_WHILE_MAPPED(draw_from_mapped_indices, GL_ELEMENT_ARRAY_BUFFER,
                  glDrawElements(GL_POINTS, 4, GL_UNSIGNED_INT, NULL));
USED_WHILE_MAPPED(draw_from_mapped_commands, GL_DRAW_INDIRECT_BUFFER, glDrawArraysIndirect(GL_POINTS, NULL));
USED_WHILE_MAPPED(dispatch_with_mapped_uniforms, GL_UNIFORM_BUFFER, dispatch_with_uniforms(used));
USED_WHILE_MAPPED(upload_from_mapped_pixels, GL_PIXEL_UNPACK_BUFFER,
                  glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 2, 2, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL));
USED_WHILE_MAPPED(read_into_mapped_pixels, GL_PIXEL_PACK_BUFFER,
                  glReadPixels(0, 0, 2, 2, GL_RGBA, GL_UNSIGNED_BYTE, NULL));

static GLsync sync_object;
#define DEAD_IF_BUG (sync_object = fence(), glDeleteSync(bug ? sync_object : NULL))
#define BAD_SYNC(id, setup, call) INVALID_ONE_FORM(id, "invalid-sync", VALUE, setup, call)
BAD_SYNC(wait_on_deleted_fence, DEAD_IF_BUG,
         require((glClientWaitSync(sync_object, GL_SYNC_FLUSH_COMMANDS_BIT, 0) == GL_WAIT_FAILED) == bug));
BAD_SYNC(wait_on_null_fence, NOTHING, glClientWaitSync(bug ? NULL : fence(), GL_SYNC_FLUSH_COMMANDS_BIT, 0));
BAD_SYNC(server_wait_on_deleted_fence, DEAD_IF_BUG, glWaitSync(sync_object, 0, GL_TIMEOUT_IGNORED));
BAD_SYNC(poll_of_deleted_fence, DEAD_IF_BUG, glGetSynciv(sync_object, GL_SYNC_STATUS, 1, NULL, &(GLint){0}));
BAD_SYNC(fence_deleted_twice, DEAD_IF_BUG, glDeleteSync(sync_object));
BAD_SYNC(fence_of_another_share_group,
         (sync_object = fence(), glFlush(),
          context_enter(context_create(bug ? EGL_NO_CONTEXT : eglGetCurrentContext()))),
         glDeleteSync(sync_object));

UNCHECKED_BY_DRIVER(no_error_coherent_alone, "coherent-without-persistent", NOTHING,
                    STORAGE(SIZE, bug ? WRITE | GL_MAP_COHERENT_BIT : COHERENT));
UNCHECKED_BY_DRIVER(no_error_storage_flags, "invalid-storage-flags", NOTHING,
                    STORAGE(SIZE, bug ? UNSYNCHRONIZED : WRITE));
UNCHECKED_BY_DRIVER(no_error_storage_size, "invalid-storage-size", NOTHING, STORAGE(!bug, 0));
UNCHECKED_BY_DRIVER(no_error_respecify, "respecify-immutable", bug ? STORAGE(SIZE, 0) : MUTABLE, DATA(SIZE));
UNCHECKED_BY_DRIVER(no_error_subdata, "subdata-without-dynamic-storage", STORAGE(SIZE, bug ? 0 : DYNAMIC),
                    SUBDATA(0, 4));
UNCHECKED_BY_DRIVER(no_error_map_flags, "invalid-map-flags", MUTABLE,
                    MAP(0, 4, bug ? READ | UNSYNCHRONIZED : READ));
UNCHECKED_BY_DRIVER(no_error_mismatch, "map-access-mismatch", STORAGE(SIZE, bug ? WRITE : READ),
                    MAP(0, 4, READ));
UNCHECKED_BY_DRIVER(no_error_second_map, "already-mapped", (MAPPED(WRITE), bug || UNMAP), MAP(0, 4, WRITE));
UNCHECKED_BY_DRIVER(no_error_unmap_twice, "not-mapped", (MAPPED(WRITE), bug &&UNMAP), UNMAP);
UNCHECKED_BY_DRIVER(no_error_flush, "flush-without-explicit", MAPPED(bug ? WRITE : EXPLICIT), FLUSH(0, 4));
UNCHECKED_BY_DRIVER(no_error_flush_range, "range-out-of-bounds", MAPPED(EXPLICIT), FLUSH(bug, 64));
UNCHECKED_BY_DRIVER(no_error_while_mapped, "use-while-mapped", MAPPED(WRITE), SUBDATA(0, 64 + bug));

TWIN(gles_coherent_alone, .rule = "coherent-without-persistent", .context = GLES)
{
    expect("message", ".*COHERENT.*PERSISTENT.*");
    need_extension("GL_EXT_buffer_storage");
    buffer_new(TARGET);
    LOOKUP(glBufferStorage, "glBufferStorageEXT")
    (TARGET, SIZE, NULL, bug ? WRITE | GL_MAP_COHERENT_BIT : COHERENT);
    require_gl_error(bug ? VALUE : GL_NO_ERROR);
}

TWIN(one_site_is_one_finding, .rule = "not-mapped", .writer = "one_site_is_one_finding")
{
    expect("count", "50");
    for (int i = 0; i < 50; i++) {
        buffer_with(TARGET, SIZE, NULL);
        if (!bug)
            glMapBuffer(TARGET, GL_WRITE_ONLY);
        glUnmapBuffer(TARGET);
        glGetError();
    }
}

/* EXT_direct_state_access, unlike core GL, makes the object on first use. */
TWIN(ext_form_creates_its_buffer, .rule = "no-buffer", .context = COMPAT)
{
    glGenBuffers(1, &buffer);
    form = bug ? DSA : EXT;
    DATA(SIZE);
    require_gl_error(bug ? OPERATION : GL_NO_ERROR);
}

TWIN(invalid_call_records_no_use, .rule = "range-out-of-bounds")
{
    struct mapped source = map_filled(SOURCE, SIZE);
    glCopyNamedBufferSubData(source.id, buffer_with(TARGET, SIZE, NULL), 0, bug, bug ? SIZE : 0);
    require_gl_error(bug ? VALUE : GL_NO_ERROR);
    scribble(source.bytes, SIZE);
}

TWIN(upload_past_the_end_is_no_matter_of_flushing, .rule = "range-out-of-bounds")
{
    expect("fix", "keep the offset and size, both in bytes, within the buffer.*");
    buffer_with(GL_ARRAY_BUFFER, 8, NULL);
    glBufferSubData(GL_ARRAY_BUFFER, 4 + bug, 4, "abc");
    require_gl_error(bug ? GL_INVALID_VALUE : GL_NO_ERROR);
}

TWIN(pixels_past_the_end_get_their_own_advice, .rule = "range-out-of-bounds")
{
    expect("fix", "make the pixel buffer large enough.*");
    buffer_with(GL_PIXEL_UNPACK_BUFFER, 8, NULL);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 2 + bug, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    require_gl_error(bug ? GL_INVALID_OPERATION : GL_NO_ERROR);
}
