"""A matrix with one row per feature, such as that of featureCounts, MaxQuant or a GCT file."""

import re
from dataclasses import replace

import pyarrow as pa

from cohortlock.errors import CohortlockError
from cohortlock.readers.layouts.block import Block, Matcher, Reading, form_of
from cohortlock.readers.layouts.feature_rows import feature_rows
from cohortlock.readers.names import squeezed
from cohortlock.readers.numbers import parse_numbers
from cohortlock.readers.study import Omics
from cohortlock.readers.table import Table
from cohortlock.readers.text import Text
from cohortlock.readers.tools import Tool, tool_for

FEATURE_COLUMNS = {"gene", "geneid", "feature", "featureid", "id", "idref"}  # otherwise the first column
GCT = re.compile(rb'"?#1\.[23][^\r\n]*[\r\n]+(\d+)\W+\d+(?:[ \t,;]+\d+[ \t,;]+(\d+))?[^\r\n]*(?:\r\n?|\n)')


def matrix_of(text: Text) -> tuple[Text, int | None, int]:
    """Without a GCT file's first two lines, which give the numbers of features and of rows about the samples."""
    sizes = GCT.match(memoryview(text.utf8).cast("B"))
    if not sizes:
        return text, None, 0
    lines = len(sizes[0].splitlines())
    return replace(text, utf8=text.utf8[sizes.end() :], first_line=lines), int(sizes[1]), int(sizes[2] or 0)


def read_features_by_samples(text: Text, omics: Omics, match: Matcher) -> Block | None:
    text, promised, describing = matrix_of(text) if omics.conventions is None else (text, None, 0)
    table = Table(text)
    tool = tool_for(table.header, omics, "features_by_samples")
    wanted = match(table.header, (omics.value,) if omics.value else tool.value)
    positions = [position for position, name in enumerate(table.header) if name in wanted]
    if not positions:
        return None
    samples = [table.header[position] for position in positions]
    candidates = _feature_columns(table, omics, tool, positions)
    loaded = table.load(candidates, positions, omics.decimal)
    best = _best_names(loaded.texts, omics) if len(candidates) > 1 else 0
    rows = feature_rows(tool, table, loaded.texts[best], loaded.numbers[0], table.name, describing)
    if promised and len(rows.kept) - describing < promised:
        raise CohortlockError(f"{table.name} has fewer than the {promised:,} rows that its second line gives.")

    def place(cell: int) -> str:
        column, row = divmod(cell, len(rows.names))
        return f"{table.name}, row {rows.names[row]!r}, column {samples[column]!r}"

    columns = loaded.numbers if rows.kept.all() else pa.table(loaded.numbers, samples).filter(rows.kept).columns
    cells = pa.chunked_array([chunk for column in columns for chunk in column.chunks], columns[0].type)
    numbers = parse_numbers(cells, place, loaded.decimal)
    reading = Reading(
        "features_by_samples",
        form_of(text, table.dialect),
        numbers.decimal,
        loaded.clean,
        positions,
        feature=candidates[best],
        left_out=rows.left_out,
        dropped=rows.dropped,
    )
    notes = list(rows.notes)
    if tool.name and not omics.feature:
        notes.insert(
            0, f"{table.name} was read as {tool.name}'s, with features from {table.header[candidates[best]]!r}."
        )
    values = numbers.values.reshape(len(samples), len(rows.names))
    return Block(samples, rows.names, values, (reading,), notes=tuple(notes))


def _feature_columns(table: Table, omics: Omics, tool: Tool, samples: list[int]) -> list[int]:
    """Those that may name the features, the likeliest first."""
    if column := omics.feature or table.first_of(tool.feature):
        candidates = [table.find(column)]
    elif table.header[0]:
        candidates = [*(i for i, name in enumerate(table.header) if squeezed(name) in FEATURE_COLUMNS), 0]
    else:
        candidates = [0, 1]
    if candidates[0] in samples:
        raise CohortlockError(
            f"{table.name} seems to have no column of feature names: {table.header[candidates[0]]!r} is a sample. "
            "If it has one, name it in `omics.feature`."
        )
    candidates = [position for position in dict.fromkeys(candidates) if position not in samples]
    return candidates[:1] if omics.conventions and table.header[0] else candidates


def _best_names(columns: list[pa.ChunkedArray], omics: Omics) -> int:
    """The first that is not a running number, and of those the first that names the most rows."""
    cells = [column.to_numpy().tolist() for column in columns]
    faults = [(are_row_numbers(own), 0 if omics.conventions else own.count("")) for own in cells]
    return faults.index(min(faults))


def are_row_numbers(cells: list[str]) -> bool:
    """What R and pandas write in front of each row unless told not to, and MaxQuant at its end."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    return all(cell.isdecimal() and int(cell) <= len(cells) for cell in filled)
