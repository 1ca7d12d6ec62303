"""Every reported metric with its 95% interval, and what a cohort of a given size can show."""

from statistics import NormalDist

import numpy as np

from cohortlock.metrics.calibration import brier, calibration_in_the_large
from cohortlock.metrics.contract import table_metrics, with_tokens
from cohortlock.metrics.curves import average_precision, wilson
from cohortlock.metrics.decisions import THRESHOLD
from cohortlock.metrics.discrimination import Z95
from cohortlock.metrics.score_intervals import observed_interval, percentile_interval

POWER_80 = Z95 + NormalDist().inv_cdf(0.8)
MIN_DEFINED = 0.9  # an interval needs its metric to exist in this share of the resamples


def all_metrics(labels: np.ndarray, probability: np.ndarray) -> dict[str, np.ndarray]:
    """For B x n probabilities."""
    return table_metrics(labels, probability) | {
        "pr_auc": average_precision(labels, probability),
        "brier": brier(labels, probability),
        "calibration_in_the_large": calibration_in_the_large(labels, probability),
    }


def evaluate(labels: np.ndarray, probability: np.ndarray) -> dict[str, float | str]:
    return with_tokens(all_metrics(labels, probability[None]))


def subject_resamples(labels: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Not stratified: a fixed prevalence would hide most of an intercept's uncertainty. Each has both outcomes."""
    rows = (np.random.default_rng(seed).random((count, len(labels))) * len(labels)).astype(int)
    return rows[np.ptp(labels[rows], axis=1) > 0]


def intervals(labels: np.ndarray, probability: np.ndarray, resamples: int, seed: int) -> dict[str, list[float] | None]:
    """Score intervals for the AUROC and the four proportions; for the rest, percentiles over resampled subjects."""
    rows = subject_resamples(labels, resamples, seed)
    found = {
        name: percentile_interval(values) if np.isfinite(values).mean() >= MIN_DEFINED else None
        for name, values in all_metrics(labels[rows], probability[rows]).items()
    }
    found["auroc"] = list(observed_interval(labels, probability))
    called, positive = probability >= THRESHOLD, labels == 1
    for name, among in {"sensitivity": positive, "specificity": ~positive, "ppv": called, "npv": ~called}.items():
        right = (called == positive)[among]
        found[name] = [float(edge) for edge in wilson(right.sum(), among.sum())] if among.any() else None
    return found


def chance_error(labels: np.ndarray) -> float:
    """The standard error of a useless model's AUROC."""
    positives, n = labels.sum(), len(labels)
    return float(np.sqrt((n + 1) / (12 * positives * (n - positives))))


def subjects_needed(n: int, standard_error: float, difference: float) -> int:
    """Subjects for 80% power to show `difference` at the 5% level, given the standard error seen with n."""
    return int(np.ceil(n * (POWER_80 * standard_error / difference) ** 2))
