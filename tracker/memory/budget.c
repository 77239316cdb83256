#include "tracker/memory/budget.h"

/* A frame with one fence earns two traps. The fence earns little of that: there may be one for each draw. */
enum { TRAP_PRICE = 8, CREDIT_PER_FENCE = 1, CREDIT_PER_SWAP = 2 * TRAP_PRICE - CREDIT_PER_FENCE };
enum { MAX_TRAP_CREDIT = 1024 * TRAP_PRICE, MOST_SAVED = 30 };
enum { LOADS_PER_READBACK = 2048, MAX_LOADS = 128 * LOADS_PER_READBACK };
enum { FINISHES_PER_FRAME = 16, MAX_FINISHES = 256, BYTES_PER_FINISH = 4 << 20 };
#define MAX_BYTE_CREDIT MIB(256)
#define BYTE_CREDIT_PER_STEP KIB(64)

void budget_fill(struct group *group)
{
    group->memory->budget = (struct budget){
        .traps = MAX_TRAP_CREDIT, .bytes = MAX_BYTE_CREDIT, .loads = MAX_LOADS, .finishes = MAX_FINISHES};
}

static bool spend(uint64_t *credit, uint64_t price)
{
    if (price > *credit)
        return host_checks.thorough;
    *credit -= price;
    return true;
}

void budget_earn_bytes(struct group *group)
{
    struct budget *budget = &group->memory->budget;
    budget->bytes = lesser(budget->bytes + BYTE_CREDIT_PER_STEP, MAX_BYTE_CREDIT);
}

void budget_earn_frame(struct group *group, bool swap)
{
    struct budget *budget = &group->memory->budget;
    budget->frames++;
    budget->finishes = lesser(budget->finishes + FINISHES_PER_FRAME, MAX_FINISHES);
    budget->traps = lesser(budget->traps + (swap ? CREDIT_PER_SWAP : CREDIT_PER_FENCE), MAX_TRAP_CREDIT);
}

bool budget_spend_traps(struct group *group, uint64_t traps)
{
    return spend(&group->memory->budget.traps, traps * TRAP_PRICE);
}

/* Credit is saved up for the first run that could not pay, unless that would have to wait long. */
bool budget_spend_traps_in_turn(struct group *group, uint64_t traps, uint64_t run)
{
    struct budget *budget = &group->memory->budget;
    if (budget->waiting_run && budget->waiting_run != run &&
        budget->traps < (uint64_t)2 * MOST_SAVED * TRAP_PRICE)
        return host_checks.thorough;
    bool paid = budget_spend_traps(group, traps);
    if (paid)
        budget->paid_run = run;
    budget->waiting_run = run != budget->paid_run && traps <= MOST_SAVED ? run : 0;
    return paid;
}

void budget_earn_loads(struct group *group)
{
    struct budget *budget = &group->memory->budget;
    budget->loads = lesser(budget->loads + LOADS_PER_READBACK, MAX_LOADS);
}

bool budget_spend_loads(struct group *group, uint64_t loads)
{
    return spend(&group->memory->budget.loads, loads);
}

/* Multiples of the golden ratio are spread evenly, and so is every nth of them. */
bool budget_has_luck(struct group *group, uint32_t odds)
{
    uint64_t fraction = group->memory->budget.luck += UINT64_C(0x9e3779b97f4a7c15);
    return (fraction >> 32) * odds >> 32 == 0;
}

bool budget_spend_finish(struct group *group, uint64_t bytes)
{
    return spend(&group->memory->budget.finishes, 1 + bytes / BYTES_PER_FINISH);
}

bool budget_spend_bytes(struct group *group, uint64_t bytes)
{
    return spend(&group->memory->budget.bytes, bytes);
}
