"""The most variable features, chosen without labels."""

from dataclasses import dataclass, field

from cohortlock.model.batch import State
from cohortlock.model.screen import Screen, pick
from cohortlock.model.selection.base import Selection


@dataclass(frozen=True)
class TopVariance(Selection):
    name = "top_variance"
    k: int = field(default=500, metadata={"ge": 1})

    def select(self, screen: Screen) -> State:
        columns = screen.ranked(self.k, floor=None)
        return {"columns": columns, "weight": pick(screen.usable, columns) * 1.0}

    def describe(self) -> str:
        return f"the {self.k} with the largest variance"
