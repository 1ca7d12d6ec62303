"""The filter, and every feature's statistics on each fit's training rows: the work that all selections share."""

from dataclasses import dataclass, field

import numpy as np

from cohortlock.model.batch import Data, Fits, Memo, Step
from cohortlock.model.compiled import compiled
from cohortlock.model.matrix import Matrix

NOISE_BITS = 20  # of a score's 52, the last are rounding noise


@dataclass(frozen=True)
class Filter(Step):
    min_cpm: float = field(default=0.5, metadata={"ge": 0})
    min_expressed: float = field(default=0.25, metadata={"ge": 0, "le": 1})
    max_missing: float = field(default=0.2, metadata={"ge": 0, "lt": 1})

    def least(self, scale: str, rows: int) -> int:
        """In how many of this many training rows a feature must be detected."""
        return int(np.ceil(rows * (self.min_expressed if scale == "counts" else 1 - self.max_missing) - 1e-9))

    def detected(self, data: Data) -> np.ndarray:
        if data.scale == "counts":
            return data.values >= self.min_cpm * data.values.sum(1, keepdims=True) / 1e6
        return ~np.isnan(data.values)

    def describe(self, scale: str = "counts") -> str:
        if scale == "counts":
            return f"genes with at least {self.min_cpm:g} CPM in at least {self.min_expressed:.0%} of training samples"
        return (
            f"features missing in at most {self.max_missing:.0%} of training samples, with training-median imputation"
        )


class Screen:
    """A batch of fits over one matrix. `contrast`, `sd` and `usable` are F x pool."""

    def __init__(self, data: Data, matrix: Matrix, fits: Fits, detected: np.ndarray, least: int) -> None:
        self.data, self.matrix, self.fits, self.memo = data, matrix, fits, Memo()
        self.contrast, self.sd, self.usable = matrix.moments(fits, detected, least)
        self.count = np.array([np.count_nonzero(row) for row in self.usable])
        self.typical_sd = self.sd.sum(1) / np.maximum(self.count, 1)

    def variance(self, columns: np.ndarray) -> np.ndarray:
        """Over the training rows of both outcomes together."""
        m = self.fits.rows.shape[1]
        return (pick(self.contrast, columns) ** 2 + (m - 2) * pick(self.sd, columns) ** 2) / (m - 1)

    def training_values(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """F x m x k values, and the F x k medians that stand for missing ones. Counts are never missing."""
        fill = np.zeros(columns.shape) if self.data.scale == "counts" else self.matrix.medians(self.fits, columns)
        return self.matrix.gather(self.fits.rows, columns), fill

    def ranked(self, k: int, floor: np.ndarray | None) -> np.ndarray:
        """Each fit's k best usable features, best first, then unusable ones.

        By |contrast| / (sd + floor), or without a floor by variance. A positive float sorts like its bits, and its
        last bits are rounding noise. With those replaced by the feature's position, one partition finds the best
        and breaks ties by name.
        """
        keys, k, freedom = np.empty(self.sd.shape, np.int64), min(k, self.sd.shape[1]), self.fits.rows.shape[1] - 2
        last_bits = 2 ** max(NOISE_BITS, self.sd.shape[1].bit_length()) - 1  # room for every feature's position
        floor = np.zeros(0) if floor is None else floor
        _sort_keys(self.contrast, self.sd, floor, freedom, last_bits, keys.view(float), keys)
        keys.partition(-k, axis=1)
        return last_bits - (np.sort(keys[:, -k:], axis=1)[:, ::-1] & last_bits)


@compiled
def _sort_keys(
    contrast: np.ndarray,
    sd: np.ndarray,
    floor: np.ndarray,
    freedom: int,
    last_bits: int,
    score: np.ndarray,
    keys: np.ndarray,
) -> None:
    for f in range(len(sd)):
        if len(floor):
            added = floor[f]
            for j in range(sd.shape[1]):
                score[f, j] = abs(contrast[f, j]) / (sd[f, j] + added) + 1e-300 if sd[f, j] > 0 else 0.0
        else:
            for j in range(sd.shape[1]):
                score[f, j] = contrast[f, j] ** 2 + freedom * sd[f, j] ** 2 if sd[f, j] > 0 else 0.0
        for j in range(sd.shape[1]):
            keys[f, j] = ((keys[f, j] + last_bits // 2) | last_bits) - j


def pick(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Each fit's own columns of an F x pool array."""
    return values.take(columns + values.shape[1] * np.arange(len(values))[:, None])


def real_share(score: np.ndarray, noise: np.ndarray, cut: np.ndarray | float = 0.0) -> np.ndarray:
    """The share of the separation between outcomes that chance does not explain (Stein 1981).

    `score` holds the statistics above `cut`, and `noise` their variances under permuted labels; both are 0
    elsewhere. With no cut this is the James-Stein factor.
    """
    seen = (score * (score - cut)).sum(1)
    return np.maximum(seen - noise.sum(1), 0) / np.maximum(seen, 1e-300)
