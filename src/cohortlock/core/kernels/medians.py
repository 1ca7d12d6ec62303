"""Medians over each fit's training rows."""

import numpy as np
from numpy.typing import NDArray

from cohortlock.core.data import Floats, Ints, Stack, multiplicities
from cohortlock.core.kernels.compiling import Strided, compiled, dense, strided

Shorts = NDArray[np.int16]


def training_medians(stack: Stack, columns: Ints) -> Floats:
    """Equals `screen.training_medians`, by walking each feature's rows in order of value."""
    medians = np.zeros(columns.shape)
    times = multiplicities(stack.rows, len(stack.data.values))
    _medians(strided(stack.data.values), stack.data.rising_rows, dense(times, int), dense(columns, int), medians)
    return medians


@compiled
def _medians(values: Strided, rising_rows: Shorts, times: Ints, columns: Ints, medians: Floats) -> None:
    """`np.nanmedian` over each fit's rows, where `times` says how often each row counts."""
    for fit in range(len(times)):
        weight = times[fit]
        training = weight.sum()
        for j in range(columns.shape[1]):
            column = columns[fit, j]
            rising = rising_rows[column]
            own = values.cells[column * values.column_step :: max(values.row_step, 1)]
            observed = training
            end = len(weight)
            while end and np.isnan(own[rising[end - 1]]):
                end -= 1
                observed -= weight[rising[end]]
            passed = lower = upper = 0
            for i in range(end):
                passed += weight[np.uint64(rising[i])]
                lower += passed <= (observed - 1) // 2
                upper += passed <= observed // 2
            if observed:
                medians[fit, j] = (own[rising[lower]] + own[rising[upper]]) / 2


def median_differences(logged: Floats, genes: Ints, centre: Floats) -> Floats:
    """Equals `median_of_ratios.median_differences`, with one partition where NumPy's median makes three."""
    differences = np.empty(len(genes))
    medians = np.zeros(len(logged))
    for sample, own in enumerate(dense(logged)):
        if observed := _observed_differences(own, dense(genes, int), dense(centre), differences):
            half, odd = divmod(observed, 2)
            differences[:observed].partition(half)
            medians[sample] = differences[half] if odd else (differences[half] + differences[:half].max()) / 2
    return medians


@compiled
def _observed_differences(logged: Floats, genes: Ints, centre: Floats, differences: Floats) -> int:
    """Puts those that are not NaN first, and counts them."""
    observed = np.uint64(0)
    for j in range(len(genes)):
        difference = logged[np.uint64(genes[j])] - centre[j]
        differences[observed] = difference
        observed += np.uint64(not np.isnan(difference))
    return int(observed)
