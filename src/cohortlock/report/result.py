"""result.md: every number from the prediction rows, every method from the recipe that ran."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cohortlock.caveats import Caveat, in_doubt
from cohortlock.data.study import Study
from cohortlock.metrics.contract import table_metrics, with_tokens
from cohortlock.metrics.discrimination import auroc
from cohortlock.metrics.score_intervals import auroc_difference, observed_interval
from cohortlock.model.recipe import COMPARATOR, VIEWS, Recipe
from cohortlock.report.predictions import Split
from cohortlock.validation.cross_validation import Pooling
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
POOLING = {
    "balanced_folds": "A sample's out-of-fold probability is from the first repeat, with each training set cut to the "
    "same numbers of each outcome by leaving out its last subject, by id, where it has one more",
    "mean_of_repeats": "A sample's out-of-fold probability is its mean over repeats",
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
    primary_first: bool = True  # false if the analyst named every candidate
    checks: int = 0  # of the external measurements, before the one that came with the look
    checks_with_other_locks: int = 0
    accepted: tuple[str, ...] = ()  # grave findings of the check
    mended: tuple[str, ...] = ()  # those of earlier checks that are gone
    changed_since_lock: tuple[str, ...] = ()  # the study's settings and files

    @property
    def post_hoc(self) -> bool:
        return bool(self.earlier_looks or self.developed_on_before)


@dataclass(frozen=True)
class Design:
    """All that decides the predictions, apart from the data."""

    recipe: Recipe
    folds: Folds
    pooling: Pooling = "balanced_folds"


@dataclass(frozen=True, eq=False)
class Internal:
    rows: Split
    fold_auroc: np.ndarray  # for A, B and C: the mean AUROC within folds, over all repeats


def record_caveats(record: Record) -> list[Caveat]:
    caveats = []
    if record.checks_with_other_locks:
        text = "The external measurements were checked against another lock before this one was scored."
        caveats.append(Caveat("warning", f"{text} What that showed may have shaped the choice of model."))
    if record.mended:
        text = f"An earlier check refused the external cohort ({', '.join(record.mended)}). That was mended before"
        caveats.append(Caveat("note", f"{text} any label was read."))
    if record.changed_since_lock:
        text = (
            f"Changed after the lock, with no effect on the development data: {', '.join(record.changed_since_lock)}."
        )
        caveats.append(Caveat("note", text))
    return caveats


def markdown_text(text: str) -> str:
    escaped = re.sub(r"[\\`*\[\]|#~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
    return html.escape(escaped, quote=False).replace("&gt;=", ">=")


def warnings_of(study: Study, record: Record) -> list[str]:
    found = {
        "SIMULATED DATA: no figure here is a finding about real patients.": study.simulated,
        "UNPINNED INPUTS: these are not the pinned files, so this is no result on that study.": record.unpinned,
        "POST HOC: the external samples had been used before, so this is not a validation.": record.post_hoc,
        "CHECK OVERRULED: the external cohort failed its check, and was scored anyway.": bool(record.accepted),
    }
    return [warning for warning, applies in found.items() if applies]


def verdict(difference: dict, combined_interval: Sequence[float], caveats: Sequence[Caveat]) -> str:
    """The answer. A claim either way needs every interval of the difference to exclude zero."""
    edges = [edge for method in ("interval", "delong", "bootstrap") for edge in difference[method] or ()]
    if min(edges) > 0:
        answer = "The combined model C improves on the clinical model A in the external cohort."
        if combined_interval[0] <= 0.5:
            answer += " But C itself is not shown to be better than chance, so the gap may only mean that A does badly."
    elif max(edges) < 0:
        answer = "The combined model C does not improve on the clinical model A in the external cohort: it is worse."
    elif round(difference["difference"], 12) > 0:
        answer = (
            "The result is inconclusive: C scores above A in the external cohort, but chance could explain the gap."
        )
    else:
        answer = (
            "The combined model C does not improve on the clinical model A in the external cohort; "
            "whether the two truly differ is inconclusive."
        )
    return qualified(answer, caveats)


def qualified(answer: str, caveats: Sequence[Caveat]) -> str:
    if any(caveat.level == "accepted" for caveat in caveats):
        return f"{answer} That may be an artefact of the accepted findings below."
    return f"{answer} Read that with the warnings below." if in_doubt(caveats) else answer


def methods(study: Study, design: Design, record: Record) -> dict[str, str]:
    recipe, folds = design.recipe, design.folds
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
        if not record.primary_first:
            choice += " The analyst named them all; none was the protocol's primary recipe."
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
        f"{folds.seed}, and dealt in turn. Every step above is fitted on the training folds only. "
        + POOLING[design.pooling],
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
    evaluation = f"the final evaluation that produces the {study.splits[1]} prediction rows"
    if record.checks_with_other_locks:
        return (
            f"No {cohort} sample was used to fit any model, preprocessing step or feature selection, and no {cohort} "
            f"label was read before {evaluation}. But this lock follows a check of the {cohort} measurements against "
            f"another lock (checks: {record.checks_with_other_locks}), which may have shaped decisions. {kept}"
        )
    checked = " Their measurements, without labels, were also checked after the lock was made." * bool(record.checks)
    return (
        f"No {cohort} sample was used in any model development, preprocessing, feature selection, tuning or "
        f"hyperparameter decision. {cohort} data entered the analysis only in {evaluation}.{checked} {kept}"
    )


def result_md(
    study: Study,
    design: Design,
    record: Record,
    caveats: Sequence[Caveat],
    software: str,
    internal: Internal,
    external: Split,
) -> str:
    def number(value: float | str) -> str:
        return value if isinstance(value, str) else f"{round(value, 12) + 0.0:#.7g}"

    def interval(edges: list[float] | None) -> str:
        return " to ".join(map(number, edges)) if edges else "undefined, since it would have no width"

    def bullets(items: list[str]) -> str:
        return "\n".join(f"- {markdown_text(item)}" for item in items)

    labels, (a, _, c), seed = external.labels, external.probability, design.folds.seed
    scores = [with_tokens(table_metrics(labels, p[None])) for p in external.probability]
    pooled = auroc(internal.rows.labels, internal.rows.probability)
    rows = [["Model", "Internal out-of-fold AUROC", "Mean AUROC within folds", *TABLE.values()]]
    rows.append(["---"] * len(rows[0]))
    for i, (letter, view) in enumerate(zip(VIEWS, study.views, strict=True)):
        cells = [float(pooled[i]), float(internal.fold_auroc[i]), *(scores[i][name] for name in TABLE)]
        rows.append([f"{letter} ({markdown_text(view)})", *map(number, cells)])
    gap = auroc_difference(labels, c, a, record.bootstraps, seed)
    sizes = [f"{len(s.ids)} subjects ({s.labels.sum()} positive)" for s in (internal.rows, external)]
    disclosed = [f"{step}: {how}." for step, how in methods(study, design, record).items()]
    parts = [
        f"# {markdown_text(study.title or study.name)}",
        *(f"**{warning}**" for warning in warnings_of(study, record)),
        "## 1. Results",
        "\n".join(f"| {' | '.join(row)} |" for row in rows),
        f"Internal: {sizes[0]}. External: {sizes[1]}. The internal out-of-fold AUROC is that of the submitted rows. "
        "Pooling folds pulls it down on a weak signal; the mean within folds, over all repeats, has no such bias. "
        "Sensitivity, specificity, PPV and NPV are at threshold 0.50. "
        "The calibration slope and intercept are fitted together, without penalty, on the logit of the probability.",
        "## 2. Uncertainty of the external AUROC difference",
        f"C minus A is {number(gap['difference'])}.",
        f"- 95% confidence interval from each AUROC's score interval (Newcombe 2006), combined with DeLong's "
        f"correlation (Zou and Donner 2008): {interval(gap['interval'])}.\n"
        f"- 95% confidence interval by DeLong's paired method, cut at -1 and 1: {interval(gap['delong'])}.\n"
        f"- 95% percentile interval by a paired bootstrap, stratified by outcome ({record.bootstraps} resamples, "
        f"seed {seed}): {interval(gap['bootstrap'])}.",
        "## 3. Comparison statement",
        f"{verdict(gap, observed_interval(labels, c), caveats)} The external AUROC is {number(scores[2]['auroc'])} "
        f"for C and {number(scores[0]['auroc'])} for A, a difference of {number(gap['difference'])} "
        f"(95% interval {interval(gap['interval'])}).",
        bullets([str(caveat) for caveat in caveats]),
        "## 4. Methods",
        bullets([*disclosed, *study.disclosures, f"Software: {software}; environment.txt pins every version."]),
        "## 5. Limitations",
        bullets(limitations(study, len(internal.rows.ids), len(external.ids))),
        "## 6. External-validation integrity declaration",
        markdown_text(declaration(study, record)),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"
