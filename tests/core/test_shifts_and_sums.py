"""The default recipe under a shift between cohorts, and how its C combines A and B."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from cohortlock.core.data import Measurements
from cohortlock.core.fitted import fit, predict_by_name
from cohortlock.core.views import B
from cohortlock.data.simulate import Simulation, simulate

from combined_studies import CASES, DEFAULT, combination, measurements


@pytest.mark.parametrize("case", CASES)
def test_c_is_calibrated_and_keeps_up_with_its_better_view(case):
    found = np.array([combination(seed, 120, case) for seed in range(15)])
    a, b, c = found[:, :3].mean(axis=0)
    assert c > max(a, b) - 0.02
    assert 0.8 < np.median(found[:, 3]) < (1.25 if "noise" not in case else 1.5)


def trained(features):
    rng, y = np.random.default_rng(0), np.arange(540) % 2
    values = rng.normal(size=(540, features)) + np.linspace(2, 12, features)
    values[:, :8] += np.outer(y, [1, -1] * 4)
    data, old = measurements(values, np.empty((540, 0))), np.arange(540) < 40
    return fit(DEFAULT.primary("continuous"), data.take(old), y[old]), data.take(~old), y[~old]


def test_an_offset_and_a_gain_change_nothing_on_wide_data():
    fitted, new, _ = trained(600)
    np.testing.assert_allclose(
        fitted.predict(replace(new, values=3 * new.values - 40))[B], fitted.predict(new)[B], 0, 1e-7
    )


@pytest.mark.parametrize(("shift", "loss"), [(10, 0.01), (np.linspace(-15, 45, 12), 0.08)])
def test_a_shifted_panel_keeps_its_ranking(shift, loss):
    """A plain clip would give every sample the same score."""
    fitted, new, y = trained(12)
    shifted = fitted.predict(replace(new, values=new.values + shift))[B]
    assert roc_auc_score(y, shifted) > roc_auc_score(y, fitted.predict(new)[B]) - loss > 0.8


def test_a_cohort_without_the_low_features_is_not_shifted():
    fitted, new, _ = trained(2000)
    high = new.with_features(np.r_[:8, 700:2000])
    normalised = fitted.model.normaliser.apply_without(
        np.where(np.isin(new.features, high.features), new.values, np.nan), ~np.isin(new.features, high.features)
    )
    assert np.nanmean(np.abs(normalised - fitted.model.normalise(new).values)) < 0.02
    scores = predict_by_name(fitted.model, fitted.features, high)[B]
    assert np.corrcoef(scores, fitted.predict(new)[B])[0, 1] > 0.8


def test_globin_reads_do_not_move_the_scores():
    table, counts = simulate(Simulation(genes=2000))
    y = (table["eular response"] == "Good").to_numpy(int)
    data = Measurements(counts.to_numpy(float), list(counts.columns), "counts", {})
    fitted, new = fit(DEFAULT.primary("counts"), data.take(np.arange(34)), y[:34]), data.take(np.arange(34, 63))
    flooded = new.values.copy()
    globin = flooded.argmax(axis=1)
    flooded[np.arange(29), globin] += 3 * flooded.sum(axis=1)
    assert np.abs(fitted.predict(replace(new, values=flooded))[B] - fitted.predict(new)[B]).max() < 0.02
