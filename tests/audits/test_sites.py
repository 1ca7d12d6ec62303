"""Both tests, and the AUROC, within sites."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from cohortlock import OmicsClassifier, cross_val_predict, permutation_test
from cohortlock.audits.nulls import labels_given_covariates, shuffled_labels
from cohortlock.core.sites import SiteFolds, within_site_aurocs

from null_studies import rejects, two_sites


def test_the_auroc_within_sites_is_scikit_learns_weighted_by_pairs():
    rng = np.random.default_rng(0)
    sites, y, p = rng.integers(3, size=90), rng.integers(2, size=90), rng.integers(9, size=(1, 90)) / 9
    dealt = SiteFolds(3, 1, 0, tuple(sites)).deal(y)
    assert np.ptp(pd.crosstab([sites, y], dealt[0]).to_numpy(), axis=1).max() <= 1
    for fold, found in enumerate(within_site_aurocs(p, y, dealt, tuple(sites))[0]):
        cells = [(dealt[0] == fold) & (sites == site) for site in range(3)]
        areas = [roc_auc_score(y[own], p[0, own]) for own in cells]
        assert found == pytest.approx(np.average(areas, weights=[y[own].sum() * (1 - y[own]).sum() for own in cells]))


def test_both_nulls_keep_each_sites_prevalence():
    data, labels, sites = two_sites(0)
    for drawn in (shuffled_labels(labels, 30, 1, sites), labels_given_covariates(data, labels, 30, 1, sites)):
        assert {tuple(np.bincount(sites, own)) for own in drawn} == {tuple(np.bincount(sites, labels))}
        assert len(np.unique(drawn, axis=0)) > 20


@pytest.mark.parametrize("added_value", [False, True])
def test_sites_alone_are_seldom_significant_and_a_signal_within_them_is(added_value):
    """benchmarks/error_rates.py has 1,000 studies."""
    assert np.mean([rejects(seed, added_value, sites="ignored") for seed in range(20)]) > 0.4
    assert np.mean([rejects(seed, added_value, sites="declared") for seed in range(100)]) <= 0.09
    assert np.mean([rejects(seed, added_value, sites="declared", signal=1.5) for seed in range(20)]) > 0.6


def test_groups_in_python():
    data, y, sites = two_sites(3)
    model, groups = OmicsClassifier(scale="continuous"), np.array(["Leeds", "York"])[list(sites)]
    pooled, within = (cross_val_predict(model, data.values, y, groups=own) for own in (None, groups))
    assert pooled.attrs["fold_auroc"]["combined"] > 0.7 > within.attrs["fold_auroc"]["combined"]
    test = permutation_test(model, data.values, y, groups=groups, n_permutations=39, n_jobs=1)
    assert test.score == pytest.approx(within.attrs["fold_auroc"]["combined"])
    assert test.p_value > 0.05
