"""What a cohort must satisfy before any work is done on it."""

import itertools
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cohortlock.caveats import Caveat
from cohortlock.core.data import Bools, Floats, is_missing
from cohortlock.errors import CohortlockError, listed
from cohortlock.readers.cohort import Cohort
from cohortlock.readers.layouts.block import Block
from cohortlock.readers.names import squeezed
from cohortlock.readers.numbers import LARGEST_VALUE
from cohortlock.readers.samples import KNOWN_OUTCOME
from cohortlock.readers.scales import contradiction
from cohortlock.readers.study import Omics, Role, Study

DATE_LIKE = re.compile(r"(?i)\d\d?-(mar|sept?|oct|dec|feb|nov|apr)(-\d+)?|(mar|sep|oct|dec)-\d\d|\d{4}-\d\d-\d\d.*")


def check_cohort(cohort: Cohort, study: Study, role: Role) -> list[Caveat]:
    """Refuse a cohort that would give a wrong answer. Returns notes on what was read."""
    positives = int(cohort.labels.sum())
    negatives = len(cohort.labels) - positives
    outcome = study.outcome
    described = f"The {role} cohort has {positives} {outcome.positive!r} and {negatives} {outcome.negative!r} subjects"
    if min(positives, negatives) < 2:
        raise CohortlockError(f"{described}. It needs at least two of each.")
    expected = study.expected.development if role == "development" else study.expected.external
    if expected and expected != (positives, negatives):
        raise CohortlockError(f"{described}, but `expected.{role}` is {list(expected)}.")
    check_ids(cohort.ids, study)
    if study.omics.layout == "samples_by_features" and squeezed(outcome.column) in map(squeezed, cohort.data.features):
        raise CohortlockError(f"The outcome {outcome.column!r} is among the features. Set `omics.features`.")
    if role == "development":
        for name, values in cohort.data.covariates.items():
            _check_covariate(name, values)
    notes = check_measurements(cohort.omics, study.omics)
    for before, after in itertools.pairwise(cohort.flow):
        if after.step == KNOWN_OUTCOME and after.left < before.left:
            notes.append(Caveat("note", f"{after.step}: {after.left} of {before.left} {role} samples."))
    return notes


def check_ids(ids: list[str], study: Study) -> None:
    suffix = study.expected.id_suffix
    if odd := [sample for sample in ids if not sample.endswith(suffix)]:
        raise CohortlockError(f"The samples {listed(odd)} do not end in {suffix!r}, the study's `expected.id_suffix`.")


def _check_covariate(name: str, values: NDArray[Any]) -> None:
    distinct = set(values[~is_missing(values)])
    if not distinct:
        raise CohortlockError(f"The covariate {name!r} is missing for every development sample.")
    if values.dtype == object and len(distinct) > max(5, len(values) / 2):
        raise CohortlockError(
            f"The covariate {name!r} has {len(distinct)} different texts, such as {listed(sorted(distinct), 3)}. "
            "If it is a number, remove the units; otherwise group it or leave it out."
        )


def check_measurements(block: Block, omics: Omics) -> list[Caveat]:
    """Refuse values that cannot be what `omics.scale` says. Returns notes on what was read."""
    values = block.values
    files = listed(omics.files)

    def refuse(wrong: Bools, why: str) -> None:
        if wrong.any():
            row, column = np.unravel_index(wrong.argmax(), wrong.shape)
            raise CohortlockError(f"{files}, feature {block.features[column]!r}, sample {block.samples[row]!r}: {why}")

    if omics.scale == "counts":
        refuse(np.isnan(values), "no count is given. Every sample needs a count for every feature, even 0.")
        refuse(values < 0, "the count is negative. For values that are not counts, set `omics.scale: continuous`.")
        for own in values if block.readings and block.readings[0].owner else [values]:  # each file has its own marks
            _check_count_range(own, omics)
    elif omics.scale != "continuous":
        refuse(values < 0, "the value is negative. If the values are logged, set `omics.scale: continuous`.")
    refuse((values > LARGEST_VALUE) | (values < -LARGEST_VALUE), "the value is too large to be a measurement.")
    empty = np.isnan(values).all(axis=1) if omics.scale == "continuous" else ~(values > 0).any(axis=1)
    if empty.any():
        samples = listed(np.array(block.samples)[empty])
        raise CohortlockError(
            f"{files}: the samples {samples} have no reads or values. Remove them from the sample table."
        )
    notes = list(block.notes)
    if dates := [feature for feature in block.features if DATE_LIKE.fullmatch(feature)]:
        notes.append(
            f"The feature names {listed(dates)} look like dates made by a spreadsheet. They are used as they are."
        )
    doubt = _scale_doubt(block, omics)
    return [Caveat("warning", doubt)] * bool(doubt) + [Caveat("note", note) for note in notes]


def require_declared_scale(block: Block, omics: Omics) -> None:
    if not (omics.insist or omics.conventions) and (doubt := _scale_doubt(block, omics)):
        raise CohortlockError(f"{doubt} If you are sure of {omics.scale}, add `insist: true` there.")


def _scale_doubt(block: Block, omics: Omics) -> str:
    guess = contradiction(block.values, omics.scale)
    if guess is None:
        return ""
    zeros = np.mean(block.values == 0)
    unmeasured = f" {zeros:.2%} of them are 0, which would then mean not measured." * bool(zeros)
    return (
        f"The values of {listed(omics.files, 3)} do not suit `scale: {omics.scale}`: {guess.why}. "
        f"Write `scale: {guess.scale}` under `omics`.{unmeasured if guess.scale == 'intensity' else ''}"
    )


def _check_count_range(values: Floats, omics: Omics) -> None:
    if values.max() >= 1000:
        return
    fractional = values[values != np.round(values)]
    if not fractional.size:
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
