"""Continuous values, as they are."""

from dataclasses import dataclass

from cohortlock.core.data import Floats
from cohortlock.core.normalisation.base import Samplewise


@dataclass(frozen=True)
class AsMeasured(Samplewise):
    name = "none"
    scales = ("continuous",)

    def apply(self, values: Floats) -> Floats:
        return values

    def describe(self) -> str:
        return "none; the values are used as measured"
