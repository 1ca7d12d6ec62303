"""Simulated studies whose true AUROCs are known. Tests and benchmarks/error_rates.py share them."""

import numpy as np
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from cohortlock.core.data import Measurements
from cohortlock.core.fitted import fit
from cohortlock.core.folds import Folds
from cohortlock.core.metrics.discrimination import auroc
from cohortlock.core.metrics.score_intervals import CROSS_VALIDATED, auroc_interval
from cohortlock.core.pooling import fold_aurocs, out_of_fold
from cohortlock.core.stacks import Stacker
from cohortlock.core.verdict import compare, verdict

from null_studies import FEATURES, RECIPES

NAMES = [f"f{j:03}" for j in range(FEATURES)]


def _subjects(rng, labels, covariates, omics):
    values = rng.normal(size=(len(labels), FEATURES))
    values[:, :10] += omics * labels[:, None]
    clinical = {name: (rng.random(len(labels)) < 0.6 + covariates * (labels - 0.5)) * 1.0 for name in "uv"}
    return Measurements(values, NAMES, "continuous", clinical)


def internal_estimates(seed, covariates, omics):
    """For A, B and C at 18 against 16: the truth, the headline, the submitted rows' AUROC, and the headline's cover.

    The truth is the mean AUROC, on 400 new subjects, of the models trained on the first repeat's folds.
    """
    rng, labels, new_labels = np.random.default_rng(seed), np.repeat([1, 0], [18, 16]), np.arange(400) % 2
    data, new = _subjects(rng, labels, covariates, omics), _subjects(rng, new_labels, covariates, omics)
    dealt = Folds(5, 10, 10**6 + seed).deal(labels)
    truths = []
    for rows in (dealt[0] != fold for fold in range(5)):
        predicted = fit(RECIPES[0], data.take(rows), labels[rows]).predict(new)
        truths.append([auroc(new_labels, p) for p in predicted.values()])
    truth = np.mean(truths, axis=0)
    stacker = Stacker(data)
    [repeats] = stacker.cross_predict(RECIPES[:1], labels, dealt)
    headline = [fold_aurocs(p, labels, dealt).mean() for p in repeats.values()]
    submitted = [roc_auc_score(labels, p) for p in out_of_fold(stacker, RECIPES[0], labels, dealt).values()]
    _, low, high = np.transpose([auroc_interval(area, labels, CROSS_VALIDATED) for area in headline])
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
    comparison = compare(labels, c, a)
    covers_c = comparison.area.low <= combined <= comparison.area.high
    covers_gain = comparison.gain.low <= combined - clinical <= comparison.gain.high
    return "C improves" in verdict(comparison), covers_c, covers_gain
