"""What the shipping tests share: running make, and the main job, which is to find the example's race."""
import json
import tempfile
import unittest
from pathlib import Path

from support import BUILD, EXIT_FINDINGS, ROOT, functions, run

EXAMPLE = BUILD / "examples/particles"


class ShippingTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def succeed(self, *command, **arguments):
        result = run(*command, **arguments)
        self.assertEqual(result.returncode, 0, f"{command}\n{result.stdout[-3000:]}{result.stderr[-3000:]}")
        return result

    def make(self, *arguments, tree=ROOT):
        """Runs make as a user would, and not as a child of the make that runs the tests."""
        build = [f"BUILD={BUILD.relative_to(ROOT) if BUILD.is_relative_to(ROOT) else BUILD}"] if tree == ROOT else []
        return self.succeed("env", "-u", "MAKEFLAGS", "-u", "BUILD", "make", "-j2", *build, *arguments,
                            cwd=tree, timeout=900)

    def checked(self, glsan, *command, outside=(), env=None):
        """Runs `OUTSIDE... GLSAN -- COMMAND...` in the test's folder."""
        report = self.folder / "report.json"
        report.unlink(missing_ok=True)
        result = run(*outside, glsan, "--json", report, "--", *command, cwd=self.folder, env=env)
        self.assertTrue(report.exists(), result.stderr)
        self.assertNotRegex(result.stderr, "ld.so.*glsan")
        result.report = json.loads(report.read_text())
        return result

    def assert_main_job(self, glsan, inside=(), example=EXAMPLE, writer="fill_particles", **arguments):
        command = [*inside, example, "--frames", "8"]
        fixed = self.checked(glsan, *command, **arguments)
        self.assertEqual((fixed.returncode, fixed.rules), (0, []), fixed.stderr)
        self.assertIn("drew 8 frames", fixed.stdout)
        self.assertGreaterEqual(fixed.coverage["fences"], 8)

        racing = self.checked(glsan, *command, "--mistake", "never-wait", **arguments)
        self.assertEqual((racing.returncode, racing.rules), (EXIT_FINDINGS, ["write-in-flight"]), racing.stderr)
        self.assertIn("drew 8 frames", racing.stdout)
        self.assertIn(writer, functions(racing.findings[0]))
        self.assertIn("draw_particles", functions(racing.findings[0], "gpu_use"))
        return racing
