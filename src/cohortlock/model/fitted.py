"""One recipe fitted on a whole cohort: a batch of one."""

from dataclasses import dataclass

import numpy as np

from cohortlock.errors import CohortlockError, listed
from cohortlock.model.batch import Data, Fits, State
from cohortlock.model.clinical import Levels, encode_clinical, levels_of
from cohortlock.model.matrix import Matrix
from cohortlock.model.recipe import Recipe, fit_recipe, score_recipe, screens

MAX_ABSENT_READS = 0.01


@dataclass(frozen=True, eq=False)
class Fitted:
    recipe: Recipe
    scale: str
    features: list[str]
    levels: Levels
    pool: np.ndarray  # the features that the state's columns index
    abundance: np.ndarray  # each feature's share of the training reads; zeros for continuous data
    normalisation: State
    state: State

    @classmethod
    def fit(cls, recipe: Recipe, data: Data, labels: np.ndarray) -> "Fitted":
        [(_, normalisation, screen)] = screens([recipe], data, Fits(np.arange(len(labels))[None], labels[None]))
        reads = data.values.sum(0) / data.values.sum() if data.scale == "counts" else np.zeros(len(data.features))
        levels, pool, state = levels_of(data.clinical), screen.matrix.pool, fit_recipe(recipe, screen)
        return cls(recipe, data.scale, data.features, levels, pool, reads, normalisation, state)

    def used(self) -> np.ndarray:
        """The positions of the features that carry weight."""
        designs = [part["design"] for part in self.state["parts"]]
        return np.unique(np.concatenate([self.pool[each["columns"][each["weight"] > 0]] for each in designs]))

    def blank(self, clinical: dict[str, np.ndarray], n: int) -> Data:
        """Samples with covariates but no measurements, for scoring A."""
        return Data(np.ones((n, len(self.features))), self.features, self.scale, clinical)

    def inputs(self, data: Data) -> tuple[Matrix, np.ndarray, np.ndarray]:
        """New samples as the state expects them: normalised values, encoded covariates and their rows."""
        n, position = len(data.values), {feature: j for j, feature in enumerate(data.features)}
        source = np.array([position.get(feature, -1) for feature in self.features])
        if absent := [self.features[j] for j in self.used() if source[j] < 0]:
            raise CohortlockError(f"The samples lack {len(absent)} features that the model uses: {listed(absent)}.")
        if self.abundance[source < 0].sum() > MAX_ABSENT_READS:
            absent = [self.features[j] for j in np.argsort(-self.abundance) if source[j] < 0]
            raise CohortlockError(f"The samples lack genes that their library sizes depend on: {listed(absent)}.")
        values = np.where(source < 0, 0.0 if self.scale == "counts" else np.nan, data.values[:, source])
        normalised = self.recipe.normalisation.apply(
            self.normalisation, Data(values, self.features, self.scale), self.pool
        )
        return Matrix(normalised, self.pool), encode_clinical(data.clinical, self.levels, n), np.arange(n)[None]

    def predict(self, data: Data) -> dict[str, np.ndarray]:
        """Each view's probabilities. A sample gets the same ones alone as among others."""
        scored = score_recipe(self.recipe, self.state, *self.inputs(data))
        return {view: scored[view][0] for view in sorted(scored)}
