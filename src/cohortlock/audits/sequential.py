"""A permutation test that leaves out the fits that cannot change its answer. Two stops, both exactly valid.

Within a permutation. After r of the R repeats, the score so far plus a slack is about the most that it could become:

    slack = SLACK x the AUROC's standard error x sqrt(1 / r - 1 / R)

The statistic is the least of these over the stages, and so nearly always the final score itself. The real labels get
the same statistic. Once a permutation's is below theirs it can only fall, and its other repeats are not needed.

Between permutations (Besag and Clifford 1991). Once so many have reached the real statistic that p must exceed the
level, the test ends.
"""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np

from cohortlock.audits.permutation import LEVEL, Areas, PermutationResult, Procedure, Task, p_value_of, reaches
from cohortlock.audits.workers import Workers
from cohortlock.core.data import Floats, Ints
from cohortlock.core.metrics.score_intervals import model_variance
from cohortlock.progress import progress

SLACK = 1.5  # one repeat's score has an SD of about 0.7 standard errors
FEWEST_REACHING = 20  # before the test ends; then p is known to about a fifth of itself
SUBJECTS_PER_TASK = 3000  # summed over its permutations
SHARE_OF_FITS = 0.25  # about what is left


class Staged(NamedTuple):
    """For each label vector."""

    scores: Floats  # over the repeats that were run
    statistics: Floats  # exact if they reach the bar


def staged_scores(procedure: Procedure, labels: Ints, dealt: Ints, bar: float) -> Staged:
    """For L label vectors, each with its own R x n deals."""
    all_repeats = dealt.shape[1]
    standard_error = np.sqrt(model_variance(0.5, labels[0]))
    sums = np.zeros((2, len(procedure.candidates), len(labels)))
    scores = np.zeros(len(labels))
    statistics = np.full(len(labels), np.inf)
    going = np.arange(len(labels))
    done = 0
    for repeats in _stages(all_repeats):
        sums[:, :, going] += np.multiply(procedure.areas(labels[going], dealt[going, done:repeats]), repeats - done)
        done = repeats
        so_far = Areas(*sums[:, :, going] / repeats)
        scores[going] = procedure.of_the_chosen(so_far, labels[0])
        slack = SLACK * standard_error * np.sqrt(1 / repeats - 1 / all_repeats)
        at_most = _hopeful(procedure, so_far, slack, labels[0]) + slack if slack else scores[going]
        statistics[going] = np.minimum(statistics[going], at_most)
        going = going[reaches(statistics[going], bar)]
        if not going.size:
            break
    return Staged(scores, statistics)


def _stages(repeats: int) -> list[int]:
    """1, 2, 3, 5 and 10, for ten."""
    growing = (ceil(1.65**step) for step in range(repeats))
    return [*dict.fromkeys(stage for stage in growing if stage <= repeats / 2), repeats]


def _hopeful(procedure: Procedure, areas: Areas, slack: float, labels: Ints) -> Floats:
    """The primary's score; or that of a challenger that may yet be chosen, if that is more."""
    is_challenger = np.arange(len(areas.contrast))[:, None] > 0
    with_head_start = areas._replace(for_choice=np.minimum(areas.for_choice + slack * is_challenger, 1))
    return np.asarray(np.maximum(areas.contrast[0], procedure.of_the_chosen(with_head_start, labels)))


@dataclass(frozen=True, eq=False)
class _Race:
    procedure: Procedure
    bar: float  # the real labels' statistic

    def run(self, task: Task) -> Staged:
        return staged_scores(self.procedure, task.labels, self.procedure.null_folds(task), self.bar)


def sequential_test(
    procedure: Procedure, labels: Ints, count: int, workers: Workers, title: str | None = None
) -> PermutationResult:
    """With at most `count` permutations."""
    procedure.folds.require_enough(labels)
    started = time.perf_counter()
    [score], [bar] = staged_scores(procedure, labels[None], procedure.folds.deal(labels)[None], -np.inf)
    workload = procedure.workload(SHARE_OF_FITS * count * (time.perf_counter() - started))
    tasks = list(_growing_tasks(procedure.null_labels(labels, count)))
    enough = max(FEWEST_REACHING, int(LEVEL * (count + 1)))
    null_scores: list[float] = []
    reached: list[bool] = []
    results = workers.map(_Race.run, _Race(procedure, bar), tasks, workload)
    with progress(title, count) as advance, closing(results):
        for scores, statistics in results:
            null_scores.extend(scores)
            reached.extend(reaches(statistics, bar))
            advance(len(scores))
            if sum(reached) >= enough:
                break
    used = np.searchsorted(np.cumsum(reached), enough) + 1  # so that the tasks' sizes decide nothing
    return PermutationResult(float(score), np.array(null_scores[:used]), p_value_of(np.array(reached[:used])))


def _growing_tasks(null: Ints) -> Iterator[Task]:
    """Small ones first, since the test may end soon; and last, so that the workers finish together."""
    largest = ceil(SUBJECTS_PER_TASK / null.shape[1])
    first = 0
    while first < len(null):
        size = int(np.clip(min(first, len(null) - first) // 2, ceil(largest / 3), largest))
        yield Task(first, null[first : first + size])
        first += size
