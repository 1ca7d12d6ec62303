"""Folds and AUROCs for a cohort from several sites. Only subjects of one site are ever compared."""

from dataclasses import dataclass
from math import prod

import numpy as np
import pandas as pd

from cohortlock.core.data import Floats, Ints
from cohortlock.core.folds import Folds

Sites = tuple[int, ...]  # each subject's, numbered from 0; none at all if there is only one


@dataclass(frozen=True)
class SiteFolds(Folds):
    sites: Sites = ()

    def deal(self, labels: Ints, rng: np.random.Generator | None = None) -> Ints:
        """R x n fold numbers: each outcome of each site is shuffled, then all are dealt in turn."""
        rng = rng or np.random.default_rng(self.seed)
        shuffle = rng.random((self.n_repeats, len(labels)))
        site_order = np.argsort(rng.random((self.n_repeats, max(self.sites) + 1)), axis=1)
        pack = labels * site_order.shape[1] + site_order[:, self.sites] + shuffle
        return np.argsort(np.argsort(pack, axis=1), axis=1) % self.n_splits

    def site_numbers(self) -> Sites:
        return self.sites


def numbered_sites(names: pd.Series) -> Sites:
    """In order of first appearance, so that spelling changes nothing."""
    numbers, distinct = pd.factorize(names)
    return tuple(numbers.tolist()) if len(distinct) > 1 else ()


def for_sites(folds: Folds, sites: Sites) -> Folds:
    settings = (folds.n_splits, folds.n_repeats, folds.seed)
    return SiteFolds(*settings, sites) if sites else Folds(*settings)


def within_site_aurocs(probability: Floats, labels: Ints, dealt: Ints, sites: Sites) -> Floats:
    """R x folds, over the pairs that share a fold and a site. A fold without one takes its repeat's AUROC."""
    shape = (len(dealt), dealt.max() + 1, max(sites) + 1)
    cell = np.ravel_multi_index((np.arange(len(dealt))[:, None], dealt, np.array(sites)), shape).ravel()
    positive = np.broadcast_to(labels, dealt.shape).ravel()
    ranks = pd.Series(probability.ravel()).groupby(cell).rank().to_numpy()
    sums = [np.bincount(cell, each, prod(shape)).reshape(shape) for each in (positive, 1 - positive, ranks * positive)]
    positives, negatives, positives_ranks = sums
    pairs = (positives * negatives).sum(axis=2)
    lead = (positives_ranks - positives * (positives + 1) / 2).sum(axis=2) - pairs / 2  # wins beyond half
    in_repeat = lead.sum(axis=1, keepdims=True) / np.maximum(pairs.sum(axis=1, keepdims=True), 1)
    return np.asarray(0.5 + np.where(pairs > 0, lead / np.maximum(pairs, 1), in_repeat))


def outcomes_by_site(labels: Ints, sites: Sites) -> tuple[Floats, Floats]:
    """The numbers of positives and of negatives."""
    return np.bincount(sites, labels).astype(float), np.bincount(sites, 1 - labels).astype(float)


def variance_inflation(labels: Ints, sites: Sites) -> float:
    """Of an AUROC within sites, whose precision is about proportional to the sum of their n1 n0 / n."""
    if not sites:
        return 1.0
    positives, negatives = outcomes_by_site(labels, sites)
    within = (positives * negatives / (positives + negatives)).sum()
    return float(labels.var() * len(labels) / max(within, 1e-9))
