"""An excerpt as the source of one flat file, with as little around the formulas as will run.

A dataclass becomes a named tuple. An abstract class is left out where it would add nothing: its subclass takes
over what it inherits.
"""

import ast
import re
import sys
import textwrap
from abc import ABCMeta
from collections.abc import Iterator
from typing import TypeGuard

from cohortlock.core.step import Step
from cohortlock.publish.script.excerpt import Excerpt
from cohortlock.publish.script.modules import (
    COMPILING,
    PACKAGE,
    Function,
    Place,
    calls_super,
    decorated,
    is_field,
    member_name,
    namespace_of,
    node_at,
    parsed,
    place_of,
)
from cohortlock.publish.script.source_text import INDENT, WIDTH


def import_lines(excerpt: Excerpt, code: str) -> list[str]:
    """For the names that `code` uses: the standard library's, then the others."""
    used = {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}
    imports = excerpt.imports | {"namedtuple": Place("collections", "namedtuple")}
    imports = {name: place for name, place in imports.items() if name in used}
    whole = {name: place.module for name, place in imports.items() if not place.name}
    standard = sorted(name for name, module in whole.items() if module in sys.stdlib_module_names)
    lines = {True: [f"import {', '.join(standard)}"], False: []}
    for name in sorted(whole.keys() - standard):
        lines[False].append(f"import {name}" if name == whole[name] else f"import {whole[name]} as {name}")
    if "pyarrow" in excerpt.libraries:
        lines[False].append("import pyarrow.csv, pyarrow.parquet")
    for module in sorted({place.module for place in imports.values() if place.name}):
        names = sorted(place.name for place in imports.values() if place.module == module and place.name)
        lines[module.partition(".")[0] in sys.stdlib_module_names].append(f"from {module} import {', '.join(names)}")
    return [*lines[True], *lines[False]]


def definitions(excerpt: Excerpt, order: list[str]) -> Iterator[tuple[Place, str]]:
    """By module, in the `order` of these beginnings of their names; but each after what it needs to be defined."""

    def rank(place: Place) -> tuple[int, str, int]:
        position = next(i for i, start in enumerate([*order, ""]) if place.module.startswith(f"{PACKAGE}.{start}"))
        return position, place.module, node_at(place).lineno

    written: set[Place] = set()

    def write(place: Place) -> Iterator[tuple[Place, str]]:
        if place in written or place not in excerpt.places:
            return
        written.add(place)
        node = node_at(place)
        kind = place.value()
        if isinstance(node, ast.ClassDef) and isinstance(kind, type):
            for ancestor in kind.__mro__[1:]:
                yield from write(place_of(ancestor))
            if not _dissolves(excerpt, kind):
                yield place, _class_source(excerpt, kind, node)
            return
        for needed in getattr(node, "decorator_list", [getattr(node, "value", node)]):
            for name in (inner.id for inner in ast.walk(needed) if isinstance(inner, ast.Name)):
                yield from write(namespace_of(place.module).get(name, place))
        yield place, _source(place.module, node)

    for place in sorted(excerpt.places, key=rank):
        yield from write(place)


def _dissolves(excerpt: Excerpt, kind: type) -> bool:
    if "__dataclass_fields__" in vars(kind) or not isinstance(kind, ABCMeta):
        return False
    members = [member_name(member) for member in excerpt.own_members(kind)]
    users = excerpt.concrete(kind)
    return not members or (len(users) == 1 and not any(calls_super(users[0], name) for name in members))


def _class_source(excerpt: Excerpt, kind: type, node: ast.ClassDef) -> str:
    ancestors = [each for each in kind.__mro__[1:] if place_of(each) in excerpt.places]
    kept = [each for each in ancestors if not _dissolves(excerpt, each)]
    taken_over = [each for each in ancestors if each not in kept and not any(issubclass(k, each) for k in kept)]
    methods = [
        _source(owner.__module__, member)
        for owner in [kind, *taken_over]
        for member in excerpt.own_members(owner)
        if isinstance(member, Function)
    ]
    named_tuple, notes = _fields(excerpt, [*reversed(ancestors), kind])
    notes = notes or (ast.get_docstring(node) or "").splitlines()[:1]
    if named_tuple and not methods and not kept:
        return _commented(f"{kind.__name__} = {named_tuple}", " ".join(notes))
    bases = ", ".join(filter(None, [named_tuple, *(each.__name__ for each in kept[:1])]))
    heading = f"class {kind.__name__}({bases}):" if bases else f"class {kind.__name__}:"
    return "\n".join([_commented(heading, " ".join(notes)), *(methods or [f"{INDENT}pass"])])


def _fields(excerpt: Excerpt, lineage: list[type]) -> tuple[str, list[str]]:
    """The call that makes their named tuple, and their comments. A step's settings are all given where it is made."""
    names = []
    defaults = []
    comments = []
    for owner in lineage:
        for field in (member for member in excerpt.own_members(owner) if is_field(member, owner)):
            names.append(member_name(field))
            if (
                (default := getattr(field, "value", None))
                and not isinstance(default, ast.Call)
                and not issubclass(owner, Step)
            ):
                defaults.append(ast.unparse(default))
            if comment := parsed(owner.__module__).lines[field.lineno - 1].partition("  # ")[2]:
                comments.append(f"{names[-1]}: {comment}.")
    arguments = [f'"{lineage[-1].__name__}"', f'"{" ".join(names)}"']
    if defaults:
        arguments.append(f"defaults=[{', '.join(defaults)}]")
    return f"namedtuple({', '.join(arguments)})" if names else "", comments


def _commented(line: str, comment: str) -> str:
    if not comment:
        return line
    if len(line + comment) + 4 <= WIDTH:
        return f"{line}  # {comment}"
    return "\n".join([*textwrap.wrap(comment, WIDTH, initial_indent="# ", subsequent_indent="# "), line])


def _is_short(node: ast.AST) -> TypeGuard[ast.FunctionDef | ast.If]:
    if not isinstance(node, Function | ast.If) or getattr(node, "orelse", None):
        return False
    last = node.body[-1]
    return last.lineno == last.end_lineno == node.lineno + 1 and not isinstance(last, ast.If | ast.For)


def _source(module: str, node: ast.stmt) -> str:
    """As it is written, less a fast path, empty lines, and all of a docstring but its first line.

    A function or a guard of one short statement takes one line.
    """
    lines = parsed(module).lines
    first_line = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
    text = {number: lines[number - 1] for number in range(first_line, (node.end_lineno or 0) + 1)}
    for decorator in decorated(node, *COMPILING):
        del text[decorator.lineno]
    if isinstance(node, Function) and (docstring := ast.get_docstring(node)):
        summary = docstring.splitlines()[0]
        for number in range(node.body[0].lineno, (node.body[0].end_lineno or 0) + 1):
            text[number] = ""
        if len(text[node.lineno] + summary) + 4 <= WIDTH:
            text[node.lineno] += f"  # {summary}"
        else:
            text[node.body[0].lineno] = f"{' ' * node.body[0].col_offset}# {summary}"
    for short in (inner for inner in ast.walk(node) if _is_short(inner)):
        body = short.body[-1].lineno
        heading, comment_mark, comment = text[short.lineno].partition("  # ")
        one_line = f"{heading} {text[body].strip()}{comment_mark}{comment}"
        if heading.endswith(":") and len(one_line) <= WIDTH:
            text[short.lineno] = one_line
            text[body] = ""
    source = "\n".join(filter(None, text.values()))
    return re.sub(r"(?<![.\w])replace\(([\w.]+), ", r"\1._replace(", source)  # named tuples have their own
