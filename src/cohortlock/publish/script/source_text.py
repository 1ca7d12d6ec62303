"""Values as Python source. Text goes through `repr`, so it stays text."""

import dataclasses
import re
import textwrap
from collections.abc import Sequence

WIDTH = 120
INDENT = " " * 4


def literal(value: object, indent: int = 0, taken: int = 0) -> str:
    """For a line that is indented so far, and has `taken` other characters. Too long a value gets several lines."""
    inner = indent + len(INDENT)
    if isinstance(value, type):
        return value.__name__
    if dataclasses.is_dataclass(value):
        settings = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        items = [f"{name}={literal(item, inner, len(name) + 2)}" for name, item in settings.items()]
        return enclosed(f"{type(value).__name__}(", items, ")", indent, taken)
    if isinstance(value, dict):
        items = [f"{key!r}: {literal(item, inner)}" for key, item in value.items()]
        return enclosed("{", [_broken(item, inner) for item in items], "}", indent, taken)
    if isinstance(value, list):
        return enclosed("[", [literal(item, inner) for item in value], "]", indent, taken)
    if isinstance(value, tuple):
        return enclosed("(", [literal(item, inner) for item in value], ",)" if len(value) == 1 else ")", indent, taken)
    return repr(value)


def statement(start: str, value: object, end: str = "") -> str:
    return start + literal(value, len(INDENT), len(start + end)) + end


def call(start: str, *arguments: str, end: str = "") -> str:
    return enclosed(f"{start}(", arguments, ")", len(INDENT), len(end)) + end


def enclosed(opening: str, items: Sequence[str], closing: str, indent: int, taken: int = 0) -> str:
    """On one line if that fits. Otherwise short items fill their lines, and long ones have a line each."""
    one_line = opening + ", ".join(items) + closing
    if indent + taken + len(one_line) <= WIDTH and "\n" not in one_line:
        return one_line
    margin = " " * indent + INDENT
    lines: list[str] = []
    for item in items:
        if lines and max(map(len, items)) < 40 and len(margin + lines[-1] + item) + 2 <= WIDTH:
            lines[-1] += f" {item},"
        else:
            lines.append(f"{item},")
    return opening + "".join(f"\n{margin}{line}" for line in lines) + f"\n{' ' * indent}{closing[-1]}"


def _broken(item: str, indent: int) -> str:
    """A long `'key': 'text'` has its text on the next line, split if need be."""
    key, _, text = item.rpartition(": '")
    if indent + len(item) < WIDTH or "\n" in item or not text.isascii() or "\\" in text or text.count("'") != 1:
        return item
    pieces = textwrap.wrap(text[:-1], WIDTH - indent - 8, drop_whitespace=False, break_on_hyphens=False)
    return key + ":" + "".join(f"\n{' ' * indent}{INDENT}'{piece}'" for piece in pieces)


def long_text(text: str) -> str:
    """A triple-quoted string of full lines, which go on after a backslash."""
    lines = [""]
    for word in re.findall(r"[^ \n]{1,40} *\n*|\s", text):
        escaped = "".join(repr(character)[1:-1] for character in word).replace('"', '\\"')
        if len(lines[-1] + escaped) >= WIDTH - 3:
            lines.append("")
        lines[-1] += escaped
    return '"""\\\n' + "\\\n".join(lines) + '"""'
