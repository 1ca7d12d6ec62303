"""Out-of-fold predictions, with every step fitted on the training rows of each fold."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

import numpy as np

from cohortlock.metrics.discrimination import auroc
from cohortlock.model.batch import Data, Fits
from cohortlock.model.recipe import VIEWS, Recipe, as_reported, clinical_values, fit_recipe, score_recipe, screens
from cohortlock.validation.folds import balanced_training, fold_rows

# How each sample gets its one out-of-fold probability. The mean is what locks of format 1 submit.
Pooling = Literal["balanced_folds", "mean_of_repeats"]


def cross_predict(
    recipes: Sequence[Recipe],
    data: Data,
    labels: np.ndarray,
    dealt: np.ndarray,
    views: str = VIEWS,
    *,
    balanced: bool = False,
) -> np.ndarray:
    """recipes x views x S x n probabilities, for S deals. `labels` is n, or S x n if each deal has its own."""
    labels, result = np.broadcast_to(labels, dealt.shape), np.empty((len(recipes), len(views), *dealt.shape))
    families = defaultdict(list)
    for position, recipe in enumerate(recipes):
        families[recipe.normalisation, recipe.filter].append(position)
    for deal, training, held_out in fold_rows(dealt):
        if balanced:
            training = balanced_training(training, labels[0], dealt[0])
        fits = Fits(training, labels[deal[:, None], training].astype(float))
        for family in families.values():
            for index, _, screen in screens([recipes[i] for i in family], data, fits):
                for i in family:
                    model = fit_recipe(recipes[i], screen, views)
                    scored = score_recipe(recipes[i], model, screen.matrix, clinical_values(data), held_out[index])
                    result[i][:, deal[index, None], held_out[index]] = [scored[view] for view in views]
    return result


def fold_aurocs(probability: np.ndarray, labels: np.ndarray, dealt: np.ndarray) -> np.ndarray:
    """From ... x S x n probabilities, ... x S x folds AUROCs."""
    labels, found = np.broadcast_to(labels, dealt.shape), []
    for deal, _, held_out in fold_rows(dealt):
        areas = auroc(labels[deal[:, None], held_out], probability[..., deal[:, None], held_out])
        found.append(areas.reshape(*probability.shape[:-1], -1))
    return np.concatenate(found, axis=-1)


def out_of_fold(
    recipe: Recipe, data: Data, labels: np.ndarray, dealt: np.ndarray, pooling: Pooling = "balanced_folds"
) -> np.ndarray:
    """views x n: each sample's one out-of-fold probability.

    Leaving a subject out moves its prediction away from its label, which biases an AUROC pooled over folds, and
    a mean over repeats makes that worse. So only the first repeat is used, on training sets that all have the same
    numbers of each outcome (Parker, Guenter and Bedo 2007).
    """
    if pooling == "mean_of_repeats":
        return mean_of_repeats(cross_predict([recipe], data, labels, dealt)[0])
    return cross_predict([recipe], data, labels, dealt[:1], balanced=True)[0, :, 0]


def mean_of_repeats(probability: np.ndarray) -> np.ndarray:
    """Each sample's mean over repeats, summed exactly in units of 1e-8."""
    return as_reported(np.round(probability * 1e8).mean(-2) / 1e8)
