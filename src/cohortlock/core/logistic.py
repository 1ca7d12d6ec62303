"""Logistic regression, for a stack of small problems."""

import numpy as np

from cohortlock.core.data import Floats, Ints
from cohortlock.core.kernels import newton as kernel
from cohortlock.core.kernels.compiling import fast_path


def sigmoid(logit: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * logit)


def log_odds(probability: Floats) -> Floats:
    return np.log(probability) - np.log1p(-probability)


@fast_path(kernel.fit_logistic)
def fit_logistic(x: Floats, labels: Ints, penalty: Floats | float, offset: Floats | float = 0.0) -> Floats:
    """Minimises log loss + penalty |slopes|^2 / 2 for F x m x k inputs. Returns the slopes, then a free intercept.

    By Newton's method. Long steps are damped, so the loss falls (Sun and Tran-Dinh 2019).
    """
    design = np.concatenate([x, np.ones((*labels.shape, 1))], axis=2)
    is_slope = np.arange(design.shape[2]) < x.shape[2]
    beta = np.where(is_slope, 0, log_odds(labels.mean(axis=1, keepdims=True)))
    penalty = penalty * is_slope * np.ones_like(beta)
    for _ in range(500):
        fitted = sigmoid(np.matvec(design, beta) + offset)
        gradient = np.vecmat(labels - fitted, design) - penalty * beta
        information = design.mT @ (design * (fitted * (1 - fitted))[:, :, None])
        hessian = information + penalty[:, None] * np.eye(design.shape[2])
        step = np.linalg.solve(hessian, gradient[:, :, None])[:, :, 0]
        longest = np.abs(np.matvec(design, step)).max(axis=1, keepdims=True)
        beta = beta + step * np.where(longest < 1, 1, np.log1p(longest) / np.maximum(longest, 1))
        if np.all(longest < 1e-9):
            break
    return beta
