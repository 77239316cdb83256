#include "tracker/state/framebuffer.h"

struct framebuffer *framebuffer_obtain(struct context *context, GLuint name)
{
    struct framebuffer *framebuffer = names_obtain(&context->framebuffers, name, sizeof *framebuffer);
    if (!framebuffer->initialized)
        framebuffer->draw_buffers[0] = framebuffer->drawn_colors = framebuffer->read_color = 1;
    framebuffer->initialized = true;
    return framebuffer;
}

struct framebuffer *framebuffer_bound(const struct context *context, GLenum target)
{
    return target == GL_READ_FRAMEBUFFER                               ? context->read_framebuffer
           : target == GL_DRAW_FRAMEBUFFER || target == GL_FRAMEBUFFER ? context->draw_framebuffer
                                                                       : NULL;
}

void framebuffer_bind(struct context *context, GLenum target, GLuint name)
{
    if (target == GL_FRAMEBUFFER || target == GL_DRAW_FRAMEBUFFER)
        context->draw_framebuffer = framebuffer_obtain(context, name);
    if (target == GL_FRAMEBUFFER || target == GL_READ_FRAMEBUFFER)
        context->read_framebuffer = framebuffer_obtain(context, name);
}

static uint8_t color_bit(GLenum point)
{
    return point - GL_COLOR_ATTACHMENT0 < COLOR_ATTACHMENTS ? 1U << (point - GL_COLOR_ATTACHMENT0) : 0;
}

void framebuffer_set_draw_buffers(struct framebuffer *framebuffer, GLsizei count, const GLenum *points)
{
    if (count < 0 || count > COLOR_ATTACHMENTS || (count && !points))
        return;
    framebuffer->drawn_colors = 0;
    for (GLsizei i = 0; i < COLOR_ATTACHMENTS; i++)
        framebuffer->drawn_colors |= framebuffer->draw_buffers[i] = i < count ? color_bit(points[i]) : 0;
}

void framebuffer_set_read_buffer(struct framebuffer *framebuffer, GLenum point)
{
    framebuffer->read_color = color_bit(point);
}

static void set_attachment(struct framebuffer *framebuffer, unsigned index, struct texture *texture,
                           struct images images)
{
    texture_refer(&framebuffer->attachments[index].texture, texture);
    framebuffer->attachments[index].images = images;
    framebuffer->attached = (framebuffer->attached & ~(1U << index)) | (texture ? 1U << index : 0);
}

void framebuffer_attach(struct framebuffer *framebuffer, GLenum point, struct texture *texture, GLenum target,
                        GLint level, GLint layer)
{
    struct images images = texture ? texture_images(texture, target, level, layer, 1) : (struct images){};
    if (!framebuffer)
        return;
    if (point - GL_COLOR_ATTACHMENT0 < COLOR_ATTACHMENTS)
        set_attachment(framebuffer, point - GL_COLOR_ATTACHMENT0, texture, images);
    if (point == GL_DEPTH_ATTACHMENT || point == GL_DEPTH_STENCIL_ATTACHMENT)
        set_attachment(framebuffer, COLOR_ATTACHMENTS, texture, images);
    if (point == GL_STENCIL_ATTACHMENT || point == GL_DEPTH_STENCIL_ATTACHMENT)
        set_attachment(framebuffer, COLOR_ATTACHMENTS + 1, texture, images);
}

void framebuffer_detach(struct framebuffer *framebuffer, const struct texture *texture)
{
    FOR_EACH_BIT (index, framebuffer->attached)
        if (!texture || framebuffer->attachments[index].texture == texture)
            set_attachment(framebuffer, index, NULL, (struct images){});
}

void framebuffer_free(void *framebuffer, void *unused)
{
    (void)unused;
    framebuffer_detach(framebuffer, NULL);
    host_free(framebuffer, sizeof(struct framebuffer));
}

void framebuffers_delete(struct context *context, GLsizei count, const GLuint *names)
{
    for (GLsizei i = 0; names && i < count; i++) {
        struct framebuffer *framebuffer = names[i] ? names_take(&context->framebuffers, names[i]) : NULL;
        if (framebuffer == context->draw_framebuffer)
            framebuffer_bind(context, GL_DRAW_FRAMEBUFFER, 0);
        if (framebuffer == context->read_framebuffer)
            framebuffer_bind(context, GL_READ_FRAMEBUFFER, 0);
        if (framebuffer)
            framebuffer_free(framebuffer, NULL);
    }
}
