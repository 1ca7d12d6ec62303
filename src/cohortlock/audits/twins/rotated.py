"""A wide design in the coordinates of its own training rows: m columns in place of k.

Ridge and its calibration give the same log odds after any rotation. So each fit's wide design is made, reduced and
forgotten while it is still in the processor's cache.
"""

from dataclasses import dataclass

import numpy as np

from cohortlock.core.classifiers.base import Training
from cohortlock.core.data import Floats, Ints, Measurements, multiplicities
from cohortlock.core.evidence import unselected_evidence
from cohortlock.core.kernels.columns import gather_into, mean_and_sd_into, scale_in_place
from cohortlock.core.kernels.compiling import Strided, compiled, dense, strided
from cohortlock.core.kernels.lanes import LANES
from cohortlock.core.kernels.products import FEW_ROWS, row_products_into
from cohortlock.core.scaling import Scaling
from cohortlock.core.screen import Screen, stand_ins
from cohortlock.core.selection.base import OmicsInputs, Selected, Selection
from cohortlock.core.shifted import Shifted


@dataclass(frozen=True, eq=False)
class Coordinates:
    """In place of `OmicsInputs`, for the stack's own samples."""

    of_each_sample: Floats  # F x n x m

    def design(self, data: Measurements, rows: Ints) -> Floats:
        return self.of_each_sample[np.arange(len(rows))[:, None], rows]


@dataclass(frozen=True)
class Rotated(Selection):
    selection: Selection

    def select(self, screen: Screen) -> Selected:
        return self.selection.select(screen)

    def width(self, features: int) -> int:
        return self.selection.width(features)

    def cells(self, rows: int, features: int) -> int:
        wide = self.selection.cells(rows, features)
        return wide if rows > FEW_ROWS or self.width(features) == features else rows**2 + 4 * self.width(features)

    def describe(self) -> str:
        return self.selection.describe()

    def fit(self, screen: Screen, scaling: Scaling) -> tuple[OmicsInputs, Training]:
        """Unless the design is narrow, or holds every feature, whose common level is clipped too."""
        rows = screen.stack.rows.shape[1]
        columns = self.width(screen.sd.shape[1])
        if rows > FEW_ROWS or columns <= max(2 * rows, LANES) or columns >= screen.usable.min():
            return self.selection.fit(screen, scaling)
        if (self, scaling) not in screen.shared:
            screen.shared[self, scaling] = _rotated(self.select(screen), screen, scaling)
        inputs, training = screen.shared[self, scaling]
        return inputs, training


def _rotated(selected: Selected, screen: Screen, scaling: Scaling) -> tuple[Coordinates, Training]:
    stack = screen.stack
    data = stack.data
    fits, rows = stack.rows.shape
    training_first = np.argsort(-multiplicities(stack.rows, len(data.values)), axis=1, kind="stable")
    padding = ((0, 0), (0, max(LANES - selected.columns.shape[1], 0)))
    columns = np.pad(selected.columns, padding)
    weight = np.pad(selected.weight, padding)
    coordinates = np.zeros((fits, len(data.values), rows))
    _rotate(
        strided(data.values),
        dense(data.shifts) if isinstance(data, Shifted) else np.zeros(training_first.shape),
        training_first,
        dense(columns, int),
        dense(weight),
        dense(stand_ins(stack, columns)),
        dense(scaling.moderation * screen.mean_sd),
        float(scaling.clip or 1e100),
        float(scaling.leak),
        coordinates,
    )
    inputs = Coordinates(coordinates)
    design = inputs.design(data, stack.rows)
    evidence = unselected_evidence(design, stack.labels) if selected.evidence is None else selected.evidence
    return inputs, Training(design, stack.labels, evidence)


@compiled
def _rotate(
    values: Strided,
    shifts: Floats,
    training_first: Ints,
    columns: Ints,
    weight: Floats,
    fill: Floats,
    floor: Floats,
    clip: float,
    leak: float,
    coordinates: Floats,
) -> None:
    """The steps of `Selection.fit` for one fit at a time; then the first m columns of its products' Cholesky root."""
    fits, samples, rows = coordinates.shape
    design = np.empty((1, samples, columns.shape[1]))
    centre = np.empty((1, columns.shape[1]))
    sd = np.empty_like(centre)
    limit = np.empty_like(centre)
    factor = np.empty_like(centre)
    no_level = np.full(1, np.inf)
    products = np.empty((1, samples, samples))
    for fit in range(fits):
        own = slice(fit, fit + 1)
        order = training_first[fit]
        gather_into(values, training_first[own], columns[own], design)
        for i in range(samples):
            shift = shifts[fit, order[i]]
            for j in range(design.shape[2] if shift else 0):
                design[0, i, j] -= shift
        mean_and_sd_into(design[0, :rows].reshape(1, rows, -1), fill[own], centre, sd)
        variance = 0.0
        for j in range(design.shape[2]):
            limit[0, j] = clip * sd[0, j]
            factor[0, j] = weight[fit, j] / (sd[0, j] + floor[fit] if weight[fit, j] > 0 else 1.0)
            variance += (factor[0, j] * sd[0, j]) ** 2
        scale_in_place(design, fill[own], centre, limit, factor, no_level, leak)
        row_products_into(design, products)
        per_variance = 1 / variance if variance > 0 else 0.0
        root = coordinates[fit]
        for axis in range(rows):
            per_length = 0.0
            for i in range(axis, samples):
                rest = products[0, i, axis] * per_variance
                for j in range(axis):
                    rest -= root[order[i], j] * root[order[axis], j]
                if i == axis and rest > 1e-12:  # or else this row lies among the earlier ones
                    per_length = 1 / np.sqrt(rest)
                root[order[i], axis] = rest * per_length
