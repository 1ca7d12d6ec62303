"""The part of this package that some code needs.

Only the definitions that are reached are taken, and of a class only the members that something uses. A function with
a compiled fast path is taken in its plain form.
"""

import ast
import inspect
import sys
from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass

from cohortlock.publish.script.modules import (
    COMPILING,
    PACKAGE,
    Function,
    Place,
    calls_super,
    decorated,
    imports_in,
    is_field,
    member_name,
    namespace_of,
    node_at,
    parsed,
    place_of,
)


class Excerpt:
    def __init__(self, code: str, namespace: Mapping[str, Place]) -> None:
        """`namespace` says where the names in `code` come from."""
        self.places: dict[Place, None] = {}  # in the order that they were reached
        self.imports: dict[str, Place] = {}
        self.libraries: set[str] = set()
        self.attributes: set[str] = set()
        self._visited: set[ast.AST] = set()
        self._visit(ast.parse(code), namespace)
        while (size := len(self._visited)) and self._visit_members() > size:
            pass

    def _visit(self, node: ast.AST, namespace: Mapping[str, Place]) -> None:
        if node in self._visited:
            return
        self._visited.add(node)
        left_out = {inner for decorator in decorated(node, *COMPILING) for inner in ast.walk(decorator)}
        self.libraries |= {place.module.partition(".")[0] for place in imports_in(node).values()}
        for inner in ast.walk(node):
            if isinstance(inner, ast.Attribute) and inner not in left_out:
                self.attributes.add(inner.attr)
            elif isinstance(inner, ast.Name) and inner.id in namespace and inner not in left_out:
                self._need(inner.id, namespace[inner.id])

    def _need(self, name: str, place: Place) -> None:
        if not place.module.startswith(PACKAGE):
            self.imports[name] = place
            self.libraries.add(place.module.partition(".")[0])
        elif place.name in parsed(place.module).imports:
            self._need(name, parsed(place.module).imports[place.name])
        elif place not in self.places:
            self.places[place] = None
            node = parsed(place.module).definitions[place.name]
            parts = node.bases if isinstance(node, ast.ClassDef) else [node]
            for part in parts:
                if ast.unparse(part) != "ABC":
                    self._visit(part, namespace_of(place.module))

    def _visit_members(self) -> int:
        for kind in self.classes():
            for member in self.own_members(kind):
                if isinstance(member, Function):
                    self._visit(member, namespace_of(kind.__module__))
        return len(self._visited)

    def classes(self) -> list[type]:
        places = [place for place in self.places if isinstance(node_at(place), ast.ClassDef)]
        return [kind for place in places if isinstance(kind := place.value(), type)]

    def concrete(self, base: type) -> list[type]:
        """The classes at hand that can stand for this one."""
        return [
            kind
            for kind in self.classes()
            if issubclass(kind, base) and is_dataclass(kind) and not inspect.isabstract(kind)
        ]

    def own_members(self, kind: type) -> Iterator[ast.stmt]:
        """Fields; and methods that are used, unless every class at hand overrides them."""
        users = self.concrete(kind) or [kind]
        for member in getattr(node_at(place_of(kind)), "body", []):
            name = member_name(member)
            if is_field(member, kind):
                yield member
            elif isinstance(member, Function) and not decorated(member, "abstractmethod"):
                inherited = any(
                    inspect.getattr_static(user, name) is vars(kind)[name] or calls_super(user, name) for user in users
                )
                if inherited and (name in self.attributes or name.startswith("__")):
                    yield member

    def third_party(self) -> list[str]:
        return sorted(self.libraries - set(sys.stdlib_module_names))
