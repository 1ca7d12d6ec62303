"""The proteomics paper's views: one classifier, fitted on the covariates, on omics, and on both side by side."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cohortlock.core.classifiers.base import Learner, Linear, Training
from cohortlock.core.clinical import ClinicalFit, CovariateInputs
from cohortlock.core.data import Floats, Ints, Measurements
from cohortlock.core.recipe import LinearForm, Recipe, Term, ViewModels
from cohortlock.core.screen import Screen
from cohortlock.core.selection.base import OmicsInputs
from cohortlock.core.step import Learned
from cohortlock.core.views import A, B, C, View


@dataclass(frozen=True, eq=False)
class JointPart(Learned):
    inputs: OmicsInputs
    clinical_share: Floats  # F: of the variance of C's design
    learners: list[tuple[View, Learner]]


@dataclass(frozen=True, eq=False)
class Joint(ViewModels):
    name = "joint"
    covariates: CovariateInputs
    parts: list[JointPart]

    @classmethod
    def fit(cls, recipe: Recipe, screen: Screen, clinical: ClinicalFit, wanted: tuple[View, ...]) -> Self:
        covariates = len(clinical.inputs.levels)
        parts = []
        for selection, classifier in recipe.parts:
            inputs, omics = selection.fit(screen, recipe.scaling)
            features = np.count_nonzero(omics.design.any(axis=1), axis=1)
            share = covariates / np.maximum(covariates + features, 1)
            design = side_by_side(clinical.training.design, omics.design, share)
            evidence = share * clinical.training.evidence + (1 - share) * omics.evidence
            training = {A: clinical.training, B: omics, C: Training(design, omics.labels, evidence)}
            parts.append(JointPart(inputs, share, [(view, classifier.fit(training[view])) for view in wanted]))
        return cls(clinical.inputs, parts)

    def designs(self, part: JointPart, data: Measurements, rows: Ints) -> dict[View, Floats]:
        clinical = self.covariates.design(data, rows)
        omics = part.inputs.design(data, rows)
        return {A: clinical, B: omics, C: side_by_side(clinical, omics, part.clinical_share)}

    def logits(self, data: Measurements, rows: Ints) -> dict[View, Floats]:
        by_view: dict[View, list[Floats]] = {}
        for part in self.parts:
            designs = self.designs(part, data, rows)
            for view, learner in part.learners:
                by_view.setdefault(view, []).append(learner.logit(designs[view]))
        return {view: np.mean(logits, axis=0) for view, logits in by_view.items()}

    def omics_inputs(self) -> list[OmicsInputs]:
        return [part.inputs for part in self.parts]

    def terms(self, data: Measurements) -> tuple[list[Term], float]:
        rows = np.arange(len(data.values))[None]
        terms = []
        for part in self.parts:
            design = self.designs(part, data, rows)[C][0]
            terms.append(Term(dict(part.learners)[C], design, True, part.inputs, 1 / len(self.parts)))
        return terms, 0.0

    def feature_slopes(self) -> Floats | None:
        part = self.parts[0]
        slopes = dict(part.learners)[C].linear_slopes()
        if slopes is None or len(self.parts) > 1:
            return None
        omics_slopes = slopes[:, self.covariates.scaler.factor.shape[1] :]
        return part.inputs.feature_slopes(omics_slopes * np.sqrt(1 - part.clinical_share)[:, None])

    def linear_forms(self) -> dict[View, LinearForm] | None:
        part = self.parts[0]
        linear = {view: learner for view, learner in part.learners if isinstance(learner, Linear)}
        if len(self.parts) > 1 or not linear:
            return None
        clinical = linear[A].slopes[0]
        omics = linear[B].slopes[0]
        in_both = np.split(linear[C].slopes[0], [len(clinical)])
        [share] = part.clinical_share
        slopes = {
            A: (clinical, 0 * omics),
            B: (0 * clinical, omics),
            C: (in_both[0] * np.sqrt(share), in_both[1] * np.sqrt(1 - share)),
        }
        return {view: LinearForm(float(linear[view].intercept[0]), *own) for view, own in slopes.items()}

    @classmethod
    def describe(cls, recipe: Recipe) -> dict[View, str]:
        both = "the same classifier, on the covariates and the selected features side by side"
        return {A: recipe.classifier.describe(), C: both}


def side_by_side(clinical: Floats, omics: Floats, clinical_share: Floats) -> Floats:
    share = clinical_share[:, None, None]
    return np.concatenate([clinical * np.sqrt(share), omics * np.sqrt(1 - share)], axis=2)
