/* Framebuffer objects and what is attached to them. */
#ifndef TRACKER_STATE_FRAMEBUFFER_H
#define TRACKER_STATE_FRAMEBUFFER_H

#include "tracker/state/texture.h"

enum {
    COLOR_ATTACHMENTS = 8,
    ATTACHMENTS = COLOR_ATTACHMENTS + 2,
    ALL_COLORS = (1 << COLOR_ATTACHMENTS) - 1
};

struct framebuffer {
    uint64_t drawn;    /* the last command that rendered to it */
    uint32_t attached; /* a bit for each */
    struct attachment {
        struct texture *texture;
        struct images images;
    } attachments[ATTACHMENTS];
    /* The bit of the attachment that each draw buffer selects, all of those, and that of the read buffer. */
    uint8_t draw_buffers[COLOR_ATTACHMENTS], drawn_colors, read_color;
    bool initialized;
};

/* These five need no lock. 0 is the window's. */
struct framebuffer *framebuffer_obtain(struct context *context, GLuint name);
/* NULL for an enum that is no target. */
struct framebuffer *framebuffer_bound(const struct context *context, GLenum target);
void framebuffer_bind(struct context *context, GLenum target, GLuint name);
void framebuffer_set_draw_buffers(struct framebuffer *framebuffer, GLsizei count, const GLenum *points);
void framebuffer_set_read_buffer(struct framebuffer *framebuffer, GLenum point);

/* The framebuffer and the texture may be NULL. A `layer` below 0 stands for all. */
void framebuffer_attach(struct framebuffer *framebuffer, GLenum point, struct texture *texture, GLenum target,
                        GLint level, GLint layer);
/* Takes off one texture, or all for NULL. */
void framebuffer_detach(struct framebuffer *framebuffer, const struct texture *texture);
void framebuffers_delete(struct context *context, GLsizei count, const GLuint *names);
void framebuffer_free(void *framebuffer, void *unused);

#endif
