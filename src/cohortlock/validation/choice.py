"""The rule that picks a recipe, and an estimate of the winner's worth that allows for the picking."""

import numpy as np

from cohortlock.metrics.discrimination import pair_wins, stratified_resamples
from cohortlock.metrics.score_intervals import CROSS_VALIDATED, auroc_interval


def choose(scores: np.ndarray, margin: float | None) -> np.ndarray:
    """From candidates x ... mean fold AUROCs of C, the primary (0) unless the best beats it by the margin."""
    scores = np.round(scores, 10)
    if margin is None:
        return np.zeros(scores.shape[1:], int)
    return np.where(np.round(scores.max(0) - scores[0], 10) >= margin, scores.argmax(0), 0)


def corrected_auroc(
    probability: np.ndarray, labels: np.ndarray, dealt: np.ndarray, margin: float | None, resamples: int, seed: int
) -> dict[str, float]:
    """Bootstrap bias-corrected cross-validation (Tsamardinos et al. 2018), from candidates x repeats x n.

    Each resample of subjects repeats the choice, and scores its winner on the subjects that it left out. Only
    pairs that shared a fold are compared, as in the mean fold AUROC.
    """
    together = dealt[:, labels == 1, None] == dealt[:, None, labels == 0]
    wins = np.array(
        [sum(pair_wins(labels, p) * same for p, same in zip(c, together, strict=True)) for c in probability]
    )
    drawn = np.array(
        [np.bincount(rows, minlength=len(labels)) for rows in stratified_resamples(labels, resamples, seed)]
    )

    def areas(weights: np.ndarray) -> np.ndarray:
        positive, negative = weights[:, labels == 1], weights[:, labels == 0]
        with np.errstate(invalid="ignore"):
            return (positive @ wins * negative).sum(-1) / (positive @ together.sum(0) * negative).sum(-1)

    left_out = areas((drawn == 0) * 1.0)[choose(np.nan_to_num(areas(drawn * 1.0)), margin), np.arange(resamples)]
    left_out = left_out[np.isfinite(left_out)] if np.isfinite(left_out).any() else np.array([0.5])
    low, high = np.quantile(left_out, [0.025, 0.975])
    estimate = float(left_out.mean())
    # Percentiles shrink to a point when every fold is ranked perfectly.
    least, most = auroc_interval(estimate, labels, CROSS_VALIDATED)
    return {"estimate": estimate, "low": min(float(low), least), "high": max(float(high), most)}
