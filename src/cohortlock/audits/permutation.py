"""Permutation tests that repeat everything: the folds, every fitted step, and the choice among candidates."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np

from cohortlock.audits.nulls import labels_given_covariates, shuffled_labels
from cohortlock.audits.twins import with_twins
from cohortlock.audits.workers import Workers, Workload
from cohortlock.core.choice import Margin, choose
from cohortlock.core.data import Bools, Floats, Ints
from cohortlock.core.folds import Folds
from cohortlock.core.pooling import fold_aurocs
from cohortlock.core.recipe import Recipe
from cohortlock.core.stacks import Stacker
from cohortlock.core.views import Contrast
from cohortlock.progress import progress

LEVEL = 0.05
FITS_PER_TASK = 500
FEWEST_TASKS = 8


@dataclass(frozen=True, eq=False)
class PermutationResult:
    score: float
    null_scores: Floats
    p_value: float


def reaches(null: Floats, observed: float) -> Bools:
    return null >= observed - 1e-10


def p_value_of(reached: Bools) -> float:
    """(k + 1) / (n + 1), where k of n permutations reach the observed statistic."""
    return (int(reached.sum()) + 1) / (len(reached) + 1)


class Task(NamedTuple):
    first: int  # the number of its first permutation
    labels: Ints


class Areas(NamedTuple):
    """Mean fold AUROCs, as candidates x label vectors."""

    for_choice: Floats  # of the contrast's own view
    contrast: Floats  # the same, less its baseline's


@dataclass(frozen=True, eq=False)
class Procedure:
    """What is put to the test: cross-validate the candidates, choose one, and take a contrast of mean fold AUROCs."""

    recipes: Sequence[Recipe]
    stacker: Stacker
    folds: Folds
    contrast: Contrast
    margin: Margin = None

    @property
    def candidates(self) -> Sequence[Recipe]:
        recipes = self.recipes[:1] if self.margin is None else self.recipes
        return [with_twins(recipe) for recipe in recipes]

    def areas(self, labels: Ints, dealt: Ints) -> Areas:
        """For L label vectors, each with its own R x n deals."""
        vectors, repeats, subjects = dealt.shape
        labels = np.repeat(labels, repeats, axis=0)
        dealt = dealt.reshape(-1, subjects)
        views = self.contrast.views
        predicted = self.stacker.cross_predict(self.candidates, labels, dealt, views)
        probability = np.concatenate([own[view] for view in views for own in predicted])
        copies = (len(views) * len(predicted), 1)
        in_folds = fold_aurocs(probability, np.tile(labels, copies), np.tile(dealt, copies), self.folds)
        by_view = dict(zip(views, in_folds.reshape(len(views), len(predicted), vectors, -1).mean(axis=3), strict=True))
        own = by_view[self.contrast.view]
        return Areas(own, own - by_view[self.contrast.baseline] if self.contrast.baseline else own)

    def of_the_chosen(self, areas: Areas, labels: Ints) -> Floats:
        winners = choose(areas.for_choice, self.margin, labels)
        return areas.contrast[winners, np.arange(len(winners))]

    def scores(self, labels: Ints, dealt: Ints) -> Floats:
        """One for each label vector."""
        return self.of_the_chosen(self.areas(labels, dealt), labels[0])

    def null_labels(self, labels: Ints, count: int) -> Ints:
        sites = self.folds.site_numbers()
        if self.contrast.baseline and self.stacker.data.covariates:
            return labels_given_covariates(self.stacker.data, labels, count, self.folds.seed, sites)
        return shuffled_labels(labels, count, self.folds.seed, sites)

    def null_folds(self, task: Task) -> Ints:
        """Stratified again, on each permutation's own labels."""
        numbers = range(task.first, task.first + len(task.labels))
        generators = (np.random.default_rng([self.folds.seed, 3, number]) for number in numbers)
        return np.array([self.folds.deal(labels, rng) for labels, rng in zip(task.labels, generators, strict=True)])

    def null_scores(self, task: Task) -> Floats:
        return self.scores(task.labels, self.null_folds(task))

    def workload(self, seconds: float) -> Workload:
        steps = [step for recipe in self.candidates for part in recipe.parts for step in (recipe.normalisation, *part)]
        return Workload(seconds, all(step.stacked for step in steps))

    def test(self, labels: Ints, count: int, workers: Workers, title: str | None = None) -> PermutationResult:
        """Every fit of every permutation. `title` names the test on the terminal; without it, nothing is printed."""
        self.folds.require_enough(labels)
        started = time.perf_counter()
        [observed] = self.scores(labels[None], self.folds.deal(labels)[None])
        workload = self.workload(count * (time.perf_counter() - started))
        null = self.null_labels(labels, count)
        size = ceil(min(FITS_PER_TASK / self.folds.fits, FITS_PER_TASK / len(labels), count / FEWEST_TASKS))
        tasks = [Task(first, null[first : first + size]) for first in range(0, count, size)]
        found: list[float] = []
        with progress(title, count) as advance:
            for scores in workers.map(Procedure.null_scores, self, tasks, workload):
                found.extend(scores)
                advance(len(scores))
        null_scores = np.array(found)
        return PermutationResult(float(observed), null_scores, p_value_of(reaches(null_scores, observed)))
