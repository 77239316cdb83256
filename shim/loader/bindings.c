#include "shim/loader/bindings.h"
#include "shim/loader/entries.h"
#include "shim/loader/modules.h"
#include "shim/loader/unknown.h"
#include "shim/loader/unseen.h"
#include "shim/traps/kernel.h"
#include <dlfcn.h>
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __LP64__
typedef Elf64_Rela relocation;
#define RELOCATION_SYMBOL ELF64_R_SYM
#define RELOCATION_TYPE ELF64_R_TYPE
enum { TAG_TABLE = DT_RELA, TAG_SIZE = DT_RELASZ, TAG_RELATIVE_COUNT = DT_RELACOUNT };
#else
typedef Elf32_Rel relocation;
#define RELOCATION_SYMBOL ELF32_R_SYM
#define RELOCATION_TYPE ELF32_R_TYPE
enum { TAG_TABLE = DT_REL, TAG_SIZE = DT_RELSZ, TAG_RELATIVE_COUNT = DT_RELCOUNT };
#endif

#if defined __x86_64__
enum { TYPE_CALL = R_X86_64_JUMP_SLOT, TYPE_COPY = R_X86_64_COPY, TYPE_TLS_MODULE = R_X86_64_DTPMOD64 };
#elif defined __i386__
enum { TYPE_CALL = R_386_JMP_SLOT, TYPE_COPY = R_386_COPY, TYPE_TLS_MODULE = R_386_TLS_DTPMOD32 };
#else
enum { TYPE_CALL = R_AARCH64_JUMP_SLOT, TYPE_COPY = R_AARCH64_COPY, TYPE_TLS_MODULE = R_AARCH64_TLS_DTPMOD };
#endif

/* The libraries that the start of the process, or one dlopen, has loaded. */
struct load {
    const struct module *root, *self;
    bool deep, late;
    void *handle; /* the root's, once it has been needed */
};

struct binding {
    const struct module *module;
    const ElfW(Sym) * symbol;
    const char *name;
    unsigned type;
    uintptr_t *slot;
};

static __thread bool expects_deep __attribute__((tls_model("initial-exec")));

void bindings_expect(bool deep)
{
    bindings_catch_up();
    expects_deep = deep;
}

static bool is_within(const struct module *module, uintptr_t address)
{
    return address - module->begin < module->end - module->begin;
}

static bool overwrite(const struct binding *binding, const void *bytes, size_t size)
{
    const struct module *module = binding->module;
    uintptr_t page_mask = -(uintptr_t)getpagesize(), at = (uintptr_t)binding->slot, page = at & page_mask;
    bool read_only = at >= (module->relro.begin & page_mask) && at < (module->relro.end & page_mask);
    if (!range_contains(module->data, (struct range){at, at + size}) ||
        (read_only && mprotect((void *)page, at + size - page, PROT_READ | PROT_WRITE)))
        return false;
    memcpy(binding->slot, bytes, size);
    if (read_only)
        mprotect((void *)page, at + size - page, PROT_READ);
    return true;
}

static bool rebind(const struct binding *binding, uintptr_t value)
{
    return overwrite(binding, &value, sizeof value);
}

/* The hook of that name, or 0. Those that are not in the tables have no body of the usual kind. */
static uintptr_t find_export(const char *name)
{
    static const char *const others[] = {"dlopen", "dlsym", "execl", "execle", "execlp"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (!strcmp(name, others[i]))
            return (uintptr_t)real_dlsym(RTLD_DEFAULT, name);
    const struct entry *entry = entry_find(name) ?: entry_find_system(name);
    return entry ? (uintptr_t)entry->hook : 0;
}

/* In the scope that dlopen has added; the program's is the global one. Asking dlopen for the handle could
 * run the constructors. */
static void *find_local(struct load *load, const char *name)
{
    if (!load->handle && load->root->id != 1)
        dladdr1(load->root->dynamic, &(Dl_info){0}, &load->handle, RTLD_DL_LINKMAP);
    return load->handle ? real_dlsym(load->handle, name) : NULL;
}

static void restore_variable(struct load *load, const struct binding *binding)
{
    uintptr_t hook = find_export(binding->name);
    const void *variable = real_dlsym(RTLD_NEXT, binding->name) ?: find_local(load, binding->name);
    bool is_object = ELF64_ST_TYPE(binding->symbol->st_info) == STT_OBJECT;
    if (hook && variable && (is_object || modules_hold_data(variable)))
        rebind(binding, *binding->slot - hook + (uintptr_t)variable);
}

/* The program keeps its own copy of a library's variable, and the loader filled that with a hook's code. */
static void restore_copy(const struct binding *binding)
{
    const void *hook = (const void *)find_export(binding->name);
    size_t size = binding->symbol->st_size;
    if (!hook || memcmp(binding->slot, hook, lesser(size, sizeof(int))) != 0)
        return;
    const void *variable = real_dlsym(RTLD_NEXT, binding->name);
    if (variable)
        overwrite(binding, variable, size);
}

/* Such a variable is found by two words: its module, and its offset there. */
static void restore_thread_variable(const struct load *load, const struct binding *binding)
{
    const uintptr_t own[] = {binding->module->tls_id, binding->symbol->st_value};
    if (binding->type == TYPE_TLS_MODULE && *binding->slot == load->self->tls_id &&
        binding->symbol->st_shndx != SHN_UNDEF)
        overwrite(binding, own, sizeof own);
}

/* A hook of libc's serves only if it leads to the very function that the library would have called. */
static void hook_system_call(struct load *load, const struct binding *binding)
{
    uintptr_t hook = find_export(binding->name);
    const void *found = hook ? find_local(load, binding->name) : NULL;
    if (found && (found == real_dlsym(RTLD_NEXT, binding->name) || !strcmp(binding->name, "dlsym")))
        rebind(binding, hook);
}

/* Returns false if calls may go, or have gone, past the hook. */
static bool hook_gl_call(struct load *load, const struct binding *binding, struct entry *entry)
{
    void *found = find_local(load, binding->name);
    const struct module *owner = module_at(found);
    if (!owner || owner->kind != MODULE_DRIVER)
        return true;
    return rebind(binding, (uintptr_t)entry_substitute(entry, found, binding->slot)) &&
           !(load->late && module_value(binding->module, DT_INIT_ARRAYSZ));
}

static bool stub_unknown_call(struct load *load, const struct binding *binding)
{
    void *global = real_dlsym(RTLD_NEXT, binding->name), *local = find_local(load, binding->name);
    void *found = load->deep ? local ?: global : global ?: local;
    void *stub = module_at(found) ? unknown_substitute(binding->name, found, binding->slot) : found;
    /* The program, or a library ahead of glsan, may define the name itself. */
    if (stub == found || (!load->deep && (real_dlsym(RTLD_DEFAULT, binding->name) ?: found) != found))
        return true;
    return rebind(binding, (uintptr_t)stub);
}

static bool correct(struct load *load, const struct binding *binding)
{
    unsigned kind = ELF64_ST_TYPE(binding->symbol->st_info);
    uintptr_t bound;
    if (binding->type == TYPE_COPY) {
        restore_copy(binding);
    } else if (kind == STT_TLS) {
        restore_thread_variable(load, binding);
    } else if (kind == STT_OBJECT || (kind == STT_NOTYPE && !load->deep && binding->type != TYPE_CALL &&
                                      entry_find(binding->name))) {
        memcpy(&bound, binding->slot, sizeof bound);
        if (is_within(load->self, bound))
            restore_variable(load, binding);
    } else if (binding->symbol->st_shndx == SHN_UNDEF && unknown_is_gl(binding->name)) {
        return stub_unknown_call(load, binding);
    } else if (load->deep && binding->symbol->st_shndx == SHN_UNDEF) {
        struct entry *entry = entry_find(binding->name);
        if (entry)
            return hook_gl_call(load, binding, entry);
        hook_system_call(load, binding);
    }
    return true;
}

static bool correct_table(struct load *load, const struct module *module, const relocation *table,
                          size_t first, size_t size)
{
    const ElfW(Sym) *symbols = module_table(module, DT_SYMTAB);
    const char *strings = module_table(module, DT_STRTAB);
    bool whole = true;
    for (size_t i = first; table && i < size / sizeof *table; i++) {
        const ElfW(Sym) *symbol = &symbols[RELOCATION_SYMBOL(table[i].r_info)];
        if (symbol != symbols)
            whole &= correct(load, &(struct binding){module, symbol, strings + symbol->st_name,
                                                     RELOCATION_TYPE(table[i].r_info),
                                                     (uintptr_t *)(module->bias + table[i].r_offset)});
    }
    return whole;
}

static void correct_module(struct load *load, const struct module *module)
{
    if (module->kind != MODULE_OTHER && module->kind != MODULE_AHEAD)
        return;
    bool whole = correct_table(load, module, module_table(module, TAG_TABLE),
                               module_value(module, TAG_RELATIVE_COUNT), module_value(module, TAG_SIZE));
    whole &=
        correct_table(load, module, module_table(module, DT_JMPREL), 0, module_value(module, DT_PLTRELSZ));
    if (!whole)
        unseen_list(UNCHECKED_BYPASSED, module->path, NULL);
}

static void correct_load(struct load *load, struct module *module, const struct module *last)
{
    for (; module; module = module == last ? NULL : module->following)
        if (module->loaded && !__atomic_exchange_n(&module->inspected, true, __ATOMIC_RELAXED))
            correct_module(load, module);
    dlerror();
}

static void inspect(bool late)
{
    int saved = errno;
    modules_refresh();
    struct module *root = module_by_id(1), *last = NULL;
    while (root && root->inspected)
        root = root->following;
    for (struct module *module = root; module; module = module->following) {
        if (module->is_go || strstr(module->path, "/liburing")) /* their system calls pass by the C library */
            kernel_stand_down();
        last = module;
    }
    if (root) {
        struct load load = {root, module_at(__func__), expects_deep, late, NULL};
        expects_deep = false;
        /* Another thread may be in the middle of loading them: this waits for it. */
        if (!late || dladdr(root->dynamic, &(Dl_info){0}))
            correct_load(&load, root, last);
    }
    errno = saved;
}

// NOLINTNEXTLINE(bugprone-reserved-identifier): the C library's start-up code chooses the name
__attribute__((visibility("default"))) void __gmon_start__(void)
{
    inspect(false);
}

void bindings_catch_up(void)
{
    inspect(true);
}
