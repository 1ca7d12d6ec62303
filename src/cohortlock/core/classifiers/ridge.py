"""Ridge logistic regression (le Cessie and van Houwelingen 1992), penalised more where the evidence is weak."""

from dataclasses import dataclass, field

import numpy as np

from cohortlock.core.classifiers.base import Classifier, Linear, Training
from cohortlock.core.logistic import fit_logistic, sigmoid


@dataclass(frozen=True)
class Ridge(Classifier):
    name = "ridge"
    C: float = field(default=3.0, metadata={"gt": 0, "le": 1e4})
    min_evidence: float = field(default=0.1, metadata={"gt": 0, "le": 1})

    def fit(self, training: Training) -> Linear:
        """Minimises log loss + |slopes|^2 / (2 C max(evidence, min_evidence))."""
        design = training.design
        prior_variance = self.C * np.maximum(training.evidence, self.min_evidence)[:, None]
        if design.shape[2] <= 2 * design.shape[1]:
            beta = fit_logistic(design, training.labels, penalty=1 / prior_variance)
            return Linear(beta[:, :-1], beta[:, -1])
        # A wide design acts only through its m x m products, so any square root of them has the same fit.
        root = np.linalg.cholesky(design @ design.mT + 1e-11 * np.eye(design.shape[1])).astype(float)
        beta = fit_logistic(root, training.labels, penalty=1 / prior_variance)
        residual = training.labels - sigmoid(Linear(beta[:, :-1], beta[:, -1]).logit(root))
        return Linear(prior_variance * np.vecmat(residual, design), beta[:, -1])  # where the gradient is 0

    def describe(self) -> str:
        evidence = f" x max(evidence, {self.min_evidence:g})" if self.min_evidence < 1 else ""
        return f"ridge logistic regression with a free intercept and inverse penalty C = {self.C:g}{evidence}"
