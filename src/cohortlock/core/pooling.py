"""From folds to what is reported: one out-of-fold probability for each subject, and the AUROC within folds."""

from typing import Literal

import numpy as np

from cohortlock.core.data import Floats, Ints
from cohortlock.core.folds import Folds, balanced_training, fold_groups
from cohortlock.core.metrics.discrimination import auroc
from cohortlock.core.model import as_reported
from cohortlock.core.recipe import Recipe
from cohortlock.core.sites import within_site_aurocs
from cohortlock.core.stacks import Stacker
from cohortlock.core.views import View

Pooling = Literal["balanced_folds", "mean_of_repeats"]  # the mean is what locks of format 1 submit


def fold_aurocs(probability: Floats, labels: Ints, dealt: Ints, folds: Folds | None = None) -> Floats:
    """R x folds, from R x n probabilities. `labels` is n, or R x n if each deal has its own. `folds` know the sites."""
    if folds and folds.site_numbers():
        return within_site_aurocs(probability, labels, dealt, folds.site_numbers())
    labels = np.broadcast_to(labels, dealt.shape)
    areas = np.empty((len(dealt), dealt.max() + 1))
    for group in fold_groups(dealt):
        cells = (group.repeat[:, None], group.held_out)
        areas[group.repeat, group.fold] = auroc(labels[cells], probability[cells])
    return areas


def out_of_fold(
    stacker: Stacker, recipe: Recipe, labels: Ints, dealt: Ints, pooling: Pooling = "balanced_folds"
) -> dict[View, Floats]:
    """Each subject's one out-of-fold probability.

    Leaving a subject out moves its prediction away from its label, which biases an AUROC pooled over folds, and a
    mean over repeats makes that worse. So only the first repeat is used, with balanced training sets.
    """
    if pooling == "mean_of_repeats":
        [repeats] = stacker.cross_predict([recipe], labels, dealt)
        return {view: mean_of_repeats(probability) for view, probability in repeats.items()}
    trains = balanced_training(labels, dealt[0])
    [first] = stacker.cross_predict([recipe], labels, dealt[:1], trains=trains[None])
    return {view: probability[0] for view, probability in first.items()}


def mean_of_repeats(probability: Floats) -> Floats:
    """Summed exactly, in units of 1e-8."""
    return as_reported(np.round(probability * 1e8).mean(axis=0) / 1e8)
