"""Metrics along every threshold: ROC and precision-recall, calibration bins, net benefit."""

import numpy as np

from cohortlock.metrics.discrimination import Z95, sorted_by_score, tie_bounds


def roc_points(labels: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """False and true positive rates, from (0, 0) to (1, 1)."""
    called = scores >= np.append(np.inf, np.unique(scores)[::-1])[:, None]
    return called[:, labels == 0].mean(1), called[:, labels == 1].mean(1)


def average_precision(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """PR-AUC: the mean, over positives, of the precision at each one's own score."""
    labels, scores = sorted_by_score(labels, -scores)
    last = tie_bounds(scores)[1]
    precision = np.take_along_axis(labels.cumsum(-1), last, -1) / (last + 1)
    return (precision * labels).sum(-1) / labels.sum(-1)


def wilson(successes: np.ndarray, total: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The 95% score interval of a proportion (Wilson 1927)."""
    centre = (successes + Z95**2 / 2) / (total + Z95**2)
    half = Z95 * np.sqrt(successes * (total - successes) / total + Z95**2 / 4) / (total + Z95**2)
    return np.clip(centre - half, 0, 1), np.clip(centre + half, 0, 1)


def calibration_bins(labels: np.ndarray, probability: np.ndarray, bins: int = 5) -> dict[str, np.ndarray]:
    """Quantile bins. Tied probabilities stay together, so there may be fewer."""
    edges = np.quantile(probability, np.linspace(0, 1, bins + 1)[1:-1])
    _, member, sizes = np.unique(np.searchsorted(edges, probability), return_inverse=True, return_counts=True)
    events = np.bincount(member, labels)
    low, high = wilson(events, sizes)
    predicted = np.bincount(member, probability) / sizes
    return {"subjects": sizes, "predicted": predicted, "observed": events / sizes, "low": low, "high": high}


def net_benefit(labels: np.ndarray, probability: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """True positives less false positives weighted by the threshold's odds, per subject (Vickers and Elkin 2006)."""
    called = probability >= thresholds[:, None]
    return (called * labels).mean(1) - (called * (1 - labels)).mean(1) * thresholds / (1 - thresholds)
