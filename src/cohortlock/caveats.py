"""What a reader should know beside a result."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Level = Literal["accepted", "warning", "note"]
GRAVEST_FIRST = ("accepted", "warning", "note")


@dataclass(frozen=True)
class Caveat:
    """A warning puts the result in doubt. So does an accepted finding: one that would have stopped the look."""

    level: Level
    text: str
    finding: str | None = None  # the name of the check's finding behind it

    def __str__(self) -> str:
        if self.level == "accepted":
            return f"accepted finding {self.finding}: {self.text}"
        return f"{self.level}: {self.text}"


def gravest_first(caveats: Iterable[Caveat]) -> tuple[Caveat, ...]:
    distinct = dict.fromkeys(caveats)
    return tuple(sorted(distinct, key=lambda caveat: GRAVEST_FIRST.index(caveat.level)))


def in_doubt(caveats: Iterable[Caveat]) -> bool:
    return any(caveat.level != "note" for caveat in caveats)
