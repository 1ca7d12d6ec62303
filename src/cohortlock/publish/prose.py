"""The sentences that result.md and the report share: methods, limitations and the declaration."""

from collections.abc import Sequence
from dataclasses import dataclass

from cohortlock.caveats import Caveat, in_doubt
from cohortlock.core.choice import margin_text
from cohortlock.core.folds import Folds
from cohortlock.core.pooling import Pooling
from cohortlock.core.recipe import Recipe
from cohortlock.core.views import A, C
from cohortlock.publish.tuned_on import TUNED_ON
from cohortlock.readers.study import Study
from cohortlock.seal.record import Record

POOLING = {
    "balanced_folds": "A sample's out-of-fold probability is from the first repeat, with each training set cut to the "
    "same numbers of each outcome by leaving out its last subject, by id, where it has one more",
    "mean_of_repeats": "A sample's out-of-fold probability is its mean over repeats",
}
UNMEASURED = (
    "Ancestry, calibration within groups and the effects of sample handling are not analysed, nor is any outcome but "
    "the one named."
)


@dataclass(frozen=True)
class Design:
    """All that decides the predictions, apart from the data."""

    recipe: Recipe
    folds: Folds
    pooling: Pooling = "balanced_folds"


def title(study: Study, record: Record) -> str:
    return ", in ".join(filter(None, [study.title or study.name, record.cohort]))


def marks(study: Study, record: Record) -> list[str]:
    """What heads every output of such a result. Each starts with a few words in capitals, and a colon."""
    applies = {
        "SIMULATED DATA: no figure here is a finding about real patients.": study.simulated,
        "UNPINNED INPUTS: these are not the pinned files, so this is no result on that study.": record.unpinned,
        "POST HOC: the external samples had been used before, so this is not a validation.": record.post_hoc,
        "CHECK OVERRULED: the external cohort failed its check, and was scored anyway.": bool(record.accepted),
    }
    return [mark for mark, needed in applies.items() if needed]


def qualification(caveats: Sequence[Caveat]) -> str:
    """To follow a verdict."""
    if any(caveat.level == "accepted" for caveat in caveats):
        return " That may be an artefact of the accepted findings below."
    return " Read that with the warnings below." if in_doubt(caveats) else ""


def methods(study: Study, design: Design, record: Record) -> dict[str, str]:
    recipe = design.recipe
    folds = design.folds
    covariates = ", ".join(covariate.name for covariate in study.clinical) or "no covariates"
    views = recipe.views.describe(recipe)
    by_site = " and site" * bool(folds.site_numbers())
    return {
        "Outcome": f"{study.outcome.column}: {study.outcome.positive} is 1 and {study.outcome.negative} is 0",
        "Model A": f"{views[A]}, on {covariates}. A missing value takes the training median or most frequent category; "
        "each covariate is scaled to the same variance",
        "Normalisation and transformation": recipe.normalisation.describe(),
        "Filtering": recipe.filter.describe(study.omics.scale),
        "Feature selection": recipe.selection.describe(),
        "Scaling": recipe.scaling.describe(),
        "Classifier and hyperparameters (model B)": recipe.classifier.describe(),
        "Model C": views[C],
        "Evidence": "the share of the inputs' separation between outcomes that chance does not explain (Stein's "
        "estimate, from training rows). Nothing is tuned",
        "Internal cross-validation": f"{folds.n_splits} stratified folds, repeated {folds.n_repeats} times and shared "
        f"by A, B and C. Samples are sorted by id, shuffled within outcome{by_site} by NumPy's default generator "
        f"with seed {folds.seed}, and dealt in turn. Every step above is fitted on the training folds only. "
        + POOLING[design.pooling],
        "External scoring": "each model is fitted once on the whole development cohort, and scores each external "
        "sample alone. Probabilities are kept within 0.000001 to 0.999999 and rounded to 8 decimals",
        "Choice of recipe": _choice(record).removesuffix("."),
        "Default settings": f"fixed beforehand on {', '.join(TUNED_ON.values())}, so a result on one of those "
        "flatters them",
    }


def _choice(record: Record) -> str:
    sentences = [f"Recipes tried on the development cohort, manual runs included: {record.recipes_tried}."]
    if record.by_hand:
        sentences.append("This one was named by the analyst.")
    elif len(record.candidates) == 1 or record.margin is None:
        sentences.append("This one was fixed as the primary recipe.")
    else:
        sentences.append(
            f"It was chosen among {len(record.candidates)} ({'; '.join(record.candidates)}): the first stands unless "
            f"another beats its mean fold AUROC for C by {margin_text(record.margin)}."
        )
        if not record.primary_first:
            sentences.append("The analyst named them all; none was the protocol's primary recipe.")
    if record.recipes_tried > 1:
        sentences.append(
            "Recipes were compared on the samples and folds behind the internal AUROC, which may flatter it."
        )
    return " ".join(sentences)


def sample_size(development: object, external: object | None) -> str:
    sizes = f"{development} development and {external} external" if external else f"{development} development"
    return f"The sample size is small for the number of features ({sizes} subjects), so estimates are imprecise."


def other_limitations(study: Study, record: Record, *, external: bool) -> list[str]:
    single = "There is a single external cohort; nothing is claimed about any other."
    if record.other_looks or len(study.external_names) > 1:
        single = "This is one of several external cohorts of the study; it speaks for no other."
    return [
        single if external else "There is no external validation here.",
        *(study.limitations or (UNMEASURED,)),
        "This is a retrospective comparison of models, not evidence for clinical use.",
    ]


def declaration(study: Study, record: Record) -> str:
    cohort = study.cohort_called(record.cohort) or "external"
    if record.post_hoc:
        swapped = " They had served as development samples." if record.developed_on_before else ""
        return (
            f"This analysis is post hoc. Earlier looks at {cohort} samples for this outcome: {record.earlier_looks}."
            f"{swapped} What was seen may have shaped this model, so the cohort cannot be declared untouched."
        )
    evaluation = f"the final evaluation that produces the {study.splits[1]} prediction rows"
    if record.exported:
        sentences = [
            f"The lock was made elsewhere, and nothing in it was fitted or changed here. No label was read before "
            f"{evaluation}."
        ]
    elif record.predicted_before and not record.checks_with_other_locks:
        sentences = [
            f"No {cohort} sample was used to fit or choose the model, and no {cohort} label was read before "
            f"{evaluation}. But `predict` had already scored some of them with this same lock."
        ]
    elif record.checks_with_other_locks:
        sentences = [
            f"No {cohort} sample was used to fit any model, preprocessing step or feature selection, and no {cohort} "
            f"label was read before {evaluation}. But this lock follows a check of the {cohort} measurements against "
            f"another lock (checks: {record.checks_with_other_locks}), which may have shaped decisions."
        ]
    else:
        sentences = [
            f"No {cohort} sample was used in any model development, preprocessing, feature selection, tuning or "
            f"hyperparameter decision. {cohort} data entered the analysis only in {evaluation}."
        ]
        if record.checks:
            sentences.append("Their measurements, without labels, were also checked after the lock was made.")
    if record.narrowed:
        sentences.append("The external feature names, without any value, fixed which features development could use.")
    if record.sealed:
        sentences.append("The ledger holds no earlier look at these samples for this outcome.")
    else:
        sentences.append("These data are simulated, so no ledger counts the looks at them.")
    if record.other_outcomes:
        sentences.append(f"Earlier looks for other outcomes: {record.other_outcomes}.")
    return " ".join(sentences)
