"""Moderated t, in the manner of SAM (Tusher, Tibshirani and Chu 2001)."""

from dataclasses import dataclass, field

import numpy as np

from cohortlock.model.batch import State
from cohortlock.model.screen import Screen
from cohortlock.model.selection.base import Selection, top_by_t


@dataclass(frozen=True)
class ModeratedT(Selection):
    name = "moderated_t"
    k: int = field(default=200, metadata={"ge": 1})
    max_share: float = field(default=0.2, metadata={"gt": 0, "le": 1})
    moderation: float = field(default=2.0, metadata={"ge": 0})
    taper: bool = True

    def select(self, screen: Screen) -> State:
        k = np.minimum(self.k, np.maximum(10, np.floor(self.max_share * screen.count + 1e-9)))
        return top_by_t(screen, k, self.moderation, self.taper)

    def describe(self) -> str:
        taper = ", each weighted by the square root of its margin over the best one left out" * self.taper
        return (
            f"the top {self.k} (or {self.max_share:.0%} of those filtered if that is fewer, but at least 10) by "
            f"|mean difference| / (pooled SD + {self.moderation:g} x the mean pooled SD){taper}"
        )
