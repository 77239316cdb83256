/* The build always optimizes this file: a stub passes on arguments that it knows nothing of, by tail calls.
 */
#include "shim/loader/unknown.h"
#include "shim/loader/entries.h"
#include "shim/loader/modules.h"
#include "shim/loader/unseen.h"
#include "shim/runtime/journal.h"

__asm__(".pushsection .rodata\n"
        ".hidden known_names, known_names_end\n"
        "known_names: .incbin \"shim/loader/known_names.txt\"\n"
        "known_names_end:\n"
        ".popsection");
extern const char known_names[] __attribute__((visibility("hidden")));
extern const char known_names_end[] __attribute__((visibility("hidden")));

static bool is_known(const char *name)
{
    const char *low = known_names, *high = known_names_end;
    while (low < high) {
        const char *line = low + (high - low) / 2;
        while (line > low && line[-1] != '\n')
            line--;
        const char *end = memchr(line, '\n', high - line);
        int order = strncmp(name, line, end - line) ?: name[end - line] != '\0';
        if (!order)
            return true;
        if (order < 0)
            high = line;
        else
            low = end + 1;
    }
    return false;
}

bool unknown_is_gl(const char *name)
{
    return name && name[0] == 'g' && name[1] == 'l' && name[2] >= 'A' && name[2] <= 'Z' && name[2] != 'X' &&
           !is_known(name + 2);
}

/* Every register that can hold an argument. What lies on the stack stays there. */
#ifdef __i386__
#define PARAMETERS void
#define ARGUMENTS
#else
#ifdef __x86_64__
#define INTEGERS(type) type a, type b, type c, type d, type e, type f
#else
#define INTEGERS(type) type a, type b, type c, type d, type e, type f, type g, type h
#endif
#define FLOATS(type) type s, type t, type u, type v, type w, type x, type y, type z
#define PARAMETERS INTEGERS(long), FLOATS(double)
#define ARGUMENTS INTEGERS(), FLOATS()
#endif

typedef long any_function(PARAMETERS);

enum { STUB_COUNT = 512 };

static struct function {
    any_function *target;
    const char *name;
    bool listed;
} functions[STUB_COUNT];

static __thread unsigned entered __attribute__((tls_model("initial-exec")));

/* Before the first context a call can do nothing. */
static OUT_OF_LINE void note_call(struct function *function, const void *pc)
{
    if (journal_is_open() && !__atomic_exchange_n(&function->listed, true, __ATOMIC_RELAXED))
        unseen_list(UNCHECKED_UNKNOWN_ENTRY_POINT, function->name, pc);
}

static OUT_OF_LINE long call_entered(PARAMETERS)
{
    struct function *function = &functions[entered];
    if (!__atomic_load_n(&function->listed, __ATOMIC_RELAXED))
        note_call(function, __builtin_return_address(0));
    TAIL_CALL return function->target(ARGUMENTS);
}

// clang-format off
#define EACH_8(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define EACH_64(X, n) EACH_8(X, n##0) EACH_8(X, n##1) EACH_8(X, n##2) EACH_8(X, n##3) \
                      EACH_8(X, n##4) EACH_8(X, n##5) EACH_8(X, n##6) EACH_8(X, n##7)
#define EACH_STUB(X) EACH_64(X, 00) EACH_64(X, 01) EACH_64(X, 02) EACH_64(X, 03) \
                     EACH_64(X, 04) EACH_64(X, 05) EACH_64(X, 06) EACH_64(X, 07)
#define DEFINE(octal) static long stub_##octal(PARAMETERS) \
    { entered = octal; TAIL_CALL return call_entered(ARGUMENTS); }
#define NAME(octal) stub_##octal,
EACH_STUB(DEFINE)
static any_function *const stubs[STUB_COUNT] = {EACH_STUB(NAME)};
// clang-format on

void *unknown_substitute(const char *name, void *found, const void *caller)
{
    if (!found || !unknown_is_gl(name))
        return found;
    modules_refresh();
    const struct module *owner = module_at(found), *asker = module_at(caller);
    if ((owner && owner->kind != MODULE_DRIVER) || (asker && asker->kind == MODULE_DRIVER))
        return found;
    size_t length = strnlen(name, HOST_SMALL - 1);
    char *copy = memcpy(host_alloc(length + 1), name, length);
    for (size_t i = 0; i < STUB_COUNT; i++) {
        const char *taken = NULL;
        if (!__atomic_compare_exchange_n(&functions[i].name, &taken, copy, false, __ATOMIC_ACQ_REL,
                                         __ATOMIC_ACQUIRE)) {
            if ((void *)__atomic_load_n(&functions[i].target, __ATOMIC_RELAXED) != found ||
                strcmp(taken, name) != 0)
                continue;
            host_free(copy, length + 1);
        }
        __atomic_store_n(&functions[i].target, (any_function *)found, __ATOMIC_RELAXED);
        return (void *)stubs[i];
    }
    host_free(copy, length + 1);
    unseen_list(UNCHECKED_UNKNOWN_ENTRY_POINT, name, caller); /* with no stub, its calls cannot be seen */
    return found;
}
