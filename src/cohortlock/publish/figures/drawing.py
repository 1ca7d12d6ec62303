"""Saving each figure that has a table."""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import matplotlib.style
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from cohortlock.publish.figures import features, performance
from cohortlock.publish.results import Results

Draw = Callable[..., None]  # takes a figure, its table and the results
FIGURES: list[Draw] = [
    performance.auroc,
    performance.roc,
    performance.calibration,
    performance.risk,
    performance.decision_curve,
    performance.candidates,
    performance.permutation,
    features.stability,
    features.attributions,
    features.examples,
    features.dependence,
    features.change_over_time,
    features.shift,
]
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


def draw_figures(results: Results, tables: dict[str, pd.DataFrame], marks: list[str], folder: Path) -> dict[str, bytes]:
    """As PNG and SVG. Returns the PNGs by name."""
    folder.mkdir()
    images = {}
    for draw in FIGURES:
        name = draw.__name__
        if len(tables.get(name, ())):
            images[name] = draw_figure(
                partial(draw, table=tables[name], results=results), marks, folder / f"{name}.png"
            )
    return images


def draw_figure(draw: Callable[[Figure], None], marks: list[str], path: Path) -> bytes:
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")  # in a name
        figure = Figure(layout="constrained")
        draw(figure)
        return _save(figure, marks, path)


def _save(figure: Figure, marks: list[str], path: Path) -> bytes:
    if marks:
        figure.suptitle(" \u00b7 ".join(marks), color="#B00020", fontweight="bold", fontsize=9)
    ConstrainedLayoutEngine().execute(figure)
    figure.set_layout_engine(None)  # lay out once for both formats
    figure.savefig(path, dpi=130, metadata={"Software": None})
    figure.savefig(path.with_suffix(".svg"), metadata={"Date": None, "Creator": None})
    return path.read_bytes()
