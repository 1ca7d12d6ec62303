"""All of a study's looks on one page, with a forest plot and a pooled C minus A."""

import json
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from cohortlock.caveats import Caveat
from cohortlock.core.data import Ints
from cohortlock.core.metrics.pooled import cohort_weights, disagreement, pooled
from cohortlock.core.metrics.score_intervals import Estimate
from cohortlock.formats import Document
from cohortlock.publish.report import table_csv

DISAGREE = 0.1  # the usual level, since the test has little power
FOREST_COLUMNS = ["cohort", "gain", "low", "high", "pooled"]


@dataclass(frozen=True, eq=False)
class CohortResult:
    cohort: str
    run_id: str
    labels: Ints
    areas: dict[str, float]  # by view
    gain: Estimate
    verdict: str
    marks: list[str]
    caveats: tuple[Caveat, ...]
    apart: str  # why it is not pooled, if it is not


@dataclass(frozen=True, eq=False)
class Overview:
    study: str
    recipe: str
    results: list[CohortResult]
    waiting: list[str]  # declared cohorts that have had no look

    @property
    def pooled(self) -> Estimate | None:
        comparable = [result for result in self.results if not result.apart]
        if len(comparable) < 2:
            return None
        return pooled([result.gain for result in comparable], cohort_weights([result.labels for result in comparable]))

    @property
    def answer(self) -> str:
        gain = self.pooled
        if gain is None:
            return "There is no answer across cohorts yet."
        if self.warning:
            return "It depends on the cohort: they disagree on whether omics helps."
        if gain.low <= 0 <= gain.high:
            return "Together, these cohorts do not show that omics helps, nor rule it out."
        doubts = any(caveat.level == "accepted" for result in self.results for caveat in result.caveats)
        finding = f"On average over these cohorts, omics made the predictions {'better' if gain.low > 0 else 'worse'}."
        return finding + " But a cohort failed its check, which may be why." * doubts

    @property
    def warning(self) -> str | None:
        """On the pooled gain."""
        gains = [result.gain for result in self.results if not result.apart]
        p_value = disagreement(gains) if self.pooled else 1
        if p_value >= DISAGREE:
            return None
        return f"The cohorts disagree more than chance explains (p = {p_value:.3f}), so their mean speaks for none."


def write_overview(overview: Overview, folder: Path) -> None:
    from cohortlock.publish.figures.drawing import draw_figure
    from cohortlock.publish.figures.performance import forest
    from cohortlock.publish.html import render

    document = _document(overview)
    (folder / "summary.json").write_text(json.dumps(document, indent=1) + "\n", "utf-8")
    marks = [mark.partition(":")[0] for mark in _marks(overview)]
    gains = [(result.cohort, result.gain, not result.apart) for result in overview.results]
    rows = [*gains, *[("Pooled", overview.pooled, True)] * bool(overview.pooled)]
    table = pd.DataFrame([(name, *gain, counts) for name, gain, counts in rows if gain], columns=FOREST_COLUMNS)
    (folder / "tables").mkdir()
    (folder / "tables" / "forest.csv").write_bytes(table_csv(table, marks).encode())
    (folder / "figures").mkdir()
    panels = draw_figure(lambda sheet: forest(sheet, gains, overview.pooled), marks, folder / "figures" / "forest.png")
    page = render("overview.html", {"forest": panels}, overview=overview, marks=document["warnings"])
    (folder / "report.html").write_text(page, "utf-8")


def _marks(overview: Overview) -> list[str]:
    return list(dict.fromkeys(mark for result in overview.results for mark in result.marks))


def _document(overview: Overview) -> Document:
    def gain(estimate: Estimate) -> Document:
        return {"difference": estimate.value, "interval": [estimate.low, estimate.high]}

    cohorts = [
        {
            "cohort": result.cohort,
            "run_id": result.run_id,
            "subjects": len(result.labels),
            "positive": int(result.labels.sum()),
            "auroc": result.areas,
            **gain(result.gain),
            "verdict": result.verdict,
            "caveats": list(map(str, result.caveats)),
            "not_pooled": result.apart or None,
        }
        for result in overview.results
    ]
    return {
        "study": overview.study,
        "recipe": overview.recipe,
        "warnings": _marks(overview),
        "cohorts": cohorts,
        "not_scored": overview.waiting,
        "pooled": overview.pooled and gain(overview.pooled),
        "pooled_warning": overview.warning,
    }
