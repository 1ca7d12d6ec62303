"""Selections that sum their features into a few scores."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from cohortlock.core.classifiers.base import Training
from cohortlock.core.data import Floats, Ints, Measurements
from cohortlock.core.evidence import unselected_evidence
from cohortlock.core.scaling import Scaling
from cohortlock.core.screen import Screen
from cohortlock.core.selection.base import OmicsInputs, Selection


@dataclass(frozen=True, eq=False)
class ScoreInputs(OmicsInputs):
    loadings: Floats  # F x k x scores
    names: list[str]

    def design(self, data: Measurements, rows: Ints) -> Floats:
        return super().design(data, rows) @ self.loadings

    def named_values(self, data: Measurements) -> tuple[list[str], Floats]:
        scores = self.design(data, np.arange(len(data.values))[None])[0]
        return self.names[: scores.shape[1]], scores

    def feature_slopes(self, slopes: Floats) -> None:
        return None

    def on_features(self, slopes: Floats) -> Floats:
        return np.asarray(self.loadings[0] @ slopes)


class Scores(Selection):
    @abstractmethod
    def loadings(self, screen: Screen, scaled: Floats) -> Floats:
        """F x k x scores, from the F x m x k scaled training values."""

    @abstractmethod
    def score_names(self) -> list[str]: ...

    def fit(self, screen: Screen, scaling: Scaling) -> tuple[OmicsInputs, Training]:
        """The scores are rescaled together to a total variance of 1."""
        features, scaled = super().fit(screen, scaling)
        loadings = self.loadings(screen, scaled.design)
        total_sd = np.sqrt((scaled.design @ loadings).var(axis=1).sum(axis=1))
        loadings = loadings / np.where(total_sd > 1e-9, total_sd, np.inf)[:, None, None]
        design = scaled.design @ loadings
        inputs = ScoreInputs(features.columns, features.weight, features.scaler, loadings, self.score_names())
        return inputs, Training(design, scaled.labels, unselected_evidence(design, scaled.labels))
