"""Knowing a sample again by what was measured, without keeping any measurement."""

from collections import Counter

import numpy as np

from cohortlock.core.data import Measurements
from cohortlock.schema import digest

WINDOW = 8
SEARCHED = 40
TELLING = 1000  # values this large identify a sample without their features' names


def fingerprints(data: Measurements, *, searching: bool = False) -> list[set[str]]:
    """For each sample, hashes of runs of its largest values, to four significant digits.

    Two separate runs are recorded, so one survives the loss of any feature. A search tries every run near the top.
    """
    features = len(data.features)
    window = max(1, min(WINDOW, (features - 1) // 2))
    starts = range(SEARCHED - window) if searching else (0, window)
    depth = min(SEARCHED, features)
    named = []
    unnamed = []
    for row in np.nan_to_num(data.values, nan=-np.inf):
        top = np.flatnonzero((row >= np.partition(row, -depth)[-depth]) & np.isfinite(row))
        cells = [(data.features[j].casefold(), f"{row[j]:.3e}") for j in top]
        cells.sort(key=lambda cell: (-float(cell[1]), cell[0]))
        runs = [cells[start : start + window] for start in starts if start + window <= len(cells)]
        named.append({digest(run)[:12] for run in runs})
        unnamed.append({digest([value for _, value in run])[:12] for run in runs if float(run[-1][1]) >= TELLING})
    # A run that several samples share, as after quantile normalisation, identifies none of them.
    uses = Counter(mark for marks in unnamed for mark in marks)
    return [own | {mark for mark in bare if uses[mark] == 1} for own, bare in zip(named, unnamed, strict=True)]
