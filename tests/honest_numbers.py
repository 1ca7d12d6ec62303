"""Simulated studies whose true AUROCs are known. Tests and benchmarks/error_rates.py share them."""

import numpy as np
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from cohortlock.metrics.discrimination import auroc
from cohortlock.metrics.score_intervals import CROSS_VALIDATED, auroc_difference, auroc_interval, observed_interval
from cohortlock.model.batch import Data
from cohortlock.model.fitted import Fitted
from cohortlock.report.result import verdict
from cohortlock.validation.cross_validation import cross_predict, fold_aurocs, out_of_fold
from cohortlock.validation.folds import Folds

from null_studies import FEATURES, RECIPES

NAMES = [f"f{j:03}" for j in range(FEATURES)]


def _subjects(rng, labels, covariates, omics):
    values = rng.normal(size=(len(labels), FEATURES))
    values[:, :10] += omics * labels[:, None]
    clinical = {name: (rng.random(len(labels)) < 0.6 + covariates * (labels - 0.5)) * 1.0 for name in "uv"}
    return Data(values, NAMES, "continuous", clinical)


def internal_estimates(seed, covariates, omics):
    """For A, B and C at 18 against 16: the truth, the headline, the submitted rows' AUROC, and the headline's cover.

    The truth is the mean AUROC, on 400 new subjects, of the models trained on the first repeat's folds.
    """
    rng, labels, new_labels = np.random.default_rng(seed), np.repeat([1, 0], [18, 16]), np.arange(400) % 2
    data, new = _subjects(rng, labels, covariates, omics), _subjects(rng, new_labels, covariates, omics)
    dealt, truths = Folds(5, 10, 10**6 + seed).deal(labels), []
    for rows in (dealt[0] != fold for fold in range(5)):
        training = Data(data.values[rows], NAMES, "continuous", {name: z[rows] for name, z in data.clinical.items()})
        truths.append(
            [auroc(new_labels, p) for p in Fitted.fit(RECIPES[0], training, labels[rows]).predict(new).values()]
        )
    truth = np.mean(truths, axis=0)
    headline = fold_aurocs(cross_predict(RECIPES[:1], data, labels, dealt)[0], labels, dealt).mean((1, 2))
    submitted = [roc_auc_score(labels, p) for p in out_of_fold(RECIPES[0], data, labels, dealt)]
    low, high = np.transpose([auroc_interval(area, labels, CROSS_VALIDATED) for area in headline])
    return truth, headline, submitted, (low <= truth) & (truth <= high)


def external_intervals(seed, clinical, combined, correlation, tied=False):
    """At 18 against 11: whether the verdict says "improves", and whether C's and C minus A's intervals cover.

    Scores are normal with these true AUROCs. A `tied` A is one binary covariate.
    """
    rng, labels = np.random.default_rng(seed), np.repeat([1, 0], [18, 11])
    noise = rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], len(labels)).T
    a, c = noise + np.sqrt(2) * norm.ppf([[clinical], [combined]]) * labels
    if tied:  # its sensitivity and specificity both equal its AUROC
        a = (noise[0] + norm.ppf(clinical) * (2 * labels - 1) > 0) * 1.0
    gap, (low, high) = auroc_difference(labels, c, a, 2000, seed), observed_interval(labels, c)
    improves = "C improves" in verdict(gap, (low, high), ())
    return improves, low <= combined <= high, gap["interval"][0] <= combined - clinical <= gap["interval"][1]
