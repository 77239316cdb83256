"""Every way of getting glsan gives one that does the main job, away from this checkout."""
import os
import re
import shutil

from main_job import ShippingTest
from support import BUILD, ROOT

GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]


class Sources(ShippingTest):
    """The four builds also cover gcc and clang at -O0 and -O2."""

    def clone(self):
        """A clone of a repository that holds the working tree as it is now."""
        origin, clone = self.folder / "origin", self.folder / "a clone"
        shutil.copytree(ROOT, origin, ignore=shutil.ignore_patterns(".git", "build", BUILD.name))
        for command in ["init", "-q"], ["add", "."], ["commit", "-qm", "Snapshot"]:
            self.succeed(*GIT, *command, cwd=origin)
        self.succeed(*GIT, "clone", "-q", origin.as_uri(), clone)
        return clone

    def test_clone_with_clang_unoptimized(self):
        clone = self.clone()
        demo = self.make("demo", "CC=clang", "CFLAGS=-O0 -g", tree=clone)
        self.assertIn("write-in-flight", demo.stdout + demo.stderr)
        self.assert_main_job(clone / "preload.sh", example=clone / "build/examples/particles")
        self.assertEqual(self.succeed("git", "status", "--porcelain", cwd=clone).stdout, "")

    def install_tarball(self, *settings):
        clone = self.clone()
        self.make("dist", tree=clone)
        [tarball] = clone.glob("build/glsan-*.tar.gz")
        self.succeed("tar", "xf", tarball, cwd=self.folder)
        [source] = self.folder.glob("glsan-*")
        self.make("install", f"PREFIX={self.folder}/prefix", "LIB32=no", *settings, tree=source)
        shutil.rmtree(source)
        self.assert_main_job(self.folder / "prefix/bin/glsan")

    def test_tarball_with_clang_optimized(self):
        self.install_tarball("CC=clang", "CFLAGS=-O2")

    def test_tarball_with_gcc_unoptimized(self):
        self.install_tarball("CC=gcc", "CFLAGS=-O0")

    def test_package_with_gcc_and_debians_hardening(self):
        clone = self.clone()
        flags = [f"{name}={self.succeed('dpkg-buildflags', '--get', name).stdout.strip()}"
                 for name in ("CFLAGS", "CPPFLAGS", "LDFLAGS")]
        self.assertIn("-O2", flags[0])
        self.make("deb", "CC=gcc", *flags, tree=clone)
        [package] = clone.glob("build/glsan_*.deb")
        depends = self.succeed("dpkg-deb", "--field", package, "Depends").stdout
        self.assertEqual(set(re.findall(r"\blib\w+", depends)) - {"libgcc", "libstdc"}, {"libc6", "libdw1", "libjansson4"})

        root = self.folder / "root"
        (root / "var/lib/dpkg").mkdir(parents=True)
        dpkg = ["dpkg", f"--root={root}", "--log=/dev/null", "--force-depends,not-root"]
        path = {"PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"}
        self.succeed(*dpkg, "--install", package, env=path)
        shutil.rmtree(clone)
        self.assert_main_job(root / "usr/bin/glsan")
        self.succeed(*dpkg, "--purge", "glsan", env=path)
        self.assertFalse((root / "usr").exists())
