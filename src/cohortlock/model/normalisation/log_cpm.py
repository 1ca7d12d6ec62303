"""Log counts per million."""

from dataclasses import dataclass, field

import numpy as np

from cohortlock.model.batch import Data, State
from cohortlock.model.normalisation.base import Normalisation


@dataclass(frozen=True)
class LogCpm(Normalisation):
    name = "log_cpm"
    prior: float = field(default=0.25, metadata={"gt": 0})

    def depth(self, state: State, data: Data) -> np.ndarray:
        return data.values.sum(1)

    def apply(self, state: State, data: Data, pool: np.ndarray) -> np.ndarray:
        scaled = data.values.T[pool] * (1e6 / self.depth(state, data))
        scaled += self.prior
        return np.log2(scaled, out=scaled).T

    def describe(self) -> str:
        return f"log2(counts per million + {self.prior:g}), from each sample's own total count"
