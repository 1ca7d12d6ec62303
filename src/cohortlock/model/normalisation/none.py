"""Continuous values, as they are."""

from dataclasses import dataclass

import numpy as np

from cohortlock.model.batch import Data, State
from cohortlock.model.normalisation.base import Normalisation


@dataclass(frozen=True)
class AsMeasured(Normalisation):
    name = "none"
    scales = ("continuous",)

    def apply(self, state: State, data: Data, pool: np.ndarray) -> np.ndarray:
        return data.values.take(pool, 1)

    def describe(self) -> str:
        return "none; the values are used as measured"
