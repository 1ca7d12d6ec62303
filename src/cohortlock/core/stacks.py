"""Many fits on one cohort at once. Each gives what `fit_model` would on its training rows alone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, is_dataclass, replace
from typing import TypeVar, cast

import numpy as np

from cohortlock.core.clinical import ClinicalFit, fit_clinical, levels_of
from cohortlock.core.data import Bools, Floats, Ints, Measurements, Stack, multiplicities, parts
from cohortlock.core.folds import fold_groups
from cohortlock.core.heap import reuse_freed_blocks
from cohortlock.core.logistic import sigmoid
from cohortlock.core.model import as_reported
from cohortlock.core.normalisation.base import Grouping, Normalisation
from cohortlock.core.recipe import Recipe
from cohortlock.core.screen import Filter, Screen, outcome_moments
from cohortlock.core.shifted import of_one_fit, of_some_fits
from cohortlock.core.views import VIEWS, View
from cohortlock.progress import Advance, progress, unseen

SCREEN_CELLS = 1_600_000  # fits x features at a time; but each screen reads the whole matrix, so
FITS_PER_ROW = 0.2  # it has at least this many fits for each training row, up to
MOST_FITS = 128
DESIGN_CELLS = 1_200_000  # fits x rows x columns at a time
Fitted = TypeVar("Fitted")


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
        reuse_freed_blocks()
        self.data = data
        self.levels = levels_of(data.covariates)
        self._pools: dict[tuple[Normalisation, Filter, int], Pool] = {}
        self._advance: Advance = unseen

    @contextmanager
    def showing(self, title: str, fits: int) -> Iterator[None]:
        """The progress of the next so many fits."""
        with progress(title, fits) as self._advance:
            try:
                yield
            finally:
                self._advance = unseen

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
            clinical = fit_clinical(Stack(self.data, group.training, training_labels), self.levels)
            for family in families.values():
                for piece in self.pieces([recipes[i] for i in family], group.training, training_labels):
                    held_out = group.held_out[piece.fits]
                    cells = (group.repeat[piece.fits, None], held_out)
                    own_clinical = of_fits(clinical, piece.fits)
                    for i in family:
                        for view, probability in _predict(recipes[i], piece, own_clinical, held_out, views).items():
                            predicted[i][view][cells] = probability
                    del piece  # before the next is made
        return predicted

    def pieces(self, recipes: Sequence[Recipe], rows: Ints, labels: Ints) -> Iterator[Piece]:
        """For F x m training rows and their labels. The recipes share their normalisation and filter."""
        training = rows.shape[1]
        least = recipes[0].filter.least(self.data.scale, training)
        pool = self._pool(recipes[0], rows)
        features = len(pool.positions)
        cells = max(selection.cells(training, features) for recipe in recipes for selection, _ in recipe.parts)
        by_screen = int(min(max(SCREEN_CELLS / features, FITS_PER_ROW * training, 1), MOST_FITS))
        one_at_a_time = not all(classifier.stacked for recipe in recipes for _, classifier in recipe.parts)
        by_design = max(DESIGN_CELLS // cells // (8 if one_at_a_time else 1), 1)
        for normalised, sharing in self.normalised(pool, rows):
            for some in parts(len(sharing), by_screen):
                fits = sharing[some]
                data = of_some_fits(normalised, some) if len(rows) > 1 else of_one_fit(normalised, 0)
                contrast, sd, usable, mean_sd = outcome_moments(
                    Stack(data, rows[fits], labels[fits]), pool.detected, least
                )
                for part in parts(len(fits), by_design):
                    stack = Stack(of_some_fits(data, part), rows[fits[part]], labels[fits[part]])
                    yield Piece(
                        fits[part], Screen(stack, contrast[part], sd[part], usable[part], mean_sd[part]), pool.positions
                    )
                    self._advance(len(stack.rows))
                del contrast, sd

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
            self._pools = {other: pool for other, pool in self._pools.items() if other[:2] != key[:2]}
            detected = recipe.filter.detected(self.data)
            times_detected = detected.sum(axis=0)
            positions = np.flatnonzero(times_detected >= min(least, times_detected.max()))
            grouping = recipe.normalisation.grouping(self.data, positions)
            self._pools[key] = Pool(positions, detected.take(positions, axis=1), grouping)
        return self._pools[key]


def _predict(
    recipe: Recipe, piece: Piece, clinical: ClinicalFit, held_out: Ints, views: tuple[View, ...]
) -> dict[View, Floats]:
    logits = recipe.views.fit(recipe, piece.screen, clinical, views).logits(piece.screen.stack.data, held_out)
    return {view: as_reported(sigmoid(logits[view])) for view in views}


def of_fits(learned: Fitted, fits: Ints) -> Fitted:
    """Of a dataclass whose arrays have one entry for each fit."""
    if isinstance(learned, np.ndarray):
        return cast(Fitted, learned[fits])
    if not is_dataclass(learned) or isinstance(learned, type):
        return learned
    return cast(Fitted, replace(learned, **{name: of_fits(part, fits) for name, part in vars(learned).items()}))
