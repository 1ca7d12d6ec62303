"""A first study file, drafted from the files' headers.

The split is not known yet, so the draft names columns and their categories, but no count or range.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from cohortlock.errors import CohortlockError, listed
from cohortlock.readers.containers import read_any
from cohortlock.readers.ids import match_ids
from cohortlock.readers.layouts.series_matrix import read_series_matrix
from cohortlock.readers.names import plain
from cohortlock.readers.numbers import parse_numbers
from cohortlock.readers.samples import LOOKS_NUMERIC
from cohortlock.readers.study import MISSING
from cohortlock.readers.study_file import UNCONFIRMED
from cohortlock.readers.table import Table

MOST_LEVELS = 6
MOST_COLUMNS = 40
FRONT_COLUMNS = 25  # of an omics file, in which to look for ids


class IdMatch(NamedTuple):
    column: str  # of the sample table
    place: str | None  # the omics file's column that holds those ids; None for its header
    names: list[str]  # as the omics file has them


def draft_study(name: str, samples: dict[str, Path], omics: dict[str, Path]) -> str:
    """`samples` and `omics` map each file, as the study file will name it, to its path."""
    rows, layout = _sample_rows(list(samples.values()))
    same_file = bool(samples.keys() & omics.keys())
    id_column, omics_keys = _omics_keys(next(iter(omics.values())), rows, same_file)
    others = [column for column in rows.columns if column and column != id_column and rows[column].nunique() > 1]
    levels = {column: _levels(rows[column]) for column in others[:MOST_COLUMNS]}
    subject = _named(others, r"(subject|patient|individual|participant|donor).?(id)?$")
    two_valued = [column for column, own in levels.items() if len(own) == 2]
    site = _named(two_valued, "cohort|site|region|cent(er|re)|split|country")
    split = [_yaml(part) for part in (site, *levels[site])] if site else ["COLUMN", "VALUE", "VALUE"]
    subject_line = f"subject: {_yaml(subject)}" if subject else "# subject: COLUMN"
    lines = [
        "# A draft. Fill in `outcome` and `clinical`, decide on `cohorts`, then run `cohortlock inspect`.",
        "# The sample table's columns:",
        *(f"#   {_yaml(column)}: {_described(own)}" for column, own in levels.items()),
        f"name: {_yaml(name)}",
        "samples:",
        f"  files: {_yaml(list(samples))}",
        f"  layout: {layout}",
        f"  id: {_yaml(id_column)}",
        f"  {subject_line}  # who a sample is from",
        "  # keep: {COLUMN: [VALUE, VALUE]}  # use only these rows, such as the two outcomes or the baseline visit",
        "  # first_by: [COLUMN]  # if a subject has several rows, the first by these columns is the baseline",
        "omics:",
        f"  files: {_yaml(list(omics))}",
        *(f"  {key}: {value}" for key, value in omics_keys.items()),
        f"outcome: {{column: {UNCONFIRMED}, positive: {UNCONFIRMED}, negative: {UNCONFIRMED}}}",
        "clinical: []  # columns that the clinic knows at baseline: model A",
        "# The frozen split. Without it, every sample is used for development.",
        "# cohorts: {{column: {}, development: {}, external: {}}}".format(*split),
    ]
    return "\n".join(lines) + "\n"


def draft_external(name: str, samples: dict[str, Path], omics: dict[str, Path]) -> str:
    """The block to add to a study file. It names the sheet's columns, and nothing that is in them."""
    rows, layout = _sample_rows(list(samples.values()))
    id_column, omics_keys = _omics_keys(next(iter(omics.values())), rows, bool(samples.keys() & omics.keys()))
    lines = [
        f"# Add this to the study file. The sample table's columns: {_yaml(list(rows.columns[:MOST_COLUMNS]))}",
        "external:",
        f"  {_yaml(name)}:",
        f"    samples: {{files: {_yaml(list(samples))}, layout: {layout}, id: {_yaml(id_column)}}}",
        "    omics:",
        f"      files: {_yaml(list(omics))}",
        *(f"      {key}: {value}" for key, value in omics_keys.items()),
        "    # columns: {ITS COLUMN: THE STUDY'S}",
        "    # values: {COLUMN: {ITS SPELLING: THE STUDY'S}}",
    ]
    return "\n".join(lines) + "\n"


def _yaml(value: object) -> str:
    """JSON is YAML too, and quotes whatever a name may hold."""
    return json.dumps(value, ensure_ascii=False)


def _named(columns: Sequence[str], pattern: str) -> str | None:
    return next((column for column in columns if re.search(pattern, column, re.IGNORECASE)), None)


def _levels(cells: pd.Series) -> list[str]:
    return sorted(cell for cell in set(cells) if plain(cell) not in MISSING)


def _is_numeric(cells: Sequence[str]) -> bool:
    return all(LOOKS_NUMERIC.fullmatch(cell.lower()) or plain(cell) in MISSING for cell in cells)


def _described(levels: list[str]) -> str:
    if len(levels) <= MOST_LEVELS:
        return _yaml(levels)
    return "numbers" if _is_numeric(levels) else "text"


def _sample_rows(paths: Sequence[Path]) -> tuple[pd.DataFrame, str]:
    """And their layout."""
    frames = []
    layout = "table"
    for path in paths:
        text = read_any(path)
        if b"!Sample_title" in text.utf8.to_pybytes():
            layout = "geo_series_matrix"
            frames.append(read_series_matrix(text).cells)
        else:
            table = Table(text)
            frames.append(pd.DataFrame(dict(zip(table.header, table.texts(range(len(table.header))), strict=True))))
    rows = pd.concat(frames, ignore_index=True).fillna("")
    return rows[(rows != "").any(axis=1)], layout


def _omics_keys(path: Path, rows: pd.DataFrame, same_file: bool) -> tuple[str, dict[str, str]]:
    """The sample table's id column, and the keys under `omics`, from where its ids turn up."""
    text = read_any(path)
    if b"!series_matrix_table_begin" in text.utf8.to_pybytes():
        return "geo_accession", {"layout": "geo_series_matrix", "scale": "continuous  # or counts"}
    table = Table(text)
    front = dict(zip(table.header, table.texts(range(min(len(table.header), FRONT_COLUMNS))), strict=False))
    ids = _find_ids(rows, table, front)
    probe: int | None
    if ids.place is None:
        keys = {"layout": "features_by_samples"}
        probe = table.header.index(ids.names[0])
    elif len(front[ids.place]) > 2 * len(set(front[ids.place])):
        keys, probe = _long_keys(table, ids.place)
    else:
        keys = {"layout": "samples_by_features", "sample": _yaml(ids.place)}
        probe = len(table.header) - 1
        if same_file:
            keys["features"] = f"{{first: {UNCONFIRMED}, last: {_yaml(table.header[-1])}}}  # the omics columns only"
    counts = probe is not None and _look_like_counts(table.load([probe]).texts[0], table.name)
    return ids.column, keys | {"scale": "counts  # or continuous" if counts else "continuous  # or counts"}


def _find_ids(rows: pd.DataFrame, table: Table, front: dict[str, list[str]]) -> IdMatch:
    """Numbers match by chance, so a column of them must match more."""
    places = {None: table.header} | {name: list(set(cells)) for name, cells in front.items() if name}
    unique = [column for column in rows.columns[:MOST_COLUMNS] if column and rows[column].nunique() > 0.9 * len(rows)]
    numeric = {column: _is_numeric(rows[column]) for column in unique}
    matches = [
        IdMatch(column, place, sorted(match_ids(names, [cell for cell in rows[column] if cell])))
        for column in sorted(unique, key=numeric.__getitem__)
        for place, names in places.items()
    ]
    best = max(matches, key=lambda match: len(match.names) - (2 if numeric[match.column] else 0), default=None)
    if not (best and best.names):
        raise CohortlockError(f"No column of the sample table holds ids that {table.name} has: {listed(table.header)}.")
    return best


def _long_keys(table: Table, sample: str) -> tuple[dict[str, str], int | None]:
    """And the position of the values."""
    header = table.header
    feature = _named(header, r"(^|\.)assay$") or _named(header, "protein|gene|feature|analyte|olinkid")
    value = _named(header, r"(^|\.)npx") or _named(header, "value|count|abundance|intensity")
    roles = {"sample": sample, "feature": feature or UNCONFIRMED, "value": value or UNCONFIRMED}
    optional = {"batch": _named(header, "batch|plateid"), "panel": _named(header, r"(^|\.)panel$")}
    keys = {"layout": "long"} | {role: _yaml(name) for role, name in (roles | optional).items() if name}
    keys["# repeats"] = "mean  # if an assay is measured more than once in a sample"
    return keys, table.find(value) if value else None


def _look_like_counts(cells: pa.ChunkedArray, file: str) -> bool:
    values = parse_numbers(cells, lambda _: file).values
    whole = np.mean(values == values.round()) > 0.99
    sparse = np.mean(values == 0) > 0.1
    return bool((values >= 0).all() and (whole or sparse))
