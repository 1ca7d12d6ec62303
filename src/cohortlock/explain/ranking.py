"""Features ranked by Cohen's d on the whole development cohort."""

import dataclasses

import numpy as np
import pandas as pd

from cohortlock.model.batch import Data, Fits
from cohortlock.model.recipe import Recipe, screens
from cohortlock.model.selection.cohens_d import CohensD
from cohortlock.model.selection.f_test import FTest

RANKED = 50


def rank_features(recipe: Recipe, data: Data, labels: np.ndarray) -> tuple[pd.DataFrame, list[tuple[str, int]]]:
    """The leading features with their d, and how many features are left after each step of the recipe."""
    [(_, _, screen)] = screens([recipe], data, Fits(np.arange(len(labels))[None], labels[None].astype(float)))
    selection, ranked = recipe.parts[0][0], FTest(RANKED).select(screen)
    columns = ranked["columns"][ranked["weight"] > 0]
    d = screen.contrast[0, columns] / screen.sd[0, columns] / np.sqrt(len(labels) * labels.var())
    steps = [("Features measured", len(data.features)), ("Pass the filter and vary", int(screen.count[0]))]
    if isinstance(selection, CohensD):
        shortlist = max(selection.k, selection.shortlist)
        survivors = dataclasses.replace(selection, k=shortlist).select(screen)["weight"]
        steps += [("Shortlisted by Cohen's d", min(shortlist, steps[-1][1]))]
        steps += [("After the correlation filter", int(np.count_nonzero(survivors)))]
    steps += [("Selected", int(np.count_nonzero(selection.select(screen)["weight"])))]
    return pd.DataFrame({"feature": [data.features[j] for j in screen.matrix.pool[columns]], "Cohen's d": d}), steps


def cohens_d(values: pd.DataFrame, labels: np.ndarray) -> pd.Series:
    """For description, over each column's observed values: the difference in means by the pooled SD."""
    positive, negative = values[labels == 1], values[labels == 0]
    squares = sum(((side - side.mean()) ** 2).sum() for side in (positive, negative))
    sd = np.sqrt(squares / (values.count() - 2).where(values.count() > 2))
    return (positive.mean() - negative.mean()) / sd.where(sd > 1e-12)
