"""Labels drawn under each audit's null hypothesis. Draw i depends only on the seed and on i."""

import numpy as np

from cohortlock.model.batch import Data
from cohortlock.model.clinical import fit_clinical, levels_of
from cohortlock.model.logistic import fit_logistic
from cohortlock.model.recipe import clinical_values
from cohortlock.model.scaling import scaled_values

TOLERANCE = 0.3  # how far a covariate's link to the labels may drift, in its standard errors
SWEEPS = 100
CHAINS = 50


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
    design = scaled_values(fit_clinical(values, levels_of(data.clinical)), values)[0]
    basis, singular, _ = np.linalg.svd(design, full_matrices=False)
    basis = basis[:, singular > 1e-8]
    logit = basis @ fit_logistic(basis[None], labels[None], penalty=1 / (4 * n))[0, :-1]
    sums = basis / (TOLERANCE * labels.std())
    drawn = []
    for block in range(-(-count // CHAINS)):
        rng = np.random.default_rng([seed, 2, block])
        cases, controls = (np.tile(np.flatnonzero(labels == value), (CHAINS, 1)) for value in (1, 0))
        drift, chain = np.zeros((CHAINS, sums.shape[1])), np.arange(CHAINS)
        for _ in range(SWEEPS):
            proposals = (rng.integers(side.shape[1], size=(n, CHAINS)) for side in (cases, controls))
            for i, j, luck in zip(*proposals, rng.exponential(size=(n, CHAINS)), strict=True):
                out, into = cases[chain, i], controls[chain, j]
                step = sums[into] - sums[out]
                accept = ((drift + step / 2) * step).sum(1) - logit[into] + logit[out] < luck
                drift += step * accept[:, None]
                cases[chain, i], controls[chain, j] = np.where(accept, into, out), np.where(accept, out, into)
        drawn.append(np.zeros((CHAINS, n), labels.dtype))
        drawn[-1][chain[:, None], cases] = 1
    return np.vstack(drawn)[:count]
