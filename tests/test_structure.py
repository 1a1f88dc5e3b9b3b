"""Imports run one way with no circle, and only two packages know the hosts by name."""

import ast
import graphlib
import re

from support.home import ROOT

PACKAGE = ROOT / "subconscious"
LAYERS = [
    ["text"], ["hosts", "store"], ["forget.phrases"], ["forget.forgotten"],
    ["redaction", "model"], ["shell"],
    ["capture", "index"], ["triggers"], ["fixes"], ["recall"], ["briefing"], ["recall.prompt"], ["derive"], ["forget"],
    ["refresh"], ["advice", "analysis"], ["events"], ["install"], ["cli"], ["__main__"],
]  # fmt: skip
LAYER = {name: number for number, names in enumerate(LAYERS, 1) for name in names}
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imported(node):
    """The modules that run when this does, also from inside functions. Imports for mypy alone don't."""
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    if isinstance(node, ast.Import | ast.ImportFrom):
        prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        for name in (prefix + alias.name for alias in node.names):
            if name.startswith("subconscious."):
                name = name.removeprefix("subconscious.")
                yield name if name in MODULES else name.rpartition(".")[0]
    for child in ast.iter_child_nodes(node):
        yield from imported(child)


IMPORTS = {name: set(imported(ast.parse(path.read_text()))) - {""} for name, path in MODULES.items()}


def package(module):
    """The forget list is read by all that stores anything, so it has a lower layer than the rest of its package."""
    return module if module in LAYER else module.partition(".")[0]


def test_every_package_has_a_layer_and_imports_only_from_lower_ones():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} <= LAYER.keys()
    across = [(a, b) for a in IMPORTS for b in IMPORTS[a] if package(a) != package(b) and package(b) in LAYER]
    assert len(across) > 100
    assert [(a, b) for a, b in across if LAYER[package(b)] >= LAYER.get(package(a), 0)] == []


def test_no_imports_form_a_circle():
    assert len(list(graphlib.TopologicalSorter(IMPORTS).static_order())) == len(MODULES)


def test_no_module_is_named_in_a_string():
    hidden = re.compile(r"""["']subconscious\.(?!log|ts)|__import__|import_module""")
    assert [name for name, path in MODULES.items() if hidden.search(path.read_text())] == []


def test_only_hosts_and_install_import_one_host():
    named = [name for name in IMPORTS if any(re.match(r"hosts\.(claude|pi|codex)", other) for other in IMPORTS[name])]
    assert {package(name) for name in named} == {"hosts", "install"}


def test_only_the_state_module_names_the_state_folder():
    naming = re.compile(r'home\("state"|state\.(?:Session)?Entry\(')
    assert [name for name, path in MODULES.items() if naming.search(path.read_text())] == ["state"]


def test_no_test_imports_another():
    tests = (ROOT / "tests").rglob("*.py")
    assert [path.name for path in tests if re.search(r"^(?:from|import) (?:\w+\.)*test_", path.read_text(), re.M)] == []
