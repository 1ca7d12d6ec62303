"""report.html. The page formats numbers; it computes none."""

import base64

import jinja2
import pandas as pd

from cohortlock.core.choice import margin_text
from cohortlock.core.formula import formula_text
from cohortlock.core.thresholds import threshold_text
from cohortlock.formats import Document
from cohortlock.publish import prose
from cohortlock.publish.figures.style import SPLITS, styles_of
from cohortlock.publish.results import Results


def render_page(
    results: Results,
    summary: Document,
    tables: dict[str, pd.DataFrame],
    provenance: dict[str, str],
    images: dict[str, bytes],
) -> str:
    study = results.study
    external = results.external.predictions if results.external else None
    sample_size = prose.sample_size(results.synopsis.subjects, len(external.ids) if external else None)
    styles = styles_of(results)
    loader = jinja2.PackageLoader("cohortlock.publish")
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["cell"] = _cell
    return environment.get_template("report.html").render(
        study=study,
        title=prose.title(study, results.record),
        summary=summary,
        tables=tables,
        explanation=results.explanation,
        development=results.internal and results.internal.development,
        synopsis=results.synopsis,
        record=results.record,
        caveats=results.caveats,
        splits=[(SPLITS[role], split) for role, split in results.splits.items()],
        views=[(view.letter, styles[view.letter].name, name) for view, name in results.views.items()],
        results=results,
        threshold=threshold_text(results.synopsis.threshold),
        formula=_formula(results),
        margin_text=margin_text,
        colours={view: style.colour for view, style in styles.items()},
        external=external,
        standing=results.standing,
        methods=results.synopsis.methods,
        limitations=[sample_size, *prose.other_limitations(study, results.record, external=external is not None)],
        declaration=prose.declaration(study, results.record) if external else None,
        provenance=provenance,
        images={name: base64.b64encode(image).decode() for name, image in images.items()},
    )


def _formula(results: Results) -> list[str]:
    if results.fitted is None or results.formula is None:
        return []
    return formula_text(results.fitted, results.formula, results.synopsis.methods["Normalisation and transformation"])


def _cell(value: object, decimals: int = 3) -> str:
    if not isinstance(value, float):
        return "" if value is None else str(value)
    return "" if pd.isna(value) else f"{round(value, decimals) + 0.0:,.{decimals if abs(value) < 100 else 1}f}"
