/* A result that is ready shares its page with one that is not, so each load of it faults. */
#include "tests/twins/streaming.h"
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

#define NAMED EARLY_READ, .writer = "peek", .faults = true

TWIN(histogram_summed_in_each_frame, NAMED)
{
    enum { BINS = 256, SIZE = 4 * BINS, LAST = 400 };
    struct mapped ring = map_new(GL_COPY_WRITE_BUFFER, SLOTS * SIZE, READBACK, READBACK);
    GLsync fences[SLOTS] = {0};
    need_software_driver();
    for (uint32_t frame = 0; frame <= LAST; frame++) {
        const char *bins = ring.bytes + frame % SLOTS * SIZE;
        if (!bug || frame < LAST)
            wait_and_delete(&fences[frame % SLOTS]);
        for (int i = 0; i < BINS && frame >= SLOTS; i++)
            checksum_add(peek(bins + 4 * i));
        gpu_clear(ring.id, frame % SLOTS * SIZE, SIZE, frame);
        fences[frame % SLOTS] = fence();
    }
}

#ifdef __x86_64__

static __attribute__((noinline)) void load_sixteen_bytes(const char *bytes)
{
    __asm__ volatile("movups (%0),%%xmm0" : : "r"(bytes) : "xmm0", "memory");
}

TWIN(load_that_ends_in_a_pending_result, EARLY_READ, .writer = "load_sixteen_bytes", .faults = true)
{
    struct mapped results = map_new(GL_COPY_WRITE_BUFFER, PAGE, READBACK, READBACK);
    need_software_driver();
    gpu_clear(results.id, 64, 4, 1);
    load_sixteen_bytes(results.bytes + 64 - 16 + bug);
}

enum { NOP = 0x90, RETURN = 0xc3, OPERAND = 1024 };
static uint8_t *code;
static sigjmp_buf refusal;

struct registers {
    uint64_t rax, rdi, flags, xmm0[2];
    uint8_t upper[16];
};

static void refuse(int number)
{
    siglongjmp(refusal, number);
}

static struct registers run_code(const char *operand)
{
    struct registers out = {
        .rax = 0x123456789, .rdi = (uintptr_t)operand - 64, .xmm0 = {0x3f80000040000000, 77}};
    __asm__ volatile("sub $128,%%rsp; movups (%%rbx),%%xmm0; mov $8,%%r9; test %%rax,%%rax; call *%[code]\n"
                     "pushf; pop %%rdx; movups %%xmm0,(%%rbx); emms; add $128,%%rsp"
                     : "+a"(out.rax), "+D"(out.rdi), "=&d"(out.flags)
                     : "b"(out.xmm0), [code] "S"(code)
                     : "rcx", "r9", "xmm0", "xmm7", "memory", "cc");
    if (__builtin_cpu_supports("avx"))
        __asm__ volatile("vextractf128 $1,%%ymm0,%0; vzeroall"
                         : "=m"(out.upper)
                         :
                         : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9",
                           "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
    return out;
}

/* An immediate operand takes as many of the NOPs as it needs. Returns whether this is a load at all. */
static bool compare(const char *head, int opcode, const char *operand, const char *ready, const char *plain)
{
    memset(code, NOP, 16);
    code[16] = RETURN;
    code[sprintf((char *)code, "%s%c%s", head, opcode, operand)] = NOP;
    if (sigsetjmp(refusal, 1))
        return false;
    struct registers expected = run_code(plain + OPERAND);
    if (sigsetjmp(refusal, 1))
        fail("an instruction fails only on the mapping");
    struct registers got = run_code(ready + OPERAND);
    got.rdi += got.rdi == (uintptr_t)ready + OPERAND - 64 ? plain - ready : 0;
    if (operand[0] & 0x38) /* %rdi itself was an operand */
        got.rdi = expected.rdi;
    require(!memcmp(&got, &expected, sizeof got));
    return true;
}

/* Opcodes that have a ModRM byte, where they exist, and stay near their operand. */
static bool is_tried(int table, int opcode)
{
    static const uint8_t plain[] = {0x63, 0x69, 0x6b, 0x80, 0x81, 0x83, 0x84, 0x85, 0x8a, 0x8b, 0xf6, 0xf7};
    if (table == 0)
        return opcode < 0x40 ? !(opcode & 4) : memchr(plain, opcode, sizeof plain) != NULL;
    if (table == 1)
        return opcode >> 3 == 2 || opcode >> 3 == 5 || (opcode >= 0x40 && opcode < 0x77) || opcode == 0x7e ||
               opcode == 0xaf || (opcode >= 0xb6 && opcode < 0xc7 && opcode != 0xbb) ||
               (opcode >= 0xd0 && opcode < 0xff);
    return opcode < 0x46 || opcode >> 2 == 0x16 || (opcode >= 0x96 && opcode < 0xc0) || opcode >> 1 == 0x78;
}

/* Each operand is 64(%rdi). */
static unsigned compare_encodings(int table, int prefix, int opcode, const char *ready, const char *plain)
{
    static const char *const prefixes[] = {"", "\x66", "\xf3", "\xf2"}, *const escapes[] = {"", "\x0f",
                                                                                            "\x0f\x38",
                                                                                            "\x0f\x3a"};
    char head[8];
    sprintf(head, "%s%s", prefixes[prefix], escapes[table]);
    unsigned count = compare(head, opcode, "\x47\x40", ready, plain);
    if (table == 0 && opcode >> 2 == 0x20)
        count += compare(head, opcode, "\x7f\x40", ready, plain);
    sprintf(head, "%s\x4a%s", prefixes[prefix], escapes[table]);
    count += compare(head, opcode, "\x44\x8f\x20", ready, plain);
    for (int wide = 0; table && wide < 2; wide++) {
        sprintf(head, "\xc4%c%c", 0xa0 | table, 0x78 | wide << 2 | prefix);
        count += compare(head, opcode, "\x44\x8f\x20", ready, plain);
        sprintf(head, "\x62%c%c%c", 0xf0 | table, 0x7c | prefix, 8 | wide << 6);
        count += wide ? compare(head, opcode, "\x47\x01", ready, plain) : 0;
    }
    sprintf(head, "\xc5%c", 0xfc | prefix);
    return count + (table == 1 && compare(head, opcode, "\x47\x40", ready, plain));
}

/* Each instruction has the same effect as on ordinary memory. */
TWIN(every_kind_of_load_beside_a_result, NAMED)
{
    struct mapped results = map_new(GL_COPY_WRITE_BUFFER, PAGE, READBACK, READBACK);
    char *plain = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    need_software_driver();
    fill(plain, PAGE);
    glCopyNamedBufferSubData(buffer_with(GL_COPY_READ_BUFFER, PAGE, plain), results.id, 0, 0, PAGE);
    glFinish();
    mprotect(plain, PAGE, PROT_READ);
    gpu_clear(results.id, 0, 4, 1);
    signal(SIGILL, refuse);
    signal(SIGSEGV, refuse);
    unsigned loads = 0;
    for (int i = 0; i < 4 * 4 * 256; i++)
        if (is_tried(i >> 10, i & 255))
            loads += compare_encodings(i >> 10, i >> 8 & 3, i & 255, results.bytes, plain);
    require(loads > 500);
    checksum_add(loads);
    if (!bug)
        glFinish();
    checksum_add(peek(results.bytes));
}

#endif
