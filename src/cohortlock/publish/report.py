"""Writing results into a folder: summary.json, tables/, figures/ and report.html."""

import json
from pathlib import Path

import pandas as pd

from cohortlock.core.heap import return_freed_blocks
from cohortlock.formats import Document
from cohortlock.provenance import provenance
from cohortlock.publish.predictions import csv_text
from cohortlock.publish.results import Results
from cohortlock.publish.summary import summary_document
from cohortlock.publish.tables import FEATURE_TABLES, result_tables


def write_summary(results: Results, folder: Path) -> Document:
    summary = summary_document(results)
    (folder / "summary.json").write_text(json.dumps(summary, indent=1, allow_nan=False) + "\n", "utf-8")
    return summary


def write_report(results: Results, origins: dict[str, str], folder: Path) -> None:
    from cohortlock.publish.figures.drawing import draw_figures
    from cohortlock.publish.page import render_page

    tables = result_tables(results)
    return_freed_blocks()
    marks = [mark.partition(":")[0] for mark in results.marks]
    (folder / "tables").mkdir()
    for name, table in tables.items():
        notes = [*marks, results.standing] if name in FEATURE_TABLES else marks
        (folder / "tables" / f"{name}.csv").write_bytes(table_csv(table, notes).encode())
    images = draw_figures(results, tables, marks, folder / "figures")
    summary = write_summary(results, folder)
    (folder / "report.html").write_text(render_page(results, summary, tables, origins, images), "utf-8")


def files_and_code(hashes: dict[str, str]) -> dict[str, str]:
    """The end of a report's provenance."""
    code = provenance()
    return {
        **{Path(file).name: f"SHA-256 {sha256}" for file, sha256 in hashes.items()},
        "Code": code.name,
        "Source": code.source,
        "Libraries": ", ".join(f"{name} {version}" for name, version in code.libraries.items()),
    }


def table_csv(table: pd.DataFrame, notes: list[str]) -> str:
    """Each row carries the notes, such as SIMULATED, so that it cannot be quoted without them."""
    table = table.assign(note=", ".join(notes)) if notes else table
    return csv_text([table.columns, *table.astype(object).where(table.notna(), "").to_numpy().tolist()])
