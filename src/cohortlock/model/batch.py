"""The data that models see, and a batch of fits over it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

import numpy as np

State = dict[str, Any]
Remembered = TypeVar("Remembered")


@dataclass(frozen=True)
class Step:
    """One choice in a recipe. Its fields are its settings; what it learns is returned, never kept."""

    name: ClassVar[str]
    batched: ClassVar[bool] = True  # false if it loops over the fits in Python

    def describe(self) -> str:
        """This step in the words of a methods section."""
        raise NotImplementedError


class Memo(dict[Hashable, Any]):
    def remember(self, key: Hashable, compute: Callable[[], Remembered]) -> Remembered:
        if key not in self:
            self[key] = compute()
        return self[key]


@dataclass(frozen=True, eq=False)
class Data:
    """Measurements without labels. Features are in order of name, which breaks ties between them."""

    values: np.ndarray  # n x p, NaN where missing
    features: list[str]
    scale: str
    clinical: dict[str, np.ndarray] = field(default_factory=dict)  # floats (NaN missing) or text ("" missing)
    memo: Memo = field(default_factory=Memo, repr=False)  # only what is computed from each sample alone


@dataclass(frozen=True, eq=False)
class Fits:
    """F training sets of m rows each. A fit is given the labels of its own rows and no others."""

    rows: np.ndarray  # F x m
    labels: np.ndarray  # F x m

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: np.ndarray) -> "Fits":
        return Fits(self.rows[index], self.labels[index])

    def spread(self, n: int, weights: np.ndarray | None = None) -> np.ndarray:
        """F x n weights, zero on held-out rows, which turn sums over training rows into a matrix product."""
        cells = (self.rows + n * np.arange(len(self))[:, None]).ravel()
        totals = np.bincount(cells, None if weights is None else weights.ravel(), n * len(self))
        return totals.reshape(len(self), n).astype(float)
