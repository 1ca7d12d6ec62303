"""Each compiled loop against the plain NumPy that defines it."""

import numpy as np
import pytest

from cohortlock.core.classifiers.ridge import ridge_regression
from cohortlock.core.data import Measurements, Stack
from cohortlock.core.folds import Folds, fold_groups
from cohortlock.core.logistic import fit_logistic
from cohortlock.core.scaling import Scaler, mean_and_sd
from cohortlock.core.screen import Screen, at_columns, outcome_moments, training_medians, values_of
from cohortlock.core.selection.t_statistic import largest_t
from cohortlock.core.selection.variance import largest_variance


@pytest.fixture(params=range(6))
def stack(request):
    """With gaps, ties, constant and equal features, and rows that are drawn twice."""
    rng = np.random.default_rng(request.param)
    values = rng.normal(8, 2, (30, [15, 700][request.param % 2])).round(1)
    values[rng.random(values.shape) < 0.1 * (request.param % 3)] = np.nan
    values[:, 3] = 5.5
    values[:, 5] = np.nan
    values[:, 9] = values[:, 2]
    data = Measurements(values, [f"f{j:03}" for j in range(values.shape[1])], "continuous", {})
    rows = rng.integers(30, size=(7, 24))
    return Stack(data, rows, rows % 2)


def same_as_plain(kernel, *arguments):
    plain = kernel.plain(*arguments)
    ours = kernel(*arguments)
    for one, other in zip(ours, plain, strict=True):
        np.testing.assert_allclose(one, other, rtol=1e-9, atol=1e-9)
    return ours


def test_columns_medians_moments_and_scaling(stack):
    columns = np.random.default_rng(0).integers(15, size=(7, 9))
    same_as_plain(at_columns, stack.data.values[:7], columns)
    values = same_as_plain(values_of, stack.data, stack.rows, columns)
    fill = same_as_plain(training_medians, stack, columns)
    mean, sd = same_as_plain(mean_and_sd, values, fill)
    level_limit = np.array([0.2, np.inf] * 4)[:7]
    same_as_plain(Scaler.apply, Scaler(fill, mean, sd, (columns > 2) / (sd + 1), level_limit, 0.1), values)


@pytest.mark.parametrize("columns", [5, 90])
def test_ridge_regression(columns):
    design, labels = np.random.default_rng(0).normal(size=(4, 20, columns)), np.tile(np.arange(20) % 2, (4, 1))
    same_as_plain(ridge_regression, design / np.sqrt(columns), labels, np.full((4, 1), 2.0))


@pytest.mark.parametrize("by_columns", [False, True])
def test_folds_share_their_sums_and_no_other_row_enters_them(by_columns):
    rng = np.random.default_rng(0)
    values, labels = rng.normal(8, 2, (30, 301)), np.arange(30) % 2
    values = np.asfortranarray(values) if by_columns else values
    [group] = fold_groups(Folds(5, 3).deal(labels))
    stack = Stack(
        Measurements(values, list(map(str, range(301))), "counts", {}), group.training, labels[group.training]
    )
    before = same_as_plain(outcome_moments, stack, values > 9, 7)
    values[group.held_out[2]] = 1e150
    for one, other in zip(before, outcome_moments(stack, values > 9, 7), strict=True):
        np.testing.assert_array_equal(one[2], other[2])


@pytest.mark.parametrize("count", [1, 8, 200])
def test_screens_and_rankings(stack, count):
    arguments = (stack, ~np.isnan(stack.data.values), 18)
    contrast, sd, usable, mean_sd = outcome_moments(*arguments)
    plain_contrast, plain_sd, plain_usable, plain_mean_sd = outcome_moments.plain(*arguments)
    np.testing.assert_array_equal(usable, plain_usable)
    np.testing.assert_allclose(sd, plain_sd, rtol=1e-9)
    np.testing.assert_allclose(mean_sd, plain_mean_sd, rtol=1e-9)
    np.testing.assert_allclose(contrast[sd > 0], plain_contrast[sd > 0], atol=1e-9)
    screen = Screen(stack, contrast, sd, usable, mean_sd)
    for kernel, settings in [(largest_t, (0, count)), (largest_t, (2, count)), (largest_variance, (count,))]:
        for ours, plain, kept in zip(kernel(screen, *settings), kernel.plain(screen, *settings), usable, strict=True):
            assert ours[:kept].tolist() == plain[:kept].tolist()


@pytest.mark.parametrize("penalty", [1e-3, 1, 100])
def test_newtons_method(stack, penalty):
    rng = np.random.default_rng(0)
    design = rng.normal(size=(7, 24, 5)) + stack.labels[:, :, None]
    same_as_plain(fit_logistic, design, stack.labels, penalty, rng.normal(size=(7, 24)))
