import dataclasses
import os
import signal
import threading
import time

import numpy as np
import pytest

from cohortlock.audits import permutation, workers
from cohortlock.audits.nulls import labels_given_covariates
from cohortlock.audits.permutation import Procedure, p_value_of, reaches
from cohortlock.audits.sequential import sequential_test
from cohortlock.audits.stability import over_bootstraps, over_folds
from cohortlock.audits.workers import Workers
from cohortlock.core import stacks
from cohortlock.core.folds import Folds
from cohortlock.core.registry import build_recipe
from cohortlock.core.stacks import Stacker

from null_studies import ADDED_VALUE, CHANCE, RECIPES, rejects, small_study


def test_the_p_value_counts_ties_and_itself():
    assert p_value_of(reaches(np.array([0.5, 0.7, 0.8, 0.6]), 0.7)) == 3 / 5


def test_each_permutation_repeats_the_choice():
    data, y = small_study(0)
    each = np.array(
        [
            Procedure([recipe], Stacker(data), Folds(5, 2), CHANCE).test(y, 20, Workers(1)).null_scores
            for recipe in RECIPES
        ]
    )
    chosen = Procedure(RECIPES, Stacker(data), Folds(5, 2), CHANCE, margin=0.05).test(y, 20, Workers(1)).null_scores
    np.testing.assert_allclose(chosen, np.where(each.max(0) - each[0] >= 0.05 - 1e-9, each.max(0), each[0]))
    assert (chosen > each[0]).any()


def test_the_added_value_null_keeps_the_covariates_link():
    data, y = small_study(3, 6, informative=True)
    z, null = np.column_stack(list(data.covariates.values())), labels_given_covariates(data, y, 200, 0)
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
    procedure = Procedure(RECIPES, Stacker(data), Folds(5, 2), ADDED_VALUE, 0.05)
    right = procedure.test(y, 24, Workers(1)).null_scores
    np.testing.assert_array_equal(procedure.test(y, 24, Workers(2)).null_scores, right)
    monkeypatch.setattr(workers, "WORTH_PROCESSES", 0)
    monkeypatch.setattr(workers, "FEW_CORES", 1)
    np.testing.assert_array_equal(procedure.test(y, 24, Workers(2)).null_scores, right)
    monkeypatch.setattr(stacks, "MOST_FITS", 3)
    monkeypatch.setattr(permutation, "FITS_PER_TASK", 1)
    np.testing.assert_array_equal(procedure.test(y, 30, Workers(1)).null_scores[:24], right)


def test_a_dask_cluster_gives_the_same_result_when_a_worker_is_killed():
    from distributed import Client, LocalCluster

    data, y = small_study(1)
    slow = build_recipe({"normalisation": "none", "selection": "f_test", "classifier": "lightgbm"}, "continuous")
    procedure, killed = Procedure([slow], Stacker(data), Folds(5, 2), CHANCE), []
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
        stopped = sequential_test(procedure, y, 99, Workers(1, cluster.scheduler_address))
    assert stopped.null_scores.tolist() == sequential_test(procedure, y, 99, Workers(1)).null_scores.tolist()
    assert killed
    np.testing.assert_array_equal(found, right)


def test_stability_tells_a_real_signal_from_noise():
    recipe = dataclasses.replace(RECIPES[1], selection=dataclasses.replace(RECIPES[1].selection, k=10))
    (real, y), (noise, _) = small_study(0, signal=4), small_study(0)
    folds, resampled = (
        over_folds(recipe, Stacker(real), y, Folds().deal(y)),
        over_bootstraps(recipe, Stacker(real), y, 100, 0),
    )
    assert folds.index == 1
    assert folds.selected[-10:].min() == folds.top_ten[-10:].min() == 1
    assert resampled.selected.sum() == pytest.approx(10)
    assert resampled.index > 0.95
    assert over_bootstraps(recipe, Stacker(noise), y, 100, 0).index < 0.4
