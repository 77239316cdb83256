#include "shim/traps/instruction.h"

#ifdef __x86_64__

enum { REX = 0x40, ESCAPE = 0x0f, EVEX = 0x62, VEX3 = 0xc4, VEX2 = 0xc5 };

uint64_t instruction_register(const ucontext_t *context, unsigned number)
{
    static const uint8_t places[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                     REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    return context->uc_mcontext.gregs[places[number]];
}

int64_t instruction_take_signed(struct instruction *in, unsigned size)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value |= (uint64_t)*in->next++ << (64 - 8 * (size - i));
    return size ? (int64_t)value >> (64 - 8 * size) : 0;
}

static bool take_vex(struct instruction *in, unsigned kind)
{
    in->vex = true;
    in->evex = kind == EVEX;
    in->rex_byte = kind == VEX2 ? NULL : in->next;
    unsigned first = *in->next++, last = kind == VEX2 ? first : *in->next++,
             more = in->evex ? *in->next++ : 0;
    unsigned table = kind == VEX2 ? TABLE_0F : first & (in->evex ? 0xf : 0x1f);
    in->rex = kind == VEX2 ? ~first >> 5 & REX_R : (~first >> 5 & 7) | (last >> 4 & REX_W);
    in->prefix = last & 3;
    in->table = table & 3;
    in->vector <<= in->evex ? more >> 5 & 3 : last >> 2 & 1;
    in->opcode = *in->next++;
    /* EVEX: no further registers, no broadcast and no mask. */
    return table && table <= TABLE_0F3A && (!in->evex || (last & 4 && !(more & 0x17)));
}

/* Any other prefix is taken for an opcode, which is then not known. */
static bool take_opcode(struct instruction *in)
{
    unsigned byte = *in->next++;
    if (byte == VEX2 || byte == VEX3 || byte == EVEX)
        return take_vex(in, byte);
    in->prefix = byte == 0x66 ? PREFIX_66 : byte == 0xf3 ? PREFIX_F3 : byte == 0xf2 ? PREFIX_F2 : NO_PREFIX;
    byte = in->prefix ? *in->next++ : byte;
    if ((byte & 0xf0) == REX) {
        in->rex = byte;
        in->rex_byte = in->next - 1;
        byte = *in->next++;
    }
    if (byte == ESCAPE) {
        byte = *in->next++;
        in->table = byte == 0x38 ? TABLE_0F38 : byte == 0x3a ? TABLE_0F3A : TABLE_0F;
        byte = in->table == TABLE_0F ? byte : *in->next++;
    }
    in->opcode = byte;
    return true;
}

/* 0 for a register, or an address that is relative to the instruction. EVEX counts a short displacement in
 * operands; one that is no whole vector gives a wrong address, which the caller sees. */
static uint64_t take_address(struct instruction *in, const ucontext_t *context)
{
    in->modrm = in->next++;
    unsigned mode = *in->modrm >> 6, base = *in->modrm & 7;
    uint64_t address = 0;
    if (mode == 3 || (!mode && base == 5))
        return 0;
    if (base == 4) {
        unsigned sib = *in->next++, index = (sib >> 3 & 7) | (in->rex & REX_X) << 2;
        address = index == 4 ? 0 : instruction_register(context, index) << (sib >> 6);
        base = sib & 7;
    }
    if (!mode && base == 5)
        return address + instruction_take_signed(in, 4);
    return address + instruction_register(context, base | (in->rex & REX_B) << 3) +
           instruction_take_signed(in, mode == 2 ? 4 : mode) * (in->evex && mode == 1 ? in->vector : 1);
}

bool instruction_decode(const ucontext_t *context, const void *address,
                        bool (*has_modrm)(const struct instruction *), struct instruction *in)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    const uint8_t *code = (const uint8_t *)registers[REG_RIP];
    *in = (struct instruction){
        .code = code, .next = code, .vector = 16, .stores = registers[REG_ERR] & BY_STORE};
    return !(registers[REG_EFL] & TRAP_FLAG) &&
           (registers[REG_ERR] & (BY_PROGRAM | BY_FETCH)) == BY_PROGRAM && take_opcode(in) && has_modrm(in) &&
           take_address(in, context) == (uintptr_t)address;
}

#endif
