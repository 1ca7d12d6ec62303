"""How far new samples lie from the development cohort."""

from dataclasses import dataclass
from math import sqrt

import pandas as pd

from cohortlock.core.clinical import encode
from cohortlock.core.data import Floats, Measurements
from cohortlock.core.fitted import Fitted, normalise_by_name
from cohortlock.core.step import Learned

MEDIAN_OF_NORMAL_SIZE = 0.6745


@dataclass(frozen=True, eq=False)
class Shift:
    table: pd.DataFrame  # for each input of the model, the new mean less development's, in development SDs
    median: float | None  # of the sizes of the features' shifts
    by_chance: float  # what sampling alone would give


@dataclass(frozen=True, eq=False)
class Moments(Learned):
    """Of some columns, over the subjects who have a value."""

    mean: Floats
    sd: Floats  # NaN for a constant

    def standardised(self, values: pd.DataFrame) -> pd.DataFrame:
        return (values - self.mean) / self.sd


@dataclass(frozen=True, eq=False)
class Baseline(Learned):
    """The model's inputs in development."""

    subjects: int
    clinical: Moments
    omics: Moments


def baseline_of(fitted: Fitted, development: Measurements) -> Baseline:
    def moments(values: pd.DataFrame) -> Moments:
        return Moments(values.mean().to_numpy(float), values.std().where(values.std() > 0).to_numpy(float))

    clinical = moments(_covariate_columns(fitted, development))
    return Baseline(len(development.values), clinical, moments(model_features(fitted, development)))


def cohort_shift(fitted: Fitted, baseline: Baseline, new: Measurements) -> Shift:
    clinical = baseline.clinical.standardised(_covariate_columns(fitted, new)).mean()
    omics = baseline.omics.standardised(model_features(fitted, new)).mean()
    table = pd.concat({"clinical": clinical, "omics": omics}, names=["kind", "input"]).rename("shift").reset_index()
    median = float(omics.abs().median()) if omics.count() else None
    return Shift(table[["input", "kind", "shift"]], median, shift_by_chance(baseline.subjects, len(new.values)))


def model_features(fitted: Fitted, data: Measurements) -> pd.DataFrame:
    """Samples x the features that the model uses, as its recipe normalises them."""
    used = fitted.feature_weights().index
    normalised = normalise_by_name(fitted.model, fitted.features, data)
    return pd.DataFrame(normalised.values[:, pd.Index(fitted.features).get_indexer(used)], columns=used)


def shift_by_chance(one: int, other: int) -> float:
    """The median size of a shift between samples of these sizes from one population."""
    return MEDIAN_OF_NORMAL_SIZE * sqrt(1 / one + 1 / other)


def _covariate_columns(fitted: Fitted, data: Measurements) -> pd.DataFrame:
    names = []
    for name, levels in fitted.levels.items():
        names += [name] if levels is None else [f"{name}: {level}" for level in levels]
    return pd.DataFrame(encode(data, fitted.levels), columns=names)
