"""What a model may see, and the predictions that come of each view."""

from dataclasses import dataclass

from cohortlock.core.data import Floats, Ints


@dataclass(frozen=True)
class View:
    letter: str
    sees: str


A = View("A", "clinical")
B = View("B", "omics")
C = View("C", "combined")
VIEWS = (A, B, C)


@dataclass(frozen=True)
class Contrast:
    """One view minus another. Without a baseline, it is the view against chance."""

    view: View
    baseline: View | None = None

    @property
    def views(self) -> tuple[View, ...]:
        return (self.view, self.baseline) if self.baseline else (self.view,)


@dataclass(frozen=True, eq=False)
class Predictions:
    """For each view, a probability per subject."""

    split: str
    ids: list[str]
    labels: Ints
    by_view: dict[View, Floats]
