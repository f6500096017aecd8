"""The graph of imports is in plain sight, and messages keep their options as data."""

import ast
from pathlib import Path

import slidedb

PACKAGE = Path(slidedb.__file__).parent
TREES = {path: ast.parse(path.read_text()) for path in PACKAGE.rglob("*.py")}


def test_only_commands_and_public_functions_import_our_modules_late():
    late = {
        path.relative_to(PACKAGE).parts[0]
        for path, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and "slidedb" in node.module and node not in tree.body
    }
    assert late == {"api", "cli"}


def test_no_f_string_flattens_an_option():
    terms = {"option", "column_option", "function", "either", "message_of"}
    terms |= {"online", "offline", "ask_for_rules", "ask_for_goal"}
    flattened = [
        f"{path.name}:{node.lineno}"
        for path, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.FormattedValue) and isinstance(node.value, ast.Call)
        if getattr(node.value.func, "id", "") in terms
    ]
    assert flattened == []
