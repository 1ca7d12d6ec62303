"""Whether one view improves on another in an external cohort."""

from dataclasses import dataclass
from math import sqrt

from cohortlock.core.data import Floats, Ints
from cohortlock.core.metrics.discrimination import delong_variance, pair_wins
from cohortlock.core.metrics.score_intervals import Z95, Estimate, auroc_correlation, difference, observed_auroc


@dataclass(frozen=True)
class Comparison:
    area: Estimate
    gain: Estimate  # over the baseline's AUROC
    standard_error: float  # DeLong's, of the gain
    delong: Estimate | None  # his interval, if it has any width


def compare(labels: Ints, scores: Floats, baseline: Floats) -> Comparison:
    area = observed_auroc(labels, scores)
    gain = difference(area, observed_auroc(labels, baseline), auroc_correlation(labels, scores, baseline))
    error = sqrt(delong_variance(pair_wins(labels, scores) - pair_wins(labels, baseline)))
    delong = Estimate(gain.value, max(gain.value - Z95 * error, -1), min(gain.value + Z95 * error, 1))
    return Comparison(area, gain, error, delong if error > 1e-9 else None)


def direction(comparison: Comparison) -> int:
    """1 or -1 if both intervals of the gain exclude zero, and otherwise 0."""
    intervals = [comparison.gain, comparison.delong or comparison.gain]
    return all(interval.low > 0 for interval in intervals) - all(interval.high < 0 for interval in intervals)


def verdict(comparison: Comparison) -> str:
    """On C against A."""
    if direction(comparison) > 0:
        but = " But C itself is not shown to be better than chance, so the gap may only mean that A does badly."
        improves = "The combined model C improves on the clinical model A in the external cohort."
        return improves if comparison.area.low > 0.5 else improves + but
    if round(comparison.gain.value, 12) > 0:
        return "The result is inconclusive: C scores above A in the external cohort, but chance could explain the gap."
    ending = ": it is worse." if direction(comparison) else "; whether the two truly differ is inconclusive."
    return f"The combined model C does not improve on the clinical model A in the external cohort{ending}"
