"""The rule that picks a recipe, and an estimate of the winner's worth that allows for the picking."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from cohortlock.core.data import Bools, Floats, Ints, multiplicities
from cohortlock.core.metrics.discrimination import pair_wins
from cohortlock.core.metrics.resampling import stratified_resamples
from cohortlock.core.metrics.score_intervals import CROSS_VALIDATED, auroc_interval, model_variance

Margin = float | Literal["auto"] | None
# The margin that is `auto`. Recipes differ by about as much in any cohort, so the noisier a lead is, the less of it is
# real: as with any shrunken estimate, the lead that is needed grows with the variance, not with the standard error.
VARIANCES = 22
LEAST_MARGIN = 0.02


def choose(scores: Floats, margin: Margin, labels: Ints) -> Ints:
    """From candidates x ... mean fold AUROCs of C: the first, unless the best beats it by the margin."""
    if margin is None:
        return np.zeros(scores.shape[1:], int)
    scores = np.round(scores, 10)  # so that the order of summation decides nothing
    best = scores.argmax(axis=0)
    lead = np.round(scores.max(axis=0) - scores[0], 10)
    if margin != "auto":
        return np.where(lead >= margin, best, 0)
    variance = model_variance(scores[0] + lead / 2, labels)
    return np.where(lead >= np.maximum(VARIANCES * variance, LEAST_MARGIN), best, 0)


def margin_text(margin: Margin) -> str:
    return f"{VARIANCES} times its variance (at least {LEAST_MARGIN})" if margin == "auto" else f"{margin:g}"


@dataclass(frozen=True)
class Corrected:
    estimate: float
    low: float
    high: float


def corrected_auroc(
    candidates: list[Floats], labels: Ints, dealt: Ints, margin: Margin, resamples: int, seed: int
) -> Corrected:
    """Bootstrap bias-corrected cross-validation (Tsamardinos et al. 2018), from each candidate's R x n predictions.

    Each resample of subjects repeats the choice, and scores its winner on the subjects that it left out. Only
    pairs that shared a fold are compared, as in the mean fold AUROC.
    """
    same_fold = dealt[:, labels == 1, None] == dealt[:, None, labels == 0]  # R x positives x negatives
    comparisons = same_fold.sum(axis=0)
    wins = np.array([_wins_within_folds(labels, repeats, same_fold) for repeats in candidates])

    def areas(times: Floats) -> Floats:
        """candidates x resamples, with each subject counted so many times."""
        positives = times[:, labels == 1]
        negatives = times[:, labels == 0]
        won = (positives @ wins * negatives).sum(axis=-1)
        compared = (positives @ comparisons * negatives).sum(axis=-1)
        with np.errstate(invalid="ignore"):  # the subjects may make no pair
            return np.asarray(won / compared)

    times_drawn = multiplicities(stratified_resamples(labels, resamples, seed), len(labels))
    winners = choose(np.nan_to_num(areas(times_drawn.astype(float))), margin, labels)
    left_out = areas((times_drawn == 0).astype(float))[winners, np.arange(resamples)]
    left_out = left_out[np.isfinite(left_out)] if np.isfinite(left_out).any() else np.array([0.5])
    estimate = float(left_out.mean())
    low, high = np.quantile(left_out, [0.025, 0.975]).tolist()
    at_least = auroc_interval(estimate, labels, CROSS_VALIDATED)  # percentiles meet when every fold is perfect
    return Corrected(estimate, min(low, at_least.low), max(high, at_least.high))


def _wins_within_folds(labels: Ints, repeats: Floats, same_fold: Bools) -> Floats:
    wins = np.zeros(same_fold.shape[1:])
    for probability, together in zip(repeats, same_fold, strict=True):
        wins += pair_wins(labels, probability) * together
    return wins
