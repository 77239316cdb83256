"""Real programs finish under glsan with real coverage and no finding but those that are known to be true."""
import json
import platform
import tempfile
import unittest
from pathlib import Path

from support import BUILD, EXIT_FINDINGS, PROGRAM, ROOT, glsan, run

HERE = Path(__file__).resolve().parent
AS_I386 = [HERE / "as-i386", BUILD / "i386"]


class ProgramTest(unittest.TestCase):
    def check(self, script, at_least, rules=(), unchecked=(), prints="", same_output=False, wrapper=()):
        """`at_least` holds lower bounds on coverage, and `unchecked` the gaps that it may list."""
        with tempfile.TemporaryDirectory() as folder:
            report = Path(folder) / "report.json"
            result = run(HERE / script, PROGRAM, "--fail-on", "never", "--json", report, "--", *wrapper, timeout=600)
            self.assertEqual(result.returncode, 0, result.stderr)
            result.report = json.loads(report.read_text())
        self.assertEqual({finding["rule"] for finding in result.report["findings"]}, set(rules), result.stderr)
        self.assertLessEqual(set(result.unchecked), set(unchecked))
        for name, least in at_least.items():
            self.assertGreaterEqual(result.coverage[name], least, name)
        if not rules:
            # Only the sample of stores that change nothing faults in a correct program.
            self.assertLess(result.coverage["traps"], 100 + result.coverage["gpu_commands"] / 20)
        self.assertIn(prints, result.stdout)
        if same_output:
            self.assertEqual(result.stdout, run(HERE / script, *wrapper, timeout=600).stdout)


class Programs(ProgramTest):
    def test_love(self):
        self.check("love.sh", dict(mappings=3, gpu_commands=45000, fences=1300), prints="last frame", same_output=True)

    def test_mpv(self):
        self.check("mpv-gpu.sh", dict(mappings=3, gpu_commands=4500, fences=1500), prints="End of file")

    def test_mpv_with_libplacebo(self):
        """libplacebo 4.208 deletes neither the fences of its uploads nor, under mpv, those of its frames."""
        self.check("mpv-gpu.sh", dict(mappings=900, gpu_commands=1200, fences=1200), rules=["fence-leak"],
                   wrapper=["sh", "-c", 'exec "$@" --vo=gpu-next --frames=300', "sh"])

    def test_dolphin_with_unsynchronized_maps(self):
        self.check("dolphin-pinned.sh", dict(mappings=50000, gpu_commands=18000, fences=200),
                   wrapper=["env", "MESA_EXTENSION_OVERRIDE=-GL_AMD_pinned_memory -GL_ARB_buffer_storage"])

    def test_dolphin(self):
        self.check("dolphin-pinned.sh", dict(mappings=3, gpu_commands=18000, fences=200))

    def test_supertuxkart(self):
        self.check("supertuxkart.sh", dict(mappings=3, gpu_commands=1000, fences=10),
                   unchecked=["persistent-overrun"])

    def test_openarena(self):
        self.check("openarena.sh", dict(buffer_draws=5000, frames=250))

    def test_wine(self):
        self.check("wine-d3d9.sh", dict(mappings=1, gpu_commands=180000, fences=1000), prints="frames 1800")

    def test_blender(self):
        """Blender 3.4's window and viewport contexts share textures and buffers with a flush but no fence.
        Manager::end_sync uploads over what its last dispatch stored, after a barrier for storage blocks alone."""
        self.check("blender.sh", dict(contexts=2, mappings=500, gpu_commands=2000), prints="redrawn",
                   rules=["unsynchronized-contexts", "missing-shader-barrier"])

    def test_glmark2(self):
        self.check("glmark2.sh", dict(mappings=500, gpu_commands=200), prints="glmark2 Score")

    def test_gstreamer(self):
        self.check("gstreamer.sh", dict(mappings=800, gpu_commands=800, fences=1200), same_output=True)


@unittest.skipUnless(platform.machine() == "x86_64", "needs to run i386 programs")
class Programs32(ProgramTest):
    def test_glmark2_i386(self):
        self.check("glmark2.sh", dict(mappings=500, gpu_commands=200), prints="glmark2 Score", wrapper=AS_I386)

    def test_gstreamer_i386(self):
        self.check("gstreamer.sh", dict(mappings=800, gpu_commands=800, fences=1200), same_output=True,
                   wrapper=AS_I386)

    def test_race_i386(self):
        libraries = BUILD / "i386/usr/lib/i386-linux-gnu"
        with tempfile.TemporaryDirectory() as folder:
            workload = Path(folder) / "workload"
            built = run("cc", "-m32", "-D_GNU_SOURCE", "-g", f"-I{ROOT}", "-o", workload,
                        *(ROOT / "tests/bench").glob("*.c"), libraries / "libEGL.so.1", libraries / "libOpenGL.so.0",
                        f"-Wl,-rpath-link,{libraries}")
            self.assertEqual(built.returncode, 0, built.stderr)
            fixed, racing = (glsan(*AS_I386, workload, "large", "draws=1", "frames=6", f"race={race}")
                             for race in (0, 1))
        self.assertEqual((fixed.returncode, fixed.rules), (0, []), fixed.stderr)
        self.assertEqual((racing.returncode, racing.rules), (EXIT_FINDINGS, ["write-in-flight"]), racing.stderr)
        self.assertIn("ring_write", [frame.get("function") for frame in racing.findings[0]["stacks"]["access"]])
