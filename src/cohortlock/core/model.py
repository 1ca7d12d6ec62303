"""A recipe fitted on one training set: a stack of one."""

from dataclasses import dataclass, replace

import numpy as np

from cohortlock.core.clinical import Levels, fit_clinical
from cohortlock.core.data import Floats, Ints, Measurements, Stack
from cohortlock.core.logistic import sigmoid
from cohortlock.core.normalisation.base import Normaliser
from cohortlock.core.recipe import Recipe, ViewModels
from cohortlock.core.screen import Screen, outcome_moments
from cohortlock.core.step import Learned
from cohortlock.core.views import VIEWS, View


@dataclass(frozen=True, eq=False)
class Model(Learned):
    normaliser: Normaliser
    views: ViewModels

    def normalise(self, data: Measurements) -> Measurements:
        return replace(data, values=self.normaliser.apply(data.values))

    def predict(self, data: Measurements) -> dict[View, Floats]:
        """Each sample gets the same probabilities alone as among others."""
        logits = self.views.logits(self.normalise(data), np.arange(len(data.values))[None])
        return {view: as_reported(sigmoid(logits[view][0])) for view in VIEWS}


def fit_model(recipe: Recipe, training: Measurements, labels: Ints, levels: Levels) -> Model:
    """Every step that learns, on these samples alone."""
    normaliser = recipe.normalisation.fit(training)
    normalised = replace(training, values=normaliser.apply(training.values))
    stack = Stack(normalised, np.arange(len(labels))[None], labels[None])
    least = recipe.filter.least(training.scale, len(labels))
    screen = Screen(stack, *outcome_moments(stack, recipe.filter.detected(training), least))
    return Model(normaliser, recipe.views.fit(recipe, screen, fit_clinical(stack, levels), VIEWS))


def as_reported(probability: Floats) -> Floats:
    """Rounded, so that the order of summation cannot break a tie."""
    return probability.clip(1e-6, 1 - 1e-6).round(8)
