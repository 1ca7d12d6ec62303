"""Cohen's d with a greedy correlation filter. Within a fit, d is a fixed multiple of Student's t."""

from dataclasses import dataclass, field

import numpy as np

from cohortlock.model.batch import State
from cohortlock.model.scaling import Scaling, scaled_values
from cohortlock.model.screen import Screen
from cohortlock.model.selection.base import Selection, top_by_t


@dataclass(frozen=True)
class CohensD(Selection):
    name = "cohens_d"
    k: int = field(default=30, metadata={"ge": 1})
    shortlist: int = field(default=50, metadata={"ge": 1})
    max_correlation: float = field(default=0.85, metadata={"gt": 0, "le": 1})

    def width(self, p: int) -> int:
        return min(p, max(self.k, self.shortlist))

    def select(self, screen: Screen) -> State:
        state = top_by_t(screen, max(self.k, self.shortlist), moderation=0)
        (values, fill), kept = screen.training_values(state["columns"]), state["weight"] > 0
        z = scaled_values(Scaling(0, None).fit(values, fill, state["weight"], screen.typical_sd), values)
        correlation = z.mT @ z * (kept.sum(1) / values.shape[1])[:, None, None]
        alike = np.triu(np.abs(correlation) >= self.max_correlation - 1e-12, 1)
        for rank in np.flatnonzero(alike.any((0, 2))):  # each survivor removes its lower-ranked doubles
            kept &= ~(alike[:, rank] & kept[:, rank, None])
        first = np.argsort(~kept, axis=1, kind="stable")[:, : self.k]
        columns, weight = (np.take_along_axis(each, first, 1) for each in (state["columns"], kept * 1.0))
        return state | {"columns": columns, "weight": weight}

    def describe(self) -> str:
        return (
            f"the top {max(self.k, self.shortlist)} by absolute Cohen's d, less any that correlates at "
            f"|r| >= {self.max_correlation:g} with a better one already kept, then the top {self.k}"
        )
