"""The best k of many scores, with ties broken by position."""

from typing import TYPE_CHECKING

import numpy as np

from cohortlock.core.data import Floats, Ints
from cohortlock.core.kernels.compiling import compiled

if TYPE_CHECKING:
    from cohortlock.core.screen import Screen

NOISE_BITS = 20  # of a float's 53, these last are rounding noise
SHORTLIST = 512  # among many features, one ranking this deep serves every smaller k


def largest_t(screen: "Screen", moderation: float, count: int) -> Ints:
    """Equals `t_statistic.largest_t`. Recipes on one screen share a ranking."""
    depth = max(count, SHORTLIST if screen.sd.shape[1] > 8 * SHORTLIST else 0)
    if (moderation, depth) not in screen.rankings:
        keys = np.empty(screen.sd.shape, np.int64)
        _t_keys(screen.contrast, screen.sd, moderation * screen.mean_sd, _last_bits(keys), keys.view(float), keys)
        screen.rankings[moderation, depth] = _best(keys, depth)
    return screen.rankings[moderation, depth][:, :count]


def largest_variance(screen: "Screen", count: int) -> Ints:
    """Equals `variance.largest_variance`."""
    keys = np.empty(screen.sd.shape, np.int64)
    freedom = screen.stack.rows.shape[1] - 2
    _variance_keys(screen.contrast, screen.sd, freedom, _last_bits(keys), keys.view(float), keys)
    return _best(keys, count)


def _last_bits(keys: Ints) -> int:
    """A mask with room for every feature's position."""
    return (1 << max(NOISE_BITS, int(keys.shape[1]).bit_length())) - 1


def _best(keys: Ints, count: int) -> Ints:
    """A positive float sorts like its bits. With its position in the last of them, one partition is enough."""
    count = min(count, keys.shape[1])
    last_bits = _last_bits(keys)
    keys.partition(-count, axis=1)
    best_first = np.sort(keys[:, -count:], axis=1)[:, ::-1]
    return last_bits - (best_first & last_bits)


@compiled
def _mark_positions(keys: Ints, last_bits: int) -> None:
    """Rounds each float's bits, and makes an earlier position the larger key."""
    for j in range(len(keys)):
        keys[j] = ((keys[j] + last_bits // 2) | last_bits) - j


@compiled
def _t_keys(contrast: Floats, sd: Floats, floor: Floats, last_bits: int, t: Floats, keys: Ints) -> None:
    """`abs(contrast) / (sd + floor)`, or 0 where sd is, as sort keys. `t` and `keys` are the same memory."""
    for fit in range(len(sd)):
        added = floor[fit]
        for j in range(sd.shape[1]):
            t[fit, j] = abs(contrast[fit, j]) / (sd[fit, j] + added) + 1e-300 if sd[fit, j] > 0 else 0.0
        _mark_positions(keys[fit], last_bits)


@compiled
def _variance_keys(contrast: Floats, sd: Floats, freedom: int, last_bits: int, squares: Floats, keys: Ints) -> None:
    """The same for `contrast**2 + freedom * sd**2`, the total sum of squares."""
    for fit in range(len(sd)):
        for j in range(sd.shape[1]):
            squares[fit, j] = contrast[fit, j] ** 2 + freedom * sd[fit, j] ** 2 if sd[fit, j] > 0 else 0.0
        _mark_positions(keys[fit], last_bits)
