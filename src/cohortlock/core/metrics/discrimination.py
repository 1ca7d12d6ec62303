"""The area under the ROC curve, and its standard error."""

import numpy as np
import pandas as pd

from cohortlock.core.data import Floats, Ints


def auroc(labels: Ints, scores: Floats) -> Floats:
    """The exact Mann-Whitney statistic, with ties counted as half. Never flipped."""
    ranks = pd.DataFrame(scores.reshape(-1, scores.shape[-1]).T).rank().to_numpy().T.reshape(scores.shape)
    positives = labels.sum(axis=-1)
    wins = (ranks * labels).sum(axis=-1) - positives * (positives + 1) / 2
    return np.asarray(wins / (positives * (labels.shape[-1] - positives)))


def pair_wins(labels: Ints, scores: Floats) -> Floats:
    """Positives x negatives: 1 for a win and a half for a tie. Their mean is the AUROC."""
    return np.asarray(np.heaviside(np.subtract.outer(scores[labels == 1], scores[labels == 0]), 0.5))


def delong_variance(wins: Floats) -> float:
    """Of the mean of pair wins, or of their difference between two models (DeLong et al. 1988)."""
    positives, negatives = wins.shape
    return float(wins.mean(axis=1).var(ddof=1) / positives + wins.mean(axis=0).var(ddof=1) / negatives)
