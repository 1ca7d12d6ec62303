"""How a study's experiment looks in MLflow: its description, and the saved view that `ui` links to."""

import json
import time

from cohortlock.core.views import VIEWS

VIEW_KEY = "candidates"
VIEW_NAME = "cohortlock"
VIEW_TAG = f"mlflow.sharedViewState.{VIEW_KEY}"
DESCRIPTION_TAG = "mlflow.note.content"
DESCRIPTION = (
    "Does omics predict the outcome better than the clinical data? A is the clinical model, B omics, and C both. "
    "`oof_auroc` is the mean AUROC within the development folds, and `ext_auroc` that of an external cohort. "
    "A run's name starts with how it differs from the primary recipe, and `history` says what became of it."
)
WIDTHS = {  # they apply only to the columns whose order is given too
    "attributes.`Run Name`": 315,
    "runDateAndNestInfo": 40,  # Created, which cannot be hidden: just its status
    "tags.`history`": 160,
    "metrics.`oof_auroc_C`": 115,
    "metrics.`ext_auroc_C`": 115,
    "metrics.`ext_auroc_A`": 115,
    "metrics.`oof_auroc_A`": 115,
    "metrics.`oof_auroc_B`": 115,
}


def saved_view() -> str:
    """Its charts start with C, since A is the same for every recipe."""
    metrics = [f"{split}_auroc_{view.letter}" for split in ("oof", "ext") for view in reversed(VIEWS)]
    chart = {
        "type": "BAR",
        "metricSectionId": "auroc",
        "runsCountToCompare": 10,
        "deleted": False,
        "isGenerated": False,
    }
    state = {
        "selectedColumns": list(WIDTHS)[2:],
        "columnOrder": list(WIDTHS),
        "columnWidths": WIDTHS,
        "orderByKey": "attributes.start_time",
        "orderByAsc": True,
        "compareRunCharts": [chart | {"uuid": metric, "metricKey": metric} for metric in metrics],
        "compareRunSections": [{"uuid": "auroc", "name": "AUROC", "display": True, "isReordered": True}],
        "isAccordionReordered": True,
    }
    return json.dumps({"name": VIEW_NAME, "createdAt": int(time.time() * 1000), "state": json.dumps(state)})


def has_our_view(tags: dict[str, str]) -> bool:
    return '"createdAt"' in tags.get(VIEW_TAG, "")
