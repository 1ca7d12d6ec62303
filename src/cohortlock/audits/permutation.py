"""Permutation tests that repeat everything: the folds, every fitted step, and the choice among candidates."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from cohortlock.audits.nulls import labels_given_covariates, shuffled_labels
from cohortlock.audits.workers import Workers
from cohortlock.core.choice import Margin, choose
from cohortlock.core.data import Floats, Ints
from cohortlock.core.folds import Folds
from cohortlock.core.pooling import fold_aurocs
from cohortlock.core.recipe import Recipe
from cohortlock.core.stacks import Stacker
from cohortlock.core.views import Contrast

FITS_PER_TASK = 500
FEWEST_TASKS = 8
LONG = 10  # seconds


@dataclass(frozen=True, eq=False)
class PermutationResult:
    score: float
    null_scores: Floats

    @property
    def p_value(self) -> float:
        """(k + 1) / (n + 1), where k of n null scores are at least the observed one."""
        as_large = int((self.null_scores >= self.score - 1e-10).sum())
        return (as_large + 1) / (len(self.null_scores) + 1)


class Task(NamedTuple):
    first: int  # the number of its first permutation
    labels: Ints


@dataclass(frozen=True, eq=False)
class Procedure:
    """What is put to the test: cross-validate the candidates, choose one, and take a contrast of mean fold AUROCs."""

    recipes: Sequence[Recipe]
    stacker: Stacker
    folds: Folds
    contrast: Contrast
    margin: Margin = None

    def scores(self, labels: Ints, dealt: Ints) -> Floats:
        """One score for each of L label vectors, given its own R x n deals."""
        vectors, repeats, subjects = dealt.shape
        labels = np.repeat(labels, repeats, axis=0)
        dealt = dealt.reshape(-1, subjects)
        recipes = self.recipes[:1] if self.margin is None else self.recipes
        predicted = self.stacker.cross_predict(recipes, labels, dealt, self.contrast.views)

        def mean_aurocs(probability: Floats) -> Floats:
            return np.asarray(fold_aurocs(probability, labels, dealt, self.folds).reshape(vectors, -1).mean(axis=1))

        areas = np.array([mean_aurocs(own[self.contrast.view]) for own in predicted])  # candidates x L
        winners = (choose(areas, self.margin, labels[0]), np.arange(vectors))
        if self.contrast.baseline is None:
            return areas[winners]
        baselines = np.array([mean_aurocs(own[self.contrast.baseline]) for own in predicted])
        return areas[winners] - baselines[winners]

    def null_labels(self, labels: Ints, count: int) -> Ints:
        sites = self.folds.site_numbers()
        if self.contrast.baseline and self.stacker.data.covariates:
            return labels_given_covariates(self.stacker.data, labels, count, self.folds.seed, sites)
        return shuffled_labels(labels, count, self.folds.seed, sites)

    def null_folds(self, labels: Ints, number: int) -> Ints:
        """Folds stratified again, on this permutation's own labels."""
        return self.folds.deal(labels, np.random.default_rng([self.folds.seed, 3, number]))

    def null_scores(self, task: Task) -> Floats:
        dealt = [self.null_folds(labels, number) for number, labels in enumerate(task.labels, task.first)]
        return self.scores(task.labels, np.array(dealt))

    def test(self, labels: Ints, count: int, workers: Workers, progress: str | None = None) -> PermutationResult:
        """`progress` names the test on the terminal; without it, nothing is printed."""
        self.folds.require_enough(labels)
        [observed] = self.scores(labels[None], self.folds.deal(labels)[None])
        null = self.null_labels(labels, count)
        fits_each = self.folds.n_splits * self.folds.n_repeats
        size = ceil(min(FITS_PER_TASK / fits_each, FITS_PER_TASK / len(labels), count / FEWEST_TASKS))
        tasks = [Task(first, null[first : first + size]) for first in range(0, count, size)]

        def announce(seconds: float) -> None:
            if progress and seconds > LONG:
                about = f"{seconds:.0f} seconds" if seconds < 120 else f"{seconds / 60:.0f} minutes"
                tqdm.write(f"{progress}: {count} permutations will take about {about}.", sys.stderr)

        stacked = all(
            recipe.normalisation.stacked and classifier.stacked
            for recipe in self.recipes
            for _, classifier in recipe.parts
        )
        null_scores = []
        with tqdm(total=count, desc=progress, leave=False, disable=None if progress else True) as bar:
            for scores in replace(workers, threads=stacked).map(Procedure.null_scores, self, tasks, announce):
                null_scores.append(scores)
                bar.update(len(scores))
        return PermutationResult(float(observed), np.concatenate(null_scores))
