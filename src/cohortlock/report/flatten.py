"""Joining whole modules of this package, and settings as source, into one flat file."""

import ast
import dataclasses
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
WIDTH = 120
LAYERS = [
    "errors",
    "caveats",
    "data",
    "model",
    "metrics",
    "validation",
    "report",
]  # each imports only from those before it


class FlatFile:
    def __init__(self) -> None:
        self.sections: dict[str, str] = {}  # each module after those that it imports
        self.imports: set[str] = set()
        self.names: defaultdict[str, set[str]] = defaultdict(set)
        self.libraries: set[str] = set()

    def add(self, module: str) -> None:
        """The module's whole source, less its imports, and every module of ours that it needs."""
        if module in self.sections:
            return
        source = (ROOT / module.replace(".", "/")).with_suffix(".py").read_text("utf-8")
        tree, start = ast.parse(source), 0
        for node in ast.walk(tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                imported = (node.module or "") if isinstance(node, ast.ImportFrom) else node.names[0].name
                self.libraries.add(imported.partition(".")[0])
        for node in tree.body:
            if isinstance(node, ast.ImportFrom) and str(node.module).startswith("cohortlock"):
                self.add(str(node.module))
            elif isinstance(node, ast.ImportFrom):
                self.names[str(node.module)] |= {ast.unparse(alias) for alias in node.names}
            elif isinstance(node, ast.Import):
                self.imports.add(ast.unparse(node))
            elif node is not tree.body[0]:
                break
            start = node.end_lineno or 0
        heading = "".join(f"\n# {line}".rstrip() for line in (ast.get_docstring(tree) or "").splitlines())
        self.sections[module] = f"# {'-' * (WIDTH - 2)}{heading}\n\n" + "\n".join(source.splitlines()[start:]).strip()

    def literal(self, value: Any, indent: int = 0, *, defaults: bool = True) -> str:
        """Source that rebuilds a setting. Text goes through `repr`, so it stays text."""
        if dataclasses.is_dataclass(value):
            self.add(type(value).__module__)
            settings = [(field, getattr(value, field.name)) for field in dataclasses.fields(value)]
            shown = [(field.name, item) for field, item in settings if defaults or item != field.default]
            opening = f"{type(value).__name__}("
            items = [f"{name}={self.literal(item, indent + 4, defaults=defaults)}" for name, item in shown]
        elif isinstance(value, tuple):
            opening, items = "(", [self.literal(item, indent + 4, defaults=defaults) for item in value]
        elif callable(value):
            self.add(value.__module__)
            return value.__name__
        else:
            return repr(value)
        line = opening + ", ".join(items) + ("," if opening == "(" and len(items) == 1 else "") + ")"
        if len(line) + indent < WIDTH - 20 and "\n" not in line:
            return line
        return opening + "".join(f"\n{' ' * (indent + 4)}{item}," for item in items) + f"\n{' ' * indent})"

    def third_party(self) -> list[str]:
        return sorted(self.libraries - set(sys.stdlib_module_names) - {"cohortlock"})

    def source(self) -> str:
        lines = sorted(self.imports) + [
            f"from {m} import {', '.join(sorted(n))}" for m, n in sorted(self.names.items())
        ]
        standard = [line for line in lines if line.split()[1].partition(".")[0] in sys.stdlib_module_names]
        ordered = sorted(self.sections, key=lambda name: LAYERS.index(name.split(".")[1]))
        head = "\n".join([*standard, "", *(line for line in lines if line not in standard)])
        return "\n\n\n".join([head, *(self.sections[name] for name in ordered)])
