"""Against R, scikit-learn and SciPy."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from cohortlock.core.metrics.contract import with_tokens
from cohortlock.core.metrics.curves import average_precision, calibration_bins, net_benefit, roc_points, wilson
from cohortlock.core.metrics.discrimination import auroc, delong_variance, pair_wins
from cohortlock.core.metrics.performance import all_metrics, performance
from cohortlock.core.metrics.resampling import stratified_resamples, subject_resamples
from cohortlock.core.verdict import compare


def evaluate(labels, probability):
    return with_tokens(all_metrics(labels[None], probability[None]))


def intervals(labels, probability, resamples, seed):
    return performance(labels, probability, resamples, seed).intervals


def test_metrics_match_r(shared):
    reference = json.loads((shared / "reference" / "metrics.json").read_text())
    labels, tied = np.array(reference["label"]), np.array(reference["cases"]["four_tied_values"]["probability"])
    assert len(reference["cases"]) == 10
    for name, case in reference["cases"].items():
        p, interval = np.array(case.pop("probability")), case.pop("delong_ci95_minus_four_tied_values")
        found = evaluate(labels, p)
        for key, right in case.items():
            assert found[key] == (right if isinstance(right, str) else pytest.approx(right, 1e-7, 1e-9)), (name, key)
        expected = pytest.approx(np.clip(interval, -1, 1).tolist(), abs=1e-12) if np.ptp(interval) else None
        delong = compare(labels, p, tied).delong
        assert (delong and [delong.low, delong.high]) == expected, name


def test_delong_matches_proc(shared):
    table, reference = pd.read_csv(shared / "reference" / "asah.csv"), shared / "reference" / "asah_delong.json"
    reference, labels = json.loads(reference.read_text()), (table["outcome"] == "Poor").to_numpy(int)
    for marker, variance in reference["delong_var"].items():
        assert delong_variance(pair_wins(labels, table[marker].to_numpy())) == pytest.approx(variance, rel=1e-10)
    for pair, test in reference["delong_paired"].items():
        found = compare(labels, *(table[marker].to_numpy() for marker in pair.split("_vs_")))
        assert [found.delong.low, found.delong.high] == pytest.approx(test["ci95"], rel=1e-10)
        assert found.gain.value / found.standard_error == pytest.approx(test["z"], rel=1e-10)


def test_net_benefit_matches_dcurves(shared):
    data = pd.read_csv(shared / "reference" / "dcurves_data.csv")
    right = pd.read_csv(shared / "reference" / "dcurves_net_benefit.csv").query("threshold > 0")
    for variable, p in {"famhistory": data["famhistory"].to_numpy(float), "all": np.ones(len(data))}.items():
        rows = right[right["variable"] == variable]
        assert len(rows) == 99
        found = net_benefit(data["cancer"].to_numpy(int), p, rows["threshold"].to_numpy())
        np.testing.assert_allclose(found, rows["net_benefit"], atol=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_batched_metrics_match_scikit_learn_with_ties(seed):
    rng = np.random.default_rng(seed)
    y, batch = rng.permutation(30) % 3 // 2, rng.integers(1, 9, (4, 30)) / 10
    for p, area, precision in zip(batch, auroc(y, batch), average_precision(np.tile(y, (4, 1)), batch), strict=True):
        assert area == pytest.approx(metrics.roc_auc_score(y, p))
        assert precision == pytest.approx(metrics.average_precision_score(y, p))
        assert evaluate(y, p)["mcc"] == pytest.approx(metrics.matthews_corrcoef(y, p >= 0.5))
        assert evaluate(y, p)["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(y, p >= 0.5))
        np.testing.assert_allclose(roc_points(y, p), metrics.roc_curve(y, p, drop_intermediate=False)[:2])


def test_an_auroc_below_a_half_is_not_flipped():
    assert auroc(np.array([1, 1, 0, 0]), np.array([0.1, 0.3, 0.2, 0.9])) == 0.25


def test_bootstrap_intervals_resample_subjects():
    rng = np.random.default_rng(0)
    y = np.arange(40) % 2
    p = 1 / (1 + np.exp(-(y - 0.5 + rng.normal(size=40))))
    assert (y[stratified_resamples(y, 200, 1)] == y).all()
    rows = subject_resamples(y, 200, 1)
    found = intervals(y, p, 200, 1)
    for name, metric in {"pr_auc": metrics.average_precision_score, "brier": metrics.brier_score_loss}.items():
        assert found[name] == pytest.approx(np.quantile([metric(y[r], p[r]) for r in rows], [0.025, 0.975]))
    assert found["calibration_slope"][0] < evaluate(y, p)["calibration_slope"] < found["calibration_slope"][1]
    assert intervals(y, np.full(40, 0.4), 50, 1)["calibration_slope"] is None
    # A constant prediction's intercept is as uncertain as the log odds of the prevalence.
    width = np.ptp(intervals(y, np.full(40, 0.5), 2000, 1)["calibration_in_the_large"])
    assert width == pytest.approx(2 * 1.96 * np.sqrt(1 / 20 + 1 / 20), rel=0.1)


def test_bins_keep_ties_together_and_wilson_matches_scipy():
    y = np.arange(20) % 2
    assert calibration_bins(y, np.linspace(0.1, 0.9, 20)).subjects.tolist() == [4] * 5
    assert calibration_bins(y, np.full(20, 0.3)).subjects.tolist() == [20]
    assert wilson(np.array(3), np.array(11)) == pytest.approx(stats.binomtest(3, 11).proportion_ci(method="wilson"))


def own_scores(seed):
    """Two correlated models' probabilities, with ties, for 17 against 12."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat([1, 0], [17, 12]))
    shared_risk = y + rng.normal(size=29)
    return y, *(expit(shared_risk + rng.normal(size=(2, 29))).round(1).clip(0.05, 0.95))


@pytest.mark.parametrize("seed", range(5))
def test_delongs_variance_equals_the_two_sample_jackknifes(seed):
    """The two agree exactly for a Mann-Whitney statistic (Sen 1960). The jackknife here uses only scikit-learn."""
    y, one, other = own_scores(seed)

    def gain(rows):
        return metrics.roc_auc_score(y[rows], one[rows]) - metrics.roc_auc_score(y[rows], other[rows])

    without_each = np.array([gain(np.arange(29) != subject) for subject in range(29)])
    variance = sum(((y == label).sum() - 1) * without_each[y == label].var() for label in (0, 1))
    delong = compare(y, one, other).delong
    assert (delong.low, delong.high) == pytest.approx(stats.norm.interval(0.95, gain(y >= 0), np.sqrt(variance)))


@pytest.mark.parametrize("seed", range(5))
def test_calibration_matches_scikit_learn_and_a_root_finder(seed):
    y, p, _ = own_scores(seed)
    right = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(logit(p)[:, None], y)
    ours = evaluate(y, p)
    assert ours["calibration_slope"] == pytest.approx(right.coef_[0, 0])
    assert ours["calibration_intercept"] == pytest.approx(right.intercept_[0])
    assert ours["calibration_in_the_large"] == pytest.approx(brentq(lambda a: (y - expit(logit(p) + a)).sum(), -9, 9))


@pytest.mark.parametrize("seed", range(5))
def test_net_benefit_matches_a_confusion_matrix(seed):
    y, p, _ = own_scores(seed)
    thresholds = np.array([0.1, 0.25, 0.5, 0.8])
    for threshold, benefit in zip(thresholds, net_benefit(y, p, thresholds), strict=True):
        false_positive, true_positive = metrics.confusion_matrix(y, p >= threshold, normalize="all")[:, 1]
        assert benefit == pytest.approx(true_positive - false_positive * threshold / (1 - threshold))
