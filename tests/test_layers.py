"""The package's imports run one way, and only drawing loads Matplotlib."""

import ast
import subprocess
import sys
from pathlib import Path

import pkexamples

PACKAGE = Path(pkexamples.__file__).parent
FLOORS = [
    ["validation"],
    ["display", "units"],
    ["distributions", "patient"],
    ["kinetics", "residual", "records"],
    ["posterior", "population"],
    ["inference", "decisions", "published"],
    ["worked_examples", "evaluation", "plots"],
    ["course", "reporting"],
    ["__init__", "__main__"],
]
FLOOR = {part: height for height, parts in enumerate(FLOORS) for part in parts}


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = [(prefix + alias.name).split(".") for alias in node.names]
            yield from (name[1] for name in names if name[0] == "pkexamples")


def test_each_part_imports_only_from_lower_floors():
    imports = {
        (path.relative_to(PACKAGE).parts[0].removesuffix(".py"), other)
        for path in PACKAGE.rglob("*.py")
        for other in imported_parts(path)
    }
    assert ("inference", "posterior") in imports
    assert [(a, b) for a, b in imports if a != b and FLOOR[a] <= FLOOR[b]] == []


def test_computing_does_not_load_matplotlib():
    code = "import sys, pkexamples as pk; pk.worked_examples.report(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "pkexamples.plots" in loaded.split()
    assert "matplotlib" not in loaded.split()
