"""The library's exports, held against Khronos's gl.xml."""
import fnmatch
import re
import unittest
from pathlib import Path

import registry
import support

HERE = Path(__file__).parent


def words_in(name: str) -> list[str]:
    return re.sub(r"#.*", "", (HERE / name).read_text()).split()


def exported() -> set[str]:
    lines = support.run("nm", "-D", "--defined-only", support.LIBRARY).stdout.splitlines()
    return {line.split()[-1] for line in lines}


class Exports(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.commands = registry.load()
        cls.exports = exported()
        cls.hooked = cls.exports & set(cls.commands)

    def test_every_buffer_command_is_hooked_or_has_a_reason(self):
        missing = {name for name, command in self.commands.items() if command.relevant} - self.hooked
        reasons = {pattern: fnmatch.filter(missing, pattern) for pattern in words_in("unhooked.txt")}
        self.assertEqual(sorted(missing.difference(*reasons.values())), [])
        self.assertEqual([pattern for pattern, names in reasons.items() if not names], [], "these cover nothing")

    def test_every_alias_of_a_hook_is_hooked(self):
        families = {self.commands[name].family for name in self.hooked}
        self.assertEqual(sorted(name for name, command in self.commands.items()
                                if command.family in families and name not in self.hooked), [])

    def test_nothing_else_is_exported(self):
        self.assertEqual(sorted(self.exports - self.hooked), sorted(words_in("other_exports.txt")))

    def test_needs_only_libc(self):
        needed = re.findall(r"\(NEEDED\).*\[(.*)\]", support.run("readelf", "-d", support.LIBRARY).stdout)
        self.assertIn("libc.so.6", needed)
        self.assertEqual([name for name in needed if not re.match(r"libc\.|libdl\.|ld-linux", name)], [])
