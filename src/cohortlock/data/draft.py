"""A first study file, drafted from the files' headers.

The split is not known yet, so the draft names columns and their categories, but no count or range.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from cohortlock.data.containers import read_any
from cohortlock.data.ids import match_ids
from cohortlock.data.layouts.series_matrix import read_series_matrix
from cohortlock.data.numbers import parse_numbers
from cohortlock.data.samples import LOOKS_NUMERIC
from cohortlock.data.study import MISSING
from cohortlock.data.study_file import UNCONFIRMED
from cohortlock.data.table import Table, plain, texts
from cohortlock.errors import CohortlockError, listed

MOST_LEVELS = 6


def _yaml(value: object) -> str:
    """JSON is YAML too, and quotes whatever a name may hold."""
    return json.dumps(value, ensure_ascii=False)


def _named(columns: Sequence[str], pattern: str) -> str | None:
    return next((column for column in columns if re.search(pattern, column, re.IGNORECASE)), None)


def _sample_rows(paths: Sequence[Path]) -> tuple[pd.DataFrame, str]:
    frames, layout = [], "table"
    for path in paths:
        if b"!Sample_title" in (text := read_any(path)).to_pybytes():
            columns, layout = read_series_matrix(path.name, text), "geo_series_matrix"
        else:
            table = Table(path.name, text)
            columns = list(zip(table.header, map(texts, table.load(range(len(table.header)))), strict=True))
        frames.append(pd.DataFrame(dict(columns)))
    rows = pd.concat(frames, ignore_index=True).fillna("")
    return rows[(rows != "").any(axis=1)], layout


def _is_numeric(cells: Sequence[str]) -> bool:
    return all(LOOKS_NUMERIC.fullmatch(cell.lower()) or plain(cell) in MISSING for cell in cells)


def _omics_keys(path: Path, rows: pd.DataFrame, same_file: bool) -> tuple[str, dict[str, str]]:
    """The sample table's id column, and the keys under `omics`, from where its ids turn up."""
    text, keys = read_any(path), {}
    if b"!series_matrix_table_begin" in text.to_pybytes():
        return "geo_accession", {"layout": "geo_series_matrix", "scale": "continuous  # or counts"}
    table = Table(path.name, text)
    front = dict(zip(table.header, map(texts, table.load(range(min(len(table.header), 25)))), strict=False))
    places = {None: table.header} | {name: list(set(cells)) for name, cells in front.items() if name}
    ids = [column for column in rows.columns[:40] if column and rows[column].nunique() > 0.9 * len(rows)]
    found = {
        (column, place): match_ids(names, [cell for cell in rows[column] if cell])
        for column in sorted(ids, key=lambda column: _is_numeric(rows[column]))
        for place, names in places.items()
    }
    column, place = max(found, key=lambda pair: len(found[pair]) - 2 * _is_numeric(rows[pair[0]]), default=("", None))
    if not found.get((column, place)):
        raise CohortlockError(f"No column of the sample table holds ids that {path.name} has: {listed(table.header)}.")
    if place is None:
        keys["layout"], probe = "features_by_samples", [table.header.index(next(iter(found[column, place])))]
    elif len(front[place]) > 2 * len(places[place]):
        feature = _named(table.header, r"(^|\.)assay$") or _named(table.header, "protein|gene|feature|analyte|olinkid")
        value = _named(table.header, r"(^|\.)npx") or _named(table.header, "value|count|abundance|intensity")
        keys = {"layout": "long", "sample": _yaml(place), "feature": _yaml(feature or UNCONFIRMED)}
        keys["value"], probe = _yaml(value or UNCONFIRMED), [table.find(value)] if value else []
        optional = {"batch": _named(table.header, "batch|plateid"), "panel": _named(table.header, r"(^|\.)panel$")}
        keys |= {role: _yaml(name) for role, name in optional.items() if name}
        keys["# repeats"] = "mean  # if an assay is measured more than once in a sample"
    else:
        keys, probe = {"layout": "samples_by_features", "sample": _yaml(place)}, [len(table.header) - 1]
        if same_file:
            keys["features"] = f"{{first: {UNCONFIRMED}, last: {_yaml(table.header[-1])}}}  # the omics columns only"
    cells = pa.chunked_array([chunk for each in table.load(probe) for chunk in each.chunks], pa.string())
    values = parse_numbers(cells, lambda i: path.name) if probe else np.array([-1.0])
    counts = (values >= 0).all() and (np.mean(values == values.round()) > 0.99 or np.mean(values == 0) > 0.1)
    return column, keys | {"scale": "counts  # or continuous" if counts else "continuous  # or counts"}


def draft_study(name: str, samples: dict[str, Path], omics: dict[str, Path]) -> str:
    """`samples` and `omics` map each file, as the study file will name it, to its path."""
    rows, layout = _sample_rows(list(samples.values()))
    id_column, keys = _omics_keys(next(iter(omics.values())), rows, bool(samples.keys() & omics.keys()))
    others = [column for column in rows.columns if column and column != id_column and rows[column].nunique() > 1]
    levels = {
        column: sorted(cell for cell in set(rows[column]) if plain(cell) not in MISSING) for column in others[:40]
    }
    described = [
        f"#   {_yaml(column)}: "
        + (_yaml(found) if len(found) <= MOST_LEVELS else "numbers" if _is_numeric(found) else "text")
        for column, found in levels.items()
    ]
    subject = _named(others, r"(subject|patient|individual|participant|donor).?(id)?$")
    site = _named([c for c, found in levels.items() if len(found) == 2], "cohort|site|region|cent(er|re)|split|country")
    split = [_yaml(part) for part in (site, *levels[site])] if site else ["COLUMN", "VALUE", "VALUE"]
    lines = [
        "# A draft. Fill in `outcome` and `clinical`, decide on `cohorts`, then run `cohortlock inspect`.",
        "# The sample table's columns:",
        *described,
        f"name: {_yaml(name)}",
        "samples:",
        f"  files: {_yaml(list(samples))}",
        f"  layout: {layout}",
        f"  id: {_yaml(id_column)}",
        f"  subject: {_yaml(subject)}  # who a sample is from"
        if subject
        else "  # subject: COLUMN  # who a sample is from",
        "  # keep: {COLUMN: [VALUE, VALUE]}  # use only these rows, such as the two outcomes or the baseline visit",
        "  # first_by: [COLUMN]  # if a subject has several rows, the first by these columns is the baseline",
        "omics:",
        f"  files: {_yaml(list(omics))}",
        *(f"  {key}: {value}" for key, value in keys.items()),
        f"outcome: {{column: {UNCONFIRMED}, positive: {UNCONFIRMED}, negative: {UNCONFIRMED}}}",
        "clinical: []  # columns that the clinic knows at baseline: model A",
        "# The frozen split. Without it, every sample is used for development.",
        "# cohorts: {{column: {}, development: {}, external: {}}}".format(*split),
    ]
    return "\n".join(lines) + "\n"
