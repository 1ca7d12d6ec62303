"""The numbers of the benchmark's results table, with the tokens that stand for those that do not exist."""

import numpy as np

from cohortlock.core.data import Floats, Ints
from cohortlock.core.metrics.calibration import recalibration
from cohortlock.core.metrics.decisions import threshold_metrics
from cohortlock.core.metrics.discrimination import auroc


def table_metrics(labels: Ints, probability: Floats) -> dict[str, Floats]:
    """For rows of subjects, in the order of the results table."""
    slope, intercept = recalibration(labels, probability)
    metrics = {"auroc": auroc(labels, probability), "calibration_slope": slope, "calibration_intercept": intercept}
    return metrics | threshold_metrics(labels, probability)


def with_tokens(metrics: dict[str, Floats]) -> dict[str, float | str]:
    """The first row's, with a word for each that has no estimate."""
    token = {name: "nonfinite" if "calibration" in name else "undefined" for name in metrics}
    return {name: float(values[0]) if np.isfinite(values[0]) else token[name] for name, values in metrics.items()}
