"""Median of ratios (Anders and Huber 2010), against geometric means frozen in training."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cohortlock.errors import CohortlockError
from cohortlock.model.batch import Data, Fits, State
from cohortlock.model.normalisation.composition import CompositionCorrected


@dataclass(frozen=True)
class MedianOfRatios(CompositionCorrected):
    name = "median_of_ratios"
    batched = False

    def groups(self, data: Data, fits: Fits) -> Iterator[tuple[State, np.ndarray]]:
        present = data.memo.remember("present", lambda: np.ascontiguousarray(data.values > 0))
        for i, rows in enumerate(fits.rows):
            genes = np.flatnonzero(present[rows].all(0))
            if not genes.size:
                raise CohortlockError("median_of_ratios needs a gene with reads in every sample. Use log_cpm or tmm.")
            centre = _log_counts(data)[rows].mean(0)[genes]
            library = np.exp(np.log(_totals(data)[rows]).mean())
            yield {"genes": genes, "centre": centre, "library": np.asarray(library)}, np.array([i])

    def factors(self, state: State, data: Data) -> np.ndarray:
        return size_factors(state, data) * state["library"] / _totals(data)

    def describe(self) -> str:
        return (
            f"log2(counts per million + {self.prior:g}), corrected to a library size of the sample's median "
            "ratio to the training samples' geometric means, times their geometric mean total count"
        )


def _log_counts(data: Data) -> np.ndarray:
    return data.memo.remember("log counts", lambda: np.log(np.where(data.values > 0, data.values, np.nan), order="C"))


def _totals(data: Data) -> np.ndarray:
    return data.memo.remember("totals", lambda: data.values.sum(1))


def size_factors(state: State, data: Data) -> np.ndarray:
    ratios = _log_counts(data).take(state["genes"], 1)
    ratios -= state["centre"]
    gappy, sizes = np.isnan(ratios.sum(1)), np.ones(len(ratios))
    for i in np.flatnonzero(gappy):  # a sample that was not trained on may have no reads for some of the genes
        if (seen := ratios[i, ~np.isnan(ratios[i])]).size:
            sizes[i] = np.exp(_median(seen))
    sizes[~gappy] = np.exp(_median(ratios[~gappy]))
    return sizes


def _median(values: np.ndarray) -> np.ndarray:
    """Along the last axis, which it reorders. One partition, where NumPy's makes three."""
    half, odd = divmod(values.shape[-1], 2)
    values.partition(half)
    return values[..., half] if odd else (values[..., half] + values[..., :half].max(-1)) / 2
