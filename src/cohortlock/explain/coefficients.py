"""A linear model's omics coefficients across the training folds."""

import numpy as np
import pandas as pd

from cohortlock.model.batch import Data, Fits
from cohortlock.model.recipe import Recipe, fit_recipe, screens
from cohortlock.validation.folds import fold_rows


def fold_coefficients(recipe: Recipe, data: Data, labels: np.ndarray, dealt: np.ndarray) -> pd.DataFrame:
    """Log odds per training SD, over the folds that selected each feature."""
    features, effects, folds = [], [], 0
    for _, training, _ in fold_rows(dealt):
        for index, _, screen in screens([recipe], data, Fits(training, labels[training].astype(float))):
            [part] = fit_recipe(recipe, screen, "C")["parts"]
            design, folds = part["design"], folds + len(index)
            effect = part.get("C", part.get("B"))["coefficients"][:, -design["factor"].shape[1] :] * design["factor"]
            effect *= np.sqrt(1 - part.get("share", np.zeros(len(index))))[:, None]
            effects.append((effect * np.sqrt(screen.variance(design["columns"])))[design["weight"] > 0])
            features.append(screen.matrix.pool[design["columns"]][design["weight"] > 0])
    effect = pd.Series(np.concatenate(effects), np.array(data.features, object)[np.concatenate(features)])
    grouped = effect.groupby(level=0)
    table = {"folds selected": grouped.size() / folds, "mean": grouped.mean(), "SD": grouped.std()}
    frame = pd.DataFrame(table | {"share positive": (effect > 0).groupby(level=0).mean()})
    order = (-(frame["mean"] * frame["folds selected"]).abs().round(10)).sort_values(kind="stable").index
    return frame.loc[order].rename_axis("feature").reset_index()
