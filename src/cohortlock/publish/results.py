"""All that is known of one result. The summary, the tables, the page and the terminal are made from this."""

from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from cohortlock.audits.audit import Audit
from cohortlock.caveats import Caveat, gravest_first, in_doubt
from cohortlock.core.development import Development
from cohortlock.core.metrics.performance import Performance, performance
from cohortlock.core.metrics.score_intervals import (
    CROSS_VALIDATED,
    Estimate,
    auroc_correlation,
    auroc_interval,
    difference,
)
from cohortlock.core.registry import recipe_label
from cohortlock.core.verdict import Comparison, compare, verdict
from cohortlock.core.views import VIEWS, A, B, C, Predictions, View
from cohortlock.explain.cohort_table import Description, characteristics, flow_table
from cohortlock.explain.explanation import Explanation
from cohortlock.explain.shift import Shift, cohort_shift
from cohortlock.publish.prose import Design, marks, methods, qualification
from cohortlock.readers.study import Study
from cohortlock.seal.look import Look
from cohortlock.seal.record import Record


@dataclass(frozen=True, eq=False)
class External:
    predictions: Predictions
    flow: pd.DataFrame
    characteristics: pd.DataFrame
    shift: Shift


@dataclass(frozen=True)
class Synopsis:
    """What a result says of development as a whole. It is all that an exported lock has of it."""

    recipe: str
    methods: dict[str, str]
    subjects: int
    positive: int
    fold_auroc: dict[str, Estimate]  # by view
    permutation_p: float | None
    added_value_p: float | None
    bootstraps: int
    seed: int


@dataclass(frozen=True, eq=False)
class Internal:
    development: Development
    design: Design
    rows: Predictions

    @cached_property
    def fold_auroc(self) -> dict[View, Estimate]:
        """The headline."""
        areas = self.development.headline(self.development.chosen)
        return {view: auroc_interval(area, self.rows.labels, CROSS_VALIDATED) for view, area in areas.items()}

    @cached_property
    def fold_gain(self) -> Estimate:
        """C minus A, within folds."""
        correlation = auroc_correlation(self.rows.labels, self.rows.by_view[C], self.rows.by_view[A])
        return difference(self.fold_auroc[C], self.fold_auroc[A], correlation)

    def synopsis(self, study: Study, record: Record, audit: Audit | None) -> Synopsis:
        return Synopsis(
            recipe=recipe_label(self.design.recipe),
            methods=methods(study, self.design, record),
            subjects=len(self.rows.ids),
            positive=int(self.rows.labels.sum()),
            fold_auroc={view.letter: area for view, area in self.fold_auroc.items()},
            permutation_p=audit.chance.p_value if audit else None,
            added_value_p=audit.added_value.p_value if audit else None,
            bootstraps=self.development.protocol.bootstraps,
            seed=self.development.protocol.seed,
        )

    def with_fold_metrics(self, view: View, pooled: Performance) -> Performance:
        area = self.fold_auroc[view]
        sd = float(self.development.fold_aurocs(self.development.chosen, view).std(ddof=1))
        values = pooled.values | {"fold_auroc": area.value, "fold_auroc_sd": sd}
        return replace(pooled, values=values, intervals=pooled.intervals | {"fold_auroc": (area.low, area.high)})


@dataclass(frozen=True, eq=False)
class Results:
    study: Study
    synopsis: Synopsis
    record: Record
    caveats: tuple[Caveat, ...]
    run_id: str
    internal: Internal | None = None  # an exported lock has none, nor any of the next three
    audit: Audit | None = None
    explanation: Explanation | None = None
    description: Description | None = None
    external: External | None = None

    def with_look(self, look: Look, run_id: str) -> "Results":
        cohort = look.cohort
        external = External(
            look.predictions,
            flow_table("external samples", cohort.flow),
            characteristics(cohort.data.covariates, cohort.labels),
            cohort_shift(look.lock.fitted, look.lock.profile.baseline, cohort.data),
        )
        caveats = gravest_first(look.caveats + self.caveats)
        return replace(self, record=look.record, caveats=caveats, run_id=run_id, external=external)

    @property
    def splits(self) -> dict[str, Predictions]:
        """By role."""
        internal = {"internal": self.internal.rows} if self.internal else {}
        return internal | ({"external": self.external.predictions} if self.external else {})

    @property
    def marks(self) -> list[str]:
        return marks(self.study, self.record)

    @cached_property
    def performance(self) -> dict[str, dict[View, Performance]]:
        """By role. The internal split also has the metrics within folds."""
        synopsis = self.synopsis
        by_role = {
            role: {
                view: performance(split.labels, split.by_view[view], synopsis.bootstraps, synopsis.seed)
                for view in VIEWS
            }
            for role, split in self.splits.items()
        }
        if internal := self.internal:
            by_role["internal"] = {view: internal.with_fold_metrics(view, by_role["internal"][view]) for view in VIEWS}
        return by_role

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
        evidence = f"{added_value}; omics alone, mean fold AUROC {self.synopsis.fold_auroc[B.letter].value:.2f}"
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
