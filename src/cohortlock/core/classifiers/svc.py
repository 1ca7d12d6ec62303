"""A support vector machine with a radial basis kernel (Cortes and Vapnik 1995)."""

from dataclasses import dataclass, field

import numpy as np

from cohortlock.core.classifiers.base import Classifier, Learner, Training
from cohortlock.core.classifiers.link import LINK, increasing_link
from cohortlock.core.data import Floats
from cohortlock.core.kernels.compiling import compiled, dense


@dataclass(frozen=True, eq=False)
class SupportVectors(Learner):
    gamma: float
    support: Floats  # F x m x k: the training design
    dual: Floats  # F x m
    intercept: Floats

    @property
    def private(self) -> str:
        return "a support vector machine keeps its training subjects' own values, and their labels"

    def logit(self, design: Floats) -> Floats:
        score = radial_kernel(design, self.support, self.gamma) @ self.dual[:, :, None]
        return score[:, :, 0] + self.intercept[:, None]


@dataclass(frozen=True)
class Svc(Classifier):
    name = "svc"
    C: float = field(default=1.0, metadata={"gt": 0, "le": 1e4})
    gamma: float = field(default=1.0, metadata={"gt": 0})

    def fit(self, training: Training) -> SupportVectors:
        labels = training.labels
        kernel = radial_kernel(training.design, training.design, self.gamma)
        prevalence = labels.mean(axis=1, keepdims=True)
        lowest = -self.C / 2 * (1 - labels) / (1 - prevalence)
        highest = self.C / 2 * labels / prevalence
        dual = np.zeros(labels.shape)
        _solve_dual(dense(kernel), dense(lowest), dense(highest), dual, dense(2.0 * labels - 1))
        link = increasing_link(np.matvec(kernel, dual), training)
        return SupportVectors(self.gamma, training.design, link.slopes * dual, link.intercept)

    def describe(self) -> str:
        return (
            f"a support vector machine with an RBF kernel (C = {self.C:g}, gamma = {self.gamma:g}, balanced class "
            f"weights), with {LINK}"
        )


def radial_kernel(left: Floats, right: Floats, gamma: float) -> Floats:
    """exp(-gamma |x - y|^2) between the rows of two designs."""
    exponent = 2 * left @ right.mT
    exponent -= np.einsum("fmk,fmk->fm", left, left)[:, :, None]
    exponent -= np.einsum("fmk,fmk->fm", right, right)[:, None]
    return np.exp(gamma * exponent)


@compiled
def _solve_dual(kernel: Floats, lowest: Floats, highest: Floats, dual: Floats, gradient: Floats) -> None:
    """`SVC(kernel="precomputed").dual_coef_`: maximises y'a - a'Ka / 2, with sum(a) = 0 and a within its bounds.

    It starts from a = 0, where the gradient is y. Two coefficients move at a time, chosen as in LIBSVM (Fan, Chen and
    Lin 2005).
    """
    fits, rows = dual.shape
    for fit in range(fits):
        for _ in range(10_000 * rows):
            up = 0
            steepest = -np.inf
            for i in range(rows):
                slope = gradient[fit, i] if dual[fit, i] < highest[fit, i] else -np.inf
                if slope > steepest:
                    up = i
                    steepest = slope
            down = 0
            best_gain = widest_gap = 0.0
            for i in range(rows):
                gap = max(steepest - gradient[fit, i], 0.0) if dual[fit, i] > lowest[fit, i] else 0.0
                gain = gap * gap / max(2 - 2 * kernel[fit, up, i], 1e-12)
                widest_gap = max(widest_gap, gap)
                if gain > best_gain:
                    down = i
                    best_gain = gain
            if widest_gap < 1e-12:
                break
            move = (steepest - gradient[fit, down]) / max(2 - 2 * kernel[fit, up, down], 1e-12)
            move = min(move, highest[fit, up] - dual[fit, up], dual[fit, down] - lowest[fit, down])
            dual[fit, up] = min(dual[fit, up] + move, highest[fit, up])
            dual[fit, down] = max(dual[fit, down] - move, lowest[fit, down])
            for i in range(rows):
                gradient[fit, i] -= move * (kernel[fit, up, i] - kernel[fit, down, i])
