/* The program and its libraries, present and past. An entry never moves or goes away. Any thread may call
 * these, and so may the fault handler. */
#ifndef SHIM_LOADER_MODULES_H
#define SHIM_LOADER_MODULES_H

#include "tracker/base/base.h"
#include <link.h>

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
    bool is_go;
    bool journalled;
    bool inspected; /* by bindings.c, since it was last loaded */
    uintptr_t bias, begin, end;
    struct range data;  /* its writable segments that hold no code */
    struct range relro; /* the part that the loader makes read-only again */
    const ElfW(Dyn) * dynamic;
    size_t tls_id;
    uint64_t seen;
    const char *path;
    uint32_t build_id_size;
    uint8_t build_id[32];
    struct module *next;
    struct module *following; /* the next that is loaded, in the loader's order */
};

/* Catches up with the loader. Returns whether anything had changed. */
bool modules_refresh(void);
bool modules_have_driver(void);
/* Whether no other library stands between the program and glsan. */
bool modules_first_preloaded(void);
/* The loaded module that holds an address, or else the last that did, or NULL. */
struct module *module_at(const void *address);
struct module *module_by_id(uint32_t id);
/* Whether the address is a variable's. */
bool modules_hold_data(const void *address);
/* An item of a loaded module's dynamic section, or 0; the second is for those that are addresses. */
uintptr_t module_value(const struct module *module, long tag);
const void *module_table(const struct module *module, long tag);
void modules_after_fork(void);

#endif
