#include "shim/loader/modules.h"
#include "tracker/base/host.h"
#include "tracker/base/lock.h"
#include <errno.h>
#include <limits.h>
#include <sys/auxv.h>
#include <unistd.h>

static struct lock lock;
static struct module *modules; /* newest first; readers take no lock */
static uint64_t generation;
static uint32_t ahead_count;

uintptr_t module_value(const struct module *module, long tag)
{
    for (const ElfW(Dyn) *item = module->dynamic; item && item->d_tag != DT_NULL; item++)
        if (item->d_tag == tag)
            return item->d_un.d_val;
    return 0;
}

/* The loader relocates these, except in a read-only section. */
const void *module_table(const struct module *module, long tag)
{
    uintptr_t address = module_value(module, tag);
    return (const void *)(address && address < module->bias ? address + module->bias : address);
}

static const char *soname_of(const struct module *module)
{
    const char *strings = module_table(module, DT_STRTAB);
    return strings ? strings + module_value(module, DT_SONAME) : "";
}

static void read_notes(struct module *module, const ElfW(Phdr) * segment)
{
    const char *at = (const char *)(module->bias + segment->p_vaddr), *end = at + segment->p_memsz;
    size_t pad = segment->p_align == 8 ? 7 : 3;
    while (at + sizeof(ElfW(Nhdr)) <= end) {
        const ElfW(Nhdr) *note = (const void *)at;
        const char *value = at + ((sizeof *note + note->n_namesz + pad) & ~pad);
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
            note->n_descsz <= sizeof module->build_id)
            memcpy(module->build_id, value, module->build_id_size = note->n_descsz);
        module->is_go |= note->n_namesz == 4 && !memcmp(note + 1, "Go\0", 4);
        at = value + ((note->n_descsz + pad) & ~pad);
    }
}

static enum module_kind kind_of(const char *path, const char *soname)
{
    static const char *const drivers[] = {"_dri.so",  "libgallium", "libglapi",      "libnvidia-",
                                          "libGLX_",  "libEGL_",    "libGLdispatch", "libvulkan_",
                                          "libGL.so", "libGLX.so",  "libEGL.so",     "libOpenGL.so",
                                          "libGLESv", "libcuda.so", "libdrm"};
    const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path;
    if (!strcmp(soname, "libEGL.so") || !strcmp(soname, "libGLESv2.so"))
        return MODULE_LAYER;
    if (!strncmp(file, "libc.so", strlen("libc.so")) || !strncmp(file, "libasan.so", strlen("libasan.so")))
        return MODULE_LIBC;
    if (!strcmp(file, "ntdll.so"))
        return MODULE_WINE;
    for (size_t i = 0; i < COUNT_OF(drivers); i++)
        if (strstr(file, drivers[i]))
            return MODULE_DRIVER;
    return MODULE_OTHER;
}

static const char *absolute_path(const char *name)
{
    static char path[PATH_MAX];
    size_t length = 0;
    if (!*name && !getauxval(AT_BASE)) /* started as "ld.so PROGRAM" */
        name = program_invocation_name;
    if (!*name) {
        ssize_t size = readlink("/proc/self/exe", path, sizeof path - 1);
        length = size > 0 ? size : 0;
    } else if (*name != '/' && strchr(name, '/') && getcwd(path, sizeof path - 1)) {
        length = strlen(path);
        path[length++] = '/';
    }
    size_t rest = strnlen(name, PATH_MAX);
    char *copy = memcpy(host_alloc(length + rest + 1), path, length);
    memcpy(copy + length, name, rest);
    return copy;
}

struct walk {
    bool started, past_self;
    uint64_t generation;
    struct module *last;
};

static bool is_same(const struct module *module, const struct module *wanted, const char *name)
{
    if (module->begin != wanted->begin || module->end != wanted->end ||
        memcmp(module->build_id, wanted->build_id, sizeof module->build_id) != 0)
        return false;
    size_t length = strlen(name), known = strlen(module->path);
    return known >= length && !strcmp(module->path + known - length, name);
}

static struct module *find_known(const struct module *wanted, const char *name, const struct module *last)
{
    if (last && last->following && is_same(last->following, wanted, name))
        return last->following;
    struct module *module = modules;
    while (module && !is_same(module, wanted, name))
        module = module->next;
    return module;
}

static struct module read_segments(const struct dl_phdr_info *info)
{
    struct module found = {.bias = info->dlpi_addr, .begin = UINTPTR_MAX, .loaded = true};
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        uintptr_t begin = found.bias + segment->p_vaddr, end = begin + segment->p_memsz;
        if (segment->p_type == PT_LOAD) {
            found.begin = lesser(found.begin, begin);
            found.end = greater(found.end, end);
            if ((segment->p_flags & (PF_W | PF_X)) == PF_W)
                found.data = range_hull(found.data, (struct range){begin, end});
        } else if (segment->p_type == PT_GNU_RELRO) {
            found.relro = (struct range){begin, end};
        } else if (segment->p_type == PT_NOTE) {
            read_notes(&found, segment);
        } else if (segment->p_type == PT_DYNAMIC) {
            found.dynamic = (const void *)begin;
        }
    }
    return found;
}

static int visit(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct walk *walk = data;
    if (!walk->started) {
        /* Taken inside the loader's own lock, which a thread that faults may hold already. */
        if (info->dlpi_adds + info->dlpi_subs == __atomic_load_n(&generation, __ATOMIC_ACQUIRE) ||
            !lock_take(&lock))
            return 1;
        walk->started = true;
        walk->generation = info->dlpi_adds + info->dlpi_subs;
    }
    struct module found = read_segments(info);
    bool is_self = (uintptr_t)&lock - found.begin < found.end - found.begin;
    struct module *module = find_known(&found, info->dlpi_name, walk->last);
    if (!module) {
        found.id = modules ? modules->id + 1 : 1;
        found.path = absolute_path(info->dlpi_name);
        found.kind = is_self ? MODULE_SELF : kind_of(found.path, soname_of(&found));
        if (!is_self && !walk->past_self && found.kind != MODULE_LIBC)
            found.kind = MODULE_AHEAD;
        ahead_count += found.kind == MODULE_AHEAD && found.path[0] == '/';
        found.next = modules;
        module = memcpy(host_alloc(sizeof *module), &found, sizeof found);
        __atomic_store_n(&modules, module, __ATOMIC_RELEASE);
    }
    module->seen = walk->generation;
    module->tls_id = info->dlpi_tls_modid;
    if (walk->last)
        walk->last->following = module;
    walk->last = module;
    walk->past_self |= is_self;
    return 0;
}

bool modules_refresh(void)
{
    /* Stands for the loader's lock, which a signal handler could find half taken. */
    static __thread struct lock walking __attribute__((tls_model("initial-exec")));
    if (!lock_take(&walking))
        return false;
    int saved = errno;
    struct walk walk = {0};
    dl_iterate_phdr(visit, &walk);
    if (walk.started) {
        walk.last->following = NULL;
        for (struct module *module = modules; module; module = module->next) {
            module->loaded = module->seen == walk.generation;
            if (!module->loaded)
                module->inspected = false;
        }
        __atomic_store_n(&generation, walk.generation, __ATOMIC_RELEASE);
        lock_drop(&lock);
    }
    lock_drop(&walking);
    errno = saved;
    return walk.started;
}

bool modules_have_driver(void)
{
    const struct module *module = __atomic_load_n(&modules, __ATOMIC_ACQUIRE);
    while (module && !(module->loaded && module->kind == MODULE_DRIVER))
        module = module->next;
    return module;
}

bool host_has_compute_driver(void)
{
    modules_refresh();
    const struct module *module = __atomic_load_n(&modules, __ATOMIC_ACQUIRE);
    while (module && !strstr(module->path, "/libcuda.so") && !strstr(module->path, "/libamdhip64.so"))
        module = module->next;
    return module;
}

bool modules_first_preloaded(void)
{
    return ahead_count <= 1;
}

struct module *module_at(const void *address)
{
    struct module *found = NULL;
    for (struct module *module = __atomic_load_n(&modules, __ATOMIC_ACQUIRE); module; module = module->next) {
        if ((uintptr_t)address - module->begin >= module->end - module->begin)
            continue;
        if (module->loaded)
            return module;
        if (!found || module->seen > found->seen)
            found = module;
    }
    return found;
}

struct module *module_by_id(uint32_t id)
{
    struct module *module = __atomic_load_n(&modules, __ATOMIC_ACQUIRE);
    while (module && module->id != id)
        module = module->next;
    return module;
}

bool modules_hold_data(const void *address)
{
    const struct module *module = module_at(address);
    return module && module->loaded && (uintptr_t)address >= module->data.begin &&
           (uintptr_t)address < module->data.end;
}

void modules_after_fork(void)
{
    lock = (struct lock){0};
    for (struct module *module = modules; module; module = module->next)
        module->journalled = false;
}
