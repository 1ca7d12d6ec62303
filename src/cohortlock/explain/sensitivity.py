"""Whether a result survives other numbers of features, and centring within batches."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cohortlock.audits.stability import over_folds
from cohortlock.core.data import Ints, Measurements
from cohortlock.core.development import Development
from cohortlock.core.folds import Folds
from cohortlock.core.metrics.performance import fold_means
from cohortlock.core.recipe import Recipe
from cohortlock.core.shifted import of_one_fit
from cohortlock.core.stacks import Pool, Stacker
from cohortlock.core.views import C
from cohortlock.explain.ranking import rank_features
from cohortlock.readers.layouts.block import Texts


def vary_k(recipe: Recipe, sizes: Sequence[int], stacker: Stacker, labels: Ints, folds: Folds) -> pd.DataFrame:
    dealt = folds.deal(labels)
    variants = [replace(recipe, selection=recipe.selection.with_k(k)) for k in sizes]
    rows = []
    for k, variant, predicted in zip(
        sizes, variants, stacker.cross_predict(variants, labels, dealt, (C,)), strict=True
    ):
        mean_selected = over_folds(variant, stacker, labels, dealt).selected.sum()
        rows.append({"top k": k, "mean selected": mean_selected, **fold_means(predicted[C], labels, folds)})
    return pd.DataFrame(rows)


def batch_centring(development: Development, data: Measurements, batches: Texts, top_ten: pd.Series) -> pd.DataFrame:
    """The chosen recipe with and without centring, and how many of the `top_ten` stay there."""
    recipe = development.chosen.recipe
    labels = development.labels
    folds = development.folds
    centring = BatchCentring(data, batches)
    [centred] = centring.cross_predict([recipe], labels, development.dealt, (C,))
    kept = int(rank_features(recipe, centring, labels)["feature"].head(10).isin(top_ten).sum())
    as_measured = development.chosen.predictions[C]
    return pd.DataFrame(
        [
            {"values": "as measured", "top ten kept": len(top_ten), **fold_means(as_measured, labels, folds)},
            {"values": "centred within batch", "top ten kept": kept, **fold_means(centred[C], labels, folds)},
        ]
    )


class BatchCentring(Stacker):
    """Each normalised value less its batch's training mean, or the overall one if its batch has no training value."""

    def __init__(self, data: Measurements, batches: Texts) -> None:
        super().__init__(data)
        self.batches = pd.factorize(batches.ravel())[0].reshape(batches.shape)

    def normalised(self, pool: Pool, rows: Ints) -> Iterator[tuple[Measurements, Ints]]:
        features = len(pool.positions)
        cells = self.batches[:, pool.positions] * features + np.arange(features)  # a number for each batch and feature
        size = (self.batches.max() + 1) * features
        for shared, fits in super().normalised(pool, rows):
            for position, fit in enumerate(fits):
                matrix = of_one_fit(shared, position)
                training = matrix.values[rows[fit]]
                measured = ~np.isnan(training)
                training_cells = cells[rows[fit]][measured]
                totals = np.bincount(training_cells, training[measured], size).reshape(-1, features)
                counts = np.bincount(training_cells, minlength=size).reshape(-1, features)
                overall = totals.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
                means = np.where(counts > 0, totals / np.maximum(counts, 1), overall)
                yield replace(matrix, values=matrix.values - means.take(cells)), np.array([fit])
