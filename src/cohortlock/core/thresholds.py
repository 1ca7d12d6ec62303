"""The probability from which a subject is called positive: a number, or one that a rule sets in development."""

import re

import numpy as np

from cohortlock.core.data import Floats, Ints
from cohortlock.core.views import Predictions
from cohortlock.errors import CohortlockError

Threshold = float | str  # a number, or a rule such as "90% sensitivity"
RULE = re.compile(r"(?=.*?(?P<aim>sensitivity|specificity))\D*?(?P<level>\d*\.?\d+)\D*")


def thresholds_of(threshold: Threshold, out_of_fold: Predictions) -> dict[str, float]:
    """By view. A rule gives each its own."""
    views = out_of_fold.by_view.items()
    return {view.letter: _set_by(threshold, out_of_fold.labels, probability) for view, probability in views}


def threshold_text(threshold: Threshold) -> str:
    if isinstance(threshold, float):
        return f"a probability of {threshold:.2f} or more, fixed in advance"
    aim, level = rule_of(threshold)
    return f"each model's own threshold, set for a {aim} of {100 * level:g}% on its out-of-fold predictions"


def require_threshold(threshold: Threshold) -> None:
    if not 0 < (threshold if isinstance(threshold, float) else rule_of(threshold)[1] - 1e-9) < 1:
        raise _wrong(threshold)


def rule_of(text: str) -> tuple[str, float]:
    rule = RULE.fullmatch(text.lower())
    if rule is None:
        raise _wrong(text)
    level = float(rule["level"])
    return rule["aim"], level / 100 if level > 1 or "%" in text else level


def _wrong(threshold: Threshold) -> CohortlockError:
    return CohortlockError(
        f"protocol.threshold is a number between 0 and 1, or a rule such as 90%sensitivity or 80%specificity, "
        f"not {threshold!r}."
    )


def _set_by(threshold: Threshold, labels: Ints, probability: Floats) -> float:
    """The strictest that reaches a sensitivity, or the mildest that reaches a specificity; halfway between subjects."""
    if isinstance(threshold, float):
        return threshold
    aim, level = rule_of(threshold)
    distinct = np.concatenate([[0], np.unique(probability), [1]])
    cuts = (distinct[1:] + distinct[:-1]) / 2
    called = probability >= cuts[:, None]
    if aim == "sensitivity":
        return float(cuts[called[:, labels == 1].mean(axis=1) >= level - 1e-9].max())
    return float(cuts[(~called[:, labels == 0]).mean(axis=1) >= level - 1e-9].min())
