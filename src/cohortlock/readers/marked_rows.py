"""The rows and names of a file that a tool's conventions mark."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cohortlock.core.data import Bools
from cohortlock.readers.names import squeezed
from cohortlock.readers.table import Table
from cohortlock.readers.tools import CONTROLS, Rule, Tool


class Marked(NamedTuple):
    rule: Rule
    rows: Bools
    cells: dict[int, tuple[str, ...]]  # those that marked them, by the column's position


def rule_columns(tool: Tool, table: Table) -> list[int]:
    named = {squeezed(column) for rule in tool.rules for column in rule.cells}
    return [position for position, name in enumerate(table.header) if named and squeezed(name) in named]


def marked_rows(tool: Tool, table: Table, columns: dict[int, pa.ChunkedArray]) -> list[Marked]:
    """`columns` holds the text of the `rule_columns`."""
    coded = {position: pc.dictionary_encode(column).combine_chunks() for position, column in columns.items()}
    found = []
    for rule in tool.rules:
        patterns = {squeezed(column): pattern for column, pattern in rule.cells.items()}
        masks = []
        cells = {}
        for position, column in coded.items():
            texts = pc.utf8_trim_whitespace(column.dictionary)
            pattern = patterns.get(squeezed(table.header[position]))
            if pattern and (fits := fitting(texts, pattern)).any():
                masks.append(fits[column.indices.to_numpy()])
                cells[position] = tuple(sorted(set(texts.filter(fits).to_pylist())))
        if masks:
            rows = np.any(masks, axis=0)
            says_nothing = rule.marks == CONTROLS and rows.all()
            own = rule._replace(marks="samples, all marked as controls,", leaves_out=False) if says_nothing else rule
            found.append(Marked(own, rows, cells))
    return found


def fitting(texts: pa.Array | pa.ChunkedArray, pattern: str) -> Bools:
    return np.asarray(pc.match_substring_regex(texts, f"(?i)^({pattern})$").to_numpy(zero_copy_only=False))


def left_out(marked: Sequence[Marked], rows: int) -> Bools:
    return np.asarray(np.any([np.zeros(rows, bool), *(each.rows for each in marked if each.rule.leaves_out)], axis=0))


def dropping_cells(marked: Sequence[Marked]) -> tuple[tuple[int, tuple[str, ...]], ...]:
    return tuple(pair for each in marked if each.rule.leaves_out for pair in each.cells.items())


def not_features(tool: Tool, names: pa.Array | pa.ChunkedArray) -> dict[str, Bools]:
    """By what they are instead. Most files have none, which one search shows."""
    if not tool.not_features or not fitting(names, "|".join(tool.not_features.values())).any():
        return {}
    return {what: fitting(names, pattern) for what, pattern in tool.not_features.items()}


def count_note(count: int, what: str, file: str, *, left_out: bool = True) -> list[str]:
    return [f"{count:,} {what} of {file} were {'left out' if left_out else 'kept'}."] if count else []
