"""What follows from calling a sample positive when its probability is at least a threshold."""

import numpy as np

THRESHOLD = 0.5


def threshold_metrics(labels: np.ndarray, probability: np.ndarray) -> dict[str, np.ndarray]:
    """NaN where a denominator is zero."""
    called, positive = probability >= THRESHOLD, labels == 1
    tp, fp, fn, tn = ((c & p).sum(-1).astype(float) for c in (called, ~called) for p in (positive, ~positive))
    with np.errstate(invalid="ignore"):
        return {
            "sensitivity": tp / (tp + fn),
            "specificity": tn / (tn + fp),
            "ppv": tp / (tp + fp),
            "npv": tn / (tn + fn),
            "balanced_accuracy": (tp / (tp + fn) + tn / (tn + fp)) / 2,
            "mcc": (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)),
        }
