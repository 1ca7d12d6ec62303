"""The check: new measurements against development's, through the locked model. No label is read."""

import numpy as np
import pandas as pd

from cohortlock.core.data import Floats, Measurements
from cohortlock.core.fitted import Fitted, predict_by_name
from cohortlock.core.views import VIEWS, View
from cohortlock.errors import CohortlockError, listed
from cohortlock.readers.cohort import Unlabelled
from cohortlock.readers.respelling import covariate_column
from cohortlock.readers.samples import subjects_of
from cohortlock.readers.study import Study
from cohortlock.seal.covariates import covariate_findings
from cohortlock.seal.features import feature_findings
from cohortlock.seal.findings import Check, Finding
from cohortlock.seal.fingerprints import fingerprints
from cohortlock.seal.predictions import prediction_findings
from cohortlock.seal.scale import scale_findings

SAME_VALUES = 0.95  # the share of two samples' values that must agree for them to be one


def check_external(
    study: Study, fitted: Fitted, out_of_fold: dict[View, Floats], development: Unlabelled, external: Unlabelled
) -> Check:
    """`out_of_fold` holds each view's R x n predictions in development."""
    before = development.data
    after = external.data
    only_external = [name for name in _filled_columns(external) if name not in _filled_columns(development)]
    findings: list[Finding] = []
    for covariate in study.clinical:
        name = covariate.name
        column = covariate_column(development.rows, covariate)
        findings += covariate_findings(name, column, before.covariates[name], after.covariates[name], only_external)
    findings += scale_findings(before, after, scale_free=fitted.model.normaliser.scale_free)
    findings += feature_findings(fitted, before, after)
    in_sample = predict_by_name(fitted.model, fitted.features, before)
    predicted = predict_by_name(fitted.model, fitted.features, after)
    for view in VIEWS:
        findings += prediction_findings(view, in_sample[view], out_of_fold[view][0], predicted[view])
    return Check(tuple(findings))


def _filled_columns(cohort: Unlabelled) -> list[str]:
    return list(cohort.rows.columns[(cohort.rows.to_numpy() != "").any(axis=0)])


def refuse_shared_samples(study: Study, development: Unlabelled, external: Unlabelled) -> None:
    """A subject in both cohorts is a leak, so it cannot be accepted."""
    subjects = set(subjects_of(development.rows, study))
    known = fingerprints(development.data)
    marked = zip(subjects_of(external.rows, study), fingerprints(external.data, searching=True), strict=True)
    shared = []
    for row, (subject, marks) in enumerate(marked):
        alike = [other for other, theirs in enumerate(known) if marks & theirs]
        if subject in subjects or any(_same_values(development.data, other, external.data, row) for other in alike):
            shared.append(external.ids[row])
    if shared:
        raise CohortlockError(
            f"The external samples {listed(shared)} share a subject or their measurements with the development "
            "cohort. Remove them from one cohort."
        )


def _same_values(development: Measurements, row: int, external: Measurements, external_row: int) -> bool:
    """Coarse values can give two people the same fingerprint, so it is confirmed on every feature that both have."""
    position = pd.Index(external.features).get_indexer(development.features)
    one = development.values[row, position >= 0]
    other = external.values[external_row, position[position >= 0]]
    return not len(one) or bool(np.isclose(one, other, rtol=1e-3, equal_nan=True).mean() >= SAME_VALUES)
