"""Bootstrap samples of subjects."""

import numpy as np

from cohortlock.core.data import Floats, Ints

NO_WIDTH = 1e-9


def stratified_resamples(labels: Ints, count: int, seed: int) -> Ints:
    """count x n rows: each subject is replaced by one drawn from those with the same outcome."""
    uniform = np.random.default_rng(seed).random((count, len(labels)))
    rows = np.empty(uniform.shape, int)
    for outcome in (0, 1):
        members = np.flatnonzero(labels == outcome)
        rows[:, members] = members[(uniform[:, members] * len(members)).astype(int)]
    return rows


def subject_resamples(labels: Ints, count: int, seed: int) -> Ints:
    """Not stratified: a fixed prevalence would hide most of an intercept's uncertainty. Each has both outcomes."""
    uniform = np.random.default_rng(seed).random((count, len(labels)))
    rows: Ints = (uniform * len(labels)).astype(int)
    return rows[np.flatnonzero(np.ptp(labels[rows], axis=1))]


def percentile_interval(resampled: Floats) -> tuple[float, float] | None:
    """None if the resamples agree, since that shows only that the cohort is small."""
    low, high = np.nanquantile(resampled, [0.025, 0.975]).tolist()
    return (low, high) if high - low > NO_WIDTH else None
