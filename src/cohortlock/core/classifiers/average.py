"""An average of recipes that share their normalisation, filter and scaling."""

from dataclasses import dataclass, field

from cohortlock.core.classifiers.base import Classifier, Learner, Training
from cohortlock.core.selection.base import Selection
from cohortlock.core.step import Step


@dataclass(frozen=True)
class Member:
    classifier: Classifier
    selection: Selection | None = None  # None: the recipe's own


@dataclass(frozen=True)
class Average(Classifier):
    name = "average"
    members: tuple[Member, ...] = field(default=(), metadata={"min_length": 2})

    def pairs(self, selection: Selection) -> list[tuple[Selection, Classifier]]:
        return [part for member in self.members for part in member.classifier.pairs(member.selection or selection)]

    def fit(self, training: Training) -> Learner:
        raise TypeError("An average is fitted part by part, since each may have a selection of its own.")

    def label_details(self) -> list[str]:
        def spelled(step: Step) -> str:
            return " ".join([step.name, *step.label_details()])

        return [
            " on ".join(spelled(step) for step in (each.classifier, each.selection) if step) for each in self.members
        ]

    def describe(self) -> str:
        described = []
        for number, member in enumerate(self.members, start=1):
            instead = f", selecting instead {member.selection.describe()}" if member.selection else ""
            described.append(f"({number}) {member.classifier.describe()}{instead}")
        return "the mean log odds of " + "; ".join(described)
