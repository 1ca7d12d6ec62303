"""Classifiers from other libraries, which have no batched form."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cohortlock.model.batch import State
from cohortlock.model.classifiers.base import Classifier
from cohortlock.model.logistic import log_odds


@dataclass(frozen=True)
class OneByOne(Classifier):
    """Each fit gets its varying columns only, so that padding cannot steer a random choice of columns."""

    batched = False

    def fit_one(self, x: np.ndarray, y: np.ndarray) -> Any:
        raise NotImplementedError

    def logit_one(self, learned: Any, x: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def fit(self, design: np.ndarray, labels: np.ndarray, evidence: np.ndarray) -> State:
        varies = design.max(1) > design.min(1)
        learned = [self.fit_one(x, y) if x.size else None for x, y in zip(varying(design, varies), labels, strict=True)]
        return {"varies": varies, "learned": learned, "prior": log_odds(labels.mean(1))}

    def logit(self, state: State, design: np.ndarray) -> np.ndarray:
        each = zip(varying(design, state["varies"]), state["learned"], state["prior"], strict=True)
        return np.array([self.logit_one(one, x) if x.size else np.full(len(x), prior) for x, one, prior in each])


def varying(design: np.ndarray, varies: np.ndarray) -> list[np.ndarray]:
    """Single precision, as trees use it, hides the last bits that depend on the order of summation."""
    return [x[:, keep].astype(np.float32).astype(float) for x, keep in zip(design, varies, strict=True)]
