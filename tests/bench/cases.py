"""What the benchmark measures, and its targets."""
from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    title: str
    arguments: str  # of build/bench/workload
    limit: float | None = None
    noop: bool = True  # whether it can run with GALLIUM_NOOP=1
    draws: bool = True  # whether its `draws` are GPU commands
    copies: bool = False  # whether copy=1 applies to it


@dataclass(frozen=True)
class Program:
    script: str  # in tests/programs
    executable: str
    api: str  # as apitrace names it
    commands: int  # that glsan must see at least
    noop: bool = True  # whether it can run with GALLIUM_NOOP=1
    endless: bool = False  # its script stops it, and prints the time of a frame last


# What a correct workload may list as unchecked. Anything else means that glsan checked less.
EXPECTED_GAPS = {"partial-sweep", "persistent-overrun", "readback", "gpu-write", "unwatched-shader"}

FRAMES = [
    Case("5,000 draws, each appending 96 vertex bytes and binding 64 fresh uniform bytes", "append", 1.8, copies=True),
    Case("8 draws of 1 MiB", "large", 2.5, copies=True),
    Case("1,000 indexed draws, each streaming 200 vertices and 600 indices", "indexed", None, copies=True),
    Case("5,000 draws from unmapped buffers, changing vertex array each time", "unmapped", 1.3),
    Case("1,000 times an unsynchronized map of 960 bytes, unmap, draw", "remap", 1.8),
    Case("1,000 draws indexing a 64 MiB storage buffer bound whole, 256 kB written", "storage", 2.2, copies=True),
]

# The long warm-up lets glsan find the writer first. A race in a shader shows only if the shader runs.
RACES = [Case(f"`{name}`", f"{name} warmup=40", 2.0, noop=name not in ("storage", "bones"))
         for name in ("append", "large", "indexed", "remap", "storage", "one-ring", "queries", "bones")]

MIXES = [Case(f"`{name}`: {meaning}", name) for name, meaning in {
    "append alignment=256": "the first row, with uniforms 256 bytes apart",
    "append-shared": "the same, with uniforms and vertices in one ring",
    "append-indexed": "the first row, with static indices",
    "append-array": "with an array for the uniform block",
    "append-uneven": "with draws of two sizes",
    "append-rebound": "with a `glBindVertexBuffer` a draw",
    "passes": "2,000 static meshes, in two passes",
    "pointers": "the same through one vertex array",
    "submeshes": "one static buffer, and a `glBufferSubData` a draw",
    "sprites": "batches of any size, static indices",
    "new-indices": "the same, with indices uploaded for each",
    "one-ring": "uniforms, vertices and indices in one ring",
    "bones": "2 KiB of a uniform array a draw",
    "queries": "a query around each draw of 8 KiB",
    "indirect": "16 indirect commands a draw",
    "tiles": "texture uploads of 16 KiB",
    "small-rings": "10,000 rings, 8 KiB a draw",
    "pool": "2,000 static meshes in one mapped buffer",
    "orphans": "orphan, map, unmap, draw",
    "churn": "a new persistent buffer a draw",
}.items()]


def dimension(title: str, arguments: str, *sizes: int) -> list[Case]:
    return [Case(title.format(size), arguments.format(size)) for size in sizes]


SCALING = [
    *dimension("{:,} draws a frame", "append draws={}", 5000, 26000, 260000),
    *dimension("{:,} draws a frame, flushed explicitly", "append explicit_flush=1 draws={}", 5000, 50000),
    *dimension("ring of {:,} KiB, small draws", "append warmup=1 ring_kib={}", 104858, 1048576),
    *dimension("ring of {:,} KiB, 1 MiB draws", "large warmup=1 ring_kib={}", 104858, 1048576),
    *dimension("{:,} indexed draws a frame", "indexed draws={}", 1000, 10000),
    *dimension("storage buffer of {:,} KiB", "storage-lap warmup=1 ring_kib={}", 65536, 655360),
    *dimension("{:,} live buffers", "append buffers={}", 10000, 100000),
    *dimension("{:,} live buffers, all mapped", "append buffers={0} mapped={0}", 10000, 100000),
    *dimension("{:,} live buffers, all drawn from in each frame", "small-rings vertices=8 draws={}", 10000, 100000),
    *dimension("{:,} stored ranges and barriers a frame", "stores draws={}", 1000, 10000, 100000),
    *dimension("{:,} fences in flight", "append draws=100 fences={}", 3, 30, 300),
    *dimension("one static mapped mesh of {:,} vertices", "mesh vertices={}", 6000, 60000),
    *dimension("an unsynchronized map of {:,} KiB per draw", "remap-whole warmup=1 ring_kib={}", 6554, 65536),
    *dimension("the same, {:,} KiB, flushed explicitly", "remap-whole warmup=1 explicit_flush=1 ring_kib={}",
               6554, 65536),
    *dimension("{} contexts on as many threads", "append threads={}", 2, 4),
    *dimension("{} shared contexts on as many threads", "append shared=1 threads={}", 4),
    *dimension("{:,} frames with no fence", "unfenced frames={}", 100000, 1000000),
]

CALLS = [
    *(Case(f"a failed poll, {draws:,} times behind as many draws", f"polls warmup=0 frames=5 draws={draws}", noop=False)
      for draws in (1000, 10000)),
    Case("`dlsym` of a name that glsan passes on", "dlsym-other", draws=False),
    Case("`dlsym` of a hooked name", "dlsym-hooked", draws=False),
    Case("`eglGetProcAddress`, half of them hooked names", "proc-address", draws=False),
]

STARTUP_LIMIT_MS = 10
FINDINGS = 10000  # as many as build.mk makes call sites for
PROGRAM_LIMIT, NOOP_PROGRAM_LIMIT, THOROUGH_PROGRAM_LIMIT = 1.05, 1.10, 3
IRREGULAR_SEEDS, IRREGULAR_FRAMES, IRREGULAR_LIMIT = (101, 102, 103), 20000, 2.0
PROGRAMS = [Program("love", "love", "gl", 450), Program("mpv-gpu", "mpv", "egl", 1500),
            Program("dolphin-pinned", "dolphin-emu-nogui", "gl", 450, noop=False),
            Program("openarena", "openarena", "gl", 10000, noop=False),
            Program("neverball", "neverball", "gl", 1000, noop=False, endless=True)]
