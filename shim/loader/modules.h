/* The program and its libraries, present and past. An entry never moves or goes away. Any thread may call
 * these, and so may the fault handler. */
#ifndef SHIM_LOADER_MODULES_H
#define SHIM_LOADER_MODULES_H

#include "tracker/base/base.h"

enum module_kind {
    MODULE_OTHER,
    MODULE_AHEAD, /* the program, or a library that is preloaded before glsan */
    MODULE_SELF,
    MODULE_LIBC,
    MODULE_DRIVER, /* a GL driver or its loader */
    MODULE_WINE,   /* where Windows code calls in; its unwind tables lead nowhere */
    MODULE_LAYER,  /* GL on top of the system's GL, such as ANGLE */
};

struct module {
    uint32_t id; /* from 1, which is the program */
    enum module_kind kind;
    bool loaded;
    bool journalled;
    uintptr_t bias, begin, end;
    uint64_t seen;
    const char *path;
    uint32_t build_id_size;
    uint8_t build_id[32];
    struct module *next;
};

/* Catches up with the loader. Returns whether anything had changed. */
bool modules_refresh(void);
bool modules_in_use(void);
/* Whether no other library stands between the program and glsan. */
bool modules_first_preloaded(void);
/* The loaded module that holds an address, or else the last that did, or NULL. */
struct module *module_at(const void *address);
struct module *module_by_id(uint32_t id);
void modules_after_fork(void);

#endif
