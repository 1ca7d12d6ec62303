"""Small simulated studies for measuring how often the audits reject. Tests and benchmarks share them."""

import numpy as np

from cohortlock.audits.permutation import Procedure
from cohortlock.audits.sequential import sequential_test
from cohortlock.audits.workers import Workers
from cohortlock.core.data import Measurements
from cohortlock.core.folds import Folds
from cohortlock.core.registry import build_recipe
from cohortlock.core.sites import for_sites
from cohortlock.core.stacks import Stacker
from cohortlock.core.views import A, C, Contrast

SUBJECTS, FEATURES, PERMUTATIONS = 34, 100, 39
CHANCE = Contrast(C)
ADDED_VALUE = Contrast(C, A)
SELECTIONS = ["moderated_t", {"name": "f_test", "k": 5}, {"name": "top_variance", "k": 30}]
RECIPES = [
    build_recipe({"normalisation": "none", "selection": s, "classifier": "ridge"}, "continuous") for s in SELECTIONS
]


def small_study(seed, continuous=0, informative=False, echo=False, signal=0.0):
    """With `echo`, a third of the features follow the covariates, and so the outcome, but add nothing to them."""
    rng, labels = np.random.default_rng(seed), np.zeros(1)
    while not 8 <= labels.mean() * SUBJECTS <= SUBJECTS - 8:
        z = rng.choice([-1.0, 1.0], (SUBJECTS, 2)) if not continuous else rng.normal(size=(SUBJECTS, continuous))
        risk = z.sum(axis=1) / np.sqrt(z.shape[1])
        labels = (rng.logistic(size=SUBJECTS) < 1.5 * risk * informative).astype(int)
    values = rng.normal(size=(SUBJECTS, FEATURES)) + 0.5 * rng.normal(size=(SUBJECTS, 1))
    values[:, : FEATURES // 3] += echo * risk[:, None]
    values[:, -10:] += signal * labels[:, None]
    clinical = {f"z{j}": column.copy() for j, column in enumerate(z.T)}
    return Measurements(values, [f"f{j:03}" for j in range(FEATURES)], "continuous", clinical), labels


def two_sites(seed, signal=0.0):
    """Of 30 subjects each, with prevalences of 80% and 20%. A third of the features and one covariate differ too."""
    rng, site = np.random.default_rng(seed), np.arange(60) % 2
    labels = (rng.random(60) < np.where(site, 0.8, 0.2)).astype(int)
    values = rng.normal(size=(60, FEATURES)) + 0.5 * rng.normal(size=(60, 1))
    values[:, : FEATURES // 3] += 2.0 * site[:, None]
    values[:, -10:] += signal * labels[:, None]
    clinical = {"age": rng.normal(size=60) + 0.5 * site, "sex": rng.choice([-1.0, 1.0], 60)}
    features = [f"f{j:03}" for j in range(FEATURES)]
    return Measurements(values, features, "continuous", clinical), labels, tuple(site.tolist())


def rejects(seed, added_value=False, choice=False, sites=None, stop_early=True, **study):
    data, labels, *site = two_sites(seed, **study) if sites else small_study(seed, **study)
    folds = Folds(5, 2, 10**6 + seed)  # the study's own seed would deal the folds from the numbers that drew its labels
    folds = for_sites(folds, *site) if sites == "declared" else folds
    procedure = Procedure(
        RECIPES, Stacker(data), folds, ADDED_VALUE if added_value else CHANCE, "auto" if choice else None
    )
    test = sequential_test if stop_early else Procedure.test
    return test(procedure, labels, PERMUTATIONS, Workers(1)).p_value <= 0.05


class Counting(Stacker):
    fits = 0

    def cross_predict(self, recipes, labels, dealt, *more):
        self.fits += len(dealt) * (dealt.max() + 1)
        return super().cross_predict(recipes, labels, dealt, *more)


def both_ways(seed, **study):
    """On 5 x 10 folds: whether the full test rejects, whether the early one does, and its share of the fits."""
    data, labels = small_study(seed, **study)
    full, early = (Procedure(RECIPES, Counting(data), Folds(5, 10, 10**6 + seed), CHANCE, "auto") for _ in range(2))
    p_values = full.test(labels, 199, Workers(1)).p_value, sequential_test(early, labels, 199, Workers(1)).p_value
    return *(p <= 0.05 for p in p_values), early.stacker.fits / full.stacker.fits
