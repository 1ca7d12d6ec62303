"""The numbers of the results table, with the tokens that stand for those that do not exist."""

import numpy as np

from cohortlock.metrics.calibration import recalibration
from cohortlock.metrics.decisions import threshold_metrics
from cohortlock.metrics.discrimination import auroc


def table_metrics(labels: np.ndarray, probability: np.ndarray) -> dict[str, np.ndarray]:
    """For B x n probabilities."""
    slope, intercept = recalibration(labels, probability)
    values = {"auroc": auroc(labels, probability), "calibration_slope": slope, "calibration_intercept": intercept}
    return values | threshold_metrics(labels, probability)


def with_tokens(values: dict[str, np.ndarray]) -> dict[str, float | str]:
    """The first of each batch as a float; `nonfinite` for a calibration without an estimate, else `undefined`."""
    return {
        name: float(value[0]) if np.isfinite(value[0]) else "nonfinite" if "calibration" in name else "undefined"
        for name, value in values.items()
    }
