"""The area under the ROC curve, its standard error, and resamples for it."""

from statistics import NormalDist

import numpy as np

Z95 = NormalDist().inv_cdf(0.975)


def tie_bounds(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For sorted scores, the first and last position of each one's ties."""
    position = np.arange(ordered.shape[-1])
    starts = np.diff(ordered, axis=-1, prepend=-np.inf) != 0
    first = np.maximum.accumulate(np.where(starts, position, 0), axis=-1)
    ends = np.where(np.roll(starts, -1, axis=-1), position, position[-1])
    return first, np.minimum.accumulate(ends[..., ::-1], axis=-1)[..., ::-1]


def sorted_by_score(labels: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(scores, axis=-1)
    return np.take_along_axis(np.broadcast_to(labels, scores.shape), order, -1), np.take_along_axis(scores, order, -1)


def auroc(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The exact Mann-Whitney statistic, with ties counted as half. Never flipped."""
    labels, scores = sorted_by_score(labels, scores)
    positives, (first, last) = labels.sum(-1), tie_bounds(scores)
    wins = (labels * (first + last)).sum(-1) - positives * (positives - 1)
    return wins / (2 * positives * (labels.shape[-1] - positives))


def pair_wins(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Positives x negatives: 1 where the positive scores higher, a half for a tie."""
    return (np.sign(scores[labels == 1][:, None] - scores[labels == 0]) + 1) / 2


def delong(labels: np.ndarray, scores: np.ndarray, minus: np.ndarray | None = None) -> tuple[float, float]:
    """An AUROC, or its paired difference from that of `minus`, and the standard error (DeLong et al. 1988)."""
    wins = pair_wins(labels, scores) - (0 if minus is None else pair_wins(labels, minus))
    variance = wins.mean(1).var(ddof=1) / wins.shape[0] + wins.mean(0).var(ddof=1) / wins.shape[1]
    return float(wins.mean()), float(np.sqrt(variance))


def stratified_resamples(labels: np.ndarray, count: int, seed: int) -> np.ndarray:
    """count x n rows: each subject is replaced by one drawn from those with the same outcome."""
    uniform, rows = np.random.default_rng(seed).random((count, len(labels))), np.empty((count, len(labels)), int)
    for members in (np.flatnonzero(labels == 0), np.flatnonzero(labels == 1)):
        rows[:, members] = members[(uniform[:, members] * len(members)).astype(int)]
    return rows
