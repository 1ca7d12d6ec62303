"""Cross-validated AUROC as the training set grows."""

import numpy as np
import pandas as pd

from cohortlock.core.data import Bools, Ints
from cohortlock.core.folds import Folds
from cohortlock.core.pooling import fold_aurocs
from cohortlock.core.recipe import Recipe
from cohortlock.core.stacks import Stacker

SHARES = (0.25, 0.5, 0.75, 1.0)
FEWEST = 3  # of each outcome


def learning_curve(recipe: Recipe, stacker: Stacker, labels: Ints, folds: Folds) -> pd.DataFrame:
    """Every size is scored on the same held-out folds, and each training set lies within the next."""
    dealt = folds.deal(labels)
    others = dealt[:, None] != np.arange(folds.n_splits)[:, None]
    turn = np.random.default_rng([folds.seed, 4]).random(others.shape)
    rows = {}
    for share in SHARES:
        trains = _first_of_each_outcome(others, turn, labels, share)
        with stacker.showing(f"Learning curve at {share:.0%}", folds.fits):
            [predicted] = stacker.cross_predict([recipe], labels, dealt, trains=trains)
        areas = {view.letter: fold_aurocs(own, labels, dealt, folds).mean() for view, own in predicted.items()}
        rows[round(trains.sum(axis=2).mean())] = areas
    return pd.DataFrame.from_dict(rows, "index").rename_axis("training subjects").reset_index()


def _first_of_each_outcome(eligible: Bools, turn: np.typing.NDArray[np.float64], labels: Ints, share: float) -> Bools:
    trains = np.zeros(eligible.shape, bool)
    for outcome in (0, 1):
        own = eligible & (labels == outcome)
        place = np.argsort(np.argsort(np.where(own, turn, 2), axis=2), axis=2)
        trains |= own & (place < np.maximum(np.round(share * own.sum(axis=2, keepdims=True)), FEWEST))
    return trains
