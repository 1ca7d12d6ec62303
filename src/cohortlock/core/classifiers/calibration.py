"""Log odds for a linear score, from the separation that it can be expected to keep on new subjects."""

import numpy as np

from cohortlock.core.classifiers.base import Linear, Training
from cohortlock.core.data import Floats
from cohortlock.core.evidence import outcome_contrast, within_outcomes
from cohortlock.core.logistic import log_odds

DOUBT = 10  # a separation of this many times its own variance is halved
LEAST_SEPARATION = 1.3  # standard errors; with less, a score that happens to be right would count for nothing
WIDEST = 6  # the SD of the training log odds; more would only round probabilities to 0 and 1


def calibrated(slopes: Floats, training: Training) -> Linear:
    """As for two normal distributions d within-outcome SDs apart, whose log odds are d x the distance from halfway.

    The training separation is the centroids', not the slopes' own: evidence tells how much of that one is real.
    """
    labels = training.labels
    centroid_score = np.matvec(training.design, outcome_contrast(training.design, labels))
    gap = centroid_score.mean(axis=1, where=labels == 1) - centroid_score.mean(axis=1, where=labels == 0)
    within_sd = within_outcomes(centroid_score, labels).std(axis=1, ddof=min(2, labels.shape[1] - 1)) + 1e-12
    real = training.evidence * gap / within_sd
    variance = 1 / labels.sum(axis=1) + 1 / (1 - labels).sum(axis=1)  # of a separation
    separation = np.maximum(real**3 / (real**2 + (DOUBT * variance) ** 2), LEAST_SEPARATION * np.sqrt(variance))
    spread = centroid_score.std(axis=1) / within_sd  # of all subjects, in within-outcome SDs
    steepness = np.minimum(separation, WIDEST / np.maximum(spread, 1e-12)) * (spread > 0)
    score = np.matvec(training.design, slopes)
    factor = steepness * spread / np.maximum(score.std(axis=1), 1e-300)
    halfway = (0.5 - labels.mean(axis=1)) * real  # above the mean of all subjects
    intercept = log_odds(labels.mean(axis=1)) - factor * score.mean(axis=1) - steepness * halfway
    return Linear(slopes * factor[:, None], intercept)
