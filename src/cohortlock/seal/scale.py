"""Whether the external values are on development's scale, before the recipe normalises them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cohortlock.core.data import Floats, Measurements
from cohortlock.seal.findings import Finding

QUANTILES = (0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99)
SPREAD_RATIO = 3  # log10 against log2 is 3.3
REVERSED = -0.5  # the correlation between the cohorts' feature means
DEPTH_RATIO = 3
WAY_ON = "Give both cohorts' values on one scale."


def scale_findings(development: Measurements, external: Measurements, *, scale_free: bool) -> Iterator[Finding]:
    if development.scale == "counts":
        yield from _library_sizes(development.values.sum(axis=1), external.values.sum(axis=1))
        return
    before = pd.DataFrame(development.values, columns=development.features).dropna(axis=1, how="all")
    after = pd.DataFrame(external.values, columns=external.features).dropna(axis=1, how="all")
    shared = before.columns.intersection(after.columns)
    if not shared.empty:
        yield from _continuous(before[shared], after[shared], scale_free=scale_free)


def _library_sizes(before: Floats, after: Floats) -> Iterator[Finding]:
    def per_million(totals: Floats) -> bool:
        return bool(np.allclose(totals, 1e6, rtol=0.01))

    seen = (
        f"The median library size is {np.median(before):,.0f} in development, and {np.median(after):,.0f} in the "
        "external cohort."
    )
    if per_million(before) != per_million(after) and len(after) > 2:
        yield Finding("scale", f"{seen} Only one cohort's samples all sum to a million, as TPM do.", WAY_ON)
    elif abs(np.log(np.median(after) / np.median(before))) > np.log(DEPTH_RATIO):
        yield Finding("scale", seen)


def _continuous(before: pd.DataFrame, after: pd.DataFrame, *, scale_free: bool) -> Iterator[Finding]:
    """With a `scale_free` normalisation, only the order of a sample's values matters."""
    then = np.nanquantile(before, QUANTILES)
    now = np.nanquantile(after, QUANTILES)
    seen = (
        f"The omics values have a median of {then[3]:.4g} in development (98% from {then[0]:.4g} to {then[-1]:.4g}), "
        f"and {now[3]:.4g} in the external cohort ({now[0]:.4g} to {now[-1]:.4g})."
    )
    if _reversed(before, after):
        yield Finding("scale", f"{seen} Features that are high in one cohort are low in the other, as with Ct.", WAY_ON)
        return
    if _logged_once_more(then, now):
        cause = "The external values look unlogged."
    elif _logged_once_more(now, then):
        cause = "Only the external values look logged."
    elif max(np.ptp(then), np.ptp(now)) > SPREAD_RATIO * min(np.ptp(then), np.ptp(now)) and len(after) > 2:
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


def _reversed(before: pd.DataFrame, after: pd.DataFrame) -> bool:
    """Means say nothing if they were centred, so they must differ more than a feature's values do."""
    then = before.mean()
    now = after.mean()
    if len(then) < 10 or then.std() <= before.std().median() or now.std() == 0:
        return False
    return bool(then.corr(now) < REVERSED)
