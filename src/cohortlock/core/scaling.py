"""From selected values to a design: columns that are centred, and whose variances sum to about one.

On that scale a classifier's penalty or kernel width means the same for 20 features as for 2,000.
"""

from dataclasses import dataclass, field

import numpy as np

from cohortlock.core.data import Floats
from cohortlock.core.kernels import columns as kernels
from cohortlock.core.kernels.compiling import fast_path
from cohortlock.core.screen import filled
from cohortlock.core.step import Learned, Step


@dataclass(frozen=True, eq=False)
class Scaler(Learned):
    fill: Floats  # F x k, like the others
    centre: Floats
    limit: Floats
    factor: Floats

    @fast_path(kernels.scale)
    def apply(self, values: Floats) -> Floats:
        """It may overwrite `values`."""
        deviation = filled(values, self.fill) - self.centre[:, None]
        return np.clip(deviation, -self.limit[:, None], self.limit[:, None]) * self.factor[:, None]


@dataclass(frozen=True)
class Scaling(Step):
    moderation: float = field(default=1.0, metadata={"ge": 0})
    clip: float | None = field(default=3.0, metadata={"gt": 0})

    def fit(self, values: Floats, fill: Floats, weight: Floats, mean_sd: Floats) -> Scaler:
        """z = weight clip(x - mean) / (SD + moderation x mean SD), rescaled to a total variance of 1."""
        centre, sd = mean_and_sd(values, fill)
        factor = weight / np.where(weight > 0, sd + self.moderation * mean_sd[:, None], 1)
        total_sd = np.linalg.norm(factor * sd, axis=1, keepdims=True)
        limit = np.full_like(sd, np.inf) if self.clip is None else self.clip * sd
        return Scaler(fill, centre, limit, factor / np.maximum(total_sd, 1e-300))

    def describe(self) -> str:
        clip = "" if self.clip is None else f", clipped at {self.clip:g} SD"
        moderation = f" + {self.moderation:g} x the mean pooled SD" if self.moderation else ""
        return f"centred{clip} and divided by (SD{moderation}), then rescaled together to a total variance of 1"


@fast_path(kernels.mean_and_sd)
def mean_and_sd(values: Floats, fill: Floats) -> tuple[Floats, Floats]:
    complete = filled(values, fill)
    return complete.mean(axis=1), complete.std(axis=1)
