"""A name means one thing, and the graph of imports is in plain sight."""

import ast
from collections import Counter
from pathlib import Path

import slidedb

PACKAGE = Path(slidedb.__file__).parent
TREES = {path: ast.parse(path.read_text()) for path in PACKAGE.rglob("*.py")}


def repeats(names):
    return [name for name, count in Counter(names).items() if count > 1]


def test_no_two_modules_or_classes_share_a_name():
    assert repeats(path.stem for path in TREES) == ["__init__"]
    nodes = (node for tree in TREES.values() for node in tree.body)
    assert repeats(node.name for node in nodes if isinstance(node, ast.ClassDef)) == []


def test_only_commands_and_public_functions_import_our_modules_late():
    late = {
        path.relative_to(PACKAGE).parts[0]
        for path, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and "slidedb" in node.module and node not in tree.body
    }
    assert late == {"api", "cli"}
