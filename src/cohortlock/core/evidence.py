"""Evidence: the share of the separation between outcomes that chance does not explain (Stein 1981)."""

import numpy as np

from cohortlock.core.data import Floats, Ints


def evidence(score: Floats, noise: Floats, cut: Floats | float = 0.0) -> Floats:
    """Stein's (1981) share of real signal in F x k scores above `cut`, whose variances by chance are `noise`.

    With no cut, this is the James-Stein factor.
    """
    seen: Floats = (score * (score - cut)).sum(axis=1)
    by_chance: Floats = noise.sum(axis=1)
    return np.maximum(seen - by_chance, 0) / np.maximum(seen, 1e-300)


def unselected_evidence(design: Floats, labels: Ints) -> Floats:
    """For columns that were chosen without the labels."""
    centred = labels - labels.mean(axis=1, keepdims=True)
    contrast = np.vecmat(centred, design) / np.linalg.norm(centred, axis=1, keepdims=True)
    return evidence(contrast, design.var(axis=1, ddof=1))
