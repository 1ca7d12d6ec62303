"""Evidence: the share of the separation between outcomes that chance does not explain (Stein 1981)."""

import numpy as np

from cohortlock.core.data import Floats, Ints


def evidence(score: Floats, noise: Floats, weight: Floats, slope: Floats | float) -> Floats:
    """The real share of sum(weight x score), where each weight grows with its own score at this `slope`.

    All are F x k, and `noise` holds the scores' variances by chance. By Stein's lemma, chance adds noise x slope to
    each product. With the scores as their own weights, this is the James-Stein factor.
    """
    seen: Floats = (weight * score).sum(axis=1)
    by_chance: Floats = (noise * slope).sum(axis=1)
    return np.maximum(seen - by_chance, 0) / np.maximum(seen, 1e-300)


def unselected_evidence(design: Floats, labels: Ints) -> Floats:
    """For columns that were chosen without the labels."""
    contrast = outcome_contrast(design, labels)
    return evidence(contrast, design.var(axis=1, ddof=1), contrast, 1)


def outcome_contrast(design: Floats, labels: Ints) -> Floats:
    """F x k: the outcomes' mean difference x sqrt(n1 n0 / m)."""
    centred = labels - labels.mean(axis=1, keepdims=True)
    return np.asarray(np.vecmat(centred, design) / np.linalg.norm(centred, axis=1, keepdims=True))


def within_outcomes(score: Floats, labels: Ints) -> Floats:
    """F x m scores, less the mean of each subject's own outcome."""
    positive_mean = score.mean(axis=1, where=labels == 1, keepdims=True)
    negative_mean = score.mean(axis=1, where=labels == 0, keepdims=True)
    return np.asarray(score - np.where(labels == 1, positive_mean, negative_mean))
