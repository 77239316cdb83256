#include "tracker/access/item.h"
#include "tracker/state/client_state.h"

static struct piece piece_of_images(struct images images)
{
    struct range levels = range_clip(images.levels, (struct range){0, ALL_LEVELS}),
                 layers = range_clip(images.layers, (struct range){0, LEVEL_SIZE});
    if (range_empty(levels) || range_empty(layers))
        return piece_of((struct range){0});
    return (struct piece){.begin = levels.begin * LEVEL_SIZE + layers.begin,
                          .length = range_size(layers),
                          .period = LEVEL_SIZE,
                          .repeat = range_size(levels)};
}

bool item_at(struct command *command, uint32_t index, struct item *item)
{
    if (index < command->count) {
        struct access *access = &command->accesses[index];
        const struct origin *origin = &access->origin;
        *item = (struct item){.access = access,
                              .check_states = &access->buffer->check_states,
                              .suspected = &access->buffer->suspected,
                              .piece = &access->piece,
                              .shape = origin->shape,
                              .expression = origin->expression,
                              .name = access->buffer->name,
                              .role = origin->role,
                              .stages = access->stages,
                              .uses = access->uses,
                              .knowledge = origin->knowledge,
                              .slot = origin->slot,
                              .writes = origin->flags & ACCESS_WRITES,
                              .likely = access->bound || origin->flags & ACCESS_LIKELY};
        return true;
    }
    if (index - command->count >= command->image_count)
        return false;
    const struct image_access *access = &command->images[index - command->count];
    *item = (struct item){.texture = access->texture,
                          .check_states = &access->texture->check_states,
                          .suspected = &access->texture->suspected,
                          .piece = &item->images,
                          .images = piece_of_images(access->images),
                          .expression = access->expression,
                          .name = access->name,
                          .role = access->role,
                          .stages = access->stages,
                          .uses = access->uses,
                          .knowledge = access->knowledge,
                          .slot = access->slot,
                          .writes = access->writes,
                          .optional = access->optional,
                          .likely = access->likely};
    /* Of the commands that make fragments, only a blit goes round the rasterizer. */
    if (item->stages == GL_FRAGMENT_SHADER_BIT && command->context->client->discards &&
        !strstr(command->call.name, "Blit"))
        item->images.length = 0;
    return true;
}

uint16_t command_program(const struct command *command)
{
    const struct context *context = command->context;
    uint16_t mixed = context->program ? context->program->name : 0;
    for (size_t i = 0; !context->program && context->pipeline && i < PIPELINE_STAGES; i++)
        mixed = mixed * 251 + (context->pipeline->stages[i] ? context->pipeline->stages[i]->name : 0);
    return mixed;
}
