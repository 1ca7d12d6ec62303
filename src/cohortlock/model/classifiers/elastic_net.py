"""Logistic regression with the elastic net penalty (Zou and Hastie 2005), from scikit-learn."""

import warnings
from dataclasses import dataclass, field

import numpy as np

from cohortlock.model.batch import State
from cohortlock.model.classifiers.base import Classifier
from cohortlock.model.logistic import log_odds


@dataclass(frozen=True)
class ElasticNet(Classifier):
    name = "elastic_net"
    batched = False
    C: float = field(default=0.3, metadata={"gt": 0, "le": 1e4})
    l1_ratio: float = field(default=0.2, metadata={"gt": 0, "le": 1})

    def fit(self, design: np.ndarray, labels: np.ndarray, evidence: np.ndarray) -> State:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        coefficients, intercept = np.zeros(design[:, 0].shape), log_odds(labels.mean(1))
        learner = LogisticRegression(C=self.C, l1_ratio=self.l1_ratio, solver="saga", max_iter=2000, random_state=0)
        for i, (x, y) in enumerate(zip(design, labels, strict=True)):
            if (varies := np.ptp(x, axis=0) > 0).any():
                unit = np.sqrt(varies.sum())  # a mean variance of one, as the L1 penalty expects
                with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                    learner.fit(x[:, varies] * unit, y)
                if learner.coef_.any():  # otherwise the solver stops before it has found the intercept
                    coefficients[i, varies], intercept[i] = learner.coef_[0] * unit, learner.intercept_[0]
        return {"coefficients": coefficients, "intercept": intercept}

    def describe(self) -> str:
        return (
            f"elastic-net logistic regression (scikit-learn's SAGA, at most 2,000 passes, C = {self.C:g}, "
            f"L1 ratio {self.l1_ratio:g}, on columns with a mean variance of 1)"
        )
