"""One score per gene set: the sum of its members' scaled values."""

from dataclasses import dataclass, field

import numpy as np

from cohortlock.core.data import Bools, Floats, Ints, Measurements
from cohortlock.core.screen import Screen
from cohortlock.core.selection.base import Selected
from cohortlock.core.selection.scores import Scores
from cohortlock.schema import digest

SHIPPED = "the model-written blood lineage markers"


@dataclass(frozen=True)
class GeneSets(Scores):
    name = "gene_sets"
    top_k = False
    sets: tuple[tuple[str, tuple[str, ...]], ...] = field(default=(), metadata={"min_length": 1})
    source: str = ""
    min_genes: int = field(default=3, metadata={"ge": 1})

    def membership(self, data: Measurements) -> tuple[Ints, Bools]:
        """The positions of the features that are in any set, and which sets each is in."""
        positions = data.positions_by_symbol
        members = [{j for gene in genes for j in positions.get(gene.upper(), ())} for _, genes in self.sets]
        columns = np.array(sorted(set().union(*members)), int)
        inside = np.zeros((len(columns), len(members)), bool)
        for number, own in enumerate(members):
            inside[np.searchsorted(columns, list(own)), number] = True
        return columns, inside

    def usable_members(self, screen: Screen) -> tuple[Ints, Bools]:
        """The same, with F x k x sets: whether a feature counts towards a set in each fit."""
        columns, inside = self.membership(screen.stack.data)
        usable = (screen.sd[:, columns] > 0)[:, :, None] & inside
        return columns, usable & (usable.sum(axis=1, keepdims=True) >= self.min_genes)

    def select(self, screen: Screen) -> Selected:
        columns, members = self.usable_members(screen)
        return Selected(np.tile(columns, (len(members), 1)), np.any(members, axis=2).astype(float))

    def loadings(self, screen: Screen, scaled: Floats) -> Floats:
        members = self.usable_members(screen)[1].astype(float)
        sd = (scaled @ members).std(axis=1, keepdims=True)
        return np.asarray(members / np.where(sd > 1e-9, sd, np.inf))

    def score_names(self) -> list[str]:
        return [name for name, _ in self.sets]

    def width(self, features: int) -> int:
        return min(features, sum(len(genes) for _, genes in self.sets))

    def unsuitable(self, data: Measurements) -> str | None:
        present = int((self.membership(data)[1].sum(axis=0) >= self.min_genes).sum())
        if 2 * present >= len(self.sets):
            return None
        return f"only {present} of its {len(self.sets)} gene sets have {self.min_genes} genes among the features"

    def label_details(self) -> list[str]:
        own = [f"{self.source} {digest(self.sets)[:4]}"] if self.source != SHIPPED else []
        return [*own, *super().label_details()]

    def describe(self) -> str:
        return (
            f"one standardised score, the sum of its scaled members, for each of the {len(self.sets)} gene sets of "
            f"{self.source or 'the recipe'} that has at least {self.min_genes} members left"
        )
