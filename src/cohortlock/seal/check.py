"""The check: new measurements against development's, through the locked model. No label is read."""

import numpy as np
import pandas as pd

from cohortlock.data.cohort import Unlabelled
from cohortlock.data.identity import fingerprints
from cohortlock.data.respelling import covariate_column
from cohortlock.data.samples import subjects_of
from cohortlock.data.study import Study
from cohortlock.errors import CohortlockError, listed
from cohortlock.model.batch import Data
from cohortlock.model.fitted import Fitted
from cohortlock.model.recipe import VIEWS
from cohortlock.seal.covariates import covariate_findings
from cohortlock.seal.features import feature_findings
from cohortlock.seal.findings import Check, Finding
from cohortlock.seal.predictions import prediction_findings
from cohortlock.seal.scale import scale_findings

SAME_VALUES = 0.95  # the share of two samples' values that must agree for them to be one


def check_external(
    study: Study, fitted: Fitted, out_of_fold: np.ndarray, development: Unlabelled, external: Unlabelled
) -> Check:
    """`out_of_fold` is views x development subjects."""
    filled = [column for column, cells in development.rows.items() if (cells != "").any()]
    only_external = [str(name) for name, cells in external.rows.items() if name not in filled and (cells != "").any()]
    findings: list[Finding] = []
    for covariate in study.clinical:
        name = covariate.name
        column = covariate_column(development.rows, covariate)
        findings += covariate_findings(name, column, development.clinical[name], external.clinical[name], only_external)
    before = Data(development.omics.values, development.omics.features, fitted.scale, development.clinical)
    after = Data(external.omics.values, external.omics.features, fitted.scale, external.clinical)
    findings += scale_findings(fitted, before, after)
    findings += feature_findings(fitted, before, after)
    in_sample = fitted.predict(before)
    predicted = fitted.predict(after, impute_absent=True)
    for view, held_out in zip(VIEWS, out_of_fold, strict=True):
        findings += prediction_findings(view, in_sample[view], held_out, predicted[view])
    return Check(tuple(findings))


def refuse_shared_samples(study: Study, development: Unlabelled, external: Unlabelled) -> None:
    """A subject in both cohorts is a leak, so it cannot be accepted."""
    subjects = set(subjects_of(development.rows, study))
    known = fingerprints(development)
    shared = []
    marked = zip(subjects_of(external.rows, study), fingerprints(external, searching=True), strict=True)
    for row, (subject, marks) in enumerate(marked):
        alike = [other for other, theirs in enumerate(known) if marks & theirs]
        if subject in subjects or any(_same_values(development, other, external, row) for other in alike):
            shared.append(external.ids[row])
    if shared:
        raise CohortlockError(
            f"The external samples {listed(shared)} share a subject or their measurements with the development "
            "cohort. Remove them from one cohort."
        )


def _same_values(development: Unlabelled, row: int, external: Unlabelled, external_row: int) -> bool:
    """Coarse values can give two people the same fingerprint, so it is confirmed on every feature that both have."""
    position = pd.Index(external.omics.features).get_indexer(development.omics.features)
    one = development.omics.values[row, position >= 0]
    other = external.omics.values[external_row, position[position >= 0]]
    return not len(one) or bool(np.isclose(one, other, rtol=1e-3, equal_nan=True).mean() >= SAME_VALUES)
