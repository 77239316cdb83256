"""Time the glsan program: start-up and exit, and symbolizing and rendering many findings."""
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from journals import Journal, Sample, ring_events
from support import PROGRAM, glsan

FINDINGS, REPORTS = 10000, 1000
FORMATS = ["json", "sarif", "junit", "html", "gen-suppressions"]


def many_findings(folder: Path, count: int) -> Journal:
    """Races with a function of their own each, and 14 frames in five stacks."""
    functions = "".join(f'void draw_{i}(void) {{ puts("{i}"); }} /* @d{i} */\n' for i in range(count))
    journal = Journal(Sample(folder, flags=["-O0"], edit=lambda text: text + functions))
    for i in range(count):
        callers = [f"d{(i + step) % count}" for step in (1, 2, 3)] + ["main"]
        journal.race(label=f"ring {i}", access=["fill", *callers], gpu_use=[f"d{i}", *callers, "main"],
                     events=ring_events())
    return journal


def many_reports(folder: Path, count: int) -> Path:
    """Tests that have nine findings in common, and one of their own."""
    text = json.dumps(glsan(*many_findings(folder, 10).command()).report)
    (folder / "reports").mkdir()
    for i in range(count):
        own = text.replace("ring 0", "".join("abcdefghij"[int(digit)] for digit in str(i)))
        (folder / "reports" / f"{i}.json").write_text(own.replace('"marks": []', f'"marks": ["test {i}"]'))
    return folder / "reports"


def medians(commands: dict[str, list], rounds: int) -> dict[str, float]:
    """The commands take turns, so that a busy machine slows them alike."""
    times = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            start = time.perf_counter()
            subprocess.run(command, stderr=subprocess.DEVNULL, check=True)
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(values) * 1000 for name, values in times.items()}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        quiet = [PROGRAM, "--allow-no-gl"]
        print("Start and exit of `true`, median of 200 runs:")
        for row, milliseconds in medians({"bare": ["true"], "glsan": [*quiet, "true"],
                                          "glsan --json": [*quiet, "--json", folder / "out", "true"]}, 200).items():
            print(f"  {row:20} {milliseconds:8.2f} ms")
        script = many_findings(folder, FINDINGS).command()
        base = [PROGRAM, "--fail-on", "never"]
        commands = {"text": [*base, *script]} | {f"--{form}": [*base, f"--{form}", folder / form, *script]
                                                 for form in FORMATS}
        commands["--suppressions"] = [*base, "--suppressions", folder / "gen-suppressions", *script]
        print(f"A whole run with {FINDINGS} distinct findings, text included, median of 3 runs:")
        for row, milliseconds in medians(commands, 3).items():
            print(f"  {row:20} {milliseconds:8.0f} ms")
        saved = many_reports(folder / "saved", REPORTS)
        print(f"--from with {REPORTS} reports of 10 findings each, median of 3 runs:")
        commands = {f"--{form}": [*base, f"--{form}", folder / form, "--from", saved] for form in FORMATS[:4]}
        for row, milliseconds in medians(commands, 3).items():
            print(f"  {row:20} {milliseconds:8.0f} ms")


if __name__ == "__main__":
    main()
