"""Log counts per million."""

from dataclasses import dataclass, field

import numpy as np

from cohortlock.model.batch import Data, State
from cohortlock.model.normalisation.base import Normalisation


@dataclass(frozen=True)
class LogCpm(Normalisation):
    name = "log_cpm"
    prior: float = field(default=0.25, metadata={"gt": 0})

    def apply(self, state: State, data: Data, pool: np.ndarray) -> np.ndarray:
        scaled = data.values.take(pool, 1)
        scaled *= 1e6 / data.values.sum(1, keepdims=True)
        scaled += self.prior
        return np.log2(scaled, out=scaled)

    def describe(self) -> str:
        return f"log2(counts per million + {self.prior:g}), from each sample's own total count"
