"""95% intervals for an AUROC and for the difference of two, which keep their width and bounds on a small cohort."""

from math import sqrt
from typing import NamedTuple, TypeVar

from cohortlock.core.data import Floats, Ints
from cohortlock.core.metrics.discrimination import delong_variance, pair_wins

Area = TypeVar("Area", float, Floats)
Z95 = 1.9599639845400536
CROSS_VALIDATED = 1.5  # the variance of a mean fold AUROC, as a multiple of a fixed model's on as many subjects


class Estimate(NamedTuple):
    value: float
    low: float  # of its 95% interval
    high: float


def model_variance(area: Area, labels: Ints) -> Area:
    """Of an AUROC that truly is `area` (Hanley and McNeil 1982; Newcombe 2006)."""
    shared_subject = (1 - area) / (2 - area) + area / (1 + area)
    pairs = int(labels.sum() * (1 - labels).sum())
    return area * (1 - area) * (1 + (len(labels) / 2 - 1) * shared_subject) / pairs


def auroc_interval(area: float, labels: Ints, inflation: float) -> Estimate:
    """The true values that lie within 1.96 of their own standard errors of `area` (Newcombe 2006), by bisection."""
    edges = [area, area]
    for side, bound in enumerate((0, 1)):
        for halving in range(1, 50):
            further = edges[side] + (bound - area) / 2**halving
            if (further - area) ** 2 <= Z95**2 * inflation * model_variance(further, labels):
                edges[side] = further
    return Estimate(area, *edges)


def observed_auroc(labels: Ints, scores: Floats) -> Estimate:
    """Its interval is widened where DeLong's variance exceeds the model's."""
    wins = pair_wins(labels, scores)
    area = float(wins.mean())
    inflation = delong_variance(wins) / model_variance(area, labels) if 0 < area < 1 else 1
    return auroc_interval(area, labels, max(1, inflation))


def auroc_correlation(labels: Ints, scores: Floats, other: Floats) -> float:
    """Between two AUROCs on the same subjects, from DeLong's variances. It is shrunk so that it is never 1."""
    variance = delong_variance(pair_wins(labels, scores))
    other_variance = delong_variance(pair_wins(labels, other))
    covariance = (variance + other_variance - delong_variance(pair_wins(labels, scores) - pair_wins(labels, other))) / 2
    return covariance / sqrt(variance * other_variance) * (1 - 2 / len(labels)) if variance * other_variance else 0


def difference(area: Estimate, baseline: Estimate, correlation: float) -> Estimate:
    """Its interval is from each AUROC's own (Zou and Donner 2008)."""

    def combined(one: float, other: float) -> float:
        return sqrt(one**2 + other**2 - 2 * correlation * one * other)

    gain = area.value - baseline.value
    below = combined(area.value - area.low, baseline.high - baseline.value)
    above = combined(area.high - area.value, baseline.value - baseline.low)
    return Estimate(gain, gain - below, gain + above)
