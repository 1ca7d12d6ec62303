"""A support vector machine with a radial basis kernel (Cortes and Vapnik 1995)."""

from dataclasses import dataclass, field

import numpy as np

from cohortlock.model.batch import State
from cohortlock.model.classifiers.base import Classifier
from cohortlock.model.classifiers.link import LINK, increasing_link
from cohortlock.model.compiled import compiled, dense


@dataclass(frozen=True)
class Svc(Classifier):
    name = "svc"
    C: float = field(default=1.0, metadata={"gt": 0, "le": 1e4})
    gamma: float = field(default=1.0, metadata={"gt": 0})

    def kernel(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        exponent = 2 * left @ right.mT
        exponent -= np.einsum("fmk,fmk->fm", left, left)[:, :, None]
        exponent -= np.einsum("fmk,fmk->fm", right, right)[:, None]
        return np.exp(self.gamma * exponent)

    def fit(self, design: np.ndarray, labels: np.ndarray, evidence: np.ndarray) -> State:
        share, kernel, dual = labels.mean(1, keepdims=True), self.kernel(design, design), np.zeros(labels.shape)
        low, high = -self.C / 2 * (1 - labels) / (1 - share), self.C / 2 * labels / share
        _solve_dual(dense(kernel), dense(low), dense(high), dual, dense(2.0 * labels - 1))
        slope, intercept = increasing_link((kernel @ dual[:, :, None])[:, :, 0], labels, evidence)
        return {"support": design, "dual": slope[:, None] * dual, "intercept": intercept}

    def logit(self, state: State, design: np.ndarray) -> np.ndarray:
        scores = self.kernel(design, state["support"]) @ state["dual"][:, :, None]
        return scores[:, :, 0] + state["intercept"][:, None]

    def describe(self) -> str:
        return (
            f"a support vector machine with an RBF kernel (C = {self.C:g}, gamma = {self.gamma:g}, balanced class "
            f"weights), with {LINK}"
        )


@compiled
def _solve_dual(kernel: np.ndarray, low: np.ndarray, high: np.ndarray, dual: np.ndarray, slope: np.ndarray) -> None:
    """Maximise sign'a - a'Ka / 2 with sum(a) = 0 and low <= a <= high, from a = 0 and slope = sign.

    Two coefficients move at a time, chosen as in LIBSVM (Fan, Chen and Lin 2005).
    """
    fits, m = dual.shape
    for f in range(fits):
        for _ in range(10_000 * m):
            up, steepest = 0, -np.inf
            for i in range(m):
                candidate = slope[f, i] if dual[f, i] < high[f, i] else -np.inf
                if candidate > steepest:
                    up, steepest = i, candidate
            down, best, widest = 0, 0.0, 0.0
            for i in range(m):
                gap = max(steepest - slope[f, i], 0.0) if dual[f, i] > low[f, i] else 0.0
                gain, widest = gap * gap / max(2 - 2 * kernel[f, up, i], 1e-12), max(widest, gap)
                if gain > best:
                    down, best = i, gain
            if widest < 1e-12:
                break
            move = (steepest - slope[f, down]) / max(2 - 2 * kernel[f, up, down], 1e-12)
            move = min(move, high[f, up] - dual[f, up], dual[f, down] - low[f, down])
            dual[f, up] = min(dual[f, up] + move, high[f, up])
            dual[f, down] = max(dual[f, down] - move, low[f, down])
            for i in range(m):
                slope[f, i] -= move * (kernel[f, up, i] - kernel[f, down, i])
