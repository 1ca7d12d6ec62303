"""Median of ratios (Anders and Huber 2010), against geometric means frozen in training."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from cohortlock.core.data import Floats, Ints, Measurements, parts
from cohortlock.core.kernels import medians
from cohortlock.core.kernels.compiling import fast_path
from cohortlock.core.normalisation.base import Grouping, Normalisation, Normaliser
from cohortlock.core.normalisation.log_cpm import LogCpm
from cohortlock.core.screen import observed_median
from cohortlock.core.shifted import shifted
from cohortlock.errors import CohortlockError

FITS_AT_ONCE = 40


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
        return np.exp(median_differences(logged, self.genes, self.centre))

    def log2_correction(self, logged: Floats, totals: Floats) -> Floats:
        """n x 1: each sample's effective library size over its total count."""
        return np.log2(self.size_factors(logged) * self.library / totals)[:, None]


@dataclass(frozen=True)
class MedianOfRatios(Normalisation):
    name = "median_of_ratios"
    prior: float = field(default=0.25, metadata={"gt": 0})

    def fit(self, training: Measurements) -> GeometricMeans:
        return self.from_logs(log_counts(training.values), training.values.sum(axis=1))

    def from_logs(self, logged: Iterable[Floats], totals: Floats) -> GeometricMeans:
        mean_log = np.divide(sum(logged), len(totals))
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
        for fits in parts(len(rows), FITS_AT_ONCE):
            means = (self.step.from_logs((self.logged[i] for i in own), self.totals[own]) for own in rows[fits])
            shifts = np.array([own.log2_correction(self.logged, self.totals)[:, 0] for own in means])
            yield shifted(self.log_cpm, shifts), np.arange(len(rows))[fits]


def log_counts(counts: Floats) -> Floats:
    """NaN where there is no read."""
    return np.log(np.where(counts > 0, counts, np.nan), order="C")


@fast_path(medians.median_differences)
def median_differences(logged: Floats, genes: Ints, centre: Floats) -> Floats:
    """For each sample, over the genes that it has reads of: one that was not trained on may lack some."""
    return observed_median((logged[:, genes] - centre)[:, :, None])[:, 0]
