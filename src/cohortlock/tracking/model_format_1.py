"""The migration of a model.json of format 1, which held what was learned as nested dictionaries of arrays."""

from typing import Any

import numpy as np

from cohortlock.core.added import Added
from cohortlock.core.classifiers.base import Classifier, Learner, Linear
from cohortlock.core.classifiers.lightgbm import LightGbmTrees
from cohortlock.core.classifiers.random_forest import Forest
from cohortlock.core.classifiers.svc import SupportVectors
from cohortlock.core.classifiers.trees import Ensemble, Ensembles
from cohortlock.core.classifiers.xgboost import XgBoostTrees
from cohortlock.core.clinical import CovariateInputs
from cohortlock.core.data import Ints, Measurements
from cohortlock.core.fitted import Fitted
from cohortlock.core.joint import Joint, JointPart
from cohortlock.core.model import Model
from cohortlock.core.normalisation.base import Normaliser
from cohortlock.core.normalisation.median_of_ratios import GeometricMeans
from cohortlock.core.normalisation.tmm import TmmReference
from cohortlock.core.recipe import Recipe, ViewModels
from cohortlock.core.registry import build_recipe
from cohortlock.core.scaling import Scaler
from cohortlock.core.selection.base import OmicsInputs, Selection
from cohortlock.core.selection.scores import ScoreInputs, Scores
from cohortlock.core.views import VIEWS
from cohortlock.formats import Document, with_later_settings
from cohortlock.tracking.model_file import decoded_array


def read_format_1(document: Document) -> Fitted:
    recipe = build_recipe(with_later_settings(document["recipe"]), document["scale"])
    learned = _with_arrays(document["learned"])
    state = learned["state"]
    covariates = CovariateInputs(document["levels"], _scaler(state["covariates"]))
    omics = []
    joint_parts = []
    for (selection, classifier), part in zip(recipe.parts, state["parts"], strict=True):
        inputs = _omics_inputs(selection, part["design"], learned["pool"])
        if "A" in state:
            omics.append((inputs, _learner(classifier, part["B"])))
        else:
            learners = [(view, _learner(classifier, part[view.letter])) for view in VIEWS]
            joint_parts.append(JointPart(inputs, part["share"], learners))
    views: ViewModels = Joint(covariates, joint_parts)
    if "A" in state:
        clinical = Linear(state["A"]["coefficients"], state["A"]["intercept"])
        views = Added(covariates, clinical, omics, state["prior"], np.ones((1, 2)))
    model = Model(_normaliser(recipe, learned["normalisation"]), views)
    return Fitted(model, document["scale"], document["features"], learned["abundance"])


def _with_arrays(value: Any) -> Any:
    if isinstance(value, dict):
        return decoded_array(value) if "array" in value else {key: _with_arrays(item) for key, item in value.items()}
    return [_with_arrays(item) for item in value] if isinstance(value, list) else value


def _normaliser(recipe: Recipe, state: Document) -> Normaliser:
    settings = vars(recipe.normalisation)
    if "reference" in state:
        return TmmReference(settings["prior"], state["reference"])
    if "genes" in state:
        return GeometricMeans(settings["prior"], state["genes"], state["centre"], float(state["library"]))
    return recipe.normalisation.fit(Measurements(np.empty((0, 0)), [], "counts", {}))  # the others learn nothing


def _scaler(state: Document) -> Scaler:
    return Scaler(state["fill"], state["centre"], state["limit"], state["factor"], np.array([np.inf]), 0.0)


def _omics_inputs(selection: Selection, state: Document, pool: Ints) -> OmicsInputs:
    """Columns counted within a pool of the features."""
    columns = pool[state["columns"]]
    if isinstance(selection, Scores):
        return ScoreInputs(columns, state["weight"], _scaler(state), state["loadings"], selection.score_names())
    return OmicsInputs(columns, state["weight"], _scaler(state))


def _learner(classifier: Classifier, state: Document) -> Learner:
    if "coefficients" in state:
        return Linear(state["coefficients"], state["intercept"])
    if "support" in state:
        return SupportVectors(vars(classifier)["gamma"], state["support"], state["dual"], state["intercept"])
    ensembles = [own and _ensemble(classifier.name, own) for own in state["learned"]]
    return Ensembles(state["varies"], ensembles, state["prior"])


def _ensemble(classifier: str, stored: Any) -> Ensemble:
    if classifier == "random_forest":
        return Forest(**stored)
    return LightGbmTrees.restored(text=stored) if classifier == "lightgbm" else XgBoostTrees.restored(text=stored)
