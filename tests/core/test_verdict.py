"""The verdict, and the error rates of what it rests on."""

import re

import numpy as np
import pytest

from cohortlock.core.metrics.performance import performance
from cohortlock.core.metrics.score_intervals import Estimate, auroc_interval
from cohortlock.core.verdict import Comparison, compare, verdict

from honest_numbers import external_intervals, internal_estimates


@pytest.mark.parametrize(
    ("gain", "score_interval", "delong_interval", "lowest_c", "words"),
    [
        (0.2, (0.05, 0.35), (0.04, 0.3), 0.6, "C improves on the clinical model A in the external cohort.$"),
        (0.4, (0.1, 0.6), (0.1, 0.7), 0.4, "C improves.*not shown to be better than chance"),
        (0.2, (0.01, 0.39), (-0.01, 0.4), 0.6, "is inconclusive: C scores above"),
        (0.2, (-0.01, 0.39), (0.01, 0.4), 0.6, "is inconclusive: C scores above"),
        (0.0, (-0.1, 0.1), None, 0.6, "does not improve.*inconclusive"),
        (-0.1, (-0.3, 0.1), (-0.3, 0.1), 0.6, "does not improve.*inconclusive"),
        (-0.3, (-0.5, -0.1), (-0.5, -0.1), 0.6, "it is worse"),
    ],
)
def test_the_verdict_follows_the_numbers(gain, score_interval, delong_interval, lowest_c, words):
    delong = delong_interval and Estimate(gain, *delong_interval)
    comparison = Comparison(Estimate(0.7, lowest_c, 0.9), Estimate(gain, *score_interval), 0.1, delong)
    assert re.search(words, verdict(comparison))


def test_internal_estimates_and_external_intervals():
    """The short form of benchmarks/error_rates.py."""
    truth, headline, submitted, _ = np.mean([internal_estimates(seed, 0.25, 0.6) for seed in range(300)], axis=0)
    np.testing.assert_allclose(headline, truth, atol=0.02)
    np.testing.assert_allclose(submitted, truth, atol=0.07)
    for area in (0.7, 0.95):
        improves, *covered = np.mean([external_intervals(seed, area, area, 0.5) for seed in range(500)], axis=0)
        assert improves <= 0.035
        assert min(covered) >= 0.92


def test_score_intervals_solve_newcombes_equation():
    from scipy.optimize import brentq

    def excess(area, estimate=0.8, m=18, n=11):
        others = (m + n) / 2 - 1
        variance = area * (1 - area) / (m * n) * (1 + others * (1 - area) / (2 - area) + others * area / (1 + area))
        return abs(area - estimate) - 1.959963984540054 * np.sqrt(variance)

    y = np.repeat([1, 0], [18, 11])
    assert auroc_interval(0.8, y, 1) == pytest.approx((0.8, brentq(excess, 0.01, 0.8), brentq(excess, 0.8, 0.999)))
    same = compare(y, np.arange(29.0) % 7, np.arange(29.0) % 7)
    assert same.gain.low < 0 < same.gain.high
    assert same.delong is None
    assert performance(y, 0.2 + 0.6 * y, 50, 0).intervals["pr_auc"] is None
