"""From a classifier's score to log odds, never reversing the ranking."""

import numpy as np

from cohortlock.model.classifiers.ridge import Ridge

LINK = "an increasing logistic link fitted to its standardised training scores"


def increasing_link(score: np.ndarray, labels: np.ndarray, evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slope and intercept for F x m training scores. These flatter the classifier, hence the strong penalty."""
    centre, sd = score.mean(1), score.std(1)
    sd = np.where(sd > 1e-6, sd, np.inf)
    fitted = Ridge(C=0.5).fit(((score - centre[:, None]) / sd[:, None])[:, :, None], labels, evidence)
    slope = np.maximum(fitted["coefficients"][:, 0], 0.01) / sd
    return slope, fitted["intercept"] - slope * centre
