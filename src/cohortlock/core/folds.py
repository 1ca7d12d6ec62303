"""Repeated stratified folds."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from cohortlock.core.data import Bools, Ints
from cohortlock.errors import CohortlockError


@dataclass(frozen=True)
class Folds:
    n_splits: int = field(default=5, metadata={"ge": 2})
    n_repeats: int = field(default=10, metadata={"ge": 1, "le": 1000})
    seed: int = field(default=42, metadata={"ge": 0})

    @property
    def fits(self) -> int:
        return self.n_splits * self.n_repeats

    def deal(self, labels: Ints, rng: np.random.Generator | None = None) -> Ints:
        """R x n fold numbers: each outcome is shuffled, then all are dealt in turn."""
        shuffle = (rng or np.random.default_rng(self.seed)).random((self.n_repeats, len(labels)))
        place_in_pack = np.argsort(np.argsort(labels + shuffle, axis=1), axis=1)
        return place_in_pack % self.n_splits

    def site_numbers(self) -> tuple[int, ...]:
        """Each subject's, if the folds are for several sites."""
        return ()

    def require_enough(self, labels: Ints) -> None:
        rarer = np.bincount(labels, minlength=2).min()
        if rarer < self.n_splits:
            raise CohortlockError(
                f"{self.n_splits} folds need {self.n_splits} subjects with each outcome, and the rarer has {rarer}. "
                "Lower `protocol.n_splits`."
            )


@dataclass(frozen=True, eq=False)
class FoldGroup:
    """Folds of one size, so that their rows make arrays."""

    repeat: Ints  # F
    fold: Ints  # F
    training: Ints  # F x m
    held_out: Ints  # F x t


def fold_groups(dealt: Ints, trains: Bools | None = None) -> Iterator[FoldGroup]:
    """The folds of R x n deals. Each trains on the other folds, or as `trains` (R x folds x n) says."""
    held = dealt[:, None] == np.arange(dealt.max() + 1)[:, None]
    trains = ~held if trains is None else trains
    shape = held.sum(axis=2) * (dealt.shape[1] + 1) + trains.sum(axis=2)
    for one_shape in np.unique(shape[held.any(axis=2)]):
        repeat, fold = np.nonzero(shape == one_shape)
        training = np.nonzero(trains[repeat, fold])[1].reshape(len(fold), -1)
        held_out = np.nonzero(held[repeat, fold])[1].reshape(len(fold), -1)
        yield FoldGroup(repeat, fold, training, held_out)


def balanced_training(labels: Ints, folds: Ints) -> Bools:
    """folds x n: who trains for each fold, so that all have the same numbers of each outcome (Parker et al. 2007)."""
    others = folds != np.unique(folds)[:, None]
    trains = np.zeros(others.shape, bool)
    for outcome in (0, 1):
        eligible = others & (labels == outcome)
        trains |= eligible & (eligible.cumsum(axis=1) <= eligible.sum(axis=1).min())
    return trains
