/* With --thorough, glsan itself makes the innocent stores to a page that it traps. The checksum shows that
 * each kind of instruction has the effect that the processor gives it. */
#include "tests/twins/streaming.h"

#define NAMED .options = "--thorough", .faults = true

TWIN(guilty_store_after_countless_innocent_ones, TRAPPED_RACE, NAMED)
{
    struct mapped vertices = map_vertices(PAGE);
    glDrawArrays(GL_POINTS, 0, 1);
    for (int i = 0; i < 70; i++)
        fill(vertices.bytes + VERTEX, PAGE - VERTEX);
    scribble(vertices.bytes + VERTEX - bug, 1);
}

/* By default too, and more of them than could be stepped. */
TWIN(inputs_written_beside_a_pending_result, TRAPPED_RACE, .faults = true)
{
    struct mapped both = map_new(GL_COPY_WRITE_BUFFER, PAGE, COHERENT | READBACK, COHERENT | READBACK);
    need_software_driver();
    gpu_clear(both.id, 0, 4, 1);
    for (int i = 0; i < 8; i++)
        fill(both.bytes + 4, PAGE - 4);
    scribble(both.bytes + 4 - bug, 1);
    checksum_add(peek(both.bytes + 100));
}

#ifdef __x86_64__

/* Each stores at 0(%rdi), which %r13 and %r12 equal; %rsi is 2, and %r9 is -3. */
#define STORES(...) \
    ".irp store," #__VA_ARGS__ "\n\\store\nadd $32,%%rdi\nadd $32,%%r12\nadd $32,%%r13\n.endr\n"
#define RUN(bytes, stores)                                                                  \
    __asm__ volatile("mov %%rdi,%%r12; mov %%rdi,%%r13; mov $2,%%rsi; mov $-3,%%r9\n"       \
                     "movabs $0x1122334455667718,%%rax; movabs $0x2132435465760728,%%r10\n" \
                     "movups (%1),%%xmm1; movups 16(%1),%%xmm9\n" stores                    \
                     : "+D"(bytes)                                                          \
                     : "d"("0123456789abcdefghijklmnopqrstuv")                              \
                     : "rax", "rsi", "r9", "r10", "r12", "r13", "xmm1", "xmm9", "memory", "cc")

static char *store_in_every_way(char *bytes)
{
    RUN(bytes,
        STORES("movb %%al,(%%rdi)", "movb %%ah,1(%%rdi)", "movb %%sil,(%%rdi)", "movb %%r10b,(%%r12)",
               "movw %%ax,(%%r13)", "movl %%r10d,3(%%rdi,%%r9)", "movq %%rax,-16(%%r12,%%rsi,8)",
               "movq %%r10,(,%%rdi,1)", "movl %%eax,0(%%rsi,%%r12)", "movb $-7,(%%rdi)", "movw $-300,(%%rdi)",
               "movl $0x12345678,1(%%rdi)", "movq $-2,(%%r13)", "addl $5,(%%rdi)", "movnti %%eax,(%%rdi)"));
    RUN(bytes, STORES("movups %%xmm1,1(%%rdi)", "movaps %%xmm9,(%%rdi)", "movupd %%xmm9,(%%r12)",
                      "movss %%xmm1,(%%rdi)", "movsd %%xmm9,(%%r13)", "movlps %%xmm1,(%%rdi)",
                      "movhps %%xmm1,(%%rdi)", "movd %%xmm9,(%%rdi)", "rex64 movd %%xmm1,(%%rdi)",
                      "movq %%xmm1,(%%rdi)", "movdqa %%xmm1,(%%rdi)", "movdqu %%xmm9,3(%%rdi,%%r9)"));
    if (__builtin_cpu_supports("avx"))
        RUN(bytes, STORES("vmovups %%xmm1,(%%rdi)", "vmovss %%xmm9,(%%rdi)", "vmovsd %%xmm9,3(%%r12,%%r9)",
                          "vmovq %%xmm1,(%%r13)", "vmovd %%xmm9,(%%rdi)", "vmovdqu %%xmm9,(%%r12)",
                          "vmovdqa %%xmm1,%%xmm1", "vmovups %%ymm1,(%%rdi)"));
    __asm__ volatile("sub $1000,%0; movl $9,1000(%0); add $1032,%0" : "+r"(bytes) : : "memory", "cc");
    return bytes;
}

static __attribute__((noinline)) void store_eight_bytes(char *bytes)
{
    __asm__ volatile("movq $-1,(%0)" : : "r"(bytes) : "memory");
}

/* The guilty store begins in innocent bytes. */
TWIN(every_kind_of_store_beside_a_draw, RACE, .writer = "store_eight_bytes", NAMED)
{
    enum { DRAWN = 2048 };
    struct mapped vertices = map_vertices(PAGE);
    glDrawArrays(GL_POINTS, DRAWN / VERTEX, 1);
    require(store_in_every_way(vertices.bytes + 64) < vertices.bytes + DRAWN - 8);
    store_eight_bytes(vertices.bytes + DRAWN - 8 + bug);
    glDrawArrays(GL_POINTS, 0, DRAWN / VERTEX);
}

#endif
