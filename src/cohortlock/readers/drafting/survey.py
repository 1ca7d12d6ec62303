"""How a study's files are laid out, from where the sample table's ids turn up in the omics files."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from cohortlock.errors import CohortlockError, listed
from cohortlock.readers.containers import has_own_layout, read_any, sheet_names
from cohortlock.readers.drafting.id_columns import HEADER, IdMatch, find_ids
from cohortlock.readers.drafting.keys import Drafted, Keys, Word
from cohortlock.readers.drafting.layout_keys import long_keys, per_sample_keys, wide_keys
from cohortlock.readers.drafting.trial import tried_keys
from cohortlock.readers.layouts.features_by_samples import matrix_of
from cohortlock.readers.layouts.per_sample import is_one_samples_file, sample_names, sample_table
from cohortlock.readers.layouts.sample_table import column_name
from cohortlock.readers.layouts.samples_by_features import wide_table
from cohortlock.readers.layouts.series_matrix import read_series_matrix
from cohortlock.readers.paths import files_named
from cohortlock.readers.table import Table
from cohortlock.readers.tools import Tool, recognise

FRONT_COLUMNS = 40  # of an omics file, in which to look for ids


@dataclass(frozen=True, eq=False)
class Survey:
    rows: pd.DataFrame  # the sample table
    id_column: str
    samples: Keys
    omics: Keys
    tool: str  # that wrote the omics files, if it is known

    def doubts(self) -> Iterator[str]:
        for section, keys in (("samples", self.samples), ("omics", self.omics)):
            yield from (f"`{section}.{key}: {own.value}`: {own.doubt}" for key, own in keys.items() if own.doubt)


class _Sheet(NamedTuple):
    name: str | None
    layout: str
    rows: pd.DataFrame


class _Found(NamedTuple):
    ids: IdMatch
    keys: Keys
    tool: Tool | None
    cells: int = 0  # of the omics table


def survey_files(samples: list[str], omics: list[str], folder: Path) -> Survey:
    """Both are named as in a study file in `folder`."""
    tables = [folder / file for file in samples]
    paths = [
        path for file in omics for name, path in files_named(file, folder).items() if name == file or path not in tables
    ]
    sheets = [_sample_sheet(tables, name) for name in sheet_names(tables[0])]
    pairs = []
    for sheet, name in itertools.product(sheets, sheet_names(paths[0])):
        same_table = paths[0] in tables and name == sheet.name and not has_own_layout(paths[0])
        if found := _find(sheet.rows, paths, name, same_table):
            pairs.append(((not same_table, found.ids.strength[:2], found.cells), sheet, name, found))
    if not pairs:
        raise _no_ids(paths[0], same_file=paths[0] in tables)
    rank, sheet, name, found = max(pairs, key=lambda pair: pair[0])
    rivals = [other for own, _, other, _ in pairs if own[:2] == rank[:2] and other not in (name, sheet.name)]

    column = found.ids.column
    sample_keys = {
        "files": Drafted(samples),
        "layout": Drafted(Word(sheet.layout)),
        "id": Drafted(column, found.ids.doubt),
    }
    omics_keys = {"files": Drafted(omics), **found.keys}
    if sheet.name:
        sample_keys["sheet"] = Drafted(sheet.name)
    if name:
        omics_keys["sheet"] = Drafted(name, f"{listed(rivals)} has these samples too." if rivals else "")
    ids = sorted(set(sheet.rows[column]) - {""})
    omics_keys |= tried_keys(omics_keys, found.tool, paths, ids)
    return Survey(sheet.rows, column, sample_keys, omics_keys, found.tool.name if found.tool else "")


def _no_ids(path: Path, *, same_file: bool) -> CohortlockError:
    if same_file:
        return CohortlockError(f"{path.name} has no id column. Add one that names each sample, such as S1, S2, S3.")
    header = Table(matrix_of(read_any(path, sheet_names(path)[0]))[0]).header
    return CohortlockError(f"No column of the sample table holds ids that {path.name} has: {listed(header)}.")


def _sample_sheet(paths: list[Path], name: str | None) -> _Sheet:
    frames = []
    layout = "table"
    for path in paths:
        text = read_any(path, name, "samples")
        if b"!Sample_title" in text.utf8.to_pybytes():
            layout = "geo_series_matrix"
            frames.append(read_series_matrix(text).cells)
        else:
            table = Table(text)
            names = [column_name(written, position) for position, written in enumerate(table.header)]
            frames.append(pd.DataFrame(dict(zip(names, table.texts(range(len(names))), strict=True)), dtype=object))
    rows = pd.concat(frames, ignore_index=True).fillna("")
    return _Sheet(name, layout, rows[(rows != "").any(axis=1)])


def _find(rows: pd.DataFrame, paths: list[Path], sheet: str | None, same_table: bool) -> _Found | None:
    text = read_any(paths[0], sheet)
    if b"!series_matrix_table_begin" in text.utf8.to_pybytes():
        ids = find_ids(rows, {HEADER: list(read_series_matrix(text).cells["geo_accession"])})
        return ids and _Found(ids, {"layout": Drafted(Word("geo_series_matrix"))}, None)
    in_table = _in_table(rows, wide_table(matrix_of(text)[0]), same_table)
    forms = itertools.zip_longest(*map(sample_names, paths), fillvalue="")
    in_names = None if same_table else find_ids(rows, dict(enumerate(map(list, forms))))
    if in_names and (is_one_samples_file(paths[0], sheet) or not in_table):
        table = sample_table(text)
        tool = recognise(table.header, "per_sample")
        return _Found(in_names, per_sample_keys(table, tool), tool)
    return in_table


def _in_table(rows: pd.DataFrame, table: Table, same_table: bool) -> _Found | None:
    long_tool = recognise(table.header, "long")
    matrix_tool = recognise(table.header, "features_by_samples")
    own = [table.find(name) for name in (long_tool.sample if long_tool else ()) if table.first_of([name])]
    positions = own or range(min(len(table.header), FRONT_COLUMNS))
    columns = dict(zip(positions, table.texts(positions), strict=True))
    places = {HEADER: table.header} | {position: list(set(cells)) for position, cells in columns.items()}
    ids = find_ids(rows, places, matrix_tool.value if matrix_tool else (), same_table=same_table and not long_tool)
    if ids is None:
        return None
    size = len(table.header) * len(columns[positions[0]])
    if ids.place == HEADER:
        return _Found(ids, {"layout": Drafted(Word("features_by_samples"))}, matrix_tool, size)
    if long_tool or len(columns[ids.place]) > 2 * len(places[ids.place]):
        return _Found(ids, long_keys(table, long_tool, ids.place), long_tool, size)
    tool = recognise(table.header, "samples_by_features")
    return _Found(ids, wide_keys(table, ids.place, same_table), tool, size)
