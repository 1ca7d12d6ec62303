"""Ridge logistic regression (le Cessie and van Houwelingen 1992)."""

from dataclasses import dataclass, field

import numpy as np

from cohortlock.core.classifiers.base import Classifier, Linear, Training
from cohortlock.core.classifiers.calibration import calibrated
from cohortlock.core.data import Floats, Ints
from cohortlock.core.kernels.compiling import fast_path
from cohortlock.core.kernels.products import row_products
from cohortlock.core.logistic import fit_logistic, sigmoid

ROWS = 40  # beyond these the penalty grows with the rows, since calibration needs the score near the centroids'


def _by_products(design: Floats, labels: Ints, prior_variance: Floats) -> tuple[Floats, Floats]:
    """Equals `ridge_regression`. A wide design acts only through its m x m products, so any root of them will do."""
    if design.shape[2] <= 2 * design.shape[1] or design.shape[2] * ROWS <= design.shape[1] ** 2:
        beta = fit_logistic(design, labels, penalty=1 / prior_variance)
        return beta[:, :-1], beta[:, -1]
    root = np.linalg.cholesky(row_products(design) + 1e-11 * np.eye(design.shape[1])).astype(float)
    beta = fit_logistic(root, labels, penalty=1 / prior_variance)
    residual = labels - sigmoid(Linear(beta[:, :-1], beta[:, -1]).logit(root))
    return prior_variance * np.vecmat(residual, design), beta[:, -1]  # where the gradient is 0


@fast_path(_by_products)
def ridge_regression(design: Floats, labels: Ints, prior_variance: Floats) -> tuple[Floats, Floats]:
    """The slopes and intercept that minimise log loss + |slopes|^2 / (2 prior variance)."""
    axes = np.linalg.svd(design, full_matrices=False).Vh.astype(float)  # at most m, and the slopes lie among them
    beta = fit_logistic(design @ axes.mT, labels, penalty=1 / prior_variance)
    return np.vecmat(beta[:, :-1], axes), beta[:, -1]


@dataclass(frozen=True)
class Ridge(Classifier):
    name = "ridge"
    C: float = field(default=1.0, metadata={"gt": 0, "le": 1e4})
    min_evidence: float = field(default=1.0, metadata={"gt": 0, "le": 1})
    calibrate: bool = True

    def fit(self, training: Training) -> Linear:
        prior_variance = self.C * np.maximum(training.evidence, self.min_evidence)[:, None]
        prior_variance *= min(1, ROWS / training.labels.shape[1]) if self.calibrate else 1
        slopes, intercept = ridge_regression(training.design, training.labels, prior_variance)
        return calibrated(slopes, training) if self.calibrate else Linear(slopes, intercept)

    def describe(self) -> str:
        evidence = f" x max(evidence, {self.min_evidence:g})" if self.min_evidence < 1 else ""
        rescaled = f" x min(1, {ROWS} / rows), rescaled to the separation that the evidence supports" * self.calibrate
        return f"ridge logistic regression with a free intercept and inverse penalty C = {self.C:g}{evidence}{rescaled}"
