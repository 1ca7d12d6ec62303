"""Views in which C is a sum of A's log odds and B's, so that omics cannot crowd out a covariate."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from cohortlock.core.classifiers.base import Learner, Linear, Training
from cohortlock.core.clinical import COMPARATOR, ClinicalFit, CovariateInputs
from cohortlock.core.data import Floats, Ints, Measurements
from cohortlock.core.evidence import within_outcomes
from cohortlock.core.logistic import log_odds
from cohortlock.core.recipe import LinearForm, Recipe, Term, ViewModels
from cohortlock.core.screen import Screen
from cohortlock.core.selection.base import OmicsInputs
from cohortlock.core.views import A, B, C, View

FULL_EVIDENCE = (0.7, 0.2)  # for A and B to count in full. Chance often gives a few covariates more than many features.
LEAST_TRUST = (0.3, 0.5)  # and many real features that show no evidence still predict more often than covariates do
Parts = list[tuple[Learner, Training]]  # of one view


@dataclass(frozen=True, eq=False)
class Summed(ViewModels):
    """logit C = prior + a (logit A - prior) + b (logit B - prior), where the prior is the training log odds."""

    covariates: CovariateInputs
    clinical: Learner
    omics: list[tuple[OmicsInputs, Learner]]
    prior: Floats
    weights: Floats  # F x 2: a and b

    @classmethod
    def fit(cls, recipe: Recipe, screen: Screen, clinical: ClinicalFit, wanted: tuple[View, ...]) -> Self:
        omics = []
        parts: Parts = []
        for selection, classifier in recipe.classifier.pairs(recipe.selection):
            inputs, training = selection.fit(screen, recipe.scaling)
            parts.append((classifier.fit(training), training))
            omics.append((inputs, parts[-1][0]))
        weights = cls.weigh([[(clinical.comparator, clinical.training)], parts], screen.stack.labels)
        return cls(clinical.inputs, clinical.comparator, omics, log_odds(screen.stack.labels.mean(axis=1)), weights)

    @classmethod
    @abstractmethod
    def weigh(cls, views: list[Parts], labels: Ints) -> Floats:
        """From the parts of A and of B."""

    def logits(self, data: Measurements, rows: Ints) -> dict[View, Floats]:
        clinical = self.clinical.logit(self.covariates.design(data, rows))
        omics = np.mean([learner.logit(inputs.design(data, rows)) for inputs, learner in self.omics], axis=0)
        a, b = self.weights.T[:, :, None]
        return {A: clinical, B: omics, C: a * clinical + b * omics - (a + b - 1) * self.prior[:, None]}

    def omics_inputs(self) -> list[OmicsInputs]:
        return [inputs for inputs, _ in self.omics]

    def terms(self, data: Measurements) -> tuple[list[Term], float]:
        rows = np.arange(len(data.values))[None]
        a, b = self.weights[0].tolist()
        terms = [Term(self.clinical, self.covariates.design(data, rows)[0], True, None, a)]
        for inputs, learner in self.omics:
            terms.append(Term(learner, inputs.design(data, rows)[0], False, inputs, b / len(self.omics)))
        return terms, -(a + b - 1) * float(self.prior[0])

    def feature_slopes(self) -> Floats | None:
        inputs, learner = self.omics[0]
        slopes = learner.linear_slopes()
        return None if slopes is None or len(self.omics) > 1 else inputs.feature_slopes(slopes * self.weights[:, 1:])

    def linear_forms(self) -> dict[View, LinearForm] | None:
        clinical = self.clinical
        omics = self.omics[0][1]
        if len(self.omics) > 1 or not (isinstance(clinical, Linear) and isinstance(omics, Linear)):
            return None

        def form(a: float, b: float) -> LinearForm:
            constant = a * clinical.intercept + b * omics.intercept - (a + b - 1) * self.prior
            return LinearForm(float(constant[0]), a * clinical.slopes[0], b * omics.slopes[0])

        return {A: form(1, 0), B: form(0, 1), C: form(*self.weights[0])}


@dataclass(frozen=True, eq=False)
class Weighted(Summed):
    """A view with little evidence counts for less, and what the two share counts once."""

    name = "weighted"

    @classmethod
    def weigh(cls, views: list[Parts], labels: Ints) -> Floats:
        """Calibrated log odds differ between outcomes by their variance within them. These make that so for C."""
        evidence = np.array([np.mean([own.evidence for _, own in parts], axis=0) for parts in views]).T
        trust = np.clip(evidence / FULL_EVIDENCE, LEAST_TRUST, 1)
        trust /= trust.max(axis=1, keepdims=True)
        scores = [np.mean([learner.logit(own.design) for learner, own in parts], axis=0) for parts in views]
        clinical = trust[:, :1] * within_outcomes(scores[0], labels)
        omics = trust[:, 1:] * within_outcomes(scores[1], labels)
        separate = (clinical**2 + omics**2).sum(axis=1, keepdims=True) + 1e-12
        shared = 2 * np.maximum((clinical * omics).sum(axis=1, keepdims=True), 0)
        return np.asarray(trust * separate / (separate + shared))

    @classmethod
    def describe(cls, recipe: Recipe) -> dict[View, str]:
        combined = (
            "the sum of A's and B's log odds, each taken from the training prevalence's and weighted by its evidence, "
            "then shrunk by as much as they correlate within outcomes in training"
        )
        return {A: COMPARATOR.describe(), C: combined}


@dataclass(frozen=True, eq=False)
class Added(Summed):
    """The plain sum, which counts twice what the views share."""

    name = "added"

    @classmethod
    def weigh(cls, views: list[Parts], labels: Ints) -> Floats:
        return np.ones((len(labels), 2))

    @classmethod
    def describe(cls, recipe: Recipe) -> dict[View, str]:
        return {A: COMPARATOR.describe(), C: "A's log odds plus B's, less the log odds of the training prevalence"}
