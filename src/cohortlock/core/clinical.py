"""Clinical covariates as a design: encoded, imputed and scaled on training rows."""

from dataclasses import dataclass

import numpy as np

from cohortlock.core.classifiers.base import Linear, Training
from cohortlock.core.classifiers.ridge import Ridge
from cohortlock.core.data import Covariates, Floats, Ints, Measurements, Stack
from cohortlock.core.evidence import unselected_evidence
from cohortlock.core.scaling import Scaler
from cohortlock.core.screen import filled, observed_median
from cohortlock.core.step import Learned

Levels = dict[str, list[str] | None]  # each covariate's categories; None for a number
COMPARATOR = Ridge(C=2.0, min_evidence=0.1, calibrate=False)


@dataclass(frozen=True, eq=False)
class CovariateInputs(Learned):
    levels: Levels
    scaler: Scaler

    def design(self, data: Measurements, rows: Ints) -> Floats:
        return self.scaler.apply(encode(data, self.levels)[rows])


@dataclass(frozen=True, eq=False)
class ClinicalFit:
    inputs: CovariateInputs
    training: Training
    comparator: Linear  # A, whichever recipe is chosen


def fit_clinical(stack: Stack, levels: Levels) -> ClinicalFit:
    """Each covariate gets an equal share of a total variance of 1. A category absent from training gets no weight."""
    values = encode(stack.data, levels)[stack.rows]
    owner = column_owners(levels)
    fill = observed_median(values)
    for own in (owner == position for position, known in enumerate(levels.values()) if known):
        counts = np.nansum(values[:, :, own], axis=1)
        most_frequent = counts == counts.max(axis=1, keepdims=True)
        fill[:, own] = most_frequent / most_frequent.sum(axis=1, keepdims=True)  # tied categories share
    values = filled(values, fill)
    varies = values.max(axis=1) > values.min(axis=1)
    owners_variance = (values.var(axis=1) * varies) @ (owner[:, None] == owner)
    factor = varies / np.sqrt(np.where(varies, owners_variance, 1) * max(len(levels), 1))
    scaler = Scaler(fill, values.mean(axis=1), np.full_like(fill, np.inf), factor, np.full(len(fill), np.inf), 0.0)
    design = scaler.apply(values)
    training = Training(design, stack.labels, unselected_evidence(design, stack.labels))
    return ClinicalFit(CovariateInputs(levels, scaler), training, COMPARATOR.fit(training))


def levels_of(covariates: Covariates) -> Levels:
    """In order of first appearance, so that spelling changes nothing."""
    return {name: [*filter(None, dict.fromkeys(z))] if z.dtype == object else None for name, z in covariates.items()}


def encode(data: Measurements, levels: Levels) -> Floats:
    """n x q: numbers, and one indicator for each category; NaN where missing."""
    columns = [np.empty((len(data.values), 0))]
    for name, known in levels.items():
        cells = data.covariates[name][:, None]
        columns.append(cells if known is None else np.where(cells == "", np.nan, cells == np.array(known, object)))
    return np.hstack(columns).astype(float)


def column_owners(levels: Levels) -> Ints:
    """The covariate that each encoded column belongs to."""
    return np.repeat(np.arange(len(levels)), [1 if known is None else len(known) for known in levels.values()])
