"""Every feature's moments over each fit's training rows.

The folds of one deal share most of their rows. So rows are first summed in cells, such as the positives of one fold,
and a fit then adds up the cells that it trains on. No other row enters its sums.
"""

from typing import NamedTuple

import numpy as np

from cohortlock.core.data import Bools, Floats, Ints, Stack
from cohortlock.core.kernels.compiling import Strided, compiled, dense, strided
from cohortlock.core.kernels.lanes import LANES, load, send, sqrt, store, where, zeros
from cohortlock.core.kernels.medians import Shorts, training_medians
from cohortlock.core.shifted import Shifted

BLOCK = 4 * LANES  # features at a time, so that all fits find them in the processor's cache
MOST_CELLS = 10  # five folds of two outcomes


class Cells(NamedTuple):
    """For G groups of neighbouring fits."""

    first_fit: Ints  # G + 1
    rows: Ints  # G x (n + m): each group's rows, cell after cell
    row_ends: Ints  # G x (MOST_CELLS + 1)
    own: Ints  # F x 2 x MOST_CELLS: each fit's cells of each outcome
    counts: Ints  # F x 2: how many those are


def outcome_moments(stack: Stack, detected: Bools, least: int) -> tuple[Floats, Floats, Ints, Floats]:
    """Equals `screen.outcome_moments`, from sums and sums of squares."""
    data = stack.data
    fits, training = stack.rows.shape
    samples, features = data.values.shape
    fill = training_medians(stack, np.tile(data.gaps, (fits, 1))) if data.gaps.size else np.zeros((fits, 0))
    shifts = dense(data.shifts) if isinstance(data, Shifted) else np.zeros((0, 0))
    cells = _cells(dense(stack.rows, int), dense(stack.labels, int), samples, not (data.gaps.size or shifts.size))
    sizes = dense(np.stack([training - stack.labels.sum(axis=1), stack.labels.sum(axis=1)], axis=1))
    contrast, sd = (_aligned(fits, -(-features // LANES) * LANES) for _ in range(2))
    totals = np.zeros((2 * fits, LANES))
    block = _aligned(samples + 2 * MOST_CELLS, BLOCK)
    values = strided(data.values)
    _moments(
        values,
        shifts,
        strided(detected, bool),
        features,
        block,
        cells,
        sizes,
        data.gaps,
        fill,
        least,
        contrast,
        sd,
        totals,
    )
    usable, total_sd = totals.sum(axis=1).reshape(fits, 2).T
    return contrast[:, :features], sd[:, :features], usable.astype(int), total_sd / np.maximum(usable, 1)


def _aligned(rows: int, columns: int) -> Floats:
    """Empty, and starting on a cache line."""
    room = np.empty(rows * columns + 8)
    return room[-room.ctypes.data % 64 // 8 :][: rows * columns].reshape(rows, columns)


@compiled
def _cells(rows: Ints, labels: Ints, samples: int, may_share: bool) -> Cells:
    """A group takes the next fit for as long as its rows then fall into few enough cells."""
    fits, training = rows.shape
    first_fit = np.zeros(fits + 1, np.int64)
    members = np.zeros((fits, max(samples, training)), np.int64)
    row_ends = np.zeros((fits, MOST_CELLS + 1), np.int64)
    own = np.zeros((fits, 2, MOST_CELLS), np.int64)
    counts = np.zeros((fits, 2), np.int64)
    role = np.zeros((fits, samples), np.int64)  # 0 if left out, and otherwise 1 + its label
    alone = np.full(fits, not may_share)
    for fit in range(fits):
        for i in range(training):
            alone[fit] |= role[fit, rows[fit, i]] > 0  # a row that is drawn twice
            role[fit, rows[fit, i]] = 1 + labels[fit, i]
    group = 0
    while first_fit[group] < fits:
        first = first_fit[group]
        cell = np.zeros(samples, np.int64)
        end = first
        while end < fits and (end == first or not (alone[first] or alone[end])):
            finer = _renumbered(3 * cell + role[end])
            if finer.max() >= MOST_CELLS:
                break
            cell = finer
            end += 1
        placed = 0
        for number in range(cell.max() + 1):
            for i in range(training if alone[first] else samples):
                row = rows[first, i] if alone[first] else i
                if cell[row] == number and (end > first + 1 or role[first, row]):
                    members[group, placed] = row
                    placed += 1
            row_ends[group, number + 1 :] = placed
            for fit in range(first, end if placed > row_ends[group, number] else first):
                outcome = role[fit, members[group, placed - 1]] - 1
                if outcome >= 0:
                    own[fit, outcome, counts[fit, outcome]] = number
                    counts[fit, outcome] += 1
        group += 1
        first_fit[group] = end
    return Cells(first_fit[: group + 1], members, row_ends, own, counts)


@compiled
def _renumbered(kinds: Ints) -> Ints:
    """From 0, with no gaps."""
    number = np.full(3 * MOST_CELLS, -1)
    known = 0
    for i in range(len(kinds)):
        if number[kinds[i]] < 0:
            number[kinds[i]] = known
            known += 1
        kinds[i] = number[kinds[i]]
    return kinds


@compiled
def _moments(
    values: Strided,
    shifts: Floats,
    detected: Strided,
    features: int,
    block: Floats,
    cells: Cells,
    sizes: Floats,
    gaps: Ints,
    fill: Floats,
    least: int,
    contrast: Floats,
    sd: Floats,
    totals: Floats,
) -> None:
    """Fills the last three. `totals` has two rows for each fit: of its usable features, and of their SDs.

    `block` has a row for each sample, then each cell's sums, then its sums of squares. `fill` holds each fit's medians
    of the features in `gaps`. With those, or with `shifts`, each fit is a group of its own.
    """
    samples = len(block) - 2 * MOST_CELLS
    present = np.zeros((samples + MOST_CELLS, BLOCK), np.int16)
    real = np.ones((1, BLOCK), np.int16)  # the last block is padded
    first_fit, members, row_ends, own, counts = cells
    per_row = 1 / sizes
    units = 1 / np.sqrt(per_row[:, 0] + per_row[:, 1])
    per_freedom = 1 / max(sizes[0].sum() - 2, 1)
    for start in range(0, features, BLOCK):
        width = min(BLOCK, features - start)
        _copy_columns(values, start, width, block[:samples])
        _copy_columns(detected, start, width, present[:samples])
        real[0, width:] = 0
        holes = [(0, 0)][:0]  # empty, and of a type that Numba can infer
        for gap in range(len(gaps)):
            for i in range(samples if start <= gaps[gap] < start + width else 0):
                if np.isnan(block[i, gaps[gap] - start]):
                    holes.append((i, gap))
        for group in range(len(first_fit) - 1):
            for i, gap in holes:
                block[i, gaps[gap] - start] = fill[first_fit[group], gap]
            for j in range(0, width, LANES):
                for cell in range(MOST_CELLS):
                    total = squares = zeros(block)
                    seen = zeros(present)
                    for i in range(row_ends[group, cell], row_ends[group, cell + 1]):
                        row = members[group, np.uint64(i)]
                        value = load(block, row, j)
                        if shifts.size:
                            value = value - shifts[group, row]
                        total = total + value
                        squares = squares + value * value
                        seen = seen + load(present, row, j)
                    store(block, samples + cell, j, total)
                    store(block, samples + MOST_CELLS + cell, j, squares)
                    store(present, samples + cell, j, seen)
                for fit in range(np.uint64(first_fit[group]), np.uint64(first_fit[group + 1])):
                    negative = positive = squares = zeros(block)
                    seen = zeros(present)
                    for outcome in range(2):
                        negative, positive = positive, zeros(block)
                        for i in range(counts[fit, outcome]):
                            row = samples + own[fit, outcome, i]
                            positive = positive + load(block, row, j)
                            squares = squares + load(block, row + MOST_CELLS, j)
                            seen = seen + load(present, row, j)
                    negative_mean = negative * per_row[fit, 0]
                    positive_mean = positive * per_row[fit, 1]
                    between = (positive_mean - negative_mean) * units[fit]
                    within = squares - positive * positive_mean - negative * negative_mean
                    rounding = squares * 1e-12
                    usable = (within + between * between > rounding) & (seen > least - 1) & (load(real, 0, j) > 0)
                    pooled = where(usable, sqrt(where(within > rounding, within, rounding) * per_freedom), 0.0)
                    send(contrast, fit, start + j, between)
                    send(sd, fit, start + j, pooled)
                    store(totals, 2 * fit, 0, load(totals, 2 * fit, 0) + where(usable, 1.0, 0.0))
                    store(totals, 2 * fit + 1, 0, load(totals, 2 * fit + 1, 0) + pooled)


@compiled
def _copy_columns(matrix: Strided, start: int, width: int, block: Floats | Shorts) -> None:
    """`block[:] = matrix[:, start : start + width]`, and zeros beyond."""
    block[:, width:] = 0
    if matrix.column_step == 1:
        for row in range(len(block)):
            source = matrix.cells[row * matrix.row_step + start :]
            for j in range(width):
                block[row, j] = source[j]
        return
    whole = width - width % 8
    for left in range(0, whole, 8):  # eight columns are read in step, and fill a cache line of each row
        for i in range(len(block)):
            first = (start + left) * matrix.column_step + i * matrix.row_step
            for j in range(8):
                block[i, np.uint64(left + j)] = matrix.cells[np.uint64(first + j * matrix.column_step)]
    for last in range(whole, width):
        for i in range(len(block)):
            block[i, last] = matrix.cells[(start + last) * matrix.column_step + i * matrix.row_step]
