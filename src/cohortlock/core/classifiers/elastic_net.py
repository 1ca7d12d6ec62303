"""Logistic regression with the elastic net penalty (Zou and Hastie 2005), from scikit-learn."""

import warnings
from dataclasses import dataclass, field

import numpy as np

from cohortlock.core.classifiers.base import Classifier, Linear, Training
from cohortlock.core.logistic import log_odds


@dataclass(frozen=True)
class ElasticNet(Classifier):
    name = "elastic_net"
    stacked = False
    C: float = field(default=0.3, metadata={"gt": 0, "le": 1e4})
    l1_ratio: float = field(default=0.2, metadata={"gt": 0, "le": 1})

    def fit(self, training: Training) -> Linear:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        slopes = np.zeros(training.design[:, 0].shape)
        intercept = log_odds(training.labels.mean(axis=1))
        solver = LogisticRegression(C=self.C, l1_ratio=self.l1_ratio, solver="saga", max_iter=2000, random_state=0)
        for fit, design in enumerate(training.design):
            varies = np.ptp(design, axis=0) > 0
            if not varies.any():
                continue
            unit = np.sqrt(varies.sum())  # a mean variance of one, as the L1 penalty expects
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the passes are declared
                solver.fit(design[:, varies] * unit, training.labels[fit])
            if solver.coef_.any():  # otherwise it stops before it has the intercept
                slopes[fit, varies] = solver.coef_[0] * unit
                intercept[fit] = solver.intercept_[0]
        return Linear(slopes, intercept)

    def describe(self) -> str:
        return (
            f"elastic-net logistic regression (scikit-learn's SAGA, at most 2,000 passes, C = {self.C:g}, "
            f"L1 ratio {self.l1_ratio:g}, on columns with a mean variance of 1)"
        )
