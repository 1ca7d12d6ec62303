"""What follows from calling a subject positive when its probability is at least a threshold."""

import numpy as np

from cohortlock.core.data import Floats, Ints

THRESHOLD = 0.5


def threshold_counts(labels: Ints, probability: Floats, threshold: float = THRESHOLD) -> dict[str, tuple[Ints, Ints]]:
    """Each proportion's numerator and denominator."""
    called = probability >= threshold
    right = called == labels
    among = {"sensitivity": labels == 1, "specificity": labels == 0, "ppv": called, "npv": ~called}
    return {name: ((right & group).sum(axis=-1), group.sum(axis=-1)) for name, group in among.items()}


def threshold_metrics(labels: Ints, probability: Floats, threshold: float = THRESHOLD) -> dict[str, Floats]:
    """NaN where a denominator is zero."""
    counts = threshold_counts(labels, probability, threshold)
    return {name: right / np.where(among > 0, among, np.nan) for name, (right, among) in counts.items()}


def agreement_metrics(labels: Ints, probability: Floats, threshold: float = THRESHOLD) -> dict[str, Floats]:
    """Balanced accuracy, and Matthews' correlation, which is NaN if all calls are alike."""
    shares = threshold_metrics(labels, probability, threshold)
    informedness = shares["sensitivity"] + shares["specificity"] - 1
    markedness = shares["ppv"] + shares["npv"] - 1
    mcc = np.sign(informedness) * np.sqrt(np.abs(informedness * markedness))
    return {"balanced_accuracy": (informedness + 1) / 2, "mcc": mcc}
