"""make install and make uninstall, the man page and the completion."""
import os
import re
import shlex
import stat

from main_job import ShippingTest
from support import BUILD, PROGRAM, ROOT, run


def files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def help_options():
    return set(re.findall(r"^ +(--[a-z-]+)", run(PROGRAM, "--help").stdout, re.MULTILINE))


class Install(ShippingTest):
    def test_installed_tree_works_wherever_it_is_moved(self):
        stage = self.folder / "a stage"
        self.make("install", "LIB32=no", f"DESTDIR={stage}", "PREFIX=/opt/it's glsan")
        tree = stage / "opt/it's glsan"
        self.assert_main_job(tree / "bin/glsan")

        tree = tree.rename(self.folder / "moved: here")
        link = self.folder / "link"
        link.symlink_to(tree / "bin/glsan")
        self.assert_main_job(link)
        for path in tree.rglob("*"):
            self.assertTrue(path.resolve(strict=True).is_relative_to(tree.resolve()), path)

    def test_everyone_can_use_what_a_strict_umask_installed(self):
        self.succeed("sh", "-c", 'umask 077; make install LIB32=no "$@"', "sh", f"BUILD={BUILD}",
                     f"PREFIX={self.folder}", cwd=ROOT, env={"MAKEFLAGS": ""}, timeout=900)
        for path in self.folder.rglob("*"):
            self.assertIn(stat.S_IMODE(path.stat().st_mode), (0o644, 0o755), path)
        for path in (BUILD / "lib/glsan").iterdir():
            if path.is_file() and path.suffix != ".so":
                self.assertTrue(os.access(self.folder / "lib/glsan" / path.name, os.X_OK), path)

    def test_uninstall_removes_its_own_files_only(self):
        for name in "bin/other", "lib/glsan-other/file", "share/man/man1/other.1":
            (self.folder / name).parent.mkdir(parents=True)
            (self.folder / name).touch()
        others = files(self.folder)
        self.make("install", "LIB32=no", f"PREFIX={self.folder}")
        self.assertLess({"bin/glsan", "lib/glsan/libglsan.so", "share/man/man1/glsan.1", "include/glsan.h",
                         "share/bash-completion/completions/glsan"}, files(self.folder))
        self.make("uninstall", f"PREFIX={self.folder}")
        self.assertEqual(files(self.folder), others)

    def test_relative_prefix_is_refused(self):
        result = run("make", "install", f"DESTDIR={self.folder}/", "PREFIX=~/.local", cwd=ROOT, env={"MAKEFLAGS": ""})
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("absolute", result.stderr)
        self.assertEqual(files(self.folder), set())


class Manual(ShippingTest):
    def complete(self, line):
        """What bash offers at the end of `line`."""
        words = re.findall(r"=|[^ =]+", line) + [""] * line.endswith(" ")
        script = f"""
            . /usr/share/bash-completion/bash_completion; . {shlex.quote(str(BUILD / "share/completion.bash"))}
            compopt() {{ :; }}  # it works only at a prompt
            _game() {{ COMPREPLY=("word-$COMP_CWORD-of-game"); }}; complete -F _game game
            COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
            COMP_LINE={shlex.quote(line)} COMP_POINT={len(line)}
            _glsan glsan; printf '%s\\n' "${{COMPREPLY[@]}}" """
        return set(self.succeed("bash", "-c", script, cwd=self.folder).stdout.split())

    def test_man_page_has_every_option(self):
        page = self.succeed("man", "--warnings", "-l", BUILD / "share/glsan.1", env={"LC_ALL": "C"})
        self.assertEqual(page.stderr, "")
        self.assertEqual(set(re.findall(r"^ {7}(--[a-z-]+)", page.stdout.partition("ENVIRONMENT")[0], re.MULTILINE)),
                         help_options())
        self.assertGreater(len(help_options()), 15)
        self.assertNotIn("@", page.stdout)

    def test_completion_offers_every_option(self):
        self.assertEqual(self.complete("glsan --"), help_options())
        self.assertEqual(self.complete("glsan --log out --slow-gpu --ser"), {"--serialize"})

    def test_completion_offers_values(self):
        (self.folder / "accepted.supp").touch()
        self.assertEqual(self.complete("glsan --fail-on w"), {"warning"})
        self.assertEqual(self.complete("glsan --fail-on=n"), {"never"})
        self.assertEqual(self.complete("glsan --explain write-in"), {"write-in-flight"})
        self.assertEqual(self.complete("glsan --explain readb"), {"readback"})
        self.assertEqual(self.complete("glsan --suppressions acc"), {"accepted.supp"})

    def test_completion_hands_over_to_the_program(self):
        self.assertIn("printenv", self.complete("glsan --slow-gpu printen"))
        self.assertIn("printenv", self.complete("glsan -- printen"))
        for line in "glsan game --", "glsan --log out -- game ", "glsan --log=out game --j":
            self.assertEqual(self.complete(line), {"word-1-of-game"}, line)
