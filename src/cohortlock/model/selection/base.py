"""What a selection is."""

from dataclasses import dataclass

import numpy as np

from cohortlock.model.batch import State, Step
from cohortlock.model.screen import Screen, pick, real_share

SHORTLIST = 512  # among many features, one ranking this deep serves every k below it


@dataclass(frozen=True)
class Selection(Step):
    def select(self, screen: Screen) -> State:
        """`columns` and their `weight` (both F x k; 0 for padding), and `evidence` (F) if labels chose them."""
        raise NotImplementedError

    def loadings(self, state: State, scaled: np.ndarray) -> np.ndarray | None:
        """F x k x c, for a selection that sums its columns into scores."""
        return None

    def score_names(self) -> list[str] | None:
        return None

    def width(self, p: int) -> int:
        """How many columns a fit holds at once."""
        return min(p, getattr(self, "k", p))

    def unsuitable(self, features: list[str]) -> str | None:
        """Why this selection cannot run on these features."""
        return None


def top_by_t(screen: Screen, k: int | np.ndarray, moderation: float, taper: bool = False) -> State:
    """The k features with the largest |contrast| / (sd + moderation x the fit's mean sd)."""
    floor, most = moderation * screen.typical_sd, int(np.max(k))
    depth = max(most + 1, SHORTLIST if len(screen.matrix.pool) > 8 * SHORTLIST else 0)
    columns = screen.memo.remember(("t", moderation, depth), lambda: screen.ranked(depth, floor))[:, : most + 1]
    scale = np.where(pick(screen.usable, columns), pick(screen.sd, columns) + floor[:, None], np.inf)
    score = np.abs(pick(screen.contrast, columns)) / scale
    kept = (np.arange(columns.shape[1]) < np.reshape(k, (-1, 1))) & np.isfinite(scale)
    cut = np.where(kept, 0, score).max(1, keepdims=True)  # the best score left out
    noise = screen.variance(columns) / scale**2
    evidence = real_share(score * kept, noise * kept, cut)
    # The small constant keeps a feature that ties with the cut.
    weight = kept * np.sqrt(np.abs(score - cut) + 1e-9) if taper else kept * 1.0
    return {"columns": columns[:, :most], "weight": weight[:, :most], "evidence": evidence}
