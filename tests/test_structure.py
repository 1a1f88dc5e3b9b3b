"""Imports run one way, and only hosts/ knows the hosts by name."""

import ast

from support.home import ROOT

LAYERS = {"__main__": 10, "cli": 9, "install": 8, "events": 7, "advice": 6, "analysis": 6, "upkeep": 5, "recall": 4}
SIDEWAYS = {("store", "hosts")}  # Capture reads transcripts.


def imports():
    for path in (ROOT / "subconscious").rglob("*.py"):
        package = path.relative_to(ROOT / "subconscious").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                names = [(prefix + alias.name).split(".") for alias in node.names]
                yield from ((path.name, package, name[1:]) for name in names if name[0] == "subconscious" and name[1:])


def test_imports_run_one_way():
    found = [(file, source, target[0]) for file, source, target in imports() if source != target[0]]
    wrong = [
        (file, target)
        for file, source, target in found
        if LAYERS.get(target, 0) >= max(LAYERS.get(source, 0), 1) and (source, target) not in SIDEWAYS
    ]
    assert len(found) > 100 and wrong == []


def test_no_module_outside_hosts_imports_one_host():
    named = [(file, package) for file, package, target in imports() if target[1:] and target[0] == "hosts"
             and target[1].startswith(("claude", "pi"))]  # fmt: skip
    assert [file for file, package in named if package != "hosts"] == []
