"""The example and the benchmark's workloads do what they say."""
import re
import signal
import unittest

from main_job import EXAMPLE
from support import BUILD, EXIT_USAGE, PRELOAD, ROOT, glsan, run


class Example(unittest.TestCase):
    def example(self, *arguments, options=()):
        return glsan(EXAMPLE, "--frames", "12", *arguments, options=options)

    def test_correct_by_default_even_on_a_slow_gpu(self):
        for options in [], ["--slow-gpu"]:
            result = self.example(options=options)
            self.assertEqual((result.returncode, result.rules, result.unchecked), (0, [], []), result.stderr)
            self.assertEqual((result.coverage["fences"], result.coverage["traps"]), (12, 0))

    def test_each_mistake_gives_the_rule_that_help_names(self):
        mistakes = re.findall(r"^  (\S+) +(\S+) +(.*)", run(EXAMPLE, "--help").stdout, re.MULTILINE)
        self.assertGreater(len(mistakes), 10)
        for name, rule, text in mistakes:
            with self.subTest(name):
                result = self.example("--mistake", name, options=re.findall(r"--slow-gpu", text))
                self.assertEqual(result.findings[0]["rule"] if result.findings else None, rule, result.stderr)
                if "storage" not in rule and "coherent" not in rule:  # there, the map is invalid too
                    self.assertEqual(result.rules, [rule], result.stderr)

    def test_storage_ring_races_name_the_expression(self):
        self.assertEqual(self.example("--storage").findings, [])
        for name in ("never-wait", "fence-before-draw", "wrong-fence", "server-wait"):
            with self.subTest(name):
                result = self.example("--storage", "--mistake", name)
                self.assertEqual(result.rules, ["write-in-flight"], result.stderr)
                self.assertIn("particles[first + gl_VertexID]", result.findings[0]["shader"])

    def test_each_race_names_its_cause(self):
        causes = {"no-fence": "no-fence", "never-wait": "never-waited", "ignore-timeout": "timed-out",
                  "fence-before-draw": "fence-before-command", "wrong-fence": "older-fence",
                  "server-wait": "server-wait"}
        for name, cause in causes.items():
            with self.subTest(name):
                result = self.example("--mistake", name, options=["--slow-gpu"] * (cause == "timed-out"))
                self.assertEqual([finding["cause"] for finding in result.findings], [cause], result.stderr)

    def test_the_crash_stays_a_crash(self):
        self.assertEqual(self.example("--mistake", "unchecked-map").returncode, 128 + signal.SIGSEGV)

    def test_bad_arguments(self):
        for arguments in ["--mistake", "typo"], ["--frames", "ten"], ["--frames", "0"], ["stray"]:
            result = run(EXAMPLE, *arguments)
            self.assertEqual(result.returncode, EXIT_USAGE)
            self.assertIn(arguments[-1], result.stderr)

    def test_demo_reads_well(self):
        result = run(ROOT / "examples/demo", PRELOAD, EXAMPLE)
        self.assertEqual(result.returncode, 0, result.stderr)
        for words in '"particles"', "fill_particles", "scene/particles", "position", "became", "never waited":
            self.assertIn(words, result.stderr)


class Workloads(unittest.TestCase):
    RINGS = {"append draws=300": "write-in-flight", "append draws=300 explicit_flush=1": "write-in-flight",
             "append draws=100 threads=2": "write-in-flight", "large draws=2 vertices=16384": "write-in-flight",
             "indexed draws=50": "write-in-flight", "remap draws=50": "write-in-flight",
             "remap-whole draws=20 ring_kib=4": "write-in-flight"}

    def test_rings_are_correct_and_their_twins_race(self):
        for arguments, rule in self.RINGS.items():
            with self.subTest(arguments):
                fixed, racing = (glsan(BUILD / "bench/workload", *arguments.split(), "frames=6", f"race={race}",
                                       env={"GALLIUM_NOOP": "1"}) for race in (0, 1))
                self.assertEqual((fixed.returncode, fixed.rules), (0, []), fixed.stderr)
                self.assertEqual(fixed.coverage["traps"], 0)
                self.assertEqual(racing.rules, [rule], racing.stderr)

    def test_storage_ring_races_where_its_shaders_run(self):
        fixed, racing = (glsan(BUILD / "bench/workload", "storage", "draws=50", "ring_kib=1", "frames=6", f"race={race}")
                         for race in (0, 1))
        self.assertEqual((fixed.rules, set(racing.rules)), ([], {"write-in-flight"}), fixed.stderr + racing.stderr)
