"""Trimmed mean of M values (Robinson and Oshlack 2010), against a reference sample frozen in training."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from cohortlock.core.data import Bools, Floats, Ints, Measurements, multiplicities
from cohortlock.core.normalisation.base import Grouping, Normalisation, Normaliser
from cohortlock.core.normalisation.log_cpm import LogCpm
from cohortlock.core.shifted import shifted

RATIO_TRIM = 0.3
ABUNDANCE_TRIM = 0.05


@dataclass(frozen=True, eq=False)
class TmmReference(Normaliser):
    prior: float
    reference: Floats  # one training sample's counts

    @property
    def private(self) -> str:
        return "tmm keeps one subject's counts as its reference"

    def apply(self, values: Floats) -> Floats:
        return LogCpm(self.prior).apply(values) - np.log2(self.factors(values))[:, None]

    def factors(self, counts: Floats) -> Floats:
        return np.array([tmm_factor(sample, self.reference) for sample in counts])


@dataclass(frozen=True)
class Tmm(Normalisation):
    name = "tmm"
    prior: float = field(default=0.25, metadata={"gt": 0})

    def fit(self, training: Measurements) -> TmmReference:
        [row] = ReferenceChoice(training.values).rows_for(np.arange(len(training.values))[None])
        return TmmReference(self.prior, training.values[row])

    def grouping(self, data: Measurements, pool: Ints) -> Grouping:
        return _ByReference(self.prior, ReferenceChoice(data.values), LogCpm(self.prior).on_pool(data, pool), {})

    def describe(self) -> str:
        return (
            f"log2(counts per million + {self.prior:g}), less log2 of the sample's TMM factor against one "
            "training sample, the one whose upper quartile is nearest the training mean"
        )


class ReferenceChoice:
    """As in edgeR: the training sample whose upper quartile is nearest the mean, less genes with no training read."""

    def __init__(self, counts: Floats) -> None:
        self.counts = counts
        self.ordered = np.sort(counts, axis=1)
        self.totals = counts.sum(axis=1)
        self.has_reads = (counts[:, ~counts.all(axis=0)] > 0).astype(np.float32)  # of the genes that some lack

    def rows_for(self, rows: Ints) -> Ints:
        """The reference of each of F training sets."""
        samples, genes = self.counts.shape
        in_training = multiplicities(rows, samples).astype(np.float32)
        pieces = np.array_split(in_training, 1 + len(rows) // 64)
        silent = np.concatenate([(piece @ self.has_reads == 0).sum(axis=1) for piece in pieces])
        position = (silent + 0.75 * (genes - silent - 1))[:, None]
        below = self.ordered[rows, np.floor(position).astype(int)]
        above = self.ordered[rows, np.ceil(position).astype(int)]
        quartile = (below + (above - below) * (position % 1)) / self.totals[rows]
        distance = np.abs(quartile - quartile.mean(axis=1, keepdims=True))
        sparse = np.median(quartile, axis=1) < 1e-20
        if sparse.any():
            distance[sparse] = -np.sqrt(self.counts).sum(axis=1)[rows[sparse]]
        return np.take_along_axis(rows, distance.argmin(axis=1, keepdims=True), axis=1)[:, 0]


@dataclass(frozen=True, eq=False)
class _ByReference:
    prior: float
    choice: ReferenceChoice
    log_cpm: Measurements
    factors: dict[int, Floats]  # every sample's, against each reference met so far

    def __call__(self, rows: Ints) -> Iterator[tuple[Measurements, Ints]]:
        counts = self.choice.counts
        references = self.choice.rows_for(rows)
        for row in np.unique(references).tolist():
            if row not in self.factors:
                self.factors[row] = TmmReference(self.prior, counts[row]).factors(counts)
        yield shifted(self.log_cpm, np.log2([self.factors[row] for row in references.tolist()])), np.arange(len(rows))


def tmm_factor(sample: Floats, reference: Floats) -> float:
    in_both = (sample > 0) & (reference > 0)
    if not in_both.any():
        return 1.0
    total = sample.sum()
    reference_total = reference.sum()
    own = sample[in_both]
    theirs = reference[in_both]
    log_ratio = np.log2((own / total) / (theirs / reference_total))
    abundance = (np.log2(own / total) + np.log2(theirs / reference_total)) / 2
    variance = (total - own) / total / own + (reference_total - theirs) / reference_total / theirs
    kept = _central(log_ratio, RATIO_TRIM) & _central(abundance, ABUNDANCE_TRIM) & (variance > 0)
    if np.abs(log_ratio).max() < 1e-6 or not kept.any():
        return 1.0
    return float(2 ** np.average(log_ratio[kept], weights=1 / variance[kept]))


def _central(values: Floats, trim: float) -> Bools:
    """The values whose rank, with ties averaged, survives trimming both ends."""
    ordered = np.sort(values)
    cut = int(len(values) * trim)

    def midrank(value: float) -> float:
        return float(ordered.searchsorted(value) + ordered.searchsorted(value, "right") + 1) / 2

    low = float(ordered[cut])
    high = float(ordered[-1 - cut])
    above_low = values >= low if midrank(low) >= cut + 1 else values > low
    below_high = values <= high if midrank(high) <= len(values) - cut else values < high
    return above_low & below_high
