"""Print a C program of seeded random buffer calls, valid and not: random_calls.py FIRST_SEED LAST_SEED.

Each call has a line of its own, so that a finding's line tells which call it is about. The program prints
each line's number and glGetError.

Mesa's deviations from the specifications, which the calls steer clear of:
- glUnmapNamedBufferEXT does not create the object of a name that was never bound, as the other EXT forms do.
"""
import random
import sys

CALLS = 500
TARGETS = ["GL_COPY_READ_BUFFER", "GL_COPY_WRITE_BUFFER", "GL_ELEMENT_ARRAY_BUFFER"]
READ, WRITE, INVALIDATE_RANGE, INVALIDATE_BUFFER, FLUSH, UNSYNCHRONIZED, PERSISTENT, COHERENT, DYNAMIC, CLIENT = (
    1 << bit for bit in range(10))

PROLOGUE = """#include "tests/twins/streaming.h"
static GLuint names[4];
static GLsync syncs[3];
static char client[1024];
#define STEP(call) (void)(call), printf("step %d %#x\\n", __LINE__, glGetError())
#define WORDS GL_RED_INTEGER, GL_UNSIGNED_INT, client"""


class Generator:
    def __init__(self, seed: int):
        self.random = random.Random(seed)
        self.pick = self.random.choice

    def usually(self, good: list, bad: list):
        return self.pick(good if self.random.random() < 0.9 else bad)

    def flags(self, good: list[int]) -> str:
        return hex(self.pick(good) ^ self.usually([0], [1 << bit for bit in (*range(10), 20)]))

    def name(self) -> str:
        return self.usually(["names[0]", "names[1]", "names[2]"], ["0", "names[3]"])

    def offset(self) -> int:
        return self.usually([0, 0, 4, 64, 128], [-4, 1, 256, 260])

    def range(self) -> str:
        return f"{self.offset()}, {self.usually([4, 60, 64, 128], [-4, 0, 3, 256, 260])}"

    def in_any_form(self, verb: str, rest: str, arguments: str = "") -> str:
        """gl<verb>Buffer<rest>, bound or by name."""
        arguments = f", {arguments}" if arguments else ""
        bound = f"gl{verb}Buffer{rest}({self.pick(TARGETS)}{arguments})"
        named = f"gl{verb}NamedBuffer{rest}({self.name()}{arguments})"
        name = f"names[{self.random.randrange(3)}]"
        ext = f"EXT_DSA(gl{verb}NamedBuffer{rest}EXT)({name}{arguments})"
        return self.pick([bound, named, f"glIsBuffer({name}) && {ext}" if verb == "Unmap" else ext])

    def call(self) -> str:
        size = self.usually([256], [-1, 0, 64])
        storage = self.flags([READ | WRITE | PERSISTENT | COHERENT | DYNAMIC, READ | WRITE | PERSISTENT | DYNAMIC,
                              WRITE | PERSISTENT | COHERENT, WRITE | CLIENT, READ, DYNAMIC])
        access = self.flags([READ, WRITE, READ | WRITE, WRITE | FLUSH, WRITE | FLUSH | UNSYNCHRONIZED,
                             WRITE | INVALIDATE_RANGE, WRITE | INVALIDATE_BUFFER, WRITE | PERSISTENT | FLUSH,
                             WRITE | PERSISTENT | COHERENT])
        slot, sync = f"&names[{self.random.randrange(3)}]", f"syncs[{self.random.randrange(3)}]"
        weighted = [
            (6, f"glBindBuffer({self.pick(TARGETS)}, {self.usually([slot[1:]], ['0'])})"),
            (2, f"(glDeleteBuffers(1, {slot}), {self.pick(['glGenBuffers', 'glCreateBuffers'])}(1, {slot}))"),
            (3, self.in_any_form("", "Storage", f"{size}, client, {storage}")),
            (4, self.in_any_form("", "Data", f"{size}, NULL, GL_STREAM_DRAW")),
            (3, self.in_any_form("", "SubData", f"{self.range()}, client")),
            (2, self.in_any_form("Get", "SubData", f"{self.range()}, client")),
            (7, self.in_any_form("Map", "Range", f"{self.range()}, {access}")),
            (1, self.in_any_form("Map", "", self.pick(["GL_READ_ONLY", "GL_WRITE_ONLY", "GL_READ_WRITE"]))),
            (4, self.in_any_form("FlushMapped", "Range", self.range())),
            (4, self.in_any_form("Unmap", "")),
            (2, self.in_any_form("Clear", "SubData", f"GL_R32UI, {self.range()}, WORDS")),
            (1, self.in_any_form("Clear", "Data", "GL_R32UI, WORDS")),
            (1, f"glCopyBufferSubData({self.pick(TARGETS)}, {self.pick(TARGETS)}, {self.offset()}, {self.range()})"),
            (1, f"glCopyNamedBufferSubData({self.name()}, {self.name()}, {self.offset()}, {self.range()})"),
            (1, f"glInvalidateBufferSubData({self.name()}, {self.range()})"),
            (1, f"glInvalidateBufferData({self.name()})"),
            (1, f"{sync} = fence()"),
            (1, self.pick([f"glDeleteSync({sync})", f"glWaitSync({sync}, 0, GL_TIMEOUT_IGNORED)",
                           f"glClientWaitSync({sync}, GL_SYNC_FLUSH_COMMANDS_BIT, 0)",
                           f"glGetSynciv({sync}, GL_SYNC_STATUS, 1, NULL, (GLint *)client)"])),
        ]
        weights, calls = zip(*weighted)
        return self.random.choices(calls, weights)[0]


def main():
    print(PROLOGUE)
    for seed in range(int(sys.argv[1]), int(sys.argv[2]) + 1):
        generator = Generator(seed)
        print(f"TWIN(random_calls_{seed}, .context = COMPAT)\n{{")
        print("    need_software_driver();\n    glGenBuffers(4, names);")
        for _ in range(CALLS):
            print(f"    STEP({generator.call()});")
        print("}")


if __name__ == "__main__":
    main()
