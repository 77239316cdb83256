"""What the end-to-end tests share: paths, and running a program with and without glsan."""
import json
import os
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("BUILD", "build")
LIBRARY = BUILD / "lib/glsan/libglsan.so"
PROGRAM = BUILD / "bin/glsan"
# preload.sh knows only the default build folder.
PRELOAD = ROOT / "preload.sh" if BUILD == ROOT / "build" else PROGRAM

EXIT_USAGE, EXIT_FINDINGS, EXIT_NO_GL, EXIT_INTERNAL = 64, 66, 67, 70
TIMEOUT = 60


@dataclass
class Run:
    returncode: int
    stdout: str
    stderr: str
    report: dict | None = None  # the JSON report, where glsan wrote one

    @property
    def findings(self) -> list[dict]:
        """The errors and warnings."""
        return [finding for finding in self.report["findings"] if finding["severity"] != "note"]

    @property
    def rules(self) -> list[str]:
        return sorted({finding["rule"] for finding in self.findings})

    @property
    def coverage(self) -> dict:
        return self.report["coverage"]

    @property
    def unchecked(self) -> list[str]:
        return sorted(gap["reason"] for gap in self.coverage["unchecked"])


def run(*command, env: dict | None = None, timeout: float = TIMEOUT, stdin: str = "", **popen) -> Run:
    """Run a command with `env` added to the environment. A timeout ends its children too."""
    with subprocess.Popen([str(word) for word in command], env=os.environ | (env or {}), stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, errors="replace",
                          start_new_session=True, **popen) as process:
        try:
            stdout, stderr = process.communicate(stdin, timeout)
        except (subprocess.TimeoutExpired, KeyboardInterrupt):
            os.killpg(process.pid, signal.SIGKILL)
            raise
    return Run(process.returncode, stdout, stderr)


def glsan(*command, options=(), **arguments) -> Run:
    """Run a command under glsan with `options`, and load the JSON report. Takes what `run` takes."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "report.json"
        result = run(PRELOAD, "--json", path, *options, "--", *command, **arguments)
        if path.exists():
            result.report = json.loads(path.read_text())
    return result


def functions(finding: dict, stack: str = "access") -> list[str]:
    """The functions in one of a finding's stacks that resolved to a source line, innermost first."""
    return [frame.get("function") for frame in finding["stacks"].get(stack, []) if frame.get("line")]
