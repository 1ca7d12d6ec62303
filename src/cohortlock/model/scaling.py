"""From selected values to a design: columns that are centred, and whose variances sum to about one.

On that scale a classifier's penalty or kernel width means the same for 20 features as for 2,000.
"""

from dataclasses import dataclass, field

import numpy as np

from cohortlock.model.batch import State, Step
from cohortlock.model.compiled import compiled, dense


@dataclass(frozen=True)
class Scaling(Step):
    moderation: float = field(default=1.0, metadata={"ge": 0})
    clip: float | None = field(default=3.0, metadata={"gt": 0})

    def fit(self, values: np.ndarray, fill: np.ndarray, weight: np.ndarray, typical_sd: np.ndarray) -> State:
        """Learn from F x m x k training values; `fill` stands for missing ones."""
        centre, sd = np.zeros(fill.shape), np.zeros(fill.shape)
        _mean_and_sd(values, fill, centre, sd)
        factor = weight / np.where(weight > 0, sd + self.moderation * typical_sd[:, None], 1)
        factor /= np.maximum(np.linalg.norm(factor * sd, axis=1, keepdims=True), 1e-300)
        limit = np.full_like(sd, np.inf) if self.clip is None else self.clip * sd
        return {"fill": fill, "centre": centre, "limit": limit, "factor": factor}

    def describe(self) -> str:
        clip = "" if self.clip is None else f", clipped at {self.clip:g} SD"
        moderation = f" + {self.moderation:g} x the mean pooled SD" * bool(self.moderation)
        return f"centred{clip} and divided by (SD{moderation}), then rescaled together to a total variance of 1"


def scaled_values(state: State, values: np.ndarray) -> np.ndarray:
    """Overwrites `values`, which is F x rows x k."""
    values = dense(values)
    _scale(values, *(dense(state[name]) for name in ("fill", "centre", "limit", "factor")))
    return values


@compiled
def _mean_and_sd(values: np.ndarray, fill: np.ndarray, mean: np.ndarray, sd: np.ndarray) -> None:
    fits, m, k = values.shape
    for f in range(fits):
        for i in range(m):
            for j in range(k):
                value, other = values[f, i, j], fill[f, j]
                mean[f, j] += (other if np.isnan(value) else value) * (1 / m)
        for i in range(m):
            for j in range(k):
                value, other = values[f, i, j], fill[f, j]
                sd[f, j] += ((other if np.isnan(value) else value) - mean[f, j]) ** 2
        for j in range(k):
            sd[f, j] = np.sqrt(sd[f, j] / m)


@compiled
def _scale(values: np.ndarray, fill: np.ndarray, centre: np.ndarray, limit: np.ndarray, factor: np.ndarray) -> None:
    for f in range(values.shape[0]):
        for i in range(values.shape[1]):
            for j in range(values.shape[2]):
                value, other, most = values[f, i, j], fill[f, j], limit[f, j]
                deviation = (other if np.isnan(value) else value) - centre[f, j]
                values[f, i, j] = max(-most, min(deviation, most)) * factor[f, j]
