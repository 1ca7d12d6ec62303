"""The default views: C is A's log odds plus the omics score, so omics cannot crowd out a covariate."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cohortlock.core.classifiers.base import Learner
from cohortlock.core.clinical import COMPARATOR, ClinicalFit, CovariateInputs
from cohortlock.core.data import Floats, Ints, Measurements
from cohortlock.core.logistic import log_odds
from cohortlock.core.recipe import Recipe, Term, ViewModels
from cohortlock.core.screen import Screen
from cohortlock.core.selection.base import OmicsInputs
from cohortlock.core.views import A, B, C, View


@dataclass(frozen=True, eq=False)
class Added(ViewModels):
    """logit C = logit A + logit B - logit(training prevalence)."""

    name = "added"
    covariates: CovariateInputs
    clinical: Learner
    omics: list[tuple[OmicsInputs, Learner]]
    prior: Floats

    @classmethod
    def fit(cls, recipe: Recipe, screen: Screen, clinical: ClinicalFit, wanted: tuple[View, ...]) -> Self:
        omics = []
        for selection, classifier in recipe.parts:
            inputs, training = selection.fit(screen, recipe.scaling)
            omics.append((inputs, classifier.fit(training)))
        return cls(clinical.inputs, clinical.comparator, omics, log_odds(screen.stack.labels.mean(axis=1)))

    def logits(self, data: Measurements, rows: Ints) -> dict[View, Floats]:
        clinical = self.clinical.logit(self.covariates.design(data, rows))
        omics = np.mean([learner.logit(inputs.design(data, rows)) for inputs, learner in self.omics], axis=0)
        return {A: clinical, B: omics, C: clinical + omics - self.prior[:, None]}

    def omics_inputs(self) -> list[OmicsInputs]:
        return [inputs for inputs, _ in self.omics]

    def terms(self, data: Measurements) -> tuple[list[Term], float]:
        rows = np.arange(len(data.values))[None]
        terms = [Term(self.clinical, self.covariates.design(data, rows)[0], True, None, 1.0)]
        for inputs, learner in self.omics:
            terms.append(Term(learner, inputs.design(data, rows)[0], False, inputs, 1 / len(self.omics)))
        return terms, -float(self.prior[0])

    def feature_slopes(self) -> Floats | None:
        inputs, learner = self.omics[0]
        slopes = learner.linear_slopes()
        return None if slopes is None or len(self.omics) > 1 else inputs.feature_slopes(slopes)

    @classmethod
    def describe(cls, recipe: Recipe) -> dict[View, str]:
        return {A: COMPARATOR.describe(), C: "A's log odds plus B's, less the log odds of the training prevalence"}
