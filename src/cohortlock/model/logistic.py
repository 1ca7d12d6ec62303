"""Logistic regression by Newton's method, for a stack of small problems."""

import numpy as np

from cohortlock.model.compiled import compiled, dense


def sigmoid(logit: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * logit)


def log_odds(probability: np.ndarray) -> np.ndarray:
    return np.log(probability) - np.log1p(-probability)


def fit_logistic(
    x: np.ndarray, y: np.ndarray, penalty: np.ndarray | float, offset: np.ndarray | float = 0.0
) -> np.ndarray:
    """Minimise log loss + penalty / 2 x |coefficients|^2. Returns F x (k + 1); the last is the free intercept."""
    fits, m, k = x.shape
    ridge, beta = np.zeros((fits, k + 1)), np.zeros((fits, k + 1))
    ridge[:, :k], beta[:, k] = np.reshape(penalty, (-1, 1)), log_odds(y.mean(1))
    logit = beta[:, k:] + offset + np.zeros((fits, m))
    _newton(dense(np.concatenate([x, np.ones((fits, m, 1))], axis=2)), dense(y), ridge, beta, dense(logit))
    return beta


@compiled
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total


@compiled
def _add_multiple(total: np.ndarray, times: float, vector: np.ndarray) -> None:
    for j in range(len(total)):
        total[j] += times * vector[j]


@compiled
def _newton(x: np.ndarray, y: np.ndarray, ridge: np.ndarray, beta: np.ndarray, logit: np.ndarray) -> None:
    """Each step solves (X'WX + ridge) step = gradient by conjugate gradients, more exactly as the gradient falls."""
    fits, m, k = x.shape
    weight, change, residual, step, direction, bent = (
        np.zeros(m),
        np.zeros(m),
        np.zeros(k),
        np.zeros(k),
        np.zeros(k),
        np.zeros(k),
    )
    for f in range(fits):
        for _ in range(500):
            for j in range(k):
                residual[j], step[j], direction[j] = -ridge[f, j] * beta[f, j], 0.0, 0.0
            for i in range(m):
                p = 1 / (1 + np.exp(-logit[f, i]))
                weight[i] = p * (1 - p) + 1e-14
                _add_multiple(residual, y[f, i] - p, x[f, i])
            size = before = _dot(residual, residual)
            enough = max(size * min(1e-2, size), 1e-24)
            for _ in range(3 * k + 5):
                if size <= enough:
                    break
                for j in range(k):
                    direction[j] = residual[j] + size / before * direction[j]
                    bent[j] = ridge[f, j] * direction[j]
                for i in range(m):
                    _add_multiple(bent, weight[i] * _dot(x[f, i], direction), x[f, i])
                length = size / _dot(direction, bent)
                _add_multiple(step, length, direction)
                _add_multiple(residual, -length, bent)
                before, size = size, _dot(residual, residual)
            longest = 0.0
            for i in range(m):
                change[i] = _dot(x[f, i], step)
                longest = max(longest, abs(change[i]))
            # This much of a long step always lowers a logistic loss (Sun and Tran-Dinh 2019).
            length = 1.0 if longest < 1 else np.log1p(longest) / longest
            _add_multiple(beta[f], length, step)
            _add_multiple(logit[f], length, change)
            if longest < 1e-6 and enough <= 1e-22:  # convergence is quadratic, so about 1e-12 is left
                break
