"""Comparators on the development folds, and on an external cohort."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cohortlock.caveats import Caveat
from cohortlock.core.comparators import Comparator, Score, calibrated_score, held_out_scores
from cohortlock.core.data import Floats, Ints
from cohortlock.core.folds import balanced_training
from cohortlock.core.metrics.discrimination import auroc
from cohortlock.core.views import View
from cohortlock.errors import listed
from cohortlock.readers.cohort import Cohort, Unlabelled
from cohortlock.readers.comparators import gaps_in, score_values
from cohortlock.readers.study import Study


@dataclass(frozen=True, eq=False)
class Developed:
    """The comparators in development."""

    fitted: list[Comparator]  # on every subject
    repeats: dict[View, Floats]  # R x n, out of fold
    rows: dict[View, Floats]  # one for each subject, as for A, B and C

    def caveats(self, labels: Ints) -> list[Caveat]:
        found = []
        for comparator in self.fitted:
            score = comparator.score
            if score.is_signature and auroc(labels, self.repeats[score.view]).mean() < 0.35:
                text = f"The signature {score.name!r} ranks development's subjects the wrong way round."
                found.append(
                    Caveat("warning", f"{text} `up` is for the positive outcome; and Ct falls as a gene rises.")
                )
            elif comparator.slope < 0:
                found.append(Caveat("note", f"For the comparator {score.name!r}, lower values predict the outcome."))
        return found


def develop_comparators(scores: Sequence[Score], study: Study, cohort: Cohort, dealt: Ints) -> Developed:
    labels = cohort.labels
    developed = Developed([], {}, {})
    for score in scores:
        values = score_values(score, cohort, study)
        developed.fitted.append(calibrated_score(score, values, labels))
        developed.repeats[score.view] = np.array([held_out_scores(score, values, labels, folds) for folds in dealt])
        balanced = balanced_training(labels, dealt[0])
        developed.rows[score.view] = held_out_scores(score, values, labels, dealt[0], balanced)
    return developed


def score_comparators(
    comparators: Sequence[Comparator], study: Study, cohort: Unlabelled
) -> tuple[dict[View, Floats], list[Caveat]]:
    """With remarks. One for which the cohort has no value is left out."""
    by_view = {}
    remarks: list[Caveat] = []
    for comparator in comparators:
        score = comparator.score
        values = score_values(score, cohort, study)
        if np.isnan(values).all():
            text = f"The comparator {score.name!r} was not scored: the external cohort lacks {listed(score.inputs)}."
            remarks.append(Caveat("warning", text))
            continue
        by_view[score.view] = comparator.predict(values)
        remarks += gaps_in(score, values, "external")
    if later := sorted(study.comparators.keys() - {comparator.score.name for comparator in comparators}):
        remarks.append(Caveat("note", f"The comparators {listed(later)} are not in the lock, and were not scored."))
    return by_view, remarks
