"""result.md: every number from the prediction rows, every method from the recipe that ran."""

import html
import re
from dataclasses import dataclass

from cohortlock.data.study import Study
from cohortlock.metrics.contract import table_metrics, with_tokens
from cohortlock.metrics.discrimination import auroc, auroc_difference
from cohortlock.model.recipe import COMPARATOR, VIEWS, Recipe
from cohortlock.report.predictions import Split
from cohortlock.validation.folds import Folds

TABLE = {
    "auroc": "External AUROC",
    "calibration_slope": "External calibration slope",
    "calibration_intercept": "External calibration intercept",
    "sensitivity": "External sensitivity",
    "specificity": "External specificity",
    "ppv": "External PPV",
    "npv": "External NPV",
}
UNMEASURED = (
    "Ancestry, calibration error within groups, adherence, follow-up intensity and workflow effects are not "
    "analysed, nor is any outcome but the one named, such as toxicity or discontinuation."
)


@dataclass(frozen=True)
class Record:
    """What happened before the external cohort was scored. It cannot be recomputed, so it is frozen then."""

    candidates: tuple[str, ...]  # the recipes that the choice was made among, the primary first
    margin: float | None
    by_hand: bool
    recipes_tried: int
    bootstraps: int
    unpinned: bool
    sealed: bool = True
    earlier_looks: int = 0
    developed_on_before: bool = False
    other_outcomes: int = 0

    @property
    def post_hoc(self) -> bool:
        return bool(self.earlier_looks or self.developed_on_before)


def markdown_text(text: str) -> str:
    escaped = re.sub(r"[\\`*\[\]|#~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
    return html.escape(escaped, quote=False).replace("&gt;=", ">=")


def warnings_of(study: Study, record: Record) -> list[str]:
    found = {
        "SIMULATED DATA: no figure here is a finding about real patients.": study.simulated,
        "UNPINNED INPUTS: these are not the pinned files, so this is no result on that study.": record.unpinned,
        "POST HOC: the external samples had been used before, so this is not a validation.": record.post_hoc,
    }
    return [warning for warning, applies in found.items() if applies]


def verdict(difference: dict) -> str:
    """The answer in one sentence. A claim either way needs both intervals to exclude zero."""
    gain, edges = round(difference["difference"], 12), difference["delong"] + difference["bootstrap"]
    if min(edges) > 0:
        return "The combined model C improves on the clinical model A in the external cohort."
    if max(edges) < 0:
        return "The combined model C does not improve on the clinical model A in the external cohort: it is worse."
    if gain > 0:
        return "The result is inconclusive: C scores above A in the external cohort, but chance could explain the gap."
    return (
        "The combined model C does not improve on the clinical model A in the external cohort; "
        "whether the two truly differ is inconclusive."
    )


def methods(study: Study, recipe: Recipe, folds: Folds, record: Record) -> dict[str, str]:
    covariates = ", ".join(covariate.name for covariate in study.clinical) or "no covariates"
    added = recipe.views == "added"
    choice = f"Recipes tried on the development cohort, manual runs included: {record.recipes_tried}. "
    if record.by_hand:
        choice += "This one was named by the analyst."
    elif len(record.candidates) == 1 or record.margin is None:
        choice += "This one was fixed as the primary recipe."
    else:
        choice += (
            f"It was chosen among {len(record.candidates)} ({'; '.join(record.candidates)}): the first stands unless "
            f"another beats its mean fold AUROC for C by {record.margin:g}."
        )
    if record.recipes_tried > 1:
        choice += " Recipes were compared on the samples and folds behind the internal AUROC, which may flatter it."
    return {
        "Outcome": f"{study.outcome.column}: {study.outcome.positive} is 1 and {study.outcome.negative} is 0",
        "Model A": f"{(COMPARATOR if added else recipe.classifier).describe()}, on {covariates}. A missing value "
        "takes the training median or most frequent category; each covariate is scaled to the same variance",
        "Normalisation and transformation": recipe.normalisation.describe(),
        "Filtering": recipe.filter.describe(study.omics.scale),
        "Feature selection": recipe.selection.describe(),
        "Scaling": recipe.scaling.describe(),
        "Classifier and hyperparameters (model B)": recipe.classifier.describe(),
        "Model C": "A's log odds plus B's, less the log odds of the training prevalence"
        if added
        else "the same classifier, on the covariates and the selected features side by side",
        "Evidence": "the share of the inputs' separation between outcomes that chance does not explain (Stein's "
        "estimate, from training rows). It sets the penalty of each ridge model and link; nothing is tuned",
        "Internal cross-validation": f"{folds.n_splits} stratified folds, repeated {folds.n_repeats} times and shared "
        f"by A, B and C. Samples are sorted by id, shuffled within outcome by NumPy's default generator with seed "
        f"{folds.seed}, and dealt in turn. Every step above is fitted on the training folds only. A sample's "
        "out-of-fold probability is its mean over repeats",
        "External scoring": "each model is fitted once on the whole development cohort, and scores each external "
        "sample alone. Probabilities are kept within 0.000001 to 0.999999 and rounded to 8 decimals",
        "Choice of recipe": choice.removesuffix("."),
        "Default settings": "fixed beforehand on GSE107991, GSE107992, GSE135251, ATRPred and Gisby et al. 2021. A "
        "result on one of those cohorts is not independent of them",
    }


def limitations(study: Study, development: int, external: int | None) -> list[str]:
    size = f"{development} development" + (f" and {external} external" if external else "")
    return [
        f"The sample size is small for the number of features ({size} subjects), so estimates are imprecise.",
        "There is a single external cohort; nothing is claimed about any other."
        if external
        else "There is no external validation here.",
        *(study.limitations or (UNMEASURED,)),
        "This is a retrospective comparison of models, not evidence for clinical use.",
    ]


def declaration(study: Study, record: Record) -> str:
    cohort = study.cohorts.external if study.cohorts else "external"
    if record.post_hoc:
        swapped = " They had served as development samples." * record.developed_on_before
        return (
            f"This analysis is post hoc. Earlier looks at {cohort} samples for this outcome: {record.earlier_looks}."
            f"{swapped} What was seen may have shaped this model, so the cohort cannot be declared untouched."
        )
    if not record.sealed:
        kept = "These data are simulated, so no ledger counts the looks at them."
    else:
        others = f" Earlier looks for other outcomes: {record.other_outcomes}." * bool(record.other_outcomes)
        kept = f"The ledger holds no earlier look at these samples for this outcome.{others}"
    return (
        f"No {cohort} sample was used in any model development, preprocessing, feature selection, tuning or "
        f"hyperparameter decision. {cohort} data entered the analysis only in the final evaluation that produces the "
        f"{study.splits[1]} prediction rows. {kept}"
    )


def result_md(
    study: Study, recipe: Recipe, folds: Folds, record: Record, software: str, internal: Split, external: Split
) -> str:
    def number(value: float | str) -> str:
        return value if isinstance(value, str) else f"{round(value, 12) + 0.0:#.7g}"

    def bullets(items: list[str]) -> str:
        return "\n".join(f"- {markdown_text(item)}" for item in items)

    labels, (a, _, c) = external.labels, external.probability
    scores = [with_tokens(table_metrics(labels, p[None])) for p in external.probability]
    rows = [["Model", "Internal out-of-fold AUROC", *TABLE.values()], ["---"] * (2 + len(TABLE))]
    for letter, view, oof, score in zip(VIEWS, study.views, internal.probability, scores, strict=True):
        cells = [float(auroc(internal.labels, oof)), *(score[name] for name in TABLE)]
        rows.append([f"{letter} ({markdown_text(view)})", *map(number, cells)])
    gap = auroc_difference(labels, c, a, record.bootstraps, folds.seed)
    delong, bootstrap = (" to ".join(map(number, gap[method])) for method in ("delong", "bootstrap"))
    sizes = [f"{len(s.ids)} subjects ({s.labels.sum()} positive)" for s in (internal, external)]
    disclosed = [f"{step}: {how}." for step, how in methods(study, recipe, folds, record).items()]
    parts = [
        f"# {markdown_text(study.title or study.name)}",
        *(f"**{warning}**" for warning in warnings_of(study, record)),
        "## 1. Results",
        "\n".join(f"| {' | '.join(row)} |" for row in rows),
        f"Internal: {sizes[0]}. External: {sizes[1]}. Sensitivity, specificity, PPV and NPV are at threshold 0.50. "
        "The calibration slope and intercept are fitted together, without penalty, on the logit of the probability.",
        "## 2. Uncertainty of the external AUROC difference",
        f"C minus A is {number(gap['difference'])}.",
        f"- 95% confidence interval by DeLong's paired method: {delong}.\n"
        f"- 95% percentile interval by a paired bootstrap, stratified by outcome ({record.bootstraps} resamples, "
        f"seed {folds.seed}): {bootstrap}.",
        "## 3. Comparison statement",
        f"{verdict(gap)} The external AUROC is {number(scores[2]['auroc'])} for C and {number(scores[0]['auroc'])} "
        f"for A, a difference of {number(gap['difference'])} (DeLong 95% interval {delong}).",
        "## 4. Methods",
        bullets([*disclosed, *study.disclosures, f"Software: {software}; environment.txt pins every version."]),
        "## 5. Limitations",
        bullets(limitations(study, len(internal.ids), len(external.ids))),
        "## 6. External-validation integrity declaration",
        markdown_text(declaration(study, record)),
    ]
    return "\n\n".join(parts) + "\n"
