"""What a classifier is, and the learner that it returns."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from cohortlock.core.classifiers.attribution import Attribution, kernel_shap
from cohortlock.core.data import Bools, Floats, Ints
from cohortlock.core.step import Learned, Step

if TYPE_CHECKING:
    from cohortlock.core.selection.base import Selection

CELLS_AT_ONCE = 10**6


@dataclass(frozen=True, eq=False)
class Training:
    design: Floats  # F x m x k
    labels: Ints  # F x m
    evidence: Floats  # F, from 0 to 1: how much of the design's signal looks real


class Learner(Learned):
    """All but `logit` are for a single fit, and take an n x k design."""

    @abstractmethod
    def logit(self, design: Floats) -> Floats:
        """F x t log odds, from an F x t x k design."""

    def attribute(self, design: Floats, seed: int) -> Attribution:
        return kernel_shap(lambda rows: self.logit(rows[None])[0], design, seed)

    def change_when_shuffled(self, design: Floats, columns: Bools, orders: Ints) -> Floats:
        """For each order of the subjects, the change in their log odds when these columns are put in it."""
        before = self.logit(design[None])[0]
        pieces = min(len(orders), 1 + len(orders) * design.size // CELLS_AT_ONCE)
        changes = []
        for some in np.array_split(orders, pieces):
            shuffled = np.tile(design, (len(some), 1))
            shuffled[:, columns] = design[:, columns][some.ravel()]
            changes.append(self.logit(shuffled[None])[0].reshape(len(some), -1) - before)
        return np.concatenate(changes)

    def linear_slopes(self) -> Floats | None:
        """F x k, if the log odds are linear in the design."""
        return None


@dataclass(frozen=True, eq=False)
class Linear(Learner):
    slopes: Floats  # F x k
    intercept: Floats  # F

    def logit(self, design: Floats) -> Floats:
        return (design @ self.slopes[:, :, None])[:, :, 0] + self.intercept[:, None]

    def attribute(self, design: Floats, seed: int) -> Attribution:
        mean = design.mean(axis=0, keepdims=True)
        return Attribution("exact linear", self.slopes * (design - mean), float(self.logit(mean[None])[0, 0]))

    def change_when_shuffled(self, design: Floats, columns: Bools, orders: Ints) -> Floats:
        own = design[:, columns] @ self.slopes[0, columns]
        return own[orders] - own

    def linear_slopes(self) -> Floats:
        return self.slopes


class Classifier(Step):
    boosted: ClassVar[bool] = False  # the proteomics paper explains and varies its booster first

    @abstractmethod
    def fit(self, training: Training) -> Learner: ...

    def pairs(self, selection: Selection) -> list[tuple[Selection, Classifier]]:
        """The selections and classifiers whose log odds are averaged."""
        return [(selection, self)]

    @property
    def private(self) -> str:
        """What its settings make it keep of single subjects, if anything."""
        return ""

    def require_library(self) -> None:
        """Raise, with the remedy, if a library that it needs is absent."""
