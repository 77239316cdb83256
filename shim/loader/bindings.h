/* Corrects what the loader has bound, before a library's constructors run:
 *
 * - A variable that bears the name of a hooked function, as in a hand-written GL loader, was bound to glsan's
 *   export. It gets the definition that it would have had without glsan.
 * - A library that was opened with RTLD_DEEPBIND was bound straight to GL and libc. It gets the hooks.
 * - A GL function that glsan does not know was bound straight to the driver. It gets a stub (unknown.h).
 *
 * The start-up code of each library calls __gmon_start__ if anyone defines it, and glsan does. Any thread may
 * call these, but no signal handler. */
#ifndef SHIM_LOADER_BINDINGS_H
#define SHIM_LOADER_BINDINGS_H

#include <stdbool.h>

/* This thread is about to open a library. */
void bindings_expect(bool deep);
/* For libraries that lack that start-up code, or where a program built with -pg has taken the name. */
void bindings_catch_up(void);

#endif
