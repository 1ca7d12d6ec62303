"""What a cohort of a given size can show."""

from math import ceil, sqrt
from statistics import NormalDist

from cohortlock.core.data import Ints
from cohortlock.core.metrics.score_intervals import Z95

POWER_80 = Z95 + NormalDist().inv_cdf(0.8)  # standard errors, for 80% power at the 5% level


def chance_auroc(labels: Ints) -> float:
    """What a useless model passes one time in forty."""
    positives = int(labels.sum())
    negatives = len(labels) - positives
    return 0.5 + Z95 * sqrt((len(labels) + 1) / (12 * positives * negatives))


def subjects_needed(subjects: int, standard_error: float, gain: float) -> int:
    """To show `gain`, given the standard error that was seen with this many subjects."""
    return ceil(subjects * (POWER_80 * standard_error / gain) ** 2)
