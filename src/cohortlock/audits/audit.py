"""The audit of a development: both permutation tests, and the stability of the chosen recipe's features."""

from dataclasses import dataclass

import pandas as pd

from cohortlock.audits.permutation import LEVEL, PermutationResult, Procedure
from cohortlock.audits.sequential import sequential_test
from cohortlock.audits.stability import over_bootstraps, over_folds
from cohortlock.audits.workers import Workers
from cohortlock.core.development import Development
from cohortlock.core.heap import return_freed_blocks
from cohortlock.core.registry import recipe_label
from cohortlock.core.stacks import Stacker
from cohortlock.core.views import A, C, Contrast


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
    def null_table(self) -> pd.DataFrame:
        """A test that stopped sooner than the other ends in blanks."""
        return pd.DataFrame(
            {"C": pd.Series(self.chance.null_scores), "C minus A": pd.Series(self.added_value.null_scores)}
        )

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
        run = sequential_test if protocol.stop_early else Procedure.test
        return run(procedure, labels, protocol.permutations, workers, title)

    chance = test(Contrast(C), "Permutation test")
    added_value = test(Contrast(C, A), "Added-value test")
    return_freed_blocks()  # the workers'
    with stacker.showing("Stability", protocol.fits + protocol.stability_bootstraps):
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
