"""The audit of a development: both permutation tests, and the stability of the chosen recipe's features."""

from dataclasses import dataclass

import pandas as pd

from cohortlock.audits.permutation import PermutationResult, Procedure
from cohortlock.audits.stability import over_bootstraps, over_folds
from cohortlock.audits.workers import Workers
from cohortlock.core.development import Development
from cohortlock.core.registry import recipe_label
from cohortlock.core.stacks import Stacker
from cohortlock.core.views import A, C, Contrast

LEVEL = 0.05


@dataclass(frozen=True, eq=False)
class Audit:
    chance: PermutationResult  # of C
    added_value: PermutationResult  # of C minus A
    candidates: tuple[str, ...]  # among which each permutation chose
    fold_stability: float | None
    bootstrap_stability: float | None
    stability_bootstraps: int
    stability: pd.DataFrame  # how often each feature was selected

    @property
    def beats_chance(self) -> bool:
        return self.chance.p_value <= LEVEL

    @property
    def omics_adds(self) -> bool:
        return self.added_value.p_value <= LEVEL and self.added_value.score > 0


def audit(development: Development, stacker: Stacker, workers: Workers) -> Audit:
    protocol = development.protocol
    labels = development.labels
    chosen = development.chosen.recipe
    recipes = [candidate.recipe for candidate in development.candidates] if protocol.margin else [chosen]

    def test(contrast: Contrast, title: str) -> PermutationResult:
        procedure = Procedure(recipes, stacker, development.folds, contrast, protocol.margin)
        return procedure.test(labels, protocol.permutations, workers, title)

    chance = test(Contrast(C), "Permutation test")
    added_value = test(Contrast(C, A), "Added-value test")
    folds = over_folds(chosen, stacker, labels, development.dealt)
    bootstraps = over_bootstraps(chosen, stacker, labels, protocol.stability_bootstraps, protocol.seed)
    shares = {
        "selected in folds": folds.selected,
        "selected in bootstraps": bootstraps.selected,
        "top ten in folds": folds.top_ten,
        "top ten in bootstraps": bootstraps.top_ten,
    }
    table = pd.DataFrame({"feature": stacker.data.features, **shares})[folds.selected + bootstraps.selected > 0]
    return Audit(
        chance,
        added_value,
        tuple(recipe_label(recipe) for recipe in recipes),
        folds.index,
        bootstraps.index,
        protocol.stability_bootstraps,
        table.sort_values(list(shares), ascending=False, kind="stable"),
    )
