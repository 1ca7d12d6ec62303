"""Hashes of a sample's exact values, which know it again when its features are renamed or too few to sketch."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from cohortlock.core.data import Measurements
from cohortlock.schema import digest

WINDOW = 8
SEARCHED = 40
TELLING = 1000  # values this large identify a sample without their features' names
SMALL_PANEL = 200  # features
Run = list[tuple[str, str]]  # features, and their values to four significant digits


def fingerprints(data: Measurements, *, searching: bool = False) -> list[set[str]]:
    """Two separate runs of its largest values are recorded, and a search tries every run near the top."""
    marks = [
        {digest([value for _, value in run])[:12] for run in runs if _telling(run)} for runs in _runs(data, searching)
    ]
    if len(data.features) <= SMALL_PANEL and (searching or _finely_measured(data)):
        for own, row in zip(marks, data.values, strict=True):
            own.add(digest(sorted(f"{value:.3e}" for value in row))[:12])
    # A run that several samples share, as after quantile normalisation, identifies none of them.
    uses = Counter(mark for own in marks for mark in own)
    return [{mark for mark in own if uses[mark] == 1} for own in marks]


def named_fingerprints(data: Measurements) -> list[set[str]]:
    """To search a ledger of format 1, which hashed the features' names with their values."""
    return [{digest(run)[:12] for run in runs} for runs in _runs(data, searching=True)]


def _telling(run: Run) -> bool:
    return float(run[-1][1]) >= TELLING and len({value for _, value in run}) > WINDOW / 2


def _finely_measured(data: Measurements) -> bool:
    """No two samples agree by chance if three features differ between nearly all, or twelve vary finely."""
    samples = len(data.values)
    distinct = pd.DataFrame(data.values).nunique()
    return samples >= 10 and bool((distinct >= 0.8 * samples).sum() >= 3 or (distinct >= 20).sum() >= 12)


def _runs(data: Measurements, searching: bool) -> Iterator[list[Run]]:
    features = len(data.features)
    window = max(1, min(WINDOW, (features - 1) // 2))
    starts = range(SEARCHED - window) if searching else (0, window)
    depth = min(SEARCHED, features)
    for row in (np.nan_to_num(own, nan=-np.inf) for own in data.values):
        top = np.flatnonzero((row >= np.partition(row, -depth)[-depth]) & np.isfinite(row))
        cells = [(data.features[j].casefold(), f"{row[j]:.3e}") for j in top]
        cells.sort(key=lambda cell: (-float(cell[1]), cell[0]))
        yield [cells[start : start + window] for start in starts if start + window <= len(cells)]
