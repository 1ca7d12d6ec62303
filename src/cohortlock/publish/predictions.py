"""predictions.csv, and CSV text in general."""

import csv
import io
from collections.abc import Iterable

from cohortlock.core.views import Predictions, View

COLUMNS = ["sample_title", "model", "split", "observed_label", "predicted_probability"]


def predictions_csv(names: dict[View, str], *splits: Predictions) -> str:
    rows = [COLUMNS]
    for split in splits:
        for view, name in names.items():
            subjects = zip(split.ids, split.labels, split.by_view[view], strict=True)
            rows += [[sample, name, split.split, str(label), f"{p:.8f}"] for sample, label, p in subjects]
    return csv_text(rows)


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(spreadsheet_text, row) for row in rows)
    return text.getvalue()


def spreadsheet_text(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
