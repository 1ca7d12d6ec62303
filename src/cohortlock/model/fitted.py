"""One recipe fitted on a whole cohort: a batch of one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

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

    def feature_weights(self) -> pd.Series:
        """For each feature that is used, its share of the weight that the selection gives them."""
        weights = np.zeros(len(self.features))
        for part in self.state["parts"]:
            design = part["design"]
            own = design["weight"][0] ** 2
            np.add.at(weights, self.pool[design["columns"][0]], own / max(own.sum(), 1e-300))
        used = self.used()
        return pd.Series(weights[used] / len(self.state["parts"]), [self.features[j] for j in used])

    def inputs(self, data: Data, *, impute_absent: bool = False) -> tuple[Matrix, np.ndarray, np.ndarray]:
        """New samples as the state expects them: normalised values, encoded covariates and their rows.

        Absent features are refused unless the check has weighed them. They then take their training mean.
        """
        n, position = len(data.values), {feature: j for j, feature in enumerate(data.features)}
        source = np.array([position.get(feature, -1) for feature in self.features])
        if not impute_absent:
            self._refuse_absent(source < 0)
        values = np.where(source < 0, 0.0 if self.scale == "counts" else np.nan, data.values[:, source])
        with np.errstate(divide="ignore", invalid="ignore"):  # a sample may have no read in any gene that is known
            aligned = Data(values, self.features, self.scale)
            normalised = np.array(self.recipe.normalisation.apply(self.normalisation, aligned, self.pool))
        for part in self.state["parts"]:
            columns, centre = part["design"]["columns"][0], part["design"]["centre"][0]
            absent = source[self.pool[columns]] < 0
            normalised[:, columns[absent]] = centre[absent]
        return Matrix(normalised, self.pool), encode_clinical(data.clinical, self.levels, n), np.arange(n)[None]

    def _refuse_absent(self, absent: np.ndarray) -> None:
        if names := [self.features[j] for j in self.used() if absent[j]]:
            raise CohortlockError(f"The samples lack {len(names)} features that the model uses: {listed(names)}.")
        if self.abundance[absent].sum() > MAX_ABSENT_READS:
            names = [self.features[j] for j in np.argsort(-self.abundance) if absent[j]]
            raise CohortlockError(f"The samples lack genes that their library sizes depend on: {listed(names)}.")

    def predict(self, data: Data, *, impute_absent: bool = False) -> dict[str, np.ndarray]:
        """Each view's probabilities. A sample gets the same ones alone as among others."""
        scored = score_recipe(self.recipe, self.state, *self.inputs(data, impute_absent=impute_absent))
        return {view: scored[view][0] for view in sorted(scored)}
