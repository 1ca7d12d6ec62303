"""What scale some values look to be on, and whether a declared one can be right."""

from typing import NamedTuple

import numpy as np

from cohortlock.core.data import Floats, Scale

MOST_LOOKED_AT = 50_000
LARGEST_LOG = 40
FEW_FEATURES = 10  # too few to tell small counts from logs


class Guess(NamedTuple):
    scale: Scale
    why: str
    sure: bool = True


class Looks:
    """Of a matrix of samples by features."""

    def __init__(self, values: Floats) -> None:
        some = values[:: max(1, values.size // MOST_LOOKED_AT)]
        self.values = some[~np.isnan(some)] if np.isfinite(some).any() else np.zeros(1)
        self.complete = self.values.size == some.size
        self.totals = np.nansum(some, axis=1)
        self.positive = self.values[self.values > 0] if (self.values > 0).any() else np.ones(1)
        self.top = float(np.quantile(self.values, 0.99))
        self.negative = float(np.mean(self.values < 0))
        self.whole = bool(np.mean(self.positive == self.positive.round()) > 0.99)
        self.per_million = bool(np.allclose(self.totals, 1e6, rtol=0.001)) and not self.whole
        self.all_large = bool(self.positive.min() > 100 and np.median(self.positive) > 1e5)
        deviation = self.values - self.values.mean()
        self.skewed = bool((deviation**3).mean() > (deviation**2).mean() ** 1.5)

    @property
    def unlogged(self) -> bool:
        return self.negative < 0.1 and (self.top > 1e4 or (self.top > 100 and self.skewed))

    @property
    def logged(self) -> bool:
        return self.values.max() < LARGEST_LOG and not self.whole and not self.skewed

    @property
    def counted(self) -> bool:
        return self.whole and self.complete and not self.negative and not self.all_large


def guess_scale(values: Floats) -> Guess:
    looks = Looks(values)
    if looks.per_million:
        return Guess("tpm", "every sample sums to a million, as TPM and CPM do")
    if not looks.unlogged:
        small_counts = looks.counted and looks.skewed and looks.values.min() == 0 and looks.values.max() > 2
        if small_counts:
            return Guess("counts", "they are small whole numbers, which may be counts or scores", sure=False)
        return Guess("continuous", "they look logged, or otherwise ready to use")
    if looks.counted:
        return Guess("counts", "they are whole numbers, unlogged")
    if looks.negative:
        return Guess("intensity", "they look unlogged, but some are negative: empty those, or log the values", False)
    if looks.all_large or (not looks.complete and looks.values.min() > 0):
        return Guess("intensity", "they look like unlogged intensities")
    if np.mean(looks.values == 0) < 0.02:
        return Guess("intensity", "they look unlogged, and hardly any is 0; they may also be TPM or counts", False)
    if np.mean(looks.positive == looks.positive.round()) > 0.2:
        return Guess("counts", "they are unlogged and many are whole numbers, as estimated counts are")
    return Guess("tpm", "they look unlogged, with zeros: TPM or FPKM, unless 0 means not measured", sure=False)


def zeros_as_missing(values: Floats, scale: Scale) -> Floats:
    """An intensity of 0 was not measured."""
    return np.where(values == 0, np.nan, values) if scale == "intensity" else values


def contradiction(values: Floats, scale: Scale) -> Guess | None:
    """What the values are instead, if they cannot well be on this scale."""
    values = values[:: max(1, values.size // MOST_LOOKED_AT)]
    values = np.nan_to_num(values) if scale == "intensity" else values  # with its zeros again
    looks = Looks(values)
    small_counts = looks.counted and looks.unlogged and np.mean(looks.positive <= 10) > 0.02
    contradicted = {
        "continuous": looks.unlogged,
        "counts": looks.per_million or looks.all_large or (looks.logged and values.shape[1] > FEW_FEATURES),
        "tpm": looks.logged or looks.all_large or (looks.counted and not np.allclose(looks.totals, 1e6, 0.05)),
        "intensity": looks.logged or looks.per_million or small_counts,
    }
    if not contradicted[scale]:
        return None
    guess = guess_scale(values)
    return None if guess.scale == scale else guess
