"""One gain from several independent cohorts."""

from collections.abc import Sequence

import numpy as np

from cohortlock.core.data import Ints
from cohortlock.core.metrics.score_intervals import Z95, Estimate


def cohort_weights(labels: Sequence[Ints]) -> list[float]:
    """n1 n0 / n, to which an AUROC's precision is about proportional. No result enters it. They sum to 1."""
    sizes = np.array([each.sum() * (1 - each).sum() / len(each) for each in labels])
    return [float(size) for size in sizes / sizes.sum()]


def pooled(gains: Sequence[Estimate], weights: Sequence[float]) -> Estimate:
    """The weighted mean over these cohorts, with an interval from each one's own (Zou and Donner 2008)."""
    value, low, high = np.transpose(gains)
    mean = float(value @ np.array(weights))
    below = float(np.linalg.norm((value - low) * weights))
    above = float(np.linalg.norm((high - value) * weights))
    return Estimate(mean, mean - below, mean + above)


def disagreement(gains: Sequence[Estimate]) -> float:
    """The p-value of Cochran's (1954) Q, with standard errors from the intervals' widths."""
    from scipy.stats import chi2

    value, low, high = np.transpose(gains)
    precision = (2 * Z95 / (high - low)) ** 2
    q = precision @ (value - np.average(value, weights=precision)) ** 2
    return float(chi2.sf(q, len(gains) - 1))
