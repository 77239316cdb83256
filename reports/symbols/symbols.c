#include "reports/symbols/symbols.h"
#include "reports/launch/support.h"
#include "reports/symbols/sources.h"
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <libiberty/demangle.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_NAME = 1024, MAX_INLINING = 32, MAX_NESTING = 64 };

/* libdw searches symbols and scopes linearly for each address, and finds no unit in clang's output, which
 * has no .debug_aranges. So symbols, units and functions each get a sorted index of spans. */
struct span {
    uint64_t low, high;
    const char *symbol;
    struct unit *unit;
    Dwarf_Die function;
};

struct spans {
    struct span *items;
    size_t count;
};

struct unit {
    Dwarf_Die lines, tree; /* these differ with -gsplit-dwarf */
    bool indexed;
    struct spans functions;
    struct unit *next;
};

struct place {
    uint64_t address;
    struct location *items;
    size_t count;
    UT_hash_handle hh;
};

struct module {
    char *key, *path;
    char build_id[2 * sizeof((struct module_record *)0)->build_id + 1];
    bool loaded;
    Dwfl *session;
    struct stat opened;
    uint64_t dwarf_shift; /* an ELF address plus this is a DWARF address */
    struct unit *unit_list;
    struct spans symbols, units;
    struct place *places;
    UT_hash_handle hh;
};

static struct module *modules;

static void spans_add(struct spans *spans, struct span span)
{
    spans->items = array_grow(spans->items, spans->count, sizeof span);
    spans->items[spans->count++] = span;
}

static void spans_add_die(struct spans *spans, Dwarf_Die *die, struct span span)
{
    Dwarf_Addr base;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &span.low, &span.high)) > 0;)
        if (span.low && span.low < span.high) /* the linker moves discarded code to address 0 */
            spans_add(spans, span);
}

static int span_compare(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    return (a->low > b->low) - (a->low < b->low);
}

static void spans_sort(struct spans *spans)
{
    if (spans->count)
        qsort(spans->items, spans->count, sizeof *spans->items, span_compare);
}

static int span_compare_address(const void *key, const void *item)
{
    const struct span *span = item;
    uint64_t address = *(const uint64_t *)key;
    return (address >= span->high) - (address < span->low);
}

static struct span *spans_find(const struct spans *spans, uint64_t address)
{
    if (!spans->count)
        return NULL;
    return bsearch(&address, spans->items, spans->count, sizeof *spans->items, span_compare_address);
}

static void hex_write(char *hex, const unsigned char *bytes, size_t count)
{
    *hex = '\0';
    for (size_t i = 0; i < count; i++)
        snprintf(hex + 2 * i, 3, "%02x", bytes[i]);
}

struct module *module_get(const struct module_record *record)
{
    struct module *module, wanted = {0};
    hex_write(wanted.build_id, record->build_id, record->build_id_size);
    wanted.key = string_format("%s %s", wanted.build_id, record->path);
    HASH_FIND_STR(modules, wanted.key, module);
    if (module) {
        free(wanted.key);
        return module;
    }
    module = memory_zeroed(sizeof *module);
    *module = wanted;
    module->path = string_copy(record->path);
    HASH_ADD_KEYPTR(hh, modules, module->key, strlen(module->key), module);
    return module;
}

static bool module_is_same_build(const struct module *module, Dwfl_Module *file)
{
    const unsigned char *bytes = NULL;
    GElf_Addr address;
    char found[sizeof module->build_id];
    int size = dwfl_module_build_id(file, &bytes, &address);
    size_t count = size > 0 ? (size_t)size : 0;
    hex_write(found, bytes, count < sizeof found / 2 ? count : sizeof found / 2);
    return !*module->build_id || strcmp(found, module->build_id) == 0;
}

/* A file that was rebuilt since the process loaded it would name the wrong lines. */
static Dwfl_Module *module_open(struct module *module, const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = dwfl_standard_find_debuginfo};
    int fd = file_open_regular(AT_FDCWD, path);
    if (fd < 0)
        return NULL;
    fstat(fd, &module->opened);
    Dwfl *session = memory_check(dwfl_begin(&callbacks));
    Dwfl_Module *file = dwfl_report_elf(session, path, path, fd, 0, true);
    if (!file)
        close(fd);
    dwfl_report_end(session, NULL, NULL);
    if (!file || !module_is_same_build(module, file)) {
        dwfl_end(session);
        return NULL;
    }
    module->session = session;
    return file;
}

static void module_index_symbols(struct module *module, Dwfl_Module *file)
{
    int count = dwfl_module_getsymtab(file);
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(file, i, &symbol, &address, NULL, NULL, NULL);
        if (name && *name && symbol.st_size && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
            spans_add(&module->symbols,
                      (struct span){.low = address, .high = address + symbol.st_size, .symbol = name});
    }
    spans_sort(&module->symbols);
}

static void module_index_units(struct module *module, Dwfl_Module *file)
{
    Dwarf_Addr bias = 0;
    Dwarf *dwarf = dwfl_module_getdwarf(file, &bias);
    Dwarf_CU *cursor = NULL;
    Dwarf_Die die, split;
    uint8_t type;
    module->dwarf_shift = -bias;
    while (dwarf && dwarf_get_units(dwarf, cursor, &cursor, NULL, &type, &die, &split) == 0) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        struct unit *unit = memory_zeroed(sizeof *unit);
        *unit = (struct unit){.lines = die, .tree = split.addr ? split : die, .next = module->unit_list};
        module->unit_list = unit;
        spans_add_die(&module->units, &die, (struct span){.unit = unit});
    }
    spans_sort(&module->units);
}

static void module_load(struct module *module)
{
    module->loaded = true;
    Dwfl_Module *file = module_open(module, module->path);
    if (!file && *module->build_id) {
        char *path =
            string_format("/usr/lib/debug/.build-id/%.2s/%s.debug", module->build_id, module->build_id + 2);
        file = module_open(module, path);
        free(path);
    }
    if (file) {
        module_index_symbols(module, file);
        module_index_units(module, file);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_NESTING */
static void unit_index(struct unit *unit, Dwarf_Die *parent, int depth)
{
    Dwarf_Die die;
    if (depth > MAX_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        if (dwarf_tag(&die) == DW_TAG_subprogram)
            spans_add_die(&unit->functions, &die, (struct span){.function = die});
        unit_index(unit, &die, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

/* Fills `chain` with the function at `address` and then the calls inlined into it, outermost first. */
static size_t unit_find_calls(struct unit *unit, uint64_t address, Dwarf_Die chain[MAX_INLINING])
{
    if (!unit->indexed) {
        unit->indexed = true;
        unit_index(unit, &unit->tree, 0);
        spans_sort(&unit->functions);
    }
    const struct span *span = spans_find(&unit->functions, address);
    if (!span)
        return 0;
    size_t count = 0;
    Dwarf_Die die = chain[count++] = span->function;
    for (int status = dwarf_child(&die, &die); status == 0 && count < MAX_INLINING;) {
        if (dwarf_haspc(&die, address) <= 0) {
            status = dwarf_siblingof(&die, &die);
            continue;
        }
        if (dwarf_tag(&die) == DW_TAG_inlined_subroutine)
            chain[count++] = die;
        status = dwarf_child(&die, &die);
    }
    return count;
}

/* Drops suffixes such as ".constprop.0" and "@GLIBC_2.2.5", which change from build to build. */
static char *symbol_readable(const char *symbol)
{
    char *bare = string_format("%.*s", (int)strcspn(symbol + 1, ".@") + 1, symbol);
    char *demangled = cplus_demangle(bare, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);
    char *name = memory_check(strndup(demangled ? demangled : bare, MAX_NAME));
    free(demangled);
    free(bare);
    return name;
}

static const char *die_string(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static unsigned die_number(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? (unsigned)value : 0;
}

/* gcc gives C++ functions of internal linkage no mangled name, so their scopes are spelled out here. */
static char *die_qualify(Dwarf_Die die, const char *name)
{
    Dwarf_Attribute attribute;
    for (int hops = 0; hops < MAX_NESTING; hops++)
        if (!dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &attribute), &die) &&
            !dwarf_formref_die(dwarf_attr(&die, DW_AT_specification, &attribute), &die))
            break;
    Dwarf_Die *scopes = NULL;
    int count = dwarf_getscopes_die(&die, &scopes);
    char *qualified = string_copy(name);
    for (int i = 1; i < count - 1; i++) {
        const char *scope = dwarf_diename(&scopes[i]);
        if (!scope && dwarf_tag(&scopes[i]) == DW_TAG_namespace)
            scope = "(anonymous namespace)";
        if (!scope)
            continue;
        char *inner = qualified;
        qualified = string_format("%s::%s", scope, inner);
        free(inner);
    }
    free(scopes);
    return qualified;
}

/* `symbol` is the symbol table's name for the same code, or NULL. */
static char *die_function_name(Dwarf_Die *die, struct unit *unit, const char *symbol)
{
    const char *mangled = die_string(die, DW_AT_linkage_name), *name = die_string(die, DW_AT_name);
    if (!mangled)
        mangled = die_string(die, DW_AT_MIPS_linkage_name);
    if (!mangled || *mangled != '_')
        mangled = symbol;
    if (mangled && *mangled && (!name || strncmp(mangled, "_Z", 2) == 0 || strncmp(mangled, "_R", 2) == 0))
        return symbol_readable(mangled);
    if (!name)
        return NULL;
    int language = dwarf_srclang(&unit->tree);
    bool scoped = language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_11 ||
                  language == DW_LANG_C_plus_plus_14;
    return scoped && !symbol ? die_qualify(*die, name) : memory_check(strndup(name, MAX_NAME));
}

static void location_set_file(struct location *location, struct unit *unit, const char *path)
{
    location->file = path ? source_name(die_string(&unit->lines, DW_AT_comp_dir), path) : NULL;
}

static void location_set_line(struct location *location, struct unit *unit, uint64_t address)
{
    Dwarf_Line *line = dwarf_getsrc_die(&unit->lines, address);
    int number = 0, column = 0;
    if (!line)
        return;
    dwarf_lineno(line, &number);
    dwarf_linecol(line, &column);
    location_set_file(location, unit, dwarf_linesrc(line, NULL, NULL));
    location->line = (unsigned)number;
    location->column = (unsigned)column;
}

/* Moves `location` to where the inlined `call` was made. */
static void location_set_caller(struct location *location, struct unit *unit, Dwarf_Die *call)
{
    Dwarf_Files *files;
    const char *path = NULL;
    if (dwarf_getsrcfiles(&unit->lines, &files, NULL) == 0)
        path = dwarf_filesrc(files, die_number(call, DW_AT_call_file), NULL, NULL);
    location_set_file(location, unit, path);
    location->line = die_number(call, DW_AT_call_line);
    location->column = die_number(call, DW_AT_call_column);
}

static void place_resolve(struct place *place, struct module *module)
{
    uint64_t address = place->address + module->dwarf_shift;
    const struct span *symbol_span = spans_find(&module->symbols, place->address);
    const struct span *unit_span = spans_find(&module->units, address);
    const char *symbol = symbol_span ? symbol_span->symbol : NULL;
    struct unit *unit = unit_span ? unit_span->unit : NULL;
    struct location location = {
        .module = basename(module->path), .module_path = module->path, .offset = place->address};
    Dwarf_Die chain[MAX_INLINING];
    size_t depth = 0;
    if (unit) {
        depth = unit_find_calls(unit, address, chain);
        location_set_line(&location, unit, address);
    }
    place->items = memory_zeroed((depth ? depth : 1) * sizeof location);
    if (!depth) {
        location.function = symbol ? symbol_readable(symbol) : NULL;
        place->items[place->count++] = location;
    }
    while (depth--) {
        location.function = die_function_name(&chain[depth], unit, depth ? NULL : symbol);
        location.inlined = depth > 0;
        place->items[place->count++] = location;
        if (depth)
            location_set_caller(&location, unit, &chain[depth]);
    }
    for (size_t i = 0; i < place->count; i++)
        place->items[i].system = location_is_system(&place->items[i]);
}

/* libdw maps the file, so copying a new build over it, as hot reloading does, would give wrong lines or
 * SIGBUS. */
static bool module_was_overwritten(const struct module *module)
{
    struct stat now;
    const struct stat *then = &module->opened;
    return stat(module->path, &now) == 0 && now.st_dev == then->st_dev && now.st_ino == then->st_ino &&
           (now.st_size != then->st_size || memcmp(&now.st_mtim, &then->st_mtim, sizeof now.st_mtim) != 0);
}

struct locations module_locate(struct module *module, uint64_t address)
{
    static const struct module_record nowhere;
    if (!module)
        module = module_get(&nowhere);
    struct place *place;
    HASH_FIND(hh, module->places, &address, sizeof address, place);
    if (!place) {
        if (!module->loaded)
            module_load(module);
        else if (module_was_overwritten(module))
            module->symbols.count = module->units.count = 0;
        place = memory_zeroed(sizeof *place);
        place->address = address;
        place_resolve(place, module);
        HASH_ADD(hh, module->places, address, sizeof address, place);
    }
    return (struct locations){place->items, place->count};
}

static void place_free(struct place *place)
{
    for (size_t i = 0; i < place->count; i++)
        free((char *)place->items[i].function);
    free(place->items);
    free(place);
}

static void module_free(struct module *module)
{
    TABLE_FREE(module->places, place_free);
    for (struct unit *unit = module->unit_list, *next; unit; unit = next) {
        next = unit->next;
        free(unit->functions.items);
        free(unit);
    }
    free(module->symbols.items);
    free(module->units.items);
    dwfl_end(module->session);
    free(module->key);
    free(module->path);
    free(module);
}

void symbols_clear(void)
{
    TABLE_FREE(modules, module_free);
    sources_clear();
}
