"""Permutation tests that repeat everything: the folds, every fitted step, and the choice among candidates."""

import dataclasses
import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from cohortlock.model.batch import Data
from cohortlock.model.recipe import Recipe
from cohortlock.validation.choice import choose
from cohortlock.validation.cross_validation import cross_predict, fold_aurocs
from cohortlock.validation.folds import Folds
from cohortlock.validation.nulls import labels_given_covariates, shuffled_labels
from cohortlock.validation.workers import Workers

FITS_PER_TASK = 500
LONG = 10  # seconds


@dataclass(frozen=True, eq=False)
class PermutationResult:
    score: float
    null_scores: np.ndarray

    @property
    def p_value(self) -> float:
        """(k + 1) / (n + 1), where k of n null scores are at least the observed one."""
        return float(((self.null_scores >= self.score - 1e-10).sum() + 1) / (len(self.null_scores) + 1))


@dataclass(frozen=True, eq=False)
class Procedure:
    """What is put to the test: cross-validate the candidates, choose one, report its mean fold AUROC."""

    recipes: Sequence[Recipe]
    data: Data
    folds: Folds
    margin: float | None = None
    added_value: bool = False  # report C minus A instead of C
    view: str = "C"

    def scores(self, labels: np.ndarray, dealt: np.ndarray) -> np.ndarray:
        """One score for each of L label vectors, given its own repeats x n deals."""
        each, dealt = np.repeat(labels, dealt.shape[1], axis=0), dealt.reshape(-1, labels.shape[1])
        recipes, views = self.recipes[: 1 if self.margin is None else None], self.view + "A" * self.added_value
        areas = fold_aurocs(cross_predict(recipes, self.data, each, dealt, views), each, dealt)
        means = areas.reshape(len(recipes), len(views), len(labels), -1).mean(-1)
        chosen = means[choose(means[:, 0], self.margin), :, np.arange(len(labels))]
        return chosen[:, 0] - chosen[:, 1] if self.added_value else chosen[:, 0]

    def null_labels(self, labels: np.ndarray, count: int) -> np.ndarray:
        if self.added_value and self.data.clinical:
            return labels_given_covariates(self.data, labels, count, self.folds.seed)
        return shuffled_labels(labels, count, self.folds.seed)

    def null_folds(self, labels: np.ndarray, number: int) -> np.ndarray:
        """Folds stratified again, on this permutation's own labels."""
        return self.folds.deal(labels, np.random.default_rng([self.folds.seed, 3, number]))

    def test(self, labels: np.ndarray, count: int, workers: Workers, progress: str | None = None) -> PermutationResult:
        """`progress` names the test on the terminal; without it, nothing is printed."""
        observed = float(self.scores(labels[None], self.folds.deal(labels)[None])[0])
        null = self.null_labels(labels, count)
        size = math.ceil(
            min(FITS_PER_TASK / (self.folds.n_splits * self.folds.n_repeats), count / 8, 500 / len(labels))
        )
        tasks = [(start, null[start : start + size]) for start in range(0, count, size)]

        def announce(seconds: float) -> None:
            if progress and seconds > LONG:
                about = f"{seconds:.0f} seconds" if seconds < 120 else f"{seconds / 60:.0f} minutes"
                tqdm.write(f"{progress}: {count} permutations will take about {about}.", sys.stderr)

        steps = [
            step for recipe in self.recipes for _, learner in recipe.parts for step in (recipe.normalisation, learner)
        ]
        found, workers = [], dataclasses.replace(workers, threads=all(step.batched for step in steps))
        with tqdm(total=count, desc=progress, leave=False, disable=None if progress else True) as bar:
            for scores in workers.map(_null_scores, self, tasks, announce):
                found.append(scores)
                bar.update(len(scores))
        return PermutationResult(observed, np.concatenate(found))


def _null_scores(procedure: Procedure, task: tuple[int, np.ndarray]) -> np.ndarray:
    start, labels = task
    return procedure.scores(labels, np.array([procedure.null_folds(y, start + i) for i, y in enumerate(labels)]))
