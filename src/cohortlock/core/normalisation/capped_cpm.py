"""Log counts per million of a library size that a few very abundant genes, such as globins, cannot move."""

from dataclasses import dataclass, field

import numpy as np

from cohortlock.core.data import Floats
from cohortlock.core.normalisation.base import Samplewise


@dataclass(frozen=True)
class CappedCpm(Samplewise):
    name = "capped_cpm"
    prior: float = field(default=1.0, metadata={"gt": 0})
    quantile: float = field(default=0.99, metadata={"gt": 0.5, "le": 1})

    def apply(self, values: Floats) -> Floats:
        library: Floats = self.library_reads(values).sum(axis=1, keepdims=True)
        per_million: Floats = values * (1e6 / library) + self.prior
        return np.log2(per_million, out=per_million)

    def library_reads(self, values: Floats) -> Floats:
        return values.clip(max=np.quantile(values, self.quantile, axis=1, keepdims=True).clip(min=1))

    def describe(self) -> str:
        return (
            f"log2(counts per million + {self.prior:g}), of each sample's own total after capping its counts at their "
            f"{self.quantile:g} quantile"
        )
