"""Matching an external cohort's features to development's, by their names alone."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from cohortlock.errors import CohortlockError, listed
from cohortlock.readers.containers import read_any
from cohortlock.readers.layouts.block import Block
from cohortlock.readers.layouts.features_by_samples import are_row_numbers
from cohortlock.readers.table import Table

FEWEST_SHARED = 0.1  # of the shorter list; below this, the names are of different kinds


def match_features(theirs: Sequence[str], ours: Sequence[str], id_map: Path | None, key: str) -> dict[str, str]:
    """Their name -> ours. The same name wins; any other match counts only if it is one-to-one.

    `key` is the setting that would name an `id_map`.
    """
    matched = {name: name for name in sorted(set(theirs) & set(ours))}
    pairs = pd.DataFrame({"theirs": [name for name in theirs if name not in matched]}, dtype=object)
    pairs["key"] = pairs["theirs"].map(_unversioned).astype(object)
    if id_map:
        translation = _read_map(id_map, set(pairs["key"]))
        pairs = pd.concat([pairs, pairs.merge(translation, on="key")[["theirs", "to"]].rename(columns={"to": "key"})])
    left = [name for name in ours if name not in matched]
    targets = pd.DataFrame({"ours": left, "key": [_unversioned(name) for name in left]}, dtype=object)
    candidates = {(row.theirs, row.ours) for row in pairs.merge(targets, on="key").itertuples()}
    from_uses = Counter(their for their, _ in candidates)
    to_uses = Counter(our for _, our in candidates)
    matched |= {their: our for their, our in sorted(candidates) if from_uses[their] == to_uses[our] == 1}
    if len(matched) < FEWEST_SHARED * min(len(theirs), len(ours)):
        raise CohortlockError(
            f"These samples share only {len(matched)} feature names with development, so they seem to be of "
            f"different kinds: {listed(theirs[len(theirs) // 2 :], 3)} against {listed(ours[len(ours) // 2 :], 3)}. "
            f"Name a two-column table of matching ids in `{key}`."
        )
    return matched


def _unversioned(name: str) -> str:
    return re.sub(r"^(ENS[A-Z]*\d+)\.\d+$", r"\1", name)


def _read_map(path: Path, theirs: Collection[str]) -> pd.DataFrame:
    """With or without a header, and with its columns in either order."""
    table = Table(read_any(path))
    columns = [
        [_unversioned(cell) for cell in (heading, *cells)]
        for heading, cells in zip(table.header, table.texts(range(len(table.header))), strict=True)
        if any(cells) and (heading or not are_row_numbers(cells))
    ]
    if len(columns) != 2:
        raise CohortlockError(f"{path.name} must have two columns of ids, and has {len(columns)}.")
    to, key = sorted(columns, key=lambda column: sum(cell in theirs for cell in column))
    return pd.DataFrame({"key": key, "to": to}, dtype=object)


def with_features(block: Block, names: dict[str, str]) -> Block:
    """Only the features that `names` has, under the names that it gives them."""
    kept = sorted((names[name], position) for position, name in enumerate(block.features) if name in names)
    positions = np.array([position for _, position in kept], int)
    return replace(
        block,
        features=[name for name, _ in kept],
        values=block.values.take(positions, axis=1),
        times_listed=None if block.times_listed is None else block.times_listed[:, positions],
        batches=None if block.batches is None else block.batches[:, positions],
        panels={names[name]: panel for name, panel in block.panels.items() if name in names},
    )
