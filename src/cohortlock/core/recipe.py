"""A recipe, and what it learns: one model for each view."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

from cohortlock.core.classifiers.base import Classifier, Learner
from cohortlock.core.clinical import ClinicalFit, CovariateInputs
from cohortlock.core.data import Floats, Ints, Measurements
from cohortlock.core.normalisation.base import Normalisation
from cohortlock.core.scaling import Scaling
from cohortlock.core.screen import Filter, Screen
from cohortlock.core.selection.base import OmicsInputs, Selection
from cohortlock.core.step import Learned
from cohortlock.core.views import View


@dataclass(frozen=True)
class Recipe:
    normalisation: Normalisation
    selection: Selection
    classifier: Classifier
    filter: Filter
    scaling: Scaling
    views: type[ViewModels]

    @property
    def parts(self) -> list[tuple[Selection, Classifier]]:
        return self.classifier.pairs(self.selection)


@dataclass(frozen=True, eq=False)
class Term:
    """One learner's share of C's log odds, in a single fit."""

    learner: Learner
    design: Floats  # n x k
    with_covariates: bool  # whether the design starts with their columns
    omics: OmicsInputs | None  # and what its other columns are
    weight: float


@dataclass(frozen=True, eq=False)
class LinearForm:
    """One view's log odds in a single fit, as a constant and slopes on the columns of the two designs."""

    constant: float
    clinical: Floats
    omics: Floats


class ViewModels(Learned):
    """A way to make A, B and C from covariates and omics, and the models so made."""

    name: ClassVar[str]
    covariates: CovariateInputs

    @classmethod
    @abstractmethod
    def fit(cls, recipe: Recipe, screen: Screen, clinical: ClinicalFit, wanted: tuple[View, ...]) -> Self:
        """It may leave out the views that are not wanted."""

    @abstractmethod
    def logits(self, data: Measurements, rows: Ints) -> dict[View, Floats]:
        """F x t log odds of these rows of normalised data."""

    @abstractmethod
    def omics_inputs(self) -> list[OmicsInputs]: ...

    @abstractmethod
    def terms(self, data: Measurements) -> tuple[list[Term], float]:
        """For a single fit: what C's log odds are the sum of, with a constant."""

    @abstractmethod
    def feature_slopes(self) -> Floats | None:
        """F x k: C's slope on each selected feature, if it is one linear model of features."""

    @abstractmethod
    def linear_forms(self) -> dict[View, LinearForm] | None:
        """For a single fit, if each view is one linear model."""

    @classmethod
    @abstractmethod
    def describe(cls, recipe: Recipe) -> dict[View, str]:
        """A and C, in the words of a methods section."""
