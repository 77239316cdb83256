"""The library's exports, held against Khronos's gl.xml."""
import fnmatch
import re
import unittest
from pathlib import Path

import registry
import support

HERE = Path(__file__).parent

# Debian 12's gl.xml is older than these.
NEWER = {"glDrawMeshTasksEXT", "glDrawMeshTasksIndirectEXT", "glMultiDrawMeshTasksIndirectEXT",
         "glMultiDrawMeshTasksIndirectCountEXT"}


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
        self.assertEqual(sorted(self.exports - self.hooked - NEWER), sorted(words_in("other_exports.txt")))

    def test_needs_only_libc(self):
        needed = re.findall(r"\(NEEDED\).*\[(.*)\]", support.run("readelf", "-d", support.LIBRARY).stdout)
        self.assertIn("libc.so.6", needed)
        self.assertEqual([name for name in needed if not re.match(r"libc\.|libdl\.|ld-linux", name)], [])


def passed_as(gl_type: str) -> str:
    """What a type means to the calling convention, on 32-bit systems as well."""
    if "*" in gl_type or re.search(r"GLsync|ptr|GLegl", gl_type):
        return "pointer"
    kinds = {"64": "64 bits", "float": "float", "double": "double", "GLboolean": "byte", "void": "void"}
    return next((kind for word, kind in kinds.items() if word in gl_type), "32 bits")


class Signatures(unittest.TestCase):
    def test_hooks_take_and_return_what_gl_does(self):
        commands = registry.load()
        source = support.run("cc", "-E", "-P", "-D_GNU_SOURCE", f"-I{support.ROOT}", *support.ROOT.glob("shim/*/*.c"))
        declarations = re.findall(r'"default"\)\)\)([\w *]+)\bhook_(gl(?!X)\w+)\(([^()]*)\)', source.stdout)
        declarations = [each for each in declarations if each[1] in commands or each[1] not in NEWER]
        self.assertEqual({name for _, name, _ in declarations}, exported() & set(commands), source.stderr)
        wrong = []
        for result, name, parameters in declarations:
            types = [re.sub(r"\w+\s*$", "", each) for each in parameters.split(",") if each.strip() != "void"]
            specified = [commands[name].result, *commands[name].parameters]
            if list(map(passed_as, [result, *types])) != list(map(passed_as, specified)):
                wrong.append(f"{result} {name}({parameters}) should be {specified}")
        self.assertEqual(wrong, [])
