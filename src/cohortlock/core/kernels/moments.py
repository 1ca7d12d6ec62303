"""Medians and moments over each fit's training rows."""

import numpy as np
from numpy.typing import NDArray

from cohortlock.core.data import Bools, Floats, Ints, Stack, multiplicities
from cohortlock.core.kernels.compiling import compiled, dense

BLOCK = 256  # features at a time, so that all fits find them in the processor's cache
Shorts = NDArray[np.int16]


def training_medians(stack: Stack, columns: Ints) -> Floats:
    """Equals `screen.training_medians`, by walking each feature's rows in order of value."""
    medians = np.zeros(columns.shape)
    times = multiplicities(stack.rows, len(stack.data.values))
    _medians(dense(stack.data.values), stack.data.rising_rows, dense(times, int), dense(columns, int), medians)
    return medians


def outcome_moments(stack: Stack, detected: Bools, least: int) -> tuple[Floats, Floats, Ints]:
    """Equals `screen.outcome_moments`, from sums and sums of squares."""
    data = stack.data
    fits = len(stack.rows)
    fill = training_medians(stack, np.tile(data.gaps, (fits, 1))) if data.gaps.size else np.zeros((fits, 0))
    negatives_first = np.take_along_axis(stack.rows, np.argsort(stack.labels, axis=1, kind="stable"), axis=1)
    negatives = (stack.labels == 0).sum(axis=1)
    contrast = np.empty((fits, len(data.features)))
    sd = np.empty_like(contrast)
    usable = np.zeros(fits, int)
    values = dense(data.values)
    rows = dense(negatives_first, int)
    _moments(values, dense(detected, bool), rows, negatives, data.gaps, fill, least, contrast, sd, usable)
    return contrast, sd, usable


@compiled
def _medians(values: Floats, rising_rows: Shorts, times: Ints, columns: Ints, medians: Floats) -> None:
    """`np.nanmedian` over each fit's rows, where `times` says how often each row counts."""
    for fit in range(len(times)):
        weight = times[fit]
        training = weight.sum()
        for j in range(columns.shape[1]):
            column = columns[fit, j]
            rising = rising_rows[column]
            observed = training
            end = len(weight)
            while end and np.isnan(values[rising[end - 1], column]):
                end -= 1
                observed -= weight[rising[end]]
            passed = lower = upper = 0
            for i in range(end):
                passed += weight[np.uint64(rising[i])]
                lower += passed <= (observed - 1) // 2
                upper += passed <= observed // 2
            if observed:
                medians[fit, j] = (values[rising[lower], column] + values[rising[upper], column]) / 2


@compiled
def _add_rows(block: Floats, detected: Shorts, rows: Ints, total: Floats, squares: Floats, seen: Shorts) -> None:
    """Adds `block[rows].sum(0)` to `total`, and so for the others. Four rows at a time saves most of the writes."""
    whole = len(rows) - len(rows) % 4
    for i in range(0, whole, 4):
        first = rows[i]
        second = rows[i + 1]
        third = rows[i + 2]
        fourth = rows[i + 3]
        for j in range(BLOCK):
            w = block[first, j]
            x = block[second, j]
            y = block[third, j]
            z = block[fourth, j]
            total[j] += w + x + y + z
            squares[j] += w * w + x * x + y * y + z * z
        for j in range(BLOCK):
            seen[j] += detected[first, j] + detected[second, j] + detected[third, j] + detected[fourth, j]
    for row in rows[whole:]:
        for j in range(BLOCK):
            total[j] += block[row, j]
            squares[j] += block[row, j] * block[row, j]
        for j in range(BLOCK):
            seen[j] += detected[row, j]


@compiled
def _moments(
    values: Floats,
    detected: Bools,
    rows: Ints,
    negatives: Ints,
    gaps: Ints,
    fill: Floats,
    least: int,
    contrast: Floats,
    sd: Floats,
    usable: Ints,
) -> None:
    """Fills the last three for `outcome_moments`. Each fit's `rows` start with its `negatives`.

    `fill` holds each fit's medians of the features in `gaps`. Every row of a block is copied, but a fit's sums take
    in only its own.
    """
    samples = len(values)
    training = rows.shape[1]
    block = np.zeros((samples, BLOCK))
    present = np.zeros((samples, BLOCK), np.int16)
    negative_sum = np.zeros(BLOCK)
    positive_sum = np.zeros(BLOCK)
    squares = np.zeros(BLOCK)
    seen = np.zeros(BLOCK, np.int16)
    for start in range(0, values.shape[1], BLOCK):
        width = min(BLOCK, values.shape[1] - start)
        for i in range(samples):
            source = values[i, start:]
            flags = detected[i, start:]
            for j in range(width):
                block[i, j] = source[j]
                present[i, j] = flags[j]
        holes = [(0, 0)][:0]  # empty, and of a type that Numba can infer
        for gap in range(len(gaps)):
            for i in range(samples if start <= gaps[gap] < start + width else 0):
                if np.isnan(values[i, gaps[gap]]):
                    holes.append((i, gap))
        for fit in range(len(rows)):
            for i, gap in holes:
                block[i, gaps[gap] - start] = fill[fit, gap]
            for j in range(BLOCK):
                negative_sum[j] = positive_sum[j] = squares[j] = seen[j] = 0
            _add_rows(block, present, rows[fit, : negatives[fit]], negative_sum, squares, seen)
            _add_rows(block, present, rows[fit, negatives[fit] :], positive_sum, squares, seen)
            per_negative = 1 / negatives[fit]
            per_positive = 1 / (training - negatives[fit])
            per_freedom = 1 / max(training - 2, 1)
            unit = 1 / np.sqrt(per_negative + per_positive)
            contrasts = contrast[fit, start:]
            sds = sd[fit, start:]
            count = 0
            for j in range(width):
                positive_mean = positive_sum[j] * per_positive
                negative_mean = negative_sum[j] * per_negative
                between = (positive_mean - negative_mean) * unit
                within = squares[j] - positive_sum[j] * positive_mean - negative_sum[j] * negative_mean
                rounding = 1e-12 * squares[j]
                good = (within + between * between > rounding) & (seen[j] >= least)
                contrasts[j] = between
                sds[j] = np.sqrt((within if within > rounding else rounding) * per_freedom) * good
                count += good
            usable[fit] += count
