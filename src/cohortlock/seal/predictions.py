"""Whether a view's external predictions are constant or saturated."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cohortlock.core.data import Floats
from cohortlock.core.logistic import log_odds
from cohortlock.core.step import Learned
from cohortlock.core.views import A, B, C, View
from cohortlock.seal.findings import Finding

FLAT = 0.05  # of the spread in development
CERTAIN = 0.99
NEARLY_ALL = 0.9


@dataclass(frozen=True, eq=False)
class PredictionProfile(Learned):
    """One view's predictions in development. From `mean` on, they are those out of fold."""

    view: View
    constant: bool
    spread: float  # the SD of the log odds
    mean: float
    sd: float
    saturated: float
    one_sided: bool
    threshold: float


def prediction_profile(view: View, in_sample: Floats, out_of_fold: Floats, threshold: float) -> PredictionProfile:
    """In-sample scores are too spread out, and out-of-fold ones also vary with the fold: the narrower counts."""
    return PredictionProfile(
        view,
        constant=bool(np.ptp(in_sample) == 0),
        spread=float(min(log_odds(in_sample).std(), log_odds(out_of_fold).std())),
        mean=round(float(out_of_fold.mean()), 3),
        sd=round(float(out_of_fold.std()), 3),
        saturated=_saturated_share(out_of_fold),
        one_sided=_one_sided(out_of_fold, threshold),
        threshold=threshold,
    )


def prediction_findings(before: PredictionProfile, external: Floats) -> Iterator[Finding]:
    view = before.view
    if before.constant:
        if view == B:
            way_on = "Develop and lock again with a looser filter, such as filter.max_missing=0.7, or another recipe."
            yield Finding("constant:B", "B is a constant, so the look could say nothing about omics.", way_on)
        return
    if len(external) < 4:
        return
    both = (
        f"{view.letter} predicts a mean of {before.mean:.3f} (SD {before.sd:.3f}) in development, out of fold, and "
        f"{external.min():.4f} to {external.max():.4f} in the external cohort"
    )
    inputs = {A: "covariates", B: "omics values", C: "covariates and omics values"}[view]
    way_on = f"See that the external {inputs} are there, and on development's scale."
    if log_odds(external).std() < FLAT * before.spread:
        yield Finding(f"constant:{view.letter}", f"{both}: all but constant.", way_on)
    elif _saturated_share(external) >= NEARLY_ALL > before.saturated:
        yield Finding(f"saturated:{view.letter}", f"{both}: nearly all are certain of the same outcome.", way_on)
    elif view == C and _one_sided(external, before.threshold) and not before.one_sided:
        side = f"all on one side of {before.threshold:.2f}"
        yield Finding("one_sided:C", f"{both}: {side}, so sensitivity and specificity say little.")


def _saturated_share(probability: Floats) -> float:
    return float(max(np.mean(probability > CERTAIN), np.mean(probability < 1 - CERTAIN)))


def _one_sided(probability: Floats, threshold: float) -> bool:
    return len(set(probability >= threshold)) == 1
