"""Whether a view's external predictions are constant or saturated."""

from collections.abc import Iterator

import numpy as np

from cohortlock.core.data import Floats
from cohortlock.core.logistic import log_odds
from cohortlock.core.metrics.decisions import THRESHOLD
from cohortlock.core.views import A, B, C, View
from cohortlock.seal.findings import Finding

FLAT = 0.05  # of the spread in development
CERTAIN = 0.99
NEARLY_ALL = 0.9


def prediction_findings(view: View, in_sample: Floats, out_of_fold: Floats, external: Floats) -> Iterator[Finding]:
    """In-sample scores are too spread out, and out-of-fold ones also vary with the fold: the narrower counts."""
    if np.ptp(in_sample) == 0:
        if view == B:
            way_on = "Develop and lock again with a looser filter, such as filter.max_missing=0.7, or another recipe."
            yield Finding("constant:B", "B is a constant, so the look could say nothing about omics.", way_on)
        return
    if len(external) < 4:
        return
    both = (
        f"{view.letter} predicts {out_of_fold.min():.4f} to {out_of_fold.max():.4f} in development, out of fold, and "
        f"{external.min():.4f} to {external.max():.4f} in the external cohort"
    )
    inputs = {A: "covariates", B: "omics values", C: "covariates and omics values"}[view]
    way_on = f"See that the external {inputs} are there, and on development's scale."
    usual_spread = min(log_odds(in_sample).std(), log_odds(out_of_fold).std())
    if log_odds(external).std() < FLAT * usual_spread:
        yield Finding(f"constant:{view.letter}", f"{both}: all but constant.", way_on)
    elif _saturated_share(external) >= NEARLY_ALL > _saturated_share(out_of_fold):
        yield Finding(f"saturated:{view.letter}", f"{both}: nearly all are certain of the same outcome.", way_on)
    elif view == C and _one_sided(external) and not _one_sided(out_of_fold):
        yield Finding("one_sided:C", f"{both}: all on one side of 0.50, so sensitivity and specificity say little.")


def _saturated_share(probability: Floats) -> float:
    return float(max(np.mean(probability > CERTAIN), np.mean(probability < 1 - CERTAIN)))


def _one_sided(probability: Floats) -> bool:
    return len(set(probability >= THRESHOLD)) == 1
