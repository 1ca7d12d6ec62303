"""How many external subjects it takes, if both models' scores are normal within each outcome."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from statistics import NormalDist

import numpy as np

from cohortlock.core.data import Ints
from cohortlock.core.metrics.score_intervals import Z95, Estimate, auroc_interval, difference

FEWEST = 10
MOST = 1_000_000
NORMAL = NormalDist()


@dataclass(frozen=True)
class Assumptions:
    baseline: float  # A's AUROC
    area: float  # C's
    prevalence: float
    correlation: float  # of their scores, within an outcome

    @cached_property
    def shared(self) -> tuple[float, float, float]:
        """The covariance of two pairs' wins when they share a subject: for A, for C, and between A and C."""
        return (
            _win_covariance(self.baseline, self.baseline, 1 / 2),
            _win_covariance(self.area, self.area, 1 / 2),
            _win_covariance(self.baseline, self.area, self.correlation / 2),
        )

    def labels(self, subjects: int) -> Ints:
        positives = min(max(round(subjects * self.prevalence), 2), subjects - 2)
        return (np.arange(subjects) < positives).astype(int)

    def standard_error(self, subjects: int) -> float:
        """Of C minus A (DeLong et al. 1988)."""
        of_baseline, of_area, between = self.shared
        return sqrt((of_baseline + of_area - 2 * between) / (subjects * self.labels(subjects).var()))

    def interval(self, subjects: int, gain: float) -> Estimate:
        """That which the verdict would use, on seeing this gain."""
        of_baseline, of_area, between = self.shared
        labels = self.labels(subjects)
        middle = (self.baseline + self.area) / 2
        area, baseline = (auroc_interval(min(max(middle + side * gain / 2, 0), 1), labels, 1) for side in (1, -1))
        return difference(area, baseline, between / sqrt(of_baseline * of_area) * (1 - 2 / subjects))

    def power(self, subjects: int) -> float:
        """The chance that the verdict says "improves": both of its intervals must exclude zero."""
        error = self.standard_error(subjects)
        least_gain = Z95 * error
        for _ in range(3):
            least_gain = max(Z95 * error, least_gain - self.interval(subjects, least_gain).low)
        return NORMAL.cdf((self.area - self.baseline - least_gain) / error)

    def subjects_for_power(self, power: float) -> int | None:
        return _fewest(lambda subjects: self.power(subjects) >= power)

    def subjects_for_width(self, width: float) -> int | None:
        def narrow_enough(subjects: int) -> bool:
            gain = self.interval(subjects, self.area - self.baseline)
            return gain.high - gain.low <= width

        return _fewest(narrow_enough)

    def subjects_for_area_width(self, width: float) -> int | None:
        def narrow_enough(subjects: int) -> bool:
            area = auroc_interval(self.area, self.labels(subjects), 1)
            return area.high - area.low <= width

        return _fewest(narrow_enough)


def nested_correlation(baseline: float, area: float) -> float:
    """If C adds to A, in the best way, something that is independent of it: the ratio of their separations."""
    return min(max(NORMAL.inv_cdf(baseline) / NORMAL.inv_cdf(area), 0), 0.99) if area > 0.5 else 0


def _win_covariance(one: float, other: float, correlation: float) -> float:
    """Between two events of these probabilities, which normal variables with this correlation decide."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(60)
    common = sqrt(abs(correlation)) * nodes
    given_common = [
        np.array([NORMAL.cdf((NORMAL.inv_cdf(chance) + x) / sqrt(1 - abs(correlation))) for x in sign * common])
        for chance, sign in ((one, 1), (other, np.sign(correlation)))
    ]
    return float(np.average(given_common[0] * given_common[1], weights=weights)) - one * other


def _fewest(is_enough: Callable[[int], bool]) -> int | None:
    """By doubling, then bisection. None if a million are too few."""
    too_few = FEWEST - 1
    enough = FEWEST
    while not is_enough(enough):
        too_few = enough
        enough *= 2
        if enough > MOST:
            return None
    while enough - too_few > 1:
        middle = (enough + too_few) // 2
        too_few, enough = (too_few, middle) if is_enough(middle) else (middle, enough)
    return enough
