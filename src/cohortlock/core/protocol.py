"""A protocol: what is declared in advance. conf/protocol/default.yaml explains each setting."""

from dataclasses import dataclass, field
from typing import Literal

from cohortlock.core.choice import Margin
from cohortlock.core.folds import Folds
from cohortlock.core.metrics.decisions import THRESHOLD
from cohortlock.core.thresholds import Threshold
from cohortlock.schema import digest


@dataclass(frozen=True, kw_only=True)
class Protocol(Folds):
    name: str
    primary: tuple[str, ...]
    challengers: tuple[tuple[str, ...], ...]
    margin: Margin
    views: Literal["weighted", "added", "joint"]
    permutations: int = field(metadata={"ge": 1, "le": 1_000_000})
    bootstraps: int = field(metadata={"ge": 20, "le": 100_000})
    stability_bootstraps: int = field(metadata={"ge": 2, "le": 100_000})
    importance_repeats: int = field(metadata={"ge": 1, "le": 10_000})
    explain_all: bool
    top_k: tuple[int, ...]
    batch_centring: bool
    change_over_time: bool
    threshold: Threshold = THRESHOLD
    stop_early: bool = False

    @property
    def folds(self) -> Folds:
        return Folds(self.n_splits, self.n_repeats, self.seed)

    @property
    def key(self) -> str:
        """Development runs are comparable when they share this and their data."""
        return digest([self.n_splits, self.n_repeats, self.seed, self.views])
