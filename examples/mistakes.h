/* The classic mistakes that the example can make on request, one at a time. */
#ifndef EXAMPLES_MISTAKES_H
#define EXAMPLES_MISTAKES_H

/* MISTAKE(symbol, switch, the rule that glsan reports, what goes wrong) */
#define MISTAKES(MISTAKE)                                                                                   \
    MISTAKE(NO_FENCE, "no-fence", "unfenced-reuse", "rely on the swap to keep the GPU close behind")        \
    MISTAKE(NEVER_WAIT, "never-wait", "write-in-flight", "delete each fence without waiting on it")         \
    MISTAKE(IGNORE_TIMEOUT, "ignore-timeout", "write-in-flight", "wait 10 ms, then go on (use --slow-gpu)") \
    MISTAKE(FENCE_BEFORE_DRAW, "fence-before-draw", "write-in-flight", "place the fence before the draw")   \
    MISTAKE(WRONG_FENCE, "wrong-fence", "write-in-flight", "let four frames fly through three slots")       \
    MISTAKE(SERVER_WAIT, "server-wait", "write-in-flight", "wait with glWaitSync")                          \
    MISTAKE(NO_FLUSH, "no-flush", "missing-flush", "never flush a non-coherent map")                        \
    MISTAKE(BARRIER_AS_FLUSH, "barrier-as-flush", "nonportable-flush", "publish writes by glMemoryBarrier") \
    MISTAKE(COHERENT_ALONE, "coherent-alone", "coherent-without-persistent", "leave out PERSISTENT")        \
    MISTAKE(MAP_BIT_IN_STORAGE, "map-bit-in-storage", "invalid-storage-flags", "ask for UNSYNCHRONIZED")    \
    MISTAKE(UNCHECKED_MAP, "unchecked-map", "invalid-storage-flags", "the same, then write through NULL")   \
    MISTAKE(POINTER_AS_OFFSET, "pointer-as-offset", "fetch-out-of-bounds", "give GL the mapped pointer")    \
    MISTAKE(WRITE_AFTER_UNMAP, "write-after-unmap", "use-after-unmap", "keep the pointer after unmapping")  \
    MISTAKE(FIRST_SLOT_ONLY, "first-slot-only", "write-in-flight", "never tell the shader which slot")      \
    MISTAKE(BYTES_AS_INDEX, "bytes-as-index", "shader-out-of-bounds", "give the shader a byte offset")

#define MISTAKE_SYMBOL(symbol, name, rule, text) MISTAKE_##symbol,
enum mistake { MISTAKE_NONE, MISTAKES(MISTAKE_SYMBOL) MISTAKE_COUNT };

#endif
