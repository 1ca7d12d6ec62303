"""Statistics of every feature on each fit's training rows: the work that all selections share."""

from dataclasses import dataclass, field

import numpy as np

from cohortlock.model.batch import Data, Fits, Memo, Step, training_median

POSITION_BITS = 20


@dataclass(frozen=True)
class Filter(Step):
    min_cpm: float = field(default=0.5, metadata={"ge": 0})
    min_expressed: float = field(default=0.25, metadata={"ge": 0, "le": 1})
    max_missing: float = field(default=0.2, metadata={"ge": 0, "lt": 1})

    def share(self, scale: str) -> float:
        """The share of training samples in which a feature must be detected."""
        return (self.min_expressed if scale == "counts" else 1 - self.max_missing) - 1e-9

    def detected(self, data: Data) -> np.ndarray:
        if data.scale == "counts":
            return data.values * 1e6 >= self.min_cpm * data.values.sum(1, keepdims=True)
        return ~np.isnan(data.values)

    def describe(self, scale: str = "counts") -> str:
        if scale == "counts":
            return f"genes with at least {self.min_cpm:g} CPM in at least {self.min_expressed:.0%} of training samples"
        return (
            f"features missing in at most {self.max_missing:.0%} of training samples, with training-median imputation"
        )


class Matrix:
    """Normalised values of the features in `pool`, one row per feature."""

    def __init__(self, values: np.ndarray, pool: np.ndarray) -> None:
        self.values, self.pool = np.ascontiguousarray(values.T), pool
        self.gaps = np.flatnonzero(np.isnan(self.values).any(1))
        self.observed = np.nan_to_num(self.values) if self.gaps.size else self.values
        self.squares = self.observed**2

    def gather(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """F x rows x columns."""
        return self.values.take(rows[:, :, None] + self.values.shape[1] * columns[:, None, :])


class Screen:
    """`contrast`, `spread` and `sd` are F x p. contrast / sd is the two-sample t statistic."""

    def __init__(self, data: Data, matrix: Matrix, fits: Fits, detected: np.ndarray, share: float) -> None:
        self.data, self.matrix, self.fits, self.memo = data, matrix, fits, Memo()
        n, m = len(data.values), fits.rows.shape[1]
        centred = fits.labels - fits.labels.mean(1, keepdims=True)
        times = fits.spread(n)
        # Two orthonormal contrasts of the training rows: their mean, and the difference between the outcomes.
        basis = np.stack([times / np.sqrt(m), fits.spread(n, centred / np.linalg.norm(centred, axis=1)[:, None])])
        moments = (basis.reshape(-1, n) @ matrix.observed.T).reshape(2, len(fits), -1)
        squares = times @ matrix.squares.T
        if matrix.gaps.size:  # count each missing value as its fit's median
            gappy = matrix.values[matrix.gaps]
            fill, missing = training_median(gappy[:, fits.rows], axis=2).T, np.isnan(gappy).T.astype(float)
            moments[:, :, matrix.gaps] += basis @ missing * fill
            squares[:, matrix.gaps] += times @ missing * fill**2
        # These arrays are large and there are many batches, so the arithmetic reuses them in place.
        level, self.contrast = moments
        self.spread = np.subtract(squares, np.square(level, out=level), out=level)  # total sum of squares
        rounding = np.multiply(squares, 1e-12, out=squares)
        self.usable = (self.spread > rounding) & (times.astype(np.float32) @ detected >= np.float32(share * m))
        within = np.square(self.contrast)
        np.maximum(np.subtract(self.spread, within, out=within), rounding, out=within)
        self.sd = np.sqrt(np.multiply(within, 1 / max(m - 2, 1), out=within), out=within)
        self.count = np.count_nonzero(self.usable, axis=1)
        self.typical_sd = np.multiply(self.sd, self.usable, out=squares).sum(1) / np.maximum(self.count, 1)

    def ranked(self, score: np.ndarray, k: int) -> np.ndarray:
        """Each fit's k best usable features, best first; then unusable ones. Overwrites `score`, which is >= 0.

        A positive float sorts like its bits. Its last bits are rounding noise, so they are replaced by the
        feature's position: one partition then finds the best, and breaks ties by name.
        """
        last, keys = 2**POSITION_BITS - 1, score.view(np.int64)
        keys += 2 ** (POSITION_BITS - 1)
        keys |= last
        keys *= self.usable
        keys -= np.arange(keys.shape[1])
        k = min(k, keys.shape[1])
        keys.partition(-k, axis=1)
        best = np.sort(keys[:, -k:], axis=1)[:, ::-1]
        return np.where(best > 0, last - (best & last), -best)


def pick(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Each fit's own columns of an F x p array."""
    return values.take(columns + values.shape[1] * np.arange(len(values))[:, None])


def real_share(score: np.ndarray, noise: np.ndarray, cut: np.ndarray | float = 0.0) -> np.ndarray:
    """The share of the separation between outcomes that chance does not explain (Stein 1981).

    `score` holds the statistics above `cut`, and `noise` their variances under permuted labels; both are 0
    elsewhere. With no cut this is the James-Stein factor.
    """
    seen = (score * (score - cut)).sum(1)
    return np.maximum(seen - noise.sum(1), 0) / np.maximum(seen, 1e-300)
