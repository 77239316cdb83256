#include "shim/traps/replay.h"
#include "shim/runtime/sandbox.h"
#include "shim/traps/instruction.h"
#include "tracker/base/host.h"
#include "tracker/base/lock.h"
#include <sys/mman.h>

static struct lock lock;

void replay_after_fork(void)
{
    lock = (struct lock){0};
}

#ifdef __x86_64__

enum { COPIES = 1024, WIDEST = 64, FS = 0x64 };

/* A copy is never changed, since a thread may be in it. */
static struct copy {
    uint8_t bytes[64];
} * copies;

/* A signal handler can come in before the copy has run. Its own loads are then stepped. */
static __thread struct {
    uint8_t operand[WIDEST] __attribute__((aligned(WIDEST)));
    bool in_use;
} thread __attribute__((tls_model("initial-exec")));

/* Moves, arithmetic and comparisons. Left out is what divides, jumps, gathers or has a mask of its own. */
static const struct kind {
    uint8_t table, first, last, immediate; /* 4 becomes 2 after PREFIX_66 */
} kinds[] = {
    {TABLE_PLAIN, 0x63, 0x63, 0}, {TABLE_PLAIN, 0x69, 0x69, 4}, {TABLE_PLAIN, 0x6b, 0x6b, 1},
    {TABLE_PLAIN, 0x80, 0x80, 1}, {TABLE_PLAIN, 0x81, 0x81, 4}, {TABLE_PLAIN, 0x83, 0x83, 1},
    {TABLE_PLAIN, 0x84, 0x85, 0}, {TABLE_PLAIN, 0x8a, 0x8b, 0}, {TABLE_PLAIN, 0xf6, 0xf6, 1},
    {TABLE_PLAIN, 0xf7, 0xf7, 4}, {TABLE_0F, 0x10, 0x16, 0},    {TABLE_0F, 0x28, 0x2f, 0},
    {TABLE_0F, 0x40, 0x6f, 0},    {TABLE_0F, 0x70, 0x70, 1},    {TABLE_0F, 0x74, 0x76, 0},
    {TABLE_0F, 0x7e, 0x7e, 0},    {TABLE_0F, 0xaf, 0xaf, 0},    {TABLE_0F, 0xb6, 0xb8, 0},
    {TABLE_0F, 0xbc, 0xbf, 0},    {TABLE_0F, 0xc2, 0xc2, 1},    {TABLE_0F, 0xc4, 0xc6, 1},
    {TABLE_0F, 0xd0, 0xf6, 0},    {TABLE_0F, 0xf8, 0xfe, 0},    {TABLE_0F38, 0x00, 0x2b, 0},
    {TABLE_0F38, 0x30, 0x41, 0},  {TABLE_0F38, 0x58, 0x5b, 0},  {TABLE_0F38, 0x96, 0x9f, 0},
    {TABLE_0F38, 0xa6, 0xbf, 0},  {TABLE_0F38, 0xf0, 0xf1, 0},  {TABLE_0F3A, 0x00, 0x44, 1},
};

static const struct kind *kind_of(const struct instruction *in)
{
    static const struct kind arithmetic = {0};
    if (in->table == TABLE_PLAIN && in->opcode < 0x40)
        return in->opcode & 4 ? NULL : &arithmetic;
    for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        if (kind->table == in->table && kind->first <= in->opcode && in->opcode <= kind->last)
            return kind;
    return NULL;
}

/* What also changes its operand need not fault as a store. Of the instructions that share an opcode, only
 * `cmp` and `test` will do. */
static bool is_load(const struct instruction *in)
{
    if (in->stores || !kind_of(in) || in->table != TABLE_PLAIN)
        return !in->stores && kind_of(in);
    unsigned operation = (in->opcode < 0x40 ? in->opcode : *in->next) >> 3 & 7;
    if (in->opcode < 0x40)
        return in->opcode & 2 || operation == 7;
    return in->opcode >> 2 == 0x20 ? operation == 7 : in->opcode < 0xf6 || operation == 0;
}

/* Only a plain move's is worked out. */
static unsigned least_size(const struct instruction *in, const uint8_t *address)
{
    bool scalar = in->opcode == 0x10 && in->prefix >= PREFIX_F3, mmx = in->opcode == 0x6f && !in->prefix;
    unsigned size = 1;
    if (in->table == TABLE_PLAIN && in->opcode == 0x8b)
        size = in->rex & REX_W ? 8 : in->prefix ? 2 : 4;
    else if (in->table == TABLE_0F && (in->opcode == 0x10 || in->opcode == 0x28 || in->opcode == 0x6f) &&
             !mmx)
        size = scalar ? 4 << (in->prefix == PREFIX_F2) : in->vector;
    return lesser(size, host_page_size - (uintptr_t)address % host_page_size);
}

unsigned replay_least_size(const void *machine, const uint8_t *address)
{
    struct instruction in;
    return instruction_decode(machine, address, is_load, &in) ? least_size(&in, address) : 1;
}

static uint8_t *put(uint8_t *at, const void *bytes, size_t size)
{
    return (uint8_t *)memcpy(at, bytes, size) + size;
}

/* The rest of a ModRM byte, and what follows it, for one of the thread's variables. */
static uint8_t *put_operand(uint8_t *at, unsigned reg, const void *variable)
{
    int32_t distance = (int32_t)((const char *)variable - (const char *)__builtin_thread_pointer());
    return put(put(at, (uint8_t[]){reg | 4, 0x25}, 2), &distance, sizeof distance);
}

static struct copy translate(const struct instruction *in)
{
    struct copy copy = {{FS}};
    size_t immediate = kind_of(in)->immediate;
    immediate >>= immediate == 4 && in->prefix == PREFIX_66 && !(in->rex & REX_W);
    const uint8_t *next = in->next + immediate;
    uint8_t *at = put(copy.bytes + 1, in->code, in->modrm - in->code);
    if (in->rex & REX_X) /* it would add an index */
        copy.bytes[1 + (in->rex_byte - in->code)] ^= in->vex ? REX_X << 5 : REX_X;
    at = put(put_operand(at, *in->modrm & 0x38, thread.operand), in->next, immediate);
    at = put_operand(put(at, (uint8_t[]){FS, 0xc6}, 2), 0, &thread.in_use);
    put(put(at + 1, (uint8_t[]){0xff, 0x25, 0, 0, 0, 0}, 6), (const void *)&next, sizeof next);
    return copy;
}

static const struct copy *intern(const struct copy *copy)
{
    enum { TRIES = 16 };
    if (!copies)
        copies = mmap(NULL, COPIES * sizeof *copies, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    size_t first = hash_bytes(copy, sizeof *copy);
    for (size_t i = first; copies != MAP_FAILED && i < first + TRIES; i++) {
        struct copy *known = &copies[i % COPIES];
        if (!known->bytes[0])
            *known = *copy;
        if (!memcmp(known, copy, sizeof *copy))
            return known;
    }
    return NULL;
}

bool replay_prepare(const void *machine, const uint8_t *address, struct replay *replay)
{
    struct instruction in;
    if (thread.in_use || sandbox_is_announced() || !instruction_decode(machine, address, is_load, &in))
        return false;
    replay->size = in.table == TABLE_PLAIN ? sizeof(uint64_t) : in.vector;
    replay->least_size = least_size(&in, address);
    struct copy copy = translate(&in);
    if ((uintptr_t)address % host_page_size + replay->size > host_page_size || !lock_take(&lock))
        return false;
    replay->copy = intern(&copy);
    lock_drop(&lock);
    return replay->copy;
}

/* Not by memcpy, which AddressSanitizer would judge. */
void replay_carry_out(void *machine, const struct replay *replay, const uint8_t *from)
{
    for (size_t i = 0; i < replay->size; i++)
        thread.operand[i] = ((const volatile uint8_t *)from)[i];
    thread.in_use = true;
    ((ucontext_t *)machine)->uc_mcontext.gregs[REG_RIP] = (greg_t)replay->copy;
}

#else

unsigned replay_least_size(const void *machine, const uint8_t *address)
{
    (void)machine, (void)address;
    return 1;
}

bool replay_prepare(const void *machine, const uint8_t *address, struct replay *replay)
{
    (void)machine, (void)address, (void)replay;
    return false;
}

void replay_carry_out(void *machine, const struct replay *replay, const uint8_t *from)
{
    (void)machine, (void)replay, (void)from;
}

#endif
