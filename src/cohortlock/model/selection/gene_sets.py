"""One score per gene set: the sum of its members' scaled values."""

from dataclasses import dataclass, field

import numpy as np

from cohortlock.model.batch import State
from cohortlock.model.screen import Screen
from cohortlock.model.selection.base import Selection


@dataclass(frozen=True)
class GeneSets(Selection):
    name = "gene_sets"
    sets: tuple[tuple[str, tuple[str, ...]], ...] = field(default=(), metadata={"min_length": 1})
    source: str = ""
    min_genes: int = field(default=3, metadata={"ge": 1})

    def membership(self, features: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """The positions of the features that are in any set, and which sets each is in."""
        members = [{gene.upper() for gene in genes} for _, genes in self.sets]
        anywhere = set().union(*members)
        found = [j for j, feature in enumerate(features) if feature.upper() in anywhere]
        inside = [[features[j].upper() in genes for genes in members] for j in found]
        return np.array(found, int), np.array(inside, float).reshape(len(found), len(members))

    def width(self, p: int) -> int:
        return min(p, sum(len(genes) for _, genes in self.sets))

    def unsuitable(self, features: list[str]) -> str | None:
        present = int((self.membership(features)[1].sum(0) >= self.min_genes).sum())
        if 2 * present >= len(self.sets):
            return None
        return f"only {present} of its {len(self.sets)} gene sets have {self.min_genes} genes among the features"

    def select(self, screen: Screen) -> State:
        found, inside = screen.data.memo.remember(self, lambda: self.membership(screen.data.features))
        pool = screen.matrix.pool
        columns = np.minimum(np.searchsorted(pool, found), len(pool) - 1)
        inside = (screen.usable[:, columns] & (pool[columns] == found))[:, :, None] * inside
        inside *= inside.sum(1, keepdims=True) >= self.min_genes
        return {"columns": np.tile(columns, (len(inside), 1)), "weight": inside.max(2), "loadings": inside}

    def loadings(self, state: State, scaled: np.ndarray) -> np.ndarray:
        sd = (scaled @ state["loadings"]).std(1, keepdims=True)
        return state["loadings"] / np.where(sd > 1e-9, sd, np.inf)

    def score_names(self) -> list[str]:
        return [name for name, _ in self.sets]

    def describe(self) -> str:
        return (
            f"one standardised score, the sum of its scaled members, for each of the {len(self.sets)} gene sets of "
            f"{self.source or 'the recipe'} that has at least {self.min_genes} members left"
        )
