"""Logged TPM, with each sample then standardised across its own genes."""

from dataclasses import dataclass, field, replace

import numpy as np

from cohortlock.core.data import Bools, Floats, Ints, Measurements
from cohortlock.core.normalisation.base import Grouping, Normalisation, Normaliser
from cohortlock.core.normalisation.standardised import Standardised


@dataclass(frozen=True, eq=False)
class Logged(Normaliser):
    uses_every_feature = True
    prior: float
    then: Normaliser

    def apply(self, values: Floats) -> Floats:
        return self.then.apply(np.log2(values + self.prior))

    def apply_without(self, values: Floats, absent: Bools) -> Floats:
        return self.then.apply_without(np.log2(values + self.prior), absent)


@dataclass(frozen=True)
class LogTpm(Normalisation):
    name = "log_tpm"
    scales = ("tpm",)
    prior: float = field(default=1.0, metadata={"gt": 0})
    min_features: int = field(default=500, metadata={"ge": 2})

    def fit(self, training: Measurements) -> Logged:
        return Logged(self.prior, Standardised(self.min_features).fit(self.logged(training)))

    def grouping(self, data: Measurements, pool: Ints) -> Grouping:
        return Standardised(self.min_features).grouping(self.logged(data), pool)

    def logged(self, data: Measurements) -> Measurements:
        return replace(data, values=np.log2(data.values + self.prior))

    def describe(self) -> str:
        return f"log2(TPM + {self.prior:g}); then, {Standardised(self.min_features).describe()}"
