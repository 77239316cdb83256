/* Headless GL programs that come in twins. `twins NAME ok` is correct, `twins NAME bug` differs from it
 * by one mistake, `twins` alone lists the cases, and `twins driver` names the driver that they run on.
 * judge.py runs them and judges glsan's reports.
 *
 * A case starts with a context current. Any thread may call these functions; those that call GL need a
 * current context. A failure ends the process. */
#ifndef TWINS_HARNESS_H
#define TWINS_HARNESS_H

#define GL_GLEXT_PROTOTYPES
#define EGL_EGLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <GL/glext.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

enum context_kind { CORE, COMPAT, GLES, NO_ERROR, ROBUST };

/* A case with neither `rule` nor `lists` is judged by a test of its own. */
struct twin {
    const char *name, *file;
    void (*run)(bool bug);
    void (*early)(void); /* runs before any library's constructor */
    const char *rule;    /* what the buggy twin must report; "a|b" accepts either */
    const char *writer;  /* a function that the access stack must contain */
    const char *lists;   /* the unchecked reason that the buggy twin, and only it, must list */
    const char *gaps;    /* unchecked reasons that either twin may list, as "a|b" */
    const char *options; /* glsan's options, and NAME=VALUE for the environment */
    enum context_kind context;
    int variant; /* tells apart the cases that share `run` */
    int status;  /* the exit status of both twins, where they do not return from main */
    bool faults; /* the correct twin may take traps */
    bool mock;   /* runs with mock_driver.c between glsan and the driver */
};
extern const struct twin *twin; /* the running case */
extern bool low_edge;           /* `twins NAME bug-low`: see PROVOKE */

#define VARIANT(id, function, ...)                                                                      \
    static const struct twin twin_##id = {.name = #id, .file = __FILE__, .run = function, __VA_ARGS__}; \
    static const struct twin *const entry_##id __attribute__((used, section("twins"))) = &twin_##id

#define TWIN(id, ...)             \
    static void id(bool bug);     \
    VARIANT(id, id, __VA_ARGS__); \
    static void id(bool bug __attribute__((unused)))

#define RACE .rule = "write-in-flight"
#define TRAPPED_RACE RACE, .writer = "scribble"
#define MAYBE_RACE .rule = "write-maybe-in-flight"
#define EARLY_READ .rule = "read-before-complete"

/* A field of each finding must match a regular expression: "offset", "buffer.label", "stacks.fence" (the
 * functions, joined by spaces). "findings" is their number, "groups" that of their causes, and "occurrences"
 * the sum of their counts. "coverage.NAME" holds for both twins. */
__attribute__((format(printf, 2, 3))) void expect(const char *field, const char *pattern, ...);
void expect_bytes(size_t offset, size_t length);

__attribute__((noreturn)) void fail(const char *what);
#define require(condition) ((condition) ? (void)0 : fail(#condition))
void require_gl_error(GLenum expected);

/* Each of these skips the case on a driver that does not qualify. */
__attribute__((noreturn)) void skip(const char *why);
void need_extension(const char *name);
void need_software_driver(void);
/* Installs a seccomp filter, or skips the case where the kernel refuses. */
struct sock_filter;
void need_filter(struct sock_filter *steps, size_t count);

/* The entry point `name`, with the type of `model`. */
#define LOOKUP(model, name) ((__typeof__(&model))eglGetProcAddress(name))
#define EXT(extension, function) (need_extension(#extension), LOOKUP(function, #function))
#define EXT_DSA(function) EXT(GL_EXT_direct_state_access, function)

extern EGLDisplay display;
EGLContext context_create(EGLContext share);
void context_switch(EGLContext context);
void context_enter(EGLContext context); /* the first switch to a context: also sets up its state */
EGLSurface surface_attach(void);        /* gives the current context something to swap */

/* Shaders add what they read to the checksum, which is printed when the case returns. */
enum { CHECKSUM_BINDING = 7 };
void checksum_add(uint32_t value);

void run_in_thread(void *(*function)(void *), void *argument);
__attribute__((noreturn)) void exec_twin(const char *name, bool bug);

#endif
