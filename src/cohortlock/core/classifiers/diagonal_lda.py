"""Diagonal linear discriminant analysis (Dudoit, Fridlyand and Speed 2002)."""

from dataclasses import dataclass

import numpy as np

from cohortlock.core.classifiers.base import Classifier, Linear, Training
from cohortlock.core.classifiers.link import LINK, increasing_link


@dataclass(frozen=True)
class DiagonalLda(Classifier):
    name = "diagonal_lda"

    def fit(self, training: Training) -> Linear:
        design = training.design
        membership = np.stack([1.0 - training.labels, training.labels], axis=1)  # F x 2 x m
        sizes = membership.sum(axis=2, keepdims=True)
        means = membership @ design / sizes
        squares = np.einsum("fmk,fmk->fk", design, design)
        within_variance = (squares - (sizes * means**2).sum(axis=1)) / design.shape[1]
        direction = (means[:, 1] - means[:, 0]) / (within_variance + 1e-9)
        link = increasing_link(np.matvec(design, direction), training)
        return Linear(link.slopes * direction, link.intercept)

    def describe(self) -> str:
        return f"diagonal linear discriminant analysis, with {LINK}"
