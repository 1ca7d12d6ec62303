"""What a cohort must satisfy before any work is done on it."""

import re

import numpy as np

from cohortlock.data.cohort import Cohort
from cohortlock.data.layouts.block import Block
from cohortlock.data.study import Omics, Role, Study
from cohortlock.data.table import squeezed
from cohortlock.errors import CohortlockError, listed

DATE_LIKE = re.compile(r"(?i)\d\d?-(mar|sept?|oct|dec|feb|nov|apr)(-\d+)?|(mar|sep|oct|dec)-\d\d|\d{4}-\d\d-\d\d.*")


def check_cohort(cohort: Cohort, study: Study, role: Role) -> list[str]:
    """Refuse a cohort that would give a wrong answer. Returns notes on what was read."""
    found = (int(cohort.labels.sum()), int((1 - cohort.labels).sum()))
    described = f"The {role} cohort has {found[0]} {study.outcome.positive!r} and {found[1]} {study.outcome.negative!r}"
    if min(found) < 2:
        raise CohortlockError(f"{described} subjects. It needs at least two of each.")
    if (expected := getattr(study.expected, role)) and expected != found:
        raise CohortlockError(f"{described} subjects, but `expected.{role}` is {list(expected)}.")
    check_ids(cohort.ids, study)
    outcome = squeezed(study.outcome.column)
    if study.omics.layout == "samples_by_features" and outcome in map(squeezed, cohort.omics.features):
        raise CohortlockError(f"The outcome {study.outcome.column!r} is among the features. Set `omics.features`.")
    if role == "development":
        for name, values in cohort.clinical.items():
            _check_covariate(name, values)
    return check_measurements(cohort.omics, study.omics) + [
        f"{step}: {count} of {before} {role} samples."
        for (_, before), (step, count) in zip(cohort.flow, cohort.flow[1:], strict=False)
        if count < before and step == "With a known outcome"
    ]


def check_ids(ids: list[str], study: Study) -> None:
    suffix = study.expected.id_suffix
    if odd := [sample for sample in ids if not sample.endswith(suffix)]:
        raise CohortlockError(f"The samples {listed(odd)} do not end in {suffix!r}, the study's `expected.id_suffix`.")


def _check_covariate(name: str, values: np.ndarray) -> None:
    levels = set(values) - {""} if values.dtype == object else set(values[~np.isnan(values)])
    if not levels:
        raise CohortlockError(f"The covariate {name!r} is missing for every development sample.")
    if values.dtype == object and len(levels) > max(5, len(values) / 2):
        raise CohortlockError(
            f"The covariate {name!r} has {len(levels)} different texts, such as {listed(sorted(levels), 3)}. "
            "If it is a number, remove the units; otherwise group it or leave it out."
        )


def check_measurements(block: Block, omics: Omics) -> list[str]:
    """Refuse values that cannot be what `omics.scale` says. Returns notes on what was read."""
    values, files = block.values, listed(omics.files)

    def refuse(wrong: np.ndarray, why: str) -> None:
        if wrong.any():
            row, column = np.unravel_index(wrong.argmax(), wrong.shape)
            raise CohortlockError(f"{files}, feature {block.features[column]!r}, sample {block.samples[row]!r}: {why}")

    if omics.scale == "counts":
        refuse(np.isnan(values), "no count is given. Every sample needs a count for every feature, even 0.")
        refuse(values < 0, "the count is negative. For values that are not counts, set `omics.scale: continuous`.")
        _check_count_range(values, omics)
    refuse(np.abs(values) > 1e15, "the value is too large to be a measurement.")
    empty = ~values.any(1) if omics.scale == "counts" else np.isnan(values).all(1)
    if empty.any():
        raise CohortlockError(
            f"{files}: the samples {listed(np.array(block.samples)[empty])} have no reads or values. "
            "Remove them from the sample table."
        )
    dates = [feature for feature in block.features if DATE_LIKE.fullmatch(feature)]
    note = f"The feature names {listed(dates)} look like dates made by a spreadsheet. They are used as they are."
    return [*block.notes, *([note] if dates else [])]


def _check_count_range(values: np.ndarray, omics: Omics) -> None:
    if values.max() >= 1000 or not (fractional := values[values != np.round(values)]).size:
        return
    if values.max() < 40:
        raise CohortlockError(
            f"{listed(omics.files)}: the values are fractional and all below 40, so they look logged. "
            "Give raw counts, or set `omics.scale: continuous`."
        )
    if omics.decimal is None and fractional.min() > 1 and np.allclose(fractional, fractional.round(3), 0, 1e-9):
        raise CohortlockError(
            f"{listed(omics.files)}: counts such as {fractional[0]:.3f} are ambiguous. Set `omics.decimal: comma` "
            "if the point marks thousands, or `omics.decimal: point` if it is a decimal point."
        )
