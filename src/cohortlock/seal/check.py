"""The check: new measurements against development's, through the locked model. No label is read."""

from collections.abc import Iterator

from cohortlock.core.data import Scale
from cohortlock.core.fitted import Fitted, predict_by_name
from cohortlock.errors import CohortlockError, listed
from cohortlock.readers.cohort import Unlabelled
from cohortlock.readers.samples import subjects_of
from cohortlock.readers.study import Study
from cohortlock.seal.covariates import covariate_findings
from cohortlock.seal.features import feature_findings
from cohortlock.seal.findings import Check, Finding
from cohortlock.seal.known_samples import Search, known_samples
from cohortlock.seal.predictions import prediction_findings
from cohortlock.seal.profile import Profile, filled_columns
from cohortlock.seal.scale import scale_findings


def check_external(fitted: Fitted, profile: Profile, external: Unlabelled, scale: Scale) -> Check:
    """`scale` is the one that the external values are declared to have."""
    after = external.data
    fitted.require_references(after)
    only_external = [name for name in filled_columns(external) if name not in profile.filled_columns]
    findings: list[Finding] = []
    for covariate in profile.covariates:
        findings += covariate_findings(covariate, after.covariates[covariate.name], only_external)
    if fitted.scale == scale:
        findings += scale_findings(fitted, profile.scale, after)
    else:
        seen = f"Development has {fitted.scale} values, and the external cohort {scale} values."
        findings.append(Finding("scale", f"{seen} Only their order within each sample is used."))
    findings += feature_findings(fitted, profile.features, profile.baseline, after)
    predicted = predict_by_name(fitted.model, fitted.features, after)
    for before in profile.predictions:
        findings += prediction_findings(before, predicted[before.view])
    return Check(tuple(findings))


def require_scale(fitted: Fitted, scale: Scale, cohort: str) -> None:
    if scale != fitted.scale and not fitted.model.normaliser.scale_free:
        raise CohortlockError(
            f"This lock was made for {fitted.scale} values, and the cohort {cohort!r} has {scale} values. "
            "Develop and lock again with normalisation=ranks, which is the default once such a cohort is declared."
        )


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
