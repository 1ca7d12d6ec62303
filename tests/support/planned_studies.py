"""External cohorts of the size that `plan` gives, judged by the real verdict."""

from statistics import NormalDist

import numpy as np

from cohortlock.core.planning import Assumptions, nested_correlation
from cohortlock.core.verdict import compare, verdict

PLANS = [  # A, C, prevalence, correlation (None: plan's own), power
    (0.5, 0.8, 0.5, None, 0.8),
    (0.6, 0.8, 0.22, None, 0.8),
    (0.7, 0.8, 0.3, None, 0.8),
    (0.7, 0.85, 0.5, 0.2, 0.9),
    (0.85, 0.95, 0.4, 0.7, 0.8),
    (0.55, 0.95, 0.5, None, 0.8),
]


def planned(baseline, area, prevalence, correlation, power, studies):
    """The subjects, and the share of such studies whose verdict is "improves"."""
    correlation = nested_correlation(baseline, area) if correlation is None else correlation
    assumed = Assumptions(baseline, area, prevalence, correlation)
    labels = assumed.labels(assumed.subjects_for_power(power))
    rng = np.random.default_rng(0)
    gaps = np.sqrt(2) * np.array([NormalDist().inv_cdf(each) for each in (area, baseline)])
    noise = rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], (studies, len(labels)))
    said = [verdict(compare(labels, *(own + labels[:, None] * gaps).T)) for own in noise]
    return len(labels), np.mean(["C improves" in text for text in said])
