"""Log counts per million."""

from dataclasses import dataclass, field

import numpy as np

from cohortlock.core.data import Floats
from cohortlock.core.normalisation.base import Samplewise


@dataclass(frozen=True)
class LogCpm(Samplewise):
    name = "log_cpm"
    prior: float = field(default=0.25, metadata={"gt": 0})

    def apply(self, values: Floats) -> Floats:
        per_million: Floats = values * (1e6 / values.sum(axis=1, keepdims=True))
        per_million += self.prior
        return np.log2(per_million, out=per_million)

    def describe(self) -> str:
        return f"log2(counts per million + {self.prior:g}), from each sample's own total count"
