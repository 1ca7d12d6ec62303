"""What a normalisation is."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from cohortlock.model.batch import Data, Fits, State, Step


@dataclass(frozen=True)
class Normalisation(Step):
    scales: ClassVar[tuple[str, ...]] = ("counts",)
    scale_free: ClassVar[bool] = False  # whether only the order of a sample's values matters

    def groups(self, data: Data, fits: Fits) -> Iterator[tuple[State, np.ndarray]]:
        """What is learned from training rows, with the fits that learn just that. By default, nothing."""
        yield {}, np.arange(len(fits))

    def apply(self, state: State, data: Data, pool: np.ndarray) -> np.ndarray:
        """n x pool. Each row depends on its own sample and on `state` only."""
        raise NotImplementedError
