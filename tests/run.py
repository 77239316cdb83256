#!/usr/bin/env python3
"""Run the Check binaries and the unittest files under tests/, on one virtual X server.

Test files import `support` and their own neighbours. The tests of one class run in order in one
process; classes run side by side.
"""
import argparse
import contextlib
import multiprocessing
import os
import re
import shutil
import subprocess
import sys
import time
import unittest
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass, field
from pathlib import Path

from support import BUILD, ROOT, run

TESTS = ROOT / "tests"
GROUPS: dict[str, Path | list[unittest.TestCase]] = {}  # filled before the workers fork


@dataclass
class Outcome:
    passed: int = 0
    failed: int = 0
    skipped: list[str] = field(default_factory=list)
    details: str = ""
    seconds: float = 0


def run_check_binary(path: Path) -> Outcome:
    result = run(path, timeout=600)
    totals = re.findall(r"Checks: (\d+), Failures: (\d+), Errors: (\d+)", result.stdout)
    failed = sum(int(failures) + int(errors) for _, failures, errors in totals)
    passed = sum(int(checks) for checks, _, _ in totals) - failed
    if failed or result.returncode or not totals:
        return Outcome(passed, max(failed, 1), details=result.stdout + result.stderr)
    return Outcome(passed)


def run_unittests(tests: list[unittest.TestCase]) -> Outcome:
    result = unittest.TestResult()
    unittest.TestSuite(tests).run(result)
    problems = result.failures + result.errors
    failed = {getattr(test, "test_case", test).id() for test, _ in problems}  # a subtest counts for its test
    return Outcome(passed=max(result.testsRun - len(failed) - len(result.skipped), 0), failed=len(failed),
                   skipped=[f"{test.id()}: {why}" for test, why in result.skipped],
                   details="".join(f"FAIL {test.id()}\n{trace}\n" for test, trace in problems))


def run_group(name: str) -> Outcome:
    start = time.monotonic()
    group = GROUPS[name]
    outcome = run_check_binary(group) if isinstance(group, Path) else run_unittests(group)
    outcome.seconds = time.monotonic() - start
    return outcome


def load(module: str) -> unittest.TestSuite:
    """A file that cannot be imported, as when its programs are not built, becomes one failing test."""
    try:
        return unittest.defaultTestLoader.loadTestsFromName(module)
    except OSError as error:
        def fail(error=error):
            raise error
        return unittest.TestSuite([unittest.FunctionTestCase(fail)])


def discover(filters: list[str]) -> dict:
    def wanted(name: str) -> bool:
        return not filters or any(word in name for word in filters)

    groups = defaultdict(list)
    for path in sorted((BUILD / "tests").glob("check_*")):
        if path.is_file() and os.access(path, os.X_OK) and wanted(path.name):
            groups[path.name] = path
    for path in sorted(TESTS.rglob("test_*.py")):
        if path.is_relative_to(TESTS / "programs"):
            continue
        sys.path.append(str(path.parent))
        module = ".".join(path.relative_to(TESTS).with_suffix("").parts)
        for suite in load(module):
            for test in suite if isinstance(suite, unittest.TestSuite) else [suite]:
                group = f"{module}.{type(test).__name__}"
                if wanted(f"{group}.{test.id().rpartition('.')[2]}"):
                    groups[group].append(test)
    return groups


@contextlib.contextmanager
def virtual_display():
    """Keep test windows off the desktop. Without Xvfb, the tests that need X use $DISPLAY or fail."""
    if not shutil.which("Xvfb"):
        yield
        return
    with subprocess.Popen(["Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp", "-noreset"],
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            os.environ["DISPLAY"] = ":" + server.stdout.readline().strip()
            os.environ.pop("WAYLAND_DISPLAY", None)
            yield
        finally:
            server.terminate()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="WORD", help="run only tests whose name contains a WORD")
    parser.add_argument("-j", "--jobs", type=int, default=2, help="how many groups run at a time")
    arguments = parser.parse_args()
    os.chdir(ROOT)
    os.environ.pop("GLSAN_OPTIONS", None)
    GROUPS.update(discover(arguments.filters))
    if not GROUPS:
        parser.error("no test matches")
    passed = failed = 0
    with virtual_display(), ProcessPoolExecutor(arguments.jobs, multiprocessing.get_context("fork")) as pool:
        names = {pool.submit(run_group, name): name for name in GROUPS}
        for future in as_completed(names):
            outcome = future.result()
            passed += outcome.passed
            failed += outcome.failed
            print(outcome.details, end="")
            for line in outcome.skipped:
                print(f"skipped {line}")
            print(f"{'FAIL' if outcome.failed else 'ok  '} {names[future]}: {outcome.passed} of "
                  f"{outcome.passed + outcome.failed} in {outcome.seconds:.1f} s", flush=True)
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
