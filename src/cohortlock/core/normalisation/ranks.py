"""Within-sample ranks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohortlock.core.data import Floats
from cohortlock.core.normalisation.base import Samplewise


@dataclass(frozen=True)
class Ranks(Samplewise):
    name = "ranks"
    scales = ("counts", "tpm", "intensity", "continuous")
    scale_free = True
    uses_every_feature = True

    def apply(self, values: Floats) -> Floats:
        return np.array(pd.DataFrame(values.T).rank(pct=True)).T

    def describe(self) -> str:
        return "each value's rank within its own sample, as a share of the features measured (ties averaged)"
