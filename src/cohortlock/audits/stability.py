"""How much the selected features depend on who happens to be in the cohort."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from cohortlock.core.data import Floats, Ints
from cohortlock.core.folds import fold_groups
from cohortlock.core.metrics.resampling import stratified_resamples
from cohortlock.core.recipe import Recipe
from cohortlock.core.stacks import Stacker


@dataclass(frozen=True, eq=False)
class Stability:
    selected: Floats  # for each feature, the share of fits that select it
    top_ten: Floats  # and that rank it among their first ten
    index: float | None


def over_folds(recipe: Recipe, stacker: Stacker, labels: Ints, dealt: Ints) -> Stability:
    return _stability(recipe, stacker, labels, [group.training for group in fold_groups(dealt)])


def over_bootstraps(recipe: Recipe, stacker: Stacker, labels: Ints, count: int, seed: int) -> Stability:
    return _stability(recipe, stacker, labels, [stratified_resamples(labels, count, seed)])


def _stability(recipe: Recipe, stacker: Stacker, labels: Ints, stacks: Iterable[Ints]) -> Stability:
    """Of the recipe's first selection, refitted on each stack of training rows."""
    selection, _ = recipe.parts[0]
    features = len(stacker.data.features)
    times_selected = np.zeros(features)
    times_top_ten = np.zeros(features)
    eligible = np.zeros(features, bool)
    fits = 0
    for rows in stacks:
        for piece in stacker.pieces([recipe], rows, labels[rows]):
            selected = selection.select(piece.screen)
            positions = piece.pool[selected.columns]
            kept = selected.weight > 0
            times_selected += np.bincount(positions[kept], minlength=features)
            if selection.top_k:
                times_top_ten += np.bincount(positions[:, :10][kept[:, :10]], minlength=features)
            eligible[piece.pool] |= piece.screen.sd.any(axis=0)
            fits += len(piece.fits)
    return Stability(times_selected / fits, times_top_ten / fits, nogueira(times_selected[eligible] / fits, fits))


def nogueira(shares: Floats, fits: int) -> float | None:
    """Nogueira, Sechidis and Brown (2018): 1 if all fits select the same features, and about 0 for random picks."""
    if not shares.size or shares.mean() in (0, 1):
        return None
    variance = fits / (fits - 1) * (shares * (1 - shares)).mean()
    by_chance = shares.mean() * (1 - shares.mean())
    return float(1 - variance / by_chance)
