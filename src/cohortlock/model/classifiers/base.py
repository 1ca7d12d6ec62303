"""What a classifier is."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cohortlock.model.batch import State, Step


@dataclass(frozen=True)
class Classifier(Step):
    def fit(self, design: np.ndarray, labels: np.ndarray, evidence: np.ndarray) -> State:
        """Learn from an F x m x k design. `evidence` (F, from 0 to 1) is how much of its signal looks real."""
        raise NotImplementedError

    def logit(self, state: State, design: np.ndarray) -> np.ndarray:
        """F x t log odds. By default, of a linear model."""
        return (design @ state["coefficients"][:, :, None])[:, :, 0] + state["intercept"][:, None]

    def parts(self, selection: Any) -> list[tuple[Any, "Classifier"]]:
        """The (selection, classifier) pairs whose log odds are averaged."""
        return [(selection, self)]
