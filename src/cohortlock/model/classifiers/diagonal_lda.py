"""Diagonal linear discriminant analysis (Dudoit, Fridlyand and Speed 2002)."""

from dataclasses import dataclass

import numpy as np

from cohortlock.model.batch import State
from cohortlock.model.classifiers.base import Classifier
from cohortlock.model.classifiers.link import LINK, increasing_link


@dataclass(frozen=True)
class DiagonalLda(Classifier):
    name = "diagonal_lda"

    def fit(self, design: np.ndarray, labels: np.ndarray, evidence: np.ndarray) -> State:
        member = np.stack([1 - labels, labels], axis=1)  # F x 2 x m
        sizes = member.sum(2, keepdims=True)
        means = member @ design / sizes
        within = (np.einsum("fmk,fmk->fk", design, design) - (sizes * means**2).sum(1)) / design.shape[1]
        direction = (means[:, 1] - means[:, 0]) / (within + 1e-9)
        slope, intercept = increasing_link((design @ direction[:, :, None])[:, :, 0], labels, evidence)
        return {"coefficients": slope[:, None] * direction, "intercept": intercept}

    def describe(self) -> str:
        return f"diagonal linear discriminant analysis, with {LINK}"
