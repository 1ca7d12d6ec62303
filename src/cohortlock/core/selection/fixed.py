"""A panel that is named in advance."""

from dataclasses import dataclass, field

import numpy as np

from cohortlock.core.data import Measurements
from cohortlock.core.screen import Screen
from cohortlock.core.selection.base import Selected, Selection
from cohortlock.errors import listed
from cohortlock.schema import digest


@dataclass(frozen=True)
class Fixed(Selection):
    name = "fixed"
    top_k = False
    features: tuple[str, ...] = field(metadata={"min_length": 1})

    def select(self, screen: Screen) -> Selected:
        named = set(self.features)
        columns = np.array([j for j, feature in enumerate(screen.stack.data.features) if feature in named])
        return Selected(np.tile(columns, (len(screen.sd), 1)), (screen.sd[:, columns] > 0).astype(float))

    def width(self, features: int) -> int:
        return len(self.features)

    def unsuitable(self, data: Measurements) -> str | None:
        absent = sorted(set(self.features) - set(data.features))
        return f"{listed(absent)} are not among the features" if absent else None

    def label_details(self) -> list[str]:
        return names_in_short(self.features)

    def describe(self) -> str:
        return f"a panel that the analyst named: {', '.join(self.features)}"


def names_in_short(names: tuple[str, ...]) -> list[str]:
    return [*names[:5], *[f"{len(names) - 5} more {digest(names)[:4]}"] * (len(names) > 5)]
