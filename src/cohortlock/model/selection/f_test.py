"""The one-way F test, which for two outcomes is the square of Student's t."""

from dataclasses import dataclass, field

from cohortlock.model.batch import State
from cohortlock.model.screen import Screen
from cohortlock.model.selection.base import Selection, top_by_t


@dataclass(frozen=True)
class FTest(Selection):
    name = "f_test"
    k: int = field(default=50, metadata={"ge": 1})

    def select(self, screen: Screen) -> State:
        return top_by_t(screen, self.k, moderation=0)

    def describe(self) -> str:
        return f"the top {self.k} by the one-way F test"
