"""Imports point one way, and the heavy libraries wait until they are needed."""

import ast
import subprocess
import sys
from collections import Counter
from pathlib import Path

import dtree_lab

LAYERS = {"measures": 0, "scratch": 0, "data": 1, "learn": 2, "views": 3, "api": 4}
LAYERS |= {"labs": 5, "practice": 5, "sklearn": 5, "server": 5, "cli": 6, "__init__": 7}
DRAWING = {"matplotlib", "graphviz", "pygraphviz", "ipywidgets"}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)


def test_imports_point_down_the_layers():
    package = Path(dtree_lab.__file__).parent
    for path in package.rglob("*.py"):
        layer = path.relative_to(package).parts[0].removesuffix(".py")
        for top, *rest in imports(path):
            if top == "dtree_lab":
                assert rest[0] == layer or LAYERS[rest[0]] < LAYERS[layer], (path, rest)
            assert top not in DRAWING or LAYERS[layer] >= LAYERS["views"], (path, top)


def test_no_two_classes_share_a_name():
    sources = (path.read_text("utf-8") for path in Path(dtree_lab.__file__).parent.rglob("*.py"))
    nodes = (node for source in sources for node in ast.parse(source).body)
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert len(names) > 100
    assert [name for name, count in names.items() if count > 1] == []


def modules_after(code):
    script = f"{code}; import sys; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_the_server_loads_no_tables():
    assert not {"numpy", "pandas"} & modules_after("import dtree_lab.cli")


def test_learning_a_tree_loads_no_drawing_library():
    loaded = modules_after("import dtree_lab as dl; print(dl.c50(dl.load('golf')))")
    assert not {*DRAWING, "IPython", "sklearn", "xlsxwriter"} & loaded
