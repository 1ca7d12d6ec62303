"""The check: new measurements against development's, through the locked model. No label is read."""

from collections.abc import Iterator

from cohortlock.core.data import Floats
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
from cohortlock.seal.known_samples import Search, known_samples
from cohortlock.seal.predictions import prediction_findings
from cohortlock.seal.scale import scale_findings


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
    if before.scale == study.omics.scale:
        findings += scale_findings(before, after, scale_free=fitted.model.normaliser.scale_free)
    else:
        seen = f"Development has {before.scale} values, and the external cohort {study.omics.scale} values."
        findings.append(Finding("scale", f"{seen} Only their order within each sample is used."))
    findings += feature_findings(fitted, before, after)
    in_sample = predict_by_name(fitted.model, fitted.features, before)
    predicted = predict_by_name(fitted.model, fitted.features, after)
    for view in VIEWS:
        findings += prediction_findings(view, in_sample[view], out_of_fold[view][0], predicted[view])
    return Check(tuple(findings))


def _filled_columns(cohort: Unlabelled) -> list[str]:
    return list(cohort.rows.columns[(cohort.rows.to_numpy() != "").any(axis=0)])


def namesakes(study: Study, development: Unlabelled, theirs: Study, external: Unlabelled) -> Iterator[Finding]:
    """Two laboratories may both have a patient 1. But ids that both call subjects may be one person's two visits."""
    both = set(subjects_of(development.rows, study)) & set(subjects_of(external.rows, theirs))
    if both:
        seen = f"{len(both)} ids are in both cohorts, with other measurements: {listed(sorted(both), 3)}."
        way_on = "If they are the same people, remove them from one cohort; if not, rename them."
        yield Finding("ids", seen, way_on if study.samples.subject and theirs.samples.subject else None)


def refuse_shared_samples(
    study: Study, development: Unlabelled, external: Unlabelled, *, same_table: bool = True
) -> None:
    """A subject in both cohorts is a leak, so it cannot be accepted."""
    subjects = set(subjects_of(development.rows, study)) if same_table else set()
    known = known_samples(development.ids, development.data, None)
    copies = Search(external.ids, external.data).among(known, same_study=True)
    rows = enumerate(subjects_of(external.rows, study))
    shared = [external.ids[row] for row, subject in rows if subject in subjects or row in copies]
    if shared:
        raise CohortlockError(
            f"The external samples {listed(shared)} share a subject or their measurements with the development "
            "cohort. Remove them from one cohort."
        )
