"""Every number that is shown anywhere, computed once: the summary, and the tables behind the figures."""

import dataclasses
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cohortlock.caveats import Caveat
from cohortlock.data.study import Study
from cohortlock.explain.findings import Findings
from cohortlock.explain.sensitivity import fold_summary
from cohortlock.metrics.curves import calibration_bins, net_benefit, roc_points
from cohortlock.metrics.discrimination import Z95
from cohortlock.metrics.intervals import POWER_80, chance_error, evaluate, intervals, subjects_needed
from cohortlock.metrics.score_intervals import (
    CROSS_VALIDATED,
    auroc_correlation,
    auroc_difference,
    auroc_interval,
    difference_interval,
)
from cohortlock.model.recipe import VIEWS
from cohortlock.model.registry import recipe_label
from cohortlock.report.predictions import Split
from cohortlock.report.result import Record, qualified, verdict, warnings_of
from cohortlock.validation.cross_validation import mean_of_repeats
from cohortlock.validation.development import Development

ROLES = ("internal", "external")
WORTHWHILE_GAIN = 0.1
THRESHOLDS = np.arange(1, 100) / 100


@dataclass(frozen=True, eq=False)
class Results:
    study: Study
    development: Development
    record: Record
    internal: Split
    run_id: str
    found: Findings  # what the cohort description, the audit and the explanation have added
    caveats: tuple[Caveat, ...]
    external: Split | None = None

    @cached_property
    def splits(self) -> list[Split]:
        return [self.internal, self.external] if self.external else [self.internal]

    @cached_property
    def summary(self) -> dict[str, Any]:
        """summary.json."""
        development, protocol = self.development, self.development.protocol
        summary: dict[str, Any] = {"format": 1, "run_id": self.run_id, "study": self.study.name}
        summary |= {"warnings": warnings_of(self.study, self.record), "simulated": self.study.simulated}
        summary |= {"unpinned": self.record.unpinned, "post_hoc": self.record.post_hoc}
        summary |= {"recipe": recipe_label(development.chosen.recipe), "development_run_id": development.chosen.run_id}
        summary |= {"metrics": {}, "intervals": {}, "difference": {}, "record": dataclasses.asdict(self.record)}
        for split in self.splits:
            views, resampling = (
                dict(zip(self.study.views, split.probability, strict=True)),
                (protocol.bootstraps, protocol.seed),
            )
            summary["metrics"][split.name] = {view: evaluate(split.labels, p) for view, p in views.items()}
            summary["intervals"][split.name] = {
                view: intervals(split.labels, p, *resampling) for view, p in views.items()
            }
            a, _, c = split.probability
            summary["difference"][split.name] = auroc_difference(split.labels, c, a, *resampling)
        for view, areas in zip(self.study.views, development.fold_aurocs[development.position], strict=True):
            summary["metrics"][self.splits[0].name][view] |= {
                "fold_auroc": areas.mean(),
                "fold_auroc_sd": areas.std(ddof=1),
            }
            summary["intervals"][self.internal.name][view]["fold_auroc"] = list(
                auroc_interval(float(areas.mean()), development.labels, CROSS_VALIDATED)
            )
        summary["fold_difference"] = self._fold_difference(summary)
        summary["caveats"] = [dataclasses.asdict(caveat) for caveat in self.caveats]
        summary["corrected_fold_auroc"] = development.corrected()
        summary |= {key: self.found.facts[key] for key in ("audit", "shift") if key in self.found.facts}
        gap = summary["difference"][self.splits[-1].name]
        summary["precision"] = _precision(self.splits[-1].labels, gap, external=self.external is not None)
        if self.external:
            combined = summary["intervals"][self.external.name][self.study.views[2]]["auroc"]
            summary["verdict"] = verdict(gap, combined, self.caveats)
        else:
            summary["verdict"] = qualified(_internal_verdict(summary.get("audit")), self.caveats)
        return summary

    def _fold_difference(self, summary: dict[str, Any]) -> dict[str, Any]:
        """C minus A in mean fold AUROC."""
        clinical, _, combined = self.study.views
        metrics, edges = summary["metrics"][self.internal.name], summary["intervals"][self.internal.name]
        a, _, c = self.internal.probability
        interval = difference_interval(
            metrics[combined]["fold_auroc"],
            edges[combined]["fold_auroc"],
            metrics[clinical]["fold_auroc"],
            edges[clinical]["fold_auroc"],
            auroc_correlation(self.internal.labels, c, a),
        )
        return {"difference": metrics[combined]["fold_auroc"] - metrics[clinical]["fold_auroc"], "interval": interval}

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Everything under tables/."""
        summary, rows = self.summary, defaultdict(list)
        for role, split in zip(ROLES, self.splits, strict=False):
            y = split.labels
            for letter, view, p in zip(VIEWS, self.study.views, split.probability, strict=True):
                values, edges = summary["metrics"][split.name][view], summary["intervals"][split.name][view]
                listing = [(name, value, *(edges.get(name) or (np.nan, np.nan))) for name, value in values.items()]
                parts = {
                    "metrics": pd.DataFrame(listing, columns=["metric", "value", "low", "high"]),
                    "roc": dict(zip(["1 - specificity", "sensitivity"], roc_points(y, p), strict=True)),
                    "calibration": calibration_bins(y, p),
                    "risk": {"sample": split.ids, "label": y, "probability": p},
                    "decision_curve": {"threshold": THRESHOLDS, "net benefit": net_benefit(y, p, THRESHOLDS)}
                    | {"treat all": net_benefit(y, np.ones(len(y)), THRESHOLDS)},
                }
                for name, part in parts.items():
                    rows[name].append(pd.DataFrame({"split": role, "view": letter} | dict(part)))
        tables = {name: pd.concat(parts, ignore_index=True) for name, parts in rows.items()}
        tables["auroc"] = tables["metrics"].query(
            "metric == 'fold_auroc' or (metric == 'auroc' and split == 'external')"
        )
        tables["candidates"], tables["folds"] = candidate_table(self.development), self._fold_table()
        if self.development.protocol.explain_all:
            tables["models"] = self._model_table()
        return tables | self.found.tables

    def _fold_table(self) -> pd.DataFrame:
        development = self.development
        return pd.DataFrame(
            {"recipe": recipe_label(candidate.recipe), "view": letter}
            | fold_summary(p, development.labels, development.dealt)
            for candidate in development.candidates
            for letter, p in zip(VIEWS, candidate.probability, strict=True)
        )

    def _model_table(self) -> pd.DataFrame:
        """Each candidate's C, from its subjects' mean probabilities over repeats, as in the proteomics paper."""
        labels, protocol, rows = self.development.labels, self.development.protocol, []
        for candidate in self.development.candidates:
            p = mean_of_repeats(candidate.probability)[2]
            edges = intervals(labels, p, protocol.bootstraps, protocol.seed)
            label = recipe_label(candidate.recipe)
            rows += [(label, name, v, *(edges[name] or (np.nan, np.nan))) for name, v in evaluate(labels, p).items()]
        return pd.DataFrame(rows, columns=["recipe", "metric", "value", "low", "high"])


def model_caveats(development: Development) -> list[Caveat]:
    """Folds in which the chosen recipe found nothing to learn from omics."""
    omics, dealt = development.chosen.probability[1], development.dealt
    folds = [own[deal == fold] for own, deal in zip(omics, dealt, strict=True) for fold in np.unique(deal)]
    constant = sum(np.ptp(probability) == 0 for probability in folds)
    if not constant:
        return []
    text = (
        f"B is a constant in {constant} of {len(folds)} folds: no feature passes the filter there, or the classifier "
        "uses none. That says nothing about omics. With many missing values, raise `filter.max_missing`."
    )
    return [Caveat("warning" if constant > len(folds) / 5 else "note", text)]


def omics_adds(audit: dict[str, Any]) -> bool:
    return audit["added_value_p"] <= 0.05 and audit["added_value"] > 0


def candidate_table(development: Development) -> pd.DataFrame:
    return pd.DataFrame(
        {"recipe": recipe_label(candidate.recipe), "chosen": "yes" if candidate is development.chosen else ""}
        | {f"fold AUROC {view}": area for view, area in zip(VIEWS, areas.mean(1), strict=True)}
        | {"run": candidate.run_id}
        for candidate, areas in zip(development.candidates, development.fold_aurocs, strict=True)
    )


def _precision(labels: np.ndarray, gap: dict[str, Any], *, external: bool) -> dict[str, Any]:
    """What this many subjects could have shown. A standard error of zero says nothing about that."""
    error, n = gap["standard_error"] if gap["standard_error"] > 1e-9 else None, len(labels)
    found = {
        "subjects": n,
        "chance_auroc": 0.5 + Z95 * chance_error(labels),
        "detectable_gain": error and POWER_80 * error,
    }
    if external and error:
        found["subjects_for_gain"] = {"gain": WORTHWHILE_GAIN, "subjects": subjects_needed(n, error, WORTHWHILE_GAIN)}
        if gap["difference"] >= 0.01:
            found["subjects_for_observed_gain"] = subjects_needed(n, error, gap["difference"])
    return found


def _internal_verdict(audit: dict[str, Any] | None) -> str:
    if audit is None:
        return "There is no answer yet: these cross-validated figures have not been audited or externally validated."
    finding = "omics adds" if omics_adds(audit) else "there is no clear evidence that omics adds"
    answer = f"In cross-validation, {finding} to the clinical data (p = {audit['added_value_p']:.3f})."
    if omics_adds(audit) and audit["permutation_p"] > 0.05:
        answer += f" But C itself is not shown to be better than chance (p = {audit['permutation_p']:.3f})."
    return f"{answer} No external cohort has been scored."
