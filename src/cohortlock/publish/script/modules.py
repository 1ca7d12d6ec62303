"""This package's own source, as syntax trees, less the annotations of its functions."""

import ast
import importlib
import inspect
import re
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

PACKAGE = "cohortlock"
Function = ast.FunctionDef
COMPILING = ("fast_path", "compiled")  # decorators that change only the speed


class Place(NamedTuple):
    module: str
    name: str

    def value(self) -> object:
        return getattr(importlib.import_module(self.module), self.name)


@dataclass(frozen=True)
class Module:
    lines: list[str]
    definitions: dict[str, ast.stmt]
    imports: dict[str, Place]  # a module imported whole is a place with no name


@cache
def parsed(module: str) -> Module:
    source = _without_annotations(inspect.getsource(importlib.import_module(module)))
    definitions: dict[str, ast.stmt] = {}
    imports: dict[str, Place] = {}
    for statement in ast.parse(source).body:
        if isinstance(statement, Function | ast.ClassDef):
            definitions[statement.name] = statement
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            definitions[member_name(statement)] = statement
        else:  # an import, or `if TYPE_CHECKING` with some
            imports |= imports_in(statement)
    return Module(source.splitlines(), definitions, imports)


def _without_annotations(source: str) -> str:
    """A line that is no longer needed stays, empty, so that the others keep their numbers."""
    lines = source.splitlines()
    for function in (node for node in ast.walk(ast.parse(source)) if isinstance(node, Function)):
        for node in ast.walk(function):
            if isinstance(node, ast.arg):
                node.annotation = None
            elif isinstance(node, ast.AnnAssign):
                lines[node.lineno - 1] = re.sub(r"^( *[\w.]+): [^=]+ = ", r"\1 = ", lines[node.lineno - 1])
        start = function.lineno - 1
        end = next(number for number in range(start, len(lines)) if lines[number].endswith((":", ": ...")))
        heading = f"{' ' * function.col_offset}def {function.name}({ast.unparse(function.args)}):"
        lines[start : end + 1] = [heading + lines[end].rpartition(":")[2], *[""] * (end - start)]
    return "\n".join(lines)


def imports_in(statement: ast.AST) -> dict[str, Place]:
    imports: dict[str, Place] = {}
    for node in ast.walk(statement):
        if isinstance(node, ast.Import):
            imports |= {alias.asname or alias.name: Place(alias.name, "") for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            imports |= {alias.asname or alias.name: Place(str(node.module), alias.name) for alias in node.names}
    return imports


def member_name(statement: ast.stmt) -> str:
    if isinstance(statement, Function):
        return statement.name
    target = statement.targets[0] if isinstance(statement, ast.Assign) else getattr(statement, "target", None)
    return target.id if isinstance(target, ast.Name) else ""


def decorated(node: ast.AST, *decorators: str) -> list[ast.expr]:
    return [each for each in getattr(node, "decorator_list", []) if ast.unparse(each).startswith(decorators)]


def is_field(statement: ast.stmt, owner: type) -> bool:
    has_fields = "__dataclass_fields__" in vars(owner) or issubclass(owner, tuple)
    return has_fields and isinstance(statement, ast.AnnAssign) and "ClassVar" not in ast.unparse(statement.annotation)


def place_of(kind: type) -> Place:
    return Place(kind.__module__, kind.__name__)


def node_at(place: Place) -> ast.stmt:
    return parsed(place.module).definitions[place.name]


def namespace_of(module: str) -> dict[str, Place]:
    return parsed(module).imports | {name: Place(module, name) for name in parsed(module).definitions}


def calls_super(kind: type, method: str) -> bool:
    ours = [each for each in kind.__mro__ if each.__module__.startswith(PACKAGE)]
    return any(f"super().{method}(" in ast.unparse(node_at(place_of(each))) for each in ours)
