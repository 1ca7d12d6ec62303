"""The scikit-learn face of a recipe."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from cohortlock.errors import CohortlockError, listed
from cohortlock.frames import data_from_frame
from cohortlock.model.batch import Data
from cohortlock.model.fitted import Fitted
from cohortlock.model.matrix import MAX_TRAINING_ROWS
from cohortlock.model.recipe import Recipe
from cohortlock.model.registry import build_recipe, unsuitable
from cohortlock.schema import validated
from cohortlock.validation.cross_validation import cross_predict, fold_aurocs, out_of_fold
from cohortlock.validation.folds import Folds
from cohortlock.validation.permutation import PermutationResult, Procedure
from cohortlock.validation.workers import Workers

Choice = str | Mapping[str, Any]
VIEW_LETTERS = {"clinical_only": "A", "omics_only": "B", "combined": "C"}


class OmicsClassifier(ClassifierMixin, BaseEstimator):
    """A whole recipe as one binary classifier. With no other settings, the primary recipe.

    Parameters
    ----------
    scale : "counts" or "continuous"
    clinical : the names (for an array, the positions) of the covariate columns. All others are omics.
    normalisation, selection, classifier : a name from conf/, or a mapping of "name" and settings.
    filter, scaling : mappings of settings, as in conf/config.yaml.
    view : which of A, B and C `predict_proba` gives.

    Attributes
    ----------
    classes_ : the two labels, sorted. The second is the positive one.
    model_ : everything that was learned.
    selected_features_ : the omics columns that carry weight.
    """

    def __init__(
        self,
        *,
        scale: Literal["counts", "continuous"] = "counts",
        clinical: Sequence[str | int] | None = None,
        normalisation: Choice = "auto",
        selection: Choice = "moderated_t",
        classifier: Choice = "ridge",
        filter: Mapping[str, Any] | None = None,
        scaling: Mapping[str, Any] | None = None,
        view: Literal["clinical_only", "omics_only", "combined"] = "combined",
    ) -> None:
        self.scale = scale
        self.clinical = clinical
        self.normalisation = normalisation
        self.selection = selection
        self.classifier = classifier
        self.filter = filter
        self.scaling = scaling
        self.view = view

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = self.scale == "continuous"
        tags.input_tags.positive_only = self.scale == "counts"
        return tags

    def fit(self, X: Any, y: Any) -> "OmicsClassifier":
        recipe, data, labels, self.classes_ = _prepare(self, X, y)
        self.model_ = Fitted.fit(recipe, data, labels)
        self.n_features_in_ = len(data.features) + len(data.clinical)
        if isinstance(X, pd.DataFrame):
            self.feature_names_in_ = X.columns.to_numpy(object)
        else:
            self.__dict__.pop("feature_names_in_", None)
        self.selected_features_ = [data.features[j] for j in self.model_.used()]
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        frame = _as_frame(X)
        if not (isinstance(X, pd.DataFrame) and hasattr(self, "feature_names_in_")):  # columns go by position
            if frame.shape[1] != self.n_features_in_:
                raise CohortlockError(
                    f"X has {frame.shape[1]} features, but OmicsClassifier is expecting {self.n_features_in_} features "
                    "as input."
                )
            frame = frame.set_axis(getattr(self, "feature_names_in_", range(frame.shape[1])), axis=1)
        data = data_from_frame(frame, self.model_.scale, self.model_.levels, self.model_.features)
        positive = self.model_.predict(data)[VIEW_LETTERS[self.view]]
        return np.column_stack([1 - positive, positive])

    def predict(self, X: Any) -> np.ndarray:
        positive = self.predict_proba(X)[:, 1] >= 0.5
        return self.classes_[positive.astype(int)]


def _as_frame(X: Any) -> pd.DataFrame:
    return X if isinstance(X, pd.DataFrame) else pd.DataFrame(check_array(X, ensure_all_finite="allow-nan"))


def _prepare(model: OmicsClassifier, X: Any, y: Any) -> tuple[Recipe, Data, np.ndarray, np.ndarray]:
    if model.scale not in ("counts", "continuous") or model.view not in VIEW_LETTERS:
        raise CohortlockError(f"`scale` is 'counts' or 'continuous', and `view` is one of {listed(VIEW_LETTERS)}.")
    if y is None:
        raise CohortlockError("OmicsClassifier requires y to be passed, but the target y is None.")
    indexed = isinstance(X, pd.DataFrame) and isinstance(y, pd.Series)
    if indexed and not X.index.equals(y.index) and set(X.index) == set(y.index):
        raise CohortlockError("X and y hold the same samples in different orders. Pass y.loc[X.index].")
    frame, y = _as_frame(X), column_or_1d(y, warn=True)
    check_consistent_length(frame, y)
    check_classification_targets(check_array(y, ensure_2d=False, dtype=None, input_name="y"))
    classes, labels = np.unique(y, return_inverse=True)
    if type_of_target(y) != "binary" or len(classes) != 2:
        raise CohortlockError(f"Only binary classification is supported. y has {len(classes)} class labels.")
    if len(labels) > MAX_TRAINING_ROWS:
        raise CohortlockError(f"{len(labels):,} samples are over the limit of {MAX_TRAINING_ROWS:,}.")
    recipe = build_recipe(model.get_params(), model.scale)
    clinical = [model.clinical] if isinstance(model.clinical, str) else [] if model.clinical is None else model.clinical
    data = data_from_frame(frame, model.scale, [str(name) for name in clinical])
    if reason := unsuitable(recipe, data.features):
        raise CohortlockError(f"The selection cannot run: {reason}.")
    return recipe, data, labels, classes


def _folds(n_splits: int, n_repeats: int, random_state: int) -> Folds:
    return validated(Folds, {"n_splits": n_splits, "n_repeats": n_repeats, "seed": random_state}, "Wrong folds")


def cross_val_predict(
    model: OmicsClassifier, X: Any, y: Any, *, n_splits: int = 5, n_repeats: int = 10, random_state: int = 0
) -> pd.DataFrame:
    """One out-of-fold probability for each sample and view, from one set of stratified folds.

    An AUROC pooled over folds is a little low on a weak signal. So `attrs["fold_auroc"]` of the result holds each
    view's mean AUROC within folds, over all `n_repeats`: report that.
    """
    recipe, data, labels, _ = _prepare(model, X, y)
    dealt = _folds(n_splits, n_repeats, random_state).deal(labels)
    predicted = pd.DataFrame(out_of_fold(recipe, data, labels, dealt).T, _as_frame(X).index, list(VIEW_LETTERS))
    areas = fold_aurocs(cross_predict([recipe], data, labels, dealt)[0], labels, dealt).mean((1, 2))
    predicted.attrs["fold_auroc"] = dict(zip(VIEW_LETTERS, areas.tolist(), strict=True))
    return predicted


def permutation_test(
    model: OmicsClassifier,
    X: Any,
    y: Any,
    *,
    n_splits: int = 5,
    n_repeats: int = 10,
    n_permutations: int = 500,
    random_state: int = 0,
    added_value: bool = False,
    n_jobs: int | None = -1,
    scheduler: str | None = None,
    progress: bool = False,
) -> PermutationResult:
    """Test the model's mean fold AUROC, refitting every step on new folds for each permutation.

    With `added_value`, test the combined view minus the clinical one, under the null that omics adds nothing to
    the covariates. Returns `score`, `null_scores` and `p_value`, none of which depend on `n_jobs` or `scheduler`.
    """
    if n_permutations < 1:
        raise CohortlockError("n_permutations must be at least 1.")
    recipe, data, labels, _ = _prepare(model, X, y)
    view = "C" if added_value else VIEW_LETTERS[model.view]
    procedure = Procedure([recipe], data, _folds(n_splits, n_repeats, random_state), None, added_value, view)
    return procedure.test(labels, n_permutations, Workers(n_jobs, scheduler), "Permutation test" if progress else None)
