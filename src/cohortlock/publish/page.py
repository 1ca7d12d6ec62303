"""report.html. The page formats numbers; it computes none."""

import pandas as pd

from cohortlock.core.choice import margin_text
from cohortlock.core.formula import formula_text
from cohortlock.core.thresholds import threshold_text
from cohortlock.formats import Document
from cohortlock.publish import prose
from cohortlock.publish.figures.style import SPLITS, styles_of
from cohortlock.publish.html import render
from cohortlock.publish.leads import leads_of
from cohortlock.publish.opening import opening_of
from cohortlock.publish.results import Results


def render_page(
    results: Results,
    summary: Document,
    tables: dict[str, pd.DataFrame],
    provenance: dict[str, str],
    images: dict[str, list[bytes]],
) -> str:
    study = results.study
    external = results.external.predictions if results.external else None
    sample_size = prose.sample_size(results.synopsis.subjects, len(external.ids) if external else None)
    styles = styles_of(results)
    return render(
        "report.html",
        images,
        opening=opening_of(results),
        leads=leads_of(results, tables),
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
    )


def _formula(results: Results) -> list[str]:
    if results.fitted is None or results.formula is None:
        return []
    return formula_text(results.fitted, results.formula, results.synopsis.methods["Normalisation and transformation"])
