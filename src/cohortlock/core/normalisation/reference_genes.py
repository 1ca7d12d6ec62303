"""Each log value less the mean of a few reference genes', as in qPCR's delta Ct (Vandesompele et al. 2002)."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from cohortlock.core.data import Floats, Ints, Measurements, Scale
from cohortlock.core.normalisation.base import Grouping, Normalisation, Normaliser, OneMatrix
from cohortlock.core.selection.fixed import names_in_short
from cohortlock.errors import listed


@dataclass(frozen=True, eq=False)
class AgainstReferences(Normaliser):
    positions: Ints
    offset: float | None  # added before taking logs; None if the values are logs already

    def apply(self, values: Floats) -> Floats:
        logs = values if self.offset is None else np.log2(values + self.offset)
        relative: Floats = logs - logs[:, self.positions].mean(axis=1, keepdims=True)
        relative[:, self.positions] = 0  # so that no selection takes a reference
        return relative

    def references(self) -> list[int]:
        return [int(position) for position in self.positions]

    def library_reads(self, values: Floats) -> Floats:
        return values * np.isin(np.arange(values.shape[1]), self.positions)


@dataclass(frozen=True)
class ReferenceGenes(Normalisation):
    name = "reference_genes"
    scales = ("counts", "tpm", "intensity", "continuous")
    genes: tuple[str, ...] = field(metadata={"min_length": 1})
    prior: float = field(default=1.0, metadata={"gt": 0})

    def fit(self, training: Measurements) -> AgainstReferences:
        positions = np.flatnonzero(pd.Index(training.features).isin(self.genes))
        return AgainstReferences(positions, self.offset_for(training.scale))

    def offset_for(self, scale: Scale) -> float | None:
        return {"continuous": None, "intensity": 0.0}.get(scale, self.prior)

    def grouping(self, data: Measurements, pool: Ints) -> Grouping:
        return OneMatrix(replace(data, values=self.fit(data).apply(data.values)).with_features(pool))

    def unsuitable(self, data: Measurements) -> str | None:
        return unmeasured_references(data, self.genes)

    def label_details(self) -> list[str]:
        return [*names_in_short(self.genes), *super().label_details()]

    def describe(self) -> str:
        return (
            f"each log value less the mean of those of {', '.join(self.genes)} in the same sample, where a log value "
            f"is log2(x + {self.prior:g}) for counts and TPM, log2(x) for intensities, and otherwise x itself"
        )


def unmeasured_references(data: Measurements, genes: tuple[str, ...]) -> str | None:
    """Without one of them, every value of a sample would be wrong."""
    if absent := sorted(set(genes) - set(data.features)):
        return f"the reference genes {listed(absent)} are not among the features"
    values = data.values[:, pd.Index(data.features).get_indexer(genes)]
    unmeasured = np.isnan(values) | ((values == 0) & (data.scale != "continuous"))
    if not unmeasured.any():
        return None
    which = listed(gene for gene, own in zip(genes, unmeasured.T, strict=True) if own.any())
    return f"the reference genes {which} have no value in {unmeasured.any(axis=1).sum()} samples"
