#include "shim/traps/move.h"
#include "shim/traps/instruction.h"
#include "tracker/base/host.h"

#ifdef __x86_64__

/* 0 for any other instruction. */
static unsigned stored_size(const struct instruction *in)
{
    static const struct {
        uint8_t opcode, sizes[4];
    } vectors[] = {{0x11, {16, 16, 4, 8}}, {0x13, {8, 8}},      {0x29, {16, 16}},
                   {0x7e, {0, 4}},         {0x7f, {0, 16, 16}}, {0xd6, {0, 8}}};
    if (in->table == TABLE_PLAIN) {
        unsigned wide = in->rex & REX_W ? 8 : in->prefix ? 2 : 4;
        bool known = in->prefix <= PREFIX_66 && ((in->opcode & ~1) == 0x88 || (in->opcode & ~1) == 0xc6);
        return !known ? 0 : in->opcode & 1 ? wide : 1;
    }
    for (size_t i = 0; in->table == TABLE_0F && in->vector == 16 && !in->evex && i < COUNT_OF(vectors); i++)
        if (vectors[i].opcode == in->opcode)
            return vectors[i].sizes[in->prefix] << (in->opcode == 0x7e && in->rex & REX_W);
    return 0;
}

static bool is_move(const struct instruction *in)
{
    return in->stores && stored_size(in);
}

bool move_decode(const void *machine, const uint8_t *address, struct move *move)
{
    const ucontext_t *context = machine;
    struct instruction in;
    if (!instruction_decode(context, address, is_move, &in))
        return false;
    move->size = stored_size(&in);
    if ((uintptr_t)address % host_page_size + move->size > host_page_size)
        return false;
    unsigned source = (*in.modrm >> 3 & 7) | (in.rex & REX_R) << 1;
    if (in.table == TABLE_0F) {
        memcpy(move->bytes, &context->uc_mcontext.fpregs->_xmm[source], sizeof move->bytes);
    } else {
        uint64_t value = in.opcode >= 0xc6 ? (uint64_t)instruction_take_signed(&in, lesser(move->size, 4))
                         : move->size == 1 && !in.rex && source >= 4
                             ? instruction_register(context, source - 4) >> 8
                             : instruction_register(context, source);
        memcpy(move->bytes, &value, sizeof value);
    }
    move->length = in.next - in.code;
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
