"""Simulated studies for how C combines its views, and for the choice. Tests and benchmarks share them."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from cohortlock.commands.request import parse_request
from cohortlock.core.data import Measurements
from cohortlock.core.development import Candidate, Development
from cohortlock.core.fitted import fit
from cohortlock.core.logistic import log_odds
from cohortlock.core.stacks import Stacker
from cohortlock.core.views import VIEWS, C

DEFAULT = parse_request("run", [])
FEATURES, NEW = 600, 1000
CASES = {  # the covariates' signal, and the features'
    "omics echoes the covariate": ("covariate", "echo"),
    "both measure one thing, with error": ("noisy covariate", "echo"),
    "independent: a module of 40 features": ("two covariates", "module"),
    "independent: 20 separate features": ("two covariates", "separate"),
    "omics is noise": ("two covariates", None),
    "six covariates are noise": ("noise", "module"),
}


def measurements(values, covariates):
    names = [f"f{j:04}" for j in range(values.shape[1])]
    return Measurements(values, names, "continuous", {f"z{j}": z.copy() for j, z in enumerate(covariates.T)})


def study(seed, subjects, covariates, omics):
    """On a background of eight factors that have nothing to do with the outcome."""
    rng, n = np.random.default_rng(seed), subjects + NEW
    y, sign = np.arange(n) % 2, rng.choice([-1, 1], FEATURES)
    values = rng.normal(size=(n, FEATURES)) + rng.normal(size=(n, 8)) @ rng.normal(0, 0.25, (8, FEATURES))
    risk = (rng.normal(size=n) + 1.2 * y)[:, None]
    if omics in ("echo", "module"):
        values[:, :40] += 0.8 * risk * sign[:40]
    elif omics:
        values[:, :20] += 0.65 * y[:, None] * sign[:20]
    clinical = {
        "covariate": risk,
        "noisy covariate": risk + rng.normal(0, 0.5, (n, 1)),
        "two covariates": rng.normal(size=(n, 2)) + 0.7 * y[:, None],
        "noise": rng.normal(size=(n, 6)),
    }
    return measurements(values, clinical[covariates]), y


def combination(seed, subjects, case):
    """The AUROCs of A, B and C on new subjects, and C's calibration slope."""
    data, y = study(seed, subjects, *CASES[case])
    old = np.arange(len(y)) < subjects
    predicted = fit(DEFAULT.primary(data.scale), data.take(old), y[old]).predict(data.take(~old))
    slope = LogisticRegression(C=1e9).fit(log_odds(predicted[C])[:, None], y[~old]).coef_[0, 0]
    return [*(roc_auc_score(y[~old], predicted[view]) for view in VIEWS), slope]


def development_of(data, y, protocol=DEFAULT.protocol):
    recipes = DEFAULT.recipes(data.scale)
    predicted = Stacker(data).cross_predict(recipes, y, protocol.folds.deal(y))
    origins = ["primary"] + ["challenger"] * (len(recipes) - 1)
    return Development(tuple(map(Candidate, recipes, origins, predicted)), y, protocol)


def sparse_signal_choice(seed, effect=0.56):
    """300 subjects, whose signal is in five quiet features among loud ones.

    Returns the best challenger's true gain over the primary, and whether the primary was replaced.
    """
    rng, y = np.random.default_rng(seed), np.arange(300 + NEW) % 2
    values = rng.normal(size=(len(y), 400))
    values[:, :5] = 0.4 * (values[:, :5] + effect * y[:, None])
    data, old = measurements(values, np.empty((len(y), 0))), np.arange(len(y)) < 300
    development = development_of(data.take(old), y[old])
    true = [
        roc_auc_score(y[~old], fit(candidate.recipe, data.take(old), y[old]).predict(data.take(~old))[C])
        for candidate in development.candidates
    ]
    return max(true[1:]) - true[0], development.chosen.origin != "primary"
