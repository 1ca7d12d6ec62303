"""An average of recipes that share their normalisation, filter and scaling."""

from dataclasses import dataclass, field
from typing import Any

from cohortlock.model.classifiers.base import Classifier
from cohortlock.model.selection.base import Selection


@dataclass(frozen=True)
class Member:
    classifier: Classifier
    selection: Selection | None = None  # None: the recipe's own


@dataclass(frozen=True)
class Average(Classifier):
    name = "average"
    members: tuple[Member, ...] = field(default=(), metadata={"min_length": 2})

    def parts(self, selection: Any) -> list[tuple[Any, Classifier]]:
        return [part for member in self.members for part in member.classifier.parts(member.selection or selection)]

    def describe(self) -> str:
        return "the mean log odds of " + "; ".join(
            f"({i + 1}) {member.classifier.describe()}"
            + (f", selecting instead {member.selection.describe()}" if member.selection else "")
            for i, member in enumerate(self.members)
        )
