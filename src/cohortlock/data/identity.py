"""Knowing data by what was measured, whatever its files and columns are called."""

import hashlib
from collections import Counter

import numpy as np
import pandas as pd

from cohortlock.data.cohort import Cohort, Unlabelled
from cohortlock.schema import digest

WINDOW, SEARCHED = 8, 40


def cohort_digest(cohort: Cohort) -> str:
    """Changes with any id, label, feature or value; not with file order, formats or the spelling of categories."""
    hashed = hashlib.sha256(digest([cohort.ids, cohort.omics.features, cohort.labels.tolist()]).encode())
    for values in [cohort.omics.values, *cohort.clinical.values()]:
        numbers = np.where(values == "", np.nan, pd.factorize(values)[0]) if values.dtype == object else values
        # Single precision forgives a last digit lost in re-saving; whole numbers are kept exactly.
        rounded = np.where(numbers == np.round(numbers), numbers, numbers.astype(np.float32)) + 0.0
        hashed.update(np.nan_to_num(rounded, nan=np.inf).astype("<f8").tobytes())
    return hashed.hexdigest()[:16]


def fingerprints(cohort: Unlabelled, *, searching: bool = False) -> list[set[str]]:
    """For each sample, hashes of runs of its largest values, to four significant digits.

    Two separate runs are recorded, so one survives the loss of any feature. A search tries every run near the
    top. Runs of large values, such as counts, are telling enough to be hashed without their features' names too.
    """
    values = np.nan_to_num(cohort.omics.values, nan=-np.inf)
    window = max(1, min(WINDOW, (values.shape[1] - 1) // 2))
    starts = range(SEARCHED - window) if searching else (0, window)
    named, unnamed = [], []
    for row in values:
        cut = np.partition(row, -min(SEARCHED, len(row)))[-min(SEARCHED, len(row))]
        top = np.flatnonzero((row >= cut) & np.isfinite(row))
        cells = [(cohort.omics.features[j].casefold(), f"{row[j]:.3e}") for j in top]
        cells.sort(key=lambda cell: (-float(cell[1]), cell[0]))
        runs = [run for start in starts if len(run := cells[start : start + window]) == window]
        named.append({digest(run)[:12] for run in runs})
        unnamed.append({digest([v for _, v in run])[:12] for run in runs if float(run[-1][1]) >= 1000})
    # A run that several samples share, as after quantile normalisation, identifies none of them.
    uses = Counter(mark for marks in unnamed for mark in marks)
    return [own | {mark for mark in bare if uses[mark] == 1} for own, bare in zip(named, unnamed, strict=True)]
