"""Candidates that were cross-validated on the same folds, and the one that was chosen."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cohortlock.model.recipe import Recipe
from cohortlock.validation.choice import choose, corrected_auroc
from cohortlock.validation.cross_validation import Pooling, fold_aurocs
from cohortlock.validation.protocol import Protocol


@dataclass(frozen=True, eq=False)
class Candidate:
    recipe: Recipe
    probability: np.ndarray  # views x repeats x n, out of fold
    run_id: str = ""
    primary: bool = False  # the protocol fixed it in advance


@dataclass(frozen=True, eq=False)
class Development:
    candidates: list[Candidate]  # the primary first
    labels: np.ndarray
    protocol: Protocol
    by_hand: bool = False  # the user named the recipe
    pooling: Pooling = "balanced_folds"
    left_out: tuple[str, ...] = ()  # why some of the protocol's candidates did not run

    @cached_property
    def dealt(self) -> np.ndarray:
        return self.protocol.deal(self.labels)

    @cached_property
    def fold_aurocs(self) -> np.ndarray:
        """candidates x views x folds."""
        areas = fold_aurocs(np.array([each.probability for each in self.candidates]), self.labels, self.dealt)
        return areas.reshape(*areas.shape[:2], -1)

    @cached_property
    def position(self) -> int:
        return int(choose(self.fold_aurocs[:, 2].mean(-1), self.protocol.margin))

    @property
    def chosen(self) -> Candidate:
        return self.candidates[self.position]

    @property
    def named_by_analyst(self) -> bool:
        """Whether the analyst, and not the protocol or its choice rule, settled the recipe."""
        no_choice = len(self.candidates) == 1 or self.protocol.margin is None
        return self.by_hand or (no_choice and not self.candidates[0].primary)

    def corrected(self) -> dict[str, float]:
        """C's mean fold AUROC, corrected for the choice."""
        probability, protocol = np.array([each.probability[2] for each in self.candidates]), self.protocol
        return corrected_auroc(
            probability, self.labels, self.dealt, protocol.margin, protocol.bootstraps, protocol.seed
        )
