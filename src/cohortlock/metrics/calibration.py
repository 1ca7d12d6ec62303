"""Logistic recalibration (Cox 1958), and the Brier score."""

import numpy as np

from cohortlock.model.logistic import fit_logistic, log_odds


def recalibration(labels: np.ndarray, probability: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slope and intercept of an unpenalised regression on the logit, for B x n probabilities.

    Both are NaN unless the two outcomes' logits overlap, since there is then no finite, unique estimate.
    """
    logit = log_odds(probability)
    lowest, highest = (
        [extreme(logit, axis=1, where=labels == label, initial=start) for label in (0, 1)]
        for extreme, start in ((np.min, np.inf), (np.max, -np.inf))
    )
    finite = (lowest[1] < highest[0]) & (lowest[0] < highest[1])
    slope, intercept = np.full((2, len(logit)), np.nan)
    if finite.any():
        centre, sd = logit[finite].mean(1), logit[finite].std(1)  # nearly constant logits are ill-conditioned
        standard = (logit[finite] - centre[:, None]) / sd[:, None]
        beta = fit_logistic(standard[:, :, None], np.broadcast_to(labels, logit.shape)[finite], penalty=0.0)
        slope[finite], intercept[finite] = beta[:, 0] / sd, beta[:, 1] - beta[:, 0] / sd * centre
    return slope, intercept


def calibration_in_the_large(labels: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """The intercept with the slope fixed at 1, for B x n probabilities."""
    no_columns = np.empty((*probability.shape, 0))
    return fit_logistic(no_columns, np.broadcast_to(labels, probability.shape), 0.0, log_odds(probability))[:, 0]


def brier(labels: np.ndarray, probability: np.ndarray) -> np.ndarray:
    return ((probability - labels) ** 2).mean(-1)
