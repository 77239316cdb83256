#include "shim/traps/move.h"
#include "tracker/base/host.h"
#include <ucontext.h>

#ifdef __x86_64__

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8, REX = 0x40, ESCAPE = 0x0f, VEX3 = 0xc4, VEX2 = 0xc5 };
/* In VEX's order. */
enum prefix { NO_PREFIX, PREFIX_66, PREFIX_F3, PREFIX_F2 };
enum { TRAP_FLAG = 1 << 8 };

struct instruction {
    const uint8_t *next;
    enum prefix prefix;
    unsigned rex, opcode;
    bool escaped;
};

static uint64_t general(const ucontext_t *context, unsigned number)
{
    static const uint8_t places[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                     REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    return context->uc_mcontext.gregs[places[number]];
}

static int64_t take_signed(struct instruction *in, unsigned size)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value |= (uint64_t)*in->next++ << (64 - 8 * (size - i));
    return size ? (int64_t)value >> (64 - 8 * size) : 0;
}

/* Any other prefix is taken for an opcode, which is then not known. */
static bool take_opcode(struct instruction *in)
{
    unsigned byte = *in->next++;
    if (byte == VEX2 || byte == VEX3) {
        unsigned first = *in->next++, last = byte == VEX2 ? first : *in->next++;
        in->rex = byte == VEX2 ? ~first >> 5 & REX_R : (~first >> 5 & 7) | (last >> 4 & REX_W);
        in->prefix = last & 3;
        in->escaped = true;
        in->opcode = *in->next++;
        return !(last & 4) && (byte == VEX2 || (first & 0x1f) == 1); /* 16 bytes, from the table of 0x0f */
    }
    in->prefix = byte == 0x66 ? PREFIX_66 : byte == 0xf3 ? PREFIX_F3 : byte == 0xf2 ? PREFIX_F2 : NO_PREFIX;
    byte = in->prefix ? *in->next++ : byte;
    in->rex = (byte & 0xf0) == REX ? byte : 0;
    byte = in->rex ? *in->next++ : byte;
    in->escaped = byte == ESCAPE;
    in->opcode = in->escaped ? *in->next++ : byte;
    return true;
}

/* 0 for any other instruction. */
static unsigned stored_size(const struct instruction *in)
{
    static const struct {
        uint8_t opcode, sizes[4];
    } vectors[] = {{0x11, {16, 16, 4, 8}}, {0x13, {8, 8}},      {0x29, {16, 16}},
                   {0x7e, {0, 4}},         {0x7f, {0, 16, 16}}, {0xd6, {0, 8}}};
    if (!in->escaped) {
        unsigned wide = in->rex & REX_W ? 8 : in->prefix ? 2 : 4;
        bool known = in->prefix <= PREFIX_66 && ((in->opcode & ~1) == 0x88 || (in->opcode & ~1) == 0xc6);
        return !known ? 0 : in->opcode & 1 ? wide : 1;
    }
    for (size_t i = 0; i < COUNT_OF(vectors); i++)
        if (vectors[i].opcode == in->opcode)
            return vectors[i].sizes[in->prefix] << (in->opcode == 0x7e && in->rex & REX_W);
    return 0;
}

/* 0 for a register, or an address that is relative to the instruction. */
static uint64_t take_address(struct instruction *in, const ucontext_t *context, unsigned modrm)
{
    unsigned mode = modrm >> 6, base = modrm & 7;
    uint64_t address = 0;
    if (mode == 3 || (!mode && base == 5))
        return 0;
    if (base == 4) {
        unsigned sib = *in->next++, index = (sib >> 3 & 7) | (in->rex & REX_X) << 2;
        address = index == 4 ? 0 : general(context, index) << (sib >> 6);
        base = sib & 7;
    }
    if (!mode && base == 5)
        return address + take_signed(in, 4);
    return address + general(context, base | (in->rex & REX_B) << 3) + take_signed(in, mode == 2 ? 4 : mode);
}

bool move_decode(const void *machine, const uint8_t *address, struct move *move)
{
    const ucontext_t *context = machine;
    const uint8_t *code = (const uint8_t *)context->uc_mcontext.gregs[REG_RIP];
    struct instruction in = {.next = code};
    /* The fault may be the fetch of this very instruction. */
    if (context->uc_mcontext.gregs[REG_EFL] & TRAP_FLAG || !(context->uc_mcontext.gregs[REG_ERR] & 2) ||
        !take_opcode(&in) || !(move->size = stored_size(&in)))
        return false;
    unsigned modrm = *in.next++, source = (modrm >> 3 & 7) | (in.rex & REX_R) << 1;
    if (take_address(&in, context, modrm) != (uintptr_t)address ||
        (uintptr_t)address % host_page_size + move->size > host_page_size)
        return false;
    if (in.escaped) {
        memcpy(move->bytes, &context->uc_mcontext.fpregs->_xmm[source], sizeof move->bytes);
    } else {
        uint64_t value = in.opcode >= 0xc6 ? (uint64_t)take_signed(&in, lesser(move->size, 4))
                         : move->size == 1 && !in.rex && source >= 4 ? general(context, source - 4) >> 8
                                                                     : general(context, source);
        memcpy(move->bytes, &value, sizeof value);
    }
    move->length = in.next - code;
    return true;
}

void move_carry_out(void *machine, const struct move *move, uint8_t *to)
{
    memcpy(to, move->bytes, move->size);
    ((ucontext_t *)machine)->uc_mcontext.gregs[REG_RIP] += move->length;
}

#else

bool move_decode(const void *machine, const uint8_t *address, struct move *move)
{
    (void)machine, (void)address, (void)move;
    return false;
}

void move_carry_out(void *machine, const struct move *move, uint8_t *to)
{
    (void)machine, (void)move, (void)to;
}

#endif
