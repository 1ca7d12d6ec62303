"""Writing results into a folder: summary.json, tables/, figures/ and report.html."""

import json
import warnings
from pathlib import Path
from typing import Any

import pandas as pd

from cohortlock.report.predictions import csv_text
from cohortlock.report.results import Results

FEATURE_TABLES: tuple[str, ...] = (
    "stability",
    "features",
    "attributions",
    "examples",
    "dependence",
    "overlap",
    "coefficients",
)
FEATURE_TABLES += ("ranking", "panels", "change_over_time", "themes")
STYLE = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,  # a dollar sign in a name is text
    "svg.fonttype": "none",
    "svg.hashsalt": "cohortlock",
}


def table_csv(table: pd.DataFrame, marks: list[str]) -> str:
    """Each row carries the marks, such as SIMULATED, so that it cannot be quoted without them."""
    table = table.assign(note=", ".join(marks)) if marks else table
    return csv_text([table.columns, *table.astype(object).where(table.notna(), "").to_numpy().tolist()])


def write_summary(results: Results, folder: Path) -> None:
    (folder / "summary.json").write_text(json.dumps(results.summary, indent=1, allow_nan=False) + "\n", "utf-8")


def write_report(results: Results, provenance: dict[str, Any], folder: Path) -> None:
    from cohortlock.report.figures import FIGURES
    from cohortlock.report.page import render_page, standing

    marks, outcome = [warning.partition(":")[0] for warning in results.summary["warnings"]], results.study.outcome
    for name in ("tables", "figures"):
        (folder / name).mkdir()
    for name, table in results.tables.items():
        notes = [*marks, standing(results)] if name in FEATURE_TABLES else marks
        (folder / "tables" / f"{name}.csv").write_bytes(table_csv(table, notes).encode())
    labels = [f"{outcome.column} = {text}" if text.isdigit() else text for text in (outcome.negative, outcome.positive)]
    facts = results.found.facts | {"outcomes": labels, "standing": standing(results)}
    images = {
        draw.__name__: _render(draw, results.tables[draw.__name__], facts, marks, folder / "figures")
        for draw in FIGURES
        if len(results.tables.get(draw.__name__, ()))
    }
    (folder / "report.html").write_text(render_page(results, provenance, images), "utf-8")
    write_summary(results, folder)


def _render(draw: Any, table: pd.DataFrame, facts: dict[str, Any], marks: list[str], folder: Path) -> bytes:
    """Save one figure in both formats, and return the PNG."""
    import matplotlib.style
    from matplotlib.figure import Figure

    path = folder / f"{draw.__name__}.png"
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings(action="ignore"):  # absent glyphs
        figure = Figure(layout="constrained")
        draw(figure, table, facts)
        if marks:
            figure.suptitle(" \u00b7 ".join(marks), color="#B00020", fontweight="bold", fontsize=9)
        figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
        figure.set_layout_engine(None)  # lay out once for both formats
        figure.savefig(path, dpi=130, metadata={"Software": None})
        figure.savefig(path.with_suffix(".svg"), metadata={"Date": None, "Creator": None})
    return path.read_bytes()
