"""Imports point down the layers, so that what is trusted never depends on what is not."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "symverify"
LAYERS = [
    ["errors"],
    ["language"],
    ["terms"],
    ["kernel"],
    ["prove", "refute"],
    ["result", "derivations"],
    ["verification", "derive"],
    ["codegen", "enclose", "claims"],
    ["documents"],
    ["display", "scripts"],
    ["outcomes"],
    ["collect"],
    ["cli", "commands", "terminal", "report", "sphinxext", "pytest_plugin"],
    ["__init__", "__main__", "_public"],
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names}
# An object may ask a layer above to show it: that decides nothing.
SHOWING = {"__repr__", "__str__", "_repr_latex_"}


def imports(node):
    if isinstance(node, ast.Import | ast.ImportFrom):
        yield node
    elif not (isinstance(node, ast.FunctionDef) and node.name in SHOWING):
        for child in ast.iter_child_nodes(node):
            yield from imports(child)


def parts_imported_by(path):
    package = ["symverify", *path.relative_to(PACKAGE).parts[:-1]]
    for node in imports(ast.parse(path.read_bytes())):
        level, module = getattr(node, "level", 0), getattr(node, "module", None)
        start = package[: len(package) + 1 - level] if level else []
        for alias in node.names:
            name = [*start, *(module.split(".") if module else []), *alias.name.split(".")]
            if name[0] == "symverify":
                yield name[1] if name[1:] else "__init__"


@pytest.mark.parametrize("part", sorted({path.stem for path in PACKAGE.glob("[!_]*")} - {"py"}))
def test_imports_point_down(part):
    files = [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]
    assert files
    upward = [
        (path.name, target)
        for path in files
        for target in parts_imported_by(path)
        if HEIGHT[target] > HEIGHT[part]
    ]
    assert not upward
