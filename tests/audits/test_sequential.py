"""The test that stops early, against the one that makes every fit."""

import numpy as np
import pytest

from cohortlock import progress
from cohortlock.audits import sequential, workers
from cohortlock.audits.permutation import Procedure, Task, reaches
from cohortlock.audits.sequential import sequential_test, staged_scores
from cohortlock.audits.workers import Workers
from cohortlock.core.folds import Folds
from cohortlock.core.stacks import Stacker

from null_studies import ADDED_VALUE, CHANCE, RECIPES, small_study


def study(contrast, **settings):
    data, labels = small_study(1, **settings)
    return Procedure(RECIPES, Stacker(data), Folds(), contrast, "auto"), labels


@pytest.mark.parametrize("contrast", [CHANCE, ADDED_VALUE])
def test_a_permutation_is_left_only_if_its_whole_statistic_falls_short(contrast):
    procedure, labels = study(contrast)
    null = procedure.null_labels(labels, 60)
    dealt = procedure.null_folds(Task(0, null))
    whole = staged_scores(procedure, null, dealt, -np.inf)
    np.testing.assert_allclose(whole.scores, procedure.scores(null, dealt), atol=1e-12)
    assert np.mean(whole.statistics == whole.scores) > 0.85
    bar = np.quantile(whole.statistics, 0.8)
    left_early = staged_scores(procedure, null, dealt, bar)
    np.testing.assert_array_equal(reaches(left_early.statistics, bar), reaches(whole.statistics, bar))
    assert np.mean(left_early.scores != whole.scores) > 0.5


def test_a_real_signal_gets_every_permutation_and_the_full_tests_p_value():
    procedure, labels = study(CHANCE, signal=0.9)
    full, stopped = procedure.test(labels, 99, Workers(1)), sequential_test(procedure, labels, 99, Workers(1))
    assert (stopped.score, stopped.p_value, len(stopped.null_scores)) == (pytest.approx(full.score), full.p_value, 99)


def test_a_null_study_stops_at_the_same_permutation_whatever_the_workers(monkeypatch):
    procedure, labels = study(CHANCE)
    right = sequential_test(procedure, labels, 500, Workers(1))
    assert right.p_value == 26 / (len(right.null_scores) + 1) > 0.1
    monkeypatch.setattr(sequential, "SUBJECTS_PER_TASK", 700)
    for cores_for_threads in (4, 1):
        monkeypatch.setattr(workers, "WORTH_PROCESSES", 0)
        monkeypatch.setattr(workers, "FEW_CORES", cores_for_threads)
        found = sequential_test(procedure, labels, 500, Workers(2))
        assert (found.p_value, found.null_scores.tolist()) == (right.p_value, right.null_scores.tolist())


def test_long_work_gives_the_time_left_and_short_work_nothing(monkeypatch, capsys):
    clock = iter([0, 1, 4, 8, 16, 0, 4])
    monkeypatch.setattr(progress.time, "monotonic", lambda: next(clock, 0))
    with progress.progress("Long", 100) as advance:
        for steps in (1, 3, 4, 72):
            advance(steps)
    with progress.progress("Short", 100) as advance:
        advance(50)
    assert capsys.readouterr().err == "Long: 4% done, about 96 seconds left.\nLong: 80% done, about 4 seconds left.\n"
