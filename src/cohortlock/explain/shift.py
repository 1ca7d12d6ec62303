"""How far new samples lie from the development cohort."""

from dataclasses import dataclass
from math import sqrt

import pandas as pd

from cohortlock.core.clinical import encode
from cohortlock.core.data import Measurements
from cohortlock.core.fitted import Fitted, normalise_by_name

MEDIAN_OF_NORMAL_SIZE = 0.6745


@dataclass(frozen=True, eq=False)
class Shift:
    table: pd.DataFrame  # for each input of the model, the new mean less development's, in development SDs
    median: float | None  # of the sizes of the features' shifts
    by_chance: float  # what sampling alone would give


def cohort_shift(fitted: Fitted, development: Measurements, new: Measurements) -> Shift:
    clinical = mean_shift(_covariate_columns(fitted, development), _covariate_columns(fitted, new))
    omics = mean_shift(model_features(fitted, development), model_features(fitted, new))
    table = pd.concat({"clinical": clinical, "omics": omics}, names=["kind", "input"]).rename("shift").reset_index()
    median = float(omics.abs().median()) if omics.count() else None
    return Shift(table[["input", "kind", "shift"]], median, shift_by_chance(len(development.values), len(new.values)))


def model_features(fitted: Fitted, data: Measurements) -> pd.DataFrame:
    """Samples x the features that the model uses, as its recipe normalises them."""
    used = fitted.feature_weights().index
    normalised = normalise_by_name(fitted.model, fitted.features, data)
    return pd.DataFrame(normalised.values[:, pd.Index(fitted.features).get_indexer(used)], columns=used)


def mean_shift(before: pd.DataFrame, after: pd.DataFrame) -> pd.Series:
    return (after.mean() - before.mean()) / before.std().where(before.std() > 0)


def shift_by_chance(one: int, other: int) -> float:
    """The median size of a shift between samples of these sizes from one population."""
    return MEDIAN_OF_NORMAL_SIZE * sqrt(1 / one + 1 / other)


def _covariate_columns(fitted: Fitted, data: Measurements) -> pd.DataFrame:
    names = []
    for name, levels in fitted.levels.items():
        names += [name] if levels is None else [f"{name}: {level}" for level in levels]
    return pd.DataFrame(encode(data, fitted.levels), columns=names)
