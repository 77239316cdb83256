#include "shim/traps/fault.h"
#include "shim/loader/modules.h"
#include "shim/runtime/journal.h"
#include "shim/runtime/stacks.h"
#include "shim/traps/instruction.h"
#include "shim/traps/masks.h"
#include "shim/traps/move.h"
#include "shim/traps/replay.h"
#include "shim/traps/step.h"
#include "shim/traps/visit.h"
#include <ucontext.h>

/* Judging needs more stack than a program's alternate stack may have, so it runs on this one. */
static struct {
    struct lock lock;
    ucontext_t here, there;
    struct region *region;
    uint8_t *address;
    enum access_kind kind;
    bool kind_known, reentered, handled;
    void *machine; /* of the fault that is being judged; NULL after a step */
    struct witness witness;
    size_t depth;
    void *pcs[RAW_FRAMES];
    _Alignas(64) char stack[256 * 1024];
} job;

static __thread unsigned seen_generation __attribute__((tls_model("initial-exec")));

/* Returns false where the machine does not tell. */
static bool read_kind(const void *machine, enum access_kind *kind)
{
#ifdef REG_ERR
    greg_t error = ((const ucontext_t *)machine)->uc_mcontext.gregs[REG_ERR];
    *kind = error & BY_STORE ? ACCESS_STORE : ACCESS_LOAD;
    return error & BY_PROGRAM;
#else
    (void)machine;
    *kind = ACCESS_LOAD;
    return false;
#endif
}

/* glibc's memcpy and memmove are one stretch of code, with several entries near its start. */
static bool is_string_function(const void *pc)
{
    enum { BEFORE_ENTRY = 256, LENGTH = 2048 };
    const struct module *module = module_at(pc);
    return module && module->kind == MODULE_LIBC &&
           (uintptr_t)pc - ((uintptr_t)memmove - BEFORE_ENTRY) >= LENGTH;
}

/* Whose access is it? The driver's, if any frame is; the program's, if it lies in a known module; and code
 * that was generated at run time can be either's. */
static struct witness identify(void *const *pcs, size_t depth, enum access_kind kind)
{
    struct witness witness = {.kind = kind, .size = 1};
    const struct module *actor = NULL;
    bool found_actor = false;
    modules_refresh();
    for (size_t i = 0; i < depth; i++) {
        const struct module *module = module_at(pcs[i]);
        if (module && module->kind == MODULE_DRIVER)
            return witness;
        if (!found_actor && !(module && module->kind == MODULE_LIBC)) {
            actor = module && module->loaded ? module : NULL;
            found_actor = true;
        }
    }
    if (!depth || (actor && actor->kind == MODULE_SELF))
        return witness;
    witness.stack = stacks_intern(pcs, depth, true);
    /* A tracer that is preloaded ahead of glsan copies whole pages of its own shadow, changed or not. */
    witness.certain = actor && (actor->kind != MODULE_AHEAD || actor->id == 1);
    witness.loose = kind == ACCESS_LOAD && is_string_function(pcs[0]);
    witness.thread = host_thread();
    return witness;
}

static void run_job(void)
{
    struct region *region = job.region;
    bool certain = false;
    if (job.machine) {
        job.witness = identify(job.pcs, job.depth, job.kind);
        job.witness.reentered = job.reentered;
        job.witness.size = job.witness.loose ? 1 : replay_least_size(job.machine, job.address);
        certain = job.witness.certain;
        job.witness.certain &= job.kind_known;
    }
    job.handled = region->handler(region->owner, job.address, &job.witness);
    /* A load cannot fault on a readable page. */
    job.witness.kind = ACCESS_STORE;
    if (job.machine && !job.handled && !job.kind_known) {
        job.witness.certain = certain;
        job.handled = region->handler(region->owner, job.address, &job.witness);
    }
}

bool host_step(uint64_t note)
{
    if (!lock_is_mine(&job.lock) || !job.machine)
        return false;
    job.witness.note = note;
    return step_begin(job.machine,
                      &(struct stepped_access){job.region, job.region->owner, job.address, job.witness});
}

/* Signals are blocked, so nothing interrupts the holder of the job's lock. This drops it. */
static bool finish_job(struct region *region, uint8_t *address, void *machine)
{
    job.region = region;
    job.address = address;
    job.machine = machine;
    /* Not swapcontext, about which AddressSanitizer prints a warning. */
    volatile bool returned = false;
    getcontext(&job.there);
    job.there.uc_stack = (stack_t){.ss_sp = job.stack, .ss_size = sizeof job.stack};
    job.there.uc_link = &job.here;
    makecontext(&job.there, run_job, 0);
    getcontext(&job.here);
    if (!returned) {
        returned = true;
        setcontext(&job.there);
    }
    bool handled = job.handled;
    lock_drop(&job.lock);
    return handled;
}

static OUT_OF_LINE bool judge(struct region *region, uint8_t *address, void *machine, const void *trampoline,
                              bool reentered)
{
    lock_take(&job.lock);
    job.reentered = reentered;
    job.kind_known = read_kind(machine, &job.kind);
    job.depth = stacks_walk_fault(trampoline, job.pcs);
    if (job.depth)
        memmove((void *)job.pcs, (void *)(job.pcs + 1), --job.depth * sizeof *job.pcs);
    bool handled = finish_job(region, address, machine);
    step_note_bytes();
    return handled;
}

static bool offer(struct region *region, uint8_t *address, void *machine, const void *trampoline)
{
    struct visit visit = visit_begin(region);
    struct witness unnamed = {.reentered = true};
    if (!read_kind(machine, &unnamed.kind))
        unnamed.kind = ACCESS_STORE;
    bool handled = visit_holds(visit, region, (uintptr_t)address) &&
                   (visit.may_unwind ? judge(region, address, machine, trampoline, visit.reentered)
                                     : region->handler(region->owner, address, &unnamed));
    visit_end(visit);
    return handled;
}

/* Protects the pages again. `ran` says that the instruction has. */
static void end_step(void *machine, bool ran)
{
    struct stepped_access accesses[MAX_STEPPED];
    size_t count = step_end(machine, ran, accesses);
    uint64_t mask = masks_block_all();
    for (const struct stepped_access *access = accesses; access < accesses + count; access++) {
        struct visit visit = visit_begin(access->region);
        if (visit_holds(visit, access->region, (uintptr_t)access->address) &&
            access->region->owner == access->owner) {
            lock_take(&job.lock);
            job.witness = access->witness;
            finish_job(access->region, access->address, NULL);
        }
        visit_end(visit);
    }
    masks_restore(mask);
}

enum fault_outcome fault_end_step(const siginfo_t *info, void *machine)
{
    if (info->si_code != TRAP_TRACE || !step_is_on())
        return FAULT_FOREIGN;
    end_step(machine, true);
    return FAULT_HANDLED;
}

static bool load_sealed(void *machine, const struct replay *replay, uint8_t *address)
{
    uint8_t *page = address - (uintptr_t)address % host_page_size;
    if (!host_protect(page, host_page_size, PROTECT_OPEN))
        return false;
    replay_carry_out(machine, replay, address);
    host_protect(page, host_page_size, PROTECT_SEALED);
    return true;
}

/* Most faults are innocent: those beside a readback, and with --thorough stores beside a draw. These need no
 * stack and no step. */
static bool let_through(uint8_t *address, void *machine)
{
    struct region_search search = {.begin = (uintptr_t)address, .end = (uintptr_t)address + 1};
    struct region *region = locks_held || step_is_on() ? NULL : regions_next(&search);
    struct move move;
    struct replay replay;
    bool stores = region && move_decode(machine, address, &move), done = false;
    if (!stores && !(region && replay_prepare(machine, address, &replay)))
        return false;
    const struct witness witness = {.kind = stores ? ACCESS_STORE : ACCESS_LOAD,
                                    .plain = true,
                                    .size = stores ? move.size : replay.least_size};
    for (; region && !done; region = regions_next(&search)) {
        struct visit visit = visit_begin(region);
        if (visit_holds(visit, region, (uintptr_t)address) &&
            region->handler(region->owner, address, &witness)) {
            uint8_t *alias = host_region_alias(region);
            if (alias && stores)
                move_carry_out(machine, &move, alias + ((uintptr_t)address - region->begin));
            else if (alias)
                replay_carry_out(machine, &replay, alias + ((uintptr_t)address - region->begin));
            done = alias || (!stores && load_sealed(machine, &replay, address));
        }
        visit_end(visit);
    }
    return done;
}

static enum fault_outcome find_outcome(const siginfo_t *info, void *machine, const void *trampoline)
{
    if (info->si_code != SEGV_ACCERR)
        return FAULT_FOREIGN;
    if (let_through(info->si_addr, machine)) {
        journal_count_trap();
        return FAULT_HANDLED;
    }
    uintptr_t address = (uintptr_t)info->si_addr;
    struct region_search search = {.begin = address, .end = address + 1};
    for (struct region *region; (region = regions_next(&search));) {
        uint64_t mask = masks_block_all();
        journal_halting = HALT_DEFERRED;
        bool handled = offer(region, info->si_addr, machine, trampoline),
             halts = journal_halting == HALT_WANTED;
        journal_halting = HALT_AT_ONCE;
        masks_restore(mask);
        if (!handled)
            continue;
        journal_count_trap();
        if (halts)
            host_protect((void *)(address & ~(host_page_size - 1)), host_page_size, PROTECT_SEALED);
        return halts ? FAULT_HALT : FAULT_HANDLED;
    }
    /* Another thread may have opened the page since the fault: only a second one is the program's. */
    unsigned generation = __atomic_load_n(&regions_generation, __ATOMIC_ACQUIRE);
    bool stale = generation != seen_generation;
    seen_generation = generation;
    return stale ? FAULT_HANDLED : FAULT_FOREIGN;
}

enum fault_outcome fault_handle(const siginfo_t *info, void *machine, const void *trampoline)
{
    enum fault_outcome outcome = find_outcome(info, machine, trampoline);
    if (outcome != FAULT_HANDLED && step_is_on())
        end_step(machine, false);
    return outcome;
}

void fault_after_fork(void)
{
    job.lock = (struct lock){0};
    replay_after_fork();
}
