#include "tracker/state/client_state.h"
#include "tracker/state/texture.h"
#include "tracker/state/vertex_array.h"

enum { MAX_DEPTH = 16 };

struct pushed_state {
    GLbitfield mask;
    struct client_state state;
    struct buffer *pack_buffer, *unpack_buffer, *array_buffer;
    struct vertex_array *array;
};

void client_state_switch(struct context *context, GLenum capability, bool enabled)
{
    struct client_state *client = context->client;
    unsigned slot = capability == GL_LIGHTING
                        ? SLOT_NORMAL
                        : vertex_array_legacy_slot(GL_TEXTURE_COORD_ARRAY, context->units->active);
    uint64_t bit = slot == NO_SLOT ? 0 : UINT64_C(1) << slot;
    client->lit |= capability == GL_LIGHTING && enabled;
    client->fetched_arrays =
        enabled && context_executes(context) ? client->fetched_arrays | bit : client->fetched_arrays & ~bit;
}

void client_state_forget_switches(struct context *context)
{
    context->client->fetched_arrays = 0;
    context->client->discards = false;
}

uint64_t client_state_doubtful_arrays(const struct context *context)
{
    const struct client_state *client = context->client;
    uint64_t certain =
        client->fetched_arrays | UINT64_C(1) << SLOT_POSITION | (uint64_t)!client->lit << SLOT_COLOR;
    return ~certain & UINT64_MAX << GENERIC_ATTRIBUTES;
}

void client_state_enable(struct context *context, GLenum state, bool enabled)
{
    if (state == GL_PRIMITIVE_RESTART_NV)
        context->client->restart = enabled;
    else
        vertex_array_enable(context->vertex_array, vertex_array_legacy_slot(state, context->client->texture),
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
            memcpy((char *)(name == names[i].pack ? &context->client->pack : &context->client->unpack) +
                       names[i].offset,
                   &value, sizeof value);
}

void client_state_push(struct context *context, GLbitfield mask)
{
    struct client_state *client = context->client;
    if (client->depth == MAX_DEPTH)
        return;
    struct pushed_state *pushed = host_alloc(sizeof *pushed);
    *pushed = (struct pushed_state){mask, *client, .array = host_alloc(sizeof *pushed->array)};
    client->pushed = pushed;
    client->depth++;
    buffer_refer(&pushed->pack_buffer, bound_buffer(context, TARGET_PACK));
    buffer_refer(&pushed->unpack_buffer, bound_buffer(context, TARGET_UNPACK));
    buffer_refer(&pushed->array_buffer, bound_buffer(context, TARGET_ARRAY));
    pushed->array->name = context->vertex_array->name;
    if (mask & GL_CLIENT_VERTEX_ARRAY_BIT)
        vertex_array_copy(pushed->array, context->vertex_array);
}

static struct buffer *if_named(struct buffer *buffer)
{
    return buffer && !buffer->deleted ? buffer : NULL;
}

static void restore(struct context *context, const struct pushed_state *pushed)
{
    struct client_state *client = context->client;
    if (pushed->mask & GL_CLIENT_PIXEL_STORE_BIT) {
        client->pack = pushed->state.pack;
        client->unpack = pushed->state.unpack;
        bindings_set(context, TARGET_PACK, if_named(pushed->pack_buffer));
        bindings_set(context, TARGET_UNPACK, if_named(pushed->unpack_buffer));
    }
    if (pushed->mask & GL_CLIENT_VERTEX_ARRAY_BIT &&
        names_find(&context->vertex_arrays, pushed->array->name)) {
        vertex_array_bind(context, pushed->array->name);
        vertex_array_copy(context->vertex_array, pushed->array);
        bindings_set(context, TARGET_ARRAY, if_named(pushed->array_buffer));
        client->texture = pushed->state.texture;
        client->restart = pushed->state.restart;
        client->fixed_restart = pushed->state.fixed_restart;
        client->restart_index = pushed->state.restart_index;
    }
}

bool client_state_pop(struct context *context)
{
    struct pushed_state *pushed = context->client->pushed;
    if (!pushed)
        return false;
    context->client->pushed = pushed->state.pushed;
    context->client->depth--;
    restore(context, pushed);
    buffer_refer(&pushed->pack_buffer, NULL);
    buffer_refer(&pushed->unpack_buffer, NULL);
    buffer_refer(&pushed->array_buffer, NULL);
    vertex_array_free(pushed->array);
    host_free(pushed, sizeof *pushed);
    return true;
}

void client_state_reset(struct context *context, GLbitfield mask)
{
    struct vertex_array empty = {.name = context->vertex_array->name};
    restore(context,
            &(struct pushed_state){mask, {.pack.alignment = 4, .unpack.alignment = 4}, .array = &empty});
}
