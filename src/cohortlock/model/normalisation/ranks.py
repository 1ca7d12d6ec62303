"""Within-sample ranks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohortlock.model.batch import Data, State
from cohortlock.model.normalisation.base import Normalisation


@dataclass(frozen=True)
class Ranks(Normalisation):
    name = "ranks"
    scales = ("counts", "continuous")
    scale_free = True

    def apply(self, state: State, data: Data, pool: np.ndarray) -> np.ndarray:
        return pd.DataFrame(data.values.T).rank(pct=True).to_numpy()[pool].T

    def describe(self) -> str:
        return "each value's rank within its own sample, as a share of the features measured (ties averaged)"
