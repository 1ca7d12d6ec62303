"""From selected values to a design: columns that are centred, and whose variances sum to about one.

On that scale a classifier's penalty or kernel width means the same for 20 features as for 2,000.
"""

from dataclasses import dataclass, field

import numpy as np

from cohortlock.model.batch import State, Step, training_median


@dataclass(frozen=True)
class Scaling(Step):
    moderation: float = field(default=1.0, metadata={"ge": 0})
    clip: float | None = field(default=3.0, metadata={"gt": 0})

    def fit(self, values: np.ndarray, weight: np.ndarray, typical_sd: np.ndarray, impute: bool = True) -> State:
        """Learn from F x m x k training values. `impute` is false where no value can ever be missing."""
        state, m = {}, values.shape[1]
        if impute:
            state["fill"] = training_median(values)
            values = np.where(np.isnan(values), state["fill"][:, None], values)
        centre = np.full(m, 1 / m) @ values
        deviation = values - centre[:, None]
        sd = np.sqrt(np.einsum("fmk,fmk->fk", deviation, deviation) / m)
        factor = weight / np.where(weight > 0, sd + self.moderation * typical_sd[:, None], 1)
        factor /= np.maximum(np.linalg.norm(factor * sd, axis=1, keepdims=True), 1e-300)
        limit = {} if self.clip is None else {"limit": self.clip * sd}
        return state | limit | {"centre": centre, "factor": factor}

    def describe(self) -> str:
        clip = "" if self.clip is None else f", clipped at {self.clip:g} SD"
        moderation = f" + {self.moderation:g} x the mean pooled SD" * bool(self.moderation)
        return f"centred{clip} and divided by (SD{moderation}), then rescaled together to a total variance of 1"


def scaled_values(state: State, values: np.ndarray) -> np.ndarray:
    if "fill" in state:
        values = np.where(np.isnan(values), state["fill"][:, None], values)
    z = values - state["centre"][:, None]
    if "limit" in state:
        np.minimum(z, state["limit"][:, None], out=z)
        np.maximum(z, -state["limit"][:, None], out=z)
    z *= state["factor"][:, None]
    return z
