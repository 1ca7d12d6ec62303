"""All that is known of one result. The summary, the tables, the page and the terminal are made from this."""

import itertools
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from cohortlock.audits.audit import Audit
from cohortlock.caveats import Caveat, gravest_first, in_doubt
from cohortlock.core.data import Floats
from cohortlock.core.development import Development
from cohortlock.core.fitted import Fitted
from cohortlock.core.formula import formula_table
from cohortlock.core.metrics.performance import Performance, performance
from cohortlock.core.metrics.score_intervals import (
    Estimate,
    auroc_correlation,
    difference,
)
from cohortlock.core.pooling import fold_aurocs
from cohortlock.core.registry import recipe_label
from cohortlock.core.thresholds import Threshold
from cohortlock.core.verdict import Comparison, compare, verdict
from cohortlock.core.views import VIEWS, A, B, C, Predictions, View
from cohortlock.explain.cohort_table import Description, characteristics, flow_table
from cohortlock.explain.explanation import Explanation
from cohortlock.explain.shift import Shift, cohort_shift
from cohortlock.explain.sites import BySite, by_site, external_caveats
from cohortlock.publish.prose import Design, marks, methods, qualification
from cohortlock.readers.samples import site_names
from cohortlock.readers.study import Study
from cohortlock.seal.comparators import Developed
from cohortlock.seal.look import Look
from cohortlock.seal.record import Record


@dataclass(frozen=True, eq=False)
class External:
    predictions: Predictions
    flow: pd.DataFrame
    characteristics: pd.DataFrame
    shift: Shift
    sites: BySite | None


class Against(NamedTuple):
    role: str
    view: View
    comparator: str
    gain: Estimate

    def __str__(self) -> str:
        value, low, high = self.gain
        finding = "better than" if low > 0 else "worse than" if high < 0 else "not shown to differ from"
        where = "In the external cohort" if self.role == "external" else "In cross-validation"
        return (
            f"{where}, {self.view.letter} is {finding} {self.comparator}: {value:+.3f} (95%: {low:.3f} to {high:.3f})."
        )


@dataclass(frozen=True)
class Synopsis:
    """What a result says of development as a whole. It is all that an exported lock has of it."""

    recipe: str
    methods: dict[str, str]
    subjects: int
    positive: int
    features: int
    fold_auroc: dict[str, Estimate]  # by view
    permutation_p: float | None
    added_value_p: float | None
    bootstraps: int
    seed: int
    comparators: dict[str, str]  # each one's description
    threshold: Threshold
    thresholds: dict[str, float]  # by view


@dataclass(frozen=True, eq=False)
class Internal:
    development: Development
    design: Design
    rows: Predictions  # with the comparators' too
    comparators: Developed
    sites: BySite | None  # each left out in turn

    @cached_property
    def fold_aurocs(self) -> dict[View, Floats]:
        development = self.development
        repeats = development.chosen.predictions | self.comparators.repeats
        labels = development.labels
        return {view: fold_aurocs(own, labels, development.dealt, development.folds) for view, own in repeats.items()}

    @cached_property
    def fold_auroc(self) -> dict[View, Estimate]:
        """The headline."""
        return {view: self.development.interval(float(areas.mean())) for view, areas in self.fold_aurocs.items()}

    def fold_gain(self, view: View = C, baseline: View = A) -> Estimate:
        """Within folds."""
        correlation = auroc_correlation(self.rows.labels, self.rows.by_view[view], self.rows.by_view[baseline])
        return difference(self.fold_auroc[view], self.fold_auroc[baseline], correlation)

    def synopsis(
        self, study: Study, record: Record, audit: Audit | None, thresholds: dict[str, float], features: int
    ) -> Synopsis:
        return Synopsis(
            recipe=recipe_label(self.design.recipe),
            methods=methods(study, self.design, record),
            subjects=len(self.rows.ids),
            positive=int(self.rows.labels.sum()),
            features=features,
            fold_auroc={view.letter: area for view, area in self.fold_auroc.items()},
            permutation_p=audit.chance.p_value if audit else None,
            added_value_p=audit.added_value.p_value if audit else None,
            bootstraps=self.development.protocol.bootstraps,
            seed=self.development.protocol.seed,
            comparators={each.score.name: each.score.describe() for each in self.comparators.fitted},
            threshold=self.development.protocol.threshold,
            thresholds=thresholds,
        )

    def with_fold_metrics(self, view: View, pooled: Performance) -> Performance:
        area = self.fold_auroc[view]
        sd = float(self.fold_aurocs[view].std(ddof=1))
        values = pooled.values | {"fold_auroc": area.value, "fold_auroc_sd": sd}
        return replace(pooled, values=values, intervals=pooled.intervals | {"fold_auroc": (area.low, area.high)})


@dataclass(frozen=True, eq=False)
class Results:
    study: Study
    synopsis: Synopsis
    record: Record
    caveats: tuple[Caveat, ...]
    run_id: str
    fitted: Fitted | None = None  # once there is a lock
    internal: Internal | None = None  # an exported lock has none, nor any of the next three
    audit: Audit | None = None
    explanation: Explanation | None = None
    description: Description | None = None
    external: External | None = None

    def with_look(self, look: Look, run_id: str) -> "Results":
        cohort = look.cohort
        names = site_names(cohort.rows, look.external.source.study).replace("", "(not recorded)")
        by_view = look.predictions.by_view
        sites = by_site(names, cohort.labels, by_view) if names.nunique() > 1 else None
        on_sites = external_caveats(sites, compare(cohort.labels, by_view[C], by_view[A]).gain) if sites else []
        external = External(
            look.predictions,
            flow_table("external samples", cohort.flow),
            characteristics(cohort.data.covariates, cohort.labels),
            cohort_shift(look.lock.fitted, look.lock.profile.baseline, cohort.data),
            sites,
        )
        caveats = gravest_first([*on_sites, *look.caveats, *self.caveats])
        fitted = look.lock.fitted
        return replace(self, record=look.record, caveats=caveats, run_id=run_id, fitted=fitted, external=external)

    @property
    def views(self) -> dict[View, str]:
        """A, B, C and the comparators, with their names in summary.json."""
        return self.study.view_names | {View(name, "comparator"): name for name in self.synopsis.comparators}

    @cached_property
    def against_comparators(self) -> list[Against]:
        """C and B against each. Within folds for the internal role."""
        rows = []
        for role, split in self.splits.items():
            for comparator, view in itertools.product([view for view in split.by_view if view not in VIEWS], (C, B)):
                if role == "internal" and self.internal:
                    gain = self.internal.fold_gain(view, comparator)
                else:
                    gain = compare(split.labels, split.by_view[view], split.by_view[comparator]).gain
                rows.append(Against(role, view, comparator.letter, gain))
        return rows

    @property
    def comparator_findings(self) -> list[str]:
        """To stand beside the verdict."""
        role = list(self.splits)[-1]
        return [str(each) for each in self.against_comparators if each.role == role and each.view == C]

    @cached_property
    def formula(self) -> pd.DataFrame | None:
        return formula_table(self.fitted) if self.fitted else None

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
        thresholds = synopsis.thresholds
        by_role = {
            role: {
                view: performance(split.labels, own, synopsis.bootstraps, synopsis.seed, thresholds[view.letter])
                for view, own in split.by_view.items()
            }
            for role, split in self.splits.items()
        }
        if internal := self.internal:
            by_role["internal"] = {
                view: internal.with_fold_metrics(view, own) for view, own in by_role["internal"].items()
            }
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
