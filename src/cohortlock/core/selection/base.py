"""What a selection is."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from cohortlock.core.classifiers.base import Training
from cohortlock.core.data import Floats, Ints, Measurements
from cohortlock.core.evidence import unselected_evidence
from cohortlock.core.kernels.compiling import fast_path
from cohortlock.core.scaling import Scaler, Scaling
from cohortlock.core.screen import Screen, stand_ins, values_of
from cohortlock.core.step import Learned, Step


@dataclass(frozen=True, eq=False)
class Selected:
    columns: Ints  # F x k, the best first
    weight: Floats  # F x k, 0 for one that is not kept
    evidence: Floats | None = None  # F, if the labels chose them


@dataclass(frozen=True, eq=False)
class OmicsInputs(Learned):
    columns: Ints
    weight: Floats
    scaler: Scaler

    def design(self, data: Measurements, rows: Ints) -> Floats:
        return self.scaler.apply(values_of(data, rows, self.columns))

    def named_values(self, data: Measurements) -> tuple[list[str], Floats]:
        """For a single fit: the name of each column of the design, and its n values as a reader knows them."""
        return [data.features[j] for j in self.columns[0]], data.values[:, self.columns[0]]

    def feature_slopes(self, slopes: Floats) -> Floats | None:
        """From slopes on the design, those on each selected feature, if the design's columns are features."""
        return slopes * self.scaler.factor

    def on_features(self, slopes: Floats) -> Floats:
        """For a single fit: from slopes on the design, those on the scaled features."""
        return slopes


def _once_for_each_screen(selection: "Selection", screen: Screen, scaling: Scaling) -> tuple[OmicsInputs, Training]:
    """Equals `Selection.fit`. Recipes that differ only in their classifiers share it."""
    if (selection, scaling) not in screen.shared:
        screen.shared[selection, scaling] = vars(_once_for_each_screen)["plain"](selection, screen, scaling)
    inputs, training = screen.shared[selection, scaling]
    return inputs, training


class Selection(Step):
    top_k: ClassVar[bool] = True  # whether it ranks the features, and keeps as many as its setting `k`

    @abstractmethod
    def select(self, screen: Screen) -> Selected: ...

    @fast_path(_once_for_each_screen)
    def fit(self, screen: Screen, scaling: Scaling) -> tuple[OmicsInputs, Training]:
        stack = screen.stack
        selected = self.select(screen)
        values = values_of(stack.data, stack.rows, selected.columns)
        scaler = scaling.fit(values, stand_ins(stack, selected.columns), selected.weight, screen)
        design = scaler.apply(values)
        evidence = unselected_evidence(design, stack.labels) if selected.evidence is None else selected.evidence
        return OmicsInputs(selected.columns, selected.weight, scaler), Training(design, stack.labels, evidence)

    def width(self, features: int) -> int:
        """How many columns a fit selects from the screen."""
        return min(features, vars(self)["k"]) if self.top_k else features

    def cells(self, rows: int, features: int) -> int:
        """About how many numbers a fit's design takes."""
        return rows * max(self.width(features), rows)

    def most_kept(self, usable: int) -> int:
        """Its k in effect, among this many usable features."""
        return min(usable, int(vars(self)["k"]))

    def with_k(self, k: int) -> Self:
        return replace(self, k=k)  # type: ignore[type-var]

    def unsuitable(self, data: Measurements) -> str | None:
        """Why this selection cannot run on these features."""
        return None

    def funnel(self, screen: Screen) -> list[tuple[str, int]]:
        """For a single fit, how many features are left after each stage."""
        return [("Selected", int(np.count_nonzero(self.select(screen).weight)))]
