#include "tracker/command/images.h"
#include "tracker/command/command.h"
#include "tracker/command/proof.h"
#include "tracker/memory/memory.h"

static void note_written(struct timeline *timeline, struct texture *texture)
{
    texture_owner(texture)->writer = timeline;
    texture_owner(texture)->written = timeline->now.command;
}

struct image_access *images_add(struct command *command, struct texture *texture, struct images images,
                                enum role role, bool writes)
{
    if (texture && writes) {
        note_written(command->timeline, texture);
        command->output = command->output * 31 + (uintptr_t)texture;
    }
    if (!texture || !command->context->group->follows_textures ||
        !ARRAY_RESERVE(command->images, command->image_capacity, command->image_count + 1))
        return NULL;
    struct image_access *access = &command->images[command->image_count++];
    *access = (struct image_access){texture_owner(texture), texture->name, images, role, .writes = writes};
    return access;
}

ALWAYS_INLINE void images_add_target(struct command *command, struct framebuffer *framebuffer)
{
    framebuffer->drawn = command->timeline->now.command;
    command->output += (uintptr_t)framebuffer;
    FOR_EACH_BIT (index, framebuffer->attached) {
        const struct attachment *attachment = &framebuffer->attachments[index];
        struct image_access *access =
            images_add(command, attachment->texture, attachment->images, ROLE_ATTACHMENT, true);
        if (access) {
            access->stages = GL_FRAGMENT_SHADER_BIT;
            access->likely = index >= COLOR_ATTACHMENTS; /* the tests may be off */
        }
    }
}

struct image_side images_of(struct texture *texture, GLenum target, GLint level, GLint layer, GLsizei layers)
{
    return (struct image_side){
        NULL, texture, texture ? texture_images(texture, target, level, layer, layers) : (struct images){}};
}

void images_add_transfer(struct command *command, struct image_side from, struct image_side to)
{
    FOR_EACH_BIT (index, from.framebuffer ? from.framebuffer->attached : 0) {
        const struct attachment *attachment = &from.framebuffer->attachments[index];
        struct image_access *access =
            images_add(command, attachment->texture, attachment->images, ROLE_ATTACHMENT, false);
        if (access) /* which of several is read is not followed */
            access->likely = !is_power_of_two(from.framebuffer->attached & ((1U << COLOR_ATTACHMENTS) - 1)) ||
                             index >= COLOR_ATTACHMENTS;
    }
    if (to.framebuffer)
        images_add_target(command, to.framebuffer);
    images_add(command, from.texture, from.images, ROLE_TEXTURE_UPDATE, false);
    images_add(command, to.texture, to.images, ROLE_TEXTURE_UPDATE, true);
}

void images_transfer(struct context *context, struct image_side from, struct image_side to, struct call call)
{
    if (context->compiling_list && !context->list_executes && (to.framebuffer || to.texture))
        return;
    struct command *command = command_number(context, call);
    images_add_transfer(command, from, to);
    command_submit(command);
}

/* Returns whether a writer is known. */
static bool prove_writer(struct timeline *reader, struct texture *texture)
{
    const struct texture *owner = texture ? texture_owner(texture) : NULL;
    if (!owner || !owner->writer)
        return false;
    if (owner->writer == reader || timeline_known(reader, owner->writer) >= owner->written)
        timeline_prove(owner->writer, owner->written);
    return true;
}

void images_read_back(struct context *context, struct image_side from, uint64_t blocked_ns)
{
    struct timeline *timeline = context->timeline;
    memory_end_step(context);
    timeline_cut(timeline);
    bool known = prove_writer(timeline, from.texture);
    if (from.framebuffer && from.framebuffer->drawn) {
        timeline_prove(timeline, from.framebuffer->drawn);
        known = true;
    }
    FOR_EACH_BIT (index, from.framebuffer ? from.framebuffer->attached : 0)
        known |= prove_writer(timeline, from.framebuffer->attachments[index].texture);
    proof_retire(context->group, blocked_ns);
    if (!known)
        context_presume(context);
}
