import dataclasses
import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

from cohortlock.errors import CohortlockError
from cohortlock.model import recipe as recipe_module
from cohortlock.model.registry import build_recipe
from cohortlock.validation import permutation, workers
from cohortlock.validation.choice import choose, corrected_auroc
from cohortlock.validation.folds import Folds
from cohortlock.validation.nulls import labels_given_covariates
from cohortlock.validation.permutation import PermutationResult, Procedure
from cohortlock.validation.stability import over_bootstraps, over_folds
from cohortlock.validation.workers import Workers

from null_studies import RECIPES, rejects, small_study


def test_folds_are_stratified_and_even():
    y = np.repeat([1, 0], [18, 16])
    dealt = Folds().deal(y)
    assert len({row.tobytes() for row in dealt}) == 10
    for row in dealt:
        assert all(np.ptp(np.bincount(part)) <= 1 for part in (row, row[y == 1], row[y == 0]))
    with pytest.raises(CohortlockError, match="the rarer has 4"):
        Folds().deal(np.repeat([1, 0], [4, 20]))


def test_the_p_value_counts_ties_and_itself():
    assert PermutationResult(0.7, np.array([0.5, 0.7, 0.8, 0.6])).p_value == 3 / 5


def test_a_challenger_needs_the_margin():
    assert choose(np.array([[0.5, 0.5, 0.5], [0.59, 0.6, 0.7], [0.4, 0.6, 0.8]]), 0.1).tolist() == [0, 1, 2]
    assert choose(np.array([0.1, 0.9]), None) == 0


def test_each_permutation_repeats_the_choice():
    data, y = small_study(0)
    each = np.array([Procedure([recipe], data, Folds(5, 2)).test(y, 20, Workers(1)).null_scores for recipe in RECIPES])
    chosen = Procedure(RECIPES, data, Folds(5, 2), margin=0.05).test(y, 20, Workers(1)).null_scores
    np.testing.assert_allclose(chosen, np.where(each.max(0) - each[0] >= 0.05 - 1e-9, each.max(0), each[0]))
    assert (chosen > each[0]).any()


def test_the_corrected_estimate_removes_the_winners_luck():
    y, naive, corrected = np.arange(40) % 2, [], []
    for seed in range(30):
        noise, dealt = np.random.default_rng(seed).random((30, 1, 40)).repeat(5, axis=1), Folds(5, 5).deal(y)
        naive.append(permutation.fold_aurocs(noise, y, dealt).mean((1, 2)).max())
        corrected.append(corrected_auroc(noise, y, dealt, 1e-6, 200, seed)["estimate"])
    assert np.mean(naive) > 0.67
    assert abs(np.mean(corrected) - 0.5) < 0.04


def test_the_added_value_null_keeps_the_covariates_link():
    data, y = small_study(3, 6, informative=True)
    z, null = np.column_stack(list(data.clinical.values())), labels_given_covariates(data, y, 200, 0)
    assert (null.sum(1) == y.sum()).all()
    assert len({row.tobytes() for row in null}) > 190
    assert np.abs((null - y).mean(0) @ z).max() < 0.25 * np.abs((y - y.mean()) @ z).max()


@pytest.mark.parametrize(
    "settings",
    [
        {"choice": True},
        {"added_value": True, "informative": True, "echo": True},
        {"added_value": True, "informative": True, "echo": True, "continuous": 6},
    ],
)
def test_null_studies_are_seldom_rejected(settings):
    """The short form of benchmarks/error_rates.py. 12 in 120 is the 99th percentile of a test at its level."""
    assert sum(rejects(seed, **settings) for seed in range(120)) <= 12


def test_a_planted_signal_is_found():
    assert sum(rejects(seed, signal=1.5) for seed in range(10)) >= 9
    assert sum(rejects(seed, signal=1.5, added_value=True) for seed in range(10)) >= 8


def test_results_do_not_depend_on_workers_or_batches(monkeypatch):
    data, y = small_study(1, informative=True)
    procedure = Procedure(RECIPES, data, Folds(5, 2), 0.05, added_value=True)
    right = procedure.test(y, 24, Workers(1)).null_scores
    np.testing.assert_array_equal(procedure.test(y, 24, Workers(2)).null_scores, right)
    monkeypatch.setattr(workers, "WORTH_PROCESSES", 0)
    monkeypatch.setattr(workers, "FEW_CORES", 1)
    np.testing.assert_array_equal(procedure.test(y, 24, Workers(2)).null_scores, right)
    monkeypatch.setattr(recipe_module, "BATCH_CELLS", 300)
    monkeypatch.setattr(permutation, "FITS_PER_TASK", 1)
    np.testing.assert_array_equal(procedure.test(y, 30, Workers(1)).null_scores[:24], right)


def test_a_dask_cluster_gives_the_same_result_when_a_worker_is_killed():
    from distributed import Client, LocalCluster

    data, y = small_study(1)
    slow = build_recipe({"normalisation": "none", "selection": "f_test", "classifier": "lightgbm"}, "continuous")
    procedure, killed = Procedure([slow], data, Folds(5, 2)), []
    right = procedure.test(y, 64, Workers(1)).null_scores
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**settings) as cluster, Client(cluster, set_as_default=False) as client:
        pids = client.run(os.getpid)

        def kill_a_busy_worker():
            for _ in range(3000):
                if busy := [worker for worker, tasks in client.processing().items() if len(tasks) > 1]:
                    os.kill(pids[busy[0]], signal.SIGKILL)
                    return killed.append(busy[0])
                time.sleep(0.01)

        killer = threading.Thread(target=kill_a_busy_worker)
        killer.start()
        found = procedure.test(y, 64, Workers(1, cluster.scheduler_address)).null_scores
        killer.join()
    assert killed
    np.testing.assert_array_equal(found, right)


def test_stability_tells_a_real_signal_from_noise():
    recipe = dataclasses.replace(RECIPES[1], selection=dataclasses.replace(RECIPES[1].selection, k=10))
    (real, y), (noise, _) = small_study(0, signal=4), small_study(0)
    folds, resampled = over_folds(recipe, real, y, Folds().deal(y)), over_bootstraps(recipe, real, y, 100, 0)
    assert folds.index == 1
    assert folds.selected[-10:].min() == folds.top_ten[-10:].min() == 1
    assert resampled.selected.sum() == pytest.approx(10)
    assert resampled.index > 0.95
    assert over_bootstraps(recipe, noise, y, 100, 0).index < 0.4


def test_a_long_audit_says_so_and_stops_cleanly_on_ctrl_c(lab):
    words = [word for word in lab.words("audit") if not word.startswith(("protocol.permutations", "n_jobs"))]
    audit = subprocess.Popen(
        [sys.executable, "-m", "cohortlock", *words, "protocol.permutations=50000", "classifier=lightgbm"],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    assert any("will take about" in line for line in audit.stderr)
    time.sleep(6)
    os.killpg(audit.pid, signal.SIGINT)
    said = audit.communicate(timeout=60)[1]
    assert (audit.returncode, said.strip()) == (130, "Interrupted. Finished runs are kept.")
    assert [run.info.status for run in lab.runs("audit")] == ["KILLED"]
