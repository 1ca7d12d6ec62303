"""A linear model's omics coefficients across the training folds."""

import numpy as np
import pandas as pd

from cohortlock.core.clinical import fit_clinical
from cohortlock.core.data import Ints
from cohortlock.core.folds import fold_groups
from cohortlock.core.recipe import Recipe
from cohortlock.core.screen import total_variance
from cohortlock.core.stacks import Stacker
from cohortlock.core.views import C


def fold_coefficients(recipe: Recipe, stacker: Stacker, labels: Ints, dealt: Ints) -> pd.DataFrame:
    """Log odds per training SD, over the folds that selected each feature. C must be linear in features."""
    positions = []
    effects = []
    folds = 0
    for group in fold_groups(dealt):
        for piece in stacker.pieces([recipe], group.training, labels[group.training]):
            screen = piece.screen
            models = recipe.views.fit(recipe, screen, fit_clinical(screen.stack, stacker.levels), (C,))
            slopes = models.feature_slopes()
            assert slopes is not None
            [inputs] = models.omics_inputs()
            variance = total_variance(screen.contrast, screen.sd, group.training.shape[1])
            sd = np.sqrt(np.take_along_axis(variance, inputs.columns, axis=1))
            effects.append((slopes * sd)[inputs.weight > 0])
            positions.append(piece.pool[inputs.columns][inputs.weight > 0])
            folds += len(piece.fits)
    effect = pd.Series(np.concatenate(effects), np.array(stacker.data.features, object)[np.concatenate(positions)])
    by_feature = effect.groupby(level=0)
    table = pd.DataFrame(
        {
            "folds selected": by_feature.size() / folds,
            "mean": by_feature.mean(),
            "SD": by_feature.std(),
            "share positive": (effect > 0).groupby(level=0).mean(),
        }
    )
    size = (table["mean"] * table["folds selected"]).abs().round(10)
    return table.loc[(-size).sort_values(kind="stable").index].rename_axis("feature").reset_index()
