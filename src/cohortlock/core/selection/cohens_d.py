"""Cohen's d with a greedy correlation filter. Within a fit, d is a fixed multiple of Student's t."""

from dataclasses import dataclass, field

import numpy as np

from cohortlock.core.scaling import Scaling
from cohortlock.core.screen import Screen, stand_ins, values_of
from cohortlock.core.selection.base import Selected, Selection
from cohortlock.core.selection.t_statistic import top_by_t


@dataclass(frozen=True)
class CohensD(Selection):
    name = "cohens_d"
    k: int = field(default=30, metadata={"ge": 1})
    shortlist: int = field(default=50, metadata={"ge": 1})
    max_correlation: float = field(default=0.85, metadata={"gt": 0, "le": 1})

    @property
    def considered(self) -> int:
        return max(self.k, self.shortlist)

    def select(self, screen: Screen) -> Selected:
        stack = screen.stack
        shortlisted = top_by_t(screen, np.array([self.considered]), moderation=0, taper=False)
        kept = shortlisted.weight > 0
        values = values_of(stack.data, stack.rows, shortlisted.columns)
        fill = stand_ins(stack, shortlisted.columns)
        standardised = Scaling(0, None, 0, False).fit(values, fill, shortlisted.weight, screen).apply(values)
        # The scaler gives the columns together a variance of 1, so each has 1 / their number.
        correlation = standardised.mT @ standardised * (kept.sum(axis=1) / values.shape[1])[:, None, None]
        alike = np.triu(np.abs(correlation) >= self.max_correlation - 1e-12, 1)
        for rank in np.flatnonzero(alike.any(axis=(0, 2))):  # each survivor removes its lower-ranked doubles
            kept &= ~(alike[:, rank] & kept[:, rank, None])
        survivors_first = np.argsort(~kept, axis=1, kind="stable")[:, : self.k]
        columns = np.take_along_axis(shortlisted.columns, survivors_first, axis=1)
        weight = np.take_along_axis(kept, survivors_first, axis=1).astype(float)
        return Selected(columns, weight, shortlisted.evidence)

    def width(self, features: int) -> int:
        return min(features, self.considered)

    def funnel(self, screen: Screen) -> list[tuple[str, int]]:
        survivors = self.with_k(self.considered).select(screen).weight
        return [
            ("Shortlisted by Cohen's d", min(self.considered, int(screen.usable[0]))),
            ("After the correlation filter", int(np.count_nonzero(survivors))),
            *super().funnel(screen),
        ]

    def describe(self) -> str:
        return (
            f"the top {self.considered} by absolute Cohen's d, less any that correlates at "
            f"|r| >= {self.max_correlation:g} with a better one already kept, then the top {self.k}"
        )
