"""Gathering and scaling each fit's selected columns."""

from typing import TYPE_CHECKING

import numpy as np

from cohortlock.core.data import Floats, Ints
from cohortlock.core.kernels.compiling import compiled, dense

if TYPE_CHECKING:
    from cohortlock.core.scaling import Scaler


def gather(values: Floats, rows: Ints, columns: Ints) -> Floats:
    """Equals `screen.gather`."""
    gathered = np.empty((*rows.shape, columns.shape[1]))
    _gather(dense(values), dense(rows, int), dense(columns, int), gathered)
    return gathered


def mean_and_sd(values: Floats, fill: Floats) -> tuple[Floats, Floats]:
    """Equals `scaling.mean_and_sd`."""
    mean = np.zeros(fill.shape)
    sd = np.zeros(fill.shape)
    _mean_and_sd(dense(values), dense(fill), mean, sd)
    return mean, sd


def scale(scaler: "Scaler", values: Floats) -> Floats:
    """Equals `Scaler.apply`. It works in place, since a second array would cost more than the sums."""
    scaled = dense(values)
    by_column = [dense(each) for each in (scaler.fill, scaler.centre, scaler.limit, scaler.factor)]
    fill, centre, limit, factor = by_column
    _scale(scaled, fill, centre, limit, factor, dense(scaler.level_limit), float(scaler.leak))
    return scaled


@compiled
def _gather(values: Floats, rows: Ints, columns: Ints, gathered: Floats) -> None:
    """`values[np.ix_(rows[fit], columns[fit])]` for each fit."""
    for fit in range(len(rows)):
        for i in range(rows.shape[1]):
            row = values[rows[fit, i]]
            for j in range(columns.shape[1]):
                gathered[fit, i, j] = row[np.uint64(columns[fit, j])]


@compiled
def _mean_and_sd(values: Floats, fill: Floats, mean: Floats, sd: Floats) -> None:
    """`np.mean` and `np.std` over each fit's rows, with `fill` for NaN."""
    fits, rows, columns = values.shape
    for fit in range(fits):
        for i in range(rows):
            for j in range(columns):
                value = values[fit, i, j]
                other = fill[fit, j]
                mean[fit, j] += (other if np.isnan(value) else value) * (1 / rows)
        for i in range(rows):
            for j in range(columns):
                value = values[fit, i, j]
                other = fill[fit, j]
                sd[fit, j] += ((other if np.isnan(value) else value) - mean[fit, j]) ** 2
        for j in range(columns):
            sd[fit, j] = np.sqrt(sd[fit, j] / rows)


@compiled
def _scale(
    values: Floats, fill: Floats, centre: Floats, limit: Floats, factor: Floats, level_limit: Floats, leak: float
) -> None:
    """The formula of `Scaler.apply`, one sample at a time."""
    fits, rows, columns = values.shape
    for fit in range(fits):
        kept = 0
        for j in range(columns):
            kept += factor[fit, j] > 0
        for i in range(rows):
            row = values[fit, i]
            for j in range(columns):
                other = fill[fit, j]
                row[j] = (other if np.isnan(row[j]) else row[j]) - centre[fit, j]
            excess = 0.0
            if np.isfinite(level_limit[fit]):
                total = 0.0
                for j in range(columns):
                    total += row[j] * (factor[fit, j] > 0)
                level = total / max(kept, 1)
                excess = level - max(-level_limit[fit], min(level, level_limit[fit]))
            for j in range(columns):
                most = limit[fit, j]
                bounded = max(-most, min(row[j] - excess, most))
                row[j] = (bounded + leak * (row[j] - bounded)) * factor[fit, j]
