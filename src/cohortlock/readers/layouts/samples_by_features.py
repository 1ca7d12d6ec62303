"""A wide table with one row per sample, such as Olink's wide export or a SomaScan file."""

import re
from collections import Counter
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cohortlock.core.data import Bools, Floats
from cohortlock.errors import CohortlockError, listed
from cohortlock.readers.layouts.block import Block, Matcher, Reading, Texts, form_of
from cohortlock.readers.marked_rows import count_note, dropping_cells, left_out, marked_rows, not_features, rule_columns
from cohortlock.readers.numbers import NO_VALUE, parse_numbers
from cohortlock.readers.study import Omics
from cohortlock.readers.table import Table, texts
from cohortlock.readers.text import Text
from cohortlock.readers.tools import Tool, tool_for

OLINK_HEADING = re.compile(rb'(?i)[\r\n]"?NPX data\b')  # then come rows of panels, assays and their ids


def wide_table(text: Text, sample: str | None = None) -> Table:
    is_olink = OLINK_HEADING.search(memoryview(text.utf8).cast("B")[:100_000])
    return Table(text, ["Assay"] if is_olink else [sample] if sample else [])


def read_samples_by_features(text: Text, omics: Omics, match: Matcher) -> Block | None:
    table = wide_table(text, omics.sample)
    tool = tool_for(table.header, omics, "samples_by_features")
    id_column = omics.sample or table.first_of(tool.sample)
    roles = [table.find(id_column) if id_column else 0, *([table.find(omics.batch)] if omics.batch else [])]
    positions, notes = _feature_columns(table, omics, tool, roles)
    judged = rule_columns(tool, table)
    loaded = table.load([*roles, *judged], positions, omics.decimal)
    names = np.array(texts(loaded.texts[0]), object)
    wanted = match(names.tolist(), ())
    is_wanted = np.array([name in wanted for name in names], bool)
    if not is_wanted.any():
        return None
    marked = marked_rows(tool, table, dict(zip(judged, loaded.texts[len(roles) :], strict=True)))
    for each in marked:
        rows = each.rows if each.rule.leaves_out else each.rows & is_wanted
        notes += count_note(int(rows.sum()), each.rule.marks, table.name, left_out=each.rule.leaves_out)
    unfit = left_out(marked, len(names))
    excluded = tuple(set(names[is_wanted & unfit]) - set(names[~unfit]))
    is_wanted &= ~unfit
    samples = names[is_wanted].tolist()

    columns = dict(zip(positions, loaded.numbers, strict=True))
    if not (loaded.clean or omics.features):
        text_columns = [position for position, column in columns.items() if _is_text(column, is_wanted)]
        notes += _annotation_note(table, text_columns)
        columns = {position: columns[position] for position in columns if position not in text_columns} or columns
    features = _feature_names(table, columns, names)

    def place(cell: int) -> str:
        column, row = divmod(cell, len(samples))
        return f"{table.name}, row {samples[row]!r}, column {features[column]!r}"

    cells = pa.chunked_array([chunk for column in columns.values() for chunk in column.chunks])
    if not is_wanted.all():
        cells = cells.filter(pa.array(np.tile(is_wanted, len(features))))
    numbers = parse_numbers(cells, place, loaded.decimal)
    values = numbers.values.reshape(len(features), len(samples)).T
    if not (omics.features or omics.conventions) and (codes := _codes_at_the_edges(values)).any():
        notes += _annotation_note(table, list(compress(columns, codes)))
        columns = dict(compress(columns.items(), ~codes))
        features = list(compress(features, ~codes))
        values = values[:, ~codes]
    renamed = features != [table.header[position] for position in columns]
    reading = Reading(
        "samples_by_features",
        form_of(text, table.dialect),
        numbers.decimal,
        loaded.clean,
        list(columns),
        sample=roles[0],
        dropped=dropping_cells(marked),
        names=tuple(features) if renamed else (),
    )
    return Block(
        samples,
        features,
        values,
        (reading,),
        batches=np.array(texts(loaded.texts[1]), object)[is_wanted, None] if omics.batch else None,
        notes=tuple(notes),
        excluded=excluded,
    )


def _feature_columns(table: Table, omics: Omics, tool: Tool, roles: list[int]) -> tuple[list[int], list[str]]:
    """With notes on those that are left out. Annotation is a feature only if `omics.features` spans it."""
    span = range(len(table.header))
    if omics.features:
        span = range(table.find(omics.features.first), table.find(omics.features.last) + 1)
    positions = np.array([position for position in span if position not in roles and table.header[position]], int)
    names = [table.header[position] for position in positions]
    annotation = re.compile(tool.annotation, re.IGNORECASE)
    describes = np.array([bool(annotation.fullmatch(name)) for name in names], bool)
    if omics.features and not tool.name:
        spanned = listed(name for name, own in zip(names, describes, strict=True) if own)
        notes = [f"`omics.features` makes features of {spanned}, which look like annotation."] if spanned else []
        describes[:] = False
    else:
        notes = _annotation_note(table, positions[describes].tolist())
    others = not_features(tool, pa.array(names, pa.string()))
    notes += [note for what, own in others.items() for note in count_note(int(own.sum()), what, table.name)]
    kept = positions[~np.any([describes, *others.values()], axis=0)].tolist()
    if not kept:
        raise CohortlockError(f"{table.name} has no feature columns. Check that `omics.features` runs left to right.")
    return kept, notes


def _annotation_note(table: Table, positions: list[int]) -> list[str]:
    names = listed(table.header[position] for position in positions)
    return [f"{len(positions)} columns of {table.name} are annotation, and were left out: {names}."] * bool(positions)


def _is_text(column: pa.ChunkedArray, rows: Bools) -> bool:
    """Whether it has words, and no cell that starts as a number does. One typo among numbers is an error instead."""
    cells = pc.utf8_lower(pc.utf8_trim_whitespace(column.filter(rows)))
    recorded = cells.filter(pc.invert(pc.is_in(cells, pa.array(NO_VALUE))))
    return len(recorded) > 0 and not pc.any(pc.match_substring_regex(recorded, r"^\W*\d")).as_py()


def _codes_at_the_edges(values: Floats) -> Bools:
    """The first and last columns that hold only whole numbers, where measurements seldom do: a tray, a box, a year."""
    whole = (np.isnan(values) | (values == values.round())).all(axis=0) & (values > 0).any(axis=0)
    if len(values) < 4 or whole.mean() > 0.25:
        return np.zeros(len(whole), bool)
    whole &= ~(values > 10_000).any(axis=0)
    return np.asarray(np.logical_and.accumulate(whole) | np.logical_and.accumulate(whole[::-1])[::-1])


def _feature_names(table: Table, columns: dict[int, pa.ChunkedArray], first_cells: Texts) -> list[str]:
    """A protein on several of Olink's panels is one feature for each of its OlinkIDs, as in the long export."""
    names = [table.header[position] for position in columns]
    times = Counter(names)
    id_rows = np.flatnonzero(first_cells == "OlinkID")
    if not id_rows.size:
        return names
    assays = [str(column[id_rows[0]].as_py()).strip() for column in columns.values()]
    return [f"{name} ({assay})" if times[name] > 1 else name for name, assay in zip(names, assays, strict=True)]
