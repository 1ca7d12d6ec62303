"""Each covariate's completeness, categories and units, against development."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cohortlock.core.data import Bools, Floats, is_missing
from cohortlock.core.step import Learned
from cohortlock.errors import listed
from cohortlock.readers.layouts.block import Texts
from cohortlock.readers.remarks import tally
from cohortlock.seal.findings import Finding, finding_name

LEAST_COMPLETENESS = 0.6  # as a share of development's
RARE = 0.01  # a category's absence is surprising if chance would give it less often than this
UNIT_RATIO = 6  # between typical values: more than patients differ, and less than mg/L against mg/dL
SMALL_UNIT_RATIO = 2  # counts too, if the means are far apart
APART = 3  # pooled SDs
AGE = re.compile(r"(?<![A-Za-z])(age|AGE)|Age")  # its units differ twelvefold or more, and its cohorts may not overlap
OUTLYING = 5  # development SDs, like the next two
FAR_OUT = 10
IMPOSSIBLE = 50
NOTABLE_SHIFT = 0.8  # in pooled SDs
NOTABLE_SHARE = 0.3


@dataclass(frozen=True, eq=False)
class Spread(Learned):
    """Of a number. Zeros are the same in any unit, so the two sizes leave them out."""

    mean: float
    sd: float
    median: float
    median_size: float
    mean_size: float


@dataclass(frozen=True, eq=False)
class CovariateProfile(Learned):
    name: str
    column: str
    subjects: int
    recorded: int
    values: dict[str, int] | Spread  # how many have each category or code, unless it is a number


def covariate_profile(name: str, column: str, development: NDArray[Any]) -> CovariateProfile:
    recorded = development[~is_missing(development)]
    is_number = recorded.dtype != object and len(set(recorded)) > 2  # two values are codes, such as 0 and 1
    values = _spread(recorded) if is_number else dict(sorted(Counter(_as_text(recorded)).items()))
    return CovariateProfile(name, column, len(development), len(recorded), values)


def _spread(values: Floats) -> Spread:
    sizes = np.abs(values[values != 0]) if values.any() else np.zeros(1)
    return Spread(*map(float, (values.mean(), values.std(), np.median(values), np.median(sizes), sizes.mean())))


def _as_text(values: NDArray[Any]) -> Texts:
    return values if values.dtype == object else np.array([f"{code:g}" for code in values], object)


def covariate_findings(
    profile: CovariateProfile, external: NDArray[Any], other_columns: Sequence[str]
) -> Iterator[Finding]:
    """`other_columns` are those of the sample table that only the external cohort fills."""
    yield from _completeness(profile, ~is_missing(external), other_columns)
    after = external[~is_missing(external)]
    if not len(after):
        return
    if isinstance(profile.values, Spread):
        yield from _units(profile.name, profile.values, after)
    else:
        before = np.repeat(np.array(list(profile.values), object), list(profile.values.values()))
        yield from _categories(profile.name, before, _as_text(after))


def _completeness(before: CovariateProfile, after: Bools, other_columns: Sequence[str]) -> Iterator[Finding]:
    if after.mean() >= LEAST_COMPLETENESS * before.recorded / before.subjects:
        return
    name = before.name
    seen = (
        f"{name!r} is recorded for {before.recorded} of {before.subjects} development subjects, and {after.sum()} of "
        f"{len(after)} external ones. Imputing the rest weakens A, which flatters omics."
    )
    way_on = "Fill in the column, or develop and lock again without this covariate."
    if other_columns:
        likely = other_columns[0] if len(other_columns) == 1 else "COLUMN"
        way_on = (
            f"Only the external cohort fills {listed(other_columns)}. If that is the same measurement, in the same "
            f'units, add "study.columns.{likely}={before.column}".'
        )
    yield Finding(finding_name("missing", name), seen, way_on)


def _categories(name: str, before: Texts, after: Texts) -> Iterator[Finding]:
    known = sorted(set(before))
    unseen = sorted(set(after) - set(known))
    vanished = [level for level in known if level not in set(after)]
    both = f"{name!r} is {tally(before)} in development, and {tally(after)} in the external cohort."
    key = finding_name("categories", name)
    if not unseen:
        if max(abs(np.mean(after == level) - np.mean(before == level)) for level in known) >= NOTABLE_SHARE:
            yield Finding(key, both)
        return
    seen = f"{both} The model never saw {listed(unseen)}."
    unseen_share = np.isin(after, unseen).mean()
    if len(known) == 2:
        abbreviated = any(new.startswith(old) or old.startswith(new) for new in unseen for old in known)
        respelled = bool(vanished) or abbreviated or unseen_share >= 0.25
    else:
        chance_of_absence = [(1 - np.mean(before == level)) ** len(after) for level in vanished]
        respelled = min(chance_of_absence, default=1) < RARE or unseen_share >= 0.5
    if respelled and len(known) > 1:  # a covariate that never varied has no weight
        meanings = ", ".join(f"{level}: MEANING" for level in unseen[:3])
        way_on = f'Say what each means, or leave it empty for missing: "study.values.{name}={{{meanings}}}".'
        yield Finding(key, seen, way_on)
    else:
        yield Finding(key, seen)


def _units(name: str, before: Spread, external: Floats) -> Iterator[Finding]:
    after = _spread(external)
    both = (
        f"{name!r} has a median of {before.median:.4g} (SD {before.sd:.3g}) in development, and a median of "
        f"{after.median:.4g} ({external.min():.4g} to {external.max():.4g}) in the external cohort."
    )
    key = finding_name("units", name)
    distance = np.abs(external - before.mean) / before.sd
    ratio = _typical_ratio(before, after) if np.count_nonzero(external) >= 3 else 1.0
    apart = np.mean(distance > FAR_OUT) >= 0.2 or (ratio >= SMALL_UNIT_RATIO and _shift(before, after) >= APART)
    if distance.max() > IMPOSSIBLE or ratio >= UNIT_RATIO or (apart and not AGE.search(name)):
        way_on = "Give it in the same units in both cohorts. A code for a missing value can be emptied under `values`."
        yield Finding(key, both, way_on)
    elif outliers := int((distance > OUTLYING).sum()):
        yield Finding(key, f"{both} {outliers} external values lie over {OUTLYING} development SDs from its mean.")
    elif _shift(before, after) >= NOTABLE_SHIFT:
        yield Finding(key, both)


def _shift(before: Spread, after: Spread) -> float:
    """The distance between the means, in pooled SDs."""
    return float(abs(after.mean - before.mean) / np.sqrt((before.sd**2 + after.sd**2) / 2))


def _typical_ratio(before: Spread, after: Spread) -> float:
    """The factor by which the median and mean size both differ."""
    log_median_ratio = np.log(after.median_size / before.median_size)
    log_mean_ratio = np.log(after.mean_size / before.mean_size)
    return float(np.exp(min(abs(log_median_ratio), abs(log_mean_ratio))))
