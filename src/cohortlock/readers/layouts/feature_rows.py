"""Which rows of a table with one row per feature are features."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cohortlock.core.data import Bools
from cohortlock.readers.marked_rows import (
    count_note,
    dropping_cells,
    left_out,
    marked_rows,
    not_features,
    rule_columns,
)
from cohortlock.readers.table import Table
from cohortlock.readers.tools import Tool


class FeatureRows(NamedTuple):
    kept: Bools
    names: list[str]  # of those
    left_out: tuple[str, ...]  # names that are not features
    dropped: tuple[tuple[int, tuple[str, ...]], ...]  # see `Reading`
    notes: tuple[str, ...]


def feature_rows(
    tool: Tool, table: Table, column: pa.ChunkedArray, values: pa.ChunkedArray, file: str, describing: int = 0
) -> FeatureRows:
    """`values` is one sample's column. The first `describing` rows are about the samples."""
    names = pc.utf8_trim_whitespace(column)
    positions = rule_columns(tool, table)
    marked = (
        marked_rows(tool, table, dict(zip(positions, table.load(positions).texts, strict=True))) if positions else []
    )
    by_rule = left_out(marked, len(names))
    unnamed = pc.equal(names, "").to_numpy()
    by_name = not_features(tool, names) | {"rows that describe the samples": np.arange(len(names)) < describing}
    counts: dict[str, Bools] = {each.rule.marks: each.rows for each in marked}
    for what, rows in by_name.items():
        counts[what] = counts.get(what, False) | rows
    filled = pc.not_equal(pc.cast(values.filter(unnamed), pa.string()), "")
    notes = [note for what, rows in counts.items() for note in count_note(int(rows.sum()), what, file)]
    notes += count_note(pc.sum(filled).as_py() or 0, "rows without a feature name", file)
    named_otherwise = np.any([unnamed, *by_name.values()], axis=0)
    kept = ~by_rule & ~named_otherwise
    return FeatureRows(
        kept,
        names.filter(kept).to_numpy().tolist(),
        tuple(sorted(set(names.filter(named_otherwise).to_pylist()))),
        dropping_cells(marked),
        tuple(notes),
    )
