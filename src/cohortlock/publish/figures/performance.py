"""How well the models do."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cohortlock.publish.figures.style import (
    COLOURS,
    DARK,
    GREY,
    LINES,
    MARKERS,
    NAMES,
    SPLITS,
    jitter,
    legend_below,
    outcome_name,
    short,
)
from cohortlock.publish.results import Results


def auroc(figure: Figure, table: pd.DataFrame, results: Results) -> None:
    for axes, rows in _by_split(figure, table, 2.3):
        for y, row in enumerate(rows.itertuples()):
            axes.plot([row.low, row.high], [y, y], color=COLOURS[row.view], linewidth=2)
            axes.plot(row.value, y, MARKERS[row.view], color=COLOURS[row.view], markersize=7)
        axes.axvline(0.5, color=GREY, linewidth=0.8, zorder=0)
        axes.set(xlim=(-0.02, 1.02), ylim=(2.6, -0.6), xlabel="AUROC, with 95% interval")
        axes.set_yticks(range(len(NAMES)), list(NAMES.values()))


def roc(figure: Figure, table: pd.DataFrame, results: Results) -> None:
    for axes, rows in _by_split(figure, table, 4.2):
        axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
        for view, curve in rows.groupby("view"):
            _line(axes, curve["1 - specificity"], curve["sensitivity"], view)
        axes.set(xlabel="1 - specificity", ylabel="Sensitivity")
    legend_below(figure)


def calibration(figure: Figure, table: pd.DataFrame, results: Results) -> None:
    for axes, rows in _by_split(figure, table, 4.2):
        axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, label="Perfect")
        for view, bins in rows.groupby("view"):
            axes.vlines(bins["predicted"], bins["low"], bins["high"], COLOURS[view], linewidth=0.8, alpha=0.5)
            _line(axes, bins["predicted"], bins["observed"], view, MARKERS[view])
        axes.set(xlabel="Mean predicted probability, by quintile", ylabel="Observed share, with 95% interval")
    legend_below(figure)


def risk(figure: Figure, table: pd.DataFrame, results: Results) -> None:
    for axes, rows in _by_split(figure, table, 3.3):
        names = []
        for y, ((view, label), group) in enumerate(rows.groupby(["view", "label"])):
            face = COLOURS[view] if label else "none"
            axes.scatter(group["probability"], y + jitter(len(group)), 16, facecolors=face, edgecolors=COLOURS[view])
            names.append(f"{view}: {short(outcome_name(results, label), 16)}")
        axes.set_yticks(range(len(names)), names)
        axes.axvline(0.5, color=GREY, linewidth=0.8, zorder=0)
        axes.set(xlim=(-0.03, 1.03), ylim=(5.6, -0.6), xlabel="Predicted probability")


def decision_curve(figure: Figure, table: pd.DataFrame, results: Results) -> None:
    for axes, rows in _by_split(figure, table, 3.8):
        for view, curve in rows.groupby("view"):
            _line(axes, curve["threshold"], curve["net benefit"], view)
        axes.plot(curve["threshold"], curve["treat all"], color=GREY, linewidth=1, label="Call all positive")
        axes.axhline(0, color=DARK, linewidth=0.8, label="Call none")
        axes.set(xlabel="Threshold probability", ylabel="Net benefit", ylim=(-0.1, rows["net benefit"].max() + 0.05))
    legend_below(figure)


def candidates(figure: Figure, table: pd.DataFrame, results: Results) -> None:
    figure.set_size_inches(8, 1.6 + 0.3 * len(table))
    axes = figure.subplots()
    for offset, view in zip((-0.18, 0, 0.18), COLOURS, strict=True):
        y = np.arange(len(table)) + offset
        axes.plot(table[f"fold AUROC {view}"], y, MARKERS[view], color=COLOURS[view], label=NAMES[view], markersize=5)
    names = [f"{short(row.recipe, 55)} (chosen)" if row.chosen else short(row.recipe, 55) for row in table.itertuples()]
    axes.set_yticks(range(len(table)), names)
    axes.axvline(0.5, color=GREY, linewidth=0.8, zorder=0)
    axes.set(xlim=(-0.02, 1.02), ylim=(len(table) - 0.4, -0.6), xlabel="Mean fold AUROC")
    legend_below(figure)


def permutation(figure: Figure, table: pd.DataFrame, results: Results) -> None:
    assert results.audit
    figure.set_size_inches(8, 3)
    tests = [
        ("C", results.audit.chance, "Better than chance?"),
        ("C minus A", results.audit.added_value, "Does omics add?"),
    ]
    for axes, (column, test, question) in zip(figure.subplots(1, 2), tests, strict=True):
        span = (min(table[column].min(), test.score) - 0.02, max(table[column].max(), test.score) + 0.02)
        axes.stairs(*np.histogram(table[column], 25, span), fill=True, color="#BBBBBB", label="Null")
        axes.axvline(test.score, color=COLOURS["C"], linewidth=2, label="Observed")
        axes.set(title=f"{question} p = {test.p_value:.3f}", xlabel=f"Mean fold AUROC, {column}", ylabel="Permutations")
    legend_below(figure)


def _by_split(figure: Figure, table: pd.DataFrame, height: float) -> Iterator[tuple[Axes, pd.DataFrame]]:
    """One panel per split, internal beside external."""
    splits = list(table.groupby("split", sort=False))
    figure.set_size_inches(8 if len(splits) > 1 else 5, height)
    for axes, (split, rows) in zip(figure.subplots(1, len(splits), squeeze=False)[0], splits, strict=True):
        axes.set_title(SPLITS[split])
        yield axes, rows


def _line(axes: Axes, x: pd.Series, y: pd.Series, view: str, marker: str = "") -> None:
    layer = 2 if view == "C" else 3  # the solid line goes under the broken ones
    axes.plot(
        x, y, color=COLOURS[view], linestyle=LINES[view], marker=marker, markersize=5, label=NAMES[view], zorder=layer
    )
