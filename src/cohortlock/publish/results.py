"""All that is known of one result. The summary, the tables, the page and the terminal are made from this."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from cohortlock.audits.audit import Audit
from cohortlock.caveats import Caveat, in_doubt
from cohortlock.core.development import Development
from cohortlock.core.metrics.performance import Performance, performance
from cohortlock.core.metrics.score_intervals import (
    CROSS_VALIDATED,
    Estimate,
    auroc_correlation,
    auroc_interval,
    difference,
)
from cohortlock.core.verdict import Comparison, compare, verdict
from cohortlock.core.views import VIEWS, A, B, C, Predictions, View
from cohortlock.explain.cohort_table import Description
from cohortlock.explain.explanation import Explanation
from cohortlock.explain.shift import Shift
from cohortlock.publish.prose import Design, marks, qualification
from cohortlock.readers.study import Study
from cohortlock.seal.record import Record


@dataclass(frozen=True, eq=False)
class External:
    predictions: Predictions
    flow: pd.DataFrame
    characteristics: pd.DataFrame
    shift: Shift


@dataclass(frozen=True, eq=False)
class Results:
    study: Study
    development: Development
    design: Design
    internal: Predictions
    record: Record
    caveats: tuple[Caveat, ...]
    run_id: str
    audit: Audit | None = None
    explanation: Explanation | None = None
    description: Description | None = None
    external: External | None = None

    @property
    def splits(self) -> dict[str, Predictions]:
        """By role."""
        external = {"external": self.external.predictions} if self.external else {}
        return {"internal": self.internal} | external

    @property
    def marks(self) -> list[str]:
        return marks(self.study, self.record)

    @cached_property
    def performance(self) -> dict[str, dict[View, Performance]]:
        """By role. The internal split also has the metrics within folds."""
        protocol = self.development.protocol
        by_role = {
            role: {
                view: performance(split.labels, split.by_view[view], protocol.bootstraps, protocol.seed)
                for view in VIEWS
            }
            for role, split in self.splits.items()
        }
        for view, internal in by_role["internal"].items():
            area = self.fold_auroc[view]
            internal.values["fold_auroc"] = area.value
            internal.values["fold_auroc_sd"] = float(
                self.development.fold_aurocs(self.development.chosen, view).std(ddof=1)
            )
            internal.intervals["fold_auroc"] = (area.low, area.high)
        return by_role

    @cached_property
    def fold_auroc(self) -> dict[View, Estimate]:
        """The internal headline."""
        areas = self.development.headline(self.development.chosen)
        return {view: auroc_interval(area, self.internal.labels, CROSS_VALIDATED) for view, area in areas.items()}

    @cached_property
    def fold_gain(self) -> Estimate:
        """C minus A, within folds."""
        rows = self.internal
        correlation = auroc_correlation(rows.labels, rows.by_view[C], rows.by_view[A])
        return difference(self.fold_auroc[C], self.fold_auroc[A], correlation)

    @cached_property
    def comparisons(self) -> dict[str, Comparison]:
        """C against A, by role."""
        return {role: compare(split.labels, split.by_view[C], split.by_view[A]) for role, split in self.splits.items()}

    @property
    def verdict(self) -> str:
        answer = verdict(self.comparisons["external"]) if self.external else _internal_verdict(self.audit)
        return answer + qualification(self.caveats)

    @property
    def standing(self) -> str:
        """How far to trust any list of features. C's own p-value is no guide: covariates alone can make it small."""
        if self.audit is None:
            return "Not audited: this ranking may be noise."
        added_value = f"added-value p = {self.audit.added_value.p_value:.3f}"
        evidence = f"{added_value}; omics alone, mean fold AUROC {self.fold_auroc[B].value:.2f}"
        if not self.audit.omics_adds:
            return f"This ranking may be noise ({evidence})."
        warnings = " See the warnings beside the verdict." if in_doubt(self.caveats) else ""
        return f"Exploratory ({evidence}).{warnings}"


def _internal_verdict(audit: Audit | None) -> str:
    if audit is None:
        return "There is no answer yet: these cross-validated figures have not been audited or externally validated."
    finding = "omics adds" if audit.omics_adds else "there is no clear evidence that omics adds"
    answer = f"In cross-validation, {finding} to the clinical data (p = {audit.added_value.p_value:.3f})."
    if audit.omics_adds and not audit.beats_chance:
        answer += f" But C itself is not shown to be better than chance (p = {audit.chance.p_value:.3f})."
    return f"{answer} No external cohort has been scored."
