"""Dealing, and the rows that each fold trains on."""

import numpy as np
import pytest

from cohortlock.core.folds import Folds, balanced_training, fold_groups
from cohortlock.errors import CohortlockError


def test_folds_are_stratified_and_even():
    y = np.repeat([1, 0], [18, 16])
    dealt = Folds().deal(y)
    assert len({row.tobytes() for row in dealt}) == 10
    for row in dealt:
        assert all(np.ptp(np.bincount(part)) <= 1 for part in (row, row[y == 1], row[y == 0]))
    with pytest.raises(CohortlockError, match="the rarer has 4"):
        Folds().require_enough(np.repeat([1, 0], [4, 20]))


def test_balanced_training_sets_hold_no_held_out_subject():
    y = np.repeat([1, 0], [18, 16])
    dealt = Folds(5, 1).deal(y)
    for fold, trains in enumerate(balanced_training(y, dealt[0])):
        assert np.bincount(y[trains]).tolist() == [12, 14]
        assert not trains[dealt[0] == fold].any()


@pytest.mark.parametrize("seed", range(20))
def test_folds_of_any_sizes_each_get_their_own_rows(seed):
    dealt = np.random.default_rng(seed).integers(5, size=(4, 30))
    seen = set()
    for group in fold_groups(dealt):
        for repeat, fold, training, held_out in zip(*vars(group).values(), strict=True):
            assert held_out.tolist() == np.flatnonzero(dealt[repeat] == fold).tolist()
            assert training.tolist() == np.flatnonzero(dealt[repeat] != fold).tolist()
            seen.add((repeat, fold))
    assert seen == {(repeat, fold) for repeat, row in enumerate(dealt) for fold in row}
