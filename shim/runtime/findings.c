#include "shim/runtime/findings.h"
#include "shim/runtime/journal.h"
#include "shim/runtime/stacks.h"
#include "shim/traps/signals.h"

static enum fail_level halt_level;
static uint32_t finding_count, mark_number;

static struct known {
    uint32_t mark_number; /* of its last occurrence */
    bool reported, is_error;
} known[COUNTED_FINDINGS + 1];

void findings_configure(struct checks checks, enum fail_level fail_on, const char *mark)
{
    host_checks = checks;
    halt_level = checks.halt_on_error ? fail_on : FAIL_ON_NEVER;
    if (mark)
        findings_mark(mark);
}

void findings_mark(const char *name)
{
    char mark[MARK_SIZE] = "";
    if (name)
        memcpy(mark, name, strnlen(name, sizeof mark - 1));
    journal_set_mark(mark);
    __atomic_fetch_add(&mark_number, 1, __ATOMIC_RELAXED);
}

static uint32_t slots_in_use(void)
{
    return lesser(__atomic_load_n(&finding_count, __ATOMIC_RELAXED), COUNT_OF(known));
}

uint64_t findings_count_errors(void)
{
    uint64_t count = 0;
    for (uint32_t id = 0; id < slots_in_use(); id++)
        if (__atomic_load_n(&known[id].is_error, __ATOMIC_ACQUIRE) && !journal_suppresses(id))
            count += greater(__atomic_load_n(&journal_tally->counts[id], __ATOMIC_RELAXED), 1);
    return count;
}

void findings_forget(void)
{
    memset(known, 0, slots_in_use() * sizeof *known);
    finding_count = 0;
}

uint32_t host_finding_id(void)
{
    uint32_t id = __atomic_fetch_add(&finding_count, 1, __ATOMIC_RELAXED);
    if (id >= COUNTED_FINDINGS || stacks_were_cut)
        host_unchecked(UNCHECKED_TOO_MANY_FINDINGS);
    return id;
}

void host_count(uint32_t id)
{
    uint32_t now = __atomic_load_n(&mark_number, __ATOMIC_RELAXED), slot = finding_slot(id);
    journal_tally->counts[slot]++;
    if (LIKELY(known[slot].mark_number == now))
        return;
    known[slot].mark_number = now;
    if (known[slot].reported && slot == id)
        journal_add_mark(id);
}

void host_report(const struct finding *finding)
{
    enum severity severity = rules[finding->rule].severity;
    uint32_t slot = finding_slot(finding->id);
    if (slot == COUNTED_FINDINGS)
        __atomic_store_n(&journal_tally->verdicts[slot], VERDICT_PENDING, __ATOMIC_RELAXED);
    journal_add_finding(finding);
    known[slot].reported = true;
    if (severity == SEVERITY_ERROR)
        __atomic_store_n(&known[slot].is_error, true, __ATOMIC_RELEASE);
    if (!severity_fails(severity, halt_level) || journal_suppresses(slot))
        return;
    journal_announce_halt();
    if (journal_halting == HALT_AT_ONCE)
        signals_abort();
    journal_halting = HALT_WANTED;
}
