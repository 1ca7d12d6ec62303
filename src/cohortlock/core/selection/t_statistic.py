"""Selection by a t statistic, plain or moderated in the manner of SAM (Tusher, Tibshirani and Chu 2001).

For a feature whose outcomes' means differ by d, with n1 and n0 training subjects and a pooled SD of s,

    c = d sqrt(n1 n0 / (n1 + n0))        t = |c| / (s + moderation x the mean of s over the filtered features)

A screen holds c and s. Without moderation, t is Student's.
"""

from dataclasses import dataclass, field

import numpy as np

from cohortlock.core.data import Floats, Ints
from cohortlock.core.evidence import evidence
from cohortlock.core.kernels import ranking
from cohortlock.core.kernels.compiling import fast_path
from cohortlock.core.screen import Screen, at_columns, largest, total_variance
from cohortlock.core.selection.base import Selected, Selection


@dataclass(frozen=True)
class ModeratedT(Selection):
    name = "moderated_t"
    k: int = field(default=800, metadata={"ge": 1})
    max_share: float = field(default=1.0, metadata={"gt": 0, "le": 1})
    moderation: float = field(default=1.0, metadata={"ge": 0})
    taper: bool = True
    steep: bool = True

    def select(self, screen: Screen) -> Selected:
        return top_by_t(screen, self.k_among(screen.usable), self.moderation, self.tapers(), self.steep)

    def tapers(self) -> bool:
        return self.taper and (self.k >= 20 or not self.steep)  # a steep one would empty a small panel's last places

    def k_among(self, usable: Ints) -> Ints:
        return np.clip(np.floor(self.max_share * usable + 1e-9), 10, None).clip(max=self.k).astype(int)

    def most_kept(self, usable: int) -> int:
        return min(usable, int(self.k_among(np.array(usable))))

    def describe(self) -> str:
        share = f" (or {self.max_share:.0%} of those filtered if that is fewer, but at least 10)" * (self.max_share < 1)
        root = "" if self.steep else "the square root of "
        taper = f", each weighted by {root}its margin over the best one left out" if self.tapers() else ""
        return (
            f"the top {self.k}{share} by "
            f"|mean difference| / (pooled SD + {self.moderation:g} x the mean pooled SD){taper}"
        )


@dataclass(frozen=True)
class FTest(Selection):
    """The one-way F test, which for two outcomes is the square of Student's t."""

    name = "f_test"
    k: int = field(default=50, metadata={"ge": 1})

    def select(self, screen: Screen) -> Selected:
        return top_by_t(screen, np.array([self.k]), moderation=0, taper=False)

    def describe(self) -> str:
        return f"the top {self.k} by the one-way F test"


def top_by_t(screen: Screen, k: Ints, moderation: float, taper: bool, steep: bool = False) -> Selected:
    """Each fit's k largest moderated t (Tusher et al. 2001)."""
    columns = largest_t(screen, moderation, k.max() + 1)
    contrast, sd = at_columns(screen.contrast, columns), at_columns(screen.sd, columns)
    denominator = moderated_sd(sd, screen.mean_sd, moderation)
    t = np.abs(contrast) / denominator
    kept = (np.arange(columns.shape[1]) < k[:, None]) & (sd > 0)
    best_left_out = np.where(kept, 0, t).max(axis=1, keepdims=True)
    noise = kept * total_variance(contrast, sd, screen.stack.rows.shape[1]) / denominator**2
    margin = kept * (np.abs(t - best_left_out) + 1e-9)  # 1e-9 keeps a feature that ties
    if taper and steep:  # a feature counts for weight^2 t in a centroid's score
        weight = margin
        real_share = evidence(t, noise, margin**2 * t, margin**2 + 2 * margin * t)
    else:
        weight = np.sqrt(margin) if taper else kept
        real_share = evidence(t, noise, kept * (t - best_left_out), 1)
    return Selected(columns[:, : k.max()], weight[:, : k.max()].astype(float), real_share)


def moderated_sd(sd: Floats, mean_sd: Floats, moderation: float) -> Floats:
    """Infinite for a feature that is not usable, so that its t is 0."""
    return np.where(sd > 0, sd + moderation * mean_sd[:, None], np.inf)


@fast_path(ranking.largest_t)
def largest_t(screen: Screen, moderation: float, count: int) -> Ints:
    t = np.abs(screen.contrast) / moderated_sd(screen.sd, screen.mean_sd, moderation)
    return largest(np.where(screen.sd > 0, t, -1), count)  # the unusable last
