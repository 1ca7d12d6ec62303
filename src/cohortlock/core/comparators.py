"""Comparators: a published signature or an existing score, with only its calibration learned in development."""

from dataclasses import dataclass

import numpy as np

from cohortlock.core.data import Bools, Floats, Ints
from cohortlock.core.logistic import fit_logistic, sigmoid
from cohortlock.core.model import as_reported
from cohortlock.core.screen import observed_median
from cohortlock.core.step import Learned
from cohortlock.core.views import View

PENALTY = 1.0  # on the slope per SD of the score
LEAST_SLOPE = 0.01


@dataclass(frozen=True, eq=False)
class Score(Learned):
    """A weighted sum that is fixed in advance."""

    name: str
    inputs: list[str]  # a signature's features, or one column of the sample table
    weights: Floats
    is_signature: bool  # then its direction is fixed too

    @property
    def view(self) -> View:
        return View(self.name, "comparator")

    def describe(self) -> str:
        if not self.is_signature:
            return f"the column {self.inputs[0]}, in the direction that development shows"
        sides = [
            [name for name, weight in zip(self.inputs, self.weights, strict=True) if weight * sign > 0]
            for sign in (1, -1)
        ]
        up, down = (", ".join(side) if len(side) <= 10 else f"{len(side)} features" for side in sides)
        return " ".join([f"the mean log value of {up}" if up else "zero", *[f"less that of {down}"] * bool(down)])


@dataclass(frozen=True, eq=False)
class Comparator(Learned):
    score: Score
    fill: Floats  # for each input
    slope: float
    intercept: float

    def predict(self, values: Floats) -> Floats:
        """From n x inputs values."""
        score = np.where(np.isnan(values), self.fill, values) @ self.score.weights
        return as_reported(sigmoid(self.intercept + self.slope * score))


def calibrated_score(score: Score, values: Floats, labels: Ints) -> Comparator:
    [fill] = observed_median(values[None])
    raw = np.where(np.isnan(values), fill, values) @ score.weights
    sd = raw.std() if raw.std() > 1e-9 else np.inf
    standardised = (raw - raw.mean()) / sd
    [[per_sd, at_mean]] = fit_logistic(standardised[None, :, None], labels[None], PENALTY)
    slope = float(max(per_sd, LEAST_SLOPE) if score.is_signature else per_sd) / float(sd)
    return Comparator(score, fill, slope, float(at_mean - slope * raw.mean()))


def held_out_scores(score: Score, values: Floats, labels: Ints, folds: Ints, trains: Bools | None = None) -> Floats:
    """Each subject's probability from one deal. A fold trains on the others, or as `trains` (folds x n) says."""
    predicted = np.empty(len(labels))
    for fold, training in enumerate(folds != np.unique(folds)[:, None] if trains is None else trains):
        comparator = calibrated_score(score, values[training], labels[training])
        predicted[folds == fold] = comparator.predict(values[folds == fold])
    return predicted
