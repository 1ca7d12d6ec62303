"""No selection beyond the filter."""

from dataclasses import dataclass

import numpy as np

from cohortlock.core.screen import Screen
from cohortlock.core.selection.base import Selected, Selection


@dataclass(frozen=True)
class AllFeatures(Selection):
    name = "all"
    top_k = False

    def select(self, screen: Screen) -> Selected:
        usable = screen.sd > 0
        columns = np.flatnonzero(usable.any(axis=0)) if usable.any() else np.array([0])
        return Selected(np.tile(columns, (len(usable), 1)), usable[:, columns].astype(float))

    def describe(self) -> str:
        return "all of them"
