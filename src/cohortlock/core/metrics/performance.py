"""Every reported metric of one view on one cohort, with its 95% interval."""

from dataclasses import dataclass

import numpy as np

from cohortlock.core.data import Floats, Ints
from cohortlock.core.folds import Folds, fold_groups
from cohortlock.core.metrics.calibration import brier, calibration_in_the_large
from cohortlock.core.metrics.contract import table_metrics, with_tokens
from cohortlock.core.metrics.curves import average_precision, wilson
from cohortlock.core.metrics.decisions import THRESHOLD, agreement_metrics, threshold_counts, threshold_metrics
from cohortlock.core.metrics.resampling import percentile_interval, subject_resamples
from cohortlock.core.metrics.score_intervals import observed_auroc
from cohortlock.core.pooling import fold_aurocs

MIN_DEFINED = 0.9  # an interval needs its metric to exist in this share of the resamples


@dataclass(frozen=True)
class Performance:
    """By the metrics' names in summary.json."""

    values: dict[str, float | str]
    intervals: dict[str, tuple[float, float] | None]


def all_metrics(labels: Ints, probability: Floats, threshold: float = THRESHOLD) -> dict[str, Floats]:
    """For rows of subjects."""
    return {
        **table_metrics(labels, probability),
        **threshold_metrics(labels, probability, threshold),
        **agreement_metrics(labels, probability, threshold),
        "pr_auc": average_precision(labels, probability),
        "brier": brier(labels, probability),
        "calibration_in_the_large": calibration_in_the_large(labels, probability),
    }


def performance(
    labels: Ints, probability: Floats, resamples: int, seed: int, threshold: float = THRESHOLD
) -> Performance:
    """Score intervals for the AUROC and the four proportions; for the rest, percentiles over resampled subjects."""
    rows = subject_resamples(labels, resamples, seed)
    intervals = {
        name: percentile_interval(values) if np.isfinite(values).mean() >= MIN_DEFINED else None
        for name, values in all_metrics(labels[rows], probability[rows], threshold).items()
    }
    area = observed_auroc(labels, probability)
    intervals["auroc"] = (area.low, area.high)
    for name, (right, among) in threshold_counts(labels, probability, threshold).items():
        intervals[name] = None
        if among:
            low, high = wilson(right, among)
            intervals[name] = (float(low), float(high))
    return Performance(
        with_tokens(all_metrics(labels[None], probability[None], threshold)) | {"threshold": threshold}, intervals
    )


def fold_means(probability: Floats, labels: Ints, folds: Folds) -> dict[str, float]:
    """Over the held-out folds of R x n probabilities. A fold with one kind of call has an MCC of 0."""
    dealt = folds.deal(labels)
    by_metric: dict[str, list[float]] = {}
    for group in fold_groups(dealt):
        observed = labels[group.held_out]
        predicted = probability[group.repeat[:, None], group.held_out]
        shares = threshold_metrics(observed, predicted)
        agreement = agreement_metrics(observed, predicted)
        metrics = {
            "PR-AUC": average_precision(observed, predicted),
            "balanced accuracy": agreement["balanced_accuracy"],
            "recall": shares["sensitivity"],
            "specificity": shares["specificity"],
            "MCC": np.nan_to_num(agreement["mcc"]),
        }
        for name, values in metrics.items():
            by_metric.setdefault(name, []).extend(values)
    means = {name: float(np.mean(values)) for name, values in by_metric.items()}
    areas = fold_aurocs(probability, labels, dealt, folds)
    return {"AUROC": float(areas.mean()), "AUROC SD": float(areas.std(ddof=1))} | means
