"""Labels drawn under each audit's null hypothesis. Draw i depends only on the seed and on i."""

import numpy as np

from cohortlock.model.batch import Data
from cohortlock.model.clinical import fit_clinical, levels_of
from cohortlock.model.compiled import compiled, dense
from cohortlock.model.logistic import fit_logistic
from cohortlock.model.recipe import clinical_values
from cohortlock.model.scaling import scaled_values

TOLERANCE = 0.3  # how far a covariate's link to the labels may drift, in its standard errors
SWAP_COST = 4  # the most that a typical swap may lower the log density
PRIOR_VARIANCE = 8  # of the fitted log odds
SWEEPS = 200  # proposed swaps per subject


def shuffled_labels(labels: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Null: the outcome is unrelated to everything."""
    return labels[np.argsort(np.random.default_rng([seed, 1]).random((count, len(labels))), axis=1)]


def labels_given_covariates(data: Data, labels: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Null: the outcome depends on the covariates, and omics adds nothing to them.

    Under a logistic model, all label vectors with the same covariate sums are equally likely, whatever the true
    coefficients. So labels are swapped between subjects by Metropolis steps that hold those sums nearly fixed,
    and a fitted model weighs what drift is left. For a few categories this is permutation within their strata.
    Omics is never moved, so it keeps its link to the covariates.
    """
    values, n = clinical_values(data)[None], len(labels)
    design = scaled_values(fit_clinical(values, levels_of(data.clinical)), values.copy())[0]
    basis, singular, _ = np.linalg.svd(design, full_matrices=False)
    basis = basis[:, singular > 1e-8]
    logit = basis @ fit_logistic(basis[None], labels[None], penalty=basis.shape[1] / (PRIOR_VARIANCE * n))[0, :-1]
    # With many covariates for the subjects, every swap moves the sums far; a tight hold would allow none.
    tolerance = max(TOLERANCE * labels.std(), np.sqrt(basis.shape[1] / n / SWAP_COST))
    sums, drawn = dense(basis / tolerance), np.zeros((count, n), int)
    for number in range(count):
        cases, controls = np.flatnonzero(labels == 1), np.flatnonzero(labels == 0)
        _swap(cases, controls, sums, dense(logit), np.random.default_rng([seed, 2, number]).random((SWEEPS * n, 3)))
        drawn[number, cases] = 1
    return drawn


@compiled
def _swap(cases: np.ndarray, controls: np.ndarray, sums: np.ndarray, logit: np.ndarray, uniform: np.ndarray) -> None:
    """Metropolis steps towards a density of exp(sum of the cases' logits - |drift of their sums|^2 / 2)."""
    drift = np.zeros(sums.shape[1])
    for t in range(len(uniform)):
        i, j = int(uniform[t, 0] * len(cases)), int(uniform[t, 1] * len(controls))
        out, into = cases[i], controls[j]
        gain = logit[into] - logit[out]
        for q in range(len(drift)):
            step = sums[into, q] - sums[out, q]
            gain -= (drift[q] + step / 2) * step
        if uniform[t, 2] < np.exp(gain):
            cases[i], controls[j] = into, out
            for q in range(len(drift)):
                drift[q] += sums[into, q] - sums[out, q]
