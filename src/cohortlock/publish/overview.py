"""All of a study's looks on one page, with a forest plot and a pooled C minus A."""

import base64
import io
import json
from dataclasses import dataclass
from pathlib import Path

import jinja2

from cohortlock.caveats import Caveat
from cohortlock.core.data import Ints
from cohortlock.core.metrics.pooled import cohort_weights, disagreement, pooled
from cohortlock.core.metrics.score_intervals import Estimate
from cohortlock.formats import Document

DISAGREE = 0.1  # the usual level, since the test has little power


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
    def warning(self) -> str | None:
        """On the pooled gain."""
        gains = [result.gain for result in self.results if not result.apart]
        p_value = disagreement(gains) if self.pooled else 1
        if p_value >= DISAGREE:
            return None
        return f"The cohorts disagree more than chance explains (p = {p_value:.3f}), so their mean speaks for none."


def write_overview(overview: Overview, folder: Path) -> None:
    document = _document(overview)
    (folder / "summary.json").write_text(json.dumps(document, indent=1) + "\n", "utf-8")
    image = _forest_plot(overview)
    (folder / "figures").mkdir()
    (folder / "figures" / "forest.png").write_bytes(image)
    loader = jinja2.PackageLoader("cohortlock.publish")
    template = jinja2.Environment(loader=loader, autoescape=True).get_template("overview.html")
    page = template.render(overview=overview, marks=document["warnings"], forest=base64.b64encode(image).decode())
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


def _forest_plot(overview: Overview) -> bytes:
    from matplotlib.figure import Figure

    from cohortlock.publish.figures.style import ACCENT, DARK, GREY, short

    rows = [(short(each.cohort), each.gain, "s", GREY if each.apart else DARK) for each in overview.results]
    rows += [("Pooled", overview.pooled, "D", ACCENT)] if overview.pooled else []
    figure = Figure((7, 1.2 + 0.45 * len(rows)), layout="constrained")
    axes = figure.subplots()
    axes.axvline(0, color=GREY, linestyle="--")
    for place, (_, gain, marker, colour) in enumerate(rows):
        axes.plot([gain.low, gain.high], [place, place], color=colour)
        axes.plot(gain.value, place, marker, color=colour)
    axes.set_yticks(range(len(rows)), [name for name, *_ in rows], parse_math=False)
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel="External AUROC of C minus A, with its 95% interval")
    axes.set_title(", ".join(mark.partition(":")[0] for mark in _marks(overview)), color=ACCENT)
    axes.spines[["top", "right"]].set_visible(False)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=150)
    return image.getvalue()
