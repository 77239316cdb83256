"""Fabricated journals: scripts for the fabricate tool, with addresses from really compiled samples."""
import json
import os
import re
import signal
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from support import BUILD, PROGRAM, ROOT, Run, glsan

HERE = Path(__file__).resolve().parent
FABRICATE = BUILD / "tests/reports/fabricate"
STACKS = ["access", "gpu_use", "fence", "map", "wait", "waited_fence", "creation", "related", "deletion"]
EVENTS = ["use", "retired", "fence", "wait", "failed", "guilty", "collision", "barrier"]
CALL, STORE, LOAD = range(3)
HOSTILE = b"a\"b'<i>&amp;</script><!--]]>\x1b[31m\x07\n\xff\xc2\x9b\xe2\x80\xae\xef\xbf\xbf\xc3\xa9%s\\#;*"


@cache
def table(name: str) -> list[str]:
    """The ids in one of the .def tables, in order."""
    return re.findall(r'^[A-Z]+\(\w+,\s*"([^"]*)"', (ROOT / "reports/record" / name).read_text(), re.M)


def output(*command) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True, errors="surrogateescape").stdout


@dataclass(frozen=True)
class Frame:
    path: str
    build_id: str
    address: int


class Sample:
    """A compiled source file. sample["name"] is the frame of the line marked @name."""

    def __init__(self, folder: Path, source: str = "ring.c", flags=("-O1",), compiler: str = "cc", edit=None,
                 name: str | None = None):
        folder.mkdir(parents=True, exist_ok=True)
        self.text = (edit or str)((HERE / "samples" / source).read_text())
        self.source = folder / (name or source)
        self.source.write_text(self.text)
        self.path = folder / Path(source).stem
        subprocess.run([compiler, "-g", "-Wl,--build-id", f"-I{HERE}/samples", *flags, self.source.name,
                        "-o", self.path], cwd=folder, check=True)
        self.build_id = re.search(r"Build ID: (\w+)", output("readelf", "-n", self.path))[1]
        self.marks = {mark: number for number, line in enumerate(self.text.splitlines(), 1)
                      for mark in re.findall(r"@(\w+)", line)}
        self.addresses, line = {}, 0
        for row in output("objdump", "-dl", "--no-show-raw-insn", self.path).splitlines():
            if place := re.search(r"\.c(?:pp)?:(\d+)", row):
                line = int(place[1])
            elif call := re.match(r"\s*(\w+):\s+(call|jmp|bl?)\s", row):
                self.addresses.setdefault(line, int(call[1], 16))

    def __getitem__(self, mark: str) -> Frame:
        return Frame(str(self.path), self.build_id, self.addresses[self.marks[mark]])


def gl_sample(folder: Path, source: str, *flags, **arguments) -> Sample:
    """A sample that is run, on the real driver."""
    return Sample(folder, source, ["-O1", *flags, "-Wl,--no-as-needed", "-lEGL", "-lGL"], **arguments)


def late_gpu(folder: Path) -> dict[str, str]:
    """The environment for paced.c."""
    return {"LD_PRELOAD": str(Sample(folder, "late_gpu.c", ["-shared", "-fPIC"]).path)}


def encode(value):
    return os.fsencode(value).hex() if isinstance(value, (str, bytes)) else value


class Journal:
    """Methods append steps and return the journal."""

    def __init__(self, sample: Sample, command=("game",)):
        self.sample = sample
        self.steps = [["open", b"".join(os.fsencode(word) + b"\0" for word in command).hex()]]
        self.modules = {}
        self.next_id = 0

    def step(self, action: str, argument=None):
        self.steps.append([action, argument])
        return self

    def frame(self, frame: Frame | str) -> list[int]:
        frame = self.sample[frame] if isinstance(frame, str) else frame
        if frame.path and frame.path not in self.modules:
            self.modules[frame.path] = len(self.modules) + 1
            self.step("module", {"id": len(self.modules), "path": encode(frame.path), "build_id": frame.build_id})
        return [self.modules.get(frame.path, 0), frame.address]

    def finding(self, rule: str | int, cause: str = "", events=(), **fields):
        stacks = [[self.frame(frame) for frame in fields.pop(name, [])] for name in STACKS]
        fields["related"] = fields.pop("earlier", "")
        self.next_id += "id" not in fields
        return self.step("finding", {"id": self.next_id - 1, "count": 1, "stacks": stacks,
                                     "rule": rule if isinstance(rule, int) else table("rules.def").index(rule),
                                     "cause": table("causes.def").index(cause),
                                     "events": [[EVENTS.index(kind), *rest] for kind, *rest in events]}
                         | {name: encode(value) for name, value in fields.items()})

    def race(self, rule: str = "write-in-flight", **fields):
        return self.finding(rule, **{
            "cause": "timed-out", "access_kind": STORE, "access_exact": 1, "buffer_name": 2, "label": "particles",
            "buffer_size": 49152, "length": 16384, "frame": 3, "thread": "main", "call": "glDrawArrays",
            "role": 'attribute 0 "position" of vertices 0..1023', "access": ["fill", "main"], "gpu_use": ["draw"],
            "fence": ["fence"], "wait": ["wait"], "creation": ["create"]} | fields)

    def invalid_call(self, **fields):
        return self.finding("coherent-without-persistent", **{
            "access_kind": CALL, "access_exact": 1, "buffer_name": 1, "call": "glBufferStorage",
            "detail": "COHERENT needs PERSISTENT", "access": ["create", "main"]} | fields)

    def stream(self, **fields):
        return self.step("stream", {"creation": self.frame("create")} | {k: encode(v) for k, v in fields.items()})

    def unchecked(self, reason: str):
        return self.step("unchecked", table("unchecked.def").index(reason))

    def gap(self, reason: str, site: str | None = "draw", creation: str | None = "create", **fields):
        frames = {name: self.frame(mark) for name, mark in [("site", site), ("creation", creation)] if mark}
        return self.unchecked(reason).step("gap", {"reason": table("unchecked.def").index(reason)} | frames
                                           | {name: encode(value) for name, value in fields.items()})

    def command(self) -> list[str]:
        descriptor, path = tempfile.mkstemp(".json", dir=self.sample.path.parent)
        with open(descriptor, "w") as script:
            json.dump(self.steps, script)
        return [str(FABRICATE), path]

    def shell(self) -> str:
        return " ".join(f"'{word}'" for word in self.command())


def ring_events(frames: int = 7, slot: int = 16384) -> list[tuple]:
    """A three-slot ring whose last wait timed out: (kind, frame, step, other step, offset, length)."""
    last, events = frames - 1, []
    for frame in range(frames):
        if frame >= 3:
            events.append(("failed" if frame == last else "wait", frame, frame, frame - 3, 0, 0))
        if frame < last:
            kind = "guilty" if frame == last - 3 else "retired" if frame < last - 3 else "use"
            events += [(kind, frame, frame, frame + 3, frame % 3 * slot, slot), ("fence", frame, frame, 0, 0, 0)]
    return [*events, ("collision", last, last, 0, last % 3 * slot, slot)]


class ReportTest(unittest.TestCase):
    """Gives each class a compiled sample and each test an empty folder."""

    @classmethod
    def setUpClass(cls):
        cls.home = Path(cls.enterClassContext(tempfile.TemporaryDirectory())).resolve()
        cls.sample = Sample(cls.home / "src")

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()

    def journal(self, *command) -> Journal:
        return Journal(self.sample, command or ("game",))

    def check(self, journal: Journal, *options, **arguments) -> Run:
        return glsan(*journal.command(), options=options, **{"cwd": self.home} | arguments)

    def render(self, journal: Journal, form: str, *options) -> str:
        self.check(journal, f"--{form}", self.folder / form, *options)
        return (self.folder / form).read_text()

    def start(self, *arguments, **popen) -> subprocess.Popen:
        """Start glsan in a session of its own, which is ended with the test."""
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        process = self.enterContext(subprocess.Popen(
            [PROGRAM, *arguments], text=True, start_new_session=True, cwd=self.home,
            env=os.environ | {"TMPDIR": str(self.folder)}, **pipes | popen))
        self.addCleanup(self.end, -process.pid)
        return process

    @staticmethod
    def end(pid: int):
        try:
            os.kill(pid, signal.SIGKILL)
        except ProcessLookupError:
            pass

    def eventually(self, condition: Callable[[], object]):
        deadline = time.monotonic() + 30
        while not condition():
            self.assertLess(time.monotonic(), deadline, "the condition never held")
            time.sleep(0.01)
