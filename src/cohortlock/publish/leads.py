"""The sentence that opens each section of the report, and reads its numbers."""

import numpy as np
import pandas as pd

from cohortlock.audits.permutation import LEVEL
from cohortlock.core.metrics.curves import net_benefit
from cohortlock.core.views import A, B, C, Predictions
from cohortlock.publish.opening import outcome_name
from cohortlock.publish.results import Results

RISKS = np.arange(10, 91) / 100  # thresholds that someone might act on


def leads_of(results: Results, tables: dict[str, pd.DataFrame]) -> dict[str, str]:
    """By section. They speak of the external cohort, if there is one."""
    role, split = list(results.splits.items())[-1]
    where = "In the external cohort" if results.external else "In cross-validation"
    return {
        "discrimination": f"{where}, {_discrimination(results, role)}",
        "comparators": " ".join(results.comparator_findings) or "No comparator could be scored here.",
        "sites": _sites(results),
        "calibration": f"{where}, {_calibration(results, role, split)}",
        "decisions": f"{where}, {_decisions(results, role)}",
        "net_benefit": _net_benefit(split),
        "candidates": _candidates(results),
        "audits": _audits(results),
        "features": _features(results),
        "model": _model(tables.get("model")),
        "cohort": _cohort(results),
    }


def _discrimination(results: Results, role: str) -> str:
    metric = "auroc" if results.external else "fold_auroc"
    a, b, c = (results.performance[role][view].values[metric] for view in (A, B, C))
    return f"the AUROC is {a:.2f} from the clinical data (A), {b:.2f} from omics (B) and {c:.2f} from both (C)."


def _sites(results: Results) -> str:
    external = results.external and results.external.sites
    sites = external or (results.internal and results.internal.sites)
    if not (sites and sites.gain):
        return "No site has enough subjects of each outcome to be judged alone."
    where = "Within the external sites" if external else "At sites that the model was not trained on"
    return (
        f"{where}, omics changes the AUROC by {sites.gain.value:+.2f} ({sites.gain.low:.2f} to {sites.gain.high:.2f})."
    )


def _calibration(results: Results, role: str, split: Predictions) -> str:
    intervals = results.performance[role][C].intervals
    predicted = split.by_view[C].mean()
    observed = split.labels.mean()
    positive = outcome_name(results.study, 1)
    level = f"C gives {positive} a probability of {predicted:.0%} on average, where {observed:.0%} had it"
    low, high = intervals["calibration_in_the_large"] or (-1, 1)
    level += ": too high" if high < 0 else ": too low" if low > 0 else ", which chance could explain"
    if intervals["calibration_slope"] is None:
        return f"{level}."
    low, high = intervals["calibration_slope"]
    spread = "too cautious" if low > 1 else "too extreme" if high < 1 else "not shown to be too cautious or too extreme"
    return f"{level}; and its probabilities are {spread}."


def _decisions(results: Results, role: str) -> str:
    own = results.performance[role][C].values
    positive, negative = (outcome_name(results.study, label) for label in (1, 0))
    return (
        f"at a threshold of {own['threshold']:.2f}, C finds {own['sensitivity']:.0%} of those with {positive} (its "
        f"sensitivity) and clears {own['specificity']:.0%} of those with {negative} (its specificity)."
    )


def _net_benefit(split: Predictions) -> str:
    everyone = np.ones(len(split.labels))
    c, a, call_all = (net_benefit(split.labels, own, RISKS) for own in (split.by_view[C], split.by_view[A], everyone))
    best = c > np.maximum(np.maximum(a, call_all), 0) + 1e-9
    rivals = "acting on A, on everyone or on no one"
    if not best.any():
        return f"At no threshold from 0.10 to 0.90 does acting on C beat {rivals}."
    return (
        f"Acting on C beats {rivals} at {best.mean():.0%} of the thresholds from 0.10 to 0.90, between "
        f"{RISKS[best][0]:.2f} and {RISKS[best][-1]:.2f}. The curves have no intervals, so small gaps may be chance."
    )


def _candidates(results: Results) -> str:
    if results.internal is None:
        return ""
    development = results.internal.development
    areas = [development.headline(candidate)[C] for candidate in development.candidates]
    if len(areas) == 1:
        return f"One recipe is shown, and its C has an AUROC of {areas[0]:.2f} in cross-validation."
    chosen = development.headline(development.chosen)[C]
    span = f"from {min(areas):.2f} to {max(areas):.2f}"
    return f"In cross-validation, C's AUROC runs {span} over {len(areas)} recipes, and is {chosen:.2f} for the chosen."


def _audits(results: Results) -> str:
    audit = results.audit
    if audit is None:
        return "This recipe has not been audited. The command audit does that."
    shuffles = len(audit.chance.null_scores)
    if 1 / (shuffles + 1) > LEVEL:
        return f"With only {shuffles} shuffles, neither test can reach p = {LEVEL}, so they show nothing."
    chance = "better than chance" if audit.beats_chance else "not clearly better than chance"
    adds = "adds to" if audit.omics_adds else "is not shown to add to"
    return f"Among the development subjects, C is {chance}, and omics {adds} the clinical data."


def _features(results: Results) -> str:
    if results.audit and results.audit.omics_adds:
        return "Omics added something in development, so these features are leads to follow up, and not findings."
    return "Omics was not shown to add anything in development, so these features may well be noise."


def _model(table: pd.DataFrame | None) -> str:
    if table is None:
        return "This recipe is not one linear model, so it has no formula: the command predict scores new samples."
    inputs = table.groupby("kind")["input"].nunique()
    counts = {kind: int(inputs.get(kind, 0)) for kind in ("feature", "covariate")}
    features, covariates = (f"{count:,} {kind}{'s' * (count != 1)}" for kind, count in counts.items())
    return f"The locked model is a weighted sum of {features} and {covariates}."


def _cohort(results: Results) -> str:
    synopsis = results.synopsis
    positive = outcome_name(results.study, 1)
    text = f"Of {synopsis.subjects} development subjects, {synopsis.positive} had {positive}"
    if results.external is None:
        return f"{text}."
    labels = results.external.predictions.labels
    return f"{text}; so did {labels.sum()} of {len(labels)} external ones."
