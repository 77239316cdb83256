"""glsan in a game's surroundings: overlays, tracers, Steam's kind of sandbox and 32-bit processes."""
import os
import platform
import re
import unittest

from main_job import EXAMPLE, ShippingTest
from support import BUILD, EXIT_FINDINGS, EXIT_NO_GL, LIBRARY, PROGRAM, ROOT, run

APITRACE = ["apitrace", "trace", "-o", "trace"]
MANGOHUD = ["mangohud", "--dlsym"]
# The launcher puts its library first in LD_PRELOAD. This moves it to the end.
GLSAN_LAST = ["sh", "-c", 'LD_PRELOAD="${LD_PRELOAD#*:}:${LD_PRELOAD%%:*}" exec "$@"', "sh"]


class Neighbours(ShippingTest):
    """Both glsan and the other interposer do their jobs, whichever starts the other."""

    def assert_traced(self):
        self.assertEqual(self.succeed("apitrace", "dump", self.folder / "trace").stdout.count(" glDrawArrays("), 8)

    def test_apitrace_starts_glsan(self):
        self.assert_main_job(PROGRAM, outside=APITRACE)
        self.assert_traced()

    def test_glsan_starts_apitrace(self):
        """The program then writes to apitrace's copy of the mapping, and apitrace to the real one."""
        self.assert_main_job(PROGRAM, inside=APITRACE, writer="draw_particles")
        self.assert_traced()

    def beside_mangohud(self, **place):
        racing = self.assert_main_job(PROGRAM, env={"HOME": str(self.folder)}, **place)
        self.assertRegex(racing.stderr, "MANGOHUD.*GL version")

    def test_mangohud_starts_glsan(self):
        self.beside_mangohud(outside=MANGOHUD)

    def test_glsan_starts_mangohud(self):
        self.beside_mangohud(inside=MANGOHUD)

    def test_mangohud_forced_in_front_is_no_clean_pass(self):
        """Its dlsym goes straight to glibc's, so glsan sees nothing."""
        result = self.checked(PROGRAM, *MANGOHUD, *GLSAN_LAST, EXAMPLE, "--frames", "8", env={"HOME": str(self.folder)})
        self.assertEqual((result.returncode, result.stdout), (EXIT_NO_GL, "drew 8 frames\n"))


class Sandbox(ShippingTest):
    def sandbox(self):
        """A private /tmp and process table, like Steam's container."""
        authority = os.environ.get("XAUTHORITY", "/nonexistent")
        return ["bwrap", "--dev-bind", "/", "/", "--tmpfs", "/tmp", "--unshare-pid", "--proc", "/proc",
                "--ro-bind", "/tmp/.X11-unix", "/tmp/.X11-unix", "--ro-bind-try", authority, authority,
                "--ro-bind", BUILD, BUILD, "--chdir", "/"]

    def test_private_tmp(self):
        self.assert_main_job(PROGRAM, inside=self.sandbox())

    def test_private_tmp_and_a_prefix_with_spaces(self):
        prefix = self.folder / "my games"
        self.make("install", "LIB32=no", f"PREFIX={prefix}")
        self.assert_main_job(prefix / "bin/glsan", inside=[*self.sandbox(), "--ro-bind", prefix, prefix])

    def test_steam_launch_option(self):
        """Steam hides stderr, and starts games through a script that changes folder."""
        result = run(PROGRAM, "--log", "glsan.txt", "--", "sh", "-c", 'cd / && "$@"', "sh", *self.sandbox(),
                     EXAMPLE, "--frames", "8", "--mistake", "never-wait", cwd=self.folder)
        self.assertEqual((result.returncode, result.stderr), (EXIT_FINDINGS, ""))
        self.assertIn("fill_particles", (self.folder / "glsan.txt").read_text())

    def test_child_that_clears_its_environment_is_no_clean_pass(self):
        result = self.checked(PROGRAM, "env", "-u", "LD_PRELOAD", EXAMPLE, "--frames", "2")
        self.assertEqual((result.returncode, result.coverage["contexts"]), (EXIT_NO_GL, 0))


@unittest.skipUnless(platform.machine() == "x86_64", "needs to run i386 programs")
class MixedTree(ShippingTest):
    """A 32-bit starter runs the 64-bit example. tests/programs has the 32-bit GL programs."""
    STARTER = "#include <unistd.h>\nint main(int argc, char **argv) { return execv(argv[1], argv + 1); }"

    def run_tree(self, lib32):
        starter = self.folder / "starter"
        self.succeed("cc", "-m32", "-x", "c", "-o", starter, "-", stdin=self.STARTER)
        self.make("install", f"LIB32={lib32}", f"PREFIX={self.folder}")
        self.assert_main_job(self.folder / "bin/glsan", inside=[starter])
        return self.checked(self.folder / "bin/glsan", starter, EXAMPLE, "--frames", "2")

    def test_with_the_32_bit_library(self):
        self.assertEqual(self.run_tree("yes").unchecked, [])
        self.assertEqual((self.folder / "lib/glsan/32/libglsan.so").read_bytes()[:5], b"\x7fELF\x01")

    def test_without_it(self):
        self.assertEqual(self.run_tree("no").unchecked, ["32-bit"])


class Portability(ShippingTest):
    def test_library_needs_no_more_than_the_manual_says(self):
        headers = self.succeed("objdump", "-p", LIBRARY).stdout
        self.assertLessEqual(set(re.findall(r"NEEDED +(lib\S+)", headers)), {"libc.so.6", "libdl.so.2"})
        needed = max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", headers))
        stated = re.search(r"glibc 2\.(\d+) or later", (ROOT / "docs/install.md").read_text())
        self.assertLessEqual(needed, int(stated[1]))
