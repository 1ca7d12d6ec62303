"""Saving each figure that has a table."""

import io
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from cohortlock.publish.figures import features, performance
from cohortlock.publish.figures.style import Sheet
from cohortlock.publish.results import Results

Draw = Callable[..., None]  # takes a sheet, its table and the results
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
DPI = 160
STYLE = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,  # a dollar sign in a name is text
    "svg.fonttype": "none",
    "svg.hashsalt": "cohortlock",
}


def draw_figures(
    results: Results, tables: dict[str, pd.DataFrame], marks: list[str], folder: Path
) -> dict[str, list[bytes]]:
    """As PNG and SVG. Returns each one's panels, by name."""
    folder.mkdir()
    images = {}
    for draw in FIGURES:
        name = draw.__name__
        if len(tables.get(name, ())):
            images[name] = draw_figure(
                partial(draw, table=tables[name], results=results), marks, folder / f"{name}.png"
            )
    return images


def draw_figure(draw: Callable[[Sheet], None], marks: list[str], path: Path) -> list[bytes]:
    """Returns a PNG of each panel."""
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")  # in a name
        canvas = FigureCanvasAgg(Figure(dpi=DPI))
        sheet = Sheet(canvas.figure, marks)
        draw(sheet)
        pixels, size = canvas.print_to_buffer()  # type: ignore[no-untyped-call]
        canvas.figure.savefig(path.with_suffix(".svg"), metadata={"Date": None, "Creator": None})
    image = Image.frombuffer("RGBA", size, pixels).convert("RGB")
    path.write_bytes(_png(image))
    return [_png(image.crop(tuple(np.round(np.multiply(box, DPI)).clip(max=2 * size)))) for box in sheet.boxes]


def _png(image: Image.Image) -> bytes:
    content = io.BytesIO()
    image.save(content, "png", dpi=(DPI, DPI), compress_level=3)
    return content.getvalue()
