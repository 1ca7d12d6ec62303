"""A recipe, and how it is fitted and scored for the three views: A clinical, B omics, C both."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cohortlock.model.batch import Data, Fits, Memo, State
from cohortlock.model.classifiers.base import Classifier
from cohortlock.model.classifiers.ridge import Ridge
from cohortlock.model.clinical import encode_clinical, fit_clinical, levels_of
from cohortlock.model.logistic import log_odds, sigmoid
from cohortlock.model.matrix import Matrix
from cohortlock.model.normalisation.base import Normalisation
from cohortlock.model.scaling import Scaling, scaled_values
from cohortlock.model.screen import Filter, Screen, real_share
from cohortlock.model.selection.base import Selection

VIEWS = "ABC"
COMPARATOR = Ridge(C=2.0, min_evidence=0.1)  # A, whichever recipe is chosen
BATCH_CELLS = 500_000


@dataclass(frozen=True)
class Recipe:
    """With `views="added"`, C is A's log odds plus the omics score, so omics cannot crowd out a covariate.

    With `views="joint"`, the classifier is fitted on the covariates, on omics, and on both side by side.
    """

    normalisation: Normalisation
    selection: Selection
    classifier: Classifier
    filter: Filter = Filter()
    scaling: Scaling = Scaling()
    views: Literal["added", "joint"] = "added"

    @property
    def parts(self) -> list[tuple[Selection, Classifier]]:
        return self.classifier.parts(self.selection)


def feature_pool(data: Data, rule: Filter, fits: Fits) -> tuple[np.ndarray, np.ndarray]:
    """The features that could pass the filter in some fit, and where each is detected. Only saves work."""
    n, m = len(data.values), fits.rows.shape[1]
    least = int(rule.least(data.scale, min(m, n // 2)) / fits.spread(n).max())

    def compute() -> tuple[np.ndarray, np.ndarray]:
        detected = rule.detected(data)
        pool = np.flatnonzero(detected.sum(0) >= min(least, detected.sum(0).max()))
        return pool, detected.take(pool, 1)

    return data.memo.remember((rule, least), compute)


def screens(recipes: Sequence[Recipe], data: Data, fits: Fits) -> Iterator[tuple[np.ndarray, State, Screen]]:
    """Batches of fits that share a normalised matrix: their positions, the normalisation's state, their screen."""
    normalisation, rule, m = recipes[0].normalisation, recipes[0].filter, fits.rows.shape[1]
    pool, detected = feature_pool(data, rule, fits)
    widest = max(selection.width(len(pool)) for recipe in recipes for selection, _ in recipe.parts)
    size = max(1, min(max(BATCH_CELLS // len(pool), 32), 4 * BATCH_CELLS // (m * max(widest, m)), 128))
    for state, group in normalisation.groups(data, fits):
        memo = Memo() if state else data.memo  # a matrix that learned from training rows serves its own group only
        if (key := (normalisation, rule, len(pool))) not in memo:
            memo[key] = Matrix(normalisation.apply(state, data, pool), pool)
        for index in np.array_split(group, -(-len(group) // size)):
            yield index, state, Screen(data, memo[key], fits[index], detected, rule.least(data.scale, m))


def omics_design(state: State, values: np.ndarray) -> np.ndarray:
    z = scaled_values(state, values)
    return z @ state["loadings"] if "loadings" in state else z


def joint_design(clinical: np.ndarray, omics: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Both designs side by side; `share` (F) of the variance is clinical."""
    return np.concatenate([clinical * np.sqrt(share)[:, None, None], omics * np.sqrt(1 - share)[:, None, None]], 2)


def _evidence(design: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For columns that were chosen without the labels."""
    centred = labels - labels.mean(1, keepdims=True)
    contrast = (centred[:, None] @ design)[:, 0] / np.linalg.norm(centred, axis=1, keepdims=True)
    return real_share(contrast, design.var(1, ddof=1))


def _fit_design(selection: Selection, scaling: Scaling, screen: Screen) -> tuple[State, np.ndarray]:
    state = selection.select(screen)
    values, fill = screen.training_values(state["columns"])
    state |= scaling.fit(values, fill, state["weight"], screen.typical_sd)
    design = scaled_values(state, values)
    if (loadings := selection.loadings(state, design)) is not None:
        total = np.sqrt((design @ loadings).var(1).sum(1))
        state["loadings"] = loadings / np.where(total > 1e-9, total, np.inf)[:, None, None]
        design = design @ state["loadings"]
    if "evidence" not in state:
        state["evidence"] = _evidence(design, screen.fits.labels)
    return state, design


def clinical_values(data: Data) -> np.ndarray:
    """The covariates, encoded with their own categories."""
    levels = data.memo.remember("levels", lambda: levels_of(data.clinical))
    return data.memo.remember("clinical", lambda: encode_clinical(data.clinical, levels, len(data.values)))


def _fit_covariates(screen: Screen) -> tuple[State, np.ndarray]:
    values = clinical_values(screen.data)[screen.fits.rows]
    state = fit_clinical(values, screen.data.memo["levels"])
    design = scaled_values(state, values)
    return state | {"evidence": _evidence(design, screen.fits.labels)}, design


def fit_recipe(recipe: Recipe, screen: Screen, views: str = VIEWS) -> State:
    """Everything that the views need. Recipes on one screen share the steps that they have in common."""
    labels, memo = screen.fits.labels, screen.memo
    covariates, clinical = memo.remember("covariates", lambda: _fit_covariates(screen))
    model: State = {"covariates": covariates, "prior": log_odds(labels.mean(1)), "parts": []}
    if recipe.views == "added":
        model["A"] = memo.remember("A", lambda: COMPARATOR.fit(clinical, labels, covariates["evidence"]))
    for selection, classifier in recipe.parts:
        if (key := (selection, recipe.scaling)) not in memo:
            memo[key] = _fit_design(selection, recipe.scaling, screen)
        state, omics = memo[key]
        part, designs = {"design": state}, {"B": (omics, state["evidence"])}
        if recipe.views == "joint":
            q, k = len(screen.data.clinical), np.count_nonzero(omics.any(1), axis=1)
            part["share"] = share = q / np.maximum(q + k, 1)
            evidence = share * covariates["evidence"] + (1 - share) * state["evidence"]
            designs |= {"A": (clinical, covariates["evidence"]), "C": (joint_design(clinical, omics, share), evidence)}
            designs = {view: designs[view] for view in views}
        part |= {view: classifier.fit(design, labels, evidence) for view, (design, evidence) in designs.items()}
        model["parts"].append(part)
    return model


def view_designs(part: State, clinical: np.ndarray, matrix: Matrix, rows: np.ndarray) -> dict[str, np.ndarray]:
    """The design of these rows for each view that this part of a model was fitted on."""
    omics = omics_design(part["design"], matrix.gather(rows, part["design"]["columns"]))
    both = {"C": joint_design(clinical, omics, part["share"])} if "C" in part else {}
    return {view: design for view, design in ({"A": clinical, "B": omics} | both).items() if view in part}


def score_recipe(recipe: Recipe, model: State, matrix: Matrix, encoded: np.ndarray, rows: np.ndarray) -> State:
    """Each fitted view's F x t probabilities for these rows."""
    clinical = scaled_values(model["covariates"], encoded[rows])
    logits: State = {}
    for (_, classifier), part in zip(recipe.parts, model["parts"], strict=True):
        for view, design in view_designs(part, clinical, matrix, rows).items():
            logits[view] = logits.get(view, 0) + classifier.logit(part[view], design) / len(model["parts"])
    if recipe.views == "added":
        logits["A"] = COMPARATOR.logit(model["A"], clinical)
        logits["C"] = logits["A"] + logits["B"] - model["prior"][:, None]
    return {view: as_reported(sigmoid(logit)) for view, logit in logits.items()}


def as_reported(probability: np.ndarray) -> np.ndarray:
    """Within the allowed range and rounded to 8 decimals, so that the order of summation cannot break a tie."""
    return np.round(np.clip(probability, 1e-6, 1 - 1e-6), 8)
