"""Whether a result survives other numbers of features, and centring within batches."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohortlock.metrics.curves import average_precision
from cohortlock.metrics.decisions import threshold_metrics
from cohortlock.metrics.discrimination import auroc
from cohortlock.model.batch import Data, Fits, State
from cohortlock.model.normalisation.base import Normalisation
from cohortlock.model.recipe import Recipe
from cohortlock.validation.cross_validation import cross_predict
from cohortlock.validation.folds import fold_rows
from cohortlock.validation.stability import over_folds


def fold_summary(probability: np.ndarray, labels: np.ndarray, dealt: np.ndarray) -> dict[str, float]:
    """Means over held-out folds of repeats x n probabilities. A fold with one kind of call has an MCC of 0."""
    folds = []
    for deal, _, held_out in fold_rows(dealt):
        y, p = labels[held_out], probability[deal[:, None], held_out]
        called = threshold_metrics(y, p)
        scores = {"AUROC": auroc(y, p), "PR-AUC": average_precision(y, p)}
        scores |= {"balanced accuracy": called["balanced_accuracy"], "recall": called["sensitivity"]}
        folds.append(pd.DataFrame(scores | {"specificity": called["specificity"], "MCC": np.nan_to_num(called["mcc"])}))
    table = pd.concat(folds)
    return {"AUROC": table["AUROC"].mean(), "AUROC SD": table["AUROC"].std()} | table.mean().to_dict()


def vary_k(recipe: Recipe, sizes: Sequence[int], data: Data, labels: np.ndarray, dealt: np.ndarray) -> pd.DataFrame:
    variants = [dataclasses.replace(recipe, selection=dataclasses.replace(recipe.selection, **{"k": k})) for k in sizes]
    return pd.DataFrame(
        {"top k": k, "mean selected": over_folds(variant, data, labels, dealt).mean_selected}
        | fold_summary(probability[0], labels, dealt)
        for k, variant, probability in zip(
            sizes, variants, cross_predict(variants, data, labels, dealt, "C"), strict=True
        )
    )


@dataclass(frozen=True, eq=False)
class BatchCentred(Normalisation):
    """Each value less its batch's training mean; less the overall training mean if its batch has none there."""

    inner: Normalisation
    batches: np.ndarray  # n x p batch numbers

    __hash__ = object.__hash__
    __eq__ = object.__eq__

    def groups(self, data: Data, fits: Fits) -> Iterator[tuple[State, np.ndarray]]:
        for state, group in self.inner.groups(data, fits):
            for i in group:
                yield {"inner": state, "rows": fits.rows[i]}, np.array([i])

    def apply(self, state: State, data: Data, pool: np.ndarray) -> np.ndarray:
        values, rows = self.inner.apply(state["inner"], data, pool), state["rows"]
        cells, seen = self.batches[:, pool] * len(pool) + np.arange(len(pool)), ~np.isnan(values[rows])
        size = (self.batches.max() + 1) * len(pool)
        totals = np.bincount(cells[rows][seen], values[rows][seen], size).reshape(-1, len(pool))
        counts = np.bincount(cells[rows][seen], minlength=size).reshape(-1, len(pool))
        overall = totals.sum(0) / np.maximum(counts.sum(0), 1)
        return values - np.where(counts > 0, totals / np.maximum(counts, 1), overall).take(cells)


def centred_within(batches: np.ndarray, recipe: Recipe) -> Recipe:
    numbers = pd.factorize(batches.ravel())[0].reshape(batches.shape)
    return dataclasses.replace(recipe, normalisation=BatchCentred(recipe.normalisation, numbers))
