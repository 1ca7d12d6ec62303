"""No selection beyond the filter."""

from dataclasses import dataclass

import numpy as np

from cohortlock.model.batch import State
from cohortlock.model.screen import Screen
from cohortlock.model.selection.base import Selection


@dataclass(frozen=True)
class AllFeatures(Selection):
    name = "all"

    def select(self, screen: Screen) -> State:
        fits, p = screen.usable.shape
        return {"columns": np.tile(np.arange(p), (fits, 1)), "weight": screen.usable * 1.0}

    def describe(self) -> str:
        return "all of them"
