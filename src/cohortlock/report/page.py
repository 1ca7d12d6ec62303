"""report.html. The page formats numbers; it computes none."""

import base64
from typing import Any

import jinja2
import pandas as pd

from cohortlock.caveats import in_doubt
from cohortlock.model.recipe import VIEWS
from cohortlock.report.figures import COLOURS, NAMES, SPLITS
from cohortlock.report.result import Design, declaration, limitations, methods
from cohortlock.report.results import ROLES, Results, omics_adds


def standing(results: Results) -> str:
    """How far to trust any list of features. C's own p-value is no guide, since covariates alone can make it small."""
    if (audit := results.summary.get("audit")) is None:
        return "Not audited: this ranking may be noise."
    omics = results.summary["metrics"][results.internal.name][results.study.views[1]]["fold_auroc"]
    evidence = f"added-value p = {audit['added_value_p']:.3f}; omics alone, mean fold AUROC {omics:.2f}"
    if not omics_adds(audit):
        return f"This ranking may be noise ({evidence})."
    return f"Exploratory ({evidence})." + " See the warnings beside the verdict." * in_doubt(results.caveats)


def _cell(value: Any, decimals: int = 3) -> str:
    if not isinstance(value, float):
        return "" if value is None else str(value)
    return "" if pd.isna(value) else f"{round(value, decimals) + 0.0:,.{decimals if abs(value) < 100 else 1}f}"


def render_page(results: Results, provenance: dict[str, Any], images: dict[str, bytes]) -> str:
    study, development, record = results.study, results.development, results.record
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("cohortlock.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["cell"] = _cell
    return environment.get_template("report.html").render(
        study=study,
        summary=results.summary,
        tables=results.tables,
        facts=results.found.facts,
        protocol=development.protocol,
        record=record,
        splits=[(SPLITS[role], split) for role, split in zip(ROLES, results.splits, strict=False)],
        views=[(letter, NAMES[letter], view) for letter, view in zip(VIEWS, study.views, strict=True)],
        caveats=results.caveats,
        colours=COLOURS,
        external=results.external,
        standing=standing(results),
        methods=methods(
            study, Design(development.chosen.recipe, development.protocol.folds, development.pooling), record
        ),
        limitations=limitations(
            study, len(results.internal.ids), len(results.external.ids) if results.external else None
        ),
        declaration=declaration(study, record) if results.external else None,
        provenance=provenance,
        images={name: base64.b64encode(image).decode() for name, image in images.items()},
    )
