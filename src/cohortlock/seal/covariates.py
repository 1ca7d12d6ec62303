"""Each covariate's completeness, categories and units, against development."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cohortlock.core.data import Floats, is_missing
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


def covariate_findings(
    name: str, column: str, development: NDArray[Any], external: NDArray[Any], other_columns: Sequence[str]
) -> Iterator[Finding]:
    """`other_columns` are those of the sample table that only the external cohort fills."""
    yield from _completeness(name, column, development, external, other_columns)
    before = development[~is_missing(development)]
    after = external[~is_missing(external)]
    if not len(after):
        return
    if before.dtype == object:
        yield from _categories(name, before, after)
    elif len(set(before)) <= 2:  # codes, such as 0 and 1
        yield from _categories(name, _as_text(before), _as_text(after))
    else:
        yield from _units(name, before, after)


def _completeness(
    name: str, column: str, development: NDArray[Any], external: NDArray[Any], other_columns: Sequence[str]
) -> Iterator[Finding]:
    before = ~is_missing(development)
    after = ~is_missing(external)
    if after.mean() >= LEAST_COMPLETENESS * before.mean():
        return
    seen = (
        f"{name!r} is recorded for {before.sum()} of {len(before)} development subjects, and {after.sum()} of "
        f"{len(after)} external ones. Imputing the rest weakens A, which flatters omics."
    )
    way_on = "Fill in the column, or develop and lock again without this covariate."
    if other_columns:
        likely = other_columns[0] if len(other_columns) == 1 else "COLUMN"
        way_on = (
            f"Only the external cohort fills {listed(other_columns)}. If that is the same measurement, in the same "
            f'units, add "study.columns.{likely}={column}".'
        )
    yield Finding(finding_name("missing", name), seen, way_on)


def _as_text(codes: Floats) -> Texts:
    return np.array([f"{code:g}" for code in codes], object)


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


def _units(name: str, before: Floats, after: Floats) -> Iterator[Finding]:
    def spread(values: Floats) -> str:
        return "a median of {:.4g} ({:.4g} to {:.4g})".format(*np.quantile(values, [0.5, 0, 1]))

    both = f"{name!r} has {spread(before)} in development, and {spread(after)} in the external cohort."
    key = finding_name("units", name)
    distance = np.abs(after - before.mean()) / before.std()
    ratio = _typical_ratio(before, after)
    apart = np.mean(distance > FAR_OUT) >= 0.2 or (ratio >= SMALL_UNIT_RATIO and _shift(before, after) >= APART)
    if distance.max() > IMPOSSIBLE or ratio >= UNIT_RATIO or (apart and not AGE.search(name)):
        way_on = "Give it in the same units in both cohorts. A code for a missing value can be emptied under `values`."
        yield Finding(key, both, way_on)
    elif outliers := int((distance > OUTLYING).sum()):
        yield Finding(key, f"{both} {outliers} external values lie over {OUTLYING} development SDs from its mean.")
    elif _shift(before, after) >= NOTABLE_SHIFT:
        yield Finding(key, both)


def _shift(before: Floats, after: Floats) -> float:
    """The distance between the means, in pooled SDs."""
    return float(abs(after.mean() - before.mean()) / np.sqrt((before.var() + after.var()) / 2))


def _typical_ratio(before: Floats, after: Floats) -> float:
    """The factor by which the median and mean size both differ. Zeros are the same in any unit, so are left out."""
    sizes = [np.abs(values[values != 0]) for values in (before, after)]
    if len(sizes[1]) < 3:
        return 1.0
    log_median_ratio = np.log(np.median(sizes[1]) / np.median(sizes[0]))
    log_mean_ratio = np.log(sizes[1].mean() / sizes[0].mean())
    return float(np.exp(min(abs(log_median_ratio), abs(log_mean_ratio))))
