"""What the figures share. Each is made of panels that stand alone, so that a phone can show them one under another."""

import re
import textwrap
from itertools import cycle
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cohortlock.core.data import Floats
from cohortlock.core.views import VIEWS
from cohortlock.publish.opening import outcome_name
from cohortlock.publish.results import Results

COLOURS = {"A": "#0072B2", "B": "#E69F00", "C": "#009E73"}  # from Okabe and Ito's colour-blind-safe set
OTHER_COLOURS = ("#CC79A7", "#D55E00", "#56B4E9", "#000000")
SPLITS = {"internal": "Development (cross-validated)", "external": "External"}
GREY = "#999999"
DARK = "#333333"
ACCENT = "#882255"
PANEL_WIDTH = 3.9  # inches
LINE = 0.15  # inches, for a line of text
LETTER = 0.072  # inches, for a typical capital
ENSEMBL_ID = re.compile(r"ENS[A-Z]*\d+(\.\d+)?")


class Style(NamedTuple):
    name: str
    colour: str
    line: str
    marker: str


STYLES = {
    view.letter: Style(f"{view.letter} {view.sees}", COLOURS[view.letter], line, marker)
    for view, line, marker in zip(VIEWS, ("--", ":", "-"), "s^o", strict=True)
}


def styles_of(results: Results) -> dict[str, Style]:
    """By view, with the comparators."""
    others = zip(results.synopsis.comparators, cycle(OTHER_COLOURS), cycle("DvPX<"))
    return STYLES | {name: Style(short(name, 16), colour, "-.", marker) for name, colour, marker in others}


class Sheet:
    """A figure's panels, two to a row. Margins follow from the text that is declared, so nothing is drawn twice."""

    def __init__(self, figure: Figure, marks: list[str]) -> None:
        self.figure = figure
        self.marks = marks
        self.boxes: list[tuple[float, float, float, float]] = []  # left, top, right and bottom, in inches

    def panels(
        self, titles: list[str], height: float, labels: list[str] | None = None, legend: int = 0, note: str = ""
    ) -> list[Axes]:
        """`height` is the plot's own. `labels` will stand to its left, and `legend` entries below it, then the note."""
        headings = [textwrap.wrap(title, 48) for title in titles]
        marks = textwrap.wrap(" \u00b7 ".join(self.marks), 48)
        notes = textwrap.wrap(note, 66)
        widest = max((len(line) for label in labels or [] for line in label.split("\n")), default=0)
        left = 0.2 + LETTER * widest if labels else 0.62
        above = 0.12 + LINE * (len(marks) + max(map(len, headings)) * 1.1)
        below = 0.52 + LINE * (1.15 * ceil(legend / 2) + 0.9 * len(notes))
        whole = above + height + below
        width, tall = PANEL_WIDTH * min(len(titles), 2), whole * ceil(len(titles) / 2)
        self.figure.set_size_inches(width, tall)
        inches = self.figure.dpi_scale_trans
        panels = []
        for number, heading in enumerate(headings):
            x, top = PANEL_WIDTH * (number % 2), tall - whole * (number // 2)
            self.boxes.append((x, tall - top, x + PANEL_WIDTH, tall - top + whole))
            centred: dict[str, Any] = {"transform": inches, "ha": "center"}
            middle = x + PANEL_WIDTH / 2
            self.figure.text(middle, top - 0.04, "\n".join(marks), color="#B00020", weight="bold", va="top", **centred)
            self.figure.text(middle, top - above + 0.05, "\n".join(heading), size=9.5, va="bottom", **centred)
            self.figure.text(middle, top - whole + 0.05, "\n".join(notes), size=7.5, va="bottom", **centred)
            box = (
                (x + left) / width,
                (top - above - height) / tall,
                (PANEL_WIDTH - left - 0.14) / width,
                height / tall,
            )
            panels.append(self.figure.add_axes(box))
            panels[-1].set_title("", y=1)  # a fixed place spares matplotlib the search for one
        return panels


def legend_below(axes: Axes) -> None:
    """In the room that `Sheet.panels` left for it."""
    figure = axes.get_figure(root=True)
    assert figure
    place = axes.get_position().transformed(figure.transFigure - figure.dpi_scale_trans)
    middle = (place.x0 // PANEL_WIDTH + 0.5) * PANEL_WIDTH
    anchor = {"bbox_to_anchor": (middle, place.y0 - 0.4), "bbox_transform": figure.dpi_scale_trans}
    axes.legend(loc="upper center", ncols=2, fontsize=8.5, borderaxespad=0, labelspacing=0.3, columnspacing=1, **anchor)


def short(text: str, width: int = 22) -> str:
    """Both ends are kept, since names differ there. A gene's symbol counts for more than its Ensembl id."""
    if len(text) > width and ENSEMBL_ID.search(text):
        text = ENSEMBL_ID.sub("", text).strip(" _|:;,-()") or text
    return text if len(text) <= width else f"{text[: width // 2]}\u2026{text[-((width - 1) // 2) :]}"


def outcome_label(results: Results, label: int, width: int) -> str:
    """With its column's name only if there is room."""
    name = outcome_name(results.study, label)
    longest = max(len(outcome_name(results.study, each)) for each in (0, 1))
    return short(name if longest <= width else name.removeprefix(f"{results.study.outcome.column} = "), width)


def jitter(count: int) -> Floats:
    """Evenly spread, and the same every time."""
    golden_steps = np.arange(count) * 0.618034 % 1
    return np.asarray((golden_steps - 0.5) * 0.55, float)
