"""Newton's method for a stack of small logistic regressions."""

import numpy as np

from cohortlock.core.data import Floats, Ints
from cohortlock.core.kernels.compiling import compiled, dense, inlined


def fit_logistic(x: Floats, labels: Ints, penalty: Floats | float, offset: Floats | float = 0.0) -> Floats:
    """Equals `logistic.fit_logistic`, solving for each step by conjugate gradients."""
    beta = np.zeros((len(x), x.shape[2] + 1))
    prevalence = labels.mean(axis=1)
    beta[:, -1] = np.log(prevalence) - np.log1p(-prevalence)
    logit = beta[:, -1:] + offset + np.zeros(labels.shape)
    penalties = penalty * np.ones_like(beta)
    penalties[:, -1] = 0
    _newton(dense(x), dense(labels), penalties, beta, dense(logit))
    return beta


@inlined
def _dot(one: Floats, other: Floats) -> float:
    """`one @ other[: len(one)]`."""
    total = 0.0
    for j in range(len(one)):
        total += one[j] * other[j]
    return total


@inlined
def _add_multiple(total: Floats, times: float, vector: Floats) -> None:
    """`total[: len(vector)] += times * vector`."""
    for j in range(len(vector)):
        total[j] += times * vector[j]


@compiled
def _newton(design: Floats, labels: Floats, penalty: Floats, beta: Floats, logit: Floats) -> None:
    """Each step is `np.linalg.solve(hessian, gradient)`, solved more exactly as the gradient falls.

    The design lacks its last column, the intercept's ones.
    """
    fits, rows, intercept = design.shape
    columns = intercept + 1
    weight = np.zeros(rows)
    change = np.zeros(rows)  # the design times the step
    along = np.zeros(rows)  # and times the direction
    residual = np.zeros(columns)
    step = np.zeros(columns)
    direction = np.zeros(columns)
    bent = np.zeros(columns)  # the Hessian times the direction
    for fit in range(fits):
        for _ in range(500):
            for j in range(columns):
                residual[j] = -penalty[fit, j] * beta[fit, j]
                step[j] = direction[j] = 0.0
            for i in range(rows):
                probability = 1 / (1 + np.exp(-logit[fit, i]))
                weight[i] = probability * (1 - probability) + 1e-14
                change[i] = 0.0
                _add_multiple(residual, labels[fit, i] - probability, design[fit, i])
                residual[intercept] += labels[fit, i] - probability
            size = before = _dot(residual, residual)
            enough = max(size * min(1e-2, size), 1e-24)
            for _ in range(3 * columns + 5):
                if size <= enough:
                    break
                for j in range(columns):
                    direction[j] = residual[j] + size / before * direction[j]
                    bent[j] = penalty[fit, j] * direction[j]
                for i in range(rows):
                    along[i] = _dot(design[fit, i], direction) + direction[intercept]
                    _add_multiple(bent, weight[i] * along[i], design[fit, i])
                    bent[intercept] += weight[i] * along[i]
                length = size / _dot(direction, bent)
                _add_multiple(step, length, direction)
                _add_multiple(change, length, along)
                _add_multiple(residual, -length, bent)
                before = size
                size = _dot(residual, residual)
            longest = 0.0
            for i in range(rows):
                longest = max(longest, abs(change[i]))
            length = 1.0 if longest < 1 else np.log1p(longest) / longest
            _add_multiple(beta[fit], length, step)
            _add_multiple(logit[fit], length, change)
            if longest < 1e-6 and enough <= 1e-22:  # convergence is quadratic, so about 1e-12 is left
                break
