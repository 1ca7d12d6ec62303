"""Logistic regression with the elastic net penalty (Zou and Hastie 2005), from scikit-learn."""

import warnings
from dataclasses import dataclass, field

import numpy as np

from cohortlock.core.classifiers.base import Classifier, Linear, Training
from cohortlock.core.data import Floats, Ints
from cohortlock.core.logistic import log_odds


@dataclass(frozen=True)
class ElasticNet(Classifier):
    name = "elastic_net"
    stacked = False
    C: float = field(default=0.3, metadata={"gt": 0, "le": 1e4})
    l1_ratio: float = field(default=0.2, metadata={"gt": 0, "le": 1})

    def fit(self, training: Training) -> Linear:
        slopes = np.zeros(training.design[:, 0].shape)
        intercept = log_odds(training.labels.mean(axis=1))
        for fit, design in enumerate(training.design):
            varies = np.ptp(design, axis=0) > 0
            if not varies.any():
                continue
            unit = np.sqrt(varies.sum())  # a mean variance of one, as the L1 penalty expects
            own_slopes, own_intercept = self.solve(design[:, varies] * unit, training.labels[fit])
            if own_slopes.any():  # otherwise SAGA stops before it has the intercept
                slopes[fit, varies] = own_slopes * unit
                intercept[fit] = own_intercept
        return Linear(slopes, intercept)

    def solve(self, x: Floats, labels: Ints) -> tuple[Floats, float]:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        solver = LogisticRegression(C=self.C, l1_ratio=self.l1_ratio, solver="saga", max_iter=2000, random_state=0)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the passes are declared
            solver.fit(x, labels)
        return solver.coef_[0], solver.intercept_[0]

    def describe(self) -> str:
        return (
            f"elastic-net logistic regression (scikit-learn's SAGA, at most 2,000 passes, C = {self.C:g}, "
            f"L1 ratio {self.l1_ratio:g}, on columns with a mean variance of 1)"
        )
