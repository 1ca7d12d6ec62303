"""Ridge logistic regression, penalised more where the evidence is weak."""

from dataclasses import dataclass, field

import numpy as np

from cohortlock.model.batch import State
from cohortlock.model.classifiers.base import Classifier
from cohortlock.model.logistic import fit_logistic, sigmoid


@dataclass(frozen=True)
class Ridge(Classifier):
    name = "ridge"
    C: float = field(default=3.0, metadata={"gt": 0, "le": 1e4})
    min_evidence: float = field(default=0.1, metadata={"gt": 0, "le": 1})

    def fit(self, design: np.ndarray, labels: np.ndarray, evidence: np.ndarray) -> State:
        _, m, k = design.shape
        variance = self.C * np.maximum(evidence, self.min_evidence)[:, None]
        # A wide design acts only through its m x m products, so any square root of them has the same fit.
        root = design if k <= 2 * m else np.linalg.cholesky(design @ design.mT + 1e-11 * np.eye(m))
        beta = fit_logistic(root, labels, penalty=1 / variance)
        if root is design:
            return {"coefficients": beta[:, :-1], "intercept": beta[:, -1]}
        residual = labels - sigmoid((root @ beta[:, :-1, None])[:, :, 0] + beta[:, -1:])
        return {"coefficients": variance * (residual[:, None] @ design)[:, 0], "intercept": beta[:, -1]}

    def describe(self) -> str:
        evidence = f" x max(evidence, {self.min_evidence:g})" * (self.min_evidence < 1)
        return f"ridge logistic regression with a free intercept and inverse penalty C = {self.C:g}{evidence}"
