"""What `OmicsClassifier` needs to fit among scikit-learn's tools: their classifiers, and nested parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from sklearn.base import clone

from cohortlock.core.classifiers.base import Classifier, Learner, Linear, Training
from cohortlock.core.classifiers.link import increasing_link
from cohortlock.core.data import Bools, Floats
from cohortlock.core.logistic import log_odds
from cohortlock.core.model import as_reported
from cohortlock.core.registry import STEPS
from cohortlock.core.scaling import Scaling
from cohortlock.core.screen import Filter

NESTED = (*STEPS, "filter", "scaling")


@dataclass(frozen=True, eq=False)
class Estimators(Learner):
    varies: Bools  # F x k
    fitted: list[Any]  # None where nothing varies
    link: Linear  # from their scores to log odds

    def logit(self, design: Floats) -> Floats:
        return self.link.logit(_scores(self.fitted, design, self.varies)[:, :, None])


@dataclass(frozen=True)
class ScikitLearn(Classifier):
    """Any of its classifiers, on the selected features scaled to a mean variance of 1. No config can name this."""

    name = "scikit-learn"
    stacked = False
    estimator: Any

    def fit(self, training: Training) -> Estimators:
        varies = np.ptp(training.design, axis=1) > 0
        fitted = [
            clone(self.estimator).fit(_inputs(design, own), labels) if own.any() else None
            for design, own, labels in zip(training.design, varies, training.labels, strict=True)
        ]
        if not hasattr(self.estimator, "predict_proba"):
            return Estimators(varies, fitted, increasing_link(_scores(fitted, training.design, varies), training))
        prior = log_odds(training.labels.mean(axis=1))
        return Estimators(varies, fitted, Linear(np.ones((len(fitted), 1)), prior * ~varies.any(axis=1)))

    def describe(self) -> str:
        return repr(self.estimator)


def _inputs(design: Floats, varies: Bools) -> Floats:
    return np.asarray(design[:, varies] * np.sqrt(varies.sum()))


def _scores(fitted: list[Any], design: Floats, varies: Bools) -> Floats:
    scores = np.zeros(design.shape[:2])
    for fit, estimator in enumerate(fitted):
        if hasattr(estimator, "predict_proba"):
            scores[fit] = log_odds(as_reported(estimator.predict_proba(_inputs(design[fit], varies[fit]))[:, 1]))
        elif estimator is not None:
            scores[fit] = getattr(estimator, "decision_function", estimator.predict)(_inputs(design[fit], varies[fit]))
    return scores


def as_settings(choice: object) -> dict[str, object]:
    """A step's name or mapping, as a new mapping."""
    return dict(choice) if isinstance(choice, Mapping) else {} if choice is None else {"name": choice}


def every_setting(group: str, choice: object) -> dict[str, object]:
    """Those of a step that is given by name or as a mapping, defaults included."""
    given = as_settings(choice)
    kinds: dict[object, Any] = {kind.name: kind for kind in STEPS.get(group, [])}
    kind: Any = {"filter": Filter, "scaling": Scaling}.get(group) or kinds.get(str(given.pop("name", "")))
    defaults = {field.name: field.default for field in fields(kind)} if kind else {}
    return {name: value for name, value in defaults.items() if isinstance(value, int | float | str)} | given
