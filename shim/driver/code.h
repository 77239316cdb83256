/* A program's shaders as they were at its link, kept as the items that the compiler reads. These take the
 * group's lock themselves, and do nothing for a NULL context. */
#ifndef SHIM_DRIVER_CODE_H
#define SHIM_DRIVER_CODE_H

#include "shim/driver/compiler.h"

/* Before the link, which a query would wait for; afterwards the shaders are often detached at once. */
void code_link(struct context *context, GLuint program);
void code_link_sources(struct context *context, GLuint program, GLenum type, GLsizei count,
                       const GLchar *const *sources);
/* A binary is known again if this process got it from the driver. */
void code_note_binary(struct context *context, GLuint program, const void *binary, GLsizei room);
void code_link_binary(struct context *context, GLuint program, const void *binary, GLsizei size);
/* Before the deletion. */
void code_delete_program(struct context *context, GLuint program);

/* Before a shader gets new source: until it is compiled again, a link takes the old one. */
void code_replace_source(struct context *context, GLuint shader);
void code_set_module(struct context *context, GLuint shader, const void *module, size_t size);
void code_specialize(struct context *context, GLuint shader, const char *entry, GLuint count,
                     const GLuint *ids, const GLuint *values);
/* After it was compiled; or else detached or deleted. */
void code_forget_shader(struct context *context, GLuint shader, bool compiled);

/* These two take no lock. */
void code_add_label(const struct context *context, GLenum kind, GLuint name, struct blob **code);
bool code_is_spirv(const struct blob *code);

#endif
