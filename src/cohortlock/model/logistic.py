"""Logistic regression by Newton's method, for a stack of small problems at once."""

import numpy as np


def sigmoid(logit: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * logit)


def log_odds(probability: np.ndarray) -> np.ndarray:
    return np.log(probability) - np.log1p(-probability)


def fit_logistic(x: np.ndarray, y: np.ndarray, penalty: float, offset: np.ndarray | float = 0.0) -> np.ndarray:
    """Minimise log loss + penalty / 2 x |coefficients|^2. Returns F x (k + 1); the last is the free intercept."""
    fits, m, k = x.shape
    x = np.concatenate([x, np.ones((fits, m, 1))], axis=2)
    ridge, beta = np.append(np.full(k, penalty), 0.0), np.zeros((fits, k + 1))
    beta[:, -1] = log_odds(y.mean(1))
    logit = beta[:, -1:] + offset + np.zeros((fits, m))
    for _ in range(200):
        p = sigmoid(logit)
        weighted = x * np.sqrt(p * (1 - p) + 1e-14)[:, :, None]
        hessian = weighted.mT @ weighted
        hessian.reshape(fits, -1)[:, :: k + 2] += ridge
        step = np.linalg.solve(hessian, x.mT @ (y - p)[:, :, None] - (ridge * beta)[:, :, None])
        change, step, size = (x @ step)[:, :, 0], step[:, :, 0], np.ones((fits, 1))
        if np.abs(change).max() < 1e-6:  # convergence is quadratic, so after this step the error is about 1e-12
            return beta + step
        if np.abs(change).max() > 1:  # a shorter step than this always lowers the loss; halve long ones until they do
            loss = _logistic_loss(logit, y, beta, ridge)
            while (worse := _logistic_loss(logit + size * change, y, beta + size * step, ridge) > loss + 1e-9).any():
                size[worse] /= 2
        beta, logit = beta + size * step, logit + size * change
    return beta


def _logistic_loss(logit: np.ndarray, y: np.ndarray, beta: np.ndarray, ridge: np.ndarray) -> np.ndarray:
    return (np.logaddexp(0, logit) - y * logit).sum(1) + beta**2 @ ridge / 2
