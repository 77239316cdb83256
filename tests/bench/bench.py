#!/usr/bin/env python3
"""Time workloads bare, under glsan and under apitrace, interleaved, and print Markdown tables of medians.

A run under glsan counts only if its report shows real coverage and exactly the findings expected.
"""
import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import cases
from cases import Case

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("BUILD", "build")
GLSAN, WORKLOAD = str(BUILD / "bin/glsan"), str(BUILD / "bench/workload")
STREAMER = str(BUILD / "tests/streamer/streamer")
SPARE_KIB = 16 * 1024  # what glsan may use beyond the mapped bytes and their index data
# Runs "$@" and writes its wall and CPU seconds to the file $0, which leaves out a script's preparations and
# the second that glsan gives a daemon that the program has left behind.
STOPWATCH = 'TIMEFORMAT="%R %U %S"; { time "$@" 2>&3; } 3>&2 2>"$0"'

Row = list[str]
Figures = dict[str, float]


class BenchError(Exception):
    """A run failed, or did not do what its figure would claim."""


def duration(seconds: float) -> str:
    scale, unit = next((pair for pair in ((1, "s"), (1e3, "ms"), (1e6, "µs")) if abs(seconds) * pair[0] >= .9995),
                       (1e9, "ns"))
    return f"{seconds * scale:.3g} {unit}"


def against(value: float, limit: float | None, unit: str = "") -> str:
    return "" if limit is None else f"{limit:g}{unit}" + (" (missed)" if value > limit else "")


def comparison(figures: dict[str, Figures], limit: float | None) -> Row:
    glsan = figures["glsan"]
    return [duration(figures["bare"]["seconds"]), duration(glsan["seconds"]),
            f"{glsan['ratio']:.2f} ({glsan['least_ratio']:.2f} to {glsan['most_ratio']:.2f})",
            against(glsan["ratio"], limit),
            f"{float(format(figures['apitrace']['ratio'], '.3g')):g}" if "apitrace" in figures else "not run"]


def per_draw(figures: dict[str, Figures]) -> Row:
    return [*(duration(mode["seconds"] / mode["draws"]) for mode in figures.values()),
            f"{figures['glsan']['ratio']:.2f}"]


@dataclass
class Bench:
    scratch: Path
    runs: int
    filters: list[str]
    apitrace: bool
    noop: bool
    section: str = ""

    def wanted(self, name: str) -> bool:
        return not self.filters or any(word == self.section if word in TABLES else word in name
                                       for word in self.filters)

    def select(self, table: Sequence[Case]) -> list[Case]:
        return [case for case in table if self.wanted(case.arguments)]

    def prefix(self, mode: str, api: str = "egl") -> list[str]:
        glsan = [GLSAN, "--fail-on", "never", "--json", f"{self.scratch}/report.json", "--log", f"{self.scratch}/log"]
        return {"bare": [], "copy": [], "glsan": [*glsan, "--"], "thorough": [*glsan, "--thorough", "--"],
                "apitrace": ["apitrace", "trace", "--api", api, "-o", f"{self.scratch}/trace"]}[mode]

    def execute(self, command: Sequence[str], noop: bool = True) -> tuple[str, float]:
        """Return the command's output and wall time."""
        for leftover in self.scratch.iterdir():
            leftover.unlink()
        environment = {name: value for name, value in os.environ.items() if name != "GALLIUM_NOOP"}
        if noop and self.noop:
            environment["GALLIUM_NOOP"] = "1"
        start = time.perf_counter()
        result = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True,
                                text=True, errors="replace", check=False)
        seconds = time.perf_counter() - start
        if result.returncode:
            raise BenchError(f"{' '.join(command)} ended with status {result.returncode}\n{result.stderr[-2000:]}")
        return result.stdout, seconds

    def report(self) -> dict:
        return json.loads((self.scratch / "report.json").read_text())

    def verify(self, name: str, racing: bool, commands: float) -> None:
        report = self.report()
        rules = {finding["rule"] for finding in report["findings"] if finding["severity"] != "note"}
        if bool(rules) != racing:
            raise BenchError(f"{name}: glsan found {', '.join(sorted(rules)) or 'nothing'}")
        coverage = report["coverage"]
        if not coverage["contexts"] or coverage["gpu_commands"] < commands:
            raise BenchError(f"{name}: glsan saw {coverage['gpu_commands']} of {commands:.0f} commands")
        stopped = {gap["reason"] for gap in coverage["unchecked"]} - cases.EXPECTED_GAPS
        if stopped:
            raise BenchError(f"{name}: glsan left unchecked: {', '.join(sorted(stopped))}")

    def workload(self, case: Case, mode: str, extra: Sequence[str] = ()) -> Figures:
        if mode == "copy":
            extra = [*extra, "copy=1"]
        output, _ = self.execute([*self.prefix(mode), WORKLOAD, *case.arguments.split(), *extra], case.noop)
        figures = json.loads(output)
        del figures["renderer"]
        figures["seconds"] = figures["frame_seconds"]
        if mode == "glsan":
            self.verify(case.arguments, "race=1" in extra, figures["frames"] * figures["draws"] * case.draws)
            figures["log_bytes"] = (self.scratch / "log").stat().st_size
        return figures

    def programs(self) -> Iterator[cases.Program]:
        for program in cases.PROGRAMS:
            if not self.wanted(program.script):
                continue
            if shutil.which(program.executable, path=os.environ["PATH"] + ":/usr/games"):
                yield program
            else:
                print(f"bench: {program.executable} is not installed", file=sys.stderr)

    def program(self, program: cases.Program, mode: str, noop: bool) -> Figures:
        """Wall time; or with nothing drawn, CPU time, since the program then mostly sleeps."""
        times = self.scratch / "times"
        output, _ = self.execute([f"{ROOT}/tests/programs/{program.script}.sh", *self.prefix(mode, program.api),
                                  "bash", "-c", STOPWATCH, str(times)], noop)
        if mode == "glsan":
            self.verify(program.script, False, program.commands)
        if program.endless:
            return {"seconds": float(output.split()[-1])}
        wall, user, system = map(float, times.read_text().split())
        return {"seconds": user + system if noop else wall}

    def interleave(self, modes: Sequence[str], measure: Callable[[str], Figures], runs: int = 0) -> dict[str, Figures]:
        """Medians by mode. Each round runs every mode, in the reverse order of the round before.

        A ratio is to the first mode in the same round, since a machine's speed drifts.
        """
        samples: dict[str, list[Figures]] = {mode: [] for mode in modes}
        for round_number in range(runs or self.runs):
            for mode in modes[::-1] if round_number % 2 else modes:
                samples[mode].append(measure(mode))
        figures = {}
        for mode, taken in samples.items():
            ratios = [sample["seconds"] / first["seconds"] for sample, first in zip(taken, samples[modes[0]])]
            figures[mode] = {key: median(sample[key] for sample in taken) for key in taken[0]}
            figures[mode].update(ratio=median(ratios), least_ratio=min(ratios), most_ratio=max(ratios))
        return figures

    def modes(self) -> list[str]:
        return ["bare", "glsan"] + ["apitrace"] * self.apitrace

    def compare(self, case: Case, modes: Sequence[str] = ("bare", "glsan")) -> dict[str, Figures]:
        return self.interleave(modes, lambda mode: self.workload(case, mode))


def frames_table(bench: Bench) -> Iterator[Row]:
    yield ["Workload, per frame", "bare", "glsan", "glsan / bare", "target", "apitrace / bare", "copying / bare"]
    for case in bench.select(cases.FRAMES):
        modes = bench.modes()
        figures = bench.compare(case, modes[:2] + ["copy"] * case.copies + modes[2:])
        yield [case.title, *comparison(figures, case.limit), f"{figures['copy']['ratio']:.2f}" if case.copies else ""]


def mixes_table(bench: Bench) -> Iterator[Row]:
    yield ["Mix", "bare, per draw", "glsan, per draw", "glsan / bare"]
    for case in bench.select(cases.MIXES):
        yield [case.title, *per_draw(bench.compare(case))]


def races_table(bench: Bench) -> Iterator[Row]:
    yield ["A race in every frame, under glsan", "fixed twin", "racing", "racing / fixed", "target", "text written"]
    for case in bench.select(cases.RACES):
        figures = bench.interleave(["0", "1"], lambda race: bench.workload(case, "glsan", [f"race={race}"]))
        slowdown = figures["1"]["ratio"]
        yield [case.title, duration(figures["0"]["seconds"]), duration(figures["1"]["seconds"]), f"{slowdown:.2f}",
               against(slowdown, case.limit), f"{figures['1']['log_bytes']:.0f} bytes"]


def scaling_table(bench: Bench) -> Iterator[Row]:
    yield ["Dimension", "bare, per draw", "glsan, per draw", "glsan / bare", "added memory, MiB", "bound",
           "growth, MiB"]
    for case in bench.select(cases.SCALING):
        figures = bench.compare(case)
        bare, glsan = figures["bare"], figures["glsan"]
        added = (glsan["peak_kib"] - bare["peak_kib"]) / 1024
        yield [case.title, *per_draw(figures), f"{added:.1f}",
               against(added, round((glsan["used_kib"] + SPARE_KIB) / 1024)),
               f"{(glsan['growth_kib'] - bare['growth_kib']) / 1024:z.1f}"]


def calls_table(bench: Bench) -> Iterator[Row]:
    yield ["Call", "bare", "glsan"]
    for case in bench.select(cases.CALLS):
        yield [case.title, *per_draw(bench.compare(case))[:2]]


def startup_table(bench: Bench) -> Iterator[Row]:
    yield ["Start-up and exit", "bare", "glsan", "added", "target"]
    commands = {"a program without GL": ["true"],
                "one frame of one draw": [WORKLOAD, "append", "draws=1", "frames=1", "warmup=0"],
                "two threads that end with their contexts current":
                    [WORKLOAD, "append", "threads=2", "frames=1", "warmup=1"]}
    for title, command in commands.items():
        if bench.wanted(title):
            lines = {"bare": command, "glsan": [GLSAN, "--allow-no-gl", "--", *command]}
            figures = bench.interleave(list(lines), lambda mode: {"seconds": bench.execute(lines[mode])[1]},
                                       10 * bench.runs)
            bare, glsan = figures["bare"]["seconds"], figures["glsan"]["seconds"]
            yield [title, duration(bare), duration(glsan), duration(glsan - bare),
                   against((glsan - bare) * 1000, cases.STARTUP_LIMIT_MS, " ms")]


def reports_table(bench: Bench) -> Iterator[Row]:
    yield [f"{cases.FINDINGS:,} distinct findings", "whole run", "size, MiB"]

    def measure(option: str) -> Figures:
        path = bench.scratch / ("report.json" if option == "json" else option)
        also = [] if option == "log" else ["--log", f"{bench.scratch}/log"]
        _, seconds = bench.execute([GLSAN, "--fail-on", "never", f"--{option}", str(path), *also, "--",
                                    WORKLOAD, "findings", f"draws={cases.FINDINGS}", "frames=1"])
        if f"site_{cases.FINDINGS}" not in path.read_text() and option != "log":
            raise BenchError(f"the --{option} report lacks the last finding")
        if option == "json" and len(bench.report()["findings"]) != cases.FINDINGS:
            raise BenchError(f"glsan reported {len(bench.report()['findings'])} of {cases.FINDINGS} findings")
        return {"seconds": seconds, "bytes": path.stat().st_size}

    options = [option for option in ("log", "json", "sarif", "junit", "html") if bench.wanted(option)]
    for option, figures in bench.interleave(options, measure).items():
        yield ["text" if option == "log" else f"text and `--{option}`", duration(figures["seconds"]),
               f"{figures['bytes'] / 2**20:.1f}"]


def programs_table(bench: Bench) -> Iterator[Row]:
    yield ["Real program, whole run on llvmpipe", "bare", "glsan", "glsan / bare", "target", "apitrace / bare"]
    for program in bench.programs():
        figures = bench.interleave(bench.modes(), lambda mode: bench.program(program, mode, noop=False))
        yield [program.script, *comparison(figures, cases.PROGRAM_LIMIT)]


def thorough_table(bench: Bench) -> Iterator[Row]:
    yield ["Real program with `--thorough`", "bare", "glsan", "glsan / bare", "target"]
    for program in bench.programs():
        figures = bench.interleave(["bare", "thorough"], lambda mode: bench.program(program, mode, noop=False))
        yield [program.script, *comparison(figures | {"glsan": figures["thorough"]}, cases.THOROUGH_PROGRAM_LIMIT)[:4]]


def noop_table(bench: Bench) -> Iterator[Row]:
    yield ["Real program, CPU time with nothing drawn", "bare", "glsan", "glsan / bare", "target"]
    for program in bench.programs():
        if program.noop:
            figures = bench.interleave(["bare", "glsan"], lambda mode: bench.program(program, mode, noop=True))
            yield [program.script, *comparison(figures, cases.NOOP_PROGRAM_LIMIT)[:4]]


def irregular_table(bench: Bench) -> Iterator[Row]:
    yield [f"Irregular streaming, {cases.IRREGULAR_FRAMES:,} frames", "bare", "glsan", "glsan / bare", "target",
           "apitrace / bare"]

    def measure(seed: int, mode: str) -> Figures:
        """With its thread, Mesa's driver that draws nothing crashes on a map that invalidates."""
        _, seconds = bench.execute(["env", "GALLIUM_THREAD=0", "STREAMER_BUSY=1", f"STREAMER_SEED={seed}",
                                    f"STREAMER_FRAMES={cases.IRREGULAR_FRAMES}",
                                    *bench.prefix(mode), STREAMER, "race", "ok"])
        if mode == "glsan":
            bench.verify(f"seed {seed}", False, cases.IRREGULAR_FRAMES)
        return {"seconds": seconds}

    for seed in cases.IRREGULAR_SEEDS:
        if bench.wanted(f"seed {seed}"):
            yield [f"seed {seed}", *comparison(bench.interleave(bench.modes(), lambda mode: measure(seed, mode)),
                                               cases.IRREGULAR_LIMIT)]


TABLES = {"programs": programs_table, "noop": noop_table, "irregular": irregular_table, "frames": frames_table,
          "mixes": mixes_table, "races": races_table, "scaling": scaling_table, "calls": calls_table,
          "thorough": thorough_table, "startup": startup_table, "reports": reports_table}


def print_table(rows: Iterator[Row]) -> None:
    """Print rows as they are measured, and nothing for a table without any."""
    head = next(rows)
    for number, row in enumerate(rows):
        if not number:
            print("\n| " + " | ".join(head) + " |\n|---" + "|---:" * (len(head) - 1) + "|")
        print("| " + " | ".join(row) + " |", flush=True)


def describe_machine(bench: Bench) -> str:
    output, _ = bench.execute([WORKLOAD, "append", "frames=1"], noop=False)
    models = [line.partition(":")[2].strip() for line in Path("/proc/cpuinfo").read_text().splitlines()
              if line.startswith("model name")]
    return (f"{models[0] if models else os.uname().machine}, {len(os.sched_getaffinity(0))} cores; "
            f"{json.loads(output)['renderer']}; medians of {bench.runs} runs.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="WORD",
                        help=f"run only these tables ({', '.join(TABLES)}), and rows whose arguments hold another WORD")
    parser.add_argument("--runs", type=int, default=5, choices=range(1, 100), metavar="N", help="runs of each mode")
    parser.add_argument("--no-apitrace", action="store_true", help="leave apitrace out, as when it is not installed")
    parser.add_argument("--no-noop", action="store_true", help="do not set GALLIUM_NOOP=1: let Mesa really draw")
    arguments = parser.parse_args()
    os.environ.pop("GLSAN_OPTIONS", None)
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), arguments.runs, arguments.filters,
                      not arguments.no_apitrace and bool(shutil.which("apitrace")), not arguments.no_noop)
        print(describe_machine(bench))
        for bench.section, table in TABLES.items():
            try:
                print_table(table(bench))
            except BenchError as error:
                print(f"bench: {error}", file=sys.stderr)
                failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
