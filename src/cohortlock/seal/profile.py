"""All that the check knows of the development cohort. It describes groups, so it can leave with an exported lock."""

from dataclasses import dataclass

from cohortlock.core.data import Floats
from cohortlock.core.fitted import Fitted, predict_by_name
from cohortlock.core.metrics.decisions import THRESHOLD
from cohortlock.core.step import Learned
from cohortlock.core.views import VIEWS, View
from cohortlock.explain.shift import Baseline, baseline_of
from cohortlock.readers.cohort import Unlabelled
from cohortlock.readers.respelling import covariate_column
from cohortlock.readers.study import Study
from cohortlock.seal.covariates import CovariateProfile, covariate_profile
from cohortlock.seal.features import FeatureProfile, feature_profile
from cohortlock.seal.predictions import PredictionProfile, prediction_profile
from cohortlock.seal.scale import Libraries, ValueLevels, scale_profile


@dataclass(frozen=True, eq=False)
class Profile(Learned):
    filled_columns: list[str]  # of the sample table
    covariates: list[CovariateProfile]
    scale: Libraries | ValueLevels
    features: FeatureProfile
    baseline: Baseline
    predictions: list[PredictionProfile]


def profile_of(
    study: Study,
    fitted: Fitted,
    out_of_fold: dict[View, Floats],
    development: Unlabelled,
    thresholds: dict[str, float] | None = None,
) -> Profile:
    """`out_of_fold` holds each view's R x n predictions."""
    data = development.data
    covariates = [
        covariate_profile(each.name, covariate_column(development.rows, each), data.covariates[each.name])
        for each in study.clinical
    ]
    in_sample = predict_by_name(fitted.model, fitted.features, data)
    called_from = thresholds or {view.letter: THRESHOLD for view in VIEWS}
    return Profile(
        filled_columns(development),
        covariates,
        scale_profile(data),
        feature_profile(fitted, data),
        baseline_of(fitted, data),
        [prediction_profile(view, in_sample[view], out_of_fold[view][0], called_from[view.letter]) for view in VIEWS],
    )


def filled_columns(cohort: Unlabelled) -> list[str]:
    return list(cohort.rows.columns[(cohort.rows.to_numpy() != "").any(axis=0)])
