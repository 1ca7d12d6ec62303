"""Labels drawn under each audit's null hypothesis. Draw i depends only on the seed and on i."""

from typing import Literal

import numpy as np
import pandas as pd

from cohortlock.core.clinical import fit_clinical, levels_of
from cohortlock.core.data import Floats, Ints, Measurements, Stack
from cohortlock.core.kernels.compiling import compiled, dense
from cohortlock.core.logistic import fit_logistic
from cohortlock.core.sites import Sites, outcomes_by_site

TOLERANCE = 0.3  # how far a covariate's link to the labels may drift, in its standard errors
SWAP_COST = 4  # the most that a typical swap may lower the log density
PRIOR_VARIANCE = 8  # of the fitted log odds
SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")
SWEEPS = 200  # proposed swaps per subject


def shuffled_labels(labels: Ints, count: int, seed: int, sites: Sites = ()) -> Ints:
    """Null: within each site, the outcome is unrelated to everything."""
    site = _site_of(labels, sites)
    uniform = np.random.default_rng([seed, 1]).random((count, len(labels)))
    shuffled = np.empty(uniform.shape, int)
    shuffled[:, np.argsort(site, kind="stable")] = labels[np.argsort(site + uniform, axis=1)]
    return shuffled


def _site_of(labels: Ints, sites: Sites) -> Ints:
    return np.array(sites) if sites else np.zeros(len(labels), int)


def labels_given_covariates(data: Measurements, labels: Ints, count: int, seed: int, sites: Sites = ()) -> Ints:
    """Null: the outcome depends on the covariates, and omics adds nothing to them.

    Under a logistic model, all label vectors with the same covariate sums are equally likely, whatever the true
    coefficients. So labels are swapped between subjects by Metropolis steps that hold those sums nearly fixed,
    and a fitted model weighs what drift is left. With Z an orthonormal basis of the centred covariates, y the
    observed labels and b the fitted slopes, labels y' with as many cases are drawn with density

        exp(y'Zb - |Z'(y' - y)|^2 / (2 tolerance^2))

    For a few categories this is permutation within their strata. Omics is never moved, so it keeps its link to the
    covariates. With sites, labels are swapped only within one, and the covariates are centred within each.
    """
    subjects = len(labels)
    everyone = Stack(data, np.arange(subjects)[None], labels[None])
    [design] = fit_clinical(everyone, levels_of(data.covariates)).training.design
    site = _site_of(labels, sites)
    site_log_odds: Floats | float = 0.0
    if sites:
        design = design - pd.DataFrame(design).groupby(site).transform("mean").to_numpy()
        positives, negatives = outcomes_by_site(labels, sites)
        site_log_odds = np.log((positives + 0.5) / (negatives + 0.5))[site][None]
    directions, singular_values, _ = np.linalg.svd(design, full_matrices=False)
    basis = directions[:, singular_values > 1e-8]
    dimensions = basis.shape[1]

    penalty = dimensions / (PRIOR_VARIANCE * subjects)
    slopes = fit_logistic(basis[None], labels[None], penalty, site_log_odds)[0, :-1]
    logit = dense(basis @ slopes)

    standard_error = labels.std()  # of each sum in Z'y, under shuffling
    # With many covariates for the subjects, every swap moves the sums far; a tight hold would allow none.
    loosest_needed = np.sqrt(dimensions / subjects / SWAP_COST)
    tolerance = max(TOLERANCE * standard_error, loosest_needed)
    contributions = dense(basis / tolerance)

    by_site = np.argsort(site, kind="stable")
    observed_cases = np.flatnonzero(labels == 1)
    observed_controls = by_site[labels[by_site] == 0]
    partners = [np.searchsorted(site[observed_controls], site[observed_cases], side) for side in SIDES]

    drawn = np.zeros((count, subjects), int)
    for number in range(count):
        cases = observed_cases.copy()
        uniform = np.random.default_rng([seed, 2, number]).random((SWEEPS * subjects, 3))
        _swap(cases, observed_controls.copy(), np.array(partners), contributions, logit, uniform)
        drawn[number, cases] = 1
    return drawn


@compiled
def _swap(cases: Ints, controls: Ints, partners: Ints, contributions: Floats, logit: Floats, uniform: Floats) -> None:
    """Metropolis steps, in place, towards exp(`logit[cases].sum()` - |drift of `contributions[cases].sum(0)`|^2 / 2).

    Each row of `uniform` picks a case, picks a control, and accepts or rejects their swap. The controls of each case's
    site lie from `partners[0]` up to `partners[1]`.
    """
    drift = np.zeros(contributions.shape[1])
    for proposal in range(len(uniform)):
        case = int(uniform[proposal, 0] * len(cases))
        choices = partners[1, case] - partners[0, case]
        if choices == 0:
            continue
        control = partners[0, case] + int(uniform[proposal, 1] * choices)
        leaving = cases[case]
        joining = controls[control]
        log_ratio = logit[joining] - logit[leaving]
        for j in range(len(drift)):
            step = contributions[joining, j] - contributions[leaving, j]
            log_ratio -= (drift[j] + step / 2) * step  # ((drift + step)^2 - drift^2) / 2
        if uniform[proposal, 2] < np.exp(log_ratio):
            cases[case] = joining
            controls[control] = leaving
            for j in range(len(drift)):
                drift[j] += contributions[joining, j] - contributions[leaving, j]
