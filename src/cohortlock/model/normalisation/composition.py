"""Log-CPM, corrected by one factor per sample for the genes that take up most of its reads."""

from dataclasses import dataclass

import numpy as np

from cohortlock.model.batch import Data, State
from cohortlock.model.normalisation.log_cpm import LogCpm


@dataclass(frozen=True)
class CompositionCorrected(LogCpm):
    def factors(self, state: State, data: Data) -> np.ndarray:
        """Each sample's effective library size, as a multiple of its total count."""
        raise NotImplementedError

    def apply(self, state: State, data: Data, pool: np.ndarray) -> np.ndarray:
        logged = data.memo.remember((self, hash(pool.tobytes())), lambda: LogCpm.apply(self, state, data, pool))
        return logged - np.log2(self.factors(state, data))[:, None]
