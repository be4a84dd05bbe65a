"""Imports point down the layers of docs/code-map.md."""

import ast

from helpers import ROOT

LAYERS = [
    {"errors", "text", "textbook"},
    {"core"},
    {"analysis", "chat", "formats", "pretrained"},
    {"show", "plot"},
    {"cli", "course", "__init__", "__main__"},
]
LAYER = {name: number for number, names in enumerate(LAYERS) for name in names}


def test_only_save_imports_from_a_higher_layer():
    upward = set()
    for path in (ROOT / "minibpe").rglob("*.py"):
        importer = path.relative_to(ROOT / "minibpe").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("minibpe"):
                for name in node.module.split(".")[1:2] or [alias.name for alias in node.names]:
                    if LAYER.get(name, LAYER["__init__"]) > LAYER[importer]:
                        upward.add((path.name, name))
    assert upward == {("tokenizer.py", "formats")}
