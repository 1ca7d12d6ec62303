"""Metrics along every threshold: ROC and precision-recall, calibration bins, net benefit."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from cohortlock.core.data import Floats, Ints
from cohortlock.core.metrics.score_intervals import Z95

BINS = 5


def roc_points(labels: Ints, scores: Floats) -> tuple[Floats, Floats]:
    """False and true positive rates, from (0, 0) to (1, 1)."""
    thresholds = np.append(np.inf, np.unique(scores)[::-1])
    called = scores >= thresholds[:, None]
    return called[:, labels == 0].mean(axis=1), called[:, labels == 1].mean(axis=1)


def average_precision(labels: Ints, scores: Floats) -> Floats:
    """PR-AUC, for rows of subjects: the mean, over positives, of the precision at each one's own score."""
    by_subject = pd.DataFrame(scores.T)
    called = by_subject.rank(method="max", ascending=False)
    called_right = by_subject.where(labels.T == 1).rank(method="max", ascending=False)
    return np.asarray((called_right / called).mean())


def wilson(successes: Floats | Ints, total: Ints) -> tuple[Floats, Floats]:
    """The 95% score interval of a proportion (Wilson 1927)."""
    centre = (successes + Z95**2 / 2) / (total + Z95**2)
    half_width = Z95 * np.sqrt(successes * (total - successes) / total + Z95**2 / 4) / (total + Z95**2)
    return np.clip(centre - half_width, 0, 1), np.clip(centre + half_width, 0, 1)


class CalibrationBins(NamedTuple):
    subjects: Ints
    predicted: Floats
    observed: Floats
    low: Floats
    high: Floats


def calibration_bins(labels: Ints, probability: Floats) -> CalibrationBins:
    """Quantile bins. Tied probabilities stay together, so there may be fewer."""
    edges = np.quantile(probability, np.linspace(0, 1, BINS + 1)[1:-1])
    _, member, sizes = np.unique(np.searchsorted(edges, probability), return_inverse=True, return_counts=True)
    events = np.bincount(member, labels)
    return CalibrationBins(sizes, np.bincount(member, probability) / sizes, events / sizes, *wilson(events, sizes))


def net_benefit(labels: Ints, probability: Floats, thresholds: Floats) -> Floats:
    """True positives less false positives weighted by the threshold's odds, per subject (Vickers and Elkin 2006)."""
    called = probability >= thresholds[:, None]
    true_positives: Floats = (called * labels).mean(axis=1)
    false_positives: Floats = (called * (1 - labels)).mean(axis=1)
    return true_positives - false_positives * thresholds / (1 - thresholds)
