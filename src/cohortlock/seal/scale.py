"""Whether the external values are on development's scale, before the recipe normalises them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohortlock.core.data import Floats, Measurements
from cohortlock.core.fitted import Fitted
from cohortlock.core.normalisation.logs import as_logs
from cohortlock.core.step import Learned
from cohortlock.seal.findings import Finding

QUANTILES = (0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99)
SPREAD_RATIO = 3  # log10 against log2 is 3.3
REVERSED = -0.5  # the correlation between the cohorts' feature means
DEPTH_RATIO = 3
FEWEST_VALUES = 6  # so that no third is one subject's value
WAY_ON = "Give both cohorts' values on one scale."


@dataclass(frozen=True, eq=False)
class Libraries(Learned):
    median: float  # of the samples' total counts, rounded
    per_million: bool  # every total is a million


@dataclass(frozen=True, eq=False)
class ValueLevels(Learned):
    thirds: Floats  # see `_thirds`
    typical_sd: float  # of a feature


def scale_profile(development: Measurements) -> Libraries | ValueLevels:
    if development.scale == "counts":
        return _libraries(development)
    logs = as_logs(development.values, development.scale)
    thirds = _thirds(logs)
    thirds[:, (~np.isnan(logs)).sum(axis=0) < FEWEST_VALUES] = np.nan
    return ValueLevels(thirds, float(pd.DataFrame(logs).std().median()))


def _libraries(data: Measurements) -> Libraries:
    totals = data.values.sum(axis=1)
    return Libraries(float(f"{np.median(totals):.3g}"), bool(np.allclose(totals, 1e6, rtol=0.01)))


def _thirds(values: Floats) -> Floats:
    """3 x p: the mean of the lowest, middle and highest third of each feature's values."""
    ordered = np.sort(values, axis=0)
    observed = (~np.isnan(values)).sum(axis=0)
    rank = np.arange(len(values))[:, None]
    means = []
    for third in range(3):
        inside = (3 * (rank + 1) > third * observed) & (3 * rank < (third + 1) * observed)
        means.append(ordered.sum(axis=0, where=inside) / np.maximum(inside.sum(axis=0), 1))
    return np.where(observed > 0, means, np.nan)


def scale_findings(fitted: Fitted, profile: Libraries | ValueLevels, external: Measurements) -> Iterator[Finding]:
    if isinstance(profile, Libraries):
        if not fitted.references:
            yield from _library_sizes(profile, _libraries(external), len(external.values))
        return
    before = pd.DataFrame(profile.thirds, columns=fitted.features).dropna(axis=1)
    after = pd.DataFrame(_thirds(as_logs(external.values, external.scale)), columns=external.features).dropna(axis=1)
    shared = before.columns.intersection(after.columns)
    if not shared.empty:
        scale_free = fitted.model.normaliser.scale_free
        yield from _continuous(before[shared], after[shared], profile.typical_sd, len(external.values), scale_free)


def _library_sizes(before: Libraries, after: Libraries, subjects: int) -> Iterator[Finding]:
    seen = (
        f"The median library size is about {before.median:,.0f} in development, and {after.median:,.0f} in the "
        "external cohort."
    )
    if before.per_million != after.per_million and subjects > 2:
        yield Finding("scale", f"{seen} Only one cohort's samples all sum to a million, as TPM do.", WAY_ON)
    elif abs(np.log(after.median / before.median)) > np.log(DEPTH_RATIO):
        yield Finding("scale", seen)


def _continuous(
    before: pd.DataFrame, after: pd.DataFrame, typical_sd: float, subjects: int, scale_free: bool
) -> Iterator[Finding]:
    """From both cohorts' thirds. With a `scale_free` normalisation, only the order of a sample's values matters."""
    then = np.quantile(before, QUANTILES)
    now = np.quantile(after, QUANTILES)
    seen = (
        f"The omics values are typically {then[3]:.4g} in development (most from {then[0]:.4g} to {then[-1]:.4g}), "
        f"and {now[3]:.4g} in the external cohort ({now[0]:.4g} to {now[-1]:.4g})."
    )
    if _reversed(before.mean(), after.mean(), typical_sd):
        yield Finding("scale", f"{seen} Features that are high in one cohort are low in the other, as with Ct.", WAY_ON)
        return
    if _logged_once_more(then, now):
        cause = "The external values look unlogged."
    elif _logged_once_more(now, then):
        cause = "Only the external values look logged."
    elif max(np.ptp(then), np.ptp(now)) > SPREAD_RATIO * min(np.ptp(then), np.ptp(now)) and subjects > 2:
        cause = f"Their spreads differ more than {SPREAD_RATIO}-fold."
    else:
        return
    yield Finding("scale", f"{seen} {cause}", None if scale_free else WAY_ON)


def _logged_once_more(logged: Floats, linear: Floats) -> bool:
    """Whether these quantiles differ a good deal, and taking logs of the second explains most of that."""
    if linear[0] < 0:
        return False
    mismatch = np.abs(linear - logged).max()
    after_logs = min(np.abs(np.log2(linear + offset) - logged).max() for offset in (1e-9, 1))
    return bool(mismatch > np.ptp(logged) / 3 and after_logs < mismatch / 4)


def _reversed(then: pd.Series, now: pd.Series, typical_sd: float) -> bool:
    """Means say nothing if they were centred, so they must differ more than a feature's values do."""
    if len(then) < 10 or then.std() <= typical_sd or now.std() == 0:
        return False
    return bool(then.corr(now) < REVERSED)
