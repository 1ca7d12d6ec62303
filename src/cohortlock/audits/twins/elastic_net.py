"""The elastic net by coordinate descent (Friedman, Hastie and Tibshirani 2010): the optimum that SAGA approaches."""

from dataclasses import dataclass

import numpy as np

from cohortlock.core.classifiers.elastic_net import ElasticNet
from cohortlock.core.data import Floats, Ints
from cohortlock.core.kernels.compiling import compiled, dense

TOLERANCE = 1e-9  # of the loss that the last step gained


@dataclass(frozen=True)
class ElasticNetTwin(ElasticNet):
    def solve(self, x: Floats, labels: Ints) -> tuple[Floats, float]:
        return _descend(dense(x.T), dense(labels), self.l1_ratio / self.C, (1 - self.l1_ratio) / self.C)


@compiled
def _descend(x: Floats, labels: Floats, l1: float, l2: float) -> tuple[Floats, float]:
    """Minimises log loss + l1 |slopes| + l2 slopes^2 / 2, by one weighted least squares problem after another.

    `x` is columns x rows.
    """
    columns, rows = x.shape
    slopes = np.zeros(columns)
    intercept = 0.0
    logit = np.zeros(rows)
    curvature = np.zeros(columns)
    enough = 1e-3
    for _ in range(100):
        probability = 1 / (1 + np.exp(-logit))
        weight = np.maximum(probability * (1 - probability), 1e-4)
        start = labels - probability
        residual = start.copy()  # weighted
        for j in range(columns):
            curvature[j] = 0.0
            for i in range(rows):
                curvature[j] += weight[i] * x[j, i] * x[j, i]
        for sweep in range(1000):
            step = residual.sum() / weight.sum()
            intercept += step
            residual -= step * weight
            gained = step * step * weight.sum()
            for j in range(columns):
                if slopes[j] == 0 and sweep % 8:  # most stay at zero, so they are tried less often
                    continue
                pull = curvature[j] * slopes[j]
                for i in range(rows):
                    pull += x[j, i] * residual[i]
                step = np.sign(pull) * max(abs(pull) - l1, 0) / (curvature[j] + l2) - slopes[j]
                slopes[j] += step
                gained += step * step * (curvature[j] + l2)
                for i in range(rows):
                    residual[i] -= step * weight[i] * x[j, i]
            if gained < enough and sweep % 8 == 0:
                break
        logit += (start - residual) / weight
        moved = ((start - residual) ** 2 / weight).sum()
        if moved < 1e3 * TOLERANCE and enough == TOLERANCE:
            break
        enough = max(min(enough, 1e-4 * moved), TOLERANCE)
    return slopes, intercept
