"""Many fits on one cohort at once. Each gives what `fit_model` would on its training rows alone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from cohortlock.core.clinical import fit_clinical, levels_of
from cohortlock.core.data import Bools, Floats, Ints, Measurements, Stack, multiplicities
from cohortlock.core.folds import fold_groups
from cohortlock.core.logistic import sigmoid
from cohortlock.core.model import as_reported
from cohortlock.core.normalisation.base import Grouping, Normalisation
from cohortlock.core.recipe import Recipe
from cohortlock.core.screen import Filter, Screen, outcome_moments
from cohortlock.core.views import VIEWS, View

CELLS_AT_ONCE = 500_000
FEWEST_FITS = 32
MOST_FITS = 128


@dataclass(frozen=True, eq=False)
class Pool:
    """The features that could pass the filter in some fit. Leaving out the others only saves work."""

    positions: Ints
    detected: Bools  # n x pool
    grouping: Grouping


@dataclass(frozen=True, eq=False)
class Piece:
    """As many of a stack's fits as suit the processor's cache, on one normalised matrix."""

    fits: Ints  # their places in the stack
    screen: Screen
    pool: Ints  # the place of each of the screen's features among all


class Stacker:
    """It keeps, from one stack to the next, the work that no label enters."""

    def __init__(self, data: Measurements) -> None:
        self.data = data
        self.levels = levels_of(data.covariates)
        self._pools: dict[tuple[Normalisation, Filter, int], Pool] = {}

    def cross_predict(
        self,
        recipes: Sequence[Recipe],
        labels: Ints,
        dealt: Ints,
        views: tuple[View, ...] = VIEWS,
        trains: Bools | None = None,
    ) -> list[dict[View, Floats]]:
        """Each recipe's R x n out-of-fold probabilities. `labels` is n, or R x n if each deal has its own."""
        labels = np.broadcast_to(labels, dealt.shape)
        predicted = [{view: np.empty(dealt.shape) for view in views} for _ in recipes]
        families = defaultdict(list)
        for position, recipe in enumerate(recipes):
            families[recipe.normalisation, recipe.filter].append(position)
        for group in fold_groups(dealt, trains):
            training_labels = labels[group.repeat[:, None], group.training]
            for family in families.values():
                for piece in self.pieces([recipes[i] for i in family], group.training, training_labels):
                    stack = piece.screen.stack
                    clinical = fit_clinical(stack, self.levels)
                    held_out = group.held_out[piece.fits]
                    cells = (group.repeat[piece.fits, None], held_out)
                    for i in family:
                        models = recipes[i].views.fit(recipes[i], piece.screen, clinical, views)
                        logits = models.logits(stack.data, held_out)
                        for view in views:
                            predicted[i][view][cells] = as_reported(sigmoid(logits[view]))
        return predicted

    def pieces(self, recipes: Sequence[Recipe], rows: Ints, labels: Ints) -> Iterator[Piece]:
        """For F x m training rows and their labels. The recipes share their normalisation and filter."""
        training = rows.shape[1]
        least = recipes[0].filter.least(self.data.scale, training)
        pool = self._pool(recipes[0], rows)
        features = len(pool.positions)
        widest = max(selection.width(features) for recipe in recipes for selection, _ in recipe.parts)
        by_screen = max(CELLS_AT_ONCE // features, FEWEST_FITS)
        by_design = 4 * CELLS_AT_ONCE // (training * max(widest, training))
        at_once = max(1, min(by_screen, by_design, MOST_FITS))
        for normalised, sharing in self.normalised(pool, rows):
            for fits in np.array_split(sharing, ceil(len(sharing) / at_once)):
                stack = Stack(normalised, rows[fits], labels[fits])
                yield Piece(fits, Screen(stack, *outcome_moments(stack, pool.detected, least)), pool.positions)

    def whole(self, recipe: Recipe, labels: Ints) -> Piece:
        """The one fit on every subject."""
        [piece] = self.pieces([recipe], np.arange(len(labels))[None], labels[None])
        return piece

    def normalised(self, pool: Pool, rows: Ints) -> Iterator[tuple[Measurements, Ints]]:
        return pool.grouping(rows)

    def _pool(self, recipe: Recipe, rows: Ints) -> Pool:
        samples = len(self.data.values)
        smallest_training = min(rows.shape[1], samples // 2)  # so that folds of every size share one pool
        least = recipe.filter.least(self.data.scale, smallest_training) // int(multiplicities(rows, samples).max())
        key = (recipe.normalisation, recipe.filter, least)
        if key not in self._pools:
            detected = recipe.filter.detected(self.data)
            times_detected = detected.sum(axis=0)
            positions = np.flatnonzero(times_detected >= min(least, times_detected.max()))
            grouping = recipe.normalisation.grouping(self.data, positions)
            self._pools[key] = Pool(positions, detected.take(positions, axis=1), grouping)
        return self._pools[key]
