"""The most variable features, chosen without labels, and their principal components."""

from dataclasses import dataclass, field

import numpy as np

from cohortlock.core.data import Floats, Ints
from cohortlock.core.kernels import ranking
from cohortlock.core.kernels.compiling import fast_path
from cohortlock.core.screen import Screen, largest, total_variance
from cohortlock.core.selection.base import Selected, Selection
from cohortlock.core.selection.scores import Scores

FEW_ROWS = 100


@dataclass(frozen=True)
class TopVariance(Selection):
    name = "top_variance"
    k: int = field(default=500, metadata={"ge": 1})

    def select(self, screen: Screen) -> Selected:
        return most_variable(screen, self.k)

    def describe(self) -> str:
        return f"the {self.k} with the largest variance"


@dataclass(frozen=True)
class Pca(Scores):
    name = "pca"
    k: int = field(default=500, metadata={"ge": 1})
    components: int = field(default=5, metadata={"ge": 1, "le": 1000})

    def select(self, screen: Screen) -> Selected:
        return most_variable(screen, self.k)

    def loadings(self, screen: Screen, scaled: Floats) -> Floats:
        centred = scaled - scaled.mean(axis=1, keepdims=True)
        wide = centred.shape[1] <= max(centred.shape[2], FEW_ROWS)  # either product has the same eigenvalues
        eigenvalues, eigenvectors = np.linalg.eigh(centred @ centred.mT if wide else centred.mT @ centred)
        leading = slice(None, -self.components - 1, -1)
        squares = np.where(eigenvalues[:, leading] > 1e-10, eigenvalues[:, leading], np.inf)  # there may be too few
        vectors = eigenvectors[:, :, leading]
        axes: Floats = (
            centred.mT @ vectors / np.sqrt(squares)[:, None] if wide else vectors * (squares < np.inf)[:, None]
        )
        largest_is_positive = axes.max(axis=1) >= -axes.min(axis=1) * (1 - 1e-9)
        return np.where(largest_is_positive[:, None], axes, -axes)

    def score_names(self) -> list[str]:
        return [f"PC{number}" for number in range(1, self.components + 1)]

    def describe(self) -> str:
        features = TopVariance(self.k).describe()
        return f"the first {self.components} principal components, after scaling, of {features}"


def most_variable(screen: Screen, k: int) -> Selected:
    columns = largest_variance(screen, k)
    return Selected(columns, (np.take_along_axis(screen.sd, columns, axis=1) > 0).astype(float))


@fast_path(ranking.largest_variance)
def largest_variance(screen: Screen, count: int) -> Ints:
    variance = total_variance(screen.contrast, screen.sd, screen.stack.rows.shape[1])
    return largest(variance * (screen.sd > 0), count)
