#include "tracker/client_state.h"
#include "tracker/state/vertex_array.h"

struct client_state {
    GLbitfield mask;
    struct pixel_store pack, unpack;
    struct buffer *pack_buffer, *unpack_buffer, *array_buffer;
    struct vertex_array *array;
    uint32_t client_texture;
    bool restart, fixed_restart;
    GLuint restart_index;
};

void client_state_enable(struct context *context, GLenum state, bool enabled)
{
    if (state == GL_PRIMITIVE_RESTART_NV)
        context->restart = enabled;
    else
        vertex_array_enable(context->vertex_array, vertex_array_legacy_slot(state, context->client_texture),
                            enabled);
}

void client_state_store(struct context *context, GLenum name, GLint value)
{
#define BOTH(suffix, member)                                                       \
    {                                                                              \
        GL_PACK_##suffix, GL_UNPACK_##suffix, offsetof(struct pixel_store, member) \
    }
    static const struct {
        GLenum pack, unpack;
        size_t offset;
    } names[] = {
        BOTH(ALIGNMENT, alignment),
        BOTH(ROW_LENGTH, row_length),
        BOTH(IMAGE_HEIGHT, image_height),
        BOTH(SKIP_PIXELS, skip_pixels),
        BOTH(SKIP_ROWS, skip_rows),
        BOTH(SKIP_IMAGES, skip_images),
        BOTH(COMPRESSED_BLOCK_WIDTH, block_width),
        BOTH(COMPRESSED_BLOCK_HEIGHT, block_height),
        BOTH(COMPRESSED_BLOCK_DEPTH, block_depth),
        BOTH(COMPRESSED_BLOCK_SIZE, block_size),
    };
#undef BOTH
    bool aligns = name == GL_PACK_ALIGNMENT || name == GL_UNPACK_ALIGNMENT;
    if (value < 0 || (aligns && (!value || value > 8 || !is_power_of_two(value))))
        return;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (name == names[i].pack || name == names[i].unpack)
            memcpy((char *)(name == names[i].pack ? &context->pack : &context->unpack) + names[i].offset,
                   &value, sizeof value);
}

void client_state_push(struct context *context, GLbitfield mask)
{
    if (context->client_depth == MAX_CLIENT_DEPTH)
        return;
    struct client_state *state = context->client_stack[context->client_depth++] = host_alloc(sizeof *state);
    *state = (struct client_state){.mask = mask,
                                   .pack = context->pack,
                                   .unpack = context->unpack,
                                   .client_texture = context->client_texture,
                                   .restart = context->restart,
                                   .fixed_restart = context->fixed_restart,
                                   .restart_index = context->restart_index,
                                   .array = host_alloc(sizeof *state->array)};
    buffer_refer(&state->pack_buffer, context->bound[TARGET_PACK]);
    buffer_refer(&state->unpack_buffer, context->bound[TARGET_UNPACK]);
    buffer_refer(&state->array_buffer, context->bound[TARGET_ARRAY]);
    state->array->name = context->vertex_array->name;
    if (mask & GL_CLIENT_VERTEX_ARRAY_BIT)
        vertex_array_copy(state->array, context->vertex_array);
}

static struct buffer *if_named(struct buffer *buffer)
{
    return buffer && !buffer->deleted ? buffer : NULL;
}

static void restore(struct context *context, const struct client_state *state)
{
    if (state->mask & GL_CLIENT_PIXEL_STORE_BIT) {
        context->pack = state->pack;
        context->unpack = state->unpack;
        buffer_refer(&context->bound[TARGET_PACK], if_named(state->pack_buffer));
        buffer_refer(&context->bound[TARGET_UNPACK], if_named(state->unpack_buffer));
    }
    if (state->mask & GL_CLIENT_VERTEX_ARRAY_BIT && names_find(&context->vertex_arrays, state->array->name)) {
        vertex_array_bind(context, state->array->name);
        vertex_array_copy(context->vertex_array, state->array);
        buffer_refer(&context->bound[TARGET_ARRAY], if_named(state->array_buffer));
        context->client_texture = state->client_texture;
        context->restart = state->restart;
        context->fixed_restart = state->fixed_restart;
        context->restart_index = state->restart_index;
    }
}

void client_state_pop(struct context *context)
{
    if (!context->client_depth)
        return;
    struct client_state *state = context->client_stack[--context->client_depth];
    restore(context, state);
    buffer_refer(&state->pack_buffer, NULL);
    buffer_refer(&state->unpack_buffer, NULL);
    buffer_refer(&state->array_buffer, NULL);
    vertex_array_free(state->array, NULL);
    host_free(state, sizeof *state);
}

void client_state_reset(struct context *context, GLbitfield mask)
{
    struct vertex_array empty = {.name = context->vertex_array->name};
    restore(context, &(struct client_state){
                         .mask = mask, .pack.alignment = 4, .unpack.alignment = 4, .array = &empty});
}
