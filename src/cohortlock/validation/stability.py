"""How much the selected features depend on who happens to be in the cohort."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from cohortlock.metrics.discrimination import stratified_resamples
from cohortlock.model.batch import Data, Fits
from cohortlock.model.recipe import Recipe, screens
from cohortlock.validation.folds import fold_rows


@dataclass(frozen=True, eq=False)
class Stability:
    selected: np.ndarray  # for each feature, the share of fits that select it
    top_ten: np.ndarray  # and that rank it among their first ten
    mean_selected: float
    index: float | None  # Nogueira, Sechidis and Brown (2018): 1 if all fits agree, about 0 for random picks


def _stability(recipe: Recipe, data: Data, labels: np.ndarray, stacks: Iterable[np.ndarray]) -> Stability:
    """Of the recipe's first selection, refitted on each stack of training rows."""
    p, selection = len(data.features), recipe.parts[0][0]
    selected, top_ten, eligible, fits = np.zeros(p), np.zeros(p), np.zeros(p, bool), 0
    for rows in stacks:
        for index, _, screen in screens([recipe], data, Fits(rows, labels[rows].astype(float))):
            state, pool = selection.select(screen), screen.matrix.pool
            features, kept = pool[state["columns"]], state["weight"] > 0
            selected += np.bincount(features[kept], minlength=p)
            if hasattr(selection, "k"):  # the others keep features without ranking them
                top_ten += np.bincount(features[:, :10][kept[:, :10]], minlength=p)
            eligible[pool] |= screen.usable.any(0)
            fits += len(index)
    share = selected[eligible] / fits
    chance = share.mean() * (1 - share.mean()) if share.size else 0
    index_value = float(1 - fits / (fits - 1) * (share * (1 - share)).mean() / chance) if chance else None
    return Stability(selected / fits, top_ten / fits, float(selected.sum() / fits), index_value)


def over_folds(recipe: Recipe, data: Data, labels: np.ndarray, dealt: np.ndarray) -> Stability:
    return _stability(recipe, data, labels, (training for _, training, _ in fold_rows(dealt)))


def over_bootstraps(recipe: Recipe, data: Data, labels: np.ndarray, count: int, seed: int) -> Stability:
    return _stability(recipe, data, labels, [stratified_resamples(labels, count, seed)])
