"""Write a GameCube FIFO log to the file named: 450 frames of 40 draws, so that Dolphin needs no game."""
import struct
import sys

FRAMES, DRAWS, TRIANGLES = 450, 40, 300  # 259 MB of vertices, so that the ring wraps
HEADER_SIZE, FRAME_ENTRY_SIZE = 128, 64
# The blitting registers that say where a frame is copied to.
COPY_TARGET = {0x4a: 479 << 10 | 639, 0x4b: 0x500000 >> 5, 0x4d: 40}


def bits(value: float) -> int:
    return struct.unpack("<I", struct.pack("<f", value))[0]


def registers(count: int, values: dict[int, int]) -> bytes:
    return struct.pack(f"<{count}I", *(values.get(i, 0) for i in range(count)))


def initial_state() -> list[bytes]:
    """The blitting, command and transform units' memory, and the transform unit's registers."""
    viewport_and_projection = [320, -240, 16777215, 662, 582, 16777215, 1, 0, 1, 0, -1, -1]
    return [registers(256, COPY_TARGET | {
                0: 0x10, 0x20: 342 << 12 | 342, 0x21: 981 << 12 | 821, 0x59: 171 << 10 | 171, 0x41: 0x18,
                0x4e: 256, 0x50: 0x40, 0x51: 0xffffff, 0x53: 21 << 12 | 22 << 18, 0x54: 21, 0xc0: 0x08fffa,
                0xc1: 0x08ffd0, 0xf3: 0x3f << 16, 0xf6: 4, 0xf7: 14}),
            registers(256, {0x50: 1 << 9 | 1 << 13, 0x70: 9 | 1 << 13 | 5 << 14 | 1 << 30}),
            registers(4096, {0: bits(1), 5: bits(1), 10: bits(1)}),
            registers(88, {8: 1, 9: 1, 0xe: 1, 0x10: 1, 0x26: 1}
                      | {0x1a + i: bits(value) for i, value in enumerate(viewport_and_projection)})]


def draw_command() -> bytes:
    vertices = (struct.pack(">3fI", i % 20 * .01 + dx, i // 20 * .01 + dy, -.5,
                            (i * 0x9e3779b1 | 0x808080ff) & 0xffffffff)
                for i in range(TRIANGLES) for dx, dy in ((0, 0), (.01, 0), (0, .01)))
    return struct.pack(">BH", 0x90, 3 * TRIANGLES) + b"".join(vertices)


def frame_commands(frame: int, draw: bytes) -> bytes:
    """A matrix load before each draw, then the copy to the screen."""
    draws = (struct.pack(">BI12f", 0x10, 11 << 16, 1, 0, 0, k % 8 * .22 - .95 + frame * .001,
                         0, 1, 0, k // 8 * .35 - .9, 0, 0, 1, 0) + draw for k in range(DRAWS))
    copy = (struct.pack(">BI", 0x61, register << 24 | value)
            for register, value in ({0x49: 0} | COPY_TARGET | {0x52: 0x4803}).items())
    return b"".join([*draws, *copy])


def main() -> None:
    state, draw = initial_state(), draw_command()
    frames = [frame_commands(frame, draw) for frame in range(FRAMES)]
    position = HEADER_SIZE + FRAME_ENTRY_SIZE * FRAMES
    header, table = struct.pack("<3I", 0x0d01f1f0, 3, 1), b""
    for block in state:
        header += struct.pack("<QI", position, len(block) // 4)
        position += len(block)
    header += struct.pack("<QII", HEADER_SIZE, FRAMES, 0)
    for commands in frames:
        table += struct.pack("<QIIIQI32x", position, len(commands), 0x100000, 0x300000, 0, 0)
        position += len(commands)
    with open(sys.argv[1], "wb") as log:
        log.writelines([header.ljust(HEADER_SIZE, b"\0"), table, *state, *frames])


if __name__ == "__main__":
    main()
