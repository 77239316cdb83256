"""One race and its fix through each way of loading GL, and programs that never load it."""
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

import support
from judge import FOLDER

PLUGIN = FOLDER / "libscenario.so"
WAYS = {"libgl": ["glx", "egl"], "libopengl": ["glx", "egl", "glx leave", "egl leave"],
        "gles": ["egl"], "glew": ["glx", "egl"],
        "epoxy": ["glx", "egl"], "sdl": ["glx", "egl"], "glfw": ["glx", "egl"], "plugin": ["glx", "egl"],
        "dynamic": ["glx", "egl", "glx proc-address", "egl proc-address", "egl reopen", "egl reopen proc-address"]}


class Loaders(unittest.TestCase):
    def check_pair(self, *command, writer="scenario_run", draws=3):
        correct = support.glsan(*command, "ok")
        self.assertEqual((correct.returncode, correct.stdout), (0, "finished\n"), correct.stderr)
        self.assertEqual((correct.findings, correct.unchecked), ([], []))
        counts = {name: correct.coverage[name] for name in ("mappings", "gpu_commands", "fences", "traps")}
        self.assertEqual(counts, {"mappings": 1, "gpu_commands": draws, "fences": 3, "traps": 0})

        buggy = support.glsan(*command, "bug")
        self.assertEqual((buggy.returncode, buggy.stdout), (support.EXIT_FINDINGS, "finished\n"), buggy.stderr)
        self.assertEqual([(each["rule"], each["offset"], each["length"]) for each in buggy.findings],
                         [("write-in-flight", 0, 16384)])
        self.assertEqual(support.functions(buggy.findings[0], "gpu_use")[:1], ["scenario_draw"])
        if writer:
            self.assertIn(writer, support.functions(buggy.findings[0]))

    def test_python_with_faulthandler(self):
        script = ("import ctypes, sys; "
                  "sys.exit(ctypes.CDLL(sys.argv[1]).scenario_run(b'egl', sys.argv[2] == 'bug'))")
        self.check_pair(sys.executable, "-X", "faulthandler", "-c", script, PLUGIN)

    @unittest.skipUnless(shutil.which("javac"), "needs a JDK")
    def test_jvm(self):
        with tempfile.TemporaryDirectory() as classes:
            compiled = support.run("javac", "-d", classes, Path(__file__).parent / "loaders/Scenario.java")
            self.assertEqual(compiled.returncode, 0, compiled.stderr)
            self.check_pair("java", "-cp", classes, "Scenario", PLUGIN, writer=None)

    def test_glx_wait_gl_leaves_a_warning(self):
        result = support.glsan(FOLDER / "loader_libgl", "glx wait-gl", "ok")
        self.assertEqual((result.returncode, result.rules), (0, ["write-maybe-in-flight"]), result.stderr)

    def test_through_a_script(self):
        self.check_pair("sh", "-c", '"$0" egl "$1"; exit $?', FOLDER / "loader_libopengl")

    def test_bare_preload(self):
        for twin, found in (("ok", False), ("bug", True)):
            result = support.run(FOLDER / "loader_libopengl", "egl", twin, env={"LD_PRELOAD": str(support.LIBRARY)})
            self.assertEqual((result.returncode, result.stdout), (0, "finished\n"), result.stderr)
            self.assertEqual("write-in-flight" in result.stderr, found, result.stderr)


for loader, ways in WAYS.items():
    for way in ways:
        setattr(Loaders, f"test_{loader}_{way}".replace(" ", "_").replace("-", "_"),
                lambda self, loader=loader, way=way: self.check_pair(FOLDER / f"loader_{loader}", way,
                                                                     draws=3 + ("leave" in way)))


class Bystander(unittest.TestCase):
    def setUp(self):
        self.bare = support.run(FOLDER / "bystander", stdin="hello")
        self.assertIn("eglGetProcAddress: not found, error", self.bare.stdout)
        self.assertIn("next after the library: not found", self.bare.stdout)

    def test_sees_nothing_of_the_launcher(self):
        result = support.glsan(FOLDER / "bystander", stdin="hello")
        self.assertEqual((result.returncode, result.stdout), (support.EXIT_NO_GL, self.bare.stdout))

    def test_sees_nothing_of_a_bare_preload(self):
        result = support.run(FOLDER / "bystander", stdin="hello", env={"LD_PRELOAD": str(support.LIBRARY)})
        self.assertEqual((result.returncode, result.stdout, result.stderr), (0, self.bare.stdout, ""))
