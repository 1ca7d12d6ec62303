"""The filter, and every feature's statistics on each fit's training rows: the work that all selections share."""

from dataclasses import dataclass, field
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np

from cohortlock.core.data import Bools, Floats, Ints, Measurements, Scale, Stack
from cohortlock.core.kernels import columns as column_kernels
from cohortlock.core.kernels import medians, moments
from cohortlock.core.kernels.compiling import fast_path
from cohortlock.core.step import Step


@dataclass(frozen=True)
class Filter(Step):
    min_cpm: float = field(default=0.5, metadata={"ge": 0})
    min_expressed: float = field(default=0.25, metadata={"ge": 0, "le": 1})
    max_missing: float = field(default=0.2, metadata={"ge": 0, "lt": 1})

    def detected(self, data: Measurements) -> Bools:
        if data.scale in ("counts", "tpm"):
            least_count: Floats = self.min_cpm * data.values.sum(axis=1, keepdims=True, where=data.values > 0) / 1e6
            return data.values >= least_count
        return ~np.isnan(data.values)

    def least(self, scale: Scale, rows: int) -> int:
        """In how many of this many training rows a feature must be detected."""
        share = self.min_expressed if scale in ("counts", "tpm") else 1 - self.max_missing
        return ceil(rows * share - 1e-9)

    def describe(self, scale: Scale = "counts") -> str:
        if scale in ("counts", "tpm"):
            return f"genes with at least {self.min_cpm:g} CPM in at least {self.min_expressed:.0%} of training samples"
        kept = f"features missing in at most {self.max_missing:.0%} of training samples"
        return f"{kept}, with training-median imputation"


@dataclass(frozen=True, eq=False)
class Screen:
    """A feature is usable in a fit if it passes the filter and varies. The statistics are F x p."""

    stack: Stack
    contrast: Floats  # mean difference x sqrt(n1 n0 / m)
    sd: Floats  # pooled within outcomes; 0 if not usable
    usable: Ints  # a count
    mean_sd: Floats  # F, over those

    @cached_property
    def shared(self) -> dict[object, Any]:
        """What fast paths keep here for the next recipe."""
        return {}


@fast_path(moments.outcome_moments)
def outcome_moments(stack: Stack, detected: Bools, least: int) -> tuple[Floats, Floats, Ints, Floats]:
    """A screen's statistics. The contrast over the SD is Student's t."""
    every_feature = np.tile(np.arange(len(stack.data.features)), (len(stack.rows), 1))
    values = filled(stack.data.values[stack.rows], stand_ins(stack, every_feature))
    positive = stack.labels[:, :, None] == 1
    mean_1 = values.mean(axis=1, where=positive, keepdims=True)
    mean_0 = values.mean(axis=1, where=~positive, keepdims=True)
    contrast = (mean_1 - mean_0)[:, 0] / np.sqrt(1 / positive.sum(axis=1) + 1 / (~positive).sum(axis=1))
    within = ((values - np.where(positive, mean_1, mean_0)) ** 2).sum(axis=1)
    rounding = 1e-12 * (values**2).sum(axis=1)  # what is left of a feature that is constant
    usable = (within + contrast**2 > rounding) & (detected[stack.rows].sum(axis=1) >= least)
    sd = np.sqrt(np.maximum(within, rounding) / max(values.shape[1] - 2, 1)) * usable
    return contrast, sd, usable.sum(axis=1), sd.sum(axis=1) / np.maximum(usable.sum(axis=1), 1)


def total_variance(contrast: Floats, sd: Floats, rows: int) -> Floats:
    """Over the training rows of both outcomes together."""
    return (contrast**2 + (rows - 2) * sd**2) / (rows - 1)


@fast_path(column_kernels.values_of)
def values_of(data: Measurements, rows: Ints, columns: Ints) -> Floats:
    """F x rows x k: each fit's own."""
    return data.values[rows[:, :, None], columns[:, None, :]]


@fast_path(column_kernels.at_columns)
def at_columns(statistic: Floats, columns: Ints) -> Floats:
    return np.take_along_axis(statistic, columns, axis=1)


def stand_ins(stack: Stack, columns: Ints) -> Floats:
    """F x k: what stands for a missing value. Counts are never missing."""
    return np.zeros(columns.shape) if stack.data.scale == "counts" else training_medians(stack, columns)


@fast_path(medians.training_medians)
def training_medians(stack: Stack, columns: Ints) -> Floats:
    return observed_median(values_of(stack.data, stack.rows, columns))


def observed_median(values: Floats) -> Floats:
    """Over the rows of F x m x k values; 0 where none has a value."""
    ordered = np.sort(values, axis=1)
    observed = (~np.isnan(values)).sum(axis=1, keepdims=True)
    middle = np.take_along_axis(ordered, (observed - 1) // 2, 1) + np.take_along_axis(ordered, observed // 2, 1)
    return np.nan_to_num(middle[:, 0] / 2)


def filled(values: Floats, fill: Floats) -> Floats:
    return np.where(np.isnan(values), fill[:, None], values)


def largest(scores: Floats, count: int) -> Ints:
    """Each fit's best columns, best first. If ten digits agree, the earlier column wins."""
    mantissa, exponent = np.frexp(scores)
    rounded = np.ldexp(np.round(mantissa * 2**33), exponent)
    return np.argsort(-rounded, axis=1, kind="stable")[:, :count]
