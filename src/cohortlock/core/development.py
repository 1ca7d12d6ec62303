"""Candidates that were cross-validated on the same folds, and the one that was chosen."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from cohortlock.caveats import Caveat
from cohortlock.core.choice import Corrected, choose, corrected_auroc
from cohortlock.core.data import Floats, Ints
from cohortlock.core.folds import Folds
from cohortlock.core.metrics.score_intervals import CROSS_VALIDATED, Estimate, auroc_interval
from cohortlock.core.pooling import fold_aurocs
from cohortlock.core.protocol import Protocol
from cohortlock.core.recipe import Recipe
from cohortlock.core.sites import Sites, for_sites, variance_inflation
from cohortlock.core.stacks import Stacker
from cohortlock.core.views import B, C, View

Origin = Literal["primary", "challenger", "manual"]


@dataclass(frozen=True, eq=False)
class Candidate:
    recipe: Recipe
    origin: Origin
    predictions: dict[View, Floats]  # R x n, out of fold
    run_id: str = ""  # once it is logged


def cross_validate(
    stacker: Stacker, labels: Ints, folds: Folds, recipe: Recipe, origin: Origin, title: str = "Cross-validation"
) -> Candidate:
    folds.require_enough(labels)
    with stacker.showing(title, folds.fits):
        [predictions] = stacker.cross_predict([recipe], labels, folds.deal(labels))
    return Candidate(recipe, origin, predictions)


def same_model(recipe: Recipe, earlier: list[Recipe], stacker: Stacker, labels: Ints) -> Recipe | None:
    """One that differs only in a k, where both are more than the features that pass the filter."""

    def in_effect(each: Recipe) -> Recipe:
        selection = each.selection
        usable = int(stacker.whole(each, labels).screen.usable[0])
        return replace(each, selection=selection.with_k(selection.most_kept(usable))) if selection.top_k else each

    alike = (other for other in earlier if type(other.selection) is type(recipe.selection))
    return next((other for other in alike if in_effect(other) == in_effect(recipe)), None)


@dataclass(frozen=True, eq=False)
class Development:
    candidates: tuple[Candidate, ...]  # the primary first
    labels: Ints
    protocol: Protocol
    by_hand: bool = False  # the analyst named the one recipe
    left_out: tuple[str, ...] = ()  # why some recipes did not run
    sites: Sites = ()

    @cached_property
    def folds(self) -> Folds:
        return for_sites(self.protocol, self.sites)

    @cached_property
    def dealt(self) -> Ints:
        return self.folds.deal(self.labels)

    def fold_aurocs(self, candidate: Candidate, view: View) -> Floats:
        return fold_aurocs(candidate.predictions[view], self.labels, self.dealt, self.folds)

    def interval(self, area: float) -> Estimate:
        """Of a mean AUROC within folds."""
        return auroc_interval(area, self.labels, CROSS_VALIDATED * variance_inflation(self.labels, self.sites))

    def headline(self, candidate: Candidate) -> dict[View, float]:
        """Each view's mean AUROC within folds."""
        return {view: float(self.fold_aurocs(candidate, view).mean()) for view in candidate.predictions}

    @cached_property
    def chosen(self) -> Candidate:
        scores = np.array([self.fold_aurocs(candidate, C).mean() for candidate in self.candidates])
        return self.candidates[int(choose(scores, self.protocol.margin, self.labels))]

    @property
    def named_by_analyst(self) -> bool:
        """Whether the analyst, and not the protocol or its choice rule, settled the recipe."""
        no_choice = len(self.candidates) == 1 or self.protocol.margin is None
        return self.by_hand or (no_choice and self.chosen.origin != "primary")

    @cached_property
    def corrected(self) -> Corrected:
        """C's mean fold AUROC, corrected for the choice."""
        protocol = self.protocol
        combined = [candidate.predictions[C] for candidate in self.candidates]
        groups = self.dealt + protocol.n_splits * np.array(self.sites or 0)  # a fold's subjects of one site
        return corrected_auroc(combined, self.labels, groups, protocol.margin, protocol.bootstraps, protocol.seed)

    @property
    def caveats(self) -> list[Caveat]:
        """Folds in which the chosen recipe learned nothing from omics."""
        repeats = zip(self.chosen.predictions[B], self.dealt, strict=True)
        folds = [omics[deal == fold] for omics, deal in repeats for fold in np.unique(deal)]
        constant = sum(np.ptp(probability) == 0 for probability in folds)
        if not constant:
            return []
        text = (
            f"B is a constant in {constant} of {len(folds)} folds: no feature passes the filter there, or the "
            "classifier uses none. That says nothing about omics. With many missing values, raise `filter.max_missing`."
        )
        return [Caveat("warning" if constant > len(folds) / 5 else "note", text)]
