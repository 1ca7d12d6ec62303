"""Against R, scikit-learn and SciPy."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from cohortlock.explain.cohort_table import characteristics
from cohortlock.metrics.curves import average_precision, calibration_bins, net_benefit, roc_points, wilson
from cohortlock.metrics.discrimination import auroc, delong, stratified_resamples
from cohortlock.metrics.intervals import evaluate, intervals, subject_resamples
from cohortlock.metrics.score_intervals import auroc_difference
from cohortlock.report.result import verdict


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
        assert auroc_difference(labels, p, tied, 20, 0)["delong"] == expected, name


def test_delong_matches_proc(shared):
    table, reference = pd.read_csv(shared / "reference" / "asah.csv"), shared / "reference" / "asah_delong.json"
    reference, labels = json.loads(reference.read_text()), (table["outcome"] == "Poor").to_numpy(int)
    for marker, variance in reference["delong_var"].items():
        assert delong(labels, table[marker].to_numpy())[1] ** 2 == pytest.approx(variance, rel=1e-10)
    for pair, test in reference["delong_paired"].items():
        found = auroc_difference(labels, *(table[marker].to_numpy() for marker in pair.split("_vs_")), 20, 0)
        assert found["delong"] == pytest.approx(test["ci95"], rel=1e-10)
        assert found["difference"] / found["standard_error"] == pytest.approx(test["z"], rel=1e-10)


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
    for p, area, precision in zip(batch, auroc(y, batch), average_precision(y, batch), strict=True):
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
    assert calibration_bins(y, np.linspace(0.1, 0.9, 20))["subjects"].tolist() == [4] * 5
    assert calibration_bins(y, np.full(20, 0.3))["subjects"].tolist() == [20]
    assert wilson(np.array(3), np.array(11)) == pytest.approx(stats.binomtest(3, 11).proportion_ci(method="wilson"))


def test_cohort_table_matches_scipy():
    rng, y = np.random.default_rng(1), np.arange(30) % 2
    age, sex = rng.normal(size=30) + y, rng.choice(["f", "m"], 30).astype(object)
    age[0] = np.nan
    table = characteristics({"age": age, "sex": sex}, y).set_index("variable")
    a, b = age[y == 1], age[y == 0][1:]
    assert table.loc["age", "p"] == stats.mannwhitneyu(a, b).pvalue
    assert table.loc["age", "standardised difference"] == pytest.approx(
        stats.ttest_ind(a, b)[0] * (1 / 15 + 1 / 14) ** 0.5
    )
    assert table.loc["age", "positive"] == f"{a.mean():.4g} ({a.std(ddof=1):.3g})"
    assert table.loc["sex: f", "p"] == pytest.approx(stats.fisher_exact(pd.crosstab(sex, y)).pvalue)


@pytest.mark.parametrize(
    ("gain", "delong_interval", "bootstrap", "words"),
    [
        (0.2, [0.05, 0.35], [0.04, 0.3], "C improves"),
        (0.2, [0.01, 0.39], [-0.01, 0.4], "inconclusive"),
        (0.0, [0.0, 0.0], [0.0, 0.0], "does not improve"),
        (-0.1, [-0.3, 0.1], [-0.3, 0.1], "does not improve"),
        (-0.3, [-0.5, -0.1], [-0.5, -0.1], "it is worse"),
    ],
)
def test_the_verdict_follows_the_numbers(gain, delong_interval, bootstrap, words):
    gap = {"difference": gain, "interval": delong_interval, "delong": delong_interval, "bootstrap": bootstrap}
    assert words in verdict(gap, (0.6, 0.9), ())
