"""Run the cases of the twins program under glsan and judge the reports; see harness.h."""
import functools
import re
import unittest
from dataclasses import dataclass
from pathlib import Path

import support

FOLDER = support.BUILD / "tests/twins"
TWINS = FOLDER / "twins"
EXIT_SKIPPED = 77
SEVERITIES = dict.fromkeys(["write-maybe-in-flight", "read-maybe-before-complete", "unfenced-reuse",
                            "unsynchronized-invalidate", "nonportable-flush", "missing-barrier", "wait-without-flush",
                            "read-from-write-only-mapping", "binding-too-small", "misaligned-offset",
                            "stale-attachment", "non-finite-vertex", "nonportable-alignment",
                            "maybe-missing-shader-barrier", "unsynchronized-contexts"], "warning") | {"fence-leak": "note"}
RACES = {"write-in-flight", "write-maybe-in-flight", "read-before-complete", "read-maybe-before-complete",
         "unfenced-reuse", "unsynchronized-invalidate"}
READBACK_RULES = {"read-before-complete", "read-maybe-before-complete", "missing-barrier", "write-to-read-only-mapping"}


@dataclass
class Case:
    name: str
    file: str
    rule: str
    writer: str
    lists: str
    gaps: str
    options: str
    status: int
    faults: int
    mock: int
    program: Path

    def environment(self, extra: dict | None) -> dict:
        settings = dict(word.split("=", 1) for word in self.options.split() if not word.startswith("-"))
        return settings | ({"LD_PRELOAD": str(FOLDER / "libmock_driver.so")} if self.mock else {}) | (extra or {})

    def bare(self, twin: str, env: dict | None = None) -> support.Run:
        result = skip_if_asked(support.run(self.program, self.name, twin, env=self.environment(env)))
        if result.returncode < 0:
            result.returncode = 128 - result.returncode
        return result

    def checked(self, twin: str, *options: str, env: dict | None = None) -> support.Run:
        own = [word for word in self.options.split() if word.startswith("-")]
        return skip_if_asked(support.glsan(self.program, self.name, twin, options=[*own, *options],
                                           env=self.environment(env)))


def skip_if_asked(result: support.Run) -> support.Run:
    if result.returncode == EXIT_SKIPPED:
        raise unittest.SkipTest(result.stdout.splitlines()[-1])
    return result


@functools.cache
def driver(program: Path = TWINS) -> str:
    """The renderer and version of the first EGL device."""
    return support.run(program, "driver").stdout


def list_cases(program: Path = TWINS) -> dict[str, Case]:
    rows = [line.split("\t") for line in support.run(program).stdout.splitlines()]
    return {row[0]: Case(*row[:7], *map(int, row[7:]), program) for row in rows}


def expectations(result: support.Run) -> dict[str, str]:
    return dict(re.findall(r"^expect (\S+) (.*)$", result.stdout, re.MULTILINE))


def field(finding: dict, path: str) -> str:
    outer, _, inner = path.partition(".")
    if outer == "stacks":
        return " ".join(support.functions(finding, inner))
    return str(finding[outer].get(inner) if inner else finding.get(outer))


class TwinTest(unittest.TestCase):
    pictures_repeat = True  # whether two bare runs on this driver print the same checksum

    def check(self, condition, problem: str, result: support.Run):
        if not condition:
            self.fail(f"{problem}\n{result.stderr[-2500:]}")

    def check_run(self, case: Case, result: support.Run, status: int):
        """What holds for either twin: it ran to its end, and the coverage is as it says."""
        self.check(result.report, f"no report, exit {result.returncode}", result)
        self.check(case.status or "checksum" in result.stdout, f"did not finish, exit {result.returncode}", result)
        self.check(result.returncode == status, f"exit {result.returncode}, expected {status}", result)
        for path, pattern in expectations(result).items():
            if path.startswith("coverage."):
                value = field(result.report, path)
                self.check(re.fullmatch(pattern, value), f"{path} is {value}, expected {pattern}", result)

    def check_correct(self, case: Case, env: dict | None = None):
        bare = case.bare("ok", env)
        self.check(bare.returncode == case.status, f"ok: the bare run exits with {bare.returncode}", bare)
        result = case.checked("ok", env=env)
        self.check(not (result.report or {}).get("findings"), "ok: false alarm", result)
        self.check_run(case, result, case.status)
        self.check(result.stdout == bare.stdout or not self.pictures_repeat,
                   f"ok: prints {result.stdout!r}, bare {bare.stdout!r}", result)
        # Only a software driver takes its persistent storage from glsan.
        foreign = (case.environment(env).keys() & {"GALLIUM_NOOP", "force_gl_renderer"} or "--no-traps" in case.options
                   or case.program.name.endswith("asan") or "llvmpipe" not in driver(case.program))
        # Any other may meet the sealed pages of the first readback.
        self.check(case.faults or result.coverage["traps"] == 0 or (foreign and case.rule in READBACK_RULES),
                   "ok: took traps", result)
        tolerated = case.gaps + ("|persistent-overrun" if foreign else "")
        gaps = [reason for reason in result.unchecked if not re.fullmatch(tolerated, reason)]
        self.check(not gaps, f"ok: lists {gaps} as unchecked", result)

    def check_finding(self, case: Case, finding: dict, result: support.Run):
        self.check(finding["severity"] == SEVERITIES.get(finding["rule"], "error"), "wrong severity", result)
        self.check(not case.writer or case.writer in support.functions(finding),
                   f"the access stack lacks {case.writer}", result)
        self.check(finding["rule"] not in RACES or support.functions(finding, "gpu_use"),
                   "the command has no stack", result)
        for path, pattern in expectations(result).items():
            if path not in ("edges", "findings", "groups", "occurrences") and not path.startswith("coverage."):
                value = field(finding, path)
                self.check(re.fullmatch(pattern, value), f"{path} is {value!r}, expected {pattern!r}", result)

    def check_buggy(self, case: Case, twin: str = "bug", env: dict | None = None):
        result = case.checked(twin, env=env)
        findings = result.report["findings"] if result.report else []
        failed = any(finding["severity"] == "error" for finding in findings)
        self.check_run(case, result, case.status or (support.EXIT_FINDINGS if failed else 0))
        rules = [finding["rule"] for finding in findings]
        wanted = expectations(result).get("findings", "1" if case.rule else "0")
        self.check(re.fullmatch(wanted, str(len(rules))) and all(re.fullmatch(case.rule, rule) for rule in rules),
                   f"{twin}: found {rules}, expected {wanted} of {case.rule!r}", result)
        occurrences = str(sum(finding["count"] for finding in findings))
        self.check(expectations(result).get("occurrences", occurrences) == occurrences,
                   f"{twin}: counted {occurrences} times", result)
        groups = str(len({finding["group"] for finding in findings}))
        self.check(expectations(result).get("groups", groups) == groups, f"{twin}: {groups} groups", result)
        self.check(not case.lists or any(re.fullmatch(case.lists, reason) for reason in result.unchecked),
                   f"{twin}: lists {result.unchecked}, expected {case.lists}", result)
        for finding in findings:
            self.check_finding(case, finding, result)
        if twin == "bug" and "edges" in expectations(result):
            self.check_buggy(case, "bug-low", env)

    def check_twins(self, case: Case, env: dict | None = None):
        self.check_correct(case, env)
        self.check_buggy(case, env=env)


def test_class(name: str, cases: list[Case], check=TwinTest.check_twins, **arguments) -> type:
    """A class with one test for each case."""
    return type(name, (TwinTest,), {f"test_{case.name}": lambda self, case=case: check(self, case, **arguments)
                                    for case in cases})
