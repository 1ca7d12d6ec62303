"""A normalised matrix, and sums over each fit's training rows of it. Held-out rows are never read."""

from functools import cached_property

import numpy as np

from cohortlock.model.batch import Fits
from cohortlock.model.compiled import compiled, dense

MAX_TRAINING_ROWS = np.iinfo(np.int16).max  # rows are numbered and counted in 16 bits
BLOCK = 256  # features at a time, so that all fits find them in the processor's cache


class Matrix:
    """`values` is n x pool. A missing value counts as the median of its fit's training rows."""

    def __init__(self, values: np.ndarray, pool: np.ndarray) -> None:
        self.values, self.pool = dense(values), pool
        self.gaps = np.flatnonzero(np.isnan(self.values.sum(0)))

    @cached_property
    def order(self) -> np.ndarray:
        """pool x n: each feature's rows by rising value, the missing ones last."""
        return dense(np.argsort(self.values.T, axis=1), np.int16)

    def gather(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """F x rows x columns."""
        found = np.empty((*rows.shape, columns.shape[1]))
        _gather(self.values, dense(rows, int), dense(columns, int), found)
        return found

    def medians(self, fits: Fits, columns: np.ndarray) -> np.ndarray:
        """F x columns; 0 where a fit has no value."""
        found = np.zeros(columns.shape)
        _medians(self.values, self.order, dense(fits.spread(len(self.values)), int), dense(columns, int), found)
        return found

    def moments(self, fits: Fits, detected: np.ndarray, least: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """F x pool each: the contrast between outcomes, the pooled SD, and whether the feature is usable.

        contrast / sd is Student's t. A usable feature varies and is detected in `least` training rows; the others
        get an SD of 0.
        """
        shape, fill = (len(fits), len(self.pool)), np.zeros((len(fits), 0))
        if self.gaps.size:
            fill = self.medians(fits, np.tile(self.gaps, (len(fits), 1)))
        by_outcome = dense(np.take_along_axis(fits.rows, np.argsort(fits.labels, axis=1, kind="stable"), 1), int)
        contrast, sd, usable = np.empty(shape), np.empty(shape), np.empty(shape, bool)
        negatives = (fits.labels == 0).sum(1)
        _moments(
            self.values, dense(detected, bool), by_outcome, negatives, self.gaps, fill, least, contrast, sd, usable
        )
        return contrast, sd, usable


@compiled
def _gather(values: np.ndarray, rows: np.ndarray, columns: np.ndarray, found: np.ndarray) -> None:
    for f in range(len(rows)):
        for i in range(rows.shape[1]):
            row = values[rows[f, i]]
            for j in range(columns.shape[1]):
                found[f, i, j] = row[np.uint64(columns[f, j])]


@compiled
def _medians(values: np.ndarray, order: np.ndarray, times: np.ndarray, columns: np.ndarray, found: np.ndarray) -> None:
    for f in range(len(times)):
        weight, m = times[f], times[f].sum()
        for j in range(columns.shape[1]):
            column, rising, seen, end = columns[f, j], order[columns[f, j]], m, len(weight)
            while end and np.isnan(values[rising[end - 1], column]):
                end -= 1
                seen -= weight[rising[end]]
            passed = lower = upper = 0
            for i in range(end):
                passed += weight[np.uint64(rising[i])]
                lower += passed <= (seen - 1) // 2
                upper += passed <= seen // 2
            if seen:
                found[f, j] = (values[rising[lower], column] + values[rising[upper], column]) / 2


@compiled
def _add_rows(
    x: np.ndarray, detected: np.ndarray, rows: np.ndarray, total: np.ndarray, squares: np.ndarray, seen: np.ndarray
) -> None:
    """Four rows at a time, which saves most of the writes."""
    whole = len(rows) - len(rows) % 4
    for i in range(0, whole, 4):
        a, b, c, d = rows[i], rows[i + 1], rows[i + 2], rows[i + 3]
        for j in range(BLOCK):
            p, q, r, s = x[a, j], x[b, j], x[c, j], x[d, j]
            total[j] += p + q + r + s
            squares[j] += p * p + q * q + r * r + s * s
        for j in range(BLOCK):
            seen[j] += detected[a, j] + detected[b, j] + detected[c, j] + detected[d, j]
    for a in rows[whole:]:
        for j in range(BLOCK):
            total[j] += x[a, j]
            squares[j] += x[a, j] * x[a, j]
        for j in range(BLOCK):
            seen[j] += detected[a, j]


@compiled
def _moments(
    values: np.ndarray,
    detected: np.ndarray,
    rows: np.ndarray,
    negatives: np.ndarray,
    gaps: np.ndarray,
    fill: np.ndarray,
    least: int,
    contrast: np.ndarray,
    sd: np.ndarray,
    usable: np.ndarray,
) -> None:
    n, m = len(values), rows.shape[1]
    x, present = np.zeros((n, BLOCK)), np.zeros((n, BLOCK), np.int16)
    low, high, squares, seen = np.zeros(BLOCK), np.zeros(BLOCK), np.zeros(BLOCK), np.zeros(BLOCK, np.int16)
    for start in range(0, values.shape[1], BLOCK):
        width, holes = min(BLOCK, values.shape[1] - start), [(0, 0)][:0]
        for i in range(n):
            source, flags = values[i, start:], detected[i, start:]
            for j in range(width):
                x[i, j], present[i, j] = source[j], flags[j]
        for g in range(len(gaps)):
            for i in range(n if start <= gaps[g] < start + width else 0):
                if np.isnan(values[i, gaps[g]]):
                    holes.append((i, g))
        for f in range(len(rows)):
            for i, g in holes:
                x[i, gaps[g] - start] = fill[f, g]
            for j in range(BLOCK):
                low[j] = high[j] = squares[j] = seen[j] = 0
            _add_rows(x, present, rows[f, : negatives[f]], low, squares, seen)
            _add_rows(x, present, rows[f, negatives[f] :], high, squares, seen)
            per_low, per_high, per_freedom = 1 / negatives[f], 1 / (m - negatives[f]), 1 / max(m - 2, 1)
            unit = 1 / np.sqrt(per_low + per_high)
            contrasts, sds, usables = contrast[f, start:], sd[f, start:], usable[f, start:]
            for j in range(width):
                between = (high[j] * per_high - low[j] * per_low) * unit
                within = squares[j] - high[j] * high[j] * per_high - low[j] * low[j] * per_low
                rounding = 1e-12 * squares[j]  # what is left of a feature that is constant in training
                good = (within + between * between > rounding) & (seen[j] >= least)
                contrasts[j], usables[j] = between, good
                sds[j] = np.sqrt((within if within > rounding else rounding) * per_freedom) * good
