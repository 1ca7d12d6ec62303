"""What the figures share."""

from itertools import cycle
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from cohortlock.core.data import Floats
from cohortlock.core.views import VIEWS
from cohortlock.publish.results import Results

COLOURS = {"A": "#0072B2", "B": "#E69F00", "C": "#009E73"}  # from Okabe and Ito's colour-blind-safe set
OTHER_COLOURS = ("#CC79A7", "#D55E00", "#56B4E9", "#000000")
SPLITS = {"internal": "Internal (cross-validated)", "external": "External"}
GREY = "#999999"
DARK = "#333333"
ACCENT = "#882255"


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
    return STYLES | {name: Style(short(name, 20), colour, "-.", marker) for name, colour, marker in others}


def short(text: str, width: int = 28) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}\u2026"


def outcome_name(results: Results, label: int) -> str:
    outcome = results.study.outcome
    text = outcome.positive if label else outcome.negative
    return f"{outcome.column} = {text}" if text.isdigit() else text


def jitter(count: int) -> Floats:
    """Evenly spread, and the same every time."""
    golden_steps = np.arange(count) * 0.618034 % 1
    return np.asarray((golden_steps - 0.5) * 0.55, float)


def legend_below(figure: Figure) -> None:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=5 if len(figure.axes) > 1 else 3)
