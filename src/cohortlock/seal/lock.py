"""A lock: the chosen recipe fitted on the whole development cohort, with all that it takes to score another."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from cohortlock.core.clinical import levels_of
from cohortlock.core.comparators import Comparator, Score
from cohortlock.core.development import Candidate, Development, cross_validate
from cohortlock.core.fitted import Fitted, fit
from cohortlock.core.metrics.decisions import THRESHOLD
from cohortlock.core.pooling import Pooling, mean_of_repeats, out_of_fold
from cohortlock.core.recipe import Recipe
from cohortlock.core.registry import recipe_key, recipe_label
from cohortlock.core.stacks import Stacker
from cohortlock.core.thresholds import thresholds_of
from cohortlock.core.views import VIEWS, Predictions
from cohortlock.errors import CohortlockError
from cohortlock.provenance import Provenance, provenance
from cohortlock.readers.cohort import Cohort
from cohortlock.readers.study import Study
from cohortlock.schema import as_plain, digest
from cohortlock.seal.comparators import develop_comparators
from cohortlock.seal.profile import Profile, profile_of

SAME_PREDICTIONS = 1e-6


@dataclass(frozen=True)
class DataIdentity:
    digest: str  # of the development cohort
    files: dict[str, str]  # each input file's SHA-256
    unpinned: bool


@dataclass(frozen=True)
class LockIdentity:
    """What makes two locks the same."""

    recipe: str
    data: str
    predictions: list[float]  # for each view, each subject's mean out of fold; and then the same in sample
    summarised: bool = False  # then only the mean and the SD of each of those sets
    declared: str = ""  # the digest of its threshold and comparators, unless it has 0.5 and none

    def same_as(self, other: "LockIdentity") -> bool:
        if self.summarised != other.summarised:
            return self.summary().same_as(other.summary())
        same_inputs = (self.recipe, self.data, self.declared) == (other.recipe, other.data, other.declared)
        return same_inputs and same_predictions(self.predictions, other.predictions)

    def summary(self) -> "LockIdentity":
        """Without any one subject's prediction."""
        if self.summarised:
            return self
        sets = np.reshape(self.predictions, (2 * len(VIEWS), -1))
        return replace(self, predictions=np.ravel([sets.mean(axis=1), sets.std(axis=1)]).tolist(), summarised=True)


@dataclass(frozen=True, eq=False)
class Scorer:
    """The part of a lock that checks and scores other samples. It needs no development data."""

    run_id: str  # the lock's
    recipe: str  # its label
    identity: LockIdentity
    fitted: Fitted
    profile: Profile
    comparators: list[Comparator]


@dataclass(frozen=True, eq=False)
class Lock:
    study: Study
    development: Development
    fitted: Fitted
    identity: LockIdentity
    data: DataIdentity
    external_ids: list[str]
    code: Provenance
    comparators: list[Comparator]
    thresholds: dict[str, float]  # by view
    pooling: Pooling = "balanced_folds"
    run_id: str = ""  # once it is logged

    @property
    def recipe(self) -> Recipe:
        return self.development.chosen.recipe

    def scorer(self, study: Study, cohort: Cohort) -> Scorer:
        """From the development cohort, and today's study."""
        profile = profile_of(study, self.fitted, self.development.chosen.predictions, cohort, self.thresholds)
        return Scorer(self.run_id, recipe_label(self.recipe), self.identity, self.fitted, profile, self.comparators)


def make_lock(
    study: Study,
    cohort: Cohort,
    data: DataIdentity,
    development: Development,
    scores: list[Score],
    external_ids: list[str],
) -> Lock:
    chosen = development.chosen
    again, fitted, identity = _refit(study, development, cohort, data)
    if not same_candidate(again, chosen):
        raise CohortlockError(f"The code no longer gives the predictions of run {chosen.run_id}. Develop it again.")
    comparators = develop_comparators(scores, study, cohort, development.dealt)
    rows = internal_predictions(study, cohort, development)
    thresholds = thresholds_of(development.protocol.threshold, replace(rows, by_view=rows.by_view | comparators.rows))
    return Lock(study, development, fitted, identity, data, external_ids, provenance(), comparators.fitted, thresholds)


def still_valid(lock: Lock, cohort: Cohort, data: DataIdentity) -> Lock:
    """The lock, if today's data and code still give it. The same data may now spell their categories otherwise."""
    if lock.identity.data != data.digest:
        raise CohortlockError(f"Refused. The development data have changed since the lock {lock.run_id} was made.")
    _, _, identity = _refit(lock.study, lock.development, cohort, data)
    if not lock.identity.same_as(identity):
        raise CohortlockError(
            f"Refused. The code has changed, and gives other development predictions than the lock {lock.run_id}. "
            f"That lock was made with {lock.code.name}."
        )
    return replace(lock, fitted=lock.fitted.respelled(levels_of(cohort.data.covariates)))


def _refit(
    study: Study, development: Development, cohort: Cohort, data: DataIdentity
) -> tuple[Candidate, Fitted, LockIdentity]:
    chosen = development.chosen
    again = cross_validate(Stacker(cohort.data), cohort.labels, development.folds, chosen.recipe, chosen.origin)
    fitted = fit(chosen.recipe, cohort.data, cohort.labels)
    in_sample = fitted.predict(cohort.data)
    predictions = [mean_of_repeats(again.predictions[view]) for view in VIEWS] + [in_sample[view] for view in VIEWS]
    declared = [development.protocol.threshold, {name: as_plain(own) for name, own in study.comparators.items()}]
    identity = LockIdentity(recipe_key(chosen.recipe), data.digest, np.ravel(predictions).tolist())
    return again, fitted, identity if declared == [THRESHOLD, {}] else replace(identity, declared=digest(declared))


def same_candidate(one: Candidate, other: Candidate) -> bool:
    return all(same_predictions(one.predictions[view], other.predictions[view]) for view in VIEWS)


def same_predictions(one: ArrayLike, other: ArrayLike) -> bool:
    return np.shape(one) == np.shape(other) and bool(np.abs(np.subtract(one, other)).max() <= SAME_PREDICTIONS)


def internal_predictions(
    study: Study, cohort: Cohort, development: Development, pooling: Pooling = "balanced_folds"
) -> Predictions:
    """The chosen recipe's rows of predictions.csv."""
    by_view = out_of_fold(Stacker(cohort.data), development.chosen.recipe, cohort.labels, development.dealt, pooling)
    return Predictions(study.splits[0], cohort.ids, cohort.labels, by_view)
