"""From selected values to a design: columns that are centred, and whose variances sum to about one.

On that scale a classifier's penalty or kernel width means the same for 20 features as for 2,000.
"""

from dataclasses import dataclass, field

import numpy as np

from cohortlock.core.data import Bools, Floats
from cohortlock.core.kernels import columns as kernels
from cohortlock.core.kernels.compiling import fast_path
from cohortlock.core.screen import Screen, filled
from cohortlock.core.step import Learned, Step


@dataclass(frozen=True, eq=False)
class Scaler(Learned):
    fill: Floats  # F x k, like the next three
    centre: Floats
    limit: Floats
    factor: Floats
    level_limit: Floats  # F, for the mean deviation of a sample's columns
    leak: float

    @fast_path(kernels.scale)
    def apply(self, values: Floats) -> Floats:
        """It may overwrite `values`."""
        deviation = filled(values, self.fill) - self.centre[:, None]
        level = mean_level(deviation, self.factor > 0)
        excess = level - np.clip(level, -self.level_limit[:, None], self.level_limit[:, None])
        bounded = np.clip(deviation - excess[:, :, None], -self.limit[:, None], self.limit[:, None])
        return (bounded + self.leak * (deviation - bounded)) * self.factor[:, None]


def mean_level(values: Floats, kept: Bools) -> Floats:
    """F x m: each sample's mean over the columns that its fit keeps."""
    return np.asarray(np.matvec(values, kept / np.maximum(kept.sum(axis=1, keepdims=True), 1)))


@dataclass(frozen=True)
class Scaling(Step):
    moderation: float = field(default=1.0, metadata={"ge": 0})
    clip: float | None = field(default=1.5, metadata={"gt": 0})
    leak: float = field(default=0.03, metadata={"ge": 0, "le": 1})
    level: bool = True

    def fit(self, values: Floats, fill: Floats, weight: Floats, screen: Screen) -> Scaler:
        """z = weight clip(x - mean) / (SD + moderation x mean SD), rescaled to a total variance of 1."""
        centre, sd = mean_and_sd(values, fill)
        factor = weight / np.where(weight > 0, sd + self.moderation * screen.mean_sd[:, None], 1)
        total_sd = np.linalg.norm(factor * sd, axis=1, keepdims=True)
        clip = self.clip or 1e100
        panel = self.level & ((weight > 0).sum(axis=1) == screen.usable)  # the fits that keep every usable feature
        level_limit = np.full(len(sd), np.inf)
        level_limit[panel] = clip * mean_level(filled(values[panel], fill[panel]), weight[panel] > 0).std(axis=1)
        return Scaler(fill, centre, clip * sd, factor / np.maximum(total_sd, 1e-300), level_limit, self.leak)

    def describe(self) -> str:
        clip = ""
        if self.clip:
            level = " (as is first a sample's mean deviation, if every feature is kept)" * self.level
            leak = f" but for {self.leak:.0%} of the excess," * (self.leak > 0)
            clip = f", clipped at {self.clip:g} SD{level}{leak}"
        moderation = f" + {self.moderation:g} x the mean pooled SD" if self.moderation else ""
        return f"centred{clip} and divided by (SD{moderation}), then rescaled together to a total variance of 1"


@fast_path(kernels.mean_and_sd)
def mean_and_sd(values: Floats, fill: Floats) -> tuple[Floats, Floats]:
    complete = filled(values, fill)
    return complete.mean(axis=1), complete.std(axis=1)
