"""Gathering and scaling each fit's selected columns."""

from typing import TYPE_CHECKING

import numpy as np

from cohortlock.core.data import Floats, Ints, Measurements
from cohortlock.core.kernels.compiling import Strided, compiled, dense, strided
from cohortlock.core.kernels.lanes import LANES, load, sqrt, store, where, zeros
from cohortlock.core.shifted import Shifted

if TYPE_CHECKING:
    from cohortlock.core.scaling import Scaler

COLUMNS_AT_ONCE = 16


def values_of(data: Measurements, rows: Ints, columns: Ints) -> Floats:
    """Equals `screen.values_of`, of each fit's own matrix."""
    values = _gathered(data.values, rows, columns)
    if isinstance(data, Shifted):
        values -= np.take_along_axis(data.shifts, rows, axis=1)[:, :, None]
    return values


def at_columns(statistic: Floats, columns: Ints) -> Floats:
    """Equals `screen.at_columns`."""
    return _gathered(statistic, np.arange(len(columns))[:, None], columns)[:, 0]


def _gathered(values: Floats, rows: Ints, columns: Ints) -> Floats:
    gathered = np.empty((*rows.shape, columns.shape[1]))
    gather_into(strided(values), dense(rows, int), dense(columns, int), gathered)
    return gathered


def mean_and_sd(values: Floats, fill: Floats) -> tuple[Floats, Floats]:
    """Equals `scaling.mean_and_sd`."""
    columns = fill.shape[1]
    if columns < LANES:
        values, fill = (
            np.concatenate([x, np.zeros((*x.shape[:-1], LANES - columns))], axis=-1) for x in (values, fill)
        )
    mean, sd = np.empty((2, *fill.shape))
    mean_and_sd_into(dense(values), dense(fill), mean, sd)
    return mean[:, :columns], sd[:, :columns]


def scale(scaler: "Scaler", values: Floats) -> Floats:
    """Equals `Scaler.apply`. It works in place, since a second array would cost more than the sums."""
    scaled = dense(values)
    by_column = [dense(each) for each in (scaler.fill, scaler.centre, scaler.limit, scaler.factor)]
    fill, centre, limit, factor = by_column
    scale_in_place(scaled, fill, centre, limit, factor, dense(scaler.level_limit), float(scaler.leak))
    return scaled


@compiled
def gather_into(values: Strided, rows: Ints, columns: Ints, gathered: Floats) -> None:
    """`values[np.ix_(rows[fit], columns[fit])]` for each fit. A few columns at a time stay in the cache."""
    count = columns.shape[1]
    whole = count - count % COLUMNS_AT_ONCE
    for fit in range(len(rows)):
        starts = columns[fit] * values.column_step
        for first in range(0, whole, COLUMNS_AT_ONCE):
            for i in range(rows.shape[1]):
                offset = rows[fit, i] * values.row_step
                for step in range(COLUMNS_AT_ONCE):
                    j = np.uint64(first + step)
                    gathered[fit, i, j] = values.cells[np.uint64(starts[j] + offset)]
        for i in range(rows.shape[1]):
            for last in range(whole, count):
                gathered[fit, i, last] = values.cells[starts[last] + rows[fit, i] * values.row_step]


@compiled
def mean_and_sd_into(values: Floats, fill: Floats, mean: Floats, sd: Floats) -> None:
    """`np.mean` and `np.std` over each fit's rows, with `fill` for NaN."""
    fits, rows, columns = values.shape
    for fit in range(fits):
        own = values[fit]
        for start in range(0, columns, LANES):
            j = min(start, columns - LANES)  # the last lanes may overlap those before
            other = load(fill, fit, j)
            total = squares = zeros(own)
            for i in range(rows):
                value = load(own, i, j)
                total = total + where(value > -np.inf, value, other)
            centre = total * (1 / rows)
            for i in range(rows):
                value = load(own, i, j)
                deviation = where(value > -np.inf, value, other) - centre
                squares = squares + deviation * deviation
            store(mean, fit, j, centre)
            store(sd, fit, j, sqrt(squares * (1 / rows)))


@compiled
def scale_in_place(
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
