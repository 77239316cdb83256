"""One mistake gives one group of findings, with the cause and the advice that fit it."""
import itertools

from journals import ReportTest, gl_sample
from support import PROGRAM, glsan, run

# The cause where every frame has the mistake, and where only one has.
CAUSES = {"no-wait": ("never-waited", "skipped-wait"), "no-fence": ("no-fence", "skipped-wait"),
          "server-wait": ("server-wait",) * 2, "one-try": ("timed-out",) * 2,
          "early-fence": ("fence-before-command",) * 2, "late-wait": ("late-wait",) * 2,
          "stale-fence": ("older-fence", "skipped-wait"), "wrong-slot": ("older-fence",) * 2,
          "run-on": ("ran-on",) * 2, "one-slot": ("same-region", None)}


class Rings(ReportTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.engine = gl_sample(cls.home, "engine.c")

    def check_causes(self, cause: str | None, *words: str, options=()):
        with self.subTest(words=words, options=options):
            result = glsan(self.engine.path, *words, options=["--slow-gpu", *options])
            self.assertEqual([finding["cause"] for finding in result.findings], [cause] * 3 * bool(cause), result.stderr)
            self.assertEqual(len({finding["group"] for finding in result.findings}), bool(cause), result.stderr)
            self.assertEqual(result.stderr.count("why:"), bool(cause))
            self.assertNotIn("{", result.stderr)

    def check_mistake(self, mistake: str):
        for layout, swaps in itertools.product(["shared", "together", "own"], ["", "swaps"]):
            for cause, when in zip(CAUSES[mistake], ["", "once"]):
                self.check_causes(cause, layout, mistake, when, swaps)
        self.check_causes(CAUSES[mistake][0], "own", mistake, options=["--thorough"])

    def test_ring_that_changes_only_its_first_bytes_has_not_run_on(self):
        for mistake in "no-wait", "stale-fence", "early-fence":
            for cause, when in zip(CAUSES[mistake], ["", "once"]):
                self.check_causes(cause, "shared", mistake, when, "sparse")

    def test_fence_between_the_passes_parts_nothing(self):
        for swaps in "", "swaps":
            self.check_causes("skipped-wait", "shared", "no-wait", "once", "marker", swaps)
            for mistake in "late-wait", "stale-fence", "one-try", "server-wait", "early-fence":
                self.check_causes(CAUSES[mistake][0], "shared", mistake, "marker", swaps)

    def test_worker_that_writes_after_the_fence(self):
        for when, swaps in itertools.product(["", "once"], ["", "swaps"]):
            self.check_causes("late-worker", "worker", "late-worker", when, swaps, options=["--thorough"])
            self.check_causes("older-fence", "worker", "wrong-slot", when, swaps, options=["--thorough"])
        self.check_causes("late-worker", "worker", "late-worker", "swaps")

    def test_store_keeps_its_frame_when_the_wait_tells_the_cause(self):
        result = glsan(self.engine.path, "worker", "late-worker", "swaps", options=["--thorough"])
        self.assertEqual({finding["frame"] - finding["use_frame"] for finding in result.findings}, {0})

    def test_merge_names_files_from_its_own_folder(self):
        run(PROGRAM, "--json", "a.json", self.engine.path, "shared", "no-wait", cwd=self.folder)
        self.assertRegex(run(PROGRAM, "--from", self.folder / "a.json", cwd=self.home).stderr, r"why: .* at engine\.c:")

    def test_wait_that_is_repeated_until_it_succeeds_has_not_timed_out(self):
        self.check_causes("late-wait", "shared", "wrong-slot", options=["--no-traps"])

    def test_suppressions_hold_however_the_race_is_seen(self):
        known = self.folder / "known"
        for mistake in "wrong-slot", "late-wait", "run-on", "one-slot", "early-fence":
            glsan(self.engine.path, "own", mistake, options=["--gen-suppressions", known])
            for option in "--no-traps", "--halt-on-error":
                result = glsan(self.engine.path, "own", mistake, options=["--suppressions", known, option])
                self.assertEqual((result.returncode, result.report["suppressed"]), (0, 3), result.stderr)
        result = glsan(self.engine.path, "own", "no-wait", options=["--suppressions", known, "--halt-on-error"])
        self.assertEqual((result.returncode, len(result.findings)), (66, 3))


for name in CAUSES:
    setattr(Rings, f"test_{name.replace('-', '_')}", lambda self, name=name: self.check_mistake(name))
