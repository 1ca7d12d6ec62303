"""What a normalisation is."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import ClassVar

import numpy as np

from cohortlock.core.data import Bools, Floats, Ints, Measurements, Scale, parts
from cohortlock.core.step import Learned, Step

CELLS_AT_ONCE = 500_000
# From a stack's F x m training rows: each normalised matrix, with the positions of the fits that share it.
Grouping = Callable[[Ints], Iterator[tuple[Measurements, Ints]]]


class Normaliser(Learned):
    scale_free: ClassVar[bool] = False  # whether only the order of a sample's values matters
    uses_every_feature: ClassVar[bool] = False  # whether those that the model does not select move the others

    @abstractmethod
    def apply(self, values: Floats) -> Floats:
        """n x p. Each row depends only on its own sample and on what was learned."""

    def apply_without(self, values: Floats, absent: Bools) -> Floats:
        """For samples that were never measured on some of the training features."""
        return self.apply(values)

    def references(self) -> list[int]:
        """The positions of the features that every sample must have."""
        return []

    def library_reads(self, values: Floats) -> Floats:
        """The counts as they enter a sample's library size."""
        return values


class Normalisation(Step):
    scales: ClassVar[tuple[Scale, ...]] = ("counts",)

    @abstractmethod
    def fit(self, training: Measurements) -> Normaliser: ...

    @abstractmethod
    def grouping(self, data: Measurements, pool: Ints) -> Grouping:
        """`fit` and `apply` for many training sets, on the features in `pool`, doing shared work once."""

    def unsuitable(self, data: Measurements) -> str | None:
        """Why it cannot run on these samples."""
        return None


class Samplewise(Normalisation, Normaliser):
    """A normalisation that learns nothing."""

    def fit(self, training: Measurements) -> Normaliser:
        return self

    def grouping(self, data: Measurements, pool: Ints) -> Grouping:
        return OneMatrix(self.on_pool(data, pool))

    def on_pool(self, data: Measurements, pool: Ints) -> Measurements:
        """A few samples at a time, to hold only one more matrix."""
        values = np.empty((len(data.values), len(pool)), order="F")
        for rows in parts(len(values), max(CELLS_AT_ONCE // len(data.features), 8)):
            values[rows] = self.apply(data.values[rows]).take(pool, axis=1)
        return Measurements(values, [data.features[j] for j in pool], data.scale, data.covariates)


class OneMatrix:
    def __init__(self, normalised: Measurements) -> None:
        self.normalised = normalised

    def __call__(self, rows: Ints) -> Iterator[tuple[Measurements, Ints]]:
        yield self.normalised, np.arange(len(rows))
