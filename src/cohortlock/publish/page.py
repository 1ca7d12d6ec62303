"""report.html. The page formats numbers; it computes none."""

import base64

import jinja2
import pandas as pd

from cohortlock.core.choice import margin_text
from cohortlock.formats import Document
from cohortlock.publish import prose
from cohortlock.publish.figures.style import COLOURS, NAMES, SPLITS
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
        views=[(view.letter, NAMES[view.letter], name) for view, name in study.view_names.items()],
        margin_text=margin_text,
        colours=COLOURS,
        external=external,
        standing=results.standing,
        methods=results.synopsis.methods,
        limitations=[sample_size, *prose.other_limitations(study, results.record, external=external is not None)],
        declaration=prose.declaration(study, results.record) if external else None,
        provenance=provenance,
        images={name: base64.b64encode(image).decode() for name, image in images.items()},
    )


def _cell(value: object, decimals: int = 3) -> str:
    if not isinstance(value, float):
        return "" if value is None else str(value)
    return "" if pd.isna(value) else f"{round(value, decimals) + 0.0:,.{decimals if abs(value) < 100 else 1}f}"
