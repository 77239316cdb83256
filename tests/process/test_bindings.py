"""Libraries that the loader binds to the wrong thing, and the list of names that glsan knows."""
import sys
import unittest

import support

sys.path += [str(support.ROOT / "tests/twins"), str(support.ROOT / "tests/hooks")]
import registry
import test_loaders

FOLDER = support.BUILD / "tests/process"
OPENER = FOLDER / "opener"


class Bindings(unittest.TestCase):
    check_pair = test_loaders.Loaders.check_pair

    def test_variables_of_a_linked_library(self):
        self.check_pair(FOLDER / "linked_variables", "egl")

    def test_variables_of_an_opened_library(self):
        for words in ("now", "global", "again", "deep"):
            with self.subTest(words):
                self.check_pair(OPENER, words, FOLDER / "libvariables.so", "egl")

    def test_objects_that_load_themselves(self):
        self.check_pair(OPENER, "lazy", FOLDER / "libvariables_cpp.so", "egl")

    def test_deep_binding_is_followed(self):
        for words, how in (("deep", "egl"), ("deep lazy", "glx"), ("deep again", "egl")):
            with self.subTest(words):
                self.check_pair(OPENER, words, test_loaders.PLUGIN, how)

    def check_bypassed(self, words, library):
        result = support.glsan(OPENER, words, library, "egl", "ok")
        self.assertEqual((result.stdout, result.findings, result.unchecked), ("finished\n", [], ["bypassed"]),
                         result.stderr)
        self.assertIn(library.name, result.stderr)

    def test_a_constructor_that_ran_first_is_listed(self):
        self.check_bypassed("deep primed", FOLDER / "libbare.so")

    def test_another_namespace_is_listed(self):
        self.check_bypassed("namespace", test_loaders.PLUGIN)


class KnownNames(unittest.TestCase):
    def test_are_those_of_the_registry(self):
        names = (support.ROOT / "shim/loader/known_names.txt").read_text().splitlines()
        self.assertEqual(names, sorted(name.removeprefix("gl") for name in registry.load()))
