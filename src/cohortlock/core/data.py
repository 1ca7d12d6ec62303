"""What models see, and a stack of fits over it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Covariates = dict[str, NDArray[Any]]  # numbers with NaN for missing, or text with "" for missing
Scale = Literal["counts", "tpm", "intensity", "continuous"]

MAX_TRAINING_ROWS = np.iinfo(np.int16).max  # the compiled loops number and count rows in 16 bits


@dataclass(frozen=True, eq=False)
class Measurements:
    """Samples without their labels. Features are in order of name, to break ties."""

    values: Floats  # n x p, NaN where missing
    features: list[str]
    scale: Scale
    covariates: Covariates

    def take(self, rows: Ints | Bools) -> Measurements:
        covariates = {name: column[rows] for name, column in self.covariates.items()}
        return replace(self, values=self.values[rows], covariates=covariates)

    def with_features(self, positions: Ints) -> Measurements:
        """Each one's values lie together in memory, where a fit finds them fastest."""
        features = [self.features[j] for j in positions]
        return replace(self, values=self.values.T[positions].T, features=features)

    @cached_property
    def gaps(self) -> Ints:
        """The features that have a missing value."""
        return np.flatnonzero(np.isnan(self.values.sum(axis=0)))

    @cached_property
    def rising_rows(self) -> NDArray[np.int16]:
        """p x n: each feature's rows in order of value, the missing ones last."""
        return np.ascontiguousarray(np.argsort(self.values.T, axis=1), np.int16)

    @cached_property
    def positions_by_symbol(self) -> dict[str, list[int]]:
        """Where each feature is, by its name in capitals."""
        positions: dict[str, list[int]] = {}
        for position, feature in enumerate(self.features):
            positions.setdefault(feature.upper(), []).append(position)
        return positions


@dataclass(frozen=True, eq=False)
class Stack:
    """F fits over one normalised matrix. Each has only its own rows' labels."""

    data: Measurements
    rows: Ints  # F x m
    labels: Ints  # F x m, 1 if positive


def multiplicities(rows: Ints, samples: int) -> Ints:
    """F x n: how often each sample is among a fit's rows."""
    cells = rows + samples * np.arange(len(rows))[:, None]
    return np.bincount(cells.ravel(), minlength=samples * len(rows)).reshape(len(rows), samples)


def is_missing(column: NDArray[Any]) -> Bools:
    return np.asarray(column == "" if column.dtype == object else np.isnan(column))


def parts(count: int, most: int) -> list[slice]:
    """Of about equal sizes."""
    pieces = -(-count // most)
    return [slice(count * piece // pieces, count * (piece + 1) // pieces) for piece in range(pieces)]
