"""Trimmed mean of M values (Robinson and Oshlack 2010), against a reference sample frozen in training."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cohortlock.model.batch import Data, Fits, State
from cohortlock.model.normalisation.composition import CompositionCorrected


@dataclass(frozen=True)
class Tmm(CompositionCorrected):
    name = "tmm"

    def groups(self, data: Data, fits: Fits) -> Iterator[tuple[State, np.ndarray]]:
        chosen = tmm_references(data, fits)
        for row in np.unique(chosen):
            yield {"reference": data.values[row]}, np.flatnonzero(chosen == row)

    def factors(self, state: State, data: Data) -> np.ndarray:
        reference = np.ascontiguousarray(state["reference"])
        return data.memo.remember(
            ("tmm", hash(reference.tobytes())), lambda: np.array([tmm_factor(row, reference) for row in data.values])
        )

    def describe(self) -> str:
        return (
            f"log2(counts per million + {self.prior:g}), less log2 of the sample's TMM factor against one "
            "training sample, the one whose upper quartile is nearest the training mean"
        )


def tmm_references(data: Data, fits: Fits) -> np.ndarray:
    """Each fit's reference row. As in edgeR, quartiles leave out the genes with no read in training."""
    n, p = data.values.shape
    ordered = data.memo.remember("sorted counts", lambda: np.sort(data.values, axis=1))
    seen = data.memo.remember("sparse genes", lambda: (data.values[:, ~data.values.all(0)] > 0).astype(np.float32))
    masks = fits.spread(n).astype(np.float32)
    silent = np.concatenate([(masks[i : i + 64] @ seen == 0).sum(1) for i in range(0, len(fits), 64)])
    position = (silent + 0.75 * (p - silent - 1))[:, None]
    below, above = (ordered[fits.rows, edge(position).astype(int)] for edge in (np.floor, np.ceil))
    quartile = (below + (above - below) * (position % 1)) / data.values.sum(1)[fits.rows]
    distance = np.abs(quartile - quartile.mean(1, keepdims=True))
    if (sparse := np.median(quartile, axis=1) < 1e-20).any():
        distance[sparse] = -np.sqrt(data.values).sum(1)[fits.rows[sparse]]
    return fits.rows[np.arange(len(fits)), distance.argmin(1)]


def tmm_factor(sample: np.ndarray, reference: np.ndarray) -> float:
    both, total, reference_total = (sample > 0) & (reference > 0), sample.sum(), reference.sum()
    x, r = sample[both], reference[both]
    if not both.any():
        return 1.0
    ratio = np.log2((x / total) / (r / reference_total))
    abundance = (np.log2(x / total) + np.log2(r / reference_total)) / 2
    variance = (total - x) / total / x + (reference_total - r) / reference_total / r
    keep = _central(ratio, 0.3) & _central(abundance, 0.05) & (variance > 0)
    if np.abs(ratio).max() < 1e-6 or not keep.any():
        return 1.0
    return float(2 ** np.average(ratio[keep], weights=1 / variance[keep]))


def _central(values: np.ndarray, trim: float) -> np.ndarray:
    """The values whose rank, with ties averaged, survives trimming both ends."""
    ordered, cut = np.sort(values), int(len(values) * trim)
    low, high = ordered[cut], ordered[-1 - cut]
    low_rank, high_rank = ((ordered.searchsorted(v) + ordered.searchsorted(v, "right") + 1) / 2 for v in (low, high))
    above = values >= low if low_rank >= cut + 1 else values > low
    return above & (values <= high if high_rank <= len(values) - cut else values < high)
