"""Everything under tables/. Each figure is drawn from the table of its name."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from cohortlock.core.data import Floats
from cohortlock.core.development import Development
from cohortlock.core.metrics.curves import calibration_bins, net_benefit, roc_points
from cohortlock.core.metrics.performance import Performance, fold_means, performance
from cohortlock.core.pooling import mean_of_repeats
from cohortlock.core.registry import recipe_label
from cohortlock.core.views import VIEWS, C, Predictions, View
from cohortlock.publish.results import Results

THRESHOLDS: Floats = np.arange(1.0, 100) / 100
FEATURE_TABLES = ["stability", "features", "attributions", "examples", "dependence", "overlap", "coefficients"]
FEATURE_TABLES += ["ranking", "panels", "change_over_time", "themes"]


def result_tables(results: Results) -> dict[str, pd.DataFrame]:
    def for_each_view(table: Callable[[str, Predictions, View], pd.DataFrame]) -> pd.DataFrame:
        parts = {
            (role, view.letter): table(role, split, view)
            for role, split in results.splits.items()
            for view in split.by_view
        }
        return pd.concat(parts, names=["split", "view"]).reset_index(["split", "view"]).reset_index(drop=True)

    metrics = for_each_view(lambda role, _, view: _metric_rows(results.performance[role][view]))
    tables = {
        "metrics": metrics,
        "auroc": metrics.query("metric == 'fold_auroc' or (metric == 'auroc' and split == 'external')"),
        "roc": for_each_view(_roc),
        "calibration": for_each_view(_calibration),
        "risk": for_each_view(_risk),
        "decision_curve": for_each_view(_decision_curve),
    }
    if results.internal:
        development = results.internal.development
        tables |= {"candidates": candidate_table(development), "folds": _fold_table(development)}
        if development.protocol.explain_all:
            tables["models"] = _model_table(development)
        if results.internal.sites:
            tables["leave_one_site_out"] = results.internal.sites.table
    if against := results.against_comparators:
        rows = [(each.role, f"{each.view.letter} minus {each.comparator}", *each.gain) for each in against]
        tables["comparators"] = pd.DataFrame(rows, columns=["split", "contrast", "difference", "low", "high"])
    if results.formula is not None:
        tables["model"] = results.formula
    if audit := results.audit:
        tables["permutation"] = audit.null_table
        tables["stability"] = audit.stability
    if results.explanation:
        tables |= results.explanation.tables()
    if description := results.description:
        tables |= {"flow": description.flow, "cohort": description.characteristics, "follow_up": description.follow_up}
    if external := results.external:
        tables["flow"] = pd.concat([tables.get("flow"), external.flow])
        tables |= {"shift": external.shift.table, "external_cohort": external.characteristics}
        if external.sites:
            tables["external_sites"] = external.sites.table
    return tables


def _metric_rows(own: Performance) -> pd.DataFrame:
    rows = [(name, value, *(own.intervals.get(name) or (np.nan, np.nan))) for name, value in own.values.items()]
    return pd.DataFrame(rows, columns=["metric", "value", "low", "high"])


def _roc(role: str, split: Predictions, view: View) -> pd.DataFrame:
    false_positive_rate, sensitivity = roc_points(split.labels, split.by_view[view])
    return pd.DataFrame({"1 - specificity": false_positive_rate, "sensitivity": sensitivity})


def _calibration(role: str, split: Predictions, view: View) -> pd.DataFrame:
    return pd.DataFrame(calibration_bins(split.labels, split.by_view[view])._asdict())


def _risk(role: str, split: Predictions, view: View) -> pd.DataFrame:
    return pd.DataFrame({"sample": split.ids, "label": split.labels, "probability": split.by_view[view]})


def _decision_curve(role: str, split: Predictions, view: View) -> pd.DataFrame:
    benefit = net_benefit(split.labels, split.by_view[view], THRESHOLDS)
    treat_all = net_benefit(split.labels, np.ones(len(split.labels)), THRESHOLDS)
    return pd.DataFrame({"threshold": THRESHOLDS, "net benefit": benefit, "treat all": treat_all})


def candidate_table(development: Development) -> pd.DataFrame:
    rows = []
    for candidate in development.candidates:
        areas = {f"fold AUROC {view.letter}": area for view, area in development.headline(candidate).items()}
        chosen = "yes" if candidate is development.chosen else ""
        rows.append({"recipe": recipe_label(candidate.recipe), "chosen": chosen, **areas, "run": candidate.run_id})
    return pd.DataFrame(rows)


def _fold_table(development: Development) -> pd.DataFrame:
    rows = []
    for candidate in development.candidates:
        for view in VIEWS:
            means = fold_means(candidate.predictions[view], development.labels, development.folds)
            rows.append({"recipe": recipe_label(candidate.recipe), "view": view.letter, **means})
    return pd.DataFrame(rows)


def _model_table(development: Development) -> pd.DataFrame:
    """Each candidate's C, from its subjects' mean probabilities over repeats, as in the proteomics paper."""
    protocol = development.protocol
    parts = {}
    for candidate in development.candidates:
        averaged = mean_of_repeats(candidate.predictions[C])
        own = performance(development.labels, averaged, protocol.bootstraps, protocol.seed)
        parts[recipe_label(candidate.recipe)] = _metric_rows(own)
    return pd.concat(parts, names=["recipe"]).reset_index("recipe")
