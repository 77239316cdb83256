"""The recipes of docs/ci.md, as they are written there, against an installed glsan."""
import json
import os
import re
import shutil
import xml.etree.ElementTree as xml

from main_job import ShippingTest
from support import ROOT, run

PAGE = (ROOT / "docs/ci.md").read_text()


def block(heading: str, language: str) -> str:
    return re.search(rf"^## {heading}\n.*?```{language}\n(.*?)```", PAGE, re.S | re.M)[1]


class Recipes(ShippingTest):
    """Each suite has the tests `calm`, which passes, and `race`, which only glsan fails."""

    def setUp(self):
        super().setUp()
        prefix, self.project = self.folder / "a prefix", self.folder / "a project"
        self.make("install", "LIB32=no", f"PREFIX={prefix}")
        self.project.mkdir()
        source = (ROOT / "tests/reports/samples/steps.c").read_text().replace('"reports/public/glsan.h"', "<glsan.h>")
        (self.project / "render_test.c").write_text(source.replace('STEP("finish"', 'STEP("calm"'))
        self.env = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "MAKEFLAGS": ""}
        self.include = prefix / "include"

    def shell(self, script: str, **env):
        return run("sh", "-c", script, cwd=self.project, env=self.env | env, timeout=300)

    def assert_merged(self):
        [failure] = xml.parse(self.project / "glsan.xml").findall(".//failure")
        self.assertRegex(failure.get("message"), r"Mark: race\.$")

    def test_cmake(self):
        (self.project / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.19)\nproject(game C)\nenable_testing()\n"
            "add_executable(render_test render_test.c)\ntarget_link_libraries(render_test PRIVATE EGL GL)\n" + block("CMake", "cmake") + r"""
            glsan_add_test(NAME "odd %p/name" COMMAND sh -c "test $# = 2 -a \"$2\" = 'a;b'" sh "" "a;b"
                           OPTIONS --allow-no-gl WORKING_DIRECTORY /)""")
        result = self.shell("cmake -B build && cmake --build build\n" + block("CMake", "sh"))
        self.assertRegex(result.stdout, r"1 tests failed out of 3(?s:.*)FAILED:\n.* race \(Failed\)", result.stderr)
        self.assertEqual(result.returncode, 66)
        self.assert_merged()

    def test_meson(self):
        if not shutil.which("meson"):
            self.skipTest("needs meson")
        (self.project / "meson.build").write_text(
            "project('game', 'c')\nrender_test = executable('render_test', 'render_test.c', link_args: ['-lEGL', '-lGL'])\n"
            + block("Meson", "meson"))
        result = self.shell("meson setup build\n" + block("Meson", "sh"), CPATH=str(self.include))
        tests = [json.loads(line) for line in (self.project / "build/meson-logs/testlog.json").read_text().splitlines()]
        self.assertEqual({test["name"]: test["result"] for test in tests}, {"calm": "OK", "race": "FAIL"}, result.stderr)
        self.assert_merged()

    def test_script(self):
        self.succeed("cc", "-g", f"-I{self.include}", "render_test.c", "-o", "render_test", "-lEGL", "-lGL", cwd=self.project)
        result = self.shell(block("A plain script", "sh"))
        self.assertEqual((result.returncode, result.stdout), (66, "FAIL: race\n"), result.stderr)
        self.assert_merged()


class Jobs(ShippingTest):
    def test_jobs_use_the_flags_that_the_page_asks_for(self):
        for service in "GitHub Actions", "GitLab CI":
            for variable in "CFLAGS", "CXXFLAGS":
                self.assertIn(f"{variable}: -g -fno-optimize-sibling-calls", block(service, "yaml"))
