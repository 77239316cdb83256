"""Includes in the tracker go one way. That it calls nothing in the shim, the link of check_tracker shows."""
import re
import unittest

from support import ROOT

FOLDERS = ["base", "state", "order", "access", "memory", "findings", "checks", "command"]
LONGEST_CYCLE = 4


def includes() -> dict[str, set[str]]:
    """For each module, a .c file with its header, the project's modules that it includes."""
    graph = {}
    for path in (ROOT / "tracker").rglob("*.[ch]"):
        module = str(path.relative_to(ROOT).with_suffix(""))
        names = re.findall(r'#\s*include\s*["<](.*?)[">]', path.read_text())
        graph.setdefault(module, set()).update(
            name.rpartition(".")[0] for name in names if (ROOT / name).exists() or (path.parent / name).exists())
    return graph


class Layers(unittest.TestCase):
    graph = includes()

    def reachable(self, module: str) -> set[str]:
        found, todo = set(), [module]
        while todo:
            fresh = self.graph.get(todo.pop(), set()) - found
            found |= fresh
            todo += fresh
        return found

    def test_tracker_includes_only_itself_and_the_record(self):
        outside = {name for names in self.graph.values() for name in names if not name.startswith("tracker/")}
        self.assertEqual(outside, {"reports/record/format", "reports/record/record"})

    def test_no_folder_includes_a_later_one(self):
        def rank(module: str) -> int:
            return FOLDERS.index(module.split("/")[1]) if module.startswith("tracker/") else -1

        self.assertEqual({rank(module) for module in self.graph}, set(range(len(FOLDERS))))
        self.assertEqual([(module, name) for module, names in self.graph.items() for name in names
                          if rank(name) > rank(module)], [])

    def test_cycles_are_short(self):
        reach = {module: self.reachable(module) for module in self.graph}
        for module in self.graph:
            cycle = sorted(other for other in reach[module] if module in reach.get(other, ()))
            self.assertLessEqual(len(cycle), LONGEST_CYCLE, cycle)

    def test_checks_are_listed_and_do_not_know_each_other(self):
        folder = ROOT / "tracker/checks"
        listed = re.findall(r"^CHECK\((\w+)\)", (folder / "list.def").read_text(), re.MULTILINE)
        self.assertEqual(sorted(listed), sorted(path.stem for path in folder.glob("*.c")))
        self.assertEqual([path.name for path in folder.glob("*.h")], ["check.h"])
        for name in listed:
            words = set(re.findall(r"\bCHECK_([a-z_]+)|\b([a-z_]+)_check\b", (folder / f"{name}.c").read_text()))
            self.assertEqual({"".join(word) for word in words}, {name})
