"""Repeated stratified folds."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from cohortlock.errors import CohortlockError


@dataclass(frozen=True)
class Folds:
    n_splits: int = field(default=5, metadata={"ge": 2})
    n_repeats: int = field(default=10, metadata={"ge": 1, "le": 1000})
    seed: int = field(default=42, metadata={"ge": 0})

    def deal(self, labels: np.ndarray, rng: np.random.Generator | None = None) -> np.ndarray:
        """repeats x n fold numbers: each outcome is shuffled, then all are dealt round like cards."""
        if (fewest := min(labels.sum(), len(labels) - labels.sum())) < self.n_splits:
            raise CohortlockError(
                f"{self.n_splits} folds need {self.n_splits} subjects with each outcome, and the rarer has {fewest}. "
                "Lower `protocol.n_splits`."
            )
        shuffle = (rng or np.random.default_rng(self.seed)).random((self.n_repeats, len(labels)))
        return np.argsort(np.argsort(labels + shuffle, axis=1), axis=1) % self.n_splits


def fold_rows(dealt: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For S x n deals, all folds of one size at a time: each one's deal, training rows and held-out rows."""
    sizes = np.bincount(dealt[0])
    for size in np.unique(sizes):
        held = (dealt[:, None] == np.flatnonzero(sizes == size)[:, None]).reshape(-1, dealt.shape[1])
        deal = np.repeat(np.arange(len(dealt)), (sizes == size).sum())
        yield deal, np.nonzero(~held)[1].reshape(len(held), -1), np.nonzero(held)[1].reshape(len(held), -1)


def balanced_training(training: np.ndarray, labels: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Each training set, less its last subject of an outcome where another of these folds trains on fewer."""
    keep = np.zeros(training.shape, bool)
    for outcome in (0, 1):
        fewest = (labels == outcome).sum() - np.bincount(folds[labels == outcome]).max()
        has_outcome = labels[training] == outcome
        keep |= has_outcome & (has_outcome.cumsum(axis=1) <= fewest)
    return training[keep].reshape(len(training), -1)
