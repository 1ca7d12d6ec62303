"""Choosing among recipes."""

import numpy as np

from cohortlock.core.choice import choose, corrected_auroc
from cohortlock.core.folds import Folds
from cohortlock.core.pooling import fold_aurocs

from combined_studies import sparse_signal_choice
from lab import Lab

Y = np.arange(34) % 2


def test_a_challenger_needs_the_margin():
    assert choose(np.array([[0.5, 0.5, 0.5], [0.59, 0.6, 0.7], [0.4, 0.6, 0.8]]), 0.1, Y).tolist() == [0, 1, 2]
    assert choose(np.array([0.1, 0.9]), None, Y) == 0


def test_the_margin_narrows_as_the_cohort_grows_and_widens_with_a_rare_outcome():
    scores = np.array([0.65, 0.73])
    assert [choose(scores, "auto", np.arange(n) % every == 0) for n, every in [(34, 2), (300, 2), (300, 50)]] == [
        0,
        1,
        0,
    ]


def test_a_truly_better_challenger_is_chosen_at_300_subjects():
    gains, chosen = np.transpose([sparse_signal_choice(seed) for seed in range(12)])
    assert 0.05 < gains.mean() < 0.11
    assert chosen.mean() >= 0.75


def test_a_challenger_that_is_the_primary_again_is_tried_once(tmp_path):
    lab = Lab(tmp_path, genes=20)
    said = lab("lock", "protocol=default", "protocol.n_repeats=1")
    assert "moderated_t(k=20) / ridge is the same model here as capped_cpm / moderated_t / ridge" in said
    assert len(lab.runs("develop")) == len(lab.summary["record"]["candidates"]) == 4


def test_the_corrected_estimate_removes_the_winners_luck():
    y, naive, corrected = np.arange(40) % 2, [], []
    for seed in range(30):
        noise, dealt = np.random.default_rng(seed).random((30, 1, 40)).repeat(5, axis=1), Folds(5, 5).deal(y)
        naive.append(max(fold_aurocs(candidate, y, dealt).mean() for candidate in noise))
        corrected.append(corrected_auroc(noise, y, dealt, 1e-6, 200, seed).estimate)
    assert np.mean(naive) > 0.67
    assert abs(np.mean(corrected) - 0.5) < 0.04
