"""Logistic recalibration (Cox 1958), and the Brier score."""

import numpy as np

from cohortlock.core.data import Floats, Ints
from cohortlock.core.logistic import fit_logistic, log_odds


def recalibration(labels: Ints, probability: Floats) -> tuple[Floats, Floats]:
    """Cox's (1958) slope and intercept, for rows of subjects. Both are NaN unless the outcomes' logits overlap."""
    logit = log_odds(probability)
    positive = np.where(labels == 1, logit, np.nan)
    negative = np.where(labels == 0, logit, np.nan)
    overlap = (np.nanmin(positive, 1) < np.nanmax(negative, 1)) & (np.nanmin(negative, 1) < np.nanmax(positive, 1))
    centre = logit.mean(axis=1)
    sd = np.where(overlap, logit.std(axis=1), np.nan)  # nearly constant logits are ill-conditioned unless scaled
    standardised = (logit - centre[:, None]) / sd[:, None]
    beta = np.full((len(logit), 2), np.nan)
    beta[overlap] = fit_logistic(standardised[overlap, :, None], labels[overlap], penalty=0.0)
    slope = beta[:, 0] / sd
    return slope, beta[:, 1] - slope * centre


def calibration_in_the_large(labels: Ints, probability: Floats) -> Floats:
    """The intercept with the slope fixed at 1, for rows of subjects."""
    no_inputs = np.empty((*probability.shape, 0))
    return fit_logistic(no_inputs, labels, penalty=0.0, offset=log_odds(probability))[:, 0]


def brier(labels: Ints, probability: Floats) -> Floats:
    return np.asarray(((probability - labels) ** 2).mean(axis=-1))
