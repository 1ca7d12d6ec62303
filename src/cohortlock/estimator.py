"""The scikit-learn face of a recipe."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from cohortlock.audits.permutation import PermutationResult, Procedure
from cohortlock.audits.workers import Workers
from cohortlock.core import fitted
from cohortlock.core.data import MAX_TRAINING_ROWS, Floats, Ints, Measurements, Scale
from cohortlock.core.development import cross_validate
from cohortlock.core.folds import Folds
from cohortlock.core.formula import formula_table
from cohortlock.core.metrics.decisions import THRESHOLD
from cohortlock.core.pooling import fold_aurocs, out_of_fold
from cohortlock.core.recipe import Recipe
from cohortlock.core.registry import build_recipe, unsuitable
from cohortlock.core.sites import for_sites, numbered_sites
from cohortlock.core.stacks import Stacker
from cohortlock.core.views import A, B, C, Contrast
from cohortlock.errors import CohortlockError, listed
from cohortlock.frames import new_data, training_data
from cohortlock.schema import validated
from cohortlock.sklearn_steps import NESTED, ScikitLearn, as_settings, every_setting

Settings = Mapping[str, object]
Choice = str | Settings
VIEWS_BY_NAME = {"clinical_only": A, "omics_only": B, "combined": C}


class OmicsClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A whole recipe as one binary classifier. With no other settings, the primary recipe.

    Parameters
    ----------
    scale : "counts", "tpm", "intensity" (unlogged; 0 is not measured) or "continuous".
    insist : whether to go on when the values contradict the scale.
    clinical : the names (for an array, the positions) of the covariate columns. All others are omics.
    normalisation, selection, classifier : a name from conf/, or a mapping of "name" and settings, which are also
        nested parameters such as `selection__k`. `classifier` may be any scikit-learn classifier too.
    filter, scaling : mappings of settings, as in conf/config.yaml.
    view : which of A, B and C `predict_proba` gives.

    Attributes
    ----------
    classes_ : the two labels, sorted. The second is the positive one.
    model_ : everything that was learned.
    selected_features_ : the omics columns that carry weight.
    formula_ : for a linear recipe, the table of its weights and constants.
    coef_ : and from that, 1 x the columns of X: log odds per unit of a normalised feature within its clip, or of a
        covariate. For categories, it is the last against the first in alphabetical order.
    """

    def __init__(
        self,
        *,
        scale: Scale = "counts",
        insist: bool = False,
        clinical: Sequence[str | int] | None = None,
        normalisation: Choice = "auto",
        selection: Choice = "moderated_t",
        classifier: Choice | BaseEstimator = "ridge",
        filter: Settings | None = None,
        scaling: Settings | None = None,
        view: Literal["clinical_only", "omics_only", "combined"] = "combined",
    ) -> None:
        self.scale = scale
        self.insist = insist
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
        tags.input_tags.allow_nan = self.scale != "counts"
        tags.input_tags.positive_only = self.scale != "continuous"
        return tags

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params: dict[str, Any] = super().get_params(deep)
        for group in self._own_steps() if deep else ():
            params |= {f"{group}__{name}": value for name, value in every_setting(group, params[group]).items()}
        return params

    def set_params(self, **params: Any) -> "OmicsClassifier":
        super().set_params(**{key: value for key, value in params.items() if "__" not in key})
        for key, value in ((key, value) for key, value in params.items() if "__" in key):
            group, _, name = key.partition("__")
            if group in self._own_steps():
                setattr(self, group, as_settings(getattr(self, group)) | {name: value})
            else:
                super().set_params(**{key: value})
        return self

    def _own_steps(self) -> list[str]:
        return [group for group in NESTED if not hasattr(getattr(self, group), "fit")]

    @property
    def formula_(self) -> pd.DataFrame:
        table = formula_table(self.model_)
        if table is None:
            raise AttributeError("Only a linear recipe has `formula_` and `coef_`.")
        return table

    @property
    def coef_(self) -> Floats:
        inputs = self.formula_.query("kind in ('covariate', 'feature')").sort_values("category")
        weights = inputs.groupby("input")[f"weight {VIEWS_BY_NAME[self.view].letter}"]
        slopes = weights.last() - weights.first().where(weights.size() > 1, 0)
        columns = map(str, getattr(self, "feature_names_in_", range(self.n_features_in_)))
        return np.asarray(slopes.reindex(columns, fill_value=0.0))[None]

    def fit(self, X: Any, y: Any) -> "OmicsClassifier":
        problem = _problem(self, X, y)
        self.classes_ = problem.classes
        self.model_ = fitted.fit(problem.recipe, problem.data, problem.labels)
        self.n_features_in_ = len(problem.data.features) + len(problem.data.covariates)
        if isinstance(X, pd.DataFrame):
            self.feature_names_in_ = X.columns.to_numpy(object)
        else:
            self.__dict__.pop("feature_names_in_", None)
        self.selected_features_ = list(self.model_.feature_weights().index)
        return self

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        frame = _as_frame(X)
        if not (isinstance(X, pd.DataFrame) and hasattr(self, "feature_names_in_")):  # columns go by position
            if frame.shape[1] != self.n_features_in_:
                raise CohortlockError(
                    f"X has {frame.shape[1]} features, but OmicsClassifier is expecting {self.n_features_in_} features "
                    "as input."
                )
            frame = frame.set_axis(getattr(self, "feature_names_in_", range(frame.shape[1])), axis=1)
        positive = self.model_.predict(new_data(frame, self.model_))[VIEWS_BY_NAME[self.view]]
        return np.column_stack([1 - positive, positive])

    def predict(self, X: Any) -> NDArray[Any]:
        positive = self.predict_proba(X)[:, 1] >= THRESHOLD
        return np.asarray(self.classes_[positive.astype(int)])


class _Problem(NamedTuple):
    recipe: Recipe
    data: Measurements
    labels: Ints
    classes: NDArray[Any]


def _as_frame(X: Any) -> pd.DataFrame:
    return X if isinstance(X, pd.DataFrame) else pd.DataFrame(check_array(X, ensure_all_finite="allow-nan"))


def _problem(model: OmicsClassifier, X: Any, y: Any) -> _Problem:
    if model.scale not in get_args(Scale) or model.view not in VIEWS_BY_NAME:
        raise CohortlockError(f"`scale` is one of {listed(get_args(Scale))}, and `view` of {listed(VIEWS_BY_NAME)}.")
    if y is None:
        raise CohortlockError("OmicsClassifier requires y to be passed, but the target y is None.")
    _require_same_order(X, y, "y")
    frame = _as_frame(X)
    y = column_or_1d(y, warn=True)
    check_consistent_length(frame, y)
    check_classification_targets(check_array(y, ensure_2d=False, dtype=None, input_name="y"))
    classes, labels = np.unique(y, return_inverse=True)
    if type_of_target(y) != "binary" or len(classes) != 2:
        raise CohortlockError(f"Only binary classification is supported. y has {len(classes)} class labels.")
    if len(labels) > MAX_TRAINING_ROWS:
        raise CohortlockError(f"{len(labels):,} samples are over the limit of {MAX_TRAINING_ROWS:,}.")
    spec = model.get_params(deep=False)
    if hasattr(model.classifier, "fit"):
        spec["classifier"] = ScikitLearn(model.classifier)
    recipe = build_recipe(spec, model.scale)
    clinical: Iterable[object] = [] if model.clinical is None else np.atleast_1d(np.array(model.clinical, object))
    data = training_data(frame, model.scale, [str(name) for name in clinical], insist=model.insist)
    if reason := unsuitable(recipe, data):
        raise CohortlockError(f"The recipe cannot run: {reason}.")
    return _Problem(recipe, data, labels, classes)


def _folds(n_splits: int, n_repeats: int, random_state: int, X: Any, groups: Any) -> Folds:
    folds = validated(Folds, {"n_splits": n_splits, "n_repeats": n_repeats, "seed": random_state}, "Wrong folds")
    if groups is None:
        return folds
    _require_same_order(X, groups, "groups")
    check_consistent_length(X, groups)
    names = pd.Series(np.asarray(groups, object))
    if names.isna().any():
        raise CohortlockError("`groups` has missing values.")
    return for_sites(folds, numbered_sites(names))


def _require_same_order(X: Any, other: Any, name: str) -> None:
    indexed = isinstance(X, pd.DataFrame) and isinstance(other, pd.Series)
    if indexed and not X.index.equals(other.index) and set(X.index) == set(other.index):
        raise CohortlockError(f"X and {name} hold the same samples in different orders. Pass {name}.loc[X.index].")


def cross_val_predict(
    model: OmicsClassifier,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    n_splits: int = 5,
    n_repeats: int = 10,
    random_state: int = 0,
) -> pd.DataFrame:
    """One out-of-fold probability for each sample and view, from one set of stratified folds.

    An AUROC pooled over folds is a little low on a weak signal. So `attrs["fold_auroc"]` of the result holds each
    view's mean AUROC within folds, over all `n_repeats`: report that. `groups` are sites: the folds are then
    stratified by them too, and that AUROC compares only subjects of one site.
    """
    recipe, data, labels, _ = _problem(model, X, y)
    folds = _folds(n_splits, n_repeats, random_state, X, groups)
    stacker = Stacker(data)
    repeats = cross_validate(stacker, labels, folds, recipe, "manual").predictions
    dealt = folds.deal(labels)
    rows = out_of_fold(stacker, recipe, labels, dealt)
    predicted = pd.DataFrame({name: rows[view] for name, view in VIEWS_BY_NAME.items()}, _as_frame(X).index)
    areas = {
        name: float(fold_aurocs(repeats[view], labels, dealt, folds).mean()) for name, view in VIEWS_BY_NAME.items()
    }
    predicted.attrs["fold_auroc"] = areas
    return predicted


def permutation_test(
    model: OmicsClassifier,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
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
    `groups` are sites, within which labels are permuted and subjects compared.
    """
    if n_permutations < 1:
        raise CohortlockError("n_permutations must be at least 1.")
    recipe, data, labels, _ = _problem(model, X, y)
    contrast = Contrast(C, A) if added_value else Contrast(VIEWS_BY_NAME[model.view])
    procedure = Procedure([recipe], Stacker(data), _folds(n_splits, n_repeats, random_state, X, groups), contrast)
    return procedure.test(labels, n_permutations, Workers(n_jobs, scheduler), "Permutation test" if progress else None)
