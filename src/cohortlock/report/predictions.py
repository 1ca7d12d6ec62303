"""predictions.csv."""

import csv
import io
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

COLUMNS = ["sample_title", "model", "split", "observed_label", "predicted_probability"]


@dataclass(frozen=True, eq=False)
class Split:
    name: str
    ids: list[str]
    labels: np.ndarray
    probability: np.ndarray  # A, B and C x samples, already rounded as they are written


def spreadsheet_text(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(spreadsheet_text, row) for row in rows)
    return text.getvalue()


def predictions_csv(views: tuple[str, ...], *splits: Split) -> str:
    rows = [
        [sample, view, split.name, label, f"{p:.8f}"]
        for split in splits
        for view, probabilities in zip(views, split.probability, strict=True)
        for sample, label, p in zip(split.ids, split.labels, probabilities, strict=True)
    ]
    return csv_text([COLUMNS, *rows])
