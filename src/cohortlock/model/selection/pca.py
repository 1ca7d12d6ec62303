"""Principal components of the most variable features."""

from dataclasses import dataclass, field

import numpy as np

from cohortlock.model.batch import State
from cohortlock.model.selection.top_variance import TopVariance


@dataclass(frozen=True)
class Pca(TopVariance):
    name = "pca"
    components: int = field(default=5, metadata={"ge": 1, "le": 1000})

    def loadings(self, state: State, scaled: np.ndarray) -> np.ndarray:
        centred = scaled - scaled.mean(1, keepdims=True)
        variance, scores = np.linalg.eigh(centred @ centred.mT)
        variance, scores = variance[:, : -self.components - 1 : -1], scores[:, :, : -self.components - 1 : -1]
        variance = np.where(variance > 1e-10, variance, np.inf)  # more components asked for than there are
        axes = centred.mT @ scores / np.sqrt(variance)[:, None]
        return axes * np.where(axes.max(1) >= -axes.min(1) * (1 - 1e-9), 1, -1)[:, None]  # largest loading positive

    def score_names(self) -> list[str]:
        return [f"PC{i + 1}" for i in range(self.components)]

    def describe(self) -> str:
        return f"the first {self.components} principal components, after scaling, of {super().describe()}"
