"""Choosing among recipes."""

import numpy as np

from cohortlock.core.choice import choose, corrected_auroc
from cohortlock.core.folds import Folds
from cohortlock.core.pooling import fold_aurocs


def test_a_challenger_needs_the_margin():
    assert choose(np.array([[0.5, 0.5, 0.5], [0.59, 0.6, 0.7], [0.4, 0.6, 0.8]]), 0.1).tolist() == [0, 1, 2]
    assert choose(np.array([0.1, 0.9]), None) == 0


def test_the_corrected_estimate_removes_the_winners_luck():
    y, naive, corrected = np.arange(40) % 2, [], []
    for seed in range(30):
        noise, dealt = np.random.default_rng(seed).random((30, 1, 40)).repeat(5, axis=1), Folds(5, 5).deal(y)
        naive.append(max(fold_aurocs(candidate, y, dealt).mean() for candidate in noise))
        corrected.append(corrected_auroc(noise, y, dealt, 1e-6, 200, seed).estimate)
    assert np.mean(naive) > 0.67
    assert abs(np.mean(corrected) - 0.5) < 0.04
