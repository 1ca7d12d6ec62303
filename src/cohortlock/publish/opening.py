"""The report's first screen, in words that need no statistics."""

from typing import NamedTuple

from cohortlock.core.metrics.precision import POWER_80
from cohortlock.core.metrics.score_intervals import Estimate
from cohortlock.core.verdict import direction
from cohortlock.core.views import A, C
from cohortlock.publish.results import Results
from cohortlock.readers.study import Study

BARE = ("yes", "no", "true", "false", "none", "y", "n")
MEASURED = {"counts": "genes", "tpm": "genes", "intensity": "features", "continuous": "features"}


class Opening(NamedTuple):
    question: str
    answer: str
    tone: str  # yes, no or unclear
    facts: dict[str, str]


def opening_of(results: Results) -> Opening:
    outcome = results.study.outcome
    question = (
        f"Does omics predict {outcome.column} ({outcome.positive} against {outcome.negative}) better than the "
        "clinical data alone?"
    )
    facts = {
        "What the models knew": _knowledge(results),
        "By how much": _size(results),
        "How sure": _certainty(results),
    }
    return Opening(question, *_answer(results), facts)


def outcome_name(study: Study, label: int) -> str:
    """For a sentence. Values such as yes and no mean nothing without their column."""
    outcome = study.outcome
    values = (outcome.negative, outcome.positive)
    bare = any(value.isdigit() or value.lower() in BARE for value in values)
    return f"{outcome.column} = {values[label]}" if bare else values[label]


def _answer(results: Results) -> tuple[str, str]:
    doubts = " But see the reasons for doubt." * any(caveat.level != "note" for caveat in results.caveats)
    if results.external is None:
        if results.audit is None:
            return "There is no answer yet: omics has not been put to the test.", "unclear"
        if results.audit.omics_adds:
            return f"So far omics seems to help, but it has not been tested on new subjects.{doubts}", "unclear"
        return "So far there is no clear sign that omics helps. It has not been tested on new subjects.", "unclear"
    comparison = results.comparisons["external"]
    if direction(comparison) < 0:
        return f"No. Adding omics made the predictions worse.{doubts}", "no"
    if direction(comparison) == 0:
        return "This study does not show that omics helps, nor rule it out.", "unclear"
    if comparison.area.low <= 0.5:
        return "Unclear. Omics beat the clinical data, but is not shown to beat a coin toss.", "unclear"
    if results.record.post_hoc or results.record.accepted:
        return f"Omics did better here, but this is no fair test.{doubts}", "unclear"
    return f"Yes. Omics improved the predictions in new subjects.{doubts}", "yes"


def _knowledge(results: Results) -> str:
    names = [covariate.name for covariate in results.study.clinical]
    clinical = f"knew only {', '.join(names)}" if names else "knew nothing, since the study names no clinical data"
    omics = f"{results.synopsis.features:,} {MEASURED[results.study.omics.scale]}"
    return f"The clinical model (A) {clinical}. The omics model (B) had {omics} to choose from. Model C had both."


def _areas(results: Results) -> tuple[float, float, Estimate]:
    """C's, A's, and the gain: external, or else within folds."""
    if results.external:
        comparison = results.comparisons["external"]
        return comparison.area.value, comparison.area.value - comparison.gain.value, comparison.gain
    assert results.internal
    areas = results.internal.fold_auroc
    return areas[C].value, areas[A].value, results.internal.fold_gain()


def _size(results: Results) -> str:
    with_omics, without, _ = _areas(results)
    positive, negative = (outcome_name(results.study, label) for label in (1, 0))
    return (
        f"Given one subject with {positive} and one with {negative}, C ranked them rightly {with_omics:.0%} of the "
        f"time, and A {without:.0%}. A coin gets 50%. This share is the AUROC: the area under the ROC curve."
    )


def _certainty(results: Results) -> str:
    _, _, gain = _areas(results)
    value, low, high = (f"{round(100 * each):+d}" for each in gain)
    plausible = f"The change is {value} points, and could truly be from {low} to {high} (95% interval)."
    if results.external is None:
        tested = "in cross-validation, where each is scored by a model of the others"
        return f"{plausible} That is approximate: it comes from {results.synopsis.subjects} subjects {tested}."
    comparison = results.comparisons["external"]
    subjects = len(results.external.predictions.ids)
    basis = f"It comes from {subjects} other subjects than the {results.synopsis.subjects} who trained the models."
    if direction(comparison) or not comparison.delong:
        return f"{plausible} {basis}"
    reach = round(100 * POWER_80 * comparison.standard_error)
    return f"{plausible} {basis} So few can easily miss a true gain of under {reach} points."
