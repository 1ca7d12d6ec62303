"""95% intervals for an AUROC and for the difference of two, which keep their width and bounds on a small cohort."""

import numpy as np

from cohortlock.metrics.discrimination import Z95, auroc, delong, stratified_resamples

CROSS_VALIDATED = 1.5  # the variance of a mean fold AUROC, as a multiple of a fixed model's on as many subjects
NO_WIDTH = 1e-9


def model_variance(area: float, labels: np.ndarray) -> float:
    """Of an estimate whose true value is `area`: Hanley and McNeil's (1982), as modified by Newcombe (2006)."""
    pairs = labels.sum() * (1 - labels).sum()
    others_per_outcome = len(labels) / 2 - 1
    shared_subject = (1 - area) / (2 - area) + area / (1 + area)
    return float(area * (1 - area) * (1 + others_per_outcome * shared_subject) / pairs)


def auroc_interval(estimate: float, labels: np.ndarray, inflation: float = 1.0) -> tuple[float, float]:
    """The true values that lie within 1.96 of their own standard errors of the estimate (Newcombe 2006)."""

    def edge(outside: float) -> float:
        inside = estimate
        for _ in range(50):
            middle = (inside + outside) / 2
            if (middle - estimate) ** 2 <= Z95**2 * inflation * model_variance(middle, labels):
                inside = middle
            else:
                outside = middle
        return inside

    return edge(0.0), edge(1.0)


def observed_interval(labels: np.ndarray, scores: np.ndarray) -> tuple[float, float]:
    """Widened where DeLong's variance shows more spread than the model allows."""
    area, error = delong(labels, scores)
    inflation = max(1.0, error**2 / model_variance(area, labels)) if 0 < area < 1 else 1.0
    return auroc_interval(area, labels, inflation)


def auroc_correlation(labels: np.ndarray, scores: np.ndarray, other: np.ndarray) -> float:
    """Between two estimates on the same subjects, from DeLong's variances. It is shrunk so that it is never 1."""
    error = delong(labels, scores)[1]
    other_error = delong(labels, other)[1]
    if error * other_error == 0:
        return 0.0
    covariance = (error**2 + other_error**2 - delong(labels, scores, other)[1] ** 2) / 2
    return covariance / (error * other_error) * (1 - 2 / len(labels))


def difference_interval(
    area: float,
    interval: tuple[float, float],
    baseline: float,
    baseline_interval: tuple[float, float],
    correlation: float,
) -> list[float]:
    """For `area` minus `baseline`, from each one's own interval: the MOVER of Zou and Donner (2008)."""

    def combined(one: float, other: float) -> float:
        return float(np.sqrt(one**2 + other**2 - 2 * correlation * one * other))

    below = combined(area - interval[0], baseline_interval[1] - baseline)
    above = combined(interval[1] - area, baseline - baseline_interval[0])
    return [area - baseline - below, area - baseline + above]


def percentile_interval(resampled: np.ndarray) -> list[float] | None:
    """None if the resamples agree, since that shows only that the cohort is small."""
    low, high = np.nanquantile(resampled, [0.025, 0.975]).tolist()
    return [low, high] if high - low > NO_WIDTH else None


def auroc_difference(labels: np.ndarray, scores: np.ndarray, minus: np.ndarray, resamples: int, seed: int) -> dict:
    """The paired difference with its score interval, and DeLong's and a stratified bootstrap's where they exist."""
    difference, error = delong(labels, scores, minus)
    interval = difference_interval(
        float(auroc(labels, scores)),
        observed_interval(labels, scores),
        float(auroc(labels, minus)),
        observed_interval(labels, minus),
        auroc_correlation(labels, scores, minus),
    )
    wald = [max(difference - Z95 * error, -1.0), min(difference + Z95 * error, 1.0)]
    rows = stratified_resamples(labels, resamples, seed)
    return {
        "difference": difference,
        "standard_error": error,
        "interval": interval,
        "delong": wald if error > NO_WIDTH else None,
        "bootstrap": percentile_interval(auroc(labels, scores[rows]) - auroc(labels, minus[rows])),
    }
