"""What a normalisation is."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import ClassVar

import numpy as np

from cohortlock.core.data import Floats, Ints, Measurements, Scale
from cohortlock.core.step import Learned, Step

# From a stack's F x m training rows: each normalised matrix, with the positions of the fits that share it.
Grouping = Callable[[Ints], Iterator[tuple[Measurements, Ints]]]


class Normaliser(Learned):
    scale_free: ClassVar[bool] = False  # whether only the order of a sample's values matters

    @abstractmethod
    def apply(self, values: Floats) -> Floats:
        """n x p. Each row depends only on its own sample and on what was learned."""


class Normalisation(Step):
    scales: ClassVar[tuple[Scale, ...]] = ("counts",)

    @abstractmethod
    def fit(self, training: Floats) -> Normaliser: ...

    @abstractmethod
    def grouping(self, data: Measurements, pool: Ints) -> Grouping:
        """`fit` and `apply` for many training sets, on the features in `pool`, doing shared work once."""


class Samplewise(Normalisation, Normaliser):
    """A normalisation that learns nothing."""

    def fit(self, training: Floats) -> Normaliser:
        return self

    def grouping(self, data: Measurements, pool: Ints) -> Grouping:
        return OneMatrix(self.on_pool(data, pool))

    def on_pool(self, data: Measurements, pool: Ints) -> Measurements:
        return Measurements(self.apply(data.values), data.features, data.scale, data.covariates).with_features(pool)


class OneMatrix:
    def __init__(self, normalised: Measurements) -> None:
        self.normalised = normalised

    def __call__(self, rows: Ints) -> Iterator[tuple[Measurements, Ints]]:
        yield self.normalised, np.arange(len(rows))
