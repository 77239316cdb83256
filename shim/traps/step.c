#include "shim/traps/step.h"
#include "shim/runtime/sandbox.h"
#include "shim/traps/instruction.h"
#include "shim/traps/signals.h"
#include <signal.h>
#include <ucontext.h>

enum { WIDEST_STORE = 64 };

static __thread struct {
    size_t count, noted;
    uint64_t mask; /* the program's */
    const uint8_t *pc;
    struct stepped_access accesses[MAX_STEPPED];
    uint8_t before[MAX_STEPPED][WIDEST_STORE];
} step __attribute__((tls_model("initial-exec")));

static bool forbidden;

bool step_forbid(void)
{
    return !__atomic_exchange_n(&forbidden, true, __ATOMIC_RELAXED);
}

bool step_is_on(void)
{
    return step.count;
}

static size_t to_page_end(const uint8_t *address)
{
    return host_page_size - (uintptr_t)address % host_page_size;
}

/* Not by memcpy, which AddressSanitizer would judge. */
void step_note_bytes(void)
{
    for (; step.noted < step.count; step.noted++) {
        const volatile uint8_t *bytes = step.accesses[step.noted].address;
        for (size_t i = 0; i < lesser(WIDEST_STORE, to_page_end((const uint8_t *)bytes)); i++)
            step.before[step.noted][i] = bytes[i];
    }
}

#if defined(__x86_64__) || defined(__i386__)

#ifdef __x86_64__
enum { PC = REG_RIP, COUNT = REG_RCX, SOURCE = REG_RSI, TARGET = REG_RDI, VALUE = REG_RAX };
#else
enum { PC = REG_EIP, COUNT = REG_ECX, SOURCE = REG_ESI, TARGET = REG_EDI, VALUE = REG_EAX };
#endif
enum { DIRECTION_FLAG = 1 << 10 };

bool host_can_step(void)
{
    return !sandbox_may_be_traced() && !__atomic_load_n(&forbidden, __ATOMIC_RELAXED);
}

bool step_begin(void *machine, const struct stepped_access *access)
{
    ucontext_t *context = machine;
    greg_t *registers = context->uc_mcontext.gregs;
    if (step.count == MAX_STEPPED)
        return false;
    if (!step.count) {
        if (registers[REG_EFL] & TRAP_FLAG || !host_can_step() || !signals_install(SIGTRAP))
            return false;
        /* The instruction's own faults must still arrive. The kernel's set is only this wide. */
        uint64_t mask = ~(UINT64_C(1) << (SIGTRAP - 1) | UINT64_C(1) << (SIGSEGV - 1));
        memcpy(&step.mask, &context->uc_sigmask, sizeof mask);
        memcpy(&context->uc_sigmask, &mask, sizeof mask);
        registers[REG_EFL] |= TRAP_FLAG;
        step.pc = (const uint8_t *)registers[PC];
    }
    step.accesses[step.count++] = *access;
    return true;
}

/* `rep movs` and `rep stos` trap after each element. The first has shown that its pages can be touched, so
 * this does the rest of them. Returns how many bytes it has moved, the first element included; else 0. */
static size_t finish_string(greg_t *registers)
{
    enum { REP = 0xf3, REX_W = 0x48, MOVS = 0xa4, STOS = 0xaa };
    const uint8_t *code = (const uint8_t *)registers[PC];
    if (code != step.pc || code[0] != REP || registers[REG_EFL] & DIRECTION_FLAG)
        return 0;
    bool quad = sizeof(void *) == 8 && code[1] == REX_W;
    uint8_t operation = code[1 + quad] & ~1;
    if (operation != MOVS && operation != STOS)
        return 0;
    size_t width = !(code[1 + quad] & 1) ? 1 : quad ? 8 : 4;
    volatile uint8_t *to = (uint8_t *)registers[TARGET];
    const uint8_t *from = (const uint8_t *)registers[SOURCE], *value = (const uint8_t *)&registers[VALUE];
    size_t room = to_page_end((const uint8_t *)to - 1) - 1;
    if (operation == MOVS)
        room = lesser(room, to_page_end(from - 1) - 1);
    size_t count = lesser((uintptr_t)registers[COUNT], room / width), size = count * width;
    for (size_t i = 0; i < size; i++)
        to[i] = operation == MOVS ? from[i] : value[i & (width - 1)];
    registers[COUNT] = (greg_t)((uintptr_t)registers[COUNT] - count);
    registers[TARGET] = (greg_t)(to + size);
    if (operation == MOVS)
        registers[SOURCE] = (greg_t)(from + size);
    return width + size;
}

static size_t resume(void *machine, bool ran)
{
    ucontext_t *context = machine;
    context->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
    memcpy(&context->uc_sigmask, &step.mask, sizeof step.mask);
    return ran ? finish_string(context->uc_mcontext.gregs) : 0;
}

#else

bool host_can_step(void)
{
    return false;
}

bool step_begin(void *machine, const struct stepped_access *access)
{
    (void)machine, (void)access;
    return false;
}

static size_t resume(void *machine, bool ran)
{
    (void)machine, (void)ran;
    return 0;
}

#endif

/* A store's width is not known, but the last byte that has changed is its own. */
static void find_last_change(struct stepped_access *access, const uint8_t *before)
{
    size_t end = lesser(WIDEST_STORE, to_page_end(access->address));
    while (end > 1 && ((const volatile uint8_t *)access->address)[end - 1] == before[end - 1])
        end--;
    access->address += end - 1;
    access->witness.size = end > 1;
}

size_t step_end(void *machine, bool ran, struct stepped_access accesses[MAX_STEPPED])
{
    /* Another thread can have protected the pages again, so what follows may fault and step in its turn. */
    uint8_t before[MAX_STEPPED][WIDEST_STORE];
    size_t count = step.count;
    memcpy(accesses, step.accesses, count * sizeof *accesses);
    memcpy(before, step.before, count * sizeof *before);
    step.count = step.noted = 0;
    size_t moved = resume(machine, ran);
    for (size_t i = 0; i < count; i++) {
        accesses[i].witness.stepped = true;
        accesses[i].witness.size = lesser(moved, to_page_end(accesses[i].address));
        if (ran && !moved && accesses[i].witness.kind == ACCESS_STORE)
            find_last_change(&accesses[i], before[i]);
    }
    return count;
}
