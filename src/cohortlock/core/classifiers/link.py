"""From a classifier's score to log odds, never reversing the ranking."""

import numpy as np

from cohortlock.core.classifiers.base import Linear, Training
from cohortlock.core.classifiers.ridge import Ridge
from cohortlock.core.data import Floats

LINK = "an increasing logistic link fitted to its standardised training scores"
LINK_RIDGE = Ridge(C=0.5, min_evidence=0.1, calibrate=False)


def increasing_link(score: Floats, training: Training) -> Linear:
    """For F x m training scores. These flatter the classifier, hence the strong penalty."""
    centre = score.mean(axis=1, keepdims=True)
    sd = score.std(axis=1, keepdims=True)
    sd = np.where(sd > 1e-6, sd, np.inf)
    standardised = (score - centre) / sd
    ridge = LINK_RIDGE.fit(Training(standardised[:, :, None], training.labels, training.evidence))
    slope = np.maximum(ridge.slopes, 0.01) / sd
    return Linear(slope, ridge.intercept - (slope * centre)[:, 0])
