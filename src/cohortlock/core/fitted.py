"""A model with what it takes to meet new samples: its features by name, and a rule for those that are absent."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cohortlock.core.clinical import Levels, levels_of
from cohortlock.core.data import Floats, Ints, Measurements, Scale
from cohortlock.core.logistic import sigmoid
from cohortlock.core.model import Model, as_reported, fit_model
from cohortlock.core.normalisation.reference_genes import unmeasured_references
from cohortlock.core.recipe import Recipe
from cohortlock.core.step import Learned
from cohortlock.core.views import VIEWS, View
from cohortlock.errors import CohortlockError, listed

MAX_ABSENT_READS = 0.01


@dataclass(frozen=True, eq=False)
class Fitted(Learned):
    model: Model
    scale: Scale
    features: list[str]
    abundance: Floats  # each feature's share of the training reads; zeros unless they are counts

    @property
    def levels(self) -> Levels:
        return self.model.views.covariates.levels

    @property
    def references(self) -> tuple[str, ...]:
        return tuple(self.features[j] for j in self.model.normaliser.references())

    def require_references(self, data: Measurements) -> None:
        if self.references and (reason := unmeasured_references(data, self.references)):
            raise CohortlockError(f"These samples cannot be scored: {reason}. Mend them, or leave them out.")

    def respelled(self, levels: Levels) -> "Fitted":
        """The same model, for data that spell the same categories otherwise."""
        views = self.model.views
        views = replace(views, covariates=replace(views.covariates, levels=levels))  # type: ignore[type-var]
        return replace(self, model=replace(self.model, views=views))

    def feature_weights(self) -> pd.Series:
        """For each feature that is used, in order of name, its share of the weight that the selection gives."""
        weights = np.zeros(len(self.features))
        parts = self.model.views.omics_inputs()
        for inputs in parts:
            squares = inputs.weight[0] ** 2
            np.add.at(weights, inputs.columns[0], squares / max(squares.sum(), 1e-300) / len(parts))
        return pd.Series(weights, self.features)[weights > 0]

    def needed_features(self) -> set[str]:
        """Those that can change a prediction."""
        by_library = self.scale == "counts" and not self.references
        if by_library or self.model.normaliser.uses_every_feature:
            return set(self.features)
        return {*self.feature_weights().index, *self.references}

    def require_features(self, features: list[str]) -> None:
        """Refuse samples that lack a feature that matters."""
        absent = pd.Series(self.abundance, self.features).drop(features, errors="ignore")
        used = self.feature_weights().index.intersection(absent.index)
        if len(used):
            raise CohortlockError(f"The samples lack {len(used)} features that the model uses: {listed(used)}.")
        if absent.sum() > MAX_ABSENT_READS:
            genes = absent.sort_values(ascending=False).index
            raise CohortlockError(f"The samples lack genes that their library sizes depend on: {listed(genes)}.")

    def predict(self, data: Measurements) -> dict[View, Floats]:
        self.require_references(data)
        if data.features == self.features:
            return self.model.predict(data)
        self.require_features(data.features)
        return predict_by_name(self.model, self.features, data)


def fit(recipe: Recipe, training: Measurements, labels: Ints) -> Fitted:
    model = fit_model(recipe, training, labels, levels_of(training.covariates))
    reads = model.normaliser.library_reads(training.values).sum(axis=0)
    abundance = reads / reads.sum() if training.scale == "counts" else np.zeros(len(reads))
    return Fitted(model, training.scale, training.features, abundance)


def normalise_by_name(model: Model, features: list[str], data: Measurements) -> Measurements:
    """On the training `features`. One that the samples lack takes its training mean."""
    source = pd.Index(data.features).get_indexer(features)
    absent = source < 0
    values = data.values if data.features == features else data.values.take(source, axis=1)
    if absent.any():
        values[:, absent] = 0.0 if data.scale == "counts" else np.nan
    with np.errstate(divide="ignore", invalid="ignore"):  # a sample may have no read in any gene that is known
        normalised = replace(data, values=model.normaliser.apply_without(values, absent), features=features)
    for inputs in model.views.omics_inputs():
        if (lacking := absent[inputs.columns[0]]).any():
            normalised.values[:, inputs.columns[0, lacking]] = inputs.scaler.centre[0, lacking]
    return normalised


def predict_by_name(model: Model, features: list[str], data: Measurements) -> dict[View, Floats]:
    """`Model.predict`, for samples whose features may differ from the training `features`."""
    logits = model.views.logits(normalise_by_name(model, features, data), np.arange(len(data.values))[None])
    return {view: as_reported(sigmoid(logits[view][0])) for view in VIEWS}
