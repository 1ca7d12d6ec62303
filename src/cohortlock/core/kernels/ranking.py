"""The best k of many scores, with ties broken by position."""

from typing import TYPE_CHECKING

import numpy as np

from cohortlock.core.data import Floats, Ints
from cohortlock.core.kernels.compiling import Strided, compiled, dense, strided

if TYPE_CHECKING:
    from cohortlock.core.screen import Screen

NOISE_BITS = 20  # of a float's 53, these last are rounding noise
SHORTLIST = 64  # one ranking this deep serves every smaller k


def largest_t(screen: "Screen", moderation: float, count: int) -> Ints:
    """Equals `t_statistic.largest_t`. Recipes on one screen share a ranking."""
    key = ("t", moderation)
    if key not in screen.shared or screen.shared[key].shape[1] < min(count, screen.sd.shape[1]):
        screen.shared[key] = _best(screen, moderation * screen.mean_sd, -1, max(count, SHORTLIST))
    return np.asarray(screen.shared[key][:, :count])


def largest_variance(screen: "Screen", count: int) -> Ints:
    """Equals `variance.largest_variance`."""
    return _best(screen, screen.mean_sd, screen.stack.rows.shape[1] - 2, count)


def _best(screen: "Screen", floor: Floats, freedom: int, count: int) -> Ints:
    """A positive float sorts like its bits. With its position in the last of them, one sort is enough."""
    fits, features = screen.sd.shape
    count = min(count, features)
    last_bits = (1 << max(NOISE_BITS, int(features).bit_length())) - 1
    leading = np.zeros((fits, min(count + count // 2 + 16, features) + 1), np.int64)
    contrast, sd = (strided(each if each.strides[1] == 8 else dense(each)) for each in (screen.contrast, screen.sd))
    _leading_keys(contrast, sd, features, dense(floor), freedom, last_bits, count, leading)
    leading.sort(axis=1)
    return last_bits - (leading[:, : -count - 1 : -1] & last_bits)


@compiled
def _leading_keys(
    contrasts: Strided,
    sds: Strided,
    features: int,
    floor: Floats,
    freedom: int,
    last_bits: int,
    count: int,
    leading: Ints,
) -> None:
    """Fills each fit's row with its largest keys, at least `count` of them, in no order.

    They are of `abs(contrast) / (sd + floor)`; or, given the degrees of freedom, of the total sum of squares.
    """
    score = np.zeros(features)
    keys = score.view(np.int64)
    cut = 1 << 61
    for fit in range(len(leading)):
        contrast = contrasts.cells[fit * contrasts.row_step :]
        sd = sds.cells[fit * sds.row_step :]
        added = floor[fit]
        if freedom < 0:
            for j in range(features):
                score[j] = abs(contrast[j]) / (sd[j] + added) + 1e-300 if sd[j] > 0 else 0.0
        else:
            for j in range(features):
                score[j] = contrast[j] ** 2 + freedom * sd[j] ** 2 if sd[j] > 0 else 0.0
        for j in range(features):
            keys[j] = ((keys[j] + last_bits // 2) | last_bits) - j  # rounded, and larger for an earlier position
        cut = _cut_between(keys, count, leading.shape[1] - 1, cut)
        found = np.uint64(0)
        for j in range(features):
            leading[fit, found] = keys[j]
            found += np.uint64(keys[j] >= cut)
        leading[fit, found] = 0


@compiled
def _cut_between(keys: Ints, least: int, most: int, cut: int) -> int:
    """A value that from `least` to `most` of these distinct keys reach, by bisection from a guess."""
    low = 0
    high = (1 << 63) - 1
    step = 1 << 48  # a sixteenth of a doubling
    while True:
        reaching = 0
        for j in range(len(keys)):
            reaching += keys[j] >= cut
        if least <= reaching <= most:
            return cut
        if reaching > most:
            low = cut + 1
            cut = low + min(step, (high - low) // 2)
        else:
            high = cut - 1
            cut = high - min(step, (high - low) // 2)
        step = min(2 * step, 1 << 61)
