"""Median of ratios (Anders and Huber 2010), against geometric means frozen in training."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from cohortlock.core.data import Floats, Ints, Measurements
from cohortlock.core.normalisation.base import Grouping, Normalisation, Normaliser
from cohortlock.core.normalisation.log_cpm import LogCpm
from cohortlock.errors import CohortlockError


@dataclass(frozen=True, eq=False)
class GeometricMeans(Normaliser):
    prior: float
    genes: Ints  # those with reads in every training sample
    centre: Floats  # their mean log count
    library: float  # the geometric mean of the training samples' total counts

    def apply(self, values: Floats) -> Floats:
        correction = self.log2_correction(log_counts(values), values.sum(axis=1))
        return LogCpm(self.prior).apply(values) - correction

    def size_factors(self, logged: Floats) -> Floats:
        log_ratios = logged.take(self.genes, axis=1)
        log_ratios -= self.centre
        incomplete = np.isnan(log_ratios.sum(axis=1))  # a sample that was not trained on may lack some genes
        medians = np.zeros(len(logged))
        medians[~incomplete] = _median(log_ratios[~incomplete])
        for row in np.flatnonzero(incomplete):
            observed = log_ratios[row, ~np.isnan(log_ratios[row])]
            medians[row] = _median(observed) if observed.size else 0
        return np.exp(medians)

    def log2_correction(self, logged: Floats, totals: Floats) -> Floats:
        """n x 1: each sample's effective library size over its total count."""
        return np.log2(self.size_factors(logged) * self.library / totals)[:, None]


@dataclass(frozen=True)
class MedianOfRatios(Normalisation):
    name = "median_of_ratios"
    stacked = False
    prior: float = field(default=0.25, metadata={"gt": 0})

    def fit(self, training: Measurements) -> GeometricMeans:
        return self.from_logs(log_counts(training.values), training.values.sum(axis=1))

    def from_logs(self, logged: Floats, totals: Floats) -> GeometricMeans:
        mean_log = logged.mean(axis=0)
        genes = np.flatnonzero(~np.isnan(mean_log))
        if not genes.size:
            raise CohortlockError("median_of_ratios needs a gene with reads in every sample. Use log_cpm or tmm.")
        return GeometricMeans(self.prior, genes, mean_log[genes], float(np.exp(np.log(totals).mean())))

    def grouping(self, data: Measurements, pool: Ints) -> Grouping:
        return _EachFit(self, LogCpm(self.prior).on_pool(data, pool), log_counts(data.values), data.values.sum(axis=1))

    def describe(self) -> str:
        return (
            f"log2(counts per million + {self.prior:g}), corrected to a library size of the sample's median "
            "ratio to the training samples' geometric means, times their geometric mean total count"
        )


@dataclass(frozen=True, eq=False)
class _EachFit:
    step: MedianOfRatios
    log_cpm: Measurements
    logged: Floats
    totals: Floats

    def __call__(self, rows: Ints) -> Iterator[tuple[Measurements, Ints]]:
        for position, training in enumerate(rows):
            means = self.step.from_logs(self.logged[training], self.totals[training])
            corrected = self.log_cpm.values - means.log2_correction(self.logged, self.totals)
            yield replace(self.log_cpm, values=corrected), np.array([position])


def log_counts(counts: Floats) -> Floats:
    """NaN where there is no read."""
    return np.log(np.where(counts > 0, counts, np.nan), order="C")


def _median(values: Floats) -> Floats:
    """`np.median` along the last axis, which it reorders: one partition, where NumPy makes three."""
    half, odd = divmod(values.shape[-1], 2)
    values.partition(half)
    upper = values[..., half]
    return upper if odd else np.add(upper, values[..., :half].max(axis=-1)) / 2
