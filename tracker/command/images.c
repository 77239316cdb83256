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

static ALWAYS_INLINE void add_target(struct command *command, struct framebuffer *framebuffer,
                                     unsigned colors)
{
    framebuffer->drawn = command->timeline->now.command;
    command->output += (uintptr_t)framebuffer;
    FOR_EACH_BIT (index, framebuffer->attached) {
        const struct attachment *attachment = &framebuffer->attachments[index];
        struct image_access *access =
            images_add(command, attachment->texture, attachment->images, ROLE_ATTACHMENT, true);
        if (!access)
            continue;
        access->stages = GL_FRAGMENT_SHADER_BIT;
        access->likely = index >= COLOR_ATTACHMENTS; /* the tests may be off */
        /* It stays the image's writer for proofs, since glPopAttrib selects draw buffers out of sight. */
        if (index < COLOR_ATTACHMENTS && !(colors >> index & 1))
            command->image_count--;
    }
}

ALWAYS_INLINE void images_add_target(struct command *command, struct framebuffer *framebuffer)
{
    add_target(command, framebuffer, framebuffer->drawn_colors);
}

struct image_side images_of(struct texture *texture, GLenum target, GLint level, GLint layer, GLsizei layers)
{
    return (struct image_side){.texture = texture,
                               .images = texture ? texture_images(texture, target, level, layer, layers)
                                                 : (struct images){}};
}

void images_add_transfer(struct command *command, struct image_side from, struct image_side to)
{
    unsigned unread = from.framebuffer ? (ALL_COLORS ^ from.framebuffer->read_color) | from.spared_colors : 0;
    FOR_EACH_BIT (index, from.framebuffer ? from.framebuffer->attached & ~unread : 0) {
        const struct attachment *attachment = &from.framebuffer->attachments[index];
        struct image_access *access =
            images_add(command, attachment->texture, attachment->images, ROLE_ATTACHMENT, false);
        if (access)
            access->likely = index >= COLOR_ATTACHMENTS;
    }
    if (to.framebuffer)
        add_target(command, to.framebuffer, to.framebuffer->drawn_colors & ~to.spared_colors);
    images_add(command, from.texture, from.images, ROLE_TEXTURE_UPDATE, false);
    images_add(command, to.texture, to.images, to.allocates ? ROLE_TEXTURE_STORAGE : ROLE_TEXTURE_UPDATE,
               true);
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
